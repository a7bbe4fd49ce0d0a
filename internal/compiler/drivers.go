package compiler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Driver is what a compiler's name says about it. Only Finder.Identify can say what the program really is.
type Driver struct {
	// Name has no target before it and no version after it, as in "g++".
	Name string
	// Family is empty for a name that any compiler may have, such as cc or mpicc.
	Family   registry.Family
	Language registry.Language
	// MPI is set for a wrapper that adds an MPI library's flags.
	MPI bool
}

// drivers is every name by which a build calls a compiler. A family's usual names come before its others.
var drivers = []Driver{
	{Name: "gcc", Family: registry.GCC, Language: registry.C},
	{Name: "g++", Family: registry.GCC, Language: registry.CXX},
	{Name: "gfortran", Family: registry.GCC, Language: registry.Fortran},
	{Name: "clang", Family: registry.Clang, Language: registry.C},
	{Name: "clang++", Family: registry.Clang, Language: registry.CXX},
	{Name: "nvcc", Family: registry.NVCC, Language: registry.CUDA},
	{Name: "nvc", Family: registry.NVHPC, Language: registry.C},
	{Name: "nvc++", Family: registry.NVHPC, Language: registry.CXX},
	{Name: "nvfortran", Family: registry.NVHPC, Language: registry.Fortran},
	{Name: "pgcc", Family: registry.NVHPC, Language: registry.C},
	{Name: "pgc++", Family: registry.NVHPC, Language: registry.CXX},
	{Name: "pgfortran", Family: registry.NVHPC, Language: registry.Fortran},
	{Name: "icx", Family: registry.OneAPI, Language: registry.C},
	{Name: "icpx", Family: registry.OneAPI, Language: registry.CXX},
	{Name: "cc", Language: registry.C},
	{Name: "c++", Language: registry.CXX},
	{Name: "f95", Language: registry.Fortran},
	{Name: "f77", Language: registry.Fortran},
	{Name: "mpicc", Language: registry.C, MPI: true},
	{Name: "mpicxx", Language: registry.CXX, MPI: true},
	{Name: "mpic++", Language: registry.CXX, MPI: true},
	{Name: "mpiCC", Language: registry.CXX, MPI: true},
	{Name: "mpifort", Language: registry.Fortran, MPI: true},
	{Name: "mpif90", Language: registry.Fortran, MPI: true},
	{Name: "mpif77", Language: registry.Fortran, MPI: true},
}

// DriverOf goes by a program's base name. It accepts gcc, g++-12, TRIPLE-gfortran and mpicc,
// but not gcc-ar or c99-gcc.
func DriverOf(path string) (Driver, bool) {
	name := filepath.Base(path)
	for _, driver := range drivers {
		if _, _, ok := driver.cut(name); ok {
			return driver, true
		}
	}
	return Driver{}, false
}

// cut returns the target and version around the driver's name, as "x86_64-linux-gnu-" and "-12".
func (d Driver) cut(name string) (target, version string, ok bool) {
	at := strings.LastIndex(name, d.Name)
	if at < 0 {
		return "", "", false
	}
	target, version = name[:at], name[at+len(d.Name):]
	isTarget := target == "" || strings.HasSuffix(target, "-") && strings.Count(target, "-") > 1
	isVersion := strings.Trim(version, "-.0123456789") == ""
	return target, version, isTarget && isVersion
}

// IsDriver reports whether DriverOf knows the name.
func IsDriver(path string) bool {
	_, ok := DriverOf(path)
	return ok
}

// DriversIn lists the names in a folder that are those of compilers, sorted.
func DriversIn(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // what cannot be listed is left out
	return lists.Distinct(lists.Filter(names, IsDriver))
}

// DriverIndex returns which word of a command such as "ccache gcc -m32" is the compiler.
// If no word has a driver's name, a second word that is no option is taken to follow a launcher.
func DriverIndex(command []string) int {
	if at := slices.IndexFunc(command, IsDriver); at >= 0 {
		return at
	}
	if len(command) > 1 && !strings.HasPrefix(command[1], "-") {
		return 1
	}
	return 0
}

