package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fixup/internal/sys/cache"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
)

// moduleCommand returns the program behind the shell function "module", of Lmod or Environment Modules, or "".
func (f Finder) moduleCommand() string {
	candidates := slices.Concat(
		[]string{f.getenv("LMOD_CMD"), f.getenv("MODULES_CMD")},
		dirs.In(f.getenv("MODULESHOME"), "libexec/lmod", "libexec/modulecmd.tcl"),
		[]string{"modulecmd", "/usr/share/lmod/lmod/libexec/lmod"},
	)
	for _, candidate := range candidates {
		if path, ok := f.lookPath(candidate); ok && candidate != "" {
			return path
		}
	}
	return ""
}

// moduleLoad is a request to load some modules in a shell of their own.
type moduleLoad struct {
	names []string
	// use is a folder of modulefiles to search first, or "".
	use string
	// user is who runs the modulefiles; nil means the user.
	user *syscall.Credential
}

// loaded is what loading some modules did.
type loaded struct {
	// Env has each variable that is no longer as in fixup's own environment. One that was unset is empty.
	Env []string
	// Programs and Modules are the folders that were added to PATH and to MODULEPATH.
	Programs, Modules []string
}

// loadScript prints the environment at the start, once the modules are out of the way, and once they are loaded.
// Its arguments are the module command, how to clear the way, a folder to use, and the names.
const loadScript = `command=$1 clear=$2 use=$3; shift 3
module() { code=$("$command" sh "$@") && eval "$code" >&2; }
show() { /usr/bin/env -0; printf '\0'; }
show
if [ "$clear" = purge ]; then module purge; else module unload "$@"; fi 2>/dev/null
if [ -n "$use" ]; then module use "$use"; fi
show
module load "$@" && show`

// load starts from no modules, so that the user's own do not count. Where a module can be found
// only through one that is loaded, as in a hierarchy, those stay.
func (f Finder) load(ctx context.Context, request moduleLoad) (loaded, error) {
	command := f.moduleCommand()
	if command == "" {
		return loaded{}, errors.New("neither Lmod nor Environment Modules is set up here")
	}
	// A modulefile may read any variable.
	key := slices.Concat([]string{command, request.use}, request.names, settingsOf(variablesIn(os.Environ())), f.Env)
	slot := cache.For[loaded](f.Cache, key...)
	if cached, ok := slot.Get(); ok {
		return cached, nil
	}
	stages, err := f.runLoad(ctx, command, "purge", request)
	if err != nil && f.getenv("LOADEDMODULES") != "" {
		stages, err = f.runLoad(ctx, command, "unload", request)
	}
	if err != nil {
		return loaded{}, err
	}

	result := loaded{
		Env:      slices.Concat(f.Env, settingsOf(changes(stages.start, stages.end))),
		Programs: additions(stages.cleared["PATH"], stages.end["PATH"]),
		Modules:  additions(stages.cleared["MODULEPATH"], stages.end["MODULEPATH"]),
	}
	slot.Put(result, moduleFiles(stages.end))
	return result, nil
}

// variables is an environment.
type variables map[string]string

// loadStages are the environments that loadScript prints.
type loadStages struct{ start, cleared, end variables }

func (f Finder) runLoad(ctx context.Context, command, clearing string, request moduleLoad) (*loadStages, error) {
	result, err := proc.Capture(ctx, proc.Command{
		Path:    "/bin/sh",
		Args:    append([]string{"-c", loadScript, "sh", command, clearing, request.use}, request.names...),
		Dir:     "/",
		Env:     f.Env,
		Timeout: cmp.Or(f.Timeout, DefaultTimeout),
		User:    request.user,
	})
	if err != nil {
		return nil, err
	}
	printed := strings.Split(strings.TrimSuffix(string(result.Stdout), "\x00\x00"), "\x00\x00")
	if !result.OK() || len(printed) != 3 {
		return nil, fmt.Errorf("'module load' %s: %s", result.Ending(), moduleError(string(result.Stderr)))
	}
	read := func(text string) variables { return variablesIn(strings.Split(text, "\x00")) }
	return &loadStages{start: read(printed[0]), cleared: read(printed[1]), end: read(printed[2])}, nil
}

// moduleError returns the first paragraph of a message, which Lmod wraps to the width of a terminal.
func moduleError(message string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(message), "\n\n")
	return proc.Shorten(strings.Join(strings.Fields(paragraph), " "))
}

// variablesIn leaves out what any shell changes.
func variablesIn(settings []string) variables {
	found := variables{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if !slices.Contains([]string{"", "_", "PWD", "OLDPWD", "SHLVL"}, name) {
			found[name] = value
		}
	}
	return found
}

func settingsOf(some variables) []string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(some)) {
		settings = append(settings, name+"="+some[name])
	}
	return settings
}

// changes leaves out the module system's own records, whose names start with an underscore.
func changes(before, after variables) variables {
	changed := variables{}
	for _, names := range []variables{before, after} {
		for name := range names {
			if before[name] != after[name] && !strings.HasPrefix(name, "_") {
				changed[name] = after[name]
			}
		}
	}
	return changed
}

// additions returns the folders that one search path has and an earlier one lacks.
func additions(before, after string) []string {
	had := filepath.SplitList(before)
	return slices.DeleteFunc(filepath.SplitList(after), func(dir string) bool {
		return slices.Contains(had, dir) || !filepath.IsAbs(dir)
	})
}

// moduleFiles lists the files that were loaded, and the places where another could come to take their name.
func moduleFiles(env variables) []string {
	files := filepath.SplitList(env["_LMFILES_"])
	for _, dir := range filepath.SplitList(env["MODULEPATH"]) {
		files = append(files, dirs.In(dir, ".", ".modulerc", ".modulerc.lua")...)
		for _, name := range filepath.SplitList(env["LOADEDMODULES"]) {
			versions := filepath.Join(dir, filepath.Dir(name))
			files = append(files, dirs.In(versions, ".", ".modulerc", ".modulerc.lua", ".version")...)
		}
	}
	return files
}
