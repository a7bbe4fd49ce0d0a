package compiler

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"fixup/internal/sys/dirs"
	"fixup/registry/version"
)

// This file finds the environment in which a site means a compiler to run: its module's, with its own binutils.

// inModules returns the compilers that some modules put on PATH.
func (f Finder) inModules(ctx context.Context, names []string) ([]candidate, error) {
	request := moduleLoad{names: names}
	modules, err := f.load(ctx, request)
	if err != nil {
		return nil, err
	}
	var found scanner
	for _, dir := range modules.Programs {
		if dirs.IsDir(dir) {
			found.collect(dir)
		}
	}
	var candidates []candidate
	for _, driver := range oneNameEach(found.drivers) {
		candidates = append(candidates, candidate{
			command: []string{driver},
			module:  strings.Join(names, " "),
			env:     f.withBinutils(ctx, installOf(driver), request, modules),
		})
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("the module %s puts no compiler on PATH", strings.Join(names, " "))
	}
	return candidates, nil
}

// inSite returns a driver with the environment of its module, if that can be found and loaded.
// Failing that, an install of EasyBuild's gets the search paths that its module would set.
func (f Finder) inSite(ctx context.Context, driver string) candidate {
	in := installOf(driver)
	found := candidate{command: []string{driver}, env: f.Env}
	if dir := f.moduleFolder(in); dir != "" {
		request := moduleLoad{names: []string{in.name + "/" + in.version}, use: dir, user: in.owner}
		modules, err := f.load(ctx, request)
		if err == nil && slices.ContainsFunc(modules.Programs, in.isBin) {
			found.module = request.names[0]
			found.env = f.withBinutils(ctx, in, request, modules)
			return found
		}
	}
	if in.name == "GCCcore" || in.name == "GCC" && dirs.IsDir(filepath.Join(in.prefix, "easybuild")) {
		found.env = Finder{Env: f.withPrefix(in.prefix)}.withPrefix(in.binutils())
	}
	return found
}

// install is the folder of a driver, taken to be NAME/VERSION as in a tree of modules.
type install struct {
	prefix, name, version string
	// owner is who its programs run as.
	owner *syscall.Credential
}

func installOf(driver string) install {
	prefix := dirs.Real(filepath.Dir(filepath.Dir(driver)))
	return install{
		prefix:  prefix,
		name:    filepath.Base(filepath.Dir(prefix)),
		version: filepath.Base(prefix),
		owner:   ownerOf(driver),
	}
}

func (in install) isBin(dir string) bool {
	return dirs.Real(dir) == dirs.Real(filepath.Join(in.prefix, "bin"))
}

// trusts reports whether a file is root's or the install's owner's. Root must not run another user's with it.
func (in install) trusts(path string) bool {
	other := ownerOf(path)
	return other == nil || in.owner != nil && other.Uid == in.owner.Uid
}

// moduleFolder returns the folder that has the install's modulefile: beside its tree, or on MODULEPATH.
func (f Finder) moduleFolder(in install) string {
	software := filepath.Dir(filepath.Dir(in.prefix))
	if filepath.Base(software) == "Core" {
		software = filepath.Dir(software)
	}
	var folders []string
	if filepath.Base(software) == "software" {
		folders = dirs.In(filepath.Dir(software), "modules/all", "modules/all/Core")
	}
	for _, dir := range append(folders, filepath.SplitList(f.getenv("MODULEPATH"))...) {
		for _, file := range dirs.In(filepath.Join(dir, in.name), in.version+".lua", in.version) {
			if dirs.IsFile(file) && filepath.IsAbs(dir) && in.trusts(file) {
				return dir
			}
		}
	}
	return ""
}

