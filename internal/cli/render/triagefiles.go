package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"fixup/internal/compiler"
	"fixup/internal/sys/ansi"
	"fixup/internal/sys/shell"
	"fixup/internal/triage"
	"fixup/registry"
	"fixup/registry/fixes"
)

// TriageTexts make the files that triage writes for people to read.
func TriageTexts() triage.Texts {
	return triage.Texts{Draft: draftFile, Report: bundleReport, Script: bundleScript}
}

// draftFile writes only the keys that a draft uses, in the order of the built-in registry.
func draftFile(result *triage.Result) ([]byte, error) {
	type entry struct {
		Summary  string            `toml:"summary"`
		Kind     registry.Kind     `toml:"kind"`
		Evidence registry.Evidence `toml:"evidence"`
		Arch     []registry.Arch   `toml:"arch,omitempty"`
		Notes    string            `toml:"notes"`
	}
	type signature struct {
		All     []string `toml:"all"`
		Generic bool     `toml:"generic,omitempty"`
	}
	type remedy struct {
		Kind      registry.RemedyKind `toml:"kind"`
		Flags     string              `toml:"flags"`
		Languages []registry.Language `toml:"languages,omitempty"`
		Cost      string              `toml:"cost"`
		OptIn     string              `toml:"opt_in,omitempty"`
		Proof     string              `toml:"proof"`
	}
	draft, cc := result.Draft, result.Compiler
	cure := cureDocument(result)
	head := entry{Summary: draftSummary(result), Kind: draft.Kind, Evidence: registry.Reproduced}
	head.Notes = "Drafted by fixup triage on " + cc.Title() + "."
	if slices.Contains(registry.Archs(), cc.Arch) {
		head.Arch = []registry.Arch{cc.Arch}
	}
	flags := remedy{
		Kind:  cure.Kind,
		Flags: shell.Join(cure.Flags...),
		Cost:  cure.Cost,
		OptIn: cure.OptIn,
		Proof: cure.Proof,
	}
	if result.Cure.Language != "" {
		flags.Languages = []registry.Language{result.Cure.Language}
	}

	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	out.WriteString("# A draft. Before you share it, give it a name, a probe and the releases that you have tried.\n")
	fmt.Fprintf(&out, "format = %d\n\n[bug.%q]\n", registry.Format, draft.ID)
	err := encoder.Encode(head)
	fmt.Fprintf(&out, "affects = { %s = %q }\n", cc.Family, fixes.Release(cc.Version))
	if found := draft.Signature; found != nil {
		fmt.Fprintf(&out, "\n[bug.%q.log.%s]\n", draft.ID, found.Name)
		err = errors.Join(err, encoder.Encode(signature{found.All, found.Generic}))
	}
	fmt.Fprintf(&out, "\n[bug.%q.remedy.%s]\n", draft.ID, cure.Name)
	err = errors.Join(err, encoder.Encode(flags))
	return out.Bytes(), err
}

func draftSummary(result *triage.Result) string {
	failure := result.Failure
	switch failure.Kind {
	case triage.TestFails:
		return "The compiled code fails a test that it passes with " + strings.Join(result.Cure.Flags, " ") + "."
	case triage.Hang:
		return "The compiler does not finish."
	case triage.BadAssembly:
		return "The assembler rejects what the compiler writes."
	default:
	}
	summary := "The compiler crashes"
	if pass := cmp.Or(result.FirstBadPass, failure.Crash.Pass); pass != "" {
		summary += " in the " + pass + " pass"
	}
	if site := failure.Crash.Site(); site != "" {
		summary += " (" + site + ")"
	}
	return summary + "."
}

