package render

import (
	"fmt"
	"slices"
	"strings"

	"fixup/internal/evidence/problem"
	"fixup/internal/explain"
)

// problemAdvice says what an everyday failure means, and what to do about it, in the catalogue's words.
func problemAdvice(hint explain.Hint) (says, next string) {
	seen := hint.Problem
	says, _ = seen.Says.Fill(seen.Values) // a test shows that each sign gives what this needs
	cures := seen.Cures(seen.Values)
	if seen.Kind == problem.StepFailed {
		cures = slices.Insert(cures, 0, causeCommand(hint.Build))
	}
	if seen.Kind == problem.SourceError && (hint.Compile.Words != nil || hint.Compile.InDatabase) {
		trial := triageCommand(hint.Build.Folder, hint.Compile)
		return says, ranked(cures) + "\nTo see which other compilers on this machine accept it:\n$ " + trial
	}
	return says, ranked(cures)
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
