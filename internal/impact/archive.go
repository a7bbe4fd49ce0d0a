package impact

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
)

// bytecode finds the units that are compiled for link-time optimisation, by their objects' base names.
type bytecode map[string][]*unit

func newBytecode(units []*unit) bytecode {
	objects := bytecode{}
	for _, u := range units {
		if u.link == nil {
			objects[filepath.Base(u.output)] = append(objects[filepath.Base(u.output)], u)
		}
	}
	return objects
}

// at returns the unit whose object is that file or equal to it, or nil.
func (b bytecode) at(path string) *unit {
	namesakes := b[filepath.Base(path)]
	if at := slices.IndexFunc(namesakes, func(u *unit) bool { return u.output == path }); at >= 0 {
		return namesakes[at]
	}
	for _, u := range namesakes {
		built, _ := os.ReadFile(u.output)
		if content, err := os.ReadFile(path); err == nil && bytes.Equal(content, built) {
			return u
		}
	}
	return nil
}

func isArchive(arg compiler.Arg) bool { return arg.Name == "-l" || filepath.Ext(arg.Value) == ".a" }

// findInputs finds the units among a link's objects, and in its archives.
func (p *project) findInputs(ctx context.Context, l *link, objects bytecode) {
	for at, arg := range l.args {
		if arg.Role != compiler.Input && arg.Name != "-l" || l.inputs[at] != nil {
			continue
		}
		files := []string{dirs.Under(l.dir, arg.Value)}
		if isArchive(arg) {
			dir := filepath.Join(p.folder("members", l.id), strconv.Itoa(at))
			files = l.side[faultySide].members(ctx, l.fileOf(arg), objects, dir)
		}
		inputs := make([]linkInput, len(files))
		for i, file := range files {
			inputs[i] = linkInput{objects.at(file), file}
		}
		if slices.ContainsFunc(inputs, func(input linkInput) bool { return input.unit != nil }) {
			l.inputs[at] = inputs
		}
	}
}

// fileOf returns the file that an input or an -l names, or "" for a library that is in none of the link's -L folders.
func (l *link) fileOf(arg compiler.Arg) string {
	if arg.Role == compiler.Input {
		return dirs.Under(l.dir, arg.Value)
	}
	for _, dir := range l.searchDirs("-L")[1:] {
		library := filepath.Join(dir, "lib"+arg.Value)
		if dirs.Exists(library+".so") && !l.flags.On("-static") {
			return library + ".so"
		}
		if dirs.Exists(library + ".a") {
			return library + ".a"
		}
	}
	return ""
}

// members returns a file for each member of an archive, unpacked in dir unless the archive is thin.
// It returns none if no member can be among the objects, or if they cannot be told apart.
func (t toolchain) members(ctx context.Context, archive string, objects bytecode, dir string) []string {
	if filepath.Ext(archive) != ".a" {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil
	}
	ar := t.archiver(ctx)
	names, err := ar.list(ctx, archive)
	isKnown := func(name string) bool { return objects[filepath.Base(name)] != nil }
	isDistinct := len(lists.Distinct(names)) == len(names)
	if err != nil || !slices.ContainsFunc(names, isKnown) || !isDistinct {
		return nil
	}
	// A thin archive lists paths.
	if !filepath.IsAbs(names[0]) {
		if err := ar.run(ctx, proc.Command{Args: []string{"x", archive}, Dir: dir}); err != nil {
			return nil
		}
	}
	for i, name := range names {
		names[i] = dirs.Under(dir, name)
	}
	return names
}

// archive makes a new archive, with an index of the symbols in its bytecode.
func (t toolchain) archive(ctx context.Context, path string, files []string) error {
	plugin := filepath.Join(t.cc.ToolDir, "liblto_plugin.so")
	return t.archiver(ctx).run(ctx, proc.Command{Args: append([]string{"qcs", "--plugin", plugin, path}, files...)})
}

// archiver is a way to call ar.
type archiver struct {
	program string
	env     []string
}

func (t toolchain) archiver(ctx context.Context) archiver {
	return archiver{t.ask(ctx, "-print-prog-name=ar"), t.env}
}

// list returns the names of an archive's members.
func (a archiver) list(ctx context.Context, archive string) ([]string, error) {
	var listing strings.Builder
	err := a.run(ctx, proc.Command{Args: []string{"t", archive}, Stdout: &listing})
	return strings.FieldsFunc(listing.String(), func(r rune) bool { return r == '\n' }), err
}

func (a archiver) run(ctx context.Context, command proc.Command) error {
	command.Path = a.program
	command.Env = a.env
	result, err := proc.Capture(ctx, command)
	if err == nil && !result.OK() {
		err = errors.New(result.ErrorLine())
	}
	return err
}
