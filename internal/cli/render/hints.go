package render

import (
	"fmt"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/document"
	"fixup/internal/evidence/crash"
	"fixup/internal/explain"
	"fixup/internal/sys/shell"
)

func hintDocument(hint explain.Hint) document.Hint {
	doc := document.Hint{Kind: string(hint.Kind), Count: hint.Count}
	for _, line := range hint.Lines {
		doc.Evidence = append(doc.Evidence, quoted(hint.Log, line))
	}
	switch hint.Kind {
	case explain.OutOfMemory:
		doc.Says = "A compiler ran out of memory, or was killed, most often for want of it."
		doc.Next = ranked([]string{
			"Build with fewer jobs: make -j1, or MAX_JOBS=1 for pip.",
			"Ask for more memory, or add swap.",
			"If one file alone needs too much, compile it with less optimisation and no -g, or with another compiler.",
		})
	case explain.DiskFull:
		doc.Says = "A disk or quota is full."
		doc.Next = "Free some space, or point TMPDIR and the build folder at a larger disk."
	case explain.EmptyLog:
		doc.Says = "There was nothing to read."
		doc.Next = "Compilers write to stderr, so keep that too: make 2>&1 | fixup explain -"
	case explain.ConfigureTest:
		doc.Says = fmt.Sprintf("A configure test failed as in %s, but configure went on, "+
			"and the test may be meant to fail.", hint.Entry.ID)
		doc.Next = fmt.Sprintf("If a feature is missing from the build, see 'fixup show %s'.", hint.Entry.ID)
	case explain.Environment:
		doc.Says, doc.Next = causeAdvice(hint.Crash.Cause)
	case explain.UnknownCrash:
		doc.Says = crashSentence(hint.Crash)
		doc.Next = triageCommand(hint.Build.Folder, hint.Compile)
		for _, candidate := range hint.Candidates {
			doc.Candidates = append(doc.Candidates, candidateDocument(candidate))
		}
	default:
		doc.Says, doc.Next = problemAdvice(hint)
	}
	return doc
}

func causeAdvice(cause crash.Cause) (says, next string) {
	switch cause {
	case crash.IllegalInstruction:
		return "Most likely the compiler, or a library of its such as GMP, was built for a newer CPU than this one.",
			"Build on the kind of node that built the compiler, or install one that was built for this processor."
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

func crashSentence(report crash.Report) string {
	const cures = "Most such failures end with another release of the compiler, usually a newer one, or another " +
		"compiler; or with less optimisation for the one file, or without its OpenMP, -g, -march or other options. " +
		"Failing that, build again from clean, update the package, or rewrite or leave out the code that it stopped at."
	subject := "The compiler"
	switch report.Tool {
	case crash.Assembler:
		return "The assembler rejects what the compiler wrote. Most often it is too old for the compiler and the " +
			"-march: put newer binutils first on PATH, or choose an -march that it knows. Otherwise the code has " +
			"assembly that needs another -march or a newer release of the package, or this release of the compiler " +
			"has a bug that the registry does not know."
	case crash.LLVM:
		subject = "A compiler that is built on LLVM"
	case crash.Intel:
		subject = "Intel's compiler"
	case crash.PGI:
		subject = "NVHPC or classic Flang"
	case crash.Cray:
		subject = "Cray's compiler"
	case crash.NVCC:
		subject = "A stage of CUDA's nvcc"
	case crash.GCC, crash.Other:
	}
	subject += " crashed in a way that the registry does not know."
	area := report.Area()
	if area == crash.Signal {
		return joinNonEmpty(" ", subject, cures, areaAdvice(area))
	}
	return joinNonEmpty(" ", subject, areaAdvice(area), cures)
}

func areaAdvice(area crash.Area) string {
	return map[crash.Area]string{
		crash.LTO:        "It seems to be in link-time optimisation: build from clean with -fno-lto.",
		crash.DebugInfo:  "It seems to be in debugging information: try -g0.",
		crash.OpenMP:     "It seems to be in OpenMP or OpenACC: try that file without them.",
		crash.Vectoriser: "It seems to be in the vectoriser: try -fno-tree-vectorize.",
		crash.Sanitizer:  "It seems to be in a sanitizer: try without -fsanitize.",
		crash.SavedState: "It seems to involve a module or precompiled header: rebuild with -j1, or without it.",
		crash.FortranOpt: "It seems to be in gfortran's own optimiser: try -fno-frontend-optimize.",
		crash.Signal: "A lack of memory or stack can do it too: " +
			"run 'ulimit -s unlimited', add swap, and build with fewer jobs.",
	}[area]
}

// triageCommand is the triage of a failed compile or, if its command is not known, the step that shows that.
func triageCommand(build builddir.Folder, compile explain.Compile) string {
	fromDatabase := shell.Join("fixup", "triage", "-p", build.Path, asPath(compile.File))
	switch {
	case compile.Words != nil && compile.Dir == ".":
		return "fixup triage -- " + shell.Join(compile.Words...)
	case compile.Words != nil:
		return shell.Join("fixup", "triage", "-C", compile.Dir, "--") + " " + shell.Join(compile.Words...)
	case compile.InDatabase:
		return fromDatabase
	case build.System == builddir.CMake && strings.HasSuffix(compile.File, ".o"):
		return shell.Join("cmake", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", asPath(build.Path)) + " && " + fromDatabase
	case build.System == builddir.Make || build.System == builddir.Autotools:
		return buildCommand(build) + " --trace V=1 VERBOSE=1 2>&1 | fixup explain -  # shows the line for fixup triage"
	}
	return "fixup triage -- COMPILE-COMMAND"
}

func candidateDocument(candidate explain.Candidate) document.Candidate {
	doc := document.Candidate{ID: candidate.ID(), Match: "function", FixedIn: candidate.FixedIn, URL: candidate.URL()}
	if candidate.SameLine {
		doc.Match = "line"
	}
	return doc
}

func (p *Printer) candidates(candidates []document.Candidate) {
	var lines []string
	for _, candidate := range candidates {
		lines = append(lines, candidateLine(candidate))
	}
	p.Field("perhaps", strings.Join(lines, "\n"))
}

func candidateLine(candidate document.Candidate) string {
	place := "in this function"
	if candidate.Match == "line" {
		place = "at this line"
	}
	var releases []string
	for _, release := range candidate.FixedIn {
		releases = append(releases, release.String())
	}
	line := fmt.Sprintf("%s crashes %s; fixed in %s", candidate.ID, place, strings.Join(releases, ", "))
	return joinNonEmpty("; ", line, candidate.Says) + "  " + candidate.URL
}
