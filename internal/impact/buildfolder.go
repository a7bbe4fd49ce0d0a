package impact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
)

// buildFolder runs the test with each touched file's code from a chosen side.
//
// To put an object in place would not do: Ninja sees that it did not make it, and makes it again. So the object is
// removed, the build compiles it, and it is replaced as that compiler ends, before the build goes on.
// The same way, no cache of the build's ever holds code that its own commands did not make.
type buildFolder struct {
	*project
	TestResult
	// targets are by their resolved paths.
	targets map[string]*target
}

// target is a file of the build's that holds code of touched units: an object, or a program whose link makes code.
type target struct {
	units []*unit
	// link is nil for an object.
	link *link
	// holds is the side of each unit's code in the file. It is nil while the file is the build's own.
	holds []side
	// isUnused is set once the test has shown that it does not make the file.
	isUnused bool
}

func (p *project) newBuildFolder() *buildFolder {
	f := &buildFolder{project: p, Script: p.Test, targets: map[string]*target{}}
	for _, u := range p.units {
		if u.state == Touched && u.link == nil && !u.isLTO() && !compiler.IsAssembly(u.output) {
			f.targets[resolved(u.output)] = &target{units: []*unit{u}}
		}
	}
	for _, l := range p.links {
		if touched := slices.DeleteFunc(l.units(), func(u *unit) bool { return u.state != Touched }); len(touched) > 0 {
			f.targets[resolved(l.output)] = &target{units: touched, link: l}
		}
	}
	return f
}

// try is a trial.
func (f *buildFolder) try(ctx context.Context, faulty []string) (fails bool, err error) {
	isFaulty := map[string]bool{}
	for _, file := range faulty {
		isFaulty[file] = true
	}
	choose := func(u *unit) side {
		if isFaulty[u.file] {
			return faultySide
		}
		return fixedSide
	}
	result, err := f.buildAndTest(ctx, choose)
	// A test that only tests can be served by the build that was given too.
	if errors.Is(err, errNotBuilt) && len(f.Build) > 0 {
		f.Script = shell.Join(f.Build...) + " && " + shell.Join("sh", "-c", f.Test)
		result, err = f.buildAndTest(ctx, choose)
	}
	if errors.Is(err, errNotBuilt) {
		err = fmt.Errorf("%w: it %s", err, strings.TrimSpace(result.Ending()+"\n"+result.ErrorLine()))
		err = hint.With(err, "give --test a command that builds what is out of date first, as in 'make && ./run-tests'")
	}
	if err == nil && !result.OK() {
		f.Failure = &result
	}
	return !result.OK(), err
}

var errNotBuilt = errors.New("the test does not build any of the touched files")

func (t *target) wanted(choose choice) []side {
	wanted := make([]side, len(t.units))
	for i, u := range t.units {
		wanted[i] = choose(u)
	}
	return wanted
}

func (f *buildFolder) buildAndTest(ctx context.Context, choose choice) (proc.Result, error) {
	f.Runs++
	f.Progress(Progress{TestRuns: f.Runs})
	var outdated []string
	for path, t := range f.targets {
		if !t.isUnused && !slices.Equal(t.holds, t.wanted(choose)) {
			outdated = append(outdated, path)
		}
	}
	awaitNewTimestamp(outdated)
	putBack, err := f.setAside(outdated)
	if err != nil {
		return proc.Result{}, errors.Join(err, putBack())
	}

	var swapErr error
	result, err := f.runShell(ctx, f.Script, func(started proc.Exec) func(bool) {
		c, ok := callIn(started)
		if !ok {
			return nil
		}
		return func(succeeded bool) {
			for _, path := range c.outputs() {
				if succeeded && swapErr == nil {
					swapErr = f.swap(ctx, resolved(path), choose)
				}
			}
		}
	})
	if err := errors.Join(err, swapErr, putBack()); err != nil {
		return result, err
	}
	return result, f.noteUnused(result)
}

