package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Findings is the result of check and of explain.
type Findings struct {
	Schema int `json:"schema"`
	*document.Report
}

// maxSuspicions is how many suspected findings of one target get a block. Any more get a line.
const maxSuspicions = 10

// Check prints a block for each finding that fails, target by target and worst first, or one line if all is well.
func (p *Printer) Check(report Findings) {
	// A target's place is that of its worst finding.
	place, count := map[string]int{}, map[string]int{}
	for i, finding := range slices.Backward(report.Findings) {
		place[finding.Target] = i - len(report.Findings)
		count[finding.Target]++
	}
	findings := map[string][]document.Finding{}
	for _, finding := range report.Findings {
		if findings[finding.Target] == nil {
			findings[finding.Target] = make([]document.Finding, 0, count[finding.Target])
		}
		findings[finding.Target] = append(findings[finding.Target], finding)
	}
	targets := slices.Clone(report.Targets)
	slices.SortStableFunc(targets, func(a, b document.Target) int { return cmp.Compare(place[a.Path], place[b.Path]) })
	for _, target := range targets {
		if count[target.Path] > 0 || target.Replay != nil {
			p.target(target, findings[target.Path])
		}
	}
	for _, hint := range report.Hints {
		p.Hint(hint)
	}
	p.checkSummary(report.Report)
	p.upstreamCounts(report.Report)
	if len(report.Next) > 0 {
		p.Line("To repair every install, after you have seen the plan:")
	}
	for _, command := range report.Next {
		p.heading(Bold, "  $ "+command)
	}
}

func (p *Printer) target(target document.Target, findings []document.Finding) {
	p.Styled(Bold, target.Path)
	if target.Module != "" {
		p.Styled(Plain, " (module "+target.Module+")")
	}
	p.Line(": ", target.Title)
	p.Line()
	if target.Replay != nil {
		p.replaySummary(target.Replay)
	}
	suspicions, endsInLine := 0, false
	for _, finding := range findings {
		if finding.Verdict == diagnose.Suspected && !isStandIn(finding) {
			suspicions++
		}
		isSurplus := finding.Verdict == diagnose.Suspected && suspicions > maxSuspicions && !isStandIn(finding)
		endsInLine = isSurplus || !finding.Verdict.Fails()
		switch {
		case isSurplus:
			p.verdict(finding)
			p.Line("  ", finding.Summary)
		case !finding.Verdict.Fails():
			p.verdict(finding)
			p.Line("  ", finding.Evidence[len(finding.Evidence)-1].Says)
		case isStandIn(finding):
			p.fixFinding(finding)
		default:
			p.briefFinding(finding)
		}
	}
	if endsInLine {
		p.Line()
	}
	p.fixesNext(findings)
}

func (p *Printer) verdict(finding document.Finding) {
	p.Styled(cmp.Or(alarm(finding.Verdict), Green), fmt.Sprintf("%-*s", labelWidth+3, finding.Verdict))
	p.Styled(Bold, string(finding.ID))
}

// alarm is Plain for a verdict that does not fail.
func alarm(verdict diagnose.Verdict) Style {
	switch verdict {
	case diagnose.Affected:
		return Red
	case diagnose.Suspected:
		return Yellow
	default:
		return Plain
	}
}

// kindTitle names a kind of bug in plain words.
func kindTitle(kind registry.Kind) string {
	switch kind {
	case registry.Crash:
		return "compiler crash"
	case registry.Install:
		return "broken install"
	case registry.Header:
		return "faulty header"
	case registry.HostCompat:
		return "mismatched tools"
	case registry.BuildOfGCC:
		return "breaks GCC's own build"
	case registry.DefaultChange:
		return "change of default"
	case registry.RejectsValid:
		return "rejects valid code"
	default:
		return strings.ReplaceAll(string(kind), "-", " ")
	}
}

func (p *Printer) findingHead(finding document.Finding) {
	p.verdict(finding)
	p.Styled(Plain, "  "+kindTitle(finding.Kind))
	if finding.Count > 1 {
		p.Styled(Plain, fmt.Sprintf(", %d times", finding.Count))
	}
	p.Line()
	p.Line("  ", finding.Summary)
	p.evidence(finding.Evidence)
	if finding.Fix != nil {
		p.Field("repeat", finding.Repeat)
	}
	p.Field("confirm", finding.Confirm)
}

func (p *Printer) evidence(evidence []document.Evidence) {
	label := "evidence"
	for _, item := range evidence {
		output := item.Output
		if item.Line > 0 {
			output = fmt.Sprintf("%s:%d: %s", item.File, item.Line, output)
		}
		p.Field(label, item.Says+"\n"+output)
		label = ""
	}
}

