package triage

import (
	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/registry"
)

// Outcome is what triage concluded.
type Outcome string

// The outcomes.
const (
	Cured         Outcome = "cured"
	NoCure        Outcome = "no-cure"
	Intermittent  Outcome = "intermittent"
	OrdinaryError Outcome = "ordinary-error"
	DoesNotFail   Outcome = "does-not-fail"
	OutOfTime     Outcome = "out-of-time"
)

// Fails reports whether the user is left with a failure and no flags that cure it.
func (o Outcome) Fails() bool { return o != Cured && o != DoesNotFail }

// Result is what triage found.
type Result struct {
	Outcome Outcome
	Command Command
	// ShortDir is the command's folder, relative to the current one if it is inside that.
	ShortDir string
	// Test is the user's, or "".
	Test string
	// Build is the one that the command is part of.
	Build builddir.Folder
	// Compiler is nil if neither flags nor other compilers were tried, or if fixup cannot tell what the compiler is.
	Compiler *compiler.Compiler

	// Failure is the first of the Failures among the Runs of the unchanged command, or nil.
	Failure        *Failure
	Runs, Failures int
	// Compiles counts every trial, repeats included.
	Compiles int
	// FirstBadPass is the LLVM pass with which the failure starts, if that was looked for.
	FirstBadPass string

	// Cure is set only if it was proven, by [ProofRepeats] runs with it and as many without.
	Cure *Group
	// CureFailed marks an Intermittent outcome in which some flags passed once, and then did not.
	CureFailed bool
	// Tried are the changes that did not cure.
	Tried []Group
	// Others are the other compilers that were tried, those that work first.
	Others []Other

	// Known are the entries whose signatures the failure shows.
	Known []*registry.Entry
	// Lookalikes are the wrong-code entries for this release that have the same cure.
	Lookalikes []*registry.Entry
	Candidates []Candidate

	// Draft is nil if there is no Cure or no Compiler, or with a DraftError.
	Draft      *Draft
	DraftError error
	Bundle     *Bundle
}

// Trial is a compile that is about to start.
type Trial struct {
	// Number counts from 1.
	Number  int
	Program string
	Flags   []string
}

// Words returns the group's flags as the words of a command.
func (g Group) Words() []string { return wordsOf(g.Flags) }
