package compiler

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/version"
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

// verboseOutput is what "-v -E" prints.
type verboseOutput struct {
	family        registry.Family
	version       version.Version
	vendor        string
	triple        string
	configuration Configuration

	// driver is the GCC driver that really ran, and options is its whole line.
	driver   string
	options  []string
	frontEnd string
	sysroot  string

	includes, absentIncludes []string
	// linkedDirs are include folders as the compiler spells them, through links that may come to lead elsewhere.
	linkedDirs []string
	// searchDirs are searched for programs and libraries.
	searchDirs []string
	// settingsFiles are GCC's specs files, or Clang's configuration files.
	settingsFiles []string
}

func readVerbose(output string) verboseOutput {
	var v verboseOutput
	inSearchList := false
	for line := range strings.SplitSeq(output, "\n") {
		switch {
		case strings.HasPrefix(line, "#include <...>"):
			inSearchList = true
		case line == "End of search list.":
			inSearchList = false
		case inSearchList:
			v.includes = append(v.includes, v.resolve(strings.TrimPrefix(line, " ")))
		case v.frontEnd == "" && Match(" * -E *", line):
			v.readFrontEndCall(line)
		default:
			v.readLabelled(line)
			if v.version == nil {
				v.readBanner(line)
			}
		}
	}
	return v
}

func (v *verboseOutput) resolve(dir string) string {
	resolved := dirs.Real(dir)
	if resolved != dir {
		v.linkedDirs = append(v.linkedDirs, dir)
	}
	return resolved
}

// readFrontEndCall reads a command line that Clang quotes and GCC does not, though its paths may hold spaces.
func (v *verboseOutput) readFrontEndCall(line string) {
	if words, err := shell.Split(line); err == nil && strings.HasPrefix(line, ` "`) {
		v.frontEnd = words[0]
		return
	}
	v.frontEnd, _, _ = strings.Cut(line[1:], " -E ")
	sysroot := regexp.MustCompile(` -isysroot (.*?) (?:/dev/null|-[DUI] |-isystem |-include )`)
	if found := sysroot.FindStringSubmatch(line); found != nil {
		v.sysroot = dirs.Real(found[1])
	}
}

func (v *verboseOutput) readBanner(line string) {
	if release, ok := strings.CutPrefix(line, "gcc version "); ok {
		v.family = registry.GCC
		v.version = version.Find(release)
		v.vendor = gccVendor(release)
	} else if vendor, release, ok := strings.Cut(line, "clang version "); ok {
		v.family = registry.Clang
		v.version = version.Find(release)
		v.vendor = strings.TrimSpace(vendor)
	} else if strings.Contains(line, "oneAPI") {
		v.family = registry.OneAPI
		v.version = version.Find(line)
	}
}

// gccVendor reads "8.5.0 20210514 (Red Hat 8.5.0-22) (GCC)". A plain "(GCC)" is no vendor.
func gccVendor(release string) string {
	release = strings.TrimSuffix(strings.TrimSpace(release), " (GCC)")
	_, vendor, _ := strings.Cut(release, "(")
	return strings.TrimSuffix(vendor, ")")
}

func (v *verboseOutput) readLabelled(line string) {
	switch label, rest := cutLabel(line); label {
	case "Target":
		v.triple = rest
	case "Configured with":
		v.configuration.Line = rest
		v.configuration.Options = configureOptions(rest)
	case "Supported LTO compression algorithms":
		v.configuration.LTOCompression = strings.Fields(rest)
	case "COLLECT_GCC":
		v.driver = rest
	case "COLLECT_GCC_OPTIONS":
		v.options, _ = shell.Split(rest) // GCC quotes every word
	case "COMPILER_PATH", "LIBRARY_PATH", "Selected GCC installation":
		v.searchDirs = append(v.searchDirs, filepath.SplitList(rest)...)
	case readingSpecs, "Configuration file":
		v.settingsFiles = append(v.settingsFiles, rest)
	case ignoringDir:
		v.absentIncludes = append(v.absentIncludes, v.resolve(strings.Trim(rest, `"`)))
	}
}

// The labels that end in neither a colon nor an equals sign.
const (
	readingSpecs = "Reading specs from "
	ignoringDir  = "ignoring nonexistent directory "
)

func cutLabel(line string) (label, rest string) {
	for _, label := range []string{readingSpecs, ignoringDir} {
		if rest, ok := strings.CutPrefix(line, label); ok {
			return label, rest
		}
	}
	end := strings.IndexAny(line, ":=")
	if end < 0 {
		return "", line
	}
	return line[:end], strings.TrimPrefix(line[end+1:], " ")
}

// configureOptions returns the arguments of the last configure command. GCC lists each one that its tree has seen.
func configureOptions(commands string) []string {
	all := strings.Split(commands, " : (reconfigured) ")
	last := all[len(all)-1]
	words, err := shell.Split(last)
	if err != nil {
		words = strings.Fields(last)
	}
	if len(words) == 0 {
		return nil
	}
	return words[1:]
}

// libDir is above GCC's own headers. CPATH may put another GCC's first, so the version must match too.
func (v *verboseOutput) libDir() string {
	for _, dir := range slices.Backward(v.includes) {
		parent := filepath.Dir(dir)
		ofThisRelease := strings.HasPrefix(v.version.String(), filepath.Base(parent))
		if ofThisRelease && filepath.Base(dir) == "include" && dirs.Exists(filepath.Join(dir, "stdarg.h")) {
			return parent
		}
	}
	return ""
}

// Macros has the value of each predefined macro.
type Macros map[string]string

// ReadMacros reads what "-dM -E" prints. It returns nil if that defines nothing.
func ReadMacros(output string) Macros {
	macros := Macros{}
	for line := range strings.Lines(output) {
		if definition, ok := strings.CutPrefix(line, "#define "); ok {
			name, value, _ := strings.Cut(strings.TrimSpace(definition), " ")
			macros[name] = value
		}
	}
	if len(macros) == 0 {
		return nil
	}
	return macros
}

// IsSet reports whether a macro is defined, and not as 0.
func (m Macros) IsSet(name string) bool {
	value, defined := m[name]
	return defined && value != "0"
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
		for _, library := range dirs.In(dirs.Real(dir), runtimeLibraries...) {
			if dirs.Exists(library) {
				files = append(files, library)
			}
		}
	}
	// Probes run in a folder of their own, where a relative path finds nothing.
	files = slices.DeleteFunc(files, func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(files)
	return slices.Compact(files)
}
