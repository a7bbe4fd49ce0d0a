package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/evidence/replay"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/fixes"
)

// fixSummary says what there is to say of a bug from the table's facts.
func fixSummary(bug *fixes.Bug, kind registry.Kind) string {
	summary := "A bug"
	switch kind {
	case registry.WrongCode:
		summary = "Wrong code"
	case registry.Crash:
		summary = "A compiler crash"
	case registry.Hang:
		summary = "A compiler hang"
	case registry.RejectsValid:
		summary = "Valid code rejected"
	default:
	}
	if place := joinNonEmpty(", ", bug.Component, bug.Target); place != "" {
		summary += " (" + place + ")"
	}
	if len(bug.FixedIn) == 0 {
		return summary + "."
	}
	return summary + ", fixed in GCC " + commas(bug.FixedIn) + "."
}

// addFix adds to a finding's document what upstream's record says.
func addFix(doc *document.Finding, finding diagnose.Finding) {
	fix := finding.Fix
	doc.Fix = &document.Fix{
		FixedIn:   append([]registry.Version{}, fix.Bug.FixedIn...),
		Component: fix.Bug.Component,
		Written:   fix.Written,
	}
	if trial := fix.Trial; trial != nil {
		doc.Test = trial.Test
		doc.Language = trial.Language
	}
	if trial := fix.Trial; trial != nil && trial.Outcome == replay.Failed {
		doc.Flags = append([]string{}, trial.Flags...)
		doc.Repeat = repeatCommand(trial.Script)
	}
	if fix.Written {
		return
	}
	doc.Summary = fixSummary(fix.Bug, finding.Entry.Kind)
	if finding.Verdict != diagnose.Clear {
		doc.Remedies = fixRemedies(finding)
	}
}

// repeatCommand works in a new folder, since a test leaves files behind.
func repeatCommand(script replay.Script) string {
	steps := []string{`cd "$(mktemp -d)"`}
	for _, build := range script.Builds {
		steps = append(steps, shell.Join(build...))
	}
	switch {
	case len(script.Env) > 0:
		steps = append(steps, shell.Join(slices.Concat([]string{"env"}, script.Env, []string{script.Program})...))
	case script.Program != "":
		steps = append(steps, script.Program)
	}
	return "(" + strings.Join(steps, " && ") + ")"
}

func fixRemedies(finding diagnose.Finding) []document.Remedy {
	bug, cc := finding.Fix.Bug, finding.Compiler
	remedies := []document.Remedy{}
	if release := bug.FixedFor(cc.Version); release != nil {
		remedies = append(remedies, document.Remedy{
			Kind: registry.UpgradeRemedy,
			Name: "upgrade",
			Does: "Use GCC " + release.String() + ".",
		})
	}
	if finding.Fix.CanRebuild(cc) {
		remedies = append(remedies, document.Remedy{
			Kind:     registry.RebuildRemedy,
			Name:     "rebuild",
			Does:     "Rebuild the compiler with upstream's fix.",
			Commands: []string{rebuildCommand(bug.ID(), cc) + " --repo GCC-GIT"},
		})
	}
	return remedies
}

// fixEvidence returns false for a reason that is not from upstream's record.
func fixEvidence(finding diagnose.Finding, reason diagnose.Reason) (document.Evidence, bool) {
	cc, bug := finding.Compiler, finding.Fix.Bug
	release := "GCC " + fixes.Release(cc.Version).String()
	var sentence string
	switch reason {
	case diagnose.Replayed:
		return trialEvidence(*finding.Fix.Trial), true
	case diagnose.PassesOnReference:
		return says(document.FromTest, "the same run passes on the reference"), true
	case diagnose.PassesUnderAddedFlags:
		return says(document.FromTest, "its tests pass, but the flags that the compiler adds may hide the bug"), true
	case diagnose.SeenOnRelease:
		sentence = "its test is known to fail on " + release + " for " + string(cc.Arch)
	case diagnose.SeenElsewhere:
		sentence = "its test is known to fail in that way on other releases without the fix"
	case diagnose.MayHaveBackport:
		sentence = "this build may have the fix as a backport"
	case diagnose.ReleaseHasFix:
		sentence = release + " has the fix, which came with " + commas(bug.FixedIn)
	case diagnose.ReleaseLacksFix:
		sentence = release + " lacks the fix, but the bug has not been seen on it for " + string(cc.Arch)
	case diagnose.OtherFamily:
		sentence = "it is a bug of GCC, and this is " + cc.Family.Title()
	default:
		return document.Evidence{}, false
	}
	return says(document.FromVersion, sentence), true
}

