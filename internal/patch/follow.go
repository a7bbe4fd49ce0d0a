package patch

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"fixup/internal/sys/lists"
)

// Version is one state of a file, known only by a checksum of each line.
type Version struct{ lines []checksum }

// Version returns the file's present state.
func (f *File) Version() Version {
	if f.isPatched() {
		return f.patched.version()
	}
	return f.first().version()
}

func (t *text) version() Version {
	lines := make([]checksum, 0, t.count())
	for _, piece := range t.pieces() {
		lines = appendChecksums(lines, piece)
	}
	return Version{lines}
}

func appendChecksums(sums []checksum, lines []byte) []checksum {
	for line := range bytes.Lines(lines) {
		sums = append(sums, checksumOf(line))
	}
	return sums
}

func (v Version) withEdges() []checksum {
	return slices.Concat([]checksum{fileEdge}, v.lines, []checksum{fileEdge})
}

// anywhereIn returns a test of whether some lines of the version stand anywhere in another, with their context.
func (v Version) anywhereIn(other Version) func(lines span) bool {
	own := v.withEdges()
	index := sync.OnceValue(func() sequence { return newSequence(other.withEdges()) })
	return func(lines span) bool {
		pattern := own[max(lines.from+1-printedContext, 0):min(lines.to+1+printedContext, len(own))]
		return len(index().starts(pattern)) > 0
	}
}

// checksum stands for a line, and its lowest bits say what kind of line it is. It is stored, so it must not change.
type checksum uint32

const (
	headingBit checksum = 1 << iota
	// closingBit marks a brace at the margin, which ends a function.
	closingBit
)

// fileEdge stands for what lies before the first line and after the last.
const fileEdge checksum = 0

func checksumOf(line []byte) checksum {
	sum := checksum(xxhash.Sum64(line)) &^ (headingBit | closingBit)
	switch {
	case isHeading(line):
		sum |= headingBit
	case line[0] == '}':
		sum |= closingBit
	}
	return sum
}

func (c checksum) isHeading() bool { return c&headingBit != 0 }

// followed is a place to follow: some lines, or the point between two.
type followed struct {
	lines span
	// alone says that the place holds even if the lines next to it have changed.
	alone bool
}

// lost is the line of a place that has changed, or that cannot be told from a twin.
const lost = -1

// follow returns the line at which each place of one version stands in another. The places are in order.
//
// A diff would always give some answer, and among twins often the wrong one. This narrows each place down
// between anchors, which are lines that both versions have exactly once, and gives up when unsure.
func follow(old, now Version, places []followed) []int {
	f := follower{
		old:     old.withEdges(),
		now:     now.withEdges(),
		inPlace: make([]bool, len(old.lines)+2),
		found:   map[span]int{},
	}
	spans := make([]span, len(places))
	for i, p := range places {
		spans[i] = span{p.lines.from + 1, p.lines.to + 1}
		for line := spans[i].from; line < spans[i].to; line++ {
			f.inPlace[line] = true
		}
	}
	f.narrow(region{span{1, len(f.old) - 1}, span{1, len(f.now) - 1}}, spans)

	lines := make([]int, len(places))
	for i, p := range places {
		at, ok := f.found[spans[i]]
		if ok && (p.alone || f.keepsNeighbours(spans[i], at)) {
			lines[i] = at - 1
		} else {
			lines[i] = lost
		}
	}
	return lines
}

// follower holds two versions, each between two [fileEdge] lines.
type follower struct {
	old, now []checksum
	// inPlace marks the old lines that are being followed. They are no anchors: a twin may have come to look like them.
	inPlace []bool
	found   map[span]int
	// lessened holds the lines that have become fewer.
	lessened map[checksum]bool
}

// region is a range of the old version, and the range of the new one that it has become.
type region struct{ old, now span }

// anchor is the number of one line in each version.
type anchor struct{ old, now int }

// occurrences says how often a line stands in each side of a region, and where it last does.
type occurrences struct {
	old, now int
	last     anchor
}

