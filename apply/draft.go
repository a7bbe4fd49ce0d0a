package apply

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"fixup/apply/internal/state"
	"fixup/apply/internal/txn"
	"fixup/internal/patch"
	"fixup/internal/sys/parallel"
)

// draft is a plan while it is being made.
type draft struct {
	target string
	view   *txn.View
	// base is the state that was found, and next the one to leave.
	base, next *state.State
	receipt    Receipt
	// shown is what a dry run prints.
	shown []interface{ Diff() []byte }

	// steps and traced are for this transaction's undo file, and stored are the earlier ones that were read.
	steps  map[string][]*step
	traced []*patch.File
	stored map[state.ID]*undoFile
	// kept are the programs that are replaced, by their paths under the state's folder.
	kept map[string]*txn.Node
	// stamps are the drivers of the repairs that go in or out.
	stamps    []state.Path
	refreshed []Patch

	// files are the target's as the patch engine sees them. The view does not yet have
	// the content of those in patched, which maps each to the number of its trace.
	files   map[string]*patch.File
	patched map[string]int
	// touched holds every path that was changed, and the folders above it as false.
	touched map[state.Path]bool
}

func newDraft(ctx context.Context, target string) (*draft, error) {
	base, outcome, err := txn.Recover(ctx, target)
	if err != nil {
		return nil, err
	}
	return &draft{
		target: target,
		view:   txn.NewView(target),
		base:   base,
		next: &state.State{
			Format:      state.Format,
			Transaction: state.NewID(),
			Repairs:     append([]state.Repair{}, base.Repairs...),
			Folders:     slices.Clone(base.Folders),
		},
		receipt: Receipt{Target: target, Repairs: []Outcome{}, Notes: recoveryNotes(outcome)},
		steps:   map[string][]*step{},
		stored:  map[state.ID]*undoFile{},
		kept:    map[string]*txn.Node{},
		files:   map[string]*patch.File{},
		patched: map[string]int{},
		touched: map[state.Path]bool{},
	}, nil
}

func recoveryNotes(outcome txn.Outcome) []string {
	switch outcome {
	case txn.RolledBack:
		return []string{"an earlier run was cut short, and its change has been rolled back"}
	case txn.Finished:
		return []string{"an earlier run was cut short after its change was made, and has been finished"}
	default:
		return []string{}
	}
}

// source is the draft as a [patch.Source].
func (d *draft) source(name string) (*patch.File, error) {
	if file, known := d.files[name]; known {
		return file, nil
	}
	node, err := d.view.Get(name)
	file := asFile(node)
	if node.IsFile() {
		d.files[name] = file
	}
	return file, err
}

// asFile is for a node whose content is in memory.
func asFile(node *txn.Node) *patch.File {
	if node == nil {
		return nil
	}
	return patch.NewFile(node.Content.Bytes(), node.Mode)
}

func isExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// foldersAbove lists the folders above a clean, relative path, outermost first.
func foldersAbove(name string) []string {
	var folders []string
	for end := range len(name) {
		if name[end] == '/' {
			folders = append(folders, name[:end])
		}
	}
	return folders
}

// touch notes that the plan changes a path.
func (d *draft) touch(name string) {
	for _, dir := range foldersAbove(name) {
		if !d.touched[state.Path(dir)] {
			d.touched[state.Path(dir)] = false
		}
	}
	d.touched[state.Path(name)] = true
}

// affects reports whether the plan changes a path, or anything above or under it.
func (d *draft) affects(name state.Path) bool {
	if _, found := d.touched[name]; found {
		return true
	}
	return slices.ContainsFunc(foldersAbove(string(name)), func(dir string) bool { return d.touched[state.Path(dir)] })
}

// set puts a node, or nothing, in the view. Missing folders are made like models, outermost first, or else anew.
func (d *draft) set(name string, node *txn.Node, models []*txn.Node) error {
	for i, dir := range foldersAbove(name) {
		existing, err := d.view.Get(dir)
		switch {
		case err != nil || existing != nil || node == nil:
		case i < len(models) && models[i].IsFolder():
			err = d.view.Set(dir, models[i].WithoutChildren())
		default:
			d.next.Folders = append(d.next.Folders, state.Path(dir))
			err = d.view.Set(dir, &txn.Node{Mode: fs.ModeDir})
		}
		if err != nil {
			return err
		}
	}
	d.touch(name)
	delete(d.files, name)
	return d.view.Set(name, node)
}

