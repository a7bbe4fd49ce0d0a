package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"fixup/internal/compiler"
	"fixup/internal/evidence/probe"
	"fixup/internal/evidence/replay"
	"fixup/internal/sys/hint"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// Against asks for the tests of a newer GCC's fixes to be replayed on each GCC.
type Against struct {
	// Location and Ref are how the user named the Source.
	Location, Ref string
	Source        *replay.Source
	// Reference, if set, is trusted not to have the bugs.
	Reference *compiler.Compiler
	// Since, if set, chooses the fixes in place of each compiler's own release.
	Since version.Version
	// Workers is how many tests run at once; zero stands for one on each processor.
	Workers int
	// Progress, if set, is called from many goroutines as tests end.
	Progress func(target string, done, total int)

	// busy lets one compiler at a time have all the workers.
	busy sync.Mutex
}

// Replay is how one compiler fared.
type Replay struct {
	*Against
	Results []replay.Result
	// addsFlags is set if the compiler put flags of its own on the tests' lines.
	addsFlags bool
}

// require refuses targets among which there is nothing to replay on.
func (a *Against) require(targets compiler.Targets) error {
	isGCC := func(cc *compiler.Compiler) bool { return cc.Family == registry.GCC }
	if a == nil || len(targets.Broken) > 0 || slices.ContainsFunc(targets.Compilers, isGCC) {
		return nil
	}
	err := errors.New("--against replays GCC's tests, and no target is a GCC")
	return hint.With(err, "name one, as in: fixup check gcc")
}

func (a *Against) replay(ctx context.Context, c *Checker, cc *compiler.Compiler, scope Scope) (*Replay, error) {
	a.busy.Lock()
	defer a.busy.Unlock()
	chosen, err := a.choose(c, cc, scope)
	if err != nil {
		return nil, err
	}
	runner, err := c.newRunner(ctx, cc)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	job := replay.Replay{Source: a.Source, Compiler: runner, Languages: scope.Languages, Workers: a.Workers}
	if a.Progress != nil {
		job.Progress = func(done, total int) { a.Progress(cc.Path, done, total) }
	}
	if a.Reference != nil {
		reference, err := c.newRunner(ctx, a.Reference)
		if err != nil {
			return nil, err
		}
		defer reference.Close()
		if err := refuseReference(reference.Compiler, runner.Compiler); err != nil {
			return nil, err
		}
		job.References = []*replay.Runner{reference}
	}
	results, err := job.Run(ctx, chosen)
	return &Replay{Against: a, Results: results, addsFlags: probe.AddsCodeFlags(runner.Compiler)}, err
}

// newRunner replays on the driver behind a script, since the script's flags could hide a bug.
func (c *Checker) newRunner(ctx context.Context, cc *compiler.Compiler) (*replay.Runner, error) {
	if cc.Inner == cc.Path {
		return replay.NewRunner(ctx, cc)
	}
	inner, err := c.Finder.Within(cc).Identify(ctx, append([]string{cc.Inner}, cc.Args...)...)
	if err != nil {
		return nil, fmt.Errorf("the compiler behind %s: %w", cc.Path, err)
	}
	return replay.NewRunner(ctx, inner)
}

// refuseReference refuses one on which every failure would be repeated, and so be discarded.
func refuseReference(reference, cc *compiler.Compiler) error {
	var err error
	switch {
	case reference.Identity() == cc.Identity():
		err = errors.New("the reference is this very compiler")
	case reference.Arch != cc.Arch:
		err = fmt.Errorf("the reference is for %s, and the compiler for %s", reference.Arch, cc.Arch)
	case fixes.Release(reference.Version).Compare(fixes.Release(cc.Version)) < 0:
		err = fmt.Errorf("the reference, GCC %s, is older than the compiler", reference.Version)
	default:
		return nil
	}
	return hint.With(err, "give --reference a GCC for the same architecture that has the fixes, or leave it out")
}

// choose returns the fixes that the scope names or, if it names none, all that came after the compiler's release.
func (a *Against) choose(c *Checker, cc *compiler.Compiler, scope Scope) ([]replay.Fix, error) {
	since := cc.Version
	if a.Since != nil {
		since = a.Since
	}
	if fixes.Release(a.Source.Version).Compare(fixes.Release(since)) < 0 && len(scope.asked) == 0 {
		err := fmt.Errorf("%s is GCC %s, which has no fix that came after %s", a.Location, a.Source.Version, since)
		return nil, hint.With(err, "give --against the source of a newer release")
	}
	chosen, err := a.Source.Fixes(since)
	if err == nil && len(scope.asked) > 0 {
		chosen, err = a.named(c, chosen, scope.numbers)
	}
	for i, fix := range chosen {
		chosen[i].Known, _ = fixes.Embedded().Lookup(fix.Number)
	}
	return chosen, err
}

// named returns the fixes with those numbers, even where the compiler's release ought to have them.
func (a *Against) named(c *Checker, later []replay.Fix, numbers []int) ([]replay.Fix, error) {
	known, err := c.Registry()
	if err != nil {
		return nil, err
	}
	var named []replay.Fix
	for _, number := range numbers {
		if i := slices.IndexFunc(later, func(fix replay.Fix) bool { return fix.Number == number }); i >= 0 {
			named = append(named, later[i])
			continue
		}
		id := (&fixes.Bug{Number: number}).ID()
		if fix, found := a.Source.Fix(number); found {
			named = append(named, fix)
		} else if known.Find(string(id)) == nil {
			err := fmt.Errorf("the change logs of %s have no fix for %s", a.Location, id)
			return nil, hint.With(err, "'fixup show "+string(id)+"' says which releases have it")
		}
	}
	return named, nil
}

// OneCompiler returns the compiler that a command or an install prefix stands for.
func (c *Checker) OneCompiler(ctx context.Context, name string) (*compiler.Compiler, error) {
	targets, err := c.Finder.Resolve(ctx, []string{name}, nil)
	switch {
	case err != nil:
		return nil, err
	case len(targets.Broken) > 0:
		return nil, targets.Broken[0].Err
	case len(targets.Compilers) != 1:
		err := fmt.Errorf("%s stands for %d compilers", name, len(targets.Compilers))
		return nil, hint.With(err, "give the path of one")
	}
	return targets.Compilers[0], nil
}