// awaitNewTimestamp lets a second pass on a file system that keeps only whole ones, as Lustre does.
// Otherwise a new object could seem no newer than the program that was linked just before.
func awaitNewTimestamp(paths []string) {
	if len(paths) > 0 && dirs.Exists(paths[0]) && modified(paths[0]).Nanosecond() == 0 {
		time.Sleep(time.Second)
	}
}

// noteUnused leaves out of later runs the targets that a whole build did not make.
func (f *buildFolder) noteUnused(result proc.Result) error {
	unmade := 0
	for _, t := range f.targets {
		if t.holds == nil {
			unmade++
		}
	}
	if unmade > 0 && unmade == len(f.targets) {
		return errNotBuilt
	}
	for _, t := range f.targets {
		if t.holds == nil && result.OK() {
			t.isUnused = true
		}
	}
	return nil
}

// swap replaces what the build has just made, if that is a target.
func (f *buildFolder) swap(ctx context.Context, path string, choose choice) error {
	t := f.targets[path]
	if t == nil {
		return nil
	}
	wanted := t.wanted(choose)
	product, err := f.make(ctx, t, choose, slices.Min(wanted))
	if err != nil {
		return fmt.Errorf("making %s: %w", path, err)
	}
	t.holds = wanted
	builtAt := modified(path)
	// The file may be a hard link into ccache's store.
	if err := os.Remove(path); err != nil {
		return err
	}
	return errors.Join(dirs.Copy(product, path), os.Chtimes(path, builtAt, builtAt))
}

// make returns a file with the chosen code for a target. A link is by the faulty side if any of its units is.
func (f *buildFolder) make(ctx context.Context, t *target, choose choice, by side) (string, error) {
	if t.link == nil {
		dir, err := f.object(ctx, t.units[0], by)
		return t.units[0].productIn(dir), err
	}
	if slices.ContainsFunc(t.link.units(), (*unit).isLTO) {
		// Only the compiler that wrote some bytecode can read it.
		choose = func(*unit) side { return by }
	}
	return f.relink(ctx, t.link, by, choose)
}

// withStamps adds the files by which a build knows that it has made some objects: libtool's .lo.
func withStamps(paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		dir := filepath.Dir(path)
		if filepath.Base(dir) == ".libs" {
			dir = filepath.Dir(dir)
		}
		all = append(all, filepath.Join(dir, withoutEnding(filepath.Base(path))+".lo"))
	}
	return slices.DeleteFunc(lists.Distinct(all), func(path string) bool {
		return !dirs.Exists(path)
	})
}

// setAside removes files, so that the build makes them again. putBack returns those that it has not, with their times.
func (f *buildFolder) setAside(paths []string) (putBack func() error, err error) {
	dir := filepath.Join(f.scratch, "aside")
	var aside []func() error
	putBack = func() error {
		var faults []error
		for _, restore := range aside {
			faults = append(faults, restore())
		}
		return errors.Join(faults...)
	}
	if err := makeAfresh(dir); err != nil {
		return putBack, err
	}
	for i, path := range withStamps(paths) {
		copied := filepath.Join(dir, strconv.Itoa(i))
		if err := dirs.Copy(path, copied); err != nil {
			return putBack, err
		}
		aside = append(aside, func() error {
			if dirs.Exists(path) {
				return nil
			}
			return dirs.Copy(copied, path)
		})
		if err := os.Remove(path); err != nil {
			return putBack, err
		}
	}
	return putBack, nil
}

// restore removes every file that was swapped in, and has the build make them as it usually does.
func (f *buildFolder) restore(ctx context.Context) error {
	var swapped []string
	for path, t := range f.targets {
		if t.holds != nil {
			swapped = append(swapped, path)
		}
	}
	for _, path := range withStamps(swapped) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(swapped) == 0 {
		return nil
	}
	_, err := f.runShell(ctx, f.Script, nil)
	return err
}
