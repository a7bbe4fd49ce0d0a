package render

import (
	"cmp"
	"strings"

	"fixup/internal/evidence/crash"
)

// This file words what to do about a crash that no entry matches.

func causeAdvice(cause crash.Cause) (says, next string) {
	switch cause {
	case crash.IllegalInstruction:
		return "Most likely the compiler, or a library of its such as GMP, was built for a newer CPU than this one.",
			"Build on the kind of node that built the compiler, " +
				"or use another compiler or release, built for this processor."
	case crash.LTOMismatch:
		return "An object or library seems to hold LTO bytecode from another build of GCC.",
			"Clean the build, and rebuild every static library with the compiler that links. Or link with -fno-lto."
	case crash.Plugin:
		return "The compiler failed with a plugin loaded, and the plugin is the first suspect.",
			"Compile without -fplugin. If that works, update the plugin or rebuild it for this very compiler."
	default:
		return "The crash did not happen again when GCC repeated the compile, which points to the machine.",
			"Run the build again, with fewer jobs. If it recurs, try another node and have this one's memory tested; " +
				"if it recurs there too, use another release of the compiler."
	}
}

// crashAdvice says what crashed and where, and gives three cures, likeliest first.
func crashAdvice(report crash.Report) (says string, cures []string) {
	area := report.Area()
	if report.Tool == crash.Assembler {
		return assemblerAdvice(area)
	}
	maker := report.Maker()
	words := crashWords{report, vendorOf(maker), maker, area}
	where, cures := words.byArea()
	says = words.compiler + " crashed in a way that the registry does not know."
	if where != "" {
		says += " It seems to be in " + where + "."
	}
	if strings.Contains(report.Line, "Illegal instruction") {
		says += " If every file fails so, the compiler was built for a newer CPU: try another node."
	}
	if report.IsFault() && area != crash.Unhandled {
		says += " Build once more first: if the crash moves or goes, suspect the machine's memory."
	}
	return says, cures
}

// vendor has one maker's words: for what crashed, what has releases, what to use instead, and how not to vectorise.
type vendor struct {
	compiler, releases, rival, noVectors string
}

func vendorOf(tool crash.Tool) vendor {
	const orGCC = "another compiler, such as GCC"
	switch tool {
	case crash.GCC:
		return vendor{"GCC", "GCC", "another compiler", "-fno-tree-vectorize"}
	case crash.LLVM:
		return vendor{"A compiler that is built on LLVM", "this compiler", orGCC, "-fno-vectorize -fno-slp-vectorize"}
	case crash.Intel:
		return vendor{"Intel's compiler", "Intel's compiler", orGCC, "-no-vec"}
	case crash.PGI:
		return vendor{"NVHPC or classic Flang", "this compiler", orGCC, "-Mnovect"}
	case crash.Cray:
		return vendor{"Cray's compiler", "CCE", orGCC, "-hvector0"}
	case crash.NVCC:
		return vendor{"A stage of CUDA's nvcc", "CUDA", "another host compiler", "the vectoriser off"}
	default:
		return vendor{"The compiler", "this compiler", "another compiler", "the vectoriser off"}
	}
}

type crashWords struct {
	crash.Report
	vendor
	maker crash.Tool
	area  crash.Area
}

func (w crashWords) byArea() (where string, cures []string) {
	release, reword := w.otherRelease(), w.reword()
	flagFirst := func(cure string) []string { return []string{cure, release, reword} }
	switch w.area {
	case crash.FrontEnd:
		return "the front end, where less optimisation seldom helps", []string{release, reword,
			"Compile with another -std, or switch off the feature or the tests that this file belongs to."}
	case crash.FortranFrontEnd:
		return "the Fortran front end", []string{release, reword,
			"Delete the .mod files, and compile that file with -O0 and without " +
				w.risky("run-time checks or OpenMP") + "."}
	case crash.Unimplemented:
		return "a feature that it does not have yet", []string{release, reword,
			"Switch off the part of the package that uses it, such as OpenMP."}
	case crash.FortranOpt:
		return "gfortran's own optimiser", flagFirst("Compile that file with -fno-frontend-optimize.")
	case crash.SavedState:
		return "a module file or a precompiled header", flagFirst(
			"Build from clean with -j1, and without precompiled headers or C++ modules if the package can.")
	case crash.OpenMP:
		return "OpenMP or OpenACC", flagFirst(
			"Compile that file without OpenMP or OpenACC, or drop that one directive.")
	case crash.Sanitizer:
		return "a sanitizer", flagFirst("Compile that file without -fsanitize.")
	case crash.Instrumentation:
		return "coverage or profiling", flagFirst("Build without --coverage and the -fprofile options.")
	case crash.DebugInfo:
		return "debugging information", flagFirst(
			"Compile without -g, as CMake's Release build does; or keep it, with -O1.")
	case crash.Vectoriser:
		return "the vectoriser", flagFirst("Compile that file with " + w.noVectors + ", or else with -O1.")
	case crash.Graphite:
		return "Graphite", flagFirst(
			"Drop -fgraphite-identity, -floop-nest-optimize and -floop-parallelize-all from the flags.")
	case crash.FatBinary:
		return "the file that holds all the GPUs' code, which may be too large", []string{
			"Build for your own GPU alone: shorten the -gencode list, or CMAKE_CUDA_ARCHITECTURES.",
			"Build without -G.", release}
	case crash.Optimiser:
		return "the optimiser", flagFirst(w.lessOptimisation())
	case crash.BackEnd:
		return "code generation", []string{release,
			"Compile that file at another -O level, or with another -march or other -m options.", reword}
	case crash.Device:
		return "code generation for the GPU", []string{release,
			"Compile for your own GPU alone, without -G, -g, -lineinfo or run-time checks, or at -O1 or -O2.", reword}
	case crash.LTO:
		return "link-time optimisation", []string{
			"Build from clean without it: drop -flto, -ipo or -dlto, or add -fno-lto.", release,
			"Keep it, and link with " + cmp.Or(w.PassSwitch(), "-O1") + "; or without " + w.risky("-g") + "."}
	case crash.Linker:
		return "the link", []string{
			"Link with another linker: -fuse-ld=bfd.", "Build from clean without -flto.", release}
	case crash.Driver:
		return "the driver", []string{"Replace -march=native or -mcpu=native with the processor's name.", release}
	case crash.Unhandled:
		return "", []string{
			"Run 'ulimit -s unlimited', and build again with fewer jobs or more memory; or on a fresh node.",
			"If the build runs under emulation, as Docker's for another processor do, update QEMU or build natively.",
			release}
	default:
		return "", []string{release, w.lessOptimisation(), reword}
	}
}

