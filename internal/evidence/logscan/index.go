package logscan

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"fixup/internal/sys/cache"
)

// The index hashes a gram of a few bytes at every stride, so it is sure to meet a whole one inside any anchor.
// Its speed hardly depends on how many anchors there are.
const (
	stride     = 3
	gramLength = anchorLength - stride + 1
	wordLength = 8
	hashBits   = 17
)

// gram is gramLength bytes of text, multiplied by an odd number: no two are equal, and the high bits make a hash.
type gram uint64

// multiplier is shifted so that the product loses the bytes of a word that follow the gram.
const multiplier = 0x9E3779B97F << (8 * (wordLength - gramLength))

// gramAt needs a whole word of data.
func gramAt(data []byte) gram { return gram(binary.LittleEndian.Uint64(data) * multiplier) }

// gramOf is gramAt for text of any length.
func gramOf[Text string | []byte](text Text) gram {
	var word [wordLength]byte
	if len(text) >= wordLength {
		word = [wordLength]byte([]byte(text[:wordLength]))
	} else {
		copy(word[:], text)
	}
	return gramAt(word[:])
}

func (g gram) hash() uint64 { return uint64(g) >> (64 - hashBits) }

// mark tells apart most grams that have one hash: it has two bits set, chosen by the product's next six.
func (g gram) mark() uint8 { return 1<<(g>>(64-hashBits-3)&7) | 1<<(g>>(64-hashBits-6)&7) }

// index finds where the rules' leads may match.
type index struct {
	// For each gram that has postings, filter is 1 at its hash, and marks has its mark there.
	filter, marks [1 << hashBits]uint8
	// latest has the number of the last posting with each hash, which links to the one before. Number 0 is none.
	latest   [1 << hashBits]int32
	postings []posting
	// rules are those that start with each lead.
	rules map[*pattern][]*rule
	// unanchored rules must be tried on every line.
	unanchored []*rule
}

// posting says that a gram is at some offset in an anchor of a lead.
type posting struct {
	gram gram
	anchor
	lead       *pattern
	offset     int
	earlier    int32
	onlyErrors bool
}

func newIndex(rules []*rule, results *cache.Cache) *index {
	const usualPostings = 2 * stride // for each rule
	x := &index{
		postings: make([]posting, 1, 1+usualPostings*len(rules)),
		rules:    make(map[*pattern][]*rule, len(rules)),
	}
	var leads []*pattern
	for _, rule := range rules {
		if x.rules[rule.lead] == nil {
			leads = append(leads, rule.lead)
		}
		x.rules[rule.lead] = append(x.rules[rule.lead], rule)
	}
	for i, anchoring := range cachedAnchorings(results, leads) {
		lead := leads[i]
		if anchoring.Anchors == nil {
			x.unanchored = append(x.unanchored, x.rules[lead]...)
		}
		for _, anchor := range anchoring.Anchors {
			x.add(lead, anchor, anchoring.OnlyErrors)
		}
	}
	return x
}

func (x *index) add(lead *pattern, anchor anchor, onlyErrors bool) {
	for offset := range stride {
		gram := gramOf(anchor.text()[offset:])
		x.postings = append(x.postings, posting{gram, anchor, lead, offset, x.latest[gram.hash()], onlyErrors})
		x.latest[gram.hash()] = int32(len(x.postings) - 1)
		x.filter[gram.hash()] = 1
		x.marks[gram.hash()] |= gram.mark()
	}
}

// postingsOf yields a gram's postings, the latest first.
func (x *index) postingsOf(g gram) iter.Seq[*posting] {
	return func(yield func(*posting) bool) {
		for number := x.latest[g.hash()]; number != 0; number = x.postings[number].earlier {
			if next := &x.postings[number]; next.gram == g && !yield(next) {
				return
			}
		}
	}
}

// search returns the places in a page at which some anchor stands. Several pages can be searched at once.
func (x *index) search(p *page) []int {
	var places []int
	// Logs hold warnings by the million that differ from a known error only in that word.
	warningEnd := 0
	for at := x.skip(p.data, p.from, p.to); at < p.to; at = x.skip(p.data, at+stride, p.to) {
		found, onlyErrors := x.anchorAt(p.data, at, at < warningEnd)
		if found && onlyErrors {
			warningEnd = p.endOfWarning(at)
			found = at >= warningEnd
		}
		if found {
			places = append(places, at)
		}
	}
	return places
}

// anchorAt reports whether some anchor stands round a gram, and whether all such are of leads that need an error.
// In a warning, those are passed over.
func (x *index) anchorAt(data []byte, at int, inWarning bool) (found, onlyErrors bool) {
	for posting := range x.postingsOf(gramOf(data[at:])) {
		switch {
		case posting.onlyErrors && (found || inWarning), !posting.standsAt(data, at-posting.offset):
		case posting.onlyErrors:
			found = true
		default:
			return true, false
		}
	}
	return found, true
}

// endOfWarning returns the end of the line at a place if that is a warning, and otherwise zero.
func (p *page) endOfWarning(at int) int {
	start, end := p.bounds(at)
	line := p.data[start:end]
	if bytes.Contains(line, []byte(warningWord)) && !bytes.Contains(line, []byte(errorWord)) {
		return end
	}
	return 0
}

// skip returns the place of the next gram, from at, that is marked. Nearly all the time goes here.
func (x *index) skip(data []byte, at, to int) int {
	const blockLength = 8 * stride
	filter := &x.filter
	for ; at+blockLength+wordLength <= to; at += blockLength {
		block := (*[blockLength + wordLength]byte)(data[at:])
		passes := func(step int) uint8 { return filter[gramAt(block[step*stride:]).hash()] }
		// Eight look-ups with one branch keep the processor's pipeline full.
		a, b, c, d := passes(0), passes(1), passes(2), passes(3)
		e, f, g, h := passes(4), passes(5), passes(6), passes(7)
		if a|b|c|d|e|f|g|h == 0 {
			continue
		}
		for passed := a | b<<1 | c<<2 | d<<3 | e<<4 | f<<5 | g<<6 | h<<7; passed != 0; passed &= passed - 1 {
			offset := stride * (bits.TrailingZeros8(passed) & 7)
			if x.isMarked(gramAt(block[offset:])) {
				return at + offset
			}
		}
	}
	for at < to && !x.isMarked(gramOf(data[at:])) {
		at += stride
	}
	return at
}

func (x *index) isMarked(g gram) bool { return x.marks[g.hash()]&g.mark() == g.mark() }

// candidates yields each rule with a place where it may match: those that search found, and every line for the rest.
func (x *index) candidates(p *page, places []int) iter.Seq2[*rule, int] {
	return func(yield func(*rule, int) bool) {
		for _, at := range places {
			for _, rule := range x.rulesAt(p.data, at) {
				if !yield(rule, at) {
					return
				}
			}
		}
		for _, rule := range x.unanchored {
			for at := p.from; at < p.to; at += 1 + lineLength(p.data[at:min(at+reach/2, p.to)]) {
				if !yield(rule, at) {
					return
				}
			}
		}
	}
}

func (x *index) rulesAt(data []byte, at int) []*rule {
	var rules []*rule
	for posting := range x.postingsOf(gramOf(data[at:])) {
		if posting.standsAt(data, at-posting.offset) {
			rules = slices.Concat(x.rules[posting.lead], rules)
		}
	}
	return rules
}
