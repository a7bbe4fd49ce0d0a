package impact

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/impact/fortran"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/registry"
)

// findModuleProviders gives each Fortran unit those that make the modules that it uses.
// A module that the project does not make, such as MPI's, is read from where it lies.
func (p *project) findModuleProviders(ctx context.Context) {
	units := lists.Filter(p.units, func(u *unit) bool {
		return u.source.Language == registry.Fortran
	})
	scans := make([]fortran.Modules, len(units))
	faults := make([]error, len(units))
	parallel.Each(len(units), p.Jobs, func(i int) { scans[i], faults[i] = p.scanModules(ctx, units[i]) })

	makers := map[string][]*unit{}
	for i, u := range units {
		if faults[i] != nil && u.state != Unknown {
			u.giveUp(faults[i])
		}
		u.makesModules = len(scans[i].Defined) > 0
		for _, module := range scans[i].Defined {
			makers[module] = append(makers[module], u)
		}
	}
	for i, u := range units {
		for _, module := range scans[i].Used {
			provider := u.nearest(makers[module])
			if provider != nil && !slices.Contains(u.providers, provider) {
				u.providers = append(u.providers, provider)
			}
		}
	}
	breakCycles(units)
}

func (p *project) scanModules(ctx context.Context, u *unit) (fortran.Modules, error) {
	if u.unusable != nil {
		return fortran.Modules{}, nil
	}
	includeDirs := append([]string{filepath.Dir(u.file)}, u.searchDirs("-I")[1:]...)
	isFixedForm := fortran.IsFixedForm(u.source, u.flags)
	if !fortran.IsPreprocessed(u.source, u.flags) {
		return fortran.Scan(u.file, isFixedForm, includeDirs)
	}
	dir := p.folder("preprocessed", u.id)
	if err := makeAfresh(dir); err != nil {
		return fortran.Modules{}, err
	}
	defer os.RemoveAll(dir)
	text := filepath.Join(dir, "text")
	args := slices.Concat(u.flags.Words(), []string{"-E", "-w", "-o", text}, u.input(u.source.Path))
	if err := p.run(ctx, u.pair, faultySide, u.dir, args); err != nil {
		return fortran.Modules{}, err
	}
	return fortran.Scan(text, isFixedForm, includeDirs)
}

// moduleDir is where the unit's own command writes its modules.
func (u *unit) moduleDir() string {
	dir, _ := u.flags.Last("-J")
	return dirs.Under(u.dir, dir)
}

// nearest chooses among the makers of one module the one whose file the compiler would find first.
// If it would find none, the build has moved the file, and the first maker is taken.
func (u *unit) nearest(makers []*unit) *unit {
	if len(makers) == 0 {
		return nil
	}
	for _, dir := range slices.Insert(u.searchDirs("-I", "-J"), 1, filepath.Dir(u.file)) {
		if at := slices.IndexFunc(makers, func(maker *unit) bool { return maker.moduleDir() == dir }); at >= 0 {
			return makers[at]
		}
	}
	return makers[0]
}

// breakCycles gives up on units that need their own modules, as no build can make those from nothing.
func breakCycles(units []*unit) {
	isOpen := map[*unit]bool{}
	var visit func(u *unit)
	visit = func(u *unit) {
		if _, seen := isOpen[u]; seen {
			return
		}
		isOpen[u] = true
		for _, provider := range u.providers {
			if isOpen[provider] {
				u.giveUp(errors.New("its modules and those of " + provider.file + " need each other"))
				u.providers = nil
				break
			}
			visit(provider)
		}
		isOpen[u] = false
	}
	for _, u := range units {
		visit(u)
	}
}

// placeWithModules places a compile of Fortran in its work folder, since gfortran looks for modules first in the
// folder that it runs in, and writes them there. The folder gets links to those that its own side has made.
func placeWithModules(j job, provided map[*unit]string) (placement, error) {
	own := j.flags.Filter(func(arg compiler.Arg) bool { return arg.Name != "-J" }).Absolute(j.dir)
	others := compiler.Parse(registry.GCC, []string{"-I", filepath.Dir(j.file), "-I", j.dir, "-I", j.moduleDir()})
	placed := placement{dir: j.runsIn(j.workDir), source: j.source.Path}
	placed.flags = slices.Concat(others.Args[:1], own, others.Args[1:])
	if err := os.MkdirAll(placed.dir, 0o700); err != nil {
		return placed, err
	}
	if err := j.linkSource(placed.dir); err != nil {
		return placed, err
	}
	for _, provider := range j.providers {
		if err := linkModules(provider.runsIn(provided[provider]), placed.dir); err != nil {
			return placed, err
		}
	}
	return placed, nil
}

// runsIn returns a folder so deep in the work folder that a source named as ../../a.f90 is in there too.
func (u *unit) runsIn(workDir string) string {
	return filepath.Join(workDir, strings.Repeat(".below/", 1+strings.Count(u.source.Path, "../")))
}

// linkSource makes the source's relative path hold in dir, since that path is in the messages of its run-time errors.
func (u *unit) linkSource(dir string) error {
	if filepath.IsAbs(u.source.Path) {
		return nil
	}
	steps := strings.Split(u.source.Path, "/")
	first := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." && step != "" })
	top := filepath.Join(steps[:first+1]...)
	return os.Symlink(filepath.Join(u.dir, top), filepath.Join(dir, top))
}

// linkModules links those that were written in one folder into another.
func linkModules(from, to string) error {
	files, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !file.Type().IsRegular() {
			continue
		}
		err := os.Symlink(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
