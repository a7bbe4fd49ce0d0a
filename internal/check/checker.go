// Package check gathers the facts on compilers and source trees, and has diagnose decide on them.
// It remembers a compiler's facts for as long as nothing that they came from has changed.
package check

import (
	"slices"
	"sync"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/host"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/cache"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Checker examines targets on this machine. It is safe for concurrent use.
type Checker struct {
	// Finder and Runner are what it identifies and probes compilers with.
	Finder compiler.Finder
	Runner *probe.Runner
	// Progress, if set, is told of each target as Check starts on it, counting from 1.
	Progress func(target string, number, total int)

	layers    []string
	host      host.Host
	registry  func() (*registry.Registry, error)
	forRepair bool
}

// New takes the files from registry.Layers, and the time limit for each call of a compiler (zero for the default).
func New(layers []string, timeout time.Duration) *Checker {
	machine := host.Current()
	results := cache.Open(machine.Kind(), compiler.Steering()...)
	return &Checker{
		Finder:   compiler.Finder{Cache: results, Timeout: timeout},
		Runner:   probe.NewRunner(machine, timeout),
		layers:   layers,
		host:     machine,
		registry: sync.OnceValues(func() (*registry.Registry, error) { return load(results, layers) }),
	}
}

// ForRepair returns a checker that goes by the target's files alone: no cached facts, no waivers,
// and no record of past repairs.
func (c *Checker) ForRepair() *Checker {
	fresh := *c
	fresh.Finder.Cache = nil
	fresh.forRepair = true
	return &fresh
}

// Registry returns every layer, merged. It is loaded at its first use, which a check from the cache never reaches.
func (c *Checker) Registry() (*registry.Registry, error) { return c.registry() }

// load keeps the merged layers in the cache, since thousands of entries take long to parse and validate.
func load(results *cache.Cache, layers []string) (*registry.Registry, error) {
	slot := cache.For[*registry.Registry](results.InAnyEnvironment(), layers...)
	if known, ok := slot.Get(); ok {
		return known, nil
	}
	known, err := registry.Load(layers...)
	if err != nil {
		return nil, err
	}
	slot.Put(known, slices.Concat(layers, known.Files()))
	return known, nil
}

// Scope is what a check looks at. Its zero value is a plain check.
type Scope struct {
	// Bugs names the only entries to check.
	Bugs []string
	// All adds the entries that a plain check leaves out.
	All bool
	// Languages are the only ones whose bugs count. None stands for all.
	Languages []registry.Language
	// Flags are those of the user's build. They are nil if it is not known, and empty if it has none.
	Flags []string
	// Database, if set, is a compile_commands.json or its folder. Check then takes its compilers, languages and flags,
	// and adds Flags to each line.
	Database string
	// Against, if set, has Check replay upstream's tests too.
	Against *Against

	// Check keeps Bugs, as it was given, in asked. numbers are those of them that upstream's record may know.
	asked   []string
	numbers []int
}

// ScopeOf names those entries and no others. With none, it is a plain check.
func ScopeOf(entries ...*registry.Entry) Scope {
	return Scope{Bugs: lists.Map(entries, func(entry *registry.Entry) string { return string(entry.ID) })}
}

// listsClear reports whether clear findings are wanted too.
func (s Scope) listsClear() bool { return s.All || len(s.Bugs) > 0 }

// named looks up the entries that the scope names, each once.
func (s Scope) named(known *registry.Registry) ([]*registry.Entry, error) {
	entries, err := known.LookupAll(s.Bugs)
	seen := map[registry.ID]bool{}
	return slices.DeleteFunc(entries, func(entry *registry.Entry) bool {
		repeated := seen[entry.ID]
		seen[entry.ID] = true
		return repeated
	}), err
}

// outline is the little of the registry that is needed beside cached facts.
type outline struct {
	Trees   []*registry.Tree
	Waivers []registry.Waiver
}

// outline also refuses a scope that names an unknown entry, before any work is done.
func (c *Checker) outline(scope Scope) (outline, error) {
	key := slices.Concat(c.layers, []string{"--bug"}, scope.Bugs)
	slot := cache.For[outline](c.Finder.Cache.InAnyEnvironment(), key...)
	if cached, ok := slot.Get(); ok {
		return cached, nil
	}
	known, err := c.Registry()
	if err != nil {
		return outline{}, err
	}
	if _, err := scope.named(known); err != nil {
		return outline{}, err
	}
	drawn := outline{Trees: known.Trees}
	if !c.forRepair {
		drawn.Waivers = known.Waivers
	}
	slot.Put(drawn, c.layers)
	return drawn, nil
}

// Case is one entry with the facts on it.
type Case struct {
	Entry *registry.Entry
	Facts diagnose.Facts
}

// decide returns the finding on each case, under the waivers that cover a target with those real paths.
func (o outline) decide(cases []Case, realPaths func() []string) []diagnose.Finding {
	paths := sync.OnceValue(realPaths)
	waivers := map[registry.ID][]registry.Waiver{}
	for _, waiver := range o.Waivers {
		waivers[waiver.ID] = append(waivers[waiver.ID], waiver)
	}
	today := registry.Today()
	findings := make([]diagnose.Finding, len(cases))
	for i, one := range cases {
		one.Facts.Today = today
		for _, waiver := range waivers[one.Entry.ID] {
			if waiver.Covers(paths()...) {
				one.Facts.Waivers = append(one.Facts.Waivers, waiver)
			}
		}
		findings[i] = diagnose.Decide(one.Entry, one.Facts)
	}
	return findings
}

// listed drops the clear cases, unless the scope asks for them.
func listed(cases []Case, scope Scope) []Case {
	if scope.listsClear() {
		return cases
	}
	return slices.DeleteFunc(cases, func(one Case) bool { return one.decide().Verdict == diagnose.Clear })
}