func describeBundle(result *triage.Result) *bundleDocument {
	bundle := result.Bundle
	if bundle == nil {
		return nil
	}
	source := cmp.Or(bundle.Reduced, bundle.Source)
	lines := []string{
		fmt.Sprintf("%s has %s.", filepath.Join(bundle.Dir, source), Count(bundle.Lines, "line", "lines")),
		"The folder holds your code, so read it before you share it. Nothing was sent.",
	}
	if caveat := bundleCaveat(result); caveat != "" {
		lines = append(lines, caveat)
	}
	return &bundleDocument{
		Path:    bundle.Dir,
		Source:  source,
		Lines:   bundle.Lines,
		Reduced: bundle.Reduced != "",
		Repeats: bundle.Repeats,
		Says:    strings.Join(lines, "\n"),
	}
}

func bundleCaveat(result *triage.Result) string {
	switch bundle := result.Bundle; {
	case result.Failure.Kind == triage.TestFails:
		return "Its script was not tried: add the files that the test needs."
	case !bundle.Repeats:
		return "By itself it does not fail in the same way: add what it needs, such as the sources of Fortran modules."
	case bundle.CanReduce:
		return "With cvise on PATH, it would have been reduced."
	}
	return ""
}

// bundleReport is plain text, to be pasted into a bug tracker.
func bundleReport(result *triage.Result) []byte {
	doc, bundle := TriageDocument(result), result.Bundle
	var out bytes.Buffer
	section := func(title string, lines ...string) {
		if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
			fmt.Fprintf(&out, "== %s\n\n%s\n\n", title, text)
		}
	}
	files := []string{bundle.Source + " is the whole source, preprocessed."}
	if bundle.Reduced != "" {
		files = append(files, bundle.Reduced+" fails in the same way, and was reduced from it by cvise.")
	}
	files = append(files, "They hold your code, and this file your paths. fixup has sent nothing anywhere.")
	section("Files", append(files, bundleCaveat(result))...)
	section("To repeat it", "sh repeat.sh [COMPILER]", "", bundleCommand(result, shell.Quote(bundleDriver(result))))
	section("The original command", shell.Join(result.Command.Words...))
	section("The test", result.Test)
	section("The failure", doc.Failure.Says)
	section("Its output", ansi.StripString(result.Failure.Process.Output()))
	section("What cures it", doc.Says)
	section("What does not", doc.Tried...)
	var others, candidates []string
	for _, other := range doc.Compilers {
		others = append(others, joinNonEmpty(": ", other.label(), other.Result, other.Says))
	}
	for _, candidate := range doc.Candidates {
		candidates = append(candidates, candidateLine(candidate))
	}
	section("Other compilers", others...)
	section("Fixed bugs that it may be", candidates...)
	section("The compiler", bundle.Version)
	if cc := result.Compiler; cc != nil {
		trackers := map[registry.Family]string{
			registry.GCC:   "https://gcc.gnu.org/bugzilla/",
			registry.Clang: "https://github.com/llvm/llvm-project/issues",
		}
		section("Where to report it", trackers[cc.Family])
	}
	return out.Bytes()
}

func bundleDriver(result *triage.Result) string {
	words := result.Command.Words
	return filepath.Base(words[compiler.DriverIndex(words)])
}

func bundleCommand(result *triage.Result, driver string) string {
	bundle := result.Bundle
	args := []string{cmp.Or(bundle.Reduced, bundle.Source), "-o", bundle.Output}
	return driver + " " + shell.Join(slices.Concat(bundle.Flags, args)...)
}

func bundleScript(result *triage.Result) []byte {
	lines := []string{
		"#!/bin/sh",
		"# Fails for as long as the compiler has the bug. Usage: sh repeat.sh [COMPILER]",
		`cd "$(dirname "$0")" || exit`,
		"compiler=" + shell.Quote(result.Bundle.Program),
		`[ -x "$compiler" ] || compiler=` + shell.Quote(bundleDriver(result)),
		bundleCommand(result, `"${1:-$compiler}"`) + " || exit",
	}
	if result.Failure.Kind == triage.TestFails {
		lines = append(lines,
			"export "+triage.OutputVariable+`="$PWD"/`+shell.Quote(result.Bundle.Output),
			strings.ReplaceAll(result.Test, "{}", `"$`+triage.OutputVariable+`"`))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