// setPatched takes a file that hunks changed in place, and returns the number of its trace.
// It costs nothing by the size of the file, however many patches follow.
func (d *draft) setPatched(name string, file *patch.File) int {
	if d.patched[name] == 0 {
		d.traced = append(d.traced, nil)
		d.patched[name] = len(d.traced)
		d.touch(name)
	}
	d.files[name] = file
	d.traced[d.patched[name]-1] = file
	return d.patched[name]
}

// flush hands those of the paths that were patched in place to the view, and ends their traces.
func (d *draft) flush(names ...string) error {
	names = slices.DeleteFunc(names, func(name string) bool { return d.patched[name] == 0 })
	contents := make([]*txn.Content, len(names))
	parallel.Each(len(names), parallel.Processors(), func(i int) {
		contents[i] = txn.ContentIn(d.files[names[i]])
	})
	for i, name := range names {
		delete(d.patched, name)
		node, err := d.view.Get(name)
		if err != nil {
			return err
		}
		if err := d.set(name, node.Holding(contents[i], isExecutable(node.Mode)), nil); err != nil {
			return err
		}
	}
	return nil
}

// flushAll leaves the view as the only holder of any file.
func (d *draft) flushAll() error {
	defer clear(d.files)
	return d.flush(slices.Collect(maps.Keys(d.patched))...)
}

// prune removes those of the folders above the paths that are empty and that may allows.
func (d *draft) prune(paths []string, may func(dir state.Path) bool) error {
	var folders []string
	for _, name := range paths {
		folders = append(folders, foldersAbove(name)...)
	}
	slices.Sort(folders)
	for _, dir := range slices.Backward(slices.Compact(folders)) {
		if !may(state.Path(dir)) {
			continue
		}
		empty, err := d.view.IsEmpty(dir)
		if empty {
			err = d.view.Set(dir, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// show adds the replacement of one node by another to the dry run's diff, file by file.
// The files of a folder are only named, since they are made by a tool and nobody reviews them.
func (d *draft) show(name string, before, after *txn.Node) {
	old, updated := filesUnder(name, before), filesUnder(name, after)
	all := maps.Clone(old)
	maps.Copy(all, updated)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch {
		case old[path].Digest() == updated[path].Digest():
		case path == name:
			d.shown = append(d.shown, patch.Change{Path: path, Before: asFile(old[path]), After: asFile(updated[path])})
		default:
			d.shown = append(d.shown, folderChange{path, old[path] != nil, updated[path] != nil})
		}
	}
}

// folderChange is a file that changes along with its whole folder.
type folderChange struct {
	path              string
	wasThere, isThere bool
}

// Diff is one line, as "diff --brief" would print.
func (c folderChange) Diff() []byte {
	dir, name := path.Split(c.path)
	switch {
	case !c.wasThere:
		return fmt.Appendf(nil, "Only in b/%s: %s\n", dir, name)
	case !c.isThere:
		return fmt.Appendf(nil, "Only in a/%s: %s\n", dir, name)
	}
	return fmt.Appendf(nil, "Files a/%s and b/%[1]s differ\n", c.path)
}

func filesUnder(name string, top *txn.Node) map[string]*txn.Node {
	files := maps.Collect(top.All(name))
	maps.DeleteFunc(files, func(_ string, node *txn.Node) bool { return node.IsFolder() })
	return files
}

// finish completes the view and the next state.
func (d *draft) finish() error {
	if err := d.flushAll(); err != nil {
		return err
	}
	if err := d.stampDrivers(); err != nil {
		return err
	}
	digests := map[state.Path]state.Digest{}
	needed := map[state.Path]bool{}
	for i := range d.next.Repairs {
		repair := &d.next.Repairs[i]
		repair.Files = slices.Clone(repair.Files)
		for j, file := range repair.Files {
			for _, dir := range foldersAbove(string(file.Path)) {
				needed[state.Path(dir)] = true
			}
			// A file that had drifted before stays drifted.
			if repair.Transaction != d.next.Transaction && (!d.affects(file.Path) || d.hasDrifted(file)) {
				continue
			}
			if _, known := digests[file.Path]; !known {
				node, err := d.view.Whole(string(file.Path))
				if err != nil {
					return err
				}
				digests[file.Path] = node.Digest()
			}
			repair.Files[j].Digest = digests[file.Path]
		}
	}
	slices.Sort(d.next.Folders)
	d.next.Folders = slices.Compact(d.next.Folders)
	d.next.Folders = slices.DeleteFunc(d.next.Folders, func(dir state.Path) bool { return !needed[dir] })
	return nil
}

// hasDrifted is true too of a file that cannot be read.
func (d *draft) hasDrifted(file state.Expected) bool {
	drift, err := d.driftOf(file)
	return drift != Intact || err != nil
}
