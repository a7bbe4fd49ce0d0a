package apply

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"fixup/apply/internal/state"
	"fixup/apply/internal/txn"
	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/parallel"
)

// undoFile says how to revert the repairs of one transaction. It never changes once it is written.
type undoFile struct {
	Format int `json:"format"`
	// Steps has those of each repair, by its key.
	Steps map[string][]*step `json:"steps"`
	// Traces has one for each file that was patched in place, however many repairs did so.
	Traces []*patch.Trace `json:"traces,omitempty"`
}

// step is what undoing one change to one path needs.
type step struct {
	Path state.Path `json:"path"`

	// A step in place changes lines, the mode, or both. Trace counts from 1.
	InPlace bool        `json:"in_place,omitempty"`
	Trace   int         `json:"trace,omitempty"`
	OldMode fs.FileMode `json:"old_mode,omitempty"`
	NewMode fs.FileMode `json:"new_mode,omitempty"`
	// Diff is what format 1 had instead of a trace. After is then the digest of the content alone.
	Diff []byte `json:"diff,omitempty"`

	// Any other step replaces all that was there with what has the digest After.
	After state.Digest `json:"after,omitempty"`
	// Old is a copy of what was there. If nothing is left, Folders are those above it.
	Old     *txn.Node   `json:"old,omitempty"`
	Folders []*txn.Node `json:"folders,omitempty"`
	// A program is not copied. Kept is the digest of the one that was there, if any.
	Program bool         `json:"program,omitempty"`
	Kept    state.Digest `json:"kept,omitempty"`
}

func (s *step) changesMode() bool { return s.OldMode != s.NewMode }

// before is the digest of what a step that is not in place replaced.
func (s *step) before() state.Digest {
	if s.Program {
		return s.Kept
	}
	return s.Old.Digest()
}

// compareDiff finds the change of a step of format 1 in a file.
func (s *step) compareDiff(file *patch.File) patch.Comparison {
	content := &txn.Node{Content: txn.NewContent(file.Bytes())}
	return patch.CompareDiff(s.Diff, file, content.Digest() != s.After)
}

// tagOf is what the traces of its transaction call a repair.
func tagOf(repair state.Repair) patch.Tag { return patch.Tag(repair.Number + 1) }

// tagsOf returns the tags of those of the repairs that one transaction made.
func tagsOf(repairs []state.Repair, transaction state.ID) patch.Tags {
	tags := patch.Tags{}
	for _, repair := range repairs {
		if repair.Transaction == transaction {
			tags[tagOf(repair)] = true
		}
	}
	return tags
}

func pathsOf(steps []*step) []string {
	paths := make([]string, len(steps))
	for i, s := range steps {
		paths[i] = string(s.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// undoWriter returns nil if there is nothing to undo.
func (d *draft) undoWriter() func(io.Writer) error {
	if len(d.steps) == 0 {
		return nil
	}
	return func(w io.Writer) error {
		file := undoFile{Format: state.Format, Steps: d.steps, Traces: make([]*patch.Trace, len(d.traced))}
		parallel.Each(len(d.traced), parallel.Processors(), func(i int) { file.Traces[i] = d.traced[i].Trace() })
		// Unlike an encoder of the first version, this does not hold the whole text in memory.
		return jsonv2.MarshalWrite(w, file, json.DefaultOptionsV1())
	}
}

// stepsOf returns the steps of a repair that an earlier transaction made.
func (d *draft) stepsOf(repair state.Repair) ([]*step, error) {
	path := filepath.Join(d.target, state.Dir, repair.Undo.UndoFile())
	var err error
	if d.stored[repair.Undo] == nil {
		d.stored[repair.Undo], err = readUndoFile(path)
	}
	if err == nil && len(d.stored[repair.Undo].Steps[repair.Key()]) == 0 {
		err = fmt.Errorf("%s has no record of it", path)
	}
	if err != nil {
		err = fmt.Errorf("cannot read how to undo %s: %w", repair.Name, err)
		return nil, hint.With(err, "it was applied by "+repair.By+", who can revert it if that file is whole")
	}
	return d.stored[repair.Undo].Steps[repair.Key()], nil
}

// traceOf returns the trace of a step that [draft.stepsOf] returned, or nil if it has none.
func (d *draft) traceOf(repair state.Repair, s *step) *patch.Trace {
	if s.Trace == 0 {
		return nil
	}
	return d.stored[repair.Undo].Traces[s.Trace-1]
}

func readUndoFile(path string) (*undoFile, error) {
	file := &undoFile{}
	if err := state.Load(path, file); err != nil {
		return nil, err
	}
	if err := file.validate(); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if !isOwnOrRoots(path) {
		file.dropPrivileges()
	}
	return file, nil
}

func (u *undoFile) validate() error {
	for _, steps := range u.Steps {
		for _, s := range steps {
			if s == nil || s.Path == "" || s.Trace < 0 || s.Trace > len(u.Traces) {
				return errors.New("it has an empty step")
			}
		}
	}
	for _, trace := range u.Traces {
		if trace == nil {
			return errors.New("it has an empty trace")
		}
		if err := trace.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func isOwnOrRoots(path string) bool {
	var info syscall.Stat_t
	err := syscall.Lstat(path, &info)
	return err == nil && (info.Uid == 0 || int(info.Uid) == syscall.Geteuid()) && info.Mode&0o022 == 0
}

// dropPrivileges keeps an undo file that another user could have written from making a privileged program.
func (u *undoFile) dropPrivileges() {
	for _, steps := range u.Steps {
		for _, s := range steps {
			for _, node := range s.Old.All("") {
				if node.IsFile() {
					node.Mode &^= fs.ModeSetuid | fs.ModeSetgid
				}
				if node.IsFile() && node.Owner != nil {
					delete(node.Owner.Attributes, "security.capability")
				}
			}
		}
	}
}

func digestOf(file *patch.File) state.Digest {
	if file == nil {
		return ""
	}
	return (&txn.Node{Mode: file.Mode, Content: txn.NewContent(file.Bytes())}).Digest()
}
