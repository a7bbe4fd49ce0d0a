package apply

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"fixup/apply/internal/state"
	"fixup/apply/internal/txn"
	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
)

// parsedPatch is a patch that has been read.
type parsedPatch struct {
	Patch
	parsed *patch.Patch
	sum    string
}

// addRepairs drafts the repairs, in order.
func (d *draft) addRepairs(repairs []Repair) error {
	patches, err := d.readAll(repairs)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // it is only for people to read
	blank := state.Repair{
		Transaction: d.next.Transaction,
		Undo:        d.next.Transaction,
		By:          CurrentUser(),
		Host:        host,
		At:          time.Now().UTC().Truncate(time.Second),
	}
	earlier := newRecorded(d, repairs)
	var conflicts []patch.Conflict
	for i, repair := range repairs {
		a := addition{draft: d, record: blank, outcome: newOutcome(repair.Name, AlreadyApplied)}
		present, err := earlier.has(repair, patches[i])
		if err != nil {
			return err
		}
		if present {
			a.noteUnrefreshed(patches[i]...)
		} else if err := a.add(repair, patches[i]); err != nil {
			return fmt.Errorf("%s: %w", repair.Name, err)
		}
		d.receipt.Repairs = append(d.receipt.Repairs, a.outcome)
		conflicts = append(conflicts, a.conflicts...)
	}
	if len(conflicts) == 0 {
		return earlier.dropReapplied()
	}
	held, err := d.holds(repairs, slices.Concat(patches...))
	if held || err != nil {
		return err
	}
	return newConflictError(d.target, conflicts)
}

// readAll returns the patches of each repair, or all their faults. It preloads the files that they are likely to need.
func (d *draft) readAll(repairs []Repair) ([][]parsedPatch, error) {
	each := make([][]parsedPatch, len(repairs))
	faults := make([]error, len(repairs))
	paths := make([][]string, len(repairs))
	parallel.Each(len(repairs), parallel.Processors(), func(i int) {
		for _, p := range repairs[i].Patches {
			parsed, err := patch.Input(p).Parse()
			each[i] = append(each[i], parsedPatch{p, parsed, checksum(p.Data)})
			faults[i] = errors.Join(faults[i], err, p.checkRefreshable())
			if err != nil {
				continue
			}
			for _, path := range parsed.Strip(1).Paths() {
				paths[i] = append(append(paths[i], path), foldersAbove(path)...)
			}
		}
		d.view.Preload(paths[i])
	})
	d.prepare(slices.Concat(paths...))
	return each, errors.Join(faults...)
}

// prepare has another processor get files ready, while the patches go in one by one.
func (d *draft) prepare(paths []string) {
	var files []*patch.File
	for _, path := range lists.Distinct(paths) {
		file, _ := d.source(path) // whoever needs the file gets the error
		if file != nil {
			files = append(files, file)
		}
	}
	go patch.Prepare(files)
}

// holds recognises a whole series that another tool applied, whose later patches hide its earlier ones.
func (d *draft) holds(repairs []Repair, patches []parsedPatch) (bool, error) {
	if len(patches) < 2 || slices.ContainsFunc(repairs, func(r Repair) bool { return !r.onlyPatches() }) {
		return false, nil
	}
	var series []*patch.Patch
	for _, p := range patches {
		series = append(series, p.parsed)
	}
	held, err := patch.NewOverlay(patch.FS(os.DirFS(d.target))).Holds(series...)
	if held {
		d.shown = nil
		for i, repair := range repairs {
			d.receipt.Repairs[i] = newOutcome(repair.Name, AlreadyApplied)
		}
	}
	return held, err
}

// addition is one repair on its way into a draft.
type addition struct {
	*draft
	record    state.Repair
	made      []*step
	outcome   Outcome
	conflicts []patch.Conflict
}

func (a *addition) add(repair Repair, patches []parsedPatch) error {
	for _, file := range repair.Files {
		if err := a.addScaffold(file); err != nil {
			return err
		}
	}
	a.record.Name = repair.Name
	a.record.Number = len(a.steps)
	if err := a.addContent(repair); err != nil {
		return err
	}
	for _, p := range patches {
		if err := a.addPatch(p); err != nil {
			return err
		}
	}
	if len(a.made) == 0 {
		return nil
	}
	a.record.Includes = repair.Includes
	a.record.Facts = repair.Facts
	a.record.Stamps = a.findDrivers(repair.Stamps)
	a.keepRecord()

	a.outcome.Result = Applied
	a.outcome.Facts = repair.Facts
	a.outcome.Files = pathsOf(a.made)
	a.outcome.Stamped = a.restamp(a.record)
	return nil
}

