package impact

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/internal/impact/code"
	"fixup/internal/sys/dirs"
	"fixup/registry"
)

// project is a build's compiles and links.
type project struct {
	Request
	scratch string
	pairs   *pairs
	units   []*unit
	links   []*link
	// setups holds each distinct one once, since most files share theirs.
	setups map[setupKey]*setup
	// jobs bounds the compilers that run at once.
	jobs *semaphore.Weighted
	// options remembers the answers of recordedOptions.
	options      map[optionsKey]func() []string
	optionsMutex sync.Mutex
	// objectsDiffer is set once an object in the build folder proves not to be what its command makes.
	objectsDiffer atomic.Bool
}

func newProject(request Request, scratch string) *project {
	return &project{
		Request: request,
		scratch: scratch,
		pairs:   newPairs(request, scratch),
		options: map[optionsKey]func() []string{},
		setups:  map[setupKey]*setup{},
		jobs:    semaphore.NewWeighted(int64(request.Jobs)),
	}
}

// setup is a command without its inputs and outputs.
type setup struct {
	*pair
	dir   string
	flags compiler.Args
}

type setupKey struct {
	pair       *pair
	dir, flags string
}

// unit is one source, as one command compiles it.
type unit struct {
	*setup
	// id is unique among units and links.
	id     int
	source compiler.Source
	// file is the source's absolute path, and output that of its object.
	// A command that also links has no object, and link is set.
	file, output string
	link         *link
	isHeader     bool
	// hasBuiltObject is set if the object in the build folder may stand for the faulty compiler's.
	hasBuiltObject bool
	// isMadeByBuild is set if this very command was seen to make that object, by fixup or by Ninja.
	isMadeByBuild bool

	// providers make the modules or the precompiled header that it needs.
	providers    []*unit
	makesModules bool
	// objects and modules are what each side has made of it, for as long as the run lasts.
	objects, modules [2]kept

	state    State
	obstacle *Obstacle
	symbols  []code.Symbol
	fixes    []string
}

// kept is a folder that one compile has filled, and that others read.
type kept struct {
	once sync.Once
	dir  string
	err  error
}

func (u *unit) isLTO() bool { return u.flags.On("-flto") }

// giveUp makes the unit unknown. An error that is no Obstacle is taken to be about its command.
func (u *unit) giveUp(err error) {
	u.state = Unknown
	if !errors.As(err, &u.obstacle) {
		u.obstacle = &Obstacle{Unreadable, err.Error()}
	}
}

// input returns the words that name the source and its language.
func (u *unit) input(path string) []string {
	if u.source.Forced == "" {
		return []string{path}
	}
	return []string{"-x", u.source.Forced, path}
}

// command returns the unit's command without launchers, wrappers and response files.
func (u *unit) command() *compiler.Command {
	rest := slices.Concat(u.flags.Words(), []string{"-c"}, u.input(u.source.Path), []string{"-o", u.output})
	output := u.output
	if u.link != nil {
		output = u.link.output
		rest = append(u.link.args.Words(), "-o", output)
	}
	words := append([]string{u.Compiler.Path}, rest...)
	return &compiler.Command{Dir: u.dir, Words: words, File: u.file, Output: output}
}

// load learns the project's commands, and which compiles need which others.
func (p *project) load(ctx context.Context) error {
	load := p.loadDatabase
	if len(p.Build) > 0 {
		load = p.loadBuild
	}
	if err := load(ctx); err != nil {
		return err
	}
	p.findHeaderProviders()
	p.findModuleProviders(ctx)
	return ctx.Err()
}

