// Package compiler is fixup's one model of a compiler. It knows:
//
//   - which compilers there are: on PATH, in CC and its like, or under a folder (InEnvironment, Scan, Finder.Resolve);
//   - what a command really runs, and how that is installed (Finder.Identify, Compiler);
//   - what a command line means (Expand, Parse), and which lines a build has (ReadDatabase);
//   - when a compiler failed only because its machine ran short (ShortageIn).
//
// It knows nothing about bugs.
package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fixup/internal/sys/dirs"
	"fixup/registry"
	"fixup/registry/version"
)

// Compiler is one real compiler, with all its front ends.
type Compiler struct {
	// Path is the compiler as the user would name it, behind any ccache or MPI wrapper.
	Path    string
	Family  registry.Family
	Version version.Version
	// Vendor is the packager's label, such as "Debian 12.2.0-14".
	Vendor string
	Triple string
	Arch   registry.Arch
	// Configuration is how a GCC was built. It is empty for other families.
	Configuration Configuration

	// Drivers are the programs for each language that has one. Args go first on each of their lines.
	Drivers map[registry.Language]string
	Args    []string
	// Implied are the flags that Args, a specs file or a wrapper script add to every compile.
	Implied []string
	// Wrapped is set when Path is a script around the compiler, which may act on anything.
	Wrapped bool
	// Inner is the driver behind such a script, where the compiler says which; otherwise it is Path.
	Inner string
	// Specs are the specs files that GCC reads, or the configuration files that Clang does.
	Specs []string
	// Env are the NAME=value settings that it was found under, and that it needs whenever it runs.
	Env []string
	// Module names the modules that Env came from, if any did.
	Module string
	// Host is the compiler that nvcc hands host code to.
	Host *Compiler
	// Owner is who its programs run as; nil means the user.
	Owner *syscall.Credential

	// Prefix is the folder that it is installed in.
	Prefix string
	// LibDir is GCC's lib/gcc/TRIPLE/VERSION.
	LibDir string
	// ToolDir is the folder of cc1, or of its like in another family.
	ToolDir string
	Sysroot string
	// Includes are the folders searched for <headers>, in order. Absent ones would be, if they existed.
	Includes       map[registry.Language][]string
	AbsentIncludes []string
	// Files are the programs, settings and folders that decide how it behaves, headers aside.
	Files []string
}

// Configuration is what "gcc -v" says of how GCC was built.
type Configuration struct {
	// Line is the text after "Configured with:", exactly.
	Line string
	// Options are the arguments of its configure script, unquoted. They may name folders that no longer exist.
	Options []string
	// LTOCompression lists the algorithms that lto1 reads. GCC before release 10 does not say.
	LTOCompression []string
}

// Title names the compiler for people.
func (c *Compiler) Title() string {
	title := c.Family.Title() + " " + c.Version.String()
	if c.Vendor != "" {
		title += " (" + c.Vendor + ")"
	}
	if c.Host != nil {
		return title + " with " + c.Host.Family.Title() + " " + c.Host.Version.String()
	}
	return title + " for " + string(c.Arch)
}

// Identity is equal for two names of one compiler.
func (c *Compiler) Identity() string {
	flags := Parse(c.Family, c.Implied).Args.Without(Standard).Words()
	identity := fmt.Sprintf("%s %s %s %q %q %q", c.Family, c.Version, c.Triple, c.ToolDir, c.Sysroot, flags)
	if c.Host != nil {
		identity += c.Host.Identity()
	}
	return identity
}

// Getenv returns a variable of the compiler's environment.
func (c *Compiler) Getenv(name string) string { return Finder{Env: c.Env}.getenv(name) }

// Cacheable reports whether Files covers all that can change the compiler's behaviour.
func (c *Compiler) Cacheable() bool {
	if c.Wrapped || Parse(c.Family, c.Args).Args.NameHiddenFiles() {
		return false
	}
	return c.Host == nil || c.Host.Cacheable()
}

// Driver returns the command that compiles a language. Without a driver of its own,
// a language goes to the compiler as named, which picks the front end by the file's ending.
func (c *Compiler) Driver(language registry.Language) []string {
	program, ok := c.Drivers[language]
	if !ok {
		program = c.Path
	}
	args := Parse(c.Family, c.Args).Args.Filter(func(arg Arg) bool {
		return arg.Name != "-std" || language == registry.CUDA || language == languageOfStandard(arg.Value)
	})
	return append([]string{program}, args.Words()...)
}

func languageOfStandard(standard string) registry.Language {
	switch {
	case strings.Contains(standard, "++"):
		return registry.CXX
	case strings.HasPrefix(standard, "f"), standard == "legacy", standard == "gnu":
		return registry.Fortran
	}
	return registry.C
}

// ProperNames lists GCC's compilers proper: the programs that its drivers run to turn source into assembly.
func ProperNames() []string { return []string{"cc1", "cc1plus", "f951", "lto1"} }

// ProperFor names GCC's compiler proper for a language, or is "" if it has none.
func ProperFor(language registry.Language) string {
	switch language {
	case registry.C:
		return "cc1"
	case registry.CXX:
		return "cc1plus"
	case registry.Fortran:
		return "f951"
	default:
		return ""
	}
}

// Proper returns the path of one of ProperNames, or "" if the install does not have it.
func (c *Compiler) Proper(name string) string {
	path := filepath.Join(c.ToolDir, name)
	if c.Family != registry.GCC || !isProgram(path) {
		return ""
	}
	return path
}

// RealPaths are the places by which a waiver can name the compiler.
func (c *Compiler) RealPaths() []string {
	paths := []string{dirs.Real(c.Path), c.Prefix}
	for _, driver := range c.Drivers {
		paths = append(paths, dirs.Real(driver))
	}
	return paths
}

// InstallTarget is what to give apply so that it means this compiler: the prefix, unless that holds others.
func (c *Compiler) InstallTarget() string {
	releases, _ := filepath.Glob(filepath.Join(c.LibDir, "..", "..", "*", "*", "include"))
	if c.IsSystem() || len(releases) > 1 {
		return c.Path
	}
	return c.Prefix
}

// IsSystem reports whether the operating system's packages own the compiler.
func (c *Compiler) IsSystem() bool {
	return slices.Contains([]string{"/", "/usr"}, c.Prefix) || MatchAny([]string{"/usr/lib/*", "/opt/rh/*"}, c.Prefix)
}

// BuiltByEasyBuild reports whether the install carries EasyBuild's records.
func (c *Compiler) BuiltByEasyBuild() bool { return dirs.Exists(filepath.Join(c.Prefix, "easybuild")) }

// IsUnloadedModule reports whether the compiler is a module whose environment is not the one that it runs in.
func (c *Compiler) IsUnloadedModule() bool {
	return c.BuiltByEasyBuild() && dirs.Real(c.Getenv(loadedModule)) != c.Prefix
}

// LoadedModule returns the prefix of the loaded GCCcore, or "".
func LoadedModule() string { return os.Getenv(loadedModule) }

const loadedModule = "EBROOTGCCCORE"