func trialEvidence(trial replay.Trial) document.Evidence {
	evidence := document.Evidence{Source: document.FromTest, Output: trial.Detail}
	switch {
	case trial.Outcome == replay.Failed && trial.Detail == "":
		evidence.Says = "the test " + trial.Test + " does not end"
	case trial.Outcome == replay.Failed:
		evidence.Says = "the test " + trial.Test + " fails"
	case trial.Outcome == replay.NotTried:
		evidence.Says = "it was not tried: " + reasonPhrase(trial.Reason)
	case trial.Partial:
		evidence.Says = "its tests pass, but they also look at diagnostics or generated code, which a replay does not"
	default:
		evidence.Says = "its tests pass"
	}
	return evidence
}

func countDocument(count fixes.Count) *document.Upstream {
	tally := func(part *fixes.Tally) *document.Tally {
		if part == nil {
			return nil
		}
		return &document.Tally{Bugs: part.Bugs, FixedIn: part.FixedIn}
	}
	return &document.Upstream{
		Measured: count.OnBranch != nil,
		Tally:    tally(count.OnBranch),
		Beyond:   tally(count.Beyond),
	}
}

// upstreamCounts prints how many fixed bugs the table knows of each GCC's release, and what would tell more.
func (p *Printer) upstreamCounts(report *document.Report) {
	var shown []string
	var first document.Target
	for _, target := range report.Targets {
		if target.Upstream == nil || target.Replay != nil || len(report.Scope.Bugs) > 0 {
			continue
		}
		if sentence := upstreamSentence(target); !slices.Contains(shown, sentence) {
			shown = append(shown, sentence)
			p.Line(sentence)
		}
		if first.Path == "" {
			first = target
		}
	}
	if first.Path == "" {
		return
	}
	lead := "To measure it:"
	if first.Upstream.Measured {
		lead = "A vendor's build may have backports. --all lists those bugs, and this settles which it has:"
	}
	p.Line(lead)
	p.heading(Bold, "  $ "+shell.Join("fixup", "check", first.Path, "--against", "NEWER-GCC-SOURCE"))
}

func upstreamSentence(target document.Target) string {
	release := fixes.Release(target.Version)
	upstream := target.Upstream
	if !upstream.Measured {
		return fmt.Sprintf("Bugs that were fixed after GCC %s: not measured on this release and architecture.", release)
	}
	sentence := fmt.Sprintf("No later GCC %s is known to fix a bug of %s.", release.Line(), release)
	if total := upstream.Total(); total > 0 {
		sentence = fmt.Sprintf("GCC %s has %s that GCC %s fixes: %s.",
			release, Count(total, "known bug", "known bugs"), upstream.FixedIn, kindCounts(upstream.Bugs))
	}
	switch beyond := upstream.Beyond; {
	case beyond == nil:
		return sentence + " Bugs that only a newer major release fixes: not measured."
	case beyond.Total() > 0:
		return fmt.Sprintf("%s GCC %s fixes %d that the branch does not: %s.",
			sentence, beyond.FixedIn, beyond.Total(), kindCounts(beyond.Bugs))
	}
	return sentence
}

func kindCounts(counts map[registry.Kind]int) string {
	var parts []string
	for _, kind := range fixes.Kinds() {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kindTitle(kind)))
		}
	}
	return strings.Join(parts, ", ")
}

// fixFinding prints a bug that has no written entry. There may be hundreds, so it takes few lines.
func (p *Printer) fixFinding(finding document.Finding) {
	p.verdict(finding)
	p.Line("  ", finding.Summary, " ", finding.URL)
	if finding.Repeat == "" {
		p.evidence(finding.Evidence)
	} else {
		p.Field("fails", cmp.Or(finding.Evidence[0].Output, "it does not end"))
		p.Field("repeat", finding.Repeat)
	}
	p.Field("confirm", finding.Confirm)
	p.Line()
}

// fixesNext ends a list of such bugs with the ways to be rid of one of them.
func (p *Printer) fixesNext(findings []document.Finding) {
	var example document.Finding
	for _, finding := range findings {
		if isStandIn(finding) && finding.Verdict.Fails() && len(finding.Remedies) > len(example.Remedies) {
			example = finding
		}
	}
	if example.ID == "" {
		return
	}
	p.Line("To be rid of ", string(example.ID), ", and likewise of any other:")
	p.remedies(example.Remedies)
	p.Line()
}

func isStandIn(finding document.Finding) bool { return finding.Fix != nil && !finding.Written }

func hasFixedBugs(target document.Target) bool {
	return target.Upstream != nil && target.Upstream.Total()+target.Upstream.Beyond.Total() > 0
}
