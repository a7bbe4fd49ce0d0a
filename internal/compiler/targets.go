package compiler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/parallel"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/version"
)

// Targets is what some arguments name, each real thing once.
type Targets struct {
	Compilers []*Compiler
	Trees     []*Tree
	// Broken could not be identified. They do not stop the rest.
	Broken []Failure
	// Foreign are compilers in the environment of a family that fixup knows nothing about.
	Foreign []string
	// Unused are compilers on PATH that a build with NVHPC takes only when it is told to.
	Unused []Choice
	// Scanned is set if any name was a prefix or a folder of installs.
	Scanned bool
}

// Failure is a target that could not be examined.
type Failure struct {
	Target string
	Err    error
}

// candidate is a command that is yet to be identified.
type candidate struct {
	command []string
	// inSite marks an installed driver, whose module and env are yet to be looked for.
	inSite bool
	module string
	env    []string
}

// Resolve turns compilers, modules, install prefixes, source trees and folders of installs into targets.
// A compiler that belongs to a module comes with that module's environment, unless it was found on PATH.
//
// With no names, it takes the compilers that the next build would use, and the current folder if it is a known tree.
// Languages, if any are given, are the only ones that such a build has.
func (f Finder) Resolve(
	ctx context.Context, names []string, kinds []*registry.Tree, languages ...registry.Language,
) (Targets, error) {
	r := resolver{Finder: f, kinds: kinds}
	if len(names) == 0 {
		if err := r.addNextBuild(languages); err != nil {
			return Targets{}, err
		}
	}
	for _, name := range names {
		if err := r.add(ctx, name); err != nil {
			r.Broken = append(r.Broken, Failure{name, err})
		}
	}
	r.identifyAll(ctx, len(names) == 0)
	// nvcc's host compiler is part of the build, but no part of a folder that holds nvcc.
	for _, cc := range r.Compilers {
		if cc.Host != nil && !r.Scanned {
			r.Compilers = append(r.Compilers, cc.Host)
		}
	}
	r.Compilers = distinct(r.Compilers)
	return r.Targets, ctx.Err()
}

type resolver struct {
	Finder
	Targets
	kinds      []*registry.Tree
	candidates []candidate
}

func (r *resolver) addCommand(command ...string) {
	r.candidates = append(r.candidates, candidate{command: command, env: r.Env})
}

func (r *resolver) addNextBuild(languages []registry.Language) error {
	choices, err := InEnvironment()
	if err != nil {
		return err
	}
	namesNVHPC := slices.ContainsFunc(choices, func(c Choice) bool {
		return c.Variable != "" && c.family() == registry.NVHPC
	})
	for _, choice := range choices {
		switch {
		case len(languages) > 0 && !slices.Contains(languages, choice.Language):
		// NVHPC has its own C++ and Fortran, which CMake takes from beside the named driver.
		case namesNVHPC && choice.Variable == "" && choice.Language != registry.CUDA:
			r.Unused = append(r.Unused, choice)
		default:
			r.addCommand(choice.Command...)
		}
	}
	r.addTree(TreeAt(".", r.kinds))
	if len(r.candidates)+len(r.Trees) > 0 {
		return nil
	}
	err = errors.New("there is no compiler on PATH, and CC, CXX and FC are not set")
	if len(languages) > 0 {
		err = fmt.Errorf("there is no compiler for %s on PATH, and %s is not set",
			languages[0].Title(), Variable(languages[0]))
	}
	return hint.With(err, "load a compiler's module, or name one: fixup check /path/to/gcc")
}

func (r *resolver) addTree(tree *Tree) {
	isKnown := func(known *Tree) bool { return dirs.Real(known.Dir) == dirs.Real(tree.Dir) }
	if tree != nil && !slices.ContainsFunc(r.Trees, isKnown) {
		r.Trees = append(r.Trees, tree)
	}
}

// add records what one name stands for. A path or a program comes before a module of that name.
func (r *resolver) add(ctx context.Context, name string) error {
	if dirs.IsDir(name) {
		return r.addFolder(ctx, name)
	}
	words, err := shell.Split(name)
	if err != nil || len(words) == 0 || dirs.Exists(name) || filepath.IsAbs(name) && !isProgram(words[0]) {
		words = []string{name}
	}
	program, err := r.locate(words[0])
	switch {
	case err != nil && r.mayBeModules(words):
		found, failure := r.inModules(ctx, words)
		if failure != nil {
			err = fmt.Errorf("%w; as a module: %w", err, failure)
			return hint.With(err,
				"'module avail' lists the modules; in a hierarchy, name the parents too, in one argument")
		}
		r.candidates = append(r.candidates, found...)
	case err == nil && len(words) == 1 && strings.Contains(name, "/") && !isLoaded(program):
		r.candidates = append(r.candidates, candidate{command: []string{program}, inSite: true})
	default:
		r.addCommand(words...)
	}
	return nil
}