func (f *follower) count(r region) map[checksum]occurrences {
	counts := map[checksum]occurrences{}
	for line := r.old.from; line < r.old.to; line++ {
		seen := counts[f.old[line]]
		seen.old++
		seen.last.old = line
		counts[f.old[line]] = seen
	}
	for line := r.now.from; line < r.now.to; line++ {
		seen := counts[f.now[line]]
		seen.now++
		seen.last.now = line
		counts[f.now[line]] = seen
	}
	return counts
}

// narrow finds places that lie in a region.
func (f *follower) narrow(r region, places []span) {
	if len(places) == 0 {
		return
	}
	if slices.Equal(f.old[r.old.from:r.old.to], f.now[r.now.from:r.now.to]) {
		for _, p := range places {
			f.found[p] = p.from - r.old.from + r.now.from
		}
		return
	}
	counts := f.count(r)
	var anchors []anchor
	for line := r.old.from; line < r.old.to; line++ {
		if seen := counts[f.old[line]]; seen.old == 1 && seen.now == 1 && !f.inPlace[line] {
			anchors = append(anchors, seen.last)
		}
	}
	// Code belongs to the function named above it, even if that has moved.
	headings := lists.Filter(anchors, func(a anchor) bool { return f.old[a.old].isHeading() })
	if len(headings) > 0 {
		f.split(r, headings, places)
		return
	}
	// Of code and its copy, only a new heading tells which is which. Even a line that seems an anchor
	// may have been edited here and kept there.
	if wasCopied(counts, r.old.size()) {
		isNewHeading := func(line checksum) bool { return line.isHeading() && counts[line].old == 0 }
		if at := slices.IndexFunc(f.now[r.now.from:r.now.to], isNewHeading); at >= 0 {
			f.narrow(region{r.old, span{r.now.from, r.now.from + at}}, f.inFirstFunction(r.old, places))
		}
		return
	}
	if len(anchors) > 0 && slices.IsSortedFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.now, b.now) }) {
		f.split(r, anchors, places)
		return
	}
	f.match(r, places)
}

// wasCopied reports whether half of a region's old lines have gained a copy.
func wasCopied(counts map[checksum]occurrences, lines int) bool {
	copies := 0
	for _, seen := range counts {
		copies += max(min(seen.now-seen.old, seen.old), 0)
	}
	return copies > printedContext && 2*copies >= lines
}

// inFirstFunction returns the places that are in the same function as the line above a range.
func (f *follower) inFirstFunction(old span, places []span) []span {
	first := old.from
	for first < old.to && f.old[first]&(headingBit|closingBit) == 0 {
		first++
	}
	return lists.Without(places, func(p span) bool { return p.from > first })
}

// split looks for each place between the anchor above it and whichever anchor follows that one now.
func (f *follower) split(r region, anchors []anchor, places []span) {
	ends := []int{r.now.to}
	for _, a := range anchors {
		ends = append(ends, a.now)
	}
	slices.Sort(ends)
	above := anchor{r.old.from - 1, r.now.from - 1}
	for _, below := range append(anchors, anchor{r.old.to, r.now.to}) {
		inside := 0
		for inside < len(places) && places[inside].to <= below.old {
			inside++
		}
		next, _ := slices.BinarySearch(ends, above.now+1)
		between := region{span{above.old + 1, below.old}, span{above.now + 1, ends[next]}}
		if moved := ends[next] != below.now; moved {
			f.narrow(between, f.inFirstFunction(between.old, places[:inside]))
		} else {
			f.narrow(between, places[:inside])
		}
		above, places = below, places[inside:]
	}
}

// match finds places in a region that has no anchors.
func (f *follower) match(r region, places []span) {
	// The lines that bound the region count as its context.
	m := matcher{
		old: newSequence(f.old[r.old.from-1 : r.old.to+1]),
		now: newSequence(f.now[r.now.from-1 : r.now.to+1]),
	}
	m.measureEnds()
	for _, p := range places {
		if at := m.find(span{p.from - r.old.from + 1, p.to - r.old.from + 1}); at != lost {
			f.found[p] = at + r.now.from - 1
		}
	}
}