func (p *project) loadDatabase(ctx context.Context) error {
	// The test brings generated sources and the database itself up to date.
	if p.Test != "" {
		if _, err := p.runShell(ctx, p.Test, nil); err != nil {
			return err
		}
	}
	path, err := compiler.FindDatabase(p.Database)
	if err != nil {
		return err
	}
	ninja := builddir.ReadNinjaLog(path)
	for command, err := range compiler.ReadDatabase(path) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if compiler.IsAssembly(command.File) {
			continue
		}
		units, err := p.add(ctx, command, nil)
		for _, u := range units {
			u.isMadeByBuild = ninja.Made(u.output)
		}
		if !slices.ContainsFunc(units, func(u *unit) bool { return u.file == command.File }) {
			p.addUnknown(command.File, cmp.Or[error](err, &Obstacle{Unsupported, filepath.Base(command.File)}))
		}
	}
	if slices.ContainsFunc(p.units, (*unit).isLTO) {
		p.addGeneratedLinks(ctx, filepath.Dir(path))
	}
	return nil
}

func (p *project) addUnknown(file string, err error) {
	u := &unit{setup: &setup{}, file: file}
	u.giveUp(err)
	p.units = append(p.units, u)
}

// add takes in a command that ran with the settings env, and returns the units that it compiles.
func (p *project) add(ctx context.Context, command compiler.Command, env []string) ([]*unit, error) {
	pair, words, err := p.pairs.behind(ctx, command, env)
	if err != nil {
		return nil, err
	}
	words, err = compiler.Expand(pair.Compiler.Family, words, command.Dir)
	if err != nil {
		return nil, err
	}
	line := compiler.Parse(pair.Compiler.Family, words)
	if line.Stage < compiler.Compile {
		return nil, nil
	}
	args := withoutFixedCompiler(line.Args.WithoutReports().Without(compiler.Output), command.Dir)
	setup := p.setupFor(pair, command.Dir, args.Without(compiler.Input, compiler.Mode))

	var units []*unit
	for _, source := range line.Sources {
		u := &unit{
			setup:    setup,
			id:       len(p.units) + len(p.links),
			source:   pair.reads(source),
			file:     dirs.Under(command.Dir, source.Path),
			output:   dirs.Under(command.Dir, line.OutputFor(source)),
			isHeader: source.IsHeader(),
		}
		if err := u.checkComparable(ctx); err != nil {
			u.giveUp(err)
		}
		u.hasBuiltObject = !line.Links() && p.isFresh(u)
		units = append(units, u)
		p.units = append(p.units, u)
	}
	if line.Links() {
		p.addLink(setup, args, dirs.Under(command.Dir, line.OutputFor(compiler.Source{})), units)
	}
	return units, nil
}

func (p *project) setupFor(pair *pair, dir string, flags compiler.Args) *setup {
	key := setupKey{pair, dir, strings.Join(flags.Words(), "\x00")}
	if p.setups[key] == nil {
		p.setups[key] = &setup{pair: pair, dir: dir, flags: flags}
	}
	return p.setups[key]
}

// boundToTheBuildFolder are options under which a compiler reads or writes files there that it finds by itself.
var boundToTheBuildFolder = []string{
	"-fmodules", "-fmodules-ts", "-fmodule-mapper", "-fmodule-file", "-fprebuilt-module-path", "-fbranch-probabilities",
	"-fprofile-use",
}

// checkComparable returns what would keep the comparison from being true of the real compile.
func (u *unit) checkComparable(ctx context.Context) error {
	if u.unusable != nil {
		return u.unusable
	}
	if at := slices.IndexFunc(boundToTheBuildFolder, u.flags.On); at >= 0 {
		return &Obstacle{Unsupported, boundToTheBuildFolder[at]}
	}
	if u.source.Language == registry.CUDA || u.source.Path == "-" {
		return &Obstacle{Unsupported, u.source.Path}
	}
	if u.isLTO() {
		if !u.keepsLinkAssembly() {
			return &Obstacle{Unsupported, "-flto"}
		}
		if err := u.checkPrograms(ctx, "lto1"); err != nil {
			return err
		}
	}
	return u.checkPrograms(ctx, compiler.ProperFor(u.source.Language))
}
