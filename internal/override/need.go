package override

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fixed"
	"fixup/internal/override/wrapper"
	"fixup/registry"
)

// Need is what one compiler needs.
type Need struct {
	Compiler *compiler.Compiler
	// Fixed are the user's rebuilt compilers proper or else the site's, or nil.
	Fixed *fixed.Programs
	// Bugs are those that it has, in order of precedence.
	Bugs []Bug

	// expected is set if the build is likely to call it. Of any other, the user is told only if it does.
	expected bool
	// otherTargets are the rules for a Clang's lines whose --target names another architecture.
	otherTargets []wrapper.Rule
	// hooks is the folder in which its driver finds hooks when given -B, or "".
	hooks string
	// reachedByPath is set if a call by full path comes to them too.
	reachedByPath bool
}

// Bug is one bug of a compiler, and what is done about it.
type Bug struct {
	Entry *registry.Entry
	// Rules are alternatives, best first. With none, and unless it is Cured, the bug is not avoided.
	Rules []wrapper.Rule
	// Withheld is the override that it would get if the user named it, or nil.
	Withheld *wrapper.Rule
	// Cured is set if the fixed compiler has the bug's own patch, for all of the bug's languages.
	Cured bool
	// Unproven is set if nothing has shown that the first rule works.
	Unproven bool
	// Partial is set if the rules avoid only some of the ways into the bug, or not in all of its languages.
	Partial bool
	// Rebuildable is set if a patch could cure it.
	Rebuildable bool
}

// driver names the compiler, whichever of its programs was found first.
func (n *Need) driver() string { return n.Compiler.Driver(registry.C)[0] }

// Rules returns the rules of all the bugs.
func (n *Need) Rules() []wrapper.Rule {
	var rules []wrapper.Rule
	for _, bug := range n.Bugs {
		rules = append(rules, bug.Rules...)
	}
	return rules
}

// FirstChoices returns, of each bug that is not cured, the best rule for each language.
func (n *Need) FirstChoices() []wrapper.Rule {
	var rules []wrapper.Rule
	for _, bug := range n.Bugs {
		rules = append(rules, bug.firstChoices()...)
	}
	return rules
}

func (b Bug) firstChoices() []wrapper.Rule {
	if b.Cured {
		return nil
	}
	return slices.CompactFunc(slices.Clone(b.Rules), func(a, b wrapper.Rule) bool {
		return overlap(a.Override.Languages, b.Override.Languages)
	})
}

// overlap takes an empty list for all languages.
func overlap(a, b []registry.Language) bool {
	inB := func(language registry.Language) bool { return slices.Contains(b, language) }
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, inB)
}

// UsesOwnCompiler reports whether the wrappers will run compilers proper that the user has rebuilt.
func (n *Need) UsesOwnCompiler() bool { return n.Fixed != nil && n.Fixed.For != nil }

// needOf examines a compiler for some entries.
func (s Selection) needOf(
	ctx context.Context, checker *check.Checker, cc *compiler.Compiler, entries []*registry.Entry,
) (*Need, error) {
	installed, err := fixed.Installed(cc)
	if err != nil {
		return nil, err
	}
	own, err := fixed.Own(cc)
	if err != nil {
		return nil, err
	}
	need := &Need{Compiler: cc, Fixed: cmp.Or(own, installed)}
	findings, err := findingsOf(ctx, checker, cc, entries)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		finding, found := findings[entry.ID]
		switch {
		case found && finding.Present != diagnose.Clear:
			need.Bugs = append(need.Bugs, s.bugOf(entry, finding.Remedies, need))
		case installed.Has(entry.ID) && entry.Kind == registry.WrongCode, mayHaveWithOtherHost(entry, cc):
			// A wrapper outlives a revert of the site's fix, and serves lines with any -ccbin.
			need.Bugs = append(need.Bugs, s.bugOf(entry, diagnose.Overrides(entry, cc), need))
		}
	}
	return need, nil
}

func findingsOf(
	ctx context.Context, checker *check.Checker, cc *compiler.Compiler, entries []*registry.Entry,
) (map[registry.ID]diagnose.Finding, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	findings, err := checker.Compiler(ctx, cc, check.ScopeOf(entries...))
	if err != nil {
		return nil, fmt.Errorf("checking %s: %w", cc.Path, err)
	}
	return diagnose.ByID(findings), nil
}

// mayHaveWithOtherHost reports whether an nvcc could fail with the bug under another host compiler than its own.
func mayHaveWithOtherHost(entry *registry.Entry, cc *compiler.Compiler) bool {
	inRange := entry.Affects.Contains(cc.Family, cc.Version) && entry.Targets(cc.Arch)
	return cc.Host != nil && inRange && entry.Kind != registry.WrongCode && len(signaturesOf(entry)) > 0
}

