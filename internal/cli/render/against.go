package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fixup/internal/check"
	"fixup/internal/document"
	"fixup/internal/evidence/replay"
	"fixup/registry"
	"fixup/registry/fixes"
)

func replayDocument(done *check.Replay) *document.Replay {
	doc := &document.Replay{
		Source:   done.Location,
		Ref:      done.Ref,
		Version:  done.Source.Version,
		Bugs:     len(done.Results),
		Failed:   map[registry.Kind]map[registry.Language]int{},
		NotTried: map[replay.Reason]int{},
	}
	if done.Reference != nil {
		doc.Reference = done.Reference.Path
	}
	for _, result := range done.Results {
		switch trial := result.Worst(); trial.Outcome {
		case replay.Passed:
			doc.Passed++
		case replay.NotTried:
			doc.NotTried[trial.Reason]++
		case replay.Failed:
			if doc.Failed[trial.Kind] == nil {
				doc.Failed[trial.Kind] = map[registry.Language]int{}
			}
			doc.Failed[trial.Kind][trial.Language]++
		}
	}
	return doc
}

// replaySummary prints how many bugs failed, by kind and language, and why the others were not tried.
func (p *Printer) replaySummary(doc *document.Replay) {
	notTried := 0
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(doc.NotTried)) {
		notTried += doc.NotTried[reason]
		reasons = append(reasons, fmt.Sprintf("%s: %d", reasonPhrase(reason), doc.NotTried[reason]))
	}
	failed := doc.Bugs - doc.Passed - notTried
	p.Line(fmt.Sprintf("Of %s fixed up to GCC %s, %d failed their tests, %d passed and %d were not tried.",
		Count(doc.Bugs, "bug", "bugs"), doc.Version, failed, doc.Passed, notTried))
	p.Line()
	if failed > 0 {
		p.failureTable(doc.Failed)
	}
	if notTried > 0 {
		p.Field("not tried", strings.Join(reasons, "\n"))
		p.Line()
	}
}

func (p *Printer) failureTable(failed map[registry.Kind]map[registry.Language]int) {
	const row = "  %-20s %7v %7v %7v"
	p.heading(Dim, fmt.Sprintf(row, "", registry.C.Title(), registry.CXX.Title(), registry.Fortran.Title()))
	for _, kind := range fixes.Kinds() {
		counts := failed[kind]
		p.Line(fmt.Sprintf(row, kindTitle(kind), counts[registry.C], counts[registry.CXX], counts[registry.Fortran]))
	}
	p.Line()
}

func reasonPhrase(reason replay.Reason) string {
	switch reason {
	case replay.NoTest:
		return "the fix has no test"
	case replay.OtherTarget:
		return "the test is for another target"
	case replay.OtherLanguage:
		return "the test's language was left out, or is not installed"
	case replay.Unreadable:
		return "the test needs more of DejaGnu than a replay has"
	case replay.CannotRun:
		return "this machine cannot run the test"
	case replay.Unsupported:
		return "the compiler lacks an option, a header or a library"
	case replay.NewFeature:
		return "the test may need a feature of a later release"
	case replay.ReferenceFails:
		return "the test fails on the reference too"
	default:
		return "the machine ran short of memory, disk space or time"
	}
}

// Replaying shows how far a replay has come.
func (p *Progress) Replaying(target string, done, total int) {
	p.Show(fmt.Sprintf("replayed %d of %d tests on %s", done, total, target))
}
