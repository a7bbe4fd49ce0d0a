// Package specs writes a flags remedy into the text of a GCC specs file, from which the driver adds it to every line.
package specs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Name is what the driver looks for in its library folder.
const Name = "specs"

// File is a compiler's specs file, with the entries that have been added so far.
type File struct {
	// path is relative to the compiler's prefix.
	path string
	// data starts as the specs that the driver uses without a file, if there is none, since a file replaces those.
	data []byte
}

// Open reads a GCC's specs. It changes nothing.
func Open(ctx context.Context, cc *compiler.Compiler) (*File, error) {
	if cc.Family != registry.GCC || cc.LibDir == "" {
		err := fmt.Errorf("%s has no specs file: only an installed GCC does", cc.Title())
		return nil, hint.With(err, "use 'fixup run' or 'fixup export'")
	}
	path := filepath.Join(cc.LibDir, Name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = inEffect(ctx, cc)
	}
	if err != nil {
		return nil, err
	}
	path, err = filepath.Rel(cc.Prefix, path)
	return &File{path: path, data: data}, err
}

// inEffect returns the specs that a new file would hide: a file later on the search path, or the built-in ones.
func inEffect(ctx context.Context, cc *compiler.Compiler) ([]byte, error) {
	found, err := cc.Ask(ctx, "-print-file-name="+Name)
	if err != nil {
		return nil, err
	}
	if path := strings.TrimSuffix(string(found), "\n"); filepath.IsAbs(path) {
		return os.ReadFile(path)
	}
	return cc.Ask(ctx, "-dumpspecs")
}

// CanHold reports whether the driver could do exactly what a flags remedy asks.
func CanHold(remedy *registry.Remedy) bool { return obstacle(remedy.Override) == "" }

// Has reports whether the file has an entry's remedy already.
func (f *File) Has(id registry.ID, remedy *registry.Remedy) bool {
	return bytes.Contains(f.data, block(id, remedy))
}

// Add appends an entry's remedy, and returns the repair that does the same to the install.
// Such repairs can be reverted in any order, and the last one restores the file, or its absence.
func (f *File) Add(id registry.ID, remedy *registry.Remedy) (apply.Repair, error) {
	if why := obstacle(remedy.Override); why != "" {
		err := fmt.Errorf("a specs file cannot hold the override for %s: %s", id, why)
		return apply.Repair{}, hint.With(err, "use 'fixup run', or a module from 'fixup export lmod'")
	}
	// The separator is not part of the patch: a spec that the site appends later still needs it.
	before := slices.Concat(f.data, []byte(separator(f.data)))
	f.data = slices.Concat(before, block(id, remedy))
	return apply.Repair{
		Name:    string(id),
		Files:   []apply.File{{Path: f.path, Data: before, Scaffold: true}},
		Patches: []apply.Patch{{Name: string(id), Data: patch.Diff(f.path, before, f.data), Strip: new(1)}},
	}, nil
}

// block is a spec that adds to the earlier ones of its name, so that it can go without them.
func block(id registry.ID, remedy *registry.Remedy) []byte {
	words := make([]string, len(remedy.Flags))
	for i, flag := range remedy.Flags {
		words[i] = escape(flag)
	}
	return fmt.Appendf(nil, "# fixup: %s\n*self_spec:\n+ %s\n\n", id, strings.Join(words, " "))
}

// strip returns a specs file without the blocks that fixup added.
func strip(data []byte) []byte {
	return regexp.MustCompile(`(?m)^# fixup: .*\n\*self_spec:\n\+ .*\n\n`).ReplaceAll(data, nil)
}

// WithoutOverrides returns the flags that hide fixup's blocks in a GCC's specs file, or none if it has none.
// They need the folder dir, which it makes.
func WithoutOverrides(cc *compiler.Compiler, dir string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(cc.LibDir, Name))
	if cc.LibDir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	plain := strip(text)
	if err != nil || bytes.Equal(plain, text) {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	// The driver reads only the first specs file that it finds, and looks here first.
	return []string{"-B" + dir + "/"}, os.WriteFile(filepath.Join(dir, Name), plain, 0o600)
}

// obstacle says why the driver could not do exactly what an override asks.
func obstacle(override registry.Override) string {
	switch {
	case len(override.Remove)+len(override.Replace) > 0 || len(override.Flags) == 0:
		return "it takes flags off the line"
	case len(override.Files) > 0:
		return "it is for some source files only"
	case len(override.Languages) > 0:
		return "it is for some languages only"
	case override.Link:
		return "it is for link lines only"
	}
	for _, arg := range compiler.Parse(registry.GCC, override.Flags).Args {
		// The driver drops # and what follows before it looks at backslashes.
		unwritable := slices.Contains(arg.Words, "") || strings.ContainsAny(strings.Join(arg.Words, ""), "#\r\n\x00")
		if unwritable || arg.Name == "" {
			return "there is no way to write " + shell.Join(arg.Words...) + " in one"
		}
	}
	return ""
}

func escape(flag string) string {
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, " ", `\ `, "\t", "\\\t", "|", `\|`).Replace(flag)
}

// separator ends the last spec. It takes one blank line, or two if it is empty, and the driver refuses any more.
func separator(data []byte) string {
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	body := strings.TrimRight(text, "\n")
	last := body[strings.LastIndexByte(body, '\n')+1:]
	needed := 2
	if strings.HasPrefix(last, "*") && strings.HasSuffix(last, ":") {
		needed = 3
	}
	return strings.Repeat("\n", max(0, needed-(len(text)-len(body))))
}
