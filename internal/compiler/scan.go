package compiler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// The limits of a scan. EESSI, the deepest layout, has its compilers ten folders down.
const (
	maxScanDepth   = 12
	maxScanFolders = 200_000
	// maxOtherDepth is how far it looks into what seems to be other software, as in cross/aarch64/gnu/14.3.
	maxOtherDepth = 4
)

// Scan lists the C drivers of an install prefix, or of every install under a folder.
// It follows the layouts of EasyBuild, EESSI, Spack and conda. Among their other software,
// a program that is named like a driver counts only if the rest of a compiler is installed with it.
// Any other folder that cannot be read is among the errors, since it may hide a compiler.
func Scan(ctx context.Context, dir string) (drivers []string, faults []error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, []error{err}
	}
	scan := scanner{seen: map[string]bool{}}
	level := []folder{{path: dir, resolved: dirs.Real(dir)}}
	for depth := 0; len(level) > 0 && depth <= maxScanDepth && ctx.Err() == nil; depth++ {
		var next []folder
		for _, one := range level {
			if len(scan.seen)+len(next) > maxScanFolders {
				err := fmt.Errorf("%s has more than %d folders that might hold compilers", dir, maxScanFolders)
				return nil, []error{hint.With(err, "name the folder that holds the installs, such as PREFIX/software")}
			}
			next = append(next, scan.visit(one, depth == 0)...)
		}
		level = linksLast(next)
	}
	return oneNameEach(scan.drivers), scan.faults
}

// folder is one that may hold compilers.
type folder struct {
	path, resolved string
	isLink         bool
	// other counts the folders since the scan entered what seems to be other software. It is 0 outside that.
	other int
}

// linksLast makes an install turn up under its own name first.
func linksLast(folders []folder) []folder {
	isLink := func(one folder) bool { return one.isLink }
	return append(lists.Without(folders, isLink), lists.Filter(folders, isLink)...)
}

type scanner struct {
	seen    map[string]bool
	drivers []string
	faults  []error
}

// visit collects a folder's compilers, and returns the folders below it that may hold more.
func (s *scanner) visit(dir folder, isTop bool) []folder {
	if s.seen[dir.resolved] {
		return nil
	}
	s.seen[dir.resolved] = true
	if filepath.Base(dir.path) == "bin" {
		s.collect(dir.path)
		return nil
	}
	children, err := subfolders(dir)
	// Sites keep licensed software from those who may not use it.
	if err != nil && dir.other == 0 {
		err = hint.With(err, "compilers in there were not checked; run as a user who can read it")
		s.faults = append(s.faults, err)
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(children, func(child folder) bool {
			return slices.Contains(names, filepath.Base(child.path))
		})
	}
	found := len(s.drivers)
	if has("bin") && (dir.other == 0 || holdsCompiler(dir.path)) {
		s.collect(filepath.Join(dir.path, "bin"))
	}
	hasCompiler := len(s.drivers) > found

	// The folder that the user named is a site, like /apps with a bin and a lib, unless it has compilers of its own.
	isPrefix := has("bin") && has("lib", "lib64", "libexec", "include") && (hasCompiler || !isTop)
	isPackage := has("conda-meta", ".spack") || isPrefix && (hasCompiler || has("easybuild"))
	if dir.other > 0 && (dir.other == maxOtherDepth || has("bin", "lib", "easybuild", ".spack") && !has("envs")) {
		return nil
	}
	amongOthers := isPrefix || has("GCCcore")
	var next []folder
	for _, child := range children {
		switch name := filepath.Base(child.path); {
		case holdsNoInstalls(name):
			continue
		case dir.other > 0:
			child.other = dir.other + 1
		case leadsToCompilers(name):
		case isPackage:
			continue
		case amongOthers || isSpackInstall(name):
			child.other = 1
		}
		next = append(next, child)
	}
	return next
}

func subfolders(dir folder) ([]folder, error) {
	children, err := os.ReadDir(dir.path)
	var folders []folder
	for _, child := range children {
		path := filepath.Join(dir.path, child.Name())
		switch {
		case child.IsDir():
			folders = append(folders, folder{path: path, resolved: filepath.Join(dir.resolved, child.Name())})
		case child.Type()&os.ModeSymlink != 0 && dirs.IsDir(path):
			folders = append(folders, folder{path: path, resolved: dirs.Real(path), isLink: true})
		}
	}
	return folders, err
}

// holdsCompiler reports whether a prefix has what stands behind the drivers of GCC, Clang, nvcc or NVHPC.
func holdsCompiler(prefix string) bool {
	parts := dirs.In(prefix,
		"libexec/gcc", "lib/gcc", "lib64/gcc", "lib/gcc-cross", "lib/clang", "lib64/clang", "nvvm", "bin/makelocalrc")
	return slices.ContainsFunc(parts, dirs.Exists)
}

func holdsNoInstalls(name string) bool {
	switch name {
	case "bin", "include", "share", "lib", "lib64", "libexec",
		"modules", "modulefiles", "sources", "build", "ebfiles_repo", "pkgs",
		"proc", "sys", "dev", "lost+found":
		return true
	}
	return name[0] == '.' && !strings.Contains(name, "conda")
}

// leadsToCompilers reports whether a name is that of a compiler, or of a level in a site's layout.
func leadsToCompilers(name string) bool {
	levels := []string{
		"envs", "opt", "software", "compilers", "compiler", "usr", "versions", "compat", "easybuild", "spack", "apps",
	}
	compilers := []string{
		"gcc*", "clang*", "llvm*", "cuda*", "nvhpc*", "nvidia*", "aocc*", "intel-compilers*", "intel-oneapi-compilers*",
		"*conda*", "*forge", "*forge2", "*forge3",
	}
	return slices.Contains(levels, name) || MatchAny(compilers, strings.ToLower(name))
}

// isSpackInstall recognises NAME-VERSION-HASH.
func isSpackInstall(name string) bool {
	hash := name[strings.LastIndexByte(name, '-')+1:]
	return len(hash) == 32 && strings.Trim(hash, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

func (s *scanner) collect(bin string) {
	programs, err := os.ReadDir(bin)
	if err != nil {
		s.faults = append(s.faults, err)
	}
	slices.SortStableFunc(programs, func(a, b os.DirEntry) int { return cmp.Compare(len(a.Name()), len(b.Name())) })
	for _, program := range programs {
		if path := filepath.Join(bin, program.Name()); isCDriver(program.Name()) && !IsLauncher(dirs.Real(path)) {
			s.drivers = append(s.drivers, path)
		}
	}
}

// isCDriver accepts gcc, gcc-12 and TRIPLE-gcc-12, but not gcc-ar, c99-gcc or the driver for offloading.
func isCDriver(name string) bool {
	driver, ok := DriverOf(name)
	namesInstall := driver.Language == registry.C || driver.Language == registry.CUDA
	return ok && driver.Family != "" && namesInstall && !strings.Contains(name, "-accel-")
}

// oneNameEach keeps, of the names for one driver, the first that is in the driver's own folder.
func oneNameEach(drivers []string) []string {
	chosen := map[string]string{}
	for _, driver := range drivers {
		resolved := dirs.Real(driver)
		isHome := func(name string) bool { return dirs.Real(filepath.Dir(name)) == filepath.Dir(resolved) }
		if earlier, seen := chosen[resolved]; !seen || !isHome(earlier) && isHome(driver) {
			chosen[resolved] = driver
		}
	}
	return slices.Sorted(maps.Values(chosen))
}
