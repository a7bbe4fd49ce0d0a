package impact

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/override/wrapper"
	"fixup/internal/remedy/specs"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// side is one of the two compilers that are compared.
type side int

const (
	faultySide side = iota
	fixedSide
)

var sides = [...]side{faultySide, fixedSide}

func (s side) String() string { return [...]string{"faulty", "fixed"}[s] }

func (s side) failure() Reason {
	if s == faultySide {
		return FaultyFails
	}
	return FixedFails
}

// toolchain is how to call one side.
type toolchain struct {
	cc *compiler.Compiler
	// command is the driver, and the flags that choose its programs and take fixup's overrides away.
	command []string
	env     []string
	// programs is the folder that its compilers proper must come from.
	programs string
}

// pair is one of the project's drivers, without and with the fixes.
type pair struct {
	Comparison
	side [2]toolchain
	// unusable is why no file of this driver's can be compared, or nil.
	unusable error
	// fixes are those that Comparison names.
	fixes []fixed.Fix
	// ident is what the faulty compiler writes in its objects. It is "" if those may have been made with an override.
	ident string
	// specsChanged is when a specs file can last have been written or removed. An object from before may have had one.
	specsChanged time.Time
	// checked holds the results of checkPrograms.
	checked map[string]error
}

// pairs finds the pair for each command.
type pairs struct {
	Request
	scratch string
	// drivers remembers what is behind each program that commands start with.
	drivers map[string]driver
}

// driver is what a program turned out to be: a pair, or an error.
type driver struct {
	pair *pair
	// first and last are the arguments that an MPI wrapper puts round the command's own.
	first, last []string
	err         error
}

func newPairs(request Request, scratch string) *pairs {
	return &pairs{Request: request, scratch: scratch, drivers: map[string]driver{}}
}

// behind returns the pair for the compiler that a command really runs, and the arguments that this gets.
func (p *pairs) behind(ctx context.Context, command compiler.Command, env []string) (*pair, []string, error) {
	words := compiler.WithoutLaunchers(command.Words)
	program := dirs.Program(command.Dir, words[0])
	key := strings.Join(append([]string{program}, env...), "\x00")
	found, ok := p.drivers[key]
	if !ok {
		found = p.identify(ctx, program, env)
		p.drivers[key] = found
	}
	return found.pair, slices.Concat(found.first, words[1:], found.last), found.err
}

func (p *pairs) identify(ctx context.Context, program string, env []string) (found driver) {
	finder := p.Finder
	if own := os.Environ(); !slices.Equal(wrapper.Outside(own), own) {
		// fixup itself is under "fixup run" or an export, where a driver's bare name leads to a wrapper.
		env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	}
	finder.Env = wrapper.Outside(env)
	inner := wrapper.Behind(program)
	mayOverride := inner != program || !slices.Equal(finder.Env, env)

	if command, flags := finder.MPICommand(ctx, inner); len(command) > 0 {
		command = compiler.WithoutLaunchers(command)
		inner = wrapper.Behind(command[0])
		mayOverride = mayOverride || inner != command[0]
		found.first = command[1:]
		found.last = flags
	}
	cc, err := finder.Identify(ctx, inner)
	if err != nil {
		return driver{err: err}
	}
	found.pair = &pair{Compiler: cc, Reference: p.Reference, checked: map[string]error{}}
	found.pair.unusable = found.pair.prepare(ctx, filepath.Join(p.scratch, "specs"+strconv.Itoa(len(p.drivers))))
	if mayOverride {
		found.pair.ident = ""
	}
	return found
}

// prepare sets up both sides. It may make the folder specsDir.
func (p *pair) prepare(ctx context.Context, specsDir string) error {
	cc := p.Compiler
	if cc.Family == registry.NVCC || cc.Family == registry.NVHPC {
		return &Obstacle{Unsupported, cc.Family.Title()}
	}
	rebuilt, err := fixed.Pair(cc)
	if err != nil {
		return err
	}
	if rebuilt == nil && p.Reference == nil {
		return &Obstacle{NoFixedCompiler, cc.Path}
	}
	withoutOverrides, err := specs.WithoutOverrides(cc, specsDir)
	if err != nil {
		return err
	}

	command := append([]string{cc.Path}, withoutOverrides...)
	installed := toolchain{cc: cc, command: command, env: cc.Env, programs: cc.ToolDir}
	p.side = [2]toolchain{installed, installed}
	if rebuilt != nil && len(rebuilt.Faulty) > 0 {
		p.Swapped = true
		p.side[faultySide] = installed.using(rebuilt.Faulty).awayFromHome()
	}
	if p.Reference == nil {
		p.side[fixedSide] = installed.using(rebuilt.Fixed)
		p.fixes = rebuilt.Fixes
		p.Fixes = fixed.Names(rebuilt.Fixes)
	} else if err := p.useReference(); err != nil {
		return err
	}
	if len(withoutOverrides) == 0 {
		p.ident = p.side[faultySide].ident(ctx)
		p.specsChanged = modified(cc.LibDir)
	}
	return nil
}

// using returns the toolchain with the programs that some -B flags choose.
func (t toolchain) using(flags []string) toolchain {
	if dir, ok := compiler.Parse(t.cc.Family, flags).Args.Last("-B"); ok {
		t.programs = dir
	}
	t.command = slices.Concat(t.command, flags)
	return t
}

