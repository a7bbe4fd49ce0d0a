package installed

import (
	"fmt"
	"slices"

	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// Bugs returns what a scan is to judge by: the named entries, or bugs in the table of upstream's fixes.
// With no names it is every entry for wrong code, but not those that are shown only on request,
// or that come of how a program is linked, which no file records.
func Bugs(known *registry.Registry, names []string) ([]*registry.Entry, error) {
	if len(names) == 0 {
		isForLink := func(remedy *registry.Remedy) bool { return remedy.Link }
		return lists.Without(known.Entries, func(entry *registry.Entry) bool {
			isUsual := entry.Kind == registry.WrongCode && !entry.OnRequest
			return !isUsual || !leavesMarks(entry) || slices.ContainsFunc(entry.Remedies, isForLink)
		}), nil
	}
	var bugs []*registry.Entry
	for _, name := range names {
		entry, err := known.Lookup(name)
		if bug := fixes.Embedded().Find(name); err != nil && bug != nil && len(bug.FixedIn) > 0 {
			entry, err = entryFor(bug), nil
		}
		if err != nil {
			return nil, err
		}
		if !leavesMarks(entry) {
			err := fmt.Errorf("%s is not a bug of a compiler that names itself in what it builds", entry.ID)
			return nil, hint.With(err, "name a bug of GCC, Clang or oneAPI")
		}
		bugs = append(bugs, entry)
	}
	return bugs, nil
}

func leavesMarks(entry *registry.Entry) bool {
	return len(entry.Affects[registry.GCC])+len(entry.Affects[registry.Clang])+len(entry.Affects[registry.OneAPI]) > 0
}

// entryFor takes a bug to be in every release that lacks its fix, since nothing says when it came in.
func entryFor(bug *fixes.Bug) *registry.Entry {
	entry := bug.Entry()
	// A bug in an optimiser can strike other languages than those of its tests.
	if bug.Component != "c++" && bug.Component != "fortran" {
		entry.Languages = nil
	}
	var lacking version.Ranges
	for line := 1; line <= bug.FixedIn[len(bug.FixedIn)-1][0]; line++ {
		whole := version.Version{line}
		switch fixed := bug.FixedOnBranch(whole); {
		case fixed != nil && fixed[1] > 0:
			lacking = append(lacking, version.Range{From: whole, To: version.Version{line, fixed[1] - 1}})
		case !bug.HasFix(version.Version{line, 1}):
			lacking = append(lacking, version.Range{From: whole, To: whole})
		}
	}
	entry.Affects = registry.Releases{registry.GCC: lacking}
	return entry
}
