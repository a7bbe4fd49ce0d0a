package check

import (
	"context"
	"fmt"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/replay"
	"fixup/internal/fixed"
	"fixup/internal/sys/lists"
	"fixup/registry"
	"fixup/registry/fixes"
)

// separate takes from the scope's names those that only upstream's record knows, and keeps their numbers.
func (c *Checker) separate(scope Scope) (Scope, error) {
	scope.asked = scope.Bugs
	scope.Bugs = nil
	for _, name := range scope.asked {
		number, isNumber := fixes.Number(name)
		if !isNumber || scope.Against == nil && fixes.Embedded().Find(name) == nil {
			scope.Bugs = append(scope.Bugs, name)
			continue
		}
		known, err := c.Registry()
		if err != nil {
			return Scope{}, err
		}
		if known.Find(name) != nil {
			scope.Bugs = append(scope.Bugs, name)
		}
		scope.numbers = lists.AppendNew(scope.numbers, number)
	}
	return scope, nil
}

// wantsEntries is false if the scope names bugs, but none that has a written entry.
func (s Scope) wantsEntries() bool { return len(s.Bugs) > 0 || len(s.asked) == 0 }

// addFixes adds what upstream's record shows of a task's compiler to the cases of the written entries.
func (c *Checker) addFixes(ctx context.Context, t *task, cases []Case) ([]Case, error) {
	cc := t.Compiler
	if cc.Family == registry.GCC {
		t.Upstream = new(fixes.Embedded().Count(cc.Version, cc.Arch))
	}
	found := fromTable(cc, t.scope)
	if t.scope.Against != nil && cc.Family == registry.GCC {
		var err error
		if t.Replay, err = t.scope.Against.replay(ctx, c, cc, t.scope); err != nil {
			return nil, err
		}
		found = fromReplay(cc, t.Replay, t.scope)
	}
	if len(found) == 0 {
		return cases, nil
	}
	return c.withFixes(ctx, cc, cases, found)
}

// fromTable returns the bugs that the scope names or, under All, those that were seen on the compiler's release.
func fromTable(cc *compiler.Compiler, scope Scope) []*diagnose.Fix {
	var found []*diagnose.Fix
	for _, number := range scope.numbers {
		if bug, ok := fixes.Embedded().Lookup(number); ok {
			found = append(found, &diagnose.Fix{Bug: bug})
		}
	}
	if !scope.All || len(scope.asked) > 0 || cc.Family != registry.GCC {
		return found
	}
	for _, bug := range fixes.Embedded().Bugs() {
		if bug.KindOn(cc.Version, cc.Arch) != "" && bug.Entry().Concerns(scope.Languages...) {
			found = append(found, &diagnose.Fix{Bug: bug})
		}
	}
	return found
}

// fromReplay returns the bugs whose tests failed, those that the scope names and, under All, those that are clear.
// A bug that the table has seen on this release is not dropped for a run that may have hidden it.
func fromReplay(cc *compiler.Compiler, done *Replay, scope Scope) []*diagnose.Fix {
	var found []*diagnose.Fix
	for _, result := range done.Results {
		bug, trial := result.Fix.Bug(), result.Worst()
		passed := trial.Outcome == replay.Passed
		isDoubtful := trial.Reason == replay.Disturbed || passed && done.addsFlags
		isClear := passed && !trial.Partial && !done.addsFlags
		isSeen := bug.KindOn(cc.Version, cc.Arch) != ""
		if trial.Outcome == replay.Failed || len(scope.asked) > 0 || scope.All && isClear || isDoubtful && isSeen {
			found = append(found, &diagnose.Fix{Bug: bug, Trial: &trial, AddsFlags: done.addsFlags})
		}
	}
	return found
}

// withFixes gives each bug a case. A written entry has the say on its own bug, unless a test of it has failed.
func (c *Checker) withFixes(
	ctx context.Context, cc *compiler.Compiler, cases []Case, found []*diagnose.Fix,
) ([]Case, error) {
	known, err := c.Registry()
	if err != nil {
		return nil, err
	}
	rebuilt, _ := fixed.Installed(cc) // a record that cannot be read clears nothing
	for _, fix := range found {
		fix.Patched = rebuilt != nil
		entry := known.Find(string(fix.Bug.ID()))
		if entry == nil {
			entry = fix.Bug.Entry()
			entry.Kind = fix.Kind(cc)
			cases = append(cases, Case{entry, diagnose.Facts{Compiler: cc, Rebuilt: rebuilt.Has(entry.ID), Fix: fix}})
			continue
		}
		if fix.Trial == nil || fix.Trial.Outcome != replay.Failed {
			continue
		}
		i := slices.IndexFunc(cases, func(one Case) bool { return one.Entry.ID == entry.ID })
		if i < 0 {
			facts, err := c.Facts(ctx, cc, entry)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", entry.ID, err)
			}
			i = len(cases)
			cases = append(cases, Case{entry, facts})
		}
		fix.Written = true
		cases[i].Facts.Fix = fix
	}
	return cases, nil
}
