package logscan

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"fixup/internal/sys/cache"
	"fixup/internal/sys/parallel"
)

const anchorLength = 7

// anchor is a piece of plain text that is searched for, inside the fragment that must stand round it.
type anchor struct {
	Fragment string
	At       int
}

func (a anchor) text() string { return a.Fragment[a.At : a.At+anchorLength] }

func (a anchor) overlaps(b anchor) bool {
	return max(a.At-b.At, b.At-a.At) < anchorLength && a.Fragment == b.Fragment
}

// standsAt reports whether the anchor starts at data[start], in its fragment:
// whole, or cut off by a line's end or a colour code.
func (a anchor) standsAt(data []byte, start int) bool {
	if start < 0 || start+anchorLength > len(data) || string(data[start:start+anchorLength]) != a.text() {
		return false
	}
	return a.fitsAfter(data, start-a.At) && a.fitsBefore(data, start-a.At)
}

// fitsAfter compares the rest of a fragment that would start at data[origin].
func (a anchor) fitsAfter(data []byte, origin int) bool {
	for i := a.At + anchorLength; i < len(a.Fragment) && origin+i < len(data); i++ {
		switch next := data[origin+i]; next {
		case a.Fragment[i]:
		case ' ':
			return a.Fragment[i-1] == ' '
		default:
			return next < ' ' || next == noBreakSpace[0]
		}
	}
	return true
}

func (a anchor) fitsBefore(data []byte, origin int) bool {
	for i := a.At - 1; i >= 0 && origin+i >= 0; i-- {
		if at := origin + i; data[at] != a.Fragment[i] {
			before := data[max(at-longestPrefix, 0) : at+1]
			return data[at] == noBreakSpace[1] || mayPrecedeRest(before, data[at+1])
		}
	}
	return true
}

// mayPrecedeRest reports whether text could end in a colour code, or in what starts the rest of a wrapped line.
func mayPrecedeRest(text []byte, next byte) bool {
	if bytes.IndexByte(text, escape) >= 0 {
		return true
	}
	words := bytes.TrimRight(text, " \t")
	midSentence := len(words) > 0 && 'a' <= words[len(words)-1] && words[len(words)-1] <= 'z'
	spaced := text[len(text)-1] <= ' ' || next == ' '
	return spaced && !midSentence && bytes.IndexByte(text, '\n') >= 0
}

// ordinary is the vocabulary of a healthy build's log. It bears only on speed.
const ordinary = ` /usr/include/c++/ -I../include -I/opt/include -I/apps/include #include <string>` +
	` In file included from /usr/lib/gcc/x86_64-linux-gnu/ ` +
	` -Werror=implicit-function-declaration -Wno-error=format -Wstrict-prototypes -Wmissing-declarations` +
	` -Wpointer-arith -std=gnu -Werror=incompatible-pointer-types [-Wmaybe-uninitialized] [-Wint-conversion]` +
	` -ftree-vectorize -fno-exceptions -fstack-protector ` +
	` warning: unused parameter variable may be used uninitialized is deprecated` +
	` comparison of integer expressions of different In member function In instantiation of` +
	` template<class const std::vector required from here note: declared here is not defined ` +
	` passing argument 1 of from incompatible pointer type implicit declaration of function` +
	` conversion from reference to return libtool: compile: make[2]: Entering directory` +
	` configure: checking for whether the compiler supports version not found ` +
	` /usr/local/build /usr/local/build /usr/local/build /usr/local/build -Wall -Wall -Wall -Wall `

// The cost of a gram is a guess at the time that it would waste. Each lead that holds it adds 1.
const (
	// ordinaryCost is added each time that the gram is in the ordinary vocabulary.
	ordinaryCost = 64
	// tooCostly is where an anchor wastes more time than its guard against wrapping is worth.
	tooCostly = 4 * ordinaryCost
)

// anchorChooser picks anchors that are rare in logs and among the leads. It knows each gram's cost by its hash.
type anchorChooser [1 << hashBits]int32

// anchoring is all that the index needs to know of a lead.
type anchoring struct {
	// Anchors is nil for a lead that must be tried on every line.
	Anchors []anchor
	// OnlyErrors marks a lead that cannot match a warning.
	OnlyErrors bool
}

