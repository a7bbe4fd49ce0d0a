package diagnose

import (
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/evidence/headers"
	"fixup/internal/evidence/probe"
	"fixup/registry"
)

// Facts is all that is known of one bug on one target, which is a Compiler or a Source.
// A fact that is left out never helps a finding to pass.
type Facts struct {
	Compiler *compiler.Compiler
	// Languages are those that the user cares about. None stands for all.
	Languages []registry.Language
	// Probes are the entry's, each under its own flags, on the compiler as it is.
	Probes []probe.Outcome
	// Bare are the same probes without what a specs file, a script or CC adds to every line.
	// They count only if [MayHide].
	Bare []probe.Outcome
	// Headers is the result of the entry's inspection, if it has one.
	Headers *headers.Report
	// Rebuilt says that the install's compilers proper were rebuilt with the entry's patch.
	Rebuilt bool
	// RebuiltForUser says that the user has a copy of them that was, which only fixup's wrappers use.
	RebuiltForUser bool
	// BuiltIn names the entry's flags remedies that the compiler puts on every line.
	BuiltIn []string
	// Trials are those of the flags remedies that a site wrote.
	Trials []*Trial
	// Lines are the ways in which the user's build calls the compiler, if they are known.
	Lines []*Line
	// Fix is what upstream's record shows, for a bug that is in it.
	Fix *Fix

	Source *Source
	// Log is what a failed build shows. A Compiler beside it is one that the user has named.
	Log *Log

	// Waivers are the entry's that cover the target, expired ones too.
	Waivers []registry.Waiver
	Today   registry.Day
}

// Decide returns the finding on one bug for one target.
func Decide(entry *registry.Entry, facts Facts) Finding {
	if facts.Log != nil {
		return decideOnLog(entry, facts)
	}
	finding := Finding{Entry: entry, Compiler: facts.Compiler, Fix: facts.Fix}
	var present, judged judgement
	if facts.Source != nil {
		finding.Tree = facts.Source.Tree
		finding.Target = finding.Tree.Dir
		present = inSource(entry, facts.Source)
		judged = onBuildHost(entry, facts.Source, present)
	} else {
		finding.Target = facts.Compiler.Path
		present = withFix(entry, facts)
		judged = underFlags(entry, facts, present)
	}
	finding.Present = worseOf(present.verdict, judged.verdict)

	judged, finding.Waiver = waived(judged, facts)
	finding.Verdict = judged.verdict
	finding.Evidence = judged.evidence
	finding.Confirm = judged.confirm
	if finding.Verdict != Clear {
		finding.Remedies = remedies(entry, facts)
		finding.Disproven = disproven(entry, facts)
	}
	return finding
}

// judgement is a verdict so far, with its grounds.
type judgement struct {
	verdict  Verdict
	evidence []Evidence
	confirm  Confirmation
}

func because(verdict Verdict, evidence ...Evidence) judgement {
	return judgement{verdict: verdict, evidence: evidence}
}

// noting adds evidence that leaves the verdict as it is.
func (j judgement) noting(evidence ...Evidence) judgement {
	j.evidence = slices.Concat(j.evidence, evidence)
	return j
}

// settled adds evidence that changes the verdict, and leaves nothing to confirm.
func (j judgement) settled(verdict Verdict, evidence ...Evidence) judgement {
	return because(verdict, slices.Concat(j.evidence, evidence)...)
}

func (j judgement) confirmed(by Confirmation) judgement {
	j.confirm = by
	return j
}

func worseOf(a, b Verdict) Verdict {
	if b.Compare(a) < 0 {
		return b
	}
	return a
}

// waived accepts a failing judgement if a waiver still holds, and returns that waiver.
func waived(judged judgement, facts Facts) (judgement, *registry.Waiver) {
	if !judged.verdict.Fails() {
		return judged, nil
	}
	for _, waiver := range facts.Waivers {
		if waiver.HoldsOn(facts.Today) {
			return judged.settled(Waived, Evidence{Reason: WaiverHolds, Waiver: &waiver}), &waiver
		}
	}
	for _, waiver := range facts.Waivers {
		judged = judged.noting(Evidence{Reason: WaiverExpired, Waiver: &waiver})
	}
	return judged, nil
}

// probed returns the outcomes that are in one state, as evidence.
func probed(outcomes []probe.Outcome, state probe.State) []Evidence {
	var evidence []Evidence
	for i := range outcomes {
		if outcomes[i].State == state {
			evidence = append(evidence, Evidence{Reason: Probed, Probe: &outcomes[i]})
		}
	}
	return evidence
}

func anyFailed(outcomes []probe.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(outcome probe.Outcome) bool { return outcome.Failed })
}
