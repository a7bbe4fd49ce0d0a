package triage

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// Command is a compiler call, as the user or a build gave it. Dir is absolute.
type Command struct {
	Dir   string
	Words []string
}

// compile is a Command made ready for trials.
type compile struct {
	compiler.Line
	// dir has no links in it.
	dir string
	// program is the compiler's path, and env the settings that the command gives it.
	program string
	env     []string
}

const usage = "give the one compiler call that fails, as in 'fixup triage -- gcc -O3 -c solver.c'; 'make V=1' shows it"

func (c Command) prepare() (*compile, error) {
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return nil, fmt.Errorf("the compile's folder: %w", err)
	}
	env, words := cutSettings(c.Words)
	words = compiler.WithoutLaunchers(words)
	if len(words) == 0 {
		return nil, hint.With(errors.New("there is no compile command"), usage)
	}
	program, err := proc.LookPath(dirs.Program(dir, words[0]))
	if err != nil {
		return nil, hint.With(fmt.Errorf("cannot run %s: %w", words[0], errors.Unwrap(err)), usage)
	}
	driver, _ := compiler.DriverOf(program)
	args, err := compiler.Expand(driver.Family, words[1:], dir)
	if err != nil {
		return nil, err
	}
	prepared := &compile{Line: compiler.Parse(driver.Family, args), dir: dir, program: program, env: env}
	return prepared, prepared.validate()
}

// cutSettings splits the NAME=value words, with or without env, from the front of a command.
func cutSettings(words []string) (settings, command []string) {
	for i, word := range words {
		name, _, found := strings.Cut(word, "=")
		switch {
		case word == "env":
		case found && name != "" && !strings.ContainsAny(name, "/- "):
			settings = append(settings, word)
		default:
			return settings, words[i:]
		}
	}
	return settings, nil
}

func (c *compile) validate() error {
	linksObjects := slices.ContainsFunc(c.Args.Only(compiler.Input), func(input compiler.Arg) bool {
		return slices.Contains([]string{".o", ".a", ".obj"}, filepath.Ext(input.Value))
	})
	// These would run their own compiles, whose outputs cannot be moved.
	builders := []string{"make", "gmake", "ninja", "cmake", "libtool", "sh", "bash"}
	switch {
	case slices.Contains(builders, filepath.Base(c.program)),
		c.Stage <= compiler.Preprocess,
		len(c.Sources) == 0 && !linksObjects:
		return hint.With(errors.New("the command is not a compiler call on a C, C++ or Fortran file"), usage)
	case c.Output == "" && c.compilesHeader():
		return hint.With(errors.New("the command would write a precompiled header beside its source"), "add -o FILE")
	case c.Args.Matches("-"):
		err := errors.New("the command reads its source from standard input, which cannot be repeated")
		return hint.With(err, "save the source to a file")
	}
	return nil
}

func (c *compile) compilesHeader() bool {
	isHeader := func(source compiler.Source) bool { return registry.LanguageOf(source.Path) == "" }
	if language, forced := c.Args.Last("-x"); forced {
		return strings.HasSuffix(language, "-header")
	}
	return slices.ContainsFunc(c.Sources, isHeader) && !c.reads(registry.Fortran)
}

// last is the option that fits a pattern and wins over the others that do, or "".
func (c *compile) last(pattern string) string {
	for _, arg := range slices.Backward(c.Args) {
		if arg.Matches(pattern) {
			return arg.String()
		}
	}
	return ""
}

func (c *compile) level() string { return cmp.Or(c.last("-O*"), "-O0") }

func (c *compile) reads(language registry.Language) bool {
	return slices.ContainsFunc(c.Sources, func(source compiler.Source) bool { return source.Language == language })
}

// language is the one whose driver the command needs. A C++ driver makes C++ of a C file.
func (c *compile) language() registry.Language {
	driver, _ := compiler.DriverOf(c.program)
	if len(c.Sources) == 0 || driver.Language == registry.CXX && c.reads(registry.C) {
		return cmp.Or(driver.Language, registry.C)
	}
	return c.Sources[0].Language
}

// locate makes a path absolute, and resolves the links that lead to its folder.
func (c *compile) locate(path string) string {
	if !filepath.IsAbs(path) {
		path = c.dir + "/" + path
	}
	dir, name := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}
