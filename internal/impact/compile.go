package impact

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"fixup/internal/compiler"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// form is what a compile makes.
type form int

const (
	// asAssembly has at least line numbers.
	asAssembly form = iota
	// asBuilt is what the project's command makes, with line numbers: bytecode, or a precompiled header.
	asBuilt
	// asBareObject is quicker to make, with no debug information and no search for warnings.
	asBareObject
	// asModules is only the Fortran modules.
	asModules
)

// flags returns the project's flags, changed for the form.
func (f form) flags(own compiler.Args) []string {
	// Any -g of the project's comes later, and wins.
	const lineNumbers = "-g1"
	switch f {
	case asAssembly:
		return slices.Concat([]string{lineNumbers}, own.Words(), []string{"-S", "-fno-verbose-asm"})
	case asBuilt:
		return slices.Concat([]string{lineNumbers}, own.Words(), []string{"-c"})
	case asModules:
		return append(own.Words(), "-fsyntax-only")
	default:
		quiet := own.Filter(func(arg compiler.Arg) bool { return arg.Role != compiler.Warning || arg.SwitchesOff() })
		return append(quiet.Words(), "-c", "-g0", "-pipe")
	}
}

// job is one compile of a unit.
type job struct {
	*unit
	by   side
	form form
	// workDir is made afresh, and gets all that the compiler writes.
	workDir string
	// extra flags go last.
	extra []string
}

// folder names a place in the scratch folder, for one purpose and one unit or link.
func (p *project) folder(purpose string, id int) string {
	return filepath.Join(p.scratch, purpose, strconv.Itoa(id))
}

// productIn returns where a job in that folder puts what it makes.
func (u *unit) productIn(dir string) string { return filepath.Join(dir, filepath.Base(u.output)) }

// compile does a job, after those of its providers, and returns the path of what it made.
func (p *project) compile(ctx context.Context, j job) (string, error) {
	provided := map[*unit]string{}
	for _, provider := range j.providers {
		dir, err := p.provide(ctx, provider, j.by)
		if err != nil {
			return "", err
		}
		provided[provider] = dir
	}
	if err := makeAfresh(j.workDir); err != nil {
		return "", err
	}

	place := placeWithHeader
	if j.source.Language == registry.Fortran {
		place = placeWithModules
	}
	placed, err := place(j, provided)
	if err != nil {
		return "", err
	}
	product := j.productIn(j.workDir)
	args := slices.Concat(j.neutralFlags(), j.form.flags(placed.flags), j.extra, j.input(placed.source))
	return product, p.run(ctx, j.pair, j.by, placed.dir, append(args, "-w", "-o", product))
}

// placement is a compile's folder, flags and source, chosen so that it reads only what its own side has provided.
type placement struct {
	dir    string
	flags  compiler.Args
	source string
}

func makeAfresh(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

// neutralFlags make both sides agree on the time, on chance, and on the compiler's name and place.
func (u *unit) neutralFlags() []string {
	flags := []string{`-D__DATE__="Jan  1 1970"`, `-D__TIME__="00:00:00"`, "-frandom-seed=" + u.output}
	if u.Reference == nil {
		return flags
	}
	flags = append(flags, `-D__VERSION__="`+u.Compiler.Version.String()+`"`)
	const firstToMapPaths = 8
	if u.source.Language != registry.Fortran && u.atLeast(firstToMapPaths) {
		flags = append(flags, "-fmacro-prefix-map="+u.Reference.Prefix+"/="+u.Compiler.Prefix+"/")
	}
	return flags
}

// atLeast reports whether both sides are of that major release or later.
func (p *pair) atLeast(major int) bool {
	return p.side[faultySide].cc.Version[0] >= major && p.side[fixedSide].cc.Version[0] >= major
}

// object returns the folder with a side's object for a unit, or its precompiled header or bytecode.
func (p *project) object(ctx context.Context, u *unit, by side) (string, error) {
	j := job{unit: u, by: by, form: asBareObject, workDir: p.folder(by.String()+"-objects", u.id)}
	if u.isHeader || u.isLTO() {
		j.form = asBuilt
	}
	return p.compileOnce(ctx, j, &u.objects[by])
}

// provide returns the folder with the modules or the precompiled header that a side makes of a unit.
func (p *project) provide(ctx context.Context, u *unit, by side) (string, error) {
	if u.isHeader || u.isLTO() || by == fixedSide && u.hasBuiltObject {
		return p.object(ctx, u, by)
	}
	j := job{unit: u, by: by, form: asModules, workDir: p.folder(by.String()+"-modules", u.id)}
	return p.compileOnce(ctx, j, &u.modules[by])
}

func (p *project) compileOnce(ctx context.Context, j job, result *kept) (string, error) {
	result.once.Do(func() {
		result.dir = j.workDir
		_, result.err = p.compile(ctx, j)
	})
	return result.dir, result.err
}

// run calls one side's driver. Its failure is an Obstacle.
func (p *project) run(ctx context.Context, pair *pair, by side, dir string, args []string) error {
	if err := p.jobs.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.jobs.Release(1)
	toolchain := pair.side[by]
	args, cleanUp, err := p.shorten(args)
	if err != nil {
		return err
	}
	defer cleanUp()
	result, err := proc.Capture(ctx, proc.Command{
		Path:    toolchain.command[0],
		Args:    slices.Concat(toolchain.command[1:], args),
		Dir:     dir,
		Env:     slices.Concat(toolchain.env, []string{"CCACHE_DISABLE=1", "TMPDIR=" + p.scratch}),
		Hidden:  compiler.DependencyVariables(),
		Timeout: p.Timeout,
	})
	switch {
	case err != nil:
		return &Obstacle{by.failure(), err.Error()}
	case result.TimedOut:
		return &Obstacle{by.failure(), result.Ending()}
	case !result.OK():
		return &Obstacle{by.failure(), cmp.Or(result.ErrorLine(), result.Ending())}
	}
	return nil
}

// shorten moves arguments to a response file if they may be too long for a command.
func (p *project) shorten(args []string) (short []string, cleanUp func(), err error) {
	const longest = 100 << 10
	content := compiler.ResponseFile(args)
	if len(content) < longest {
		return args, func() {}, nil
	}
	file, err := os.CreateTemp(p.scratch, "arguments")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	_, err = file.Write(content)
	return []string{"@" + file.Name()}, func() { os.Remove(file.Name()) }, err
}