// siblings finds the drivers beside one, such as x86_64-linux-gnu-g++-12 beside x86_64-linux-gnu-gcc-12.
func siblings(path string, family registry.Family) map[registry.Language]string {
	found := map[registry.Language]string{}
	dir, name := filepath.Split(path)
	// A builder may add any suffix, as in gcc-mp-12, so the name is not held to DriverOf's rule.
	parts := strings.Split(name, "-")
	for at, part := range parts {
		named, ok := DriverOf(part)
		// GCC installs c++ as a second copy of g++, and conda names that one in CXX.
		if named.Family == "" && !named.MPI && family == registry.GCC {
			named.Family = family
		}
		if !ok || named.Family == "" {
			continue
		}
		for _, driver := range drivers {
			if driver.Family != named.Family || found[driver.Language] != "" {
				continue
			}
			parts[at] = driver.Name
			if sibling := dir + strings.Join(parts, "-"); isProgram(sibling) && !IsLauncher(dirs.Real(sibling)) {
				found[driver.Language] = sibling
			}
		}
		break
	}
	return found
}

// IsLauncher reports whether a program only passes its arguments on to a compiler, as ccache does.
func IsLauncher(path string) bool {
	return slices.Contains([]string{"ccache", "sccache", "distcc", "icecc", "fixup"}, filepath.Base(path))
}

// WithoutLaunchers drops ccache and its like from the front of a command.
func WithoutLaunchers(command []string) []string {
	for len(command) > 1 && IsLauncher(command[0]) {
		command = command[1:]
	}
	return command
}

// maxWrappers bounds a chain of wrappers that name each other.
const maxWrappers = 8

// Unwrap returns the command with the compiler that is behind any launchers, links to launchers and MPI wrappers.
// Its first word is an absolute path. The flags that an MPI wrapper adds are not in it.
func (f Finder) Unwrap(ctx context.Context, command []string) ([]string, error) {
	for range maxWrappers {
		command = WithoutLaunchers(command)
		program, err := f.locate(command[0])
		if err != nil {
			return nil, err
		}
		inner, _ := f.MPICommand(ctx, program)
		if len(inner) == 0 {
			return append([]string{program}, command[1:]...), nil
		}
		command = slices.Concat(inner, command[1:])
	}
	return nil, fmt.Errorf("%s is behind more than %d wrappers", command[0], maxWrappers)
}

// MPICommand returns the compiler that an MPI wrapper runs, and the flags that it adds.
// Both are empty for any other program, and for a wrapper that does not know -show.
func (f Finder) MPICommand(ctx context.Context, program string) (compiler, flags []string) {
	// Open MPI, MPICH and Intel MPI have more wrappers than drivers lists, and all are named so.
	if !strings.HasPrefix(filepath.Base(program), "mpi") {
		return nil, nil
	}
	shown, err := f.ask(ctx, program, "-show")
	text := strings.TrimSpace(string(shown.Stdout))
	if err != nil || !shown.OK() || strings.Contains(text, "\n") {
		return nil, nil
	}
	words, _ := shell.Split(text) // what cannot be split is no command
	for i, word := range words {
		if strings.HasPrefix(word, "-") {
			return words[:i], words[i:]
		}
	}
	return words, nil
}

// locate finds a program. For a link to a launcher it finds what the launcher would: the next of that name on PATH.
func (f Finder) locate(name string) (string, error) {
	path, ok := f.lookPath(name)
	if !ok {
		return "", hint.With(notRunnable(name), "give a compiler's name or path, an install prefix, or a source tree")
	}
	launcher := dirs.Real(path)
	if !IsLauncher(launcher) {
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(f.getenv("PATH")) {
		next := filepath.Join(dir, filepath.Base(name))
		if filepath.IsAbs(dir) && isProgram(next) && !IsLauncher(dirs.Real(next)) {
			return next, nil
		}
	}
	err := fmt.Errorf("%s is %s, with no compiler of that name behind it on PATH", path, filepath.Base(launcher))
	return "", hint.With(err, "name the real compiler, or load its module")
}

// lookPath finds a program as a shell would under the finder's environment.
func (f Finder) lookPath(name string) (path string, ok bool) {
	if strings.Contains(name, "/") {
		path, err := proc.LookPath(name)
		return path, err == nil
	}
	for _, dir := range filepath.SplitList(f.getenv("PATH")) {
		if path, err := proc.LookPath(cmp.Or(dir, ".") + "/" + name); err == nil {
			return filepath.Clean(path), true
		}
	}
	return "", false
}

func notRunnable(name string) error {
	switch {
	case dirs.Exists(name):
		return fmt.Errorf("%s is not a program that you can run", name)
	case strings.Contains(name, "/"):
		return fmt.Errorf("%s does not exist", name)
	}
	return fmt.Errorf("there is no %s on PATH, nor a folder of that name", name)
}
