// Package logscan finds the registry's signatures, and crashes of any compiler, in build logs as people have them.
//
// Only a log's end is split into lines, for everyday problems. In the rest, an index of plain text finds the few
// places that could match, and only the lines there are cleaned, unwrapped and given to the regular expressions.
package logscan

import (
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/evidence/crash"
	"fixup/internal/sys/cache"
	"fixup/registry"
	"fixup/registry/version"
)

// Line is a line of a log, without colour codes or prefixes.
type Line struct {
	Number int
	Text   string
}

// Sighting is the first time that a log shows something, and how often it does.
type Sighting struct {
	Lines []Line
	Count int
}

// Failure is a sighting of a compile that failed, with what the log says round it.
type Failure struct {
	Sighting
	// GCC lists the releases that the log names nearby.
	GCC  []version.Version
	Step Step
}

// Match is a signature that a log shows.
type Match struct {
	Failure
	Entry     *registry.Entry
	Signature *registry.Signature
	// Lead is the number of the line on which the first pattern matched.
	Lead int
	// ConfigureTest marks a test compile of a configure step, which may be meant to fail.
	ConfigureTest bool
}

// Crash is a crash that no specific signature, and no lack of memory or disk space, accounts for.
type Crash struct {
	Failure
	crash.Report
}

// Result is what one log shows.
type Result struct {
	// Matches and Crashes are in the order in which they first appear.
	Matches []*Match
	// Crashes has one item for each different message, up to [MaxCrashes].
	Crashes   []*Crash
	Shortages map[compiler.Shortage]*Sighting
	// ConfigureFailed is set when configure, CMake or Meson gave up.
	ConfigureFailed bool
	// Build, and the tail that [Result.Problems] reads, come only from [Scanner.Read].
	Build Build
	tail  *page
	// Size is the length of the log, unpacked.
	Size int64
}

// Scanner holds the signatures of some entries. It is safe for concurrent use.
type Scanner struct {
	rules []*rule
	index *index
	// anyCrash matches the sign of every compiler's crash.
	anyCrash *pattern
}

type ruleKind int

const (
	signatureRule ruleKind = iota
	crashRule
	shortageRule
	configureRule
)

// rule is one thing to look for.
type rule struct {
	kind ruleKind
	// lead is searched for. Each of the companions must be in the same failure, and no veto beside the lead.
	lead               *pattern
	companions, vetoes []*pattern

	entry     *registry.Entry
	signature *registry.Signature
	shortage  compiler.Shortage
}

// What autoconf's scripts, and CMake or Meson, print when they give up.
const (
	autoconfFailure  = `configure:(?:\d+:)? error:`
	generatorFailure = `Configuring incomplete, errors occurred|meson\.build:\d+:\d+: ERROR:`
)

// New prepares to look for the entries' signatures, which the registry has validated.
func New(entries []*registry.Entry) *Scanner { return NewCached(entries, nil) }

// NewCached is [New] for a whole registry. It keeps the slow part of its work in a cache, which may be nil.
func NewCached(entries []*registry.Entry, results *cache.Cache) *Scanner {
	var rules []*rule
	patterns := patternSet{}
	for _, entry := range entries {
		for _, signature := range entry.Signatures {
			rules = append(rules, &rule{
				kind:       signatureRule,
				lead:       patterns.get(signature.All[0]),
				companions: patterns.getAll(signature.All[1:]),
				vetoes:     patterns.getAll(signature.Unless),
				entry:      entry,
				signature:  signature,
			})
		}
	}
	for _, shortage := range []compiler.Shortage{compiler.OutOfMemory, compiler.DiskFull} {
		rules = append(rules, &rule{kind: shortageRule, lead: patterns.get(shortage.Pattern()), shortage: shortage})
	}
	for _, source := range []string{autoconfFailure, generatorFailure} {
		rules = append(rules, &rule{kind: configureRule, lead: patterns.get(source)})
	}
	var signs []string
	for _, sign := range crash.Signs() {
		signs = append(signs, sign.Pattern)
		sources := []string{sign.Pattern}
		if sign.Tool == crash.Assembler {
			sources = []string{crash.AssemblerHeading, sign.Pattern}
		}
		all := patterns.getAll(sources)
		rules = append(rules, &rule{kind: crashRule, lead: all[0], companions: all[1:]})
	}
	return &Scanner{rules: rules, index: newIndex(rules, results), anyCrash: patterns.get(strings.Join(signs, "|"))}
}

// Bytes scans one compiler's output.
func (s *Scanner) Bytes(log []byte) Result {
	whole := &page{data: log, to: len(log)}
	scan := s.newScan()
	scan.read(whole, s.index.search(whole))
	return scan.finish()
}

// Known returns the entries that a compiler's output shows for certain: generic signatures do not count.
func Known(output []byte, entries []*registry.Entry) []*registry.Entry {
	var known []*registry.Entry
	for _, match := range New(entries).Bytes(output).Matches {
		if !match.Signature.Generic && !slices.Contains(known, match.Entry) {
			known = append(known, match.Entry)
		}
	}
	return known
}