// keepsNeighbours reports whether the lines on each side of a place are still in the file.
// Others may have come between.
func (f *follower) keepsNeighbours(p span, at int) bool {
	above, below := f.old[p.from-1], f.old[p.to]
	keptAbove, keptBelow := f.now[at-1] == above, f.now[at+p.size()] == below
	if keptAbove && keptBelow {
		return true
	}
	if f.lessened == nil {
		f.lessened = map[checksum]bool{}
		for line, seen := range f.count(region{span{0, len(f.old)}, span{0, len(f.now)}}) {
			f.lessened[line] = seen.now < seen.old
		}
	}
	return (keptAbove || !f.lessened[above]) && (keptBelow || !f.lessened[below])
}

// matcher finds places by counting their twins, in a stretch of lines where none is unique.
type matcher struct {
	old, now sequence
	// prefix and suffix count the lines that both start with, and end with. They may overlap.
	prefix, suffix int
}

func (m *matcher) measureEnds() {
	old, now := m.old.lines, m.now.lines
	shorter := min(len(old), len(now))
	for m.prefix < shorter && old[m.prefix] == now[m.prefix] {
		m.prefix++
	}
	for m.suffix < shorter && old[len(old)-1-m.suffix] == now[len(now)-1-m.suffix] {
		m.suffix++
	}
}

// find tries a place with less and less of its context. A point between two lines needs some.
func (m *matcher) find(p span) int {
	contexts := []int{printedContext, 1, 0}
	if p.size() == 0 {
		contexts = contexts[:2]
	}
	if m.lostTwin(m.widen(p, contexts[len(contexts)-1])) {
		return lost
	}
	for _, context := range contexts {
		wide := m.widen(p, context)
		// The bounds are outside the region, so a place cannot be on them.
		at := m.findLines(wide)
		if start := at + p.from - wide.from; at != lost && start > 0 && start+p.size() < len(m.now.lines) {
			return start
		}
	}
	return lost
}

func (m *matcher) widen(p span, context int) span {
	return span{max(p.from-context, 0), min(p.to+context, len(m.old.lines))}
}

// lostTwin reports whether lines were deleted that may have been these, and not their twin.
func (m *matcher) lostTwin(p span) bool {
	pattern := m.old.lines[p.from:p.to]
	return len(m.now.lines) < len(m.old.lines) && len(m.now.starts(pattern)) < len(m.old.starts(pattern))
}

func (m *matcher) findLines(p span) int {
	growth := len(m.now.lines) - len(m.old.lines)
	// With no edit between them and one end of the region, the lines have kept their distance from that end.
	fromTop, fromBottom := p.to <= m.prefix, p.from >= len(m.old.lines)-m.suffix
	if growth == 0 && (fromTop || fromBottom) {
		return p.from
	}
	pattern := m.old.lines[p.from:p.to]
	before, after := m.old.starts(pattern), m.now.starts(pattern)
	switch {
	case len(after) < len(before) || fromTop && fromBottom:
		return lost // either twin may be the one that went, or that came
	case fromTop:
		return p.from
	case fromBottom:
		return p.from + growth
	case len(before) == 1 && len(after) == 1:
		return after[0]
	}
	return lost
}

// sequence is a stretch of lines with an index.
type sequence struct {
	lines  []checksum
	places map[checksum][]int
}

func newSequence(lines []checksum) sequence {
	s := sequence{lines, map[checksum][]int{}}
	for i, line := range lines {
		s.places[line] = append(s.places[line], i)
	}
	return s
}

// starts returns every line at which the pattern stands.
func (s sequence) starts(pattern []checksum) []int {
	rarest := 0
	for i, line := range pattern {
		if len(s.places[line]) < len(s.places[pattern[rarest]]) {
			rarest = i
		}
	}
	var starts []int
	for _, place := range s.places[pattern[rarest]] {
		start := place - rarest
		if start >= 0 && slices.Equal(s.lines[start:min(start+len(pattern), len(s.lines))], pattern) {
			starts = append(starts, start)
		}
	}
	return starts
}
