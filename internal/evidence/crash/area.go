package crash

import (
	"cmp"
	"slices"
	"strings"

	"fixup/internal/sys/lazy"
	"fixup/registry"
)

// Area is the part of a compiler's work in which a crash happened. It predicts the cure.
type Area string

// The areas.
const (
	// FrontEnd is C's or C++'s, and FortranFrontEnd includes the lowering of Fortran.
	FrontEnd        Area = "front-end"
	FortranFrontEnd Area = "fortran-front-end"
	FortranOpt      Area = "fortran-front-end-optimisation"
	// Unimplemented is a construct that the compiler says it cannot translate yet.
	Unimplemented Area = "unimplemented"
	// SavedState is reading or writing a module file or a precompiled header.
	SavedState Area = "saved-state"
	OpenMP     Area = "openmp"
	// Instrumentation is coverage or profiling.
	Instrumentation Area = "instrumentation"
	Sanitizer       Area = "sanitizer"
	DebugInfo       Area = "debug-info"
	Optimiser       Area = "optimiser"
	Vectoriser      Area = "vectoriser"
	// Graphite is GCC's optimiser of loop nests, which runs only on request.
	Graphite Area = "graphite"
	// BackEnd is the choice of instructions for a CPU, and Device all code generation for a GPU.
	BackEnd Area = "back-end"
	Device  Area = "device"
	// Registers is their allocation, which inline assembly and some modes of a processor make hard.
	Registers      Area = "registers"
	InlineAssembly Area = "inline-assembly"
	// FunctionOptions is the options that an attribute or a pragma gives to one function, or to its clones.
	FunctionOptions Area = "function-options"
	// FatBinary is the host compiler's work on the source in which nvcc has put all the GPUs' code.
	FatBinary Area = "fat-binary"
	LTO       Area = "lto"
	Linker    Area = "linker"
	// Driver is the program that only runs the compiler's stages.
	Driver Area = "driver"
	// Unhandled is a signal that ended GCC before it could report it, as when its stack is full.
	Unhandled Area = "unhandled"
	// Signal is a fault in an unknown part.
	Signal Area = "signal"
)

// What an assembler can reject.
const (
	Instruction Area = "instruction"
	Operand     Area = "operand"
	// Extension is an instruction that it knows, and that the chosen processor lacks.
	Extension Area = "extension"
	// Thumb is an instruction that it cannot encode in that mode of 32-bit Arm.
	Thumb Area = "thumb"
	// Range is a branch, an offset or a constant that does not fit its instruction.
	Range Area = "range"
	// Truncated is input that stops short.
	Truncated Area = "truncated"
)

// Area goes by the compiler's own names for its parts, and then by the lines round them. It is "" if neither tells.
func (r Report) Area() Area {
	if r.Tool == Assembler {
		return assemblerAreas.firstIn(r.Output)
	}
	area := cmp.Or(namedAreas.firstIn(r.names()), shownAreas.firstIn(r.Output))
	if area == FrontEnd && r.showsFortran() {
		return FortranFrontEnd
	}
	inLinker := hasAny(r.Output, "linker command failed|ld.lld+|ld.lld(|arguments: ld.lld")
	switch {
	case inLinker && slices.Contains([]Area{Optimiser, Vectoriser, BackEnd, Registers}, area):
		return LTO // a linker optimises for nothing else
	case inLinker:
		return cmp.Or(area, Linker)
	case area == BackEnd && hasAny(r.Output, "asm_operands|inlineasm|INLINEASM"):
		return InlineAssembly
	case r.IsFault():
		return cmp.Or(area, Signal)
	}
	return area
}

// InLTO reports whether the crash came in link-time optimisation, whichever part of the compiler it was in.
func (r Report) InLTO() bool {
	return r.Area() == LTO || hasAny(r.Output, "lto1: |program lto1|lto-wrapper: |lto-wrapper failed|.ltrans")
}

// IsFortran reports whether the source at which the compiler crashed is known to be Fortran.
func (r Report) IsFortran() bool { return r.showsFortran() || r.Area() == FortranFrontEnd }

// showsFortran goes by the source's name, and by the wording of Fortran compilers.
func (r Report) showsFortran() bool {
	source, _, _ := strings.Cut(r.Place(), ":")
	return registry.LanguageOf(source) == registry.Fortran ||
		hasAny(r.Line, "F90-|FORTRAN-|ftn: |**Internal compiler error|fortcom|Panic: ")
}

