package override

import (
	"slices"

	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Notice is what the user is told before a build.
type Notice struct {
	Overrides []Item `json:"overrides"`
	// Withheld are overrides for bugs that a compiler has, but that are applied only if the user names them.
	Withheld []Item `json:"withheld"`
	// Unprotected are the wrong-code bugs that nothing will avoid.
	Unprotected []Unprotected `json:"unprotected"`
	// Rebuilt are the user's own fixed compilers, which the wrappers use.
	Rebuilt []Rebuilt `json:"rebuilt"`
	// Rebuildable are the compilers with a wrong-code bug that a patch would cure.
	Rebuildable []string `json:"rebuildable"`
	Clashes     []Clash  `json:"clashes"`
	// Needless were requested, but no compiler has them.
	Needless []registry.ID `json:"needless"`
	// Unchecked are programs that are broken, or no compiler that fixup knows.
	Unchecked []string `json:"unchecked"`
	// Unreached are compilers that go unprotected where a build calls them by their full paths.
	Unreached   []string     `json:"unreached"`
	Reconfigure *Reconfigure `json:"reconfigure,omitempty"`
	// Expired counts the objects from before that the build is to compile again.
	Expired int `json:"expired,omitempty"`
}

// Item is one override, and the compilers that it is for.
type Item struct {
	ID     registry.ID  `json:"id"`
	When   wrapper.When `json:"when"`
	Change string       `json:"change"`
	// Trigger is given for a bug that is confined to one instruction set: other files are left alone.
	Trigger   string   `json:"trigger,omitempty"`
	Compilers []string `json:"compilers"`
	// Default is set for one that --old-defaults brought in.
	Default  bool `json:"default,omitempty"`
	Unproven bool `json:"unproven,omitempty"`
	registry.Override
}

// Unprotected is a wrong-code bug, and the compilers on which it can strike.
type Unprotected struct {
	ID        registry.ID `json:"id"`
	Compilers []string    `json:"compilers"`
	// Partly is set if an override avoids some of it.
	Partly bool `json:"partly,omitempty"`
	// Avoidable is set if naming it would give it an override. OptIn is why that is not automatic, if it is not.
	Avoidable bool   `json:"avoidable"`
	OptIn     string `json:"opt_in,omitempty"`
}

// Rebuilt is a user's own fixed compiler.
type Rebuilt struct {
	Compiler string   `json:"compiler"`
	Dir      string   `json:"dir"`
	Fixes    []string `json:"fixes"`
}

// Reconfigure is a build folder that calls a compiler by its full path, where an override cannot reach it.
type Reconfigure struct {
	Dir      string          `json:"dir"`
	System   builddir.System `json:"system"`
	Compiler string          `json:"compiler"`
	// Recorded are all the compilers that the folder names.
	Recorded []builddir.Recorded `json:"recorded"`
}

// Clash is two entries whose overrides cannot both hold on one line.
type Clash struct {
	Winner registry.ID `json:"winner"`
	Loser  registry.ID `json:"loser"`
	// Lost are the loser's flags.
	Lost []string `json:"lost"`
}

// NewNotice returns one that has nothing to tell. Its lists are empty, and not nil.
func NewNotice() Notice {
	return Notice{
		Overrides: []Item{}, Withheld: []Item{}, Unprotected: []Unprotected{}, Rebuilt: []Rebuilt{},
		Rebuildable: []string{}, Clashes: []Clash{}, Needless: []registry.ID{},
		Unchecked: []string{}, Unreached: []string{},
	}
}

// needless returns the entries that the user named, and that no compiler has.
func needless(selection Selection, needs []*Need) []registry.ID {
	ids := []registry.ID{}
	for _, entry := range selection.requested {
		isMet := slices.ContainsFunc(needs, func(need *Need) bool {
			isFor := func(rule wrapper.Rule) bool { return rule.ID == entry.ID }
			return need.Fixed.Has(entry.ID) || slices.ContainsFunc(append(need.Rules(), need.otherTargets...), isFor)
		})
		if !isMet {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}

// titleAmong gives the path too where another install of the same release needs something else, as after a rebuild.
func (n *Need) titleAmong(all []*Need) string {
	short := func(cc *compiler.Compiler) string {
		return cc.Family.Title() + " " + cc.Version.String() + " for " + string(cc.Arch)
	}
	isTakenForIt := func(other *Need) bool {
		return other != n && short(other.Compiler) == short(n.Compiler) && (n.Fixed != nil || other.Fixed != nil)
	}
	if slices.ContainsFunc(all, isTakenForIt) {
		return short(n.Compiler) + " at " + n.driver()
	}
	return short(n.Compiler)
}

// add tells what one of some compilers needs.
func (n *Notice) add(need *Need, all []*Need) {
	cc := need.Compiler
	title := need.titleAmong(all)
	for _, bug := range need.Bugs {
		if bug.Cured {
			continue
		}
		for _, rule := range bug.firstChoices() {
			n.Overrides = withItem(n.Overrides, itemOf(bug, rule), title)
		}
		if len(bug.Rules) == 0 && bug.Withheld != nil {
			n.Withheld = withItem(n.Withheld, itemOf(bug, *bug.Withheld), title)
		}
		if bug.Entry.Kind == registry.WrongCode && (len(bug.Rules) == 0 || bug.Partial) {
			n.addUnprotected(bug, title)
		}
		if bug.Entry.Kind == registry.WrongCode && bug.Rebuildable {
			n.Rebuildable = lists.AppendNew(n.Rebuildable, need.driver())
		}
	}
	isListed := func(other Rebuilt) bool { return other.Dir == need.Fixed.Dir }
	if need.UsesOwnCompiler() && !slices.ContainsFunc(n.Rebuilt, isListed) {
		rebuilt := Rebuilt{Compiler: title, Dir: need.Fixed.Dir, Fixes: fixed.Names(need.Fixed.Fixes)}
		n.Rebuilt = append(n.Rebuilt, rebuilt)
	}
	for _, clash := range clashes(cc.Family, need.FirstChoices()) {
		isSame := func(other Clash) bool { return other.Winner == clash.Winner && other.Loser == clash.Loser }
		if !slices.ContainsFunc(n.Clashes, isSame) {
			n.Clashes = append(n.Clashes, clash)
		}
	}
}

func itemOf(bug Bug, rule wrapper.Rule) Item {
	item := Item{
		ID:       rule.ID,
		When:     rule.When,
		Change:   rule.Override.Describe(),
		Default:  rule.Default,
		Unproven: bug.Unproven,
		Override: rule.Override,
	}
	if rule.Confined != nil {
		item.Trigger = bug.Entry.Trigger.Says
	}
	return item
}

func withItem(items []Item, item Item, title string) []Item {
	at := slices.IndexFunc(items, func(other Item) bool { return other.ID == item.ID && other.Change == item.Change })
	if at < 0 {
		at = len(items)
		items = append(items, item)
	}
	items[at].Compilers = lists.AppendNew(items[at].Compilers, title)
	return items
}

func (n *Notice) addUnprotected(bug Bug, title string) {
	at := slices.IndexFunc(n.Unprotected, func(other Unprotected) bool { return other.ID == bug.Entry.ID })
	if at < 0 {
		at = len(n.Unprotected)
		n.Unprotected = append(n.Unprotected, Unprotected{ID: bug.Entry.ID})
	}
	unprotected := &n.Unprotected[at]
	unprotected.Compilers = lists.AppendNew(unprotected.Compilers, title)
	unprotected.Partly = len(bug.Rules) > 0
	if bug.Withheld != nil {
		unprotected.Avoidable = true
		unprotected.OptIn = bug.Withheld.Override.OptIn
	}
}

// clashes compares rules as the wrapper would apply them: what is on every line is never undone by a retry.
// Old defaults give way to all else by design.
func clashes(family registry.Family, rules []wrapper.Rule) []Clash {
	rules = slices.DeleteFunc(rules, func(rule wrapper.Rule) bool { return rule.Default })
	rules = slices.Concat(only(rules, wrapper.Always), only(rules, wrapper.OnFailure))
	var found []Clash
	for i, winner := range rules {
		for _, loser := range rules[i+1:] {
			if undoes(family, winner.Override, loser.Override) {
				lost := append([]string{}, loser.Override.Flags...)
				found = append(found, Clash{Winner: winner.ID, Loser: loser.ID, Lost: lost})
			}
		}
	}
	return found
}

func undoes(family registry.Family, winner, loser registry.Override) bool {
	if winner.Link != loser.Link || !overlap(winner.Languages, loser.Languages) {
		return false
	}
	both := compiler.Parse(family, loser.Flags).Rewrite(winner)
	overrules := len(loser.Flags) > 0 && !both.InForce(registry.Override{Flags: loser.Flags})
	restores := slices.ContainsFunc(loser.Remove, compiler.Parse(family, winner.Flags).Args.Matches)
	return overrules || restores
}

func only(rules []wrapper.Rule, when wrapper.When) []wrapper.Rule {
	return lists.Filter(rules, func(rule wrapper.Rule) bool { return rule.When == when })
}
