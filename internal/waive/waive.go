// Package waive records, and takes back, a user's acceptance of findings.
package waive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
	"fixup/registry/fixes"
)

// Request is what the user typed.
type Request struct {
	// Args are the names of entries, alone or with commas, and then perhaps a target.
	Args          []string
	Reason, Until string
	// Dir is the folder for the waivers' files. Empty means the user's own.
	Dir string
}

// Save writes a waiver for each entry. If the request is at fault, it writes none.
func Save(ctx context.Context, known *registry.Registry, request Request) ([]registry.Waiver, error) {
	waivers, err := request.waivers(ctx, known, realPath)
	if err != nil {
		return nil, err
	}
	for i := range waivers {
		if err := request.complete(&waivers[i]); err != nil {
			return nil, err
		}
	}
	dir, err := request.folder()
	if err != nil {
		return nil, err
	}
	for i := range waivers {
		if err := request.save(&waivers[i], dir); err != nil {
			return nil, hint.With(fmt.Errorf("cannot save the waiver: %w", err), "run as a user who can write to "+dir)
		}
	}
	return waivers, nil
}

// Remove takes back what [Save] wrote. The target need no longer exist.
func Remove(ctx context.Context, known *registry.Registry, request Request) ([]registry.Waiver, error) {
	waivers, err := request.waivers(ctx, known, realOrRetiredPath)
	if err != nil {
		return nil, err
	}
	dir, err := request.folder()
	if err != nil {
		return nil, err
	}
	for _, waiver := range waivers {
		if !dirs.Exists(waiver.FileIn(dir)) {
			return nil, hint.With(fmt.Errorf("%s holds no waiver of %s for that target", dir, waiver.ID),
				"'fixup waive --list' shows every waiver, with its file")
		}
	}
	for i := range waivers {
		if err := waivers[i].Delete(dir); err != nil {
			return nil, err
		}
	}
	return waivers, nil
}

// List returns the waivers of the named entries or, with no names, all of them. Expired ones are among them.
func List(known *registry.Registry, names []string) ([]registry.Waiver, error) {
	waivers := []registry.Waiver{}
	if len(names) == 0 {
		return append(waivers, known.Waivers...), nil
	}
	entries, err := lookUp(known, names...)
	for _, entry := range entries {
		waivers = append(waivers, known.WaiversOf(entry.ID)...)
	}
	return waivers, err
}

// Idle returns the waivers that can accept nothing: they have expired, or name no known bug.
func Idle(known *registry.Registry) []registry.Waiver {
	idle := []registry.Waiver{}
	for _, waiver := range known.Waivers {
		name := string(waiver.ID)
		if waiver.Expired() || known.Find(name) == nil && fixes.Unwritten(name) == nil {
			idle = append(idle, waiver)
		}
	}
	return idle
}

// lookUp takes words that each name one bug, or several with commas.
func lookUp(known *registry.Registry, words ...string) ([]*registry.Entry, error) {
	var entries []*registry.Entry
	for name := range strings.SplitSeq(strings.Join(words, ","), ",") {
		entry, err := known.Lookup(name)
		if bug := fixes.Unwritten(name); err != nil && bug != nil {
			entry, err = bug.Entry(), nil
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// pathFinder pins a waiver to the compiler or folder that a name means today.
type pathFinder func(ctx context.Context, name string) (string, error)

// waivers have only their entry, target and author.
func (r Request) waivers(ctx context.Context, known *registry.Registry, find pathFinder) ([]registry.Waiver, error) {
	names, target := r.Args, ""
	if last := names[len(names)-1]; len(names) > 1 && !namesEntries(known, last) {
		path, err := find(ctx, last)
		if err != nil {
			return nil, err
		}
		names, target = names[:len(names)-1], path
	}
	entries, err := lookUp(known, names...)
	if err != nil {
		return nil, err
	}
	var waivers []registry.Waiver
	for _, entry := range entries {
		waiver := registry.Waiver{ID: entry.ID, Target: target, By: apply.CurrentUser()}
		waivers = lists.AppendNew(waivers, waiver)
	}
	return waivers, nil
}

// namesEntries is false for what could be a target too, so that a waiver is never wider than was meant.
func namesEntries(known *registry.Registry, word string) bool {
	_, notEntries := lookUp(known, word)
	_, notFile := os.Lstat(word)
	_, notProgram := proc.LookPath(word)
	return notEntries == nil && notFile != nil && notProgram != nil
}

func (r Request) complete(waiver *registry.Waiver) error {
	waiver.Reason = strings.TrimSpace(r.Reason)
	if waiver.Reason == "" {
		return hint.With(errors.New("a waiver needs a reason"), `add --reason "why it is acceptable"`)
	}
	if !utf8.ValidString(waiver.Reason + waiver.Target) {
		err := errors.New("a registry holds only UTF-8 text, and the reason or the target's path is not")
		return hint.With(err, "use plain letters")
	}
	if r.Until == "" {
		return nil
	}
	day, err := registry.ParseDay(r.Until)
	if err != nil {
		return err
	}
	waiver.Until = day
	if waiver.Expired() {
		return hint.With(fmt.Errorf("%s has passed", r.Until), "give a later day, or leave --until out")
	}
	return nil
}

func (r Request) folder() (string, error) {
	if r.Dir == "" {
		return dirs.ConfigDir()
	}
	return filepath.Abs(r.Dir)
}

func (r Request) save(waiver *registry.Waiver, dir string) error {
	if r.Dir != "" {
		if err := dirs.MakeShared(dir); err != nil {
			return err
		}
	}
	return waiver.Save(dir)
}

func realPath(ctx context.Context, name string) (string, error) {
	_, notProgram := proc.LookPath(name)
	if notProgram == nil || !dirs.IsDir(name) {
		command, err := compiler.Finder{}.Unwrap(ctx, []string{name})
		if err != nil {
			return "", err
		}
		name = command[0]
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func realOrRetiredPath(ctx context.Context, name string) (string, error) {
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) && strings.Contains(name, "/") {
		return filepath.Abs(name)
	}
	return realPath(ctx, name)
}