// withBinutils returns the environment of some modules, with the install's own binutils if they bring none.
// EasyBuild's GCCcore does not, though no build uses it without them.
func (f Finder) withBinutils(ctx context.Context, in install, request moduleLoad, modules loaded) []string {
	hasAssembler := func(dir string) bool { return isProgram(filepath.Join(dir, "as")) }
	if slices.ContainsFunc(modules.Programs, hasAssembler) {
		return modules.Env
	}
	inModule := Finder{Env: modules.Env}
	if name := in.binutilsModule(modules.Modules, filepath.SplitList(inModule.getenv("MODULEPATH"))); name != "" {
		request.names = append(slices.Clone(request.names), name)
		if both, err := f.load(ctx, request); err == nil {
			return both.Env
		}
	}
	return inModule.withPrefix(in.binutils())
}

// binutilsModule names the binutils that were built with the install. In a hierarchy they are in a folder that
// its module opened; in a flat tree their version ends with its name.
func (in install) binutilsModule(opened, all []string) string {
	files := in.matching(opened, "binutils/*")
	if len(files) == 0 {
		files = in.matching(all, "binutils/*"+in.suffix(), "binutils/*"+in.suffix()+".lua")
	}
	if len(files) == 0 {
		return ""
	}
	return "binutils/" + strings.TrimSuffix(filepath.Base(files[0]), ".lua")
}

// suffix is what EasyBuild adds to the version of all that is built with the install.
func (in install) suffix() string { return "-" + in.name + "-" + in.version }

// binutils returns the prefix of those that were built with the install or, failing that, of those that it was
// built with. It is "" if there are none.
func (in install) binutils() string {
	software := filepath.Dir(filepath.Dir(in.prefix))
	patterns := []string{"binutils/*" + in.suffix(), "../Compiler/" + in.name + "/" + in.version + "/binutils/*"}
	if release := in.builtWithBinutils(); release != "" {
		patterns = append(patterns, "binutils/"+release)
	}
	for _, pattern := range patterns {
		for _, prefix := range in.matching([]string{software}, pattern) {
			if assembler := filepath.Join(prefix, "bin", "as"); isProgram(assembler) && in.trusts(assembler) {
				return prefix
			}
		}
	}
	return ""
}

// builtWithBinutils returns the release that the install's easyconfig depends on, or "".
func (in install) builtWithBinutils() string {
	for _, easyconfig := range in.matching([]string{in.prefix}, "easybuild/*.eb") {
		text, _ := dirs.ReadFile(easyconfig, 1<<20) // one that cannot be read names none
		if found := regexp.MustCompile(`\(\s*['"]binutils['"],\s*['"]([\d.]+)['"]`).FindSubmatch(text); found != nil {
			return string(found[1])
		}
	}
	return ""
}

// matching returns the trusted paths in some folders that fit a pattern of Match in their last part.
// They have a release in their name, and the newest is first.
func (in install) matching(folders []string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		for _, dir := range folders {
			parent := filepath.Join(dir, filepath.Dir(pattern))
			children, _ := os.ReadDir(parent) // most trees have no such folder
			for _, child := range children {
				path := filepath.Join(parent, child.Name())
				if Match(filepath.Base(pattern), child.Name()) && releaseIn(path) != nil && in.trusts(path) {
					paths = append(paths, path)
				}
			}
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return releaseIn(b).Compare(releaseIn(a)) })
	return paths
}

func releaseIn(path string) version.Version { return version.Find(filepath.Base(path)) }

// withPrefix returns the finder's environment with a prefix's programs and libraries first. The prefix may be "".
func (f Finder) withPrefix(prefix string) []string {
	if prefix == "" {
		return f.Env
	}
	prepend := func(variable string, names ...string) string {
		folders := slices.Concat(dirs.In(prefix, names...), filepath.SplitList(f.getenv(variable)))
		return variable + "=" + strings.Join(folders, string(filepath.ListSeparator))
	}
	return slices.Concat(f.Env, []string{prepend("PATH", "bin"), prepend("LD_LIBRARY_PATH", "lib64", "lib")})
}
