package compiler

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// describeGNULike reads GCC, or a compiler that takes its options, from what it says while preprocessing nothing.
func (f Finder) describeGNULike(ctx context.Context, cc *Compiler) error {
	queries := [][]string{
		append(cc.Driver(registry.C), "-v", "-E", "-x", "c", os.DevNull),
		append(cc.Driver(registry.CXX), "-v", "-E", "-x", "c++", os.DevNull),
		append(cc.Driver(registry.C), "-print-prog-name=as"),
		append(cc.Driver(registry.C), "-print-prog-name=ld"),
	}
	answers, err := f.askAll(ctx, queries)
	if err != nil {
		return err
	}
	c := readVerbose(answers[0].Output())
	cxx := readVerbose(answers[1].Output())
	switch {
	case c.family == "" && c.triple == "":
		return Unknown(cc.Path)
	case !answers[0].OK() || c.version == nil || c.frontEnd == "":
		return Broken(shell.Join(queries[0]...), answers[0])
	}

	cc.Family = c.family
	cc.Version = c.version
	cc.Vendor = c.vendor
	cc.Triple = c.triple
	cc.Arch = registry.ArchOf(c.triple)
	cc.ToolDir = filepath.Dir(dirs.Real(c.frontEnd))
	cc.Prefix = prefixOf(cc)
	cc.Sysroot = c.sysroot
	cc.Specs = c.settingsFiles
	cc.Includes = map[registry.Language][]string{registry.C: c.includes, registry.CXX: cxx.includes}
	cc.AbsentIncludes = slices.Concat(c.absentIncludes, cxx.absentIncludes)
	cc.Implied = impliedFlags(cc.Family, cc.Args)
	if cc.Family == registry.GCC {
		if err := f.describeGCC(ctx, cc, c); err != nil {
			return err
		}
	} else if cc.Wrapped {
		cc.Inner = c.frontEnd
	}
	// The script beside a script may be for another compiler.
	if !cc.Wrapped {
		cc.Drivers = siblings(dirs.Real(cc.Path), cc.Family)
	}
	cc.Files = slices.Concat(
		c.settingsFiles, c.linkedDirs, cxx.linkedDirs,
		dirs.In(cc.ToolDir, append(ProperNames(), ".", "collect2")...),
		dirs.In(cc.LibDir, ".", "specs", "../specs", "../../specs", "include-fixed"),
		f.systemFiles(c, answers[2:]),
	)
	return nil
}

// describeGCC adds what only GCC says of itself.
func (f Finder) describeGCC(ctx context.Context, cc *Compiler, v verboseOutput) error {
	inner, _ := f.locate(v.driver) // a driver that cannot be found is not this one
	if dirs.Real(inner) != dirs.Real(cc.Path) {
		cc.Wrapped = true
		cc.Inner = cmp.Or(inner, cc.Path)
	}
	cc.LibDir = v.libDir()
	cc.Configuration = v.configuration
	cc.Implied = impliedFlags(cc.Family, v.options)
	if len(v.settingsFiles) == 0 {
		return nil
	}

	// A spec such as *cc1: adds flags that the driver does not count among its own.
	plan, err := f.ask(ctx, append(cc.Driver(registry.C), "-###", "-S", "-x", "c", os.DevNull)...)
	if err != nil {
		return err
	}
	unlisted := frontEndArgs(plan.Output()).Only(CodeGen).Filter(func(arg Arg) bool {
		return !slices.Contains(cc.Implied, arg.Words[0])
	})
	cc.Implied = slices.Concat(unlisted.Words(), cc.Implied)
	return nil
}

// frontEndArgs returns the arguments of the first step in what "-###" prints.
func frontEndArgs(plan string) Args {
	for line := range strings.Lines(plan) {
		if words, err := shell.Split(line); err == nil && len(words) > 1 && line[0] == ' ' {
			return Parse(registry.GCC, words[1:]).Args
		}
	}
	return nil
}

func (f Finder) askAll(ctx context.Context, queries [][]string) ([]proc.Result, error) {
	answers := make([]proc.Result, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	for i, query := range queries {
		group.Go(func() (err error) {
			answers[i], err = f.ask(ctx, query...)
			return err
		})
	}
	return answers, group.Wait()
}

// prefixOf goes up from GCC's own folders, since the driver may be a link or a script anywhere.
func prefixOf(cc *Compiler) string {
	if cc.Family == registry.GCC {
		for dir := cc.ToolDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			lib, name := filepath.Dir(dir), filepath.Base(dir)
			if (name == "gcc" || name == "gcc-cross") && strings.HasPrefix(filepath.Base(lib), "lib") {
				return filepath.Dir(lib)
			}
		}
	}
	return filepath.Dir(cc.ToolDir)
}

// impliedFlags drops what differs between gcc, g++ and gfortran, and what fixup's own query added.
func impliedFlags(family registry.Family, words []string) []string {
	return Parse(family, words).Args.Filter(func(arg Arg) bool {
		switch arg.Role {
		case CodeGen, Standard, Macro, Warning, Toolchain:
			return true
		default:
			return arg.Name == "-include" || arg.Name == "-fuse-ld"
		}
	}).Words()
}

var runtimeLibraries = []string{
	"libc.so.6", "libm.so.6", "libstdc++.so", "libstdc++.so.6", "libgcc_s.so.1", "libgcc.a", "crtfastmath.o",
}

// systemFiles lists the programs that -print-prog-name gave, the run-time libraries,
// and every folder where another could turn up.
func (f Finder) systemFiles(v verboseOutput, programNames []proc.Result) []string {
	libraryDirs := slices.Concat(v.searchDirs, filepath.SplitList(f.getenv("LD_LIBRARY_PATH")))
	files := slices.Concat([]string{"/etc/ld.so.cache", v.frontEnd}, libraryDirs, filepath.SplitList(f.getenv("PATH")))
	for _, answer := range programNames {
		if path, ok := f.lookPath(strings.TrimSpace(string(answer.Stdout))); ok {
			files = append(files, path)
		}
	}
	for _, dir := range libraryDirs {
		// One library is often reached through many folders.
		files = append(files, lists.Filter(dirs.In(dirs.Real(dir), runtimeLibraries...), dirs.Exists)...)
	}
	// Probes run in a folder of their own, where a relative path finds nothing.
	return lists.Distinct(lists.Filter(files, filepath.IsAbs))
}