func (w crashWords) otherRelease() string {
	cure := "Use another release of " + w.releases + ": the newest, or the last one that built this code."
	if w.maker == crash.GCC && strings.Contains(w.Output, ".cu:") {
		return cure + " Give it to nvcc with -ccbin."
	}
	return cure + " Or use " + w.rival + "."
}

func (w crashWords) reword() string {
	var construct crash.Construct
	if w.area == crash.FrontEnd {
		construct = w.Construct()
	}
	where := "that it stopped at"
	if place := w.Place(); place != "" {
		where = "at " + place
	}
	what := "the " + cmp.Or(string(construct), "code") + " " + where
	return "Take a newer release or patch of the package, or reword " + what + ": " + w.plainerForm(construct) + "."
}

// plainerForm is how people most often write such code, to get it past a compiler.
func (w crashWords) plainerForm(construct crash.Construct) string {
	switch {
	case construct == crash.Coroutine:
		return "give each temporary in a co_await a variable of its own"
	case construct == crash.Lambda:
		return "make it a named function, or spell out its types, its captures and this->"
	case construct == crash.ConstantExpression:
		return "take constexpr off, or write the initialiser out in full"
	case construct != "":
		return "spell out auto, aliases and default arguments, or move the expression to a helper"
	case w.IsFortran() || w.area == crash.FortranFrontEnd:
		return "split the statement with temporaries, use loops for array expressions, and drop associate"
	default:
		return "split the statement or the function, write out its initialisers, or leave it out of the build"
	}
}

func (w crashWords) lessOptimisation() string {
	flags := "-O1 or -O0"
	switch {
	case strings.Contains(w.Output, " -O0 "):
		flags = "-O1 in place of -O0"
	case w.PassSwitch() != "":
		flags = w.PassSwitch() + ", or else with " + flags
	case w.maker == crash.PGI:
		flags = w.noVectors + ", or else with " + flags
	case w.maker == crash.Intel && strings.Contains(w.Line, "internal error"):
		flags = "-no-ip, or else with " + flags // icc and icpc word it so, and not ifort or ifx
	}
	usual := "-g, OpenMP, OpenACC, or -march and other -m options"
	switch {
	case w.maker == crash.NVCC:
		usual = "-G or -lineinfo"
	case w.area == crash.Optimiser:
		usual = "any OpenMP or -flto"
	}
	return "Compile that file with " + flags + "; or without " + w.risky(usual) + "."
}

// risky names the options that are worth leaving out: those that the log shows, or else the usual ones.
func (w crashWords) risky(usual string) string {
	return cmp.Or(strings.Join(w.RiskyOptions(), " or "), usual)
}

func assemblerAdvice(area crash.Area) (says string, cures []string) {
	const (
		binutils = "Put newer binutils first on PATH: 'as --version' shows which you have."
		compiler = "Use another release of the compiler, or another compiler."
	)
	says = "The assembler rejects what the compiler wrote."
	switch area {
	case crash.Truncated:
		return "The assembler's input stops short, as when the compiler is killed for want of memory.", []string{
			"Build again with fewer jobs.", "Ask for more memory, or add swap.", "Check that TMPDIR has room."}
	case crash.DebugInfo:
		return says + " It seems to be debugging information.", []string{
			"Compile with -gdwarf-4, or without -g.", binutils, "With Clang, drop -fno-integrated-as."}
	case crash.LTO:
		return says + " It seems to be in link-time optimisation.", []string{
			"Build from clean without -flto.", "Give the link the same -march as the compiles.", binutils}
	case crash.Extension:
		return says + " The processor in the flags lacks an instruction.", []string{
			"Give an -march or -mcpu that has it. On 32-bit Arm see -mfpu too, and on RISC-V add _zicsr_zifencei.",
			"Switch off the package's code for that instruction set, or update the package.", binutils}
	case crash.Range:
		return says + " A branch or an offset does not fit its instruction.", []string{
			compiler, "Compile that file at another -O level, such as -O1 or -Os, and without -flto.",
			"Split the function, or mend its inline assembly, as another release of the package may have."}
	case crash.Operand:
		return says + " It may be the package's inline assembly.", []string{
			"Update the package or mend that assembly: newer binutils are stricter.",
			"Use the binutils that go with this compiler, for this processor: 'which as' may show another.",
			"Switch off the package's assembly code, or give the -march and -m32 or -m64 that it was written for."}
	default:
		return says + " Most often it is too old for the compiler and the -march.", []string{
			binutils,
			"Give an -march that the assembler knows and the code needs, or switch off the package's code for that " +
				"instruction set.",
			"Update the package; or use another release of the compiler, or an older one of binutils."}
	}
}
