package diagnose

import (
	"slices"

	"fixup/internal/evidence/logscan"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Log is an entry's most telling match in some logs.
type Log struct {
	// Name is that of the log with the Match.
	Name  string
	Match *logscan.Match
	// Count is how often all the logs show the entry.
	Count int
}

// What a log shows.
const (
	// Logged has a Line of the log in File.
	Logged Reason = "logged"
	// OtherCauses is a match whose text does not belong to this bug alone.
	OtherCauses Reason = "other-causes"
	// CannotConfirm is a compiler that the entry does not concern.
	CannotConfirm Reason = "cannot-confirm"
	// NotShownNow is a compiler that does not have a bug which the log shows for certain.
	NotShownNow Reason = "not-shown-now"
)

// The ways to settle what a log suggests.
const (
	// ByCheck is to check the compiler that wrote the log.
	ByCheck Confirmation = "check"
	// ByOverride is to build again with the entry's flags.
	ByOverride Confirmation = "override"
)

// maxSuspects is the most entries that one line can throw suspicion on. A line that fits more identifies nothing.
const maxSuspects = 3

// Telling returns those of one log's matches that no other outweighs, in their order.
func Telling(matches []*logscan.Match) []*logscan.Match {
	byLine := map[int][]*logscan.Match{}
	for _, match := range matches {
		// A release rules out only a suspicion, because packagers backport bugs as well as fixes.
		if !match.Signature.Generic || !outOfRange(match) {
			byLine[match.Lead] = append(byLine[match.Lead], match)
		}
	}
	telling := map[*logscan.Match]bool{}
	for _, rivals := range byLine {
		best := slices.MinFunc(rivals, compareOnOneLine)
		suspects := map[registry.ID]bool{}
		// A match that the log shows more often than the best one is on other lines too.
		rivals = slices.DeleteFunc(rivals, func(match *logscan.Match) bool {
			return match.Entry != best.Entry && match.Count <= best.Count && compareOnOneLine(best, match) < 0
		})
		for _, match := range rivals {
			if match.Signature.Generic {
				suspects[match.Entry.ID] = true
			}
		}
		for _, match := range rivals {
			telling[match] = !match.Signature.Generic || len(suspects) <= maxSuspects
		}
	}
	return lists.Filter(matches, func(match *logscan.Match) bool { return telling[match] })
}

func compareOnOneLine(a, b *logscan.Match) int {
	rank := func(match *logscan.Match) int {
		if outOfRange(match) {
			return 2*doubt(match) + 1
		}
		return 2 * doubt(match)
	}
	return rank(a) - rank(b)
}

// TellsMore reports whether one match of an entry says more than another.
func TellsMore(a, b *logscan.Match) bool {
	if doubt(a) != doubt(b) {
		return doubt(a) < doubt(b)
	}
	return a.Lead == b.Lead && a.Signature.Instead != "" && b.Signature.Instead == ""
}

// MayBeMeantToFail is true of the tests by which configure learns what a compiler rejects.
func MayBeMeantToFail(match *logscan.Match) bool {
	kinds := []registry.Kind{registry.DefaultChange, registry.MissingFeature, registry.FalseWarning}
	return match.ConfigureTest && slices.Contains(kinds, match.Entry.Kind)
}

// doubt is 0 for a match that identifies its bug.
func doubt(match *logscan.Match) int {
	switch {
	case MayBeMeantToFail(match):
		return 2
	case match.Signature.Generic:
		return 1
	}
	return 0
}

// outOfRange reports whether the log names releases of GCC, and the entry concerns none of them.
func outOfRange(match *logscan.Match) bool {
	ranges := match.Entry.Affects[registry.GCC]
	if ranges == nil || match.Entry.Kind == registry.BuildOfGCC || len(match.GCC) == 0 {
		return false
	}
	return !slices.ContainsFunc(match.GCC, ranges.Contains)
}

// decideOnLog is Decide for a log. A compiler can clear only a suspicion: the log may be another compiler's.
func decideOnLog(entry *registry.Entry, facts Facts) Finding {
	finding := Finding{Entry: entry, Log: facts.Log, Target: facts.Log.Name, Compiler: facts.Compiler}
	judged := inLog(facts.Log)
	// The remedies are those for a compiler that is not known, unless the named one has the bug.
	var culprit Facts
	if cc := facts.Compiler; cc != nil {
		present := inCompiler(entry, facts)
		switch {
		case Exclusion(entry, cc) != "" || facts.Log.Match.Signature.Instead != "":
			judged = judged.noting(Evidence{Reason: CannotConfirm})
		case present.verdict == Clear && judged.verdict == Suspected:
			judged = judged.settled(Clear, present.evidence...)
		case present.verdict == Clear:
			judged = judged.noting(present.evidence...).noting(Evidence{Reason: NotShownNow})
		case present.verdict == Affected && provable(entry):
			judged = judged.settled(Affected, present.evidence...)
			finding.Target, culprit = cc.Path, facts
		default:
			judged = judged.noting(present.evidence...)
			finding.Target, culprit = cc.Path, facts
		}
	}
	finding.Verdict = judged.verdict
	finding.Present = judged.verdict
	finding.Evidence = judged.evidence
	if finding.Verdict != Clear {
		finding.Remedies = remediesForLog(entry, facts.Log.Match, culprit)
		finding.Disproven = disproven(entry, culprit)
	}
	if finding.Verdict == Suspected {
		finding.Confirm = confirmationOfLog(finding)
	}
	return finding
}

func inLog(log *Log) judgement {
	judged := because(Affected)
	for _, line := range log.Match.Lines {
		judged = judged.noting(Evidence{Reason: Logged, File: log.Name, Line: line})
	}
	if doubt(log.Match) > 0 {
		return judged.settled(Suspected, Evidence{Reason: OtherCauses})
	}
	return judged
}

// provable reports whether finding the bug in a compiler settles a suspicion.
// It does not for one that every compiler of some releases has.
func provable(entry *registry.Entry) bool {
	return !entry.Quiet() && (entry.Inspect != "" || len(entry.Probes) > 0)
}

func confirmationOfLog(finding Finding) Confirmation {
	switch {
	case provable(finding.Entry):
		return ByCheck
	case slices.ContainsFunc(finding.Remedies, func(remedy Remedy) bool { return remedy.Action == Override }):
		return ByOverride
	}
	return ByReading
}

func remediesForLog(entry *registry.Entry, match *logscan.Match, culprit Facts) []Remedy {
	if signature := match.Signature; signature.Instead != "" {
		written := &registry.Remedy{Name: signature.Name, Kind: registry.UpgradeRemedy, Does: signature.Instead}
		return []Remedy{{Remedy: written, Action: Manual, Proven: true}}
	}
	forOtherReleases := func(remedy Remedy) bool {
		forGCC := entry.Affects[registry.GCC] != nil && (remedy.Family == "" || remedy.Family == registry.GCC)
		named := culprit.Compiler == nil && len(match.GCC) > 0
		return remedy.Action == Override && forGCC && named && !slices.ContainsFunc(match.GCC, remedy.Versions.Admits)
	}
	return slices.DeleteFunc(remediesForCompiler(entry, culprit), forOtherReleases)
}
