package compiler

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Languages lists the languages that a build chooses a compiler for.
func Languages() []registry.Language {
	return []registry.Language{registry.C, registry.CXX, registry.Fortran, registry.CUDA}
}

// Variable returns the environment variable that names a language's compiler.
func Variable(language registry.Language) string {
	switch language {
	case registry.C:
		return "CC"
	case registry.CXX:
		return "CXX"
	case registry.Fortran:
		return "FC"
	case registry.CUDA:
		return "CUDACXX"
	}
	return ""
}

// Variables lists all those in which builds look for a compiler.
func Variables() []string {
	return []string{"CC", "CXX", "FC", "F77", "F90", "CUDACXX", "CUDAHOSTCXX", "NVCC_CCBIN", "MPICC", "MPICXX", "MPIFC"}
}

// Choice is a compiler that a build started now may use for a language.
type Choice struct {
	Language registry.Language
	Command  []string
	// Variable is the one that names it, or "" if it was found on PATH.
	Variable string
}

func (c Choice) family() registry.Family {
	driver, _ := DriverOf(c.Command[DriverIndex(c.Command)])
	return driver.Family
}

// InEnvironment returns the compilers that a build started now may use. A language has the one in its variable
// or, if that is not set, those with the usual names on PATH, since build systems differ in which they try first.
func InEnvironment() ([]Choice, error) {
	named, err := inVariables()
	if err != nil {
		return nil, err
	}
	choices := slices.Concat(named, onPath(named, registry.GCC, ""))
	// A build takes NVHPC only when told to, and the usual way to tell it is to load its module and set nothing.
	if len(named) == 0 {
		choices = append(choices, onPath(nil, registry.NVHPC)...)
	}
	if len(choices) == 0 {
		choices = onPath(nil, registry.Clang)
	}
	choices = append(choices, onPath(named, registry.NVCC)...)

	for i, choice := range choices {
		if choice.family() == registry.NVCC {
			choices[i].Command = slices.Concat(choice.Command, cudaHost(choice.Command))
		}
	}
	return choices, nil
}

func inVariables() ([]Choice, error) {
	var choices []Choice
	for _, language := range Languages() {
		variable := Variable(language)
		command, err := SplitVariable(os.Getenv(variable))
		if err != nil {
			return nil, fmt.Errorf("$%s: %w", variable, err)
		}
		if len(command) > 0 {
			choices = append(choices, Choice{Language: language, Command: command, Variable: variable})
		}
	}
	return choices, nil
}

// SplitVariable reads a value such as that of CC: a command in the shell's words, or a bare path with spaces in it.
func SplitVariable(value string) ([]string, error) {
	if isProgram(value) {
		return []string{value}, nil
	}
	return shell.Split(value)
}

// onPath finds the drivers of some families, for the languages that are not already named.
func onPath(named []Choice, families ...registry.Family) []Choice {
	var choices []Choice
	for _, driver := range drivers {
		isNamed := slices.ContainsFunc(named, func(choice Choice) bool { return choice.Language == driver.Language })
		if isNamed || driver.MPI || !slices.Contains(families, driver.Family) {
			continue
		}
		if _, err := (Finder{}).locate(driver.Name); err == nil {
			choices = append(choices, Choice{Language: driver.Language, Command: []string{driver.Name}})
		}
	}
	return choices
}

// cudaHost names the C++ compiler that builds pass to nvcc, unless its command or its own variables choose one.
func cudaHost(command []string) []string {
	flags := slices.Concat(strings.Fields(os.Getenv("NVCC_PREPEND_FLAGS")), command)
	if _, chosen := Parse(registry.NVCC, flags).Args.Last("-ccbin"); chosen || os.Getenv("NVCC_CCBIN") != "" {
		return nil
	}
	for _, variable := range []string{"CUDAHOSTCXX", "CXX"} {
		if host, err := (Finder{}).locate(os.Getenv(variable)); err == nil {
			return []string{"-ccbin", host}
		}
	}
	return nil
}

// Steering returns those of fixup's own NAME=value settings that can change what a compiler does, sorted.
func Steering() []string { return lists.Distinct(lists.Filter(os.Environ(), Steers)) }

// Steers reports whether a NAME=value setting can change what a compiler does.
func Steers(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	if strings.HasSuffix(name, "PATH") {
		return name != "MANPATH" && name != "MODULEPATH" && name != "PYTHONPATH"
	}
	prefixes := []string{
		"GCC", "EBROOTGCC", "LD", "GLIBC_", "GFORTRAN_", "NVCC_", "NVHPC", "CUDA", "CLANG_", "CCC_", "COLLECT_",
		"GNUTARGET", "TMPDIR", "CONDA_BUILD_SYSROOT", "MALLOC_",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// DependencyVariables lists those that make the preprocessor write to a file that they name.
// A compile that is not the user's own must not see them.
func DependencyVariables() []string { return []string{"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"} }
