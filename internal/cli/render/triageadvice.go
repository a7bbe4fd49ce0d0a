package render

import (
	"fmt"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/document"
	"fixup/internal/explain"
	"fixup/internal/sys/shell"
	"fixup/internal/triage"
	"fixup/registry"
)

// This file says what to do after a triage: its cure, its draft, and its hints.

func cureDocument(result *triage.Result) document.Remedy {
	cure := *result.Cure
	const proof = "It passed %d times in %[1]d with these flags, and failed %[1]d times in %[1]d without them."
	return document.Remedy{
		Kind:     registry.FlagsRemedy,
		Name:     "triage",
		Does:     registry.Override{Flags: cure.Words()}.Describe(),
		Commands: []string{commandIn(result.ShortDir, slices.Concat(result.Command.Words, cure.Words()))},
		Flags:    cure.Words(),
		Cost:     changeCost(cure),
		OptIn:    changeRisk(cure),
		Proof:    fmt.Sprintf(proof, triage.ProofRepeats),
	}
}

// commandIn is a line of shell that runs a command in a folder, and leaves the user where they were.
func commandIn(dir string, words []string) string {
	// A shell takes a setting that is quoted whole for a program's name.
	if strings.Contains(words[0], "=") {
		words = append([]string{"env"}, words...)
	}
	if dir == "." {
		return shell.Join(words...)
	}
	return "(" + shell.Join("cd", asPath(dir)) + " && " + shell.Join(words...) + ")"
}

func changeTitle(group triage.Group) string {
	return map[triage.Change]string{
		triage.Vectorisers:     "switching off the vectorisers",
		triage.Optimisations:   fmt.Sprintf("switching off %d optimisations", len(group.Flags)),
		triage.FortranFrontEnd: "switching off the Fortran front end's optimisations",
		triage.Tuning:          "plainer tuning",
		triage.UnflaggedPasses: "disabling passes that have no flag",
		triage.PassFamilies:    "switching off families of passes",
		triage.AllPasses:       "all of these together",
		triage.Extras:          "less debugging information, analysis or link-time optimisation",
		triage.Arithmetic:      "stricter floating point",
		triage.CXXFrontEnd:     "switching off the C++ front end's optimisations",
		triage.InstructionSets: "removing instruction sets",
		triage.SVE:             "removing SVE",
		triage.Protections:     "dropping checks or OpenMP",
		triage.LowerLevel:      "lower -O levels",
		triage.LowerFromFast:   "lower -O levels",
		triage.PassLimit:       "stopping the optimiser early",
		triage.NoOptimisation:  "no optimisation",
	}[group.Change]
}

func changeCost(cure triage.Group) string {
	switch cure.Change {
	case triage.Extras, triage.Protections:
		return "The file is built without that feature."
	case triage.LowerLevel, triage.LowerFromFast, triage.NoOptimisation:
		return "The code may be much slower."
	case triage.PassLimit:
		return "The code may be much slower, Clang lists every pass, and the number fits only this source."
	default:
	}
	if slices.ContainsFunc(cure.Flags, func(flag string) bool { return strings.HasPrefix(flag, "-fdisable-") }) {
		return "The code may be slower, and GCC prints a note on each compile."
	}
	return "The code may be slower."
}

// changeRisk is why a cure is applied only on request, or "".
func changeRisk(cure triage.Group) string {
	switch {
	case cure.ChangesArithmetic():
		return "It changes floating-point results."
	case !cure.Change.OptIn():
		return ""
	case cure.Change == triage.CXXFrontEnd:
		return "It changes which constructors and functions the program calls."
	case cure.Change == triage.Protections:
		return "It drops a feature that the build asked for."
	}
	return "It removes an instruction set, which the source or the code that it is linked with may need."
}

