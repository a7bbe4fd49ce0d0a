package impact

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
)

// call is a compile or a link that a build has started.
type call struct {
	// Words have their response files expanded, since a build may remove those.
	compiler.Command
	line compiler.Line
	env  []string
}

// callIn returns the call that a program is, if it is a driver, or has one behind it that may not run or may get
// other flags: a launcher, or a wrapper of fixup's. Any other wrapper's flags count, so its driver's call is taken.
func callIn(started proc.Exec) (c call, ok bool) {
	words := compiler.WithoutLaunchers(started.Args)
	isOwnWrapper := len(started.Args) > 2 && started.Args[1] == wrapper.Flag
	if isOwnWrapper {
		words = started.Args[2:]
	}
	driver, isDriver := compiler.DriverOf(words[0])
	isPlainMPI := driver.MPI && len(words) == len(started.Args)
	if !isOwnWrapper && (!isDriver || isPlainMPI) {
		return c, false
	}
	args, err := compiler.Expand(driver.Family, words[1:], started.Dir)
	if err != nil {
		args = words[1:]
	}
	c.Command = compiler.Command{Dir: started.Dir, Words: append(words[:1:1], args...)}
	c.line = compiler.Parse(driver.Family, args)
	for _, setting := range started.Env {
		name, value, _ := strings.Cut(setting, "=")
		if compiler.Steers(setting) && value != os.Getenv(name) {
			c.env = append(c.env, setting)
		}
	}
	return c, c.line.Stage >= compiler.Compile && !c.line.Args.On("-fsyntax-only")
}

// Where a build system, or fixup, tries a compiler out.
var (
	trialFolders = []string{
		"*/CMakeFiles/CMakeScratch/*", "*/CMakeFiles/CMakeTmp/*", "*/CMakeFiles/*/CompilerId*",
		"*/CMakeFiles/_CMakeLTOTest*", "*/meson-private/*",
	}
	// A project's own source may have such a name, so these are trials only once they have gone.
	trialSources = []string{"*/conftest*", os.TempDir() + "/fixup-*/*", "*/-"}
)

func (r recorded) isTrial() bool {
	if compiler.MatchAny(trialFolders, r.command.Dir+"/") {
		return true
	}
	for path := range r.sources {
		isGoneTrial := !dirs.Exists(path) && compiler.MatchAny(trialSources, path)
		if path == os.DevNull || compiler.MatchAny(trialFolders, path) || isGoneTrial {
			return true
		}
	}
	return false
}

// recorded is a call that succeeded.
type recorded struct {
	command compiler.Command
	env     []string
	// sources has the time of each one's last change before the call, by its absolute path; outputs, after it.
	sources, outputs map[string]time.Time
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// loadBuild runs the user's build, and takes in the compiles and links that it makes.
func (p *project) loadBuild(ctx context.Context) error {
	// The clock that dates files is a little behind the usual one.
	made := &products{since: modified(p.scratch), archived: map[string][]string{}}
	calls, err := p.record(ctx, made)
	if err != nil {
		return err
	}
	for _, c := range slices.DeleteFunc(calls, recorded.isTrial) {
		units, err := p.add(ctx, c.command, c.env)
		if err != nil {
			for file := range c.sources {
				p.addUnknown(file, err)
			}
		}
		for _, u := range units {
			u.isMadeByBuild = modified(u.output).Equal(c.outputs[u.output])
			if !modified(u.file).Equal(c.sources[u.file]) {
				u.giveUp(&Obstacle{Reason: SourceChanged})
			}
		}
	}
	for _, file := range made.olderCode(ctx, p.links) {
		p.addUnknown(file, &Obstacle{Reason: BuiltEarlier})
	}
	return nil
}

// record runs the build, and returns its calls. It notes in made what goes into archives.
func (p *project) record(ctx context.Context, made *products) ([]recorded, error) {
	var calls []recorded
	build := proc.Command{Path: p.Build[0], Args: p.Build[1:], Stdout: p.BuildLog, Stderr: p.BuildLog}
	result, err := proc.Trace(ctx, build, func(started proc.Exec) func(bool) {
		made.noteArchiver(started)
		c, ok := callIn(started)
		if !ok {
			return nil
		}
		sources := map[string]time.Time{}
		for _, source := range c.line.Sources {
			path := dirs.Under(c.Dir, source.Path)
			sources[path] = modified(path)
		}
		return func(succeeded bool) {
			if !succeeded {
				return
			}
			outputs := map[string]time.Time{}
			for _, path := range c.outputs() {
				outputs[path] = modified(path)
			}
			calls = append(calls, recorded{c.Command, c.env, sources, outputs})
		}
	})
	if err == nil && !result.OK() {
		err = fmt.Errorf("the build failed: '%s' %s", shell.Join(p.Build...), result.Ending())
		err = hint.With(err, "only a project that builds can be compared", "'fixup explain' reads a failed build's log")
	}
	return calls, err
}

// outputs returns the absolute paths of what a call makes.
func (c call) outputs() []string {
	if c.line.Links() {
		return []string{dirs.Under(c.Dir, c.line.OutputFor(compiler.Source{}))}
	}
	var paths []string
	for _, source := range c.line.Sources {
		paths = append(paths, dirs.Under(c.Dir, c.line.OutputFor(source)))
	}
	return paths
}

// resolved gives one name to a file that commands reach through different links to its folder.
func resolved(path string) string {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return path
	}
	return filepath.Join(dir, filepath.Base(path))
}
