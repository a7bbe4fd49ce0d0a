// Package builddir recognises a folder in which software is built, and knows what is in it: the compilers that it
// has recorded, one file's compile, and which objects were compiled without the overrides.
package builddir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
)

// System is what builds in a folder.
type System string

// The build systems. Meson's folders are Ninja's.
const (
	CMake     System = "cmake"
	Ninja     System = "ninja"
	Autotools System = "autotools"
	Make      System = "make"
)

// Folder is the top of a build. Its zero value stands for one that is not known.
type Folder struct {
	System System
	Path   string
}

// At returns the build whose files are in dir itself.
func At(dir string) (Folder, bool) {
	for _, marker := range []struct {
		file   string
		system System
	}{
		{"CMakeCache.txt", CMake}, {"build.ninja", Ninja}, {"config.status", Autotools},
		{"GNUmakefile", Make}, {"makefile", Make}, {"Makefile", Make},
	} {
		if dirs.Exists(filepath.Join(dir, marker.file)) {
			return Folder{marker.system, dir}, true
		}
	}
	return Folder{}, false
}

// Around returns the build of which a compile in dir is a part: the nearest configured folder above it or,
// without one, the outermost makefile in the current folder.
func Around(dir string) Folder {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Folder{}
	}
	var found Folder
	for ; dir != "/"; dir = filepath.Dir(dir) {
		folder, ok := At(Shorten(dir))
		switch {
		case !ok:
		case folder.System != Make:
			return folder
		case found.System == "" || !filepath.IsAbs(folder.Path):
			found = folder
		}
	}
	return found
}

// Shorten makes a path that is inside the current folder relative to it.
func Shorten(path string) string {
	here, err := os.Getwd()
	if err != nil {
		return path
	}
	if relative, ok := dirs.Inside(here, path); ok {
		return relative
	}
	return path
}

// maxChoices is how many of a file's commands an error lists.
const maxChoices = 5

// Compile finds the one command that compiles a source, or makes an object, in a compile_commands.json.
// The database is as for [compiler.FindDatabase].
func Compile(database, file string) (compiler.Command, error) {
	const otherwise = "or give the whole command after '--'"
	database, err := compiler.FindDatabase(database)
	if err != nil {
		return compiler.Command{}, hint.With(err, "name it with -p, "+otherwise)
	}
	matches, err := commandsFor(database, file)
	if err != nil {
		return compiler.Command{}, err
	}
	describe := func(command compiler.Command) string {
		return "in " + command.Dir + ": " + shell.Join(command.Words...)
	}
	choices := lists.Distinct(lists.Map(matches, describe))
	switch len(choices) {
	case 0:
		err := fmt.Errorf("%s has no command for %s", database, file)
		return compiler.Command{}, hint.With(err, "give the source's path, "+otherwise)
	case 1:
		return matches[0], nil
	}
	err = fmt.Errorf("%s has %d commands for %s", database, len(choices), file)
	choices = choices[:min(len(choices), maxChoices)]
	return compiler.Command{}, hint.With(err, append(choices, "name the object file, "+otherwise)...)
}

// commandsFor prefers the commands for that very file to those whose path only ends alike.
func commandsFor(database, file string) ([]compiler.Command, error) {
	wanted, _ := os.Stat(file) // an object that failed to build is not there
	var exact, alike []compiler.Command
	for command, err := range compiler.ReadDatabase(database) {
		if err != nil {
			return nil, err
		}
		for _, path := range []string{command.File, command.Output} {
			if filepath.Base(path) != filepath.Base(file) {
				continue
			}
			if info, err := os.Stat(path); err == nil && os.SameFile(info, wanted) {
				exact = append(exact, command)
			} else if strings.HasSuffix(path, filepath.Join("/", file)) {
				alike = append(alike, command)
			}
		}
	}
	if len(exact) > 0 {
		return exact, nil
	}
	return alike, nil
}
