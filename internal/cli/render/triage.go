package render

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/document"
	"fixup/internal/sys/shell"
	"fixup/internal/triage"
	"fixup/registry"
)

// Triage is the document that triage writes. docs/triage.md describes it.
type Triage struct {
	Schema  int            `json:"schema"`
	Outcome triage.Outcome `json:"outcome"`
	Says    string         `json:"says"`
	Command struct {
		Dir   string   `json:"directory"`
		Words []string `json:"arguments"`
	} `json:"command"`
	Compiler   string               `json:"compiler,omitempty"`
	Failure    *triageFailure       `json:"failure,omitempty"`
	Runs       int                  `json:"runs"`
	Failures   int                  `json:"failures"`
	Compiles   int                  `json:"compiles"`
	Known      []knownEntry         `json:"known"`
	Candidates []document.Candidate `json:"candidates"`
	Remedies   []document.Remedy    `json:"remedies"`
	Tried      []string             `json:"tried"`
	Compilers  []otherCompiler      `json:"compilers"`
	Draft      *draftDocument       `json:"draft,omitempty"`
	Bundle     *bundleDocument      `json:"bundle,omitempty"`
	Hints      []document.Hint      `json:"hints"`
}

type triageFailure struct {
	Kind  triage.FailureKind `json:"kind"`
	Pass  string             `json:"pass,omitempty"`
	Stage string             `json:"stage,omitempty"`
	Site  string             `json:"site,omitempty"`
	Says  string             `json:"says"`
}

type knownEntry struct {
	ID      registry.ID `json:"id"`
	Summary string      `json:"summary"`
}

type otherCompiler struct {
	Path   string `json:"path"`
	Title  string `json:"title"`
	Module string `json:"module,omitempty"`
	// Result is works, fails or error.
	Result string `json:"result"`
	Says   string `json:"says,omitempty"`
	// Without are the command's options that it does not have.
	Without []string `json:"without,omitempty"`
}

// label names the compiler, and what it was not given.
func (o otherCompiler) label() string {
	if o.Without == nil {
		return o.Title
	}
	return o.Title + ", without " + shell.Join(o.Without...)
}

type draftDocument struct {
	ID       registry.ID `json:"id"`
	Path     string      `json:"path"`
	Commands []string    `json:"commands"`
}

type bundleDocument struct {
	Path    string `json:"path"`
	Source  string `json:"source"`
	Lines   int    `json:"lines"`
	Reduced bool   `json:"reduced"`
	Repeats bool   `json:"repeats"`
	Says    string `json:"says"`
}

// TriageDocument puts the result of a triage in words.
func TriageDocument(result *triage.Result) Triage {
	doc := Triage{
		Schema:     Schema,
		Outcome:    result.Outcome,
		Says:       outcomeSentence(result),
		Runs:       result.Runs,
		Failures:   result.Failures,
		Compiles:   result.Compiles,
		Known:      []knownEntry{},
		Candidates: []document.Candidate{},
		Remedies:   []document.Remedy{},
		Tried:      []string{},
		Compilers:  []otherCompiler{},
		Draft:      draftCommands(result),
		Bundle:     describeBundle(result),
		Hints:      triageHints(result),
	}
	doc.Command.Dir = result.Command.Dir
	doc.Command.Words = result.Command.Words
	if result.Compiler != nil {
		doc.Compiler = result.Compiler.Title()
	}
	if failure := result.Failure; failure != nil {
		doc.Failure = &triageFailure{
			Kind:  failure.Kind,
			Pass:  cmp.Or(result.FirstBadPass, failure.Crash.Pass),
			Stage: failure.Crash.Stage,
			Site:  failure.Site(),
			Says:  failureLine(*failure),
		}
	}
	for _, entry := range result.Known {
		doc.Known = append(doc.Known, knownEntry{entry.ID, entry.Summary})
	}
	for _, candidate := range result.Candidates {
		doc.Candidates = append(doc.Candidates, weighedCandidate(candidate))
	}
	if result.Cure != nil {
		doc.Remedies = append(doc.Remedies, cureDocument(result))
	}
	for _, group := range result.Tried {
		doc.Tried = append(doc.Tried, changeTitle(group))
	}
	for _, other := range result.Others {
		doc.Compilers = append(doc.Compilers, otherDocument(other))
	}
	return doc
}