func (s Selection) bugOf(entry *registry.Entry, remedies []diagnose.Remedy, need *Need) Bug {
	bug := Bug{Entry: entry, Cured: need.cures(entry)}
	asked := s.Requested(entry) || s.takesAsDefault(entry)
	for _, remedy := range remedies {
		bug.Rebuildable = bug.Rebuildable || remedy.Action == diagnose.Rebuild
		if remedy.Action != diagnose.Override {
			continue
		}
		rule := s.ruleOf(entry, remedy.Override, need)
		if !s.Takes(entry) || remedy.OnRequest && !asked {
			bug.Withheld = cmp.Or(bug.Withheld, &rule)
			continue
		}
		if len(bug.Rules) == 0 {
			bug.Unproven = !remedy.Proven
			bug.Partial = remedy.Partial()
		}
		bug.Rules = append(bug.Rules, rule)
	}
	for language := range need.Compiler.Drivers {
		covers := func(rule wrapper.Rule) bool {
			return overlap(rule.Override.Languages, []registry.Language{language})
		}
		bug.Partial = bug.Partial || entry.Concerns(language) && !slices.ContainsFunc(bug.Rules, covers)
	}
	return bug
}

// cures reports whether the fixed compiler has an entry's own patch in each installed program that the bug is in.
func (n *Need) cures(entry *registry.Entry) bool {
	if !n.Fixed.Has(entry.ID) {
		return false
	}
	for _, language := range compiler.Languages() {
		name := compiler.ProperFor(language)
		isInstalled := name != "" && n.Compiler.Proper(name) != ""
		if isInstalled && entry.Concerns(language) && !slices.Contains(n.Fixed.Names(), name) {
			return false
		}
	}
	return true
}

func (s Selection) ruleOf(entry *registry.Entry, override registry.Override, need *Need) wrapper.Rule {
	rule := wrapper.Rule{
		ID:        entry.ID,
		When:      wrapper.Always,
		Override:  override,
		Requested: s.Requested(entry),
		WrongCode: entry.Kind == registry.WrongCode,
		Default:   s.takesAsDefault(entry),
		Fixed:     need.Fixed.Has(entry.ID),
	}
	if len(override.Languages) == 0 {
		rule.Override.Languages = entry.Languages
	}
	if need.Compiler.Family == registry.Clang {
		rule.Arch = entry.Arch
	}
	if rule.WrongCode && entry.Trigger.Confined() {
		rule.Confined = &registry.Trigger{Macros: entry.Trigger.Macros, Source: entry.Trigger.Source}
	}
	if waitsForFailure(entry, rule) {
		rule.When = wrapper.OnFailure
		rule.Signatures = signaturesOf(entry)
	}
	if rule.When == wrapper.OnFailure && len(rule.Signatures) == 0 && entry.Kind == registry.Crash {
		rule.Signatures = []*registry.Signature{{All: []string{anyCrash}}}
	}
	return rule
}

// anyCrash stands in for the signature of a crash whose entry has none. It goes into each wrapper's plan,
// so it is only a few words.
const anyCrash = "internal compiler error|LLVM ERROR|PLEASE submit a bug report"

// waitsForFailure reports whether the bug stops the compile of the file that has it, in a way that can be recognised.
func waitsForFailure(entry *registry.Entry, rule wrapper.Rule) bool {
	switch {
	case rule.Override.Link || rule.WrongCode:
		return false
	case rule.Default:
		// Old defaults for every file would break those that rely on a newer one.
		showsLater := func(probe *registry.Probe) bool { return probe.Mode != registry.Compile }
		return len(entry.Probes) > 0 && !slices.ContainsFunc(entry.Probes, showsLater)
	case entry.Kind == registry.DefaultChange || entry.Kind == registry.FalseWarning:
		return false
	}
	return len(signaturesOf(entry)) > 0 || entry.Kind == registry.Crash && !rule.Requested
}

// signaturesOf says how an entry's failure looks. If it does not say, its probes may.
func signaturesOf(entry *registry.Entry) []*registry.Signature {
	if len(entry.Signatures) > 0 {
		return entry.Signatures
	}
	var signatures []*registry.Signature
	for _, probe := range entry.Probes {
		if probe.Output != "" {
			signatures = append(signatures, &registry.Signature{All: []string{probe.Output}})
		}
	}
	return signatures
}

// addOtherTargets examines a Clang for the bugs of each other architecture, since any line may have a --target.
func (s Selection) addOtherTargets(
	ctx context.Context, checker *check.Checker, need *Need, entries []*registry.Entry,
) error {
	cc := need.Compiler
	byArch := map[registry.Arch][]*registry.Entry{}
	for _, entry := range entries {
		if !entry.Targets(cc.Arch) && entry.Affects.Contains(cc.Family, cc.Version) {
			byArch[entry.Arch[0]] = append(byArch[entry.Arch[0]], entry)
		}
	}
	for _, arch := range slices.Sorted(maps.Keys(byArch)) {
		cross, err := checker.Finder.Identify(ctx, cc.Path, "--target="+string(arch)+"-linux-gnu")
		if err != nil {
			continue // it was built without that target
		}
		other, err := s.needOf(ctx, checker, cross, byArch[arch])
		if err != nil {
			return err
		}
		need.otherTargets = append(need.otherTargets, other.Rules()...)
	}
	return nil
}