// cachedAnchorings is chooseAnchors, which with thousands of leads is much of the time that a small log takes.
func cachedAnchorings(results *cache.Cache, leads []*pattern) []anchoring {
	sources := sha256.New()
	for _, lead := range leads {
		sources.Write(fmt.Append(nil, len(lead.source), ":", lead.source))
	}
	slot := cache.For[[]anchoring](results.InAnyEnvironment(), string(sources.Sum(nil)))
	anchorings, known := slot.Get()
	if !known {
		anchorings = chooseAnchors(leads)
		slot.Put(anchorings, nil)
	}
	return anchorings
}

func chooseAnchors(leads []*pattern) []anchoring {
	parallel.Each(len(leads), parallel.Processors(), func(i int) { leads[i].spellings() })
	c := &anchorChooser{}
	c.charge(ordinary, ordinaryCost)
	for _, lead := range leads {
		for _, spelling := range lead.spellings() {
			for _, fragment := range spelling.fragments {
				c.charge(fragment, 1)
			}
		}
	}
	anchorings := make([]anchoring, len(leads))
	parallel.Each(len(leads), parallel.Processors(), func(i int) {
		anchorings[i] = anchoring{c.forPattern(leads[i]), leads[i].matchesOnlyErrors()}
	})
	return anchorings
}

func (c *anchorChooser) charge(text string, cost int32) {
	for at := 0; at+gramLength <= len(text); at++ {
		c[gramOf(text[at:]).hash()] += cost
	}
}

// forPattern returns anchors of which any match holds one, or nil if a match need hold too little plain text.
func (c *anchorChooser) forPattern(p *pattern) []anchor {
	var anchors []anchor
	for _, spelling := range p.spellings() {
		chosen := c.choose(spelling.fragments...)
		if chosen == nil {
			return nil
		}
		anchors = append(anchors, chosen...)
		for _, anchor := range chosen {
			for _, translation := range translations()[anchor.Fragment] {
				anchors = append(anchors, c.choose(translation)...)
			}
		}
	}
	return anchors
}

type pricedAnchor struct {
	anchor
	cost int32
}

// choose picks the cheapest two anchors that lie apart, so that a wrapped line leaves one of them whole.
func (c *anchorChooser) choose(fragments ...string) []anchor {
	options := c.affordable(fragments)
	if len(options) == 0 {
		return nil
	}
	// Without room for two, the ends of the one fragment are the best that can be had.
	best := []anchor{options[0].anchor, options[len(options)-1].anchor}
	bestCost := int32(math.MaxInt32)
	// partner is the cheapest of the options before next, all of which lie apart from the second anchor.
	partner, next := -1, 0
	for _, second := range options {
		for ; !options[next].overlaps(second.anchor); next++ {
			if partner < 0 || options[next].cost < options[partner].cost {
				partner = next
			}
		}
		if partner >= 0 && options[partner].cost+second.cost < bestCost {
			best[0], best[1] = options[partner].anchor, second.anchor
			bestCost = options[partner].cost + second.cost
		}
	}
	// Two fragments can be a line's width apart, so that both anchors are broken.
	spare := options[0]
	if best[0].Fragment != best[1].Fragment && spare.anchor != best[0] && spare.cost < ordinaryCost {
		best = append(best, spare.anchor)
	}
	return best
}

// affordable lists the fragments' anchors in order, without the costly ones unless there are no others.
func (c *anchorChooser) affordable(fragments []string) []pricedAnchor {
	length := 0
	for _, fragment := range fragments {
		length += len(fragment)
	}
	options := make([]pricedAnchor, 0, length)
	for _, fragment := range fragments {
		// latest has the costs of the last few grams, which together make an anchor, and cost is their sum.
		var latest [stride]int32
		var cost int32
		for at := 0; at+gramLength <= len(fragment); at++ {
			cost -= latest[at%stride]
			latest[at%stride] = c[gramOf(fragment[at:]).hash()]
			cost += latest[at%stride]
			if start := at + gramLength - anchorLength; start >= 0 {
				options = append(options, pricedAnchor{anchor{fragment, start}, cost})
			}
		}
	}
	isCostly := func(option pricedAnchor) bool { return option.cost >= tooCostly }
	if !slices.ContainsFunc(options, func(option pricedAnchor) bool { return !isCostly(option) }) {
		return options
	}
	return slices.DeleteFunc(options, isCostly)
}
