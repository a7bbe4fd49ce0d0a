package render

import (
	"fmt"
	"slices"
	"strings"

	"fixup/internal/evidence/crash"
	"fixup/internal/evidence/problem"
	"fixup/internal/explain"
)

// problemAdvice says what an everyday failure means, and what to do about it, in the catalogue's words.
func problemAdvice(hint explain.Hint) (says, next string) {
	seen := hint.Problem
	advice := seen.Advice(seen.Values)
	cures := advice.Cures
	if seen.Kind == problem.StepFailed {
		cures = slices.Insert(cures, 0, causeCommand(hint.Build))
	}
	next = ranked(cures)
	if seen.Kind == problem.SourceError && (hint.Compile.Words != nil || hint.Compile.InDatabase) {
		trial := triageCommand(hint.Build.Folder, hint.Compile)
		next += "\nTo see which other compilers on this machine accept it:\n$ " + trial
	}
	return advice.Says, next
}

// causeAdvice is for a crash at which the machine or the install is at fault.
func causeAdvice(report crash.Report) (says, next string) {
	advice := problem.CrashAdvice(report)
	return advice.Says, ranked(advice.Cures)
}

// ranked puts each of several cures on a line of its own, the likeliest first.
func ranked(cures []string) string {
	if len(cures) == 1 {
		return cures[0]
	}
	var lines []string
	for i, cure := range cures {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, cure))
	}
	return strings.Join(lines, "\n")
}

// causeCommand runs a build again so that the cause of its failure is the last thing that it prints.
func causeCommand(build explain.Build) string {
	if build.System == "" {
		return "Read the lines before this one, or give fixup the whole log of the step that failed, with its stderr."
	}
	return buildCommand(build.Folder) + " -j1 2>&1 | fixup explain -  # with one job, the cause comes last"
}