func draftCommands(result *triage.Result) *draftDocument {
	draft := result.Draft
	if draft == nil {
		return nil
	}
	doc := &draftDocument{ID: draft.ID, Path: draft.Path, Commands: []string{shell.Join("fixup", "lint", draft.Path)}}
	if draft.Signature != nil {
		doc.Commands = append(doc.Commands, shell.Join("fixup", "explain", "--registry", draft.Path, "BUILD-LOG"))
	}
	options := []string{"--registry", draft.Path, "--only", string(draft.ID)}
	doc.Commands = append(doc.Commands, overrideCommands(explain.Build{Folder: result.Build}, options)...)
	return doc
}

func triageHints(result *triage.Result) []document.Hint {
	hints := []document.Hint{}
	add := func(kind document.HintKind, says, next string) {
		hints = append(hints, document.Hint{Kind: kind, Says: says, Next: next})
	}
	if result.DraftError != nil {
		add("no-draft", "No entry was drafted: "+result.DraftError.Error(), "name a place with --draft FILE")
	} else if result.Cure != nil && result.Draft == nil {
		add("no-draft", "No entry was drafted, because fixup cannot tell the compiler's release.", "")
	}
	if len(result.Lookalikes) > 0 {
		var ids []string
		for _, entry := range result.Lookalikes {
			ids = append(ids, string(entry.ID))
		}
		add("perhaps-known",
			"It may be in the registry already: this release has the same cure for "+strings.Join(ids, ", ")+".",
			shell.Join("fixup", "check", result.Compiler.Path, "--bug", strings.Join(ids, ",")))
	}
	if result.Failure != nil && result.Failure.Crash.Cause != "" {
		says, next := causeAdvice(result.Failure.Crash)
		add(document.HintKind(explain.Environment), says, next)
	}
	if says, next := outcomeAdvice(result); says != "" {
		add(document.HintKind(result.Outcome), says, next)
	}
	return hints
}

func outcomeAdvice(result *triage.Result) (says, next string) {
	const byLuck = "Any flag could seem to cure it by luck, so none is offered."
	testFails := result.Failure != nil && result.Failure.Kind == triage.TestFails
	switch outcome := result.Outcome; {
	case outcome == triage.Intermittent && testFails:
		return byLuck, "look for a race or an unset variable, or make the test repeat until it fails"
	case outcome == triage.Intermittent:
		return byLuck, "try another machine, and check its memory, its limits and the file system"
	case outcome == triage.OutOfTime:
		return "Nothing unproven is offered.", "raise --budget or --jobs, or cut the source down"
	case outcome == triage.DoesNotFail && result.Test == "":
		return "Only the compile was checked.", "if the program gives wrong results, add --test COMMAND"
	case outcome.Fails() && hasWorkingCompiler(result):
		other := result.Others[0]
		return "Configure the build afresh with a compiler that works.", otherCompilerSetting(other)
	case outcome == triage.NoCure && testFails:
		return "The test fails without optimisation too, so look for a fault in the program or the test first.",
			"check that the test uses the compile's output, which {} names"
	case outcome == triage.NoCure && result.Bundle == nil:
		return "The source needs another compiler release, or a change to the code that trips this one.",
			"add --try COMPILER to try one, or --bundle FOLDER to prepare a bug report"
	case outcome == triage.Cured && testFails:
		return "A flag can also hide a fault in the program itself.",
			"before you blame the compiler, run the test once with -fsanitize=address,undefined"
	}
	return "", ""
}

// otherCompilerSetting is the line of shell after which a build would choose that compiler.
func otherCompilerSetting(other triage.Other) string {
	words := []string{"export"}
	for _, language := range compiler.Languages() {
		if driver := other.Compiler.Drivers[language]; driver != "" {
			words = append(words, compiler.Variable(language)+"="+shell.Quote(driver))
		}
	}
	if modules := strings.Fields(other.Compiler.Module); len(modules) > 0 {
		return "module load " + shell.Join(modules...) + " && " + strings.Join(words, " ")
	}
	return strings.Join(words, " ")
}
