package render

import (
	"fmt"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/document"
	"fixup/internal/evidence/problem"
	"fixup/internal/explain"
	"fixup/internal/sys/shell"
)

func hintDocument(hint explain.Hint) document.Hint {
	doc := document.Hint{Kind: document.HintKind(hint.Kind), Count: hint.Count}
	for _, line := range hint.Lines {
		doc.Evidence = append(doc.Evidence, quoted(hint.Log, line))
	}
	switch hint.Kind {
	case explain.OutOfMemory:
		doc.Says = "A compiler ran out of memory, or was killed, most often for want of it."
		doc.Next = ranked([]string{
			"Build with fewer jobs: make -j1, or MAX_JOBS=1 for pip.",
			"Ask for more memory, or add swap.",
			"If one file alone needs too much, compile it with less optimisation and no -g.",
			"If that file once built, use another release of the compiler or of CUDA, or another compiler.",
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
		doc.Says, doc.Next = causeAdvice(hint.Crash)
	case explain.UnknownCrash:
		advice := problem.CrashAdvice(hint.Crash)
		doc.Says = advice.Says
		doc.Cures = advice.Cures
		doc.Next = triageCommand(hint.Build.Folder, hint.Compile)
		for _, candidate := range hint.Candidates {
			doc.Candidates = append(doc.Candidates, candidateDocument(candidate))
		}
	default:
		doc.Says, doc.Next = problemAdvice(hint)
	}
	return doc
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
	doc := document.Candidate{
		ID:      candidate.ID(),
		Match:   document.SameFunction,
		FixedIn: candidate.FixedIn,
		URL:     candidate.URL(),
	}
	if candidate.SameLine {
		doc.Match = document.SameLine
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
	if candidate.Match == document.SameLine {
		place = "at this line"
	}
	var releases []string
	for _, release := range candidate.FixedIn {
		releases = append(releases, release.String())
	}
	line := fmt.Sprintf("%s crashes %s; fixed in %s", candidate.ID, place, strings.Join(releases, ", "))
	return joinNonEmpty("; ", line, candidate.Says) + "  " + candidate.URL
}