func (r *resolver) mayBeModules(words []string) bool {
	isOther := func(word string) bool {
		return word == "" || strings.ContainsAny(word[:1], "-./~") || dirs.Exists(word)
	}
	return r.getenv("MODULEPATH") != "" && !slices.ContainsFunc(words, isOther)
}

// isLoaded reports whether a program's own folder is on PATH, so that this environment is the one it is used in.
func isLoaded(program string) bool {
	onPath, ok := Finder{}.lookPath(filepath.Base(program))
	return ok && dirs.Real(filepath.Dir(onPath)) == dirs.Real(filepath.Dir(program))
}

func (r *resolver) addFolder(ctx context.Context, name string) error {
	if tree := TreeAt(name, r.kinds); tree != nil {
		r.addTree(tree)
		return nil
	}
	drivers, faults := Scan(ctx, name)
	// "gcc" can be a folder as well, as it is in GCC's own source.
	program, isOnPath := r.lookPath(name)
	if isOnPath && len(drivers) == 0 {
		r.addCommand(name)
		return nil
	}
	r.Scanned = true
	switch {
	case isOnPath:
		err := fmt.Errorf("%s is both a folder of compilers here and a compiler on PATH", name)
		return hint.With(err, "write ./"+name+" for the folder, or "+program+" for the compiler")
	case len(drivers)+len(faults) == 0:
		err := fmt.Errorf("%s holds no compiler, and is not a source tree that the registry knows", name)
		return hint.With(err,
			"give a compiler, a module, an install prefix, a folder of installs, or the top of a source tree")
	}
	for _, fault := range faults {
		r.Broken = append(r.Broken, Failure{name, fault})
	}
	for _, driver := range drivers {
		r.candidates = append(r.candidates, candidate{command: []string{driver}, inSite: true})
	}
	return nil
}

func (r *resolver) identifyAll(ctx context.Context, fromEnvironment bool) {
	found := make([]*Compiler, len(r.candidates))
	faults := make([]error, len(r.candidates))
	parallel.Each(len(r.candidates), 2*runtime.GOMAXPROCS(0), func(i int) {
		found[i], faults[i] = r.identifyCandidate(ctx, r.candidates[i])
	})
	for i, one := range r.candidates {
		switch {
		case fromEnvironment && errors.Is(faults[i], ErrUnknown):
			r.Foreign = append(r.Foreign, one.command[0])
		case faults[i] != nil:
			r.Broken = append(r.Broken, Failure{strings.Join(one.command, " "), faults[i]})
		default:
			r.Compilers = append(r.Compilers, found[i])
		}
	}
}

func (f Finder) identifyCandidate(ctx context.Context, one candidate) (*Compiler, error) {
	if one.inSite {
		one = f.inSite(ctx, one.command[0])
	}
	f.Env = one.env
	cc, err := f.Identify(ctx, one.command...)
	if err != nil {
		return nil, err
	}
	cc.Module = one.module
	return cc, nil
}

// distinct keeps the first name of each real compiler.
func distinct(compilers []*Compiler) []*Compiler {
	seen := map[string]bool{}
	var kept []*Compiler
	for _, cc := range compilers {
		if identity := cc.Identity(); !seen[identity] {
			seen[identity] = true
			kept = append(kept, cc)
		}
	}
	return kept
}

// Tree is a project's source on disk.
type Tree struct {
	Dir  string
	Kind *registry.Tree
	// Version is empty if the tree does not say.
	Version version.Version
}

// Title names the tree for people.
func (t *Tree) Title() string {
	return strings.TrimSpace(t.Kind.Title+" "+t.Version.String()) + " source"
}

// RealPaths are the places by which a waiver can name the tree.
func (t *Tree) RealPaths() []string { return []string{dirs.Real(t.Dir)} }

// TreeAt returns the source tree whose top is dir, or nil.
func TreeAt(dir string, kinds []*registry.Tree) *Tree {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	for _, kind := range kinds {
		if !slices.ContainsFunc(dirs.In(dir, kind.Markers...), dirs.Exists) {
			continue
		}
		tree := &Tree{Dir: dir, Kind: kind}
		if content, err := os.ReadFile(filepath.Join(dir, kind.VersionFile)); err == nil {
			_, after, _ := strings.Cut(string(content), kind.VersionAfter)
			tree.Version = version.Find(after)
		}
		return tree
	}
	return nil
}
