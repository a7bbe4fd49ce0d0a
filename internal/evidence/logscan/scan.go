package logscan

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/evidence/crash"
	"fixup/registry"
)

// scan is the state of one pass over one log.
type scan struct {
	*Scanner
	result  Result
	matches map[matchKey]*Match
	// done is how far into the log each rule has looked, so that a line counts once.
	done    map[*rule]int64
	crashes crashTally
	// head is the log's start, and last its latest page.
	head []byte
	last *page
	// sawConfigureTest is set once it matters whether configure gave up.
	sawConfigureTest bool
}

type matchKey struct {
	rule          *rule
	configureTest bool
}

func (s *Scanner) newScan() *scan {
	return &scan{
		Scanner: s,
		result:  Result{Shortages: map[compiler.Shortage]*Sighting{}},
		matches: map[matchKey]*Match{},
		done:    map[*rule]int64{},
		crashes: crashTally{pending: map[int64]crashSign{}, explained: map[int64]bool{}},
	}
}

// read tries the rules at the places that the index found in a page.
func (s *scan) read(p *page, places []int) {
	for rule, at := range s.index.candidates(p, places) {
		if p.offset+int64(at) < s.done[rule] || rule.kind == configureRule && !s.sawConfigureTest {
			continue
		}
		start, end := p.bounds(at)
		if rule.lead.mayMatch(p, start, end) {
			end = max(end, s.try(rule, p, at))
		}
		s.done[rule] = p.offset + int64(min(end, at+reach/2))
	}
	if p.offset == 0 {
		s.head = slices.Clone(p.data[:min(endSize, p.to)])
	}
	s.last = p
	s.result.Size = p.offset + int64(p.to)
	s.crashes.settle(s.result.Size - margin)
}

// try counts a rule if it matches at a place, and returns where its lead's lines end.
func (s *scan) try(rule *rule, p *page, at int) (end int) {
	lead := p.match(rule.lead, p.lineAt(at))
	if lead == nil {
		return at
	}
	if passages := p.complete(rule, lead); passages != nil {
		s.count(rule, p, passages)
	}
	return lead.last().end
}

func (s *scan) count(rule *rule, p *page, passages []*passage) {
	lead := passages[0]
	switch rule.kind {
	case signatureRule:
		s.countMatch(rule, p, passages)
		if rule.signature.Generic {
			return
		}
		s.crashes.explain(p, lead)
		if rule.entry.Kind == registry.Crash {
			s.crashes.explain(p, p.companion(s.anyCrash, lead))
		}
	case shortageRule:
		if s.result.Shortages[rule.shortage] == nil {
			s.result.Shortages[rule.shortage] = &Sighting{Lines: p.quote(lead)}
		}
		s.result.Shortages[rule.shortage].Count++
		s.crashes.explain(p, p.companion(s.anyCrash, lead))
	case crashRule:
		s.crashes.add(p, passages[len(passages)-1], s.anyCrash)
	case configureRule:
		s.result.ConfigureFailed = true
	}
}

func (s *scan) countMatch(rule *rule, p *page, passages []*passage) {
	lead := passages[0]
	key := matchKey{rule, p.inConfigureTest(lead)}
	if s.matches[key] == nil {
		s.matches[key] = &Match{
			Failure:       p.failure(passages...),
			Entry:         rule.entry,
			Signature:     rule.signature,
			Lead:          p.number(lead.first().start),
			ConfigureTest: key.configureTest,
		}
		s.result.Matches = append(s.result.Matches, s.matches[key])
	}
	s.matches[key].Count++
	s.sawConfigureTest = s.sawConfigureTest || key.configureTest
}

func (s *scan) finish() Result {
	s.result.Crashes = s.crashes.finish()
	slices.SortStableFunc(s.result.Matches, func(a, b *Match) int { return cmp.Compare(a.Lead, b.Lead) })
	return s.result
}

// finishLog adds what only a whole build's log can show.
func (s *scan) finishLog() Result {
	result := s.finish()
	if last := s.last; last != nil {
		result.Build = buildOf(s.head, last.data[max(last.to-endSize, 0):last.to])
		result.tail = last.copyOfEnd(problemReach)
	}
	return result
}

const (
	// MaxCrashes is how many different crashes are reported.
	MaxCrashes = 20
	// maxCrashesRead is how many are read with their context. Of any more, only the announcement is.
	maxCrashesRead = 200
)

// crashTally counts the crashes that no rule explains.
type crashTally struct {
	// pending signs wait, by their place in the log, until nothing that follows can still explain them.
	pending   map[int64]crashSign
	explained map[int64]bool
	read      int
	// open is the crash to which later signs may yet belong.
	open    *openCrash
	counted []*Crash
}

// crashSign is a line that announces a crash. Most compilers but GCC print several for one.
type crashSign struct {
	*Crash
	line int
}

type openCrash struct {
	*Crash
	lastLine  int
	explained bool
}

func (t *crashTally) add(p *page, lead *passage, anyCrash *pattern) {
	place := p.offset + int64(lead.first().start)
	if _, seen := t.pending[place]; seen {
		return
	}
	text := lead.text()
	failure := Failure{Lines: p.quote(lead)}
	if t.read < maxCrashesRead {
		text = p.crashText(lead, anyCrash)
		failure = p.failure(lead)
		t.read++
	}
	if report, found := crash.Parse(text); found {
		t.pending[place] = crashSign{&Crash{failure, report}, p.number(lead.first().start)}
	}
}

// explain marks the crash, if any, that a passage announces.
func (t *crashTally) explain(p *page, announcement *passage) {
	if announcement != nil {
		t.explained[p.offset+int64(announcement.first().start)] = true
	}
}

// settle puts together the signs before a place that belong to one crash.
func (t *crashTally) settle(before int64) {
	for _, place := range slices.Sorted(maps.Keys(t.pending)) {
		if place >= before {
			break
		}
		sign := t.pending[place]
		delete(t.pending, place)
		if !t.open.takes(sign) {
			t.close()
			t.open = &openCrash{Crash: sign.Crash}
		}
		t.open.lastLine = sign.line
		t.open.explained = t.open.explained || t.explained[place]
	}
	maps.DeleteFunc(t.explained, func(place int64, _ bool) bool { return place < before })
}

// takes reports whether a sign is more of the same crash.
func (c *openCrash) takes(sign crashSign) bool {
	if c == nil || sign.line-c.lastLine > failureReach || strings.Contains(sign.Line, crash.GCCSign) {
		return false
	}
	return sign.Tool == c.Tool && (sign.Message != c.Message || sign.Tool == crash.Assembler)
}

func (t *crashTally) close() {
	if t.open == nil || t.open.explained {
		return
	}
	for _, earlier := range t.counted {
		if t.open.Repeats(earlier.Report) {
			earlier.Count++
			return
		}
	}
	if len(t.counted) < MaxCrashes {
		t.open.Count = 1
		t.counted = append(t.counted, t.open.Crash)
	}
}

func (t *crashTally) finish() []*Crash {
	t.settle(math.MaxInt64)
	t.close()
	return t.counted
}