// awayFromHome lets programs that were moved out of an install find its libraries, which they may seek beside them.
func (t toolchain) awayFromHome() toolchain {
	const variable = "LD_LIBRARY_PATH"
	path := strings.TrimPrefix(t.cc.Getenv(variable)+":"+filepath.Join(t.cc.Prefix, "lib"), ":")
	t.env = append(slices.Clone(t.env), variable+"="+path)
	return t
}

func (p *pair) useReference() error {
	cc, reference := p.Compiler, p.Reference
	if reference.Arch != cc.Arch {
		return fmt.Errorf("%s compiles for %s, but the reference for %s", cc.Path, cc.Arch, reference.Arch)
	}
	isPlain := !reference.Wrapped && len(reference.Args) == 0
	if isPlain && !p.Swapped && reference.Identity() == cc.Identity() {
		return fmt.Errorf("the reference is the project's own compiler, %s", cc.Path)
	}
	named, _ := compiler.DriverOf(cc.Path)
	command := reference.Driver(named.Language)
	if cc.Wrapped {
		command = append(command, cc.Implied...)
	}
	env := slices.Concat(cc.Env, reference.Env)
	p.side[fixedSide] = toolchain{cc: reference, command: command, env: env, programs: reference.ToolDir}
	return nil
}

// withoutFixedCompiler drops the -B by which a command already chooses rebuilt programs.
func withoutFixedCompiler(args compiler.Args, dir string) compiler.Args {
	return args.Filter(func(arg compiler.Arg) bool {
		return arg.Name != "-B" || !dirs.Exists(filepath.Join(dirs.Under(dir, arg.Value), fixed.ManifestName))
	})
}

// ask returns a driver's answer, or "" if it gives none.
func (t toolchain) ask(ctx context.Context, args ...string) string {
	result, _ := proc.Capture(ctx, proc.Command{
		Path:    t.command[0],
		Args:    slices.Concat(t.command[1:], args),
		Dir:     "/",
		Env:     t.env,
		Timeout: compiler.DefaultTimeout,
	})
	return strings.TrimSpace(string(result.Stdout))
}

func (t toolchain) ident(ctx context.Context) string {
	_, rest, _ := strings.Cut(t.ask(ctx, "-S", "-x", "c", os.DevNull, "-o", "-"), ".ident\t\"")
	ident, _, _ := strings.Cut(rest, "\"")
	return ident
}

// reads returns a source as this driver takes it: g++ compiles C files as C++.
func (p *pair) reads(source compiler.Source) compiler.Source {
	named, _ := compiler.DriverOf(p.Compiler.Path)
	if named.Language != registry.CXX || source.Language != registry.C || source.Forced != "" {
		return source
	}
	if source.IsHeader() {
		return compiler.Source{Path: source.Path, Language: registry.CXX, Forced: "c++-header"}
	}
	return compiler.Source{Path: source.Path, Language: registry.CXX, Forced: "c++"}
}

// checkPrograms makes sure that each side runs its own compiler proper of that name.
// GCC silently takes another where one is missing, and both sides would then agree.
func (s *setup) checkPrograms(ctx context.Context, name string) error {
	choices := s.flags.Only(compiler.Toolchain).Absolute(s.dir).Words()
	key := strings.Join(append(choices, name), "\x00")
	if _, ok := s.checked[key]; !ok {
		s.checked[key] = errors.Join(
			s.side[faultySide].checkProgram(ctx, choices, name),
			s.side[fixedSide].checkProgram(ctx, choices, name),
		)
	}
	return s.checked[key]
}

func (t toolchain) checkProgram(ctx context.Context, choices []string, name string) error {
	if t.cc.Family != registry.GCC {
		if name == compiler.ProperFor(registry.Fortran) {
			return &Obstacle{Unsupported, t.cc.Family.Title()}
		}
		return nil
	}
	own := filepath.Join(t.programs, name)
	if !dirs.Exists(own) {
		return &Obstacle{NoFixedCompiler, own}
	}
	if chosen := t.ask(ctx, append(choices, "-print-prog-name="+name)...); !dirs.Same(own, chosen) {
		return &Obstacle{OtherProgram, chosen}
	}
	return nil
}

// compared lists each compiler that has something to be compared with, once for all its drivers.
func (p *pairs) compared() []Comparison {
	return p.distinct(func(obstacle error) bool { return obstacle == nil })
}

func (p *pairs) unfixed() []*compiler.Compiler {
	lacksFix := func(err error) bool {
		obstacle, ok := errors.AsType[*Obstacle](err)
		return ok && obstacle.Reason == NoFixedCompiler
	}
	var compilers []*compiler.Compiler
	for _, comparison := range p.distinct(lacksFix) {
		compilers = append(compilers, comparison.Compiler)
	}
	return compilers
}

func (p *pairs) distinct(wanted func(obstacle error) bool) []Comparison {
	var comparisons []Comparison
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(p.drivers)) {
		pair := p.drivers[key].pair
		if pair == nil {
			continue
		}
		if identity := pair.Compiler.Identity(); wanted(pair.unusable) && !seen[identity] {
			seen[identity] = true
			comparisons = append(comparisons, pair.Comparison)
		}
	}
	return comparisons
}