// briefFinding gives the best remedy and the cures; show has the other workarounds.
func (p *Printer) briefFinding(finding document.Finding) {
	p.findingHead(finding)
	for i, remedy := range finding.Remedies {
		isCure := remedy.Kind == registry.UpgradeRemedy || remedy.Kind != registry.FlagsRemedy && remedy.Commands != nil
		if i == 0 {
			p.remedy("next", remedy)
		} else if isCure {
			p.remedy("or", remedy)
		}
	}
	if len(finding.Remedies) == 0 && finding.Confirm == "" {
		p.Field("next", showCommand(finding.ID))
	}
	p.Line()
}

// Finding prints a finding in full: every remedy, and the workarounds that do not work.
func (p *Printer) Finding(finding document.Finding) {
	p.findingHead(finding)
	p.remedies(finding.Remedies)
	for _, refuted := range finding.Refuted {
		p.Field("not", refuted.Workaround+": "+refuted.Reason)
	}
	p.Line()
}

func (p *Printer) remedies(remedies []document.Remedy) {
	label := "next"
	for _, remedy := range remedies {
		p.remedy(label, remedy)
		label = "or"
	}
}

func (p *Printer) remedy(label string, remedy document.Remedy) {
	does := remedy.Does
	if remedy.Kind == registry.FlagsRemedy {
		does = remedySentence(remedy) + " " + cmp.Or(remedy.Cost, remedy.OptIn)
	}
	p.Field(label, does)
	for _, command := range remedy.Commands {
		p.Styled(Plain, strings.Repeat(" ", labelWidth+3))
		p.Styled(Bold, "$ "+command)
		p.Line()
	}
}

func remedySentence(remedy document.Remedy) string {
	sentence := strings.TrimSuffix(remedy.Does, ".")
	if remedy.Partial {
		sentence += " (a partial cure)"
	}
	if remedy.Unproven {
		sentence += " (unproven)"
	}
	_, first := utf8.DecodeRuneInString(sentence)
	return strings.ToUpper(sentence[:first]) + sentence[first:] + "."
}

// Hint prints advice that is not a known bug.
func (p *Printer) Hint(hint document.Hint) {
	p.Styled(Yellow, fmt.Sprintf("%-*s", labelWidth+3, "hint"))
	p.Styled(Plain, hint.Says)
	if hint.Count > 1 {
		p.Styled(Plain, fmt.Sprintf(" (%d times)", hint.Count))
	}
	p.Line()
	p.evidence(hint.Evidence)
	p.candidates(hint.Candidates)
	p.Field("try", ranked(hint.Cures))
	p.Field("next", hint.Next)
	p.Line()
}

func (p *Printer) checkSummary(report *document.Report) {
	if len(report.Targets) == 0 {
		return
	}
	tally := map[diagnose.Verdict]int{}
	for _, finding := range report.Findings {
		tally[finding.Verdict]++
	}
	var counts []string
	for _, verdict := range diagnose.Verdicts() {
		if tally[verdict] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", tally[verdict], verdict))
		}
	}
	checked := Count(len(report.Targets), "target", "targets")
	if len(report.Targets) <= 3 && !report.Fails() {
		titles := lists.Map(report.Targets, func(target document.Target) string { return target.Title })
		checked = strings.Join(titles, "; ")
	}
	if len(report.Errors) > 0 {
		checked += fmt.Sprintf(" (%d could not be checked)", len(report.Errors))
	}
	switch {
	case report.Fails():
		p.Line(strings.Join(counts, ", "), " in ", checked, ". ",
			"'fixup show ID' has every remedy; 'fixup waive ID' accepts a finding.")
	case len(counts) > 0:
		p.Line("Nothing to do for ", checked, ": ", strings.Join(counts, ", "), ".")
	case slices.ContainsFunc(report.Targets, func(t document.Target) bool { return t.Replay != nil }):
		p.Line("No test that was tried shows a bug in ", checked, ".")
	case slices.ContainsFunc(report.Targets, hasFixedBugs):
		p.Line("No entry of the registry shows on ", checked, ".")
	default:
		p.Line("No known bugs in ", checked, ".")
	}
}

// Errors writes the targets that could not be examined, each as an error of its own.
func Errors(out io.Writer, failures []document.Error) {
	for _, failure := range failures {
		message := failure.Message
		if !strings.Contains(message, failure.Target) {
			message = failure.Target + ": " + message
		}
		Error(out, hint.With(errors.New(message), failure.Hints...))
	}
}