// IsFault reports whether the compiler touched memory that was not its own, which faulty memory also makes it do.
func (r Report) IsFault() bool {
	return hasAny(r.Output, "egmentation|Bus error|signal 11|code 139|Error 139")
}

// names has the parts of the report that name the compiler's code, and none that name the user's.
func (r Report) names() string {
	message, _, _ := strings.Cut(r.Message, " (/") // NVHPC ends with the source's path
	names := append([]string{message, r.Stage + " pass: " + r.Pass}, r.Frames...)
	if before := strings.TrimSuffix(r.Line, r.Message); !sourcePlace().MatchString(before) {
		names = append(names, before)
	}
	for line := range strings.Lines(r.Output) {
		line = strings.TrimSpace(line)
		isFrame := strings.HasPrefix(line, "#") && strings.Contains(line, " 0x") || strings.Contains(line, ")[0x")
		if isFrame {
			names = append(names, line)
		} else if r.Function == "" && strings.Contains(line, ", at ") {
			names = append(names, assertion().FindString(line)) // the announcement was wrapped or cut
		}
	}
	return strings.Join(names, "\n") + "\n"
}

// A narrower part comes before the one that holds it or calls it.
var (
	namedAreas = phrases[Area]{
		{Unhandled, "signal terminated program|(program cc1|(program f951"},
		{DebugInfo, "dwarf2|Dwarf|DWARF|var-tracking|vartrack|DebugInfo|debug entries|gen_type_die|dbxout|" +
			"expand_debug_"},
		{Graphite, "graphite|sese.c|isl_"},
		{LTO, "lto1|lto_|lto-|ltrans|llvm::lto|N4llvm3lto|multi-file optimization"},
		{OpenMP, " omp-|/omp-|_omp_|omplower|ompexp| omp_|openmp.c|OpenMP|oacc|OpenACC|VPOParopt|uplevel"},
		{Sanitizer, " asan|asan_|ubsan| tsan|sanopt|Sanitizer"},
		{Instrumentation, "coverage|Coverage|pass: profile\n|pass: afdo|value-prof|InstrProf"},
		{SavedState, " module.c|/module.c|_pch|pch_|pch.c|read_module|write_symbol|mio_|_use_stmts|Ref module|" +
			"ASTReader|ASTWriter"},
		{FortranOpt, "frontend-passes|gfc_code_walker"},
		{Vectoriser, "pass: vect\n|pass: slp|vect_|tree-vect|ectoriz"},
		{Device, "cicc|ptxas|nvlink|nvvm|NVVM|NVPTX|nvptx|AMDGPU|amdgcn|SGPR|VGPR|Device compiler|GFX|" +
			"gen compiler|spirv|sycl-|Error (codegen)"},
		{FunctionOptions, "pass: targetclone|multiple_target|target_clone|_versions_dispatcher|MultiVersion|" +
			"maybe_default_option|cl_optimization_|optimize_attribute|global_options"},
		{InlineAssembly, "InlineAsm|inline asm|Inline asm|expand_asm|_asm_insn|_asm_operands"},
		{Registers, "pass: reload|pass: ira|lra-|lra.c|ira.c|ira-|reload1.c|spill|reloads|reload insns|RegAlloc|" +
			"Register Allocator|out of registers|scavenge"},
		{Optimiser, "Instruction Combining"},
		{BackEnd, "pass: vregs|pass: final|pass: shorten|pass: split|recog.c| config/|final.c|_insn|" +
			"Cannot select|SelectionDAG|Instruction Selection|ISelLowering|Legalize|llvm/lib/Target|error in backend"},
		{Optimiser, "GIMPLE pass|RTL pass|IPA pass|tree-ssa|tree-inline|tree-cfg|tree-sra| ipa-|sched|" +
			"cfgrtl|cfglayout|cfgloop|verify_ssa|verify_flow|SSA corruption|execute_one_pass|PassManager|" +
			"EmitBackendOutput|tree-into-ssa|tree-complex|ifcvt.c|try_combine|gimple-ssa|gimple-range|" +
			"llvm/lib/Transforms|llvm/lib/Analysis|pdgcs/|/opt TERMINATED"},
		// These serve many passes. With none named, it is most often the expansion to instructions.
		{BackEnd, "emit-rtl.c|simplify-rtx.c|optabs.c|explow.c|expmed.c|at expr.c|expand_cfg|/llc TERMINATED"},
		{FortranFrontEnd, "fortran/|gfc_|f951|Fortran::|N7Fortran|/fort1|/flang1|/pgf901|Internal Error at (1)|" +
			"flang/lib/|in initialization expr"},
		{FrontEnd, " cp/| c/|c-family/|cp_parser|c_parser|tsubst|cxx_eval|instantiate_|unexpected expression|gimplif|" +
			"Error reporting routines|clang::Sema|clang::Parser|clang::CodeGen|N5clang4Sema|N5clang6Parser|" +
			"cudafe|edgcpfe|/cpp1|/pggpp1|assertion failed at|clang/lib/Sema|clang/lib/AST|clang/lib/CodeGen|" +
			"CodeGenFunction|c_parse_|c-typeck.c|c-decl.c"},
	}
	shownAreas = phrases[Area]{
		{Unimplemented, "not yet implemented|cannot compile this|cannot mangle this|cannot yet mangle"},
		{FatBinary, ".fatbin.c:"},
		{Driver, "Error in `gcc'|Error in `cc'|Error in `g++'|Error in `c++'"},
		{DebugInfo, "debug entries"},
		{LTO, "multi-file optimization|lto-wrapper: |lto-wrapper failed"},
		{SavedState, ".cppm|.ixx|-fmodules|export module"},
		{OpenMP, "accelerator region"},
		{Device, "when compiling for gfx|when compiling for sm_|amdgcn-link|$vgpr|$sgpr|-triple spir|" +
			"-triple nvptx|-triple amdgcn"},
		{InlineAssembly, "<inline asm>|:w}|:q}"},
		{BackEnd, "unrecognizable insn|insn does not satisfy|Code generation"},
		{Optimiser, "Running pass|bin/opt:|bin/llc:|bin/optcg|\tOptimizer\n| Optimizer\n|Optimizer built"},
		{FortranFrontEnd, "Errors in Lowering|Lowering Error|Lowering error|'fir.|'hlfir."},
		{FrontEnd, "current parser token|instantiating function|instantiating class|IR generation of|" +
			"In instantiation of|In substitution of|required from|expansion of|In lambda function|" +
			"error: assertion failed|error: bad pointer"},
	}
	assemblerAreas = phrases[Area]{
		{Truncated, "end of file not at end|open CFI at the end|end of file in"},
		{DebugInfo, ".loc |file number|file table slot|leb128|view number"},
		{LTO, "lto-wrapper: |lto-wrapper failed|.ltrans"},
		{Thumb, "in Thumb mode|Thumb16|Thumb encoding|cannot honor width suffix|lo register required|" +
			"only lo regs|in unified syntax"},
		{Extension, "does not support|' required|not supported on|Architecture mismatch|on this architecture"},
		{Range, "out of range|out of bounds|too large for|too far|not between|after fixup"},
		{Instruction, "no such instruction|%zmm|unknown mnemonic|unrecognized opcode|unknown pseudo-op|" +
			"bad instruction|Unrecognized opcode|unknown architectur|unsupported instruction"},
		{Operand, "operand type mismatch|operands invalid|invalid instruction suffix|already defined|bad expression|" +
			"invalid operands|llegal operands|invalid addressing|should be a|must be a"},
	}
)

var (
	// As in a.c:3:1, a.f90(3), (a.f90: 3) and "File = a.f90, Line = 3".
	sourcePlace = lazy.Regexp(`([\w@+-]+\.\w+)(?::|: |\(|, Line = |", line )(\d+)`)
	// gfortran and Cray give the place on a line above, and Clang in the first item of its stack dump.
	placeLine = lazy.Regexp(`(?m)^(?:\S+:\d+:\d+:$|1\.\s+\S+:\d+:\d+: |.* INTERNAL \w+, File = .*)`)
)

// Place is the name and line of the user's source at which the compiler crashed, or "".
func (r Report) Place() string {
	text := r.Line
	if r.Tool != PGI && r.Tool != Cray {
		text = strings.TrimSuffix(text, r.Message)
	}
	if !sourcePlace().MatchString(text) {
		text = placeLine().FindString(r.Output)
	}
	found := sourcePlace().FindStringSubmatch(text)
	if found == nil || strings.Contains(text, "/include/c++/") {
		return ""
	}
	return found[1] + ":" + found[2]
}