// Triage prints the conclusion, what it rests on, and what to do next.
func (p *Printer) Triage(doc Triage) {
	style := Green
	if doc.Outcome.Fails() {
		style = Red
	}
	p.heading(style, doc.Says)
	p.Field("compiler", doc.Compiler)
	if failure := doc.Failure; failure != nil {
		p.Field("failure", failure.Says)
		p.Detail("in the pass", failure.Pass)
		p.Detail("seen", fmt.Sprintf("in %d of %s", doc.Failures, Count(doc.Runs, "run", "runs")))
	}
	for _, known := range doc.Known {
		p.Field("known", fmt.Sprintf("It is already in the registry, as %s: %s\n$ fixup show %[1]s",
			known.ID, known.Summary))
	}
	p.candidates(doc.Candidates)
	p.Field("no help", strings.Join(doc.Tried, "\n"))
	for _, remedy := range doc.Remedies {
		p.remedy("cure", remedy)
		p.Field("caution", remedy.OptIn)
		p.Field("proof", remedy.Proof)
	}
	for _, other := range doc.Compilers {
		p.Field(other.Result, joinNonEmpty(": ", cmp.Or(other.Module, other.Path)+", "+other.label(), other.Says))
	}
	p.Field("compiles", fmt.Sprint(doc.Compiles))
	if bundle := doc.Bundle; bundle != nil {
		p.Field("bundle", bundle.Says+"\n$ "+shell.Join("sh", asPath(filepath.Join(bundle.Path, "repeat.sh"))))
	}
	if draft := doc.Draft; draft != nil {
		p.Field("draft", draft.Path+"\n$ "+strings.Join(draft.Commands, "\n$ "))
	}
	if len(doc.Hints) > 0 {
		p.Line()
	}
	for _, hint := range doc.Hints {
		p.Hint(hint)
	}
}

// Trying shows which trial a triage has come to.
func (p *Progress) Trying(trial triage.Trial) {
	what := filepath.Base(trial.Program)
	switch {
	case trial.Number == 0:
		p.Show("reducing with " + what)
		return
	case len(trial.Flags) > 3:
		what += fmt.Sprintf(" with %s and %d more", trial.Flags[0], len(trial.Flags)-1)
	case len(trial.Flags) > 0:
		what += " with " + strings.Join(trial.Flags, " ")
	}
	p.Show(fmt.Sprintf("compile %d: %s", trial.Number, what))
}

func outcomeSentence(result *triage.Result) string {
	switch outcome := result.Outcome; {
	case outcome == triage.Cured:
		return "The failure goes away with " + strings.Join(result.Cure.Flags, " ") + "."
	case outcome == triage.NoCure && hasWorkingCompiler(result):
		return "No flag that was tried cures the failure, but " + result.Others[0].Compiler.Title() + " works."
	case outcome == triage.NoCure:
		return "No flag that was tried cures the failure."
	case outcome == triage.DoesNotFail:
		return fmt.Sprintf("The command did not fail in %d runs.", result.Runs)
	case outcome == triage.OutOfTime:
		return "The time budget ran out before a cure was proven."
	case outcome == triage.OrdinaryError && result.Failure.Kind == triage.Exhaustion:
		return "The compiler ran out of memory or disk space, or was killed. That is not a crash."
	case outcome == triage.OrdinaryError && hasWorkingCompiler(result):
		return "This compiler rejects the code, but " + result.Others[0].Compiler.Title() + " accepts it."
	case outcome == triage.OrdinaryError:
		return "This is an ordinary error in the code or the command, not a compiler crash."
	case result.CureFailed:
		return "The failure is intermittent: the same flags passed in one run and failed in another."
	case result.Failures == result.Runs:
		return "The failure is intermittent: the same command fails in a different way from run to run."
	}
	return fmt.Sprintf("The failure is intermittent: the same command failed in %d of %d runs.",
		result.Failures, result.Runs)
}

func hasWorkingCompiler(result *triage.Result) bool {
	return slices.ContainsFunc(result.Others, triage.Other.Works)
}

func failureLine(failure triage.Failure) string {
	switch failure.Kind {
	case triage.TestFails:
		return joinNonEmpty(": ", "the test "+failure.Process.Ending(), failure.Line)
	case triage.NoOutput:
		return "the compiler wrote no output"
	default:
		return cmp.Or(failure.Line, "the compiler "+failure.Process.Ending())
	}
}

func otherDocument(other triage.Other) otherCompiler {
	cc := other.Compiler
	doc := otherCompiler{Path: other.Driver[0], Title: cc.Title(), Module: cc.Module, Result: "works"}
	doc.Without = other.Without
	switch {
	case other.Works():
		return doc
	case other.Fails():
		doc.Result = "fails"
	default:
		doc.Result = "error"
	}
	doc.Says = cmp.Or(other.Failure.Crash.Site(), failureLine(other.Failure))
	return doc
}

func weighedCandidate(candidate triage.Candidate) document.Candidate {
	doc := candidateDocument(candidate.Candidate)
	release := "GCC " + candidate.By.String()
	switch candidate.Standing {
	case triage.Supported:
		doc.Standing = document.Supported
		doc.Says = release + " has the fix, and works"
	case triage.Open:
		doc.Standing = document.Open
	case triage.Doubtful:
		doc.Standing = document.Doubtful
		doc.Says = "doubtful, as " + release + " has the bug, yet works"
	case triage.RuledOut:
		doc.Standing = document.RuledOut
		doc.Says = "ruled out, as " + release + " has the fix, yet crashes there too"
	}
	return doc
}
