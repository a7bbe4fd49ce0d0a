package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fixup/internal/evidence/replay"
	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/sys/lists"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// survey replays each bug's tests on the last release without the fix, and then on each older one for as long as
// they fail. A bug is present from the commit that made it to the one that fixed it, so that misses few.
type survey struct {
	table   *table
	sources []*replay.Source
	// compilers are newest first.
	compilers []*replay.Runner
}

func (s *survey) run(ctx context.Context) error {
	for _, source := range s.sources {
		sinceBranchBefore := version.Version{source.Version[0] - 1, 1}
		all, err := source.Fixes(sinceBranchBefore)
		if err != nil {
			return err
		}
		for _, fix := range all {
			s.table.addFix(fix)
		}
	}
	for _, source := range s.sources {
		if err := s.walkBack(ctx, source, source.Version[0], fixes.OnBranch); err != nil {
			return err
		}
	}
	newest := slices.MaxFunc(s.sources, func(a, b *replay.Source) int { return a.Version.Compare(b.Version) })
	for major := newest.Version[0] - 1; len(s.branch(major)) > 0; major-- {
		if err := s.walkBack(ctx, newest, major, fixes.Beyond); err != nil {
			return err
		}
	}
	return nil
}

// branch returns the compilers of one major release, newest first.
func (s *survey) branch(major int) []*replay.Runner {
	isOther := func(r *replay.Runner) bool { return r.Compiler.Version[0] != major }
	return lists.Without(s.compilers, isOther)
}

// references are the newest release of the compiler's own branch, that of the next, and the newest of all.
func (s *survey) references(of *replay.Runner) []*replay.Runner {
	major := of.Compiler.Version[0]
	var references []*replay.Runner
	for _, branch := range [][]*replay.Runner{s.branch(major), s.branch(major + 1), s.compilers} {
		if len(branch) > 0 && branch[0] != of && !slices.Contains(references, branch[0]) {
			references = append(references, branch[0])
		}
	}
	return references
}

// step is a bug, with the release of the first change to it that a compiler lacks.
type step struct {
	number  int
	release string
}

func stepOf(fix replay.Fix) step { return step{fix.Number, fix.Releases[0].String()} }

// walkBack measures one scope on each release of a branch.
func (s *survey) walkBack(ctx context.Context, source *replay.Source, major int, scope fixes.Scope) error {
	// failing holds the tests that failed on the release before, for each bug that was tried there.
	failing := map[step][]string{}
	for _, runner := range s.branch(major) {
		cc := runner.Compiler
		if scope == fixes.OnBranch && len(s.references(runner)) == 0 {
			continue // nothing is newer, so nothing can be said
		}
		all, err := source.Fixes(cc.Version)
		if err != nil {
			return err
		}
		measurement := fixes.Measurement{Release: fixes.Release(cc.Version), Arch: cc.Arch, Scope: scope}
		if s.table.has(measurement) {
			for _, fix := range all {
				failing[stepOf(fix)] = s.table.failedTests(fix, cc)
			}
			continue
		}
		likely, unlikely := s.choose(all, major, scope, failing)
		fmt.Fprintf(os.Stderr, "%s, %s: %d bugs\n", cc.Version, scope, len(likely)+len(unlikely))
		job := replay.Replay{Source: source, Compiler: runner, References: s.references(runner)}
		results, err := job.Run(ctx, likely)
		if err != nil {
			return err
		}
		job.FirstRunOnly = true
		more, err := job.Run(ctx, unlikely)
		if err != nil {
			return err
		}
		results = append(results, more...)
		if err := requireUndisturbed(results); err != nil {
			return fmt.Errorf("%s: %w", cc.Version, err)
		}
		for _, result := range results {
			failing[stepOf(result.Fix)] = s.table.addResult(cc, result)
		}
		if err := s.table.write(measurement); err != nil {
			return err
		}
	}
	return nil
}

// requireUndisturbed keeps a machine that is short of memory or disk space from passing for a release with few bugs.
func requireUndisturbed(results []replay.Result) error {
	const mostPercent = 5
	disturbed := 0
	for _, result := range results {
		if result.Worst().Reason == replay.Disturbed {
			disturbed++
		}
	}
	if 100*disturbed > mostPercent*len(results) {
		return fmt.Errorf("the machine disturbed the tests of %d bugs; run this again when it has room", disturbed)
	}
	return nil
}

// choose returns the fixes to try on one release. The unlikely ones are the thousands that the next major release
// made and no branch took, of which few show on any release: each of their tests gets one run.
func (s *survey) choose(
	all []replay.Fix, major int, scope fixes.Scope, failing map[step][]string,
) (likely, unlikely []replay.Fix) {
	for _, fix := range all {
		fix.Known = s.table.bug(fix.Number)
		tests, wasTried := failing[stepOf(fix)]
		switch {
		case wasTried:
			fix.Tests = tests
			if len(tests) > 0 {
				likely = append(likely, fix)
			}
		case scope == fixes.OnBranch:
			likely = append(likely, fix)
		case fix.Bug().FixedOnBranch(version.Version{major}) != nil:
		case s.table.wasSeenOnBranch(fix.Number, major+1):
			likely = append(likely, fix)
		case fix.Releases[0][0] == major+1 && fix.Releases[0][1] == 1:
			// Nearly all of the library's tests are slow, and of new features.
			isLibraryTest := func(test string) bool { return strings.HasPrefix(test, dejagnu.LibraryTests) }
			fix.Tests = slices.DeleteFunc(fix.Tests, isLibraryTest)
			unlikely = append(unlikely, fix)
		}
	}
	return likely, unlikely
}