// keepRecord adds the repair to the next state, and its steps to the undo file.
func (a *addition) keepRecord() {
	for _, name := range pathsOf(a.made) {
		file := state.Expected{Path: state.Path(name)}
		file.Kept = a.kept[a.record.KeptPath(file.Path)] != nil
		a.record.Files = append(a.record.Files, file)
	}
	a.next.Repairs = append(a.next.Repairs, a.record)
	a.steps[a.record.Key()] = a.made
}

// addScaffold gives a scaffold a record of its own, since it may outlast the repair that brought it.
func (a *addition) addScaffold(file File) error {
	if !file.Scaffold {
		return nil
	}
	name, err := patch.Resolve(a.source, file.Path)
	if err != nil {
		return err
	}
	now, err := a.source(name)
	switch {
	case err != nil:
		return err
	case now != nil && bytes.HasPrefix(now.Bytes(), file.Data):
		return nil
	case !bytes.HasPrefix(file.Data, now.Bytes()):
		return hint.With(txn.ErrStale, staleHint)
	}
	scaffold := addition{draft: a.draft, record: a.record}
	scaffold.record.Name = name
	scaffold.record.Number = len(a.steps)
	scaffold.record.Scaffold = true
	if err := scaffold.put(name, &txn.Node{Content: txn.NewContent(file.Data)}); err != nil {
		return err
	}
	scaffold.keepRecord()
	return nil
}

// addContent adds all but the patches.
func (a *addition) addContent(repair Repair) error {
	for _, folder := range repair.Folders {
		node, err := readFolder(folder.Content, ".")
		if err != nil {
			return err
		}
		if err := a.put(folder.Path, node); err != nil {
			return err
		}
	}
	for _, file := range repair.Files {
		if file.Scaffold {
			continue
		}
		if err := a.put(file.Path, &txn.Node{Content: txn.NewContent(file.Data)}); err != nil {
			return err
		}
	}
	for _, program := range repair.Programs {
		if err := a.putProgram(program); err != nil {
			return err
		}
	}
	return nil
}

func readFolder(content fs.FS, name string) (*txn.Node, error) {
	file, err := patch.FS(content)(name)
	switch {
	case err != nil:
		return nil, err
	case file == nil:
		return nil, fmt.Errorf("the new content of a folder is missing: %w", fs.ErrNotExist)
	case !file.Mode.IsDir():
		return &txn.Node{Mode: file.Mode, Content: txn.NewContent(file.Bytes())}, nil
	}
	node := &txn.Node{Mode: file.Mode}
	entries, err := fs.ReadDir(content, name)
	for _, entry := range entries {
		child, err := readFolder(content, path.Join(name, entry.Name()))
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, txn.Child{Name: state.Path(entry.Name()), Node: child})
	}
	return node, err
}

// replacing returns the resolved path for a node and what stands there, whose owner and mode it gives to the node.
func (a *addition) replacing(name string, node *txn.Node) (string, *txn.Node, error) {
	name, err := patch.Resolve(a.source, name)
	if err != nil {
		return "", nil, err
	}
	if err := a.flushAll(); err != nil {
		return "", nil, err
	}
	before, err := a.view.Whole(name)
	if err != nil || before == nil {
		return name, nil, err
	}
	if before.Mode.Type() != node.Mode.Type() {
		return "", nil, hint.With(fmt.Errorf("%s is in the way: its mode is %v", name, before.Mode), "move it aside")
	}
	node.Mode, node.Owner = before.Mode, before.Owner
	return name, before, nil
}

// put replaces a whole file or folder.
func (a *addition) put(name string, node *txn.Node) error {
	name, before, err := a.replacing(name, node)
	if err != nil || before.Digest() == node.Digest() {
		return err
	}
	before, err = a.view.Load(before)
	if err != nil {
		return err
	}
	a.show(name, before, node)
	a.made = append(a.made, &step{Path: state.Path(name), After: node.Digest(), Old: before})
	return a.set(name, node, nil)
}

func (a *addition) putProgram(program Program) error {
	content, err := txn.ContentOf(program.From)
	if err != nil {
		return err
	}
	node := &txn.Node{Mode: 0o755, Content: content}
	name, before, err := a.replacing(program.Path, node)
	if err != nil || before.Digest() == node.Digest() {
		return err
	}
	made := &step{Path: state.Path(name), After: node.Digest(), Program: true, Kept: before.Digest()}
	if a.kept[a.record.KeptPath(made.Path)] != nil {
		return fmt.Errorf("it has two programs for %s", name)
	}
	if before != nil {
		a.kept[a.record.KeptPath(made.Path)] = before
	}
	a.shown = append(a.shown, programChange(name))
	a.made = append(a.made, made)
	return a.set(name, node, nil)
}

// programChange is the path of a program that changes.
type programChange string

// Diff says only that it differs.
func (p programChange) Diff() []byte {
	return fmt.Appendf(nil, "Binary files a/%s and b/%s differ\n", p, p)
}
