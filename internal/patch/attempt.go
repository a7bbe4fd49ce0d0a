package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// attempt is one patch, at a fixed strip level, tried on a scratch copy of a tree.
type attempt struct {
	patch *Patch
	tree  *Overlay
	// section is the one in hand. originals are the files as its mail found them, which copies are made from.
	section   *section
	originals map[string]*File
	// paths has the file of each section.
	paths []string

	changes []Change
	made    []madeHunks
	fuzzy   []Fuzz
	moved   bool
	// conflicts are the parts that do not fit, and present are those that are there already.
	conflicts, present []Conflict
	// bareDeletions counts the present hunks that leave no line by which to know them.
	bareDeletions int
}

func (o *Overlay) attempt(p *Patch) (*attempt, error) {
	a := &attempt{patch: p, tree: NewOverlay(o.File), section: &section{message: -1}}
	if p.Empty() {
		a.refuse(NoFile, "", "none of its files belongs here")
	}
	for i := range p.sections {
		if p.sections[i].message != a.section.message {
			a.originals = map[string]*File{}
		}
		a.section = &p.sections[i]
		path, err := a.applySection()
		if refusal, ok := errors.AsType[*PathError](err); ok {
			a.refuse(refusal.Kind, path, refusal.Reason)
		} else if err != nil {
			return nil, err
		}
		a.paths = append(a.paths, path)
	}
	return a, nil
}

func (a *attempt) result() Result {
	result := Result{Strip: a.patch.level, Fuzzy: a.fuzzy, Moved: a.moved}
	switch {
	case len(a.conflicts) == 0 && len(a.changes) == 0:
		result.State = AlreadyApplied
	case len(a.conflicts) == 0 && len(a.present) == 0:
		result.State = Applies
		result.Changes = a.changes
		result.made = a.made
	default:
		result.State = Conflicts
		result.Conflicts = slices.Concat(a.conflicts, a.present)
	}
	return result
}

// revisits reports whether two sections are about one file.
func (a *attempt) revisits() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(a.paths)))) < len(a.paths)
}

// onlyBareDeletions reports that the only sign of the patch is the absence of lines, which may never have been there.
func (a *attempt) onlyBareDeletions() bool {
	return a.bareDeletions > 0 && a.bareDeletions == len(a.present)
}

func (a *attempt) conflict(kind Kind, path, reason string) Conflict {
	return Conflict{
		Kind:        kind,
		Patch:       a.patch.Name,
		PatchLine:   a.section.line,
		Path:        path,
		Reason:      reason,
		Differences: []Difference{},
	}
}

func (a *attempt) refuse(kind Kind, path, reason string) {
	a.conflicts = append(a.conflicts, a.conflict(kind, path, reason))
}

func (a *attempt) already(path, what string) {
	reason := "is already " + what + ", but the rest of the patch is not applied"
	a.present = append(a.present, a.conflict(HalfApplied, path, reason))
}

func (a *attempt) record(change Change) {
	if _, known := a.originals[change.Path]; !known {
		a.originals[change.Path] = change.Before
	}
	a.changes = append(a.changes, change)
	a.tree.files[change.Path] = change.After
}

// applySection returns the path that the section is about.
func (a *attempt) applySection() (string, error) {
	s := a.section
	if s.moves() {
		return a.move()
	}
	at, err := a.tree.choose(s)
	switch {
	case err != nil:
	case at.file == nil && s.action == remove:
		a.already(at.path, "removed")
	case at.file == nil && !s.mayCreate():
		err = &PathError{NoFile, "there is no such file"}
	case at.file == nil || s.action == create || s.mayCreate() && !s.oldExists:
		a.create(at)
	case s.action == remove:
		err = a.remove(at)
	default:
		err = a.modify(at)
	}
	return at.path, err
}

func (a *attempt) create(at target) {
	s := a.section
	// GNU patch would take the shorter name and git refuses, so the author's meaning is unknown.
	if s.gitName != "" && s.newName != "" && s.gitName != s.newName {
		a.refuse(TwoNames, at.path, `its "diff --git" line calls this new file `+s.gitName)
		return
	}
	faults := len(a.conflicts) + len(a.present)
	content, _ := a.content(target{at.path, &File{}})
	created := NewFile(content.Bytes(), cmp.Or(s.newMode, plainMode))
	switch {
	case len(a.conflicts)+len(a.present) > faults:
	case created.Mode == linkMode && (len(created.Bytes()) == 0 || isBinary(created.Bytes())):
		a.refuse(Mismatch, at.path, "the patch gives this symbolic link nothing to point to")
	case at.file == nil:
		a.record(Change{Path: at.path, After: created})
	case at.file.Mode.Type() == created.Mode.Type() && sameText(at.file.Bytes(), created.Bytes()):
		a.already(at.path, "created")
	case at.file.Mode.IsRegular() && created.Mode.IsRegular() && at.file.empty():
		a.record(Change{Path: at.path, Before: at.file, After: created})
	default:
		a.refuse(InTheWay, at.path, "the patch creates this file, but another is there")
	}
}

// sameText compares two contents, whatever their line endings.
func sameText(a, b []byte) bool {
	unix := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(a, b) || bytes.Equal(unix(a), unix(b))
}

func (a *attempt) remove(at target) error {
	if err := a.checkType(at.file); err != nil {
		return err
	}
	s := a.section
	shown, content := len(s.hunks) > 0, at.file.Bytes()
	if shown && sameText(content, bytes.Join(s.hunks[0].old, nil)) || !shown && hasID(content, s.oldID) {
		a.record(Change{Path: at.path, Before: at.file})
		return nil
	}
	const reason = "the patch removes this file, but its content is not what the patch shows"
	conflict := a.conflict(Mismatch, at.path, reason)
	if shown {
		conflict.Differences = at.file.text().differences(s.hunks[0].old, 0)
	}
	a.conflicts = append(a.conflicts, conflict)
	return nil
}

func (a *attempt) checkType(file *File) error {
	s := a.section
	wantsLink := s.oldMode == linkMode
	movesOnly := len(s.hunks) == 0 && s.binary == nil && s.oldMode == 0
	switch isLink := file.Mode.Type() == fs.ModeSymlink; {
	case isLink && !wantsLink && !movesOnly:
		reason := fmt.Sprintf("it is a symbolic link to %s, and the patch is for a file", file.Bytes())
		return &PathError{InTheWay, reason}
	case !isLink && !file.Mode.IsRegular():
		return &PathError{InTheWay, "it is not a regular file"}
	case !isLink && wantsLink:
		return &PathError{InTheWay, "it is a file, and the patch is for a symbolic link"}
	}
	return nil
}

// mode returns the mode that a file is left with.
func (a *attempt) mode(file *File) fs.FileMode {
	if s := a.section; s.newMode != s.oldMode && s.newMode != 0 && s.newMode.IsRegular() && file.Mode.IsRegular() {
		return s.newMode
	}
	return file.Mode
}

func (a *attempt) modify(at target) error {
	if err := a.checkType(at.file); err != nil {
		return err
	}
	content, edits := a.content(at)
	// A mode that is right already says nothing of whether the patch was applied.
	if mode := a.mode(at.file); content != at.file || gitMode(mode) != gitMode(at.file.Mode) {
		a.record(Change{Path: at.path, Before: at.file, After: content.withMode(mode), edits: edits})
	}
	return nil
}

func (a *attempt) move() (string, error) {
	s := a.section
	from, err := a.tree.choose(&section{oldName: s.oldName, unsafe: s.unsafe})
	if err != nil {
		return from.path, err
	}
	to, err := a.tree.choose(&section{newName: s.newName, unsafe: s.unsafe})
	if err != nil {
		return to.path, err
	}
	if original := a.originals[from.path]; original != nil && s.action == duplicate {
		from.file = original
	}
	switch {
	case from.file == nil && to.file == nil:
		return from.path, &PathError{NoFile, "there is no such file"}
	case to.file != nil && (from.file == nil || s.mayHaveCopied(from.file, to.file)):
		a.already(to.path, "in place")
		return to.path, a.modify(to)
	case to.file != nil:
		return to.path, &PathError{InTheWay, "the patch puts " + from.path + " here, but another file is there"}
	}
	if err := a.checkType(from.file); err != nil {
		return from.path, err
	}
	content, _ := a.content(from)
	a.record(Change{Path: to.path, After: NewFile(content.Bytes(), a.mode(from.file)), From: from.path})
	if s.action == rename {
		a.record(Change{Path: from.path, Before: from.file})
	}
	return to.path, nil
}

func (s *section) mayHaveCopied(from, to *File) bool {
	return s.action == duplicate && (len(s.hunks) > 0 || bytes.Equal(from.Bytes(), to.Bytes()))
}

// content returns the file with as much of the section applied as is still to do, or the very same
// file if that is nothing. It records what does not fit and what is there already.
func (a *attempt) content(at target) (*File, []edit) {
	if a.section.binary != nil {
		return a.binaryContent(at), nil
	}
	file := &finder{text: at.file.text()}
	laid := place(file, a.section.hunks, a.patch.fuzz)
	for i, found := range laid.places {
		a.noteHunk(at.path, file, i+1, laid.hunks[i], found)
	}
	edits, ok := laid.edits(file.text)
	if !ok {
		a.refuse(Mismatch, at.path, "its hunks overlap")
	}
	content := at.file.edited(edits, a.patch.tag)
	if len(edits) > 0 && !at.file.empty() {
		change := Change{Before: at.file, After: content, edits: edits}
		a.made = append(a.made, madeHunks{a.section.source, change})
	}
	return content, edits
}

// noteHunk records how one hunk stands to its file.
func (a *attempt) noteHunk(path string, file *finder, number int, h hunk, found placement) {
	line := max(found.at, 0) + 1
	if found.fuzz > 0 {
		a.fuzzy = append(a.fuzzy, Fuzz{Path: path, Hunk: number, Line: line, Lines: found.fuzz})
	}
	if found.side == oldSide {
		a.moved = a.moved || found.fuzz > 0 || found.at != h.at
		return
	}
	c := a.conflict(Mismatch, path, "")
	c.PatchLine, c.Hunk = h.line, number
	if found.side == newSide {
		c.Kind, c.Line = HalfApplied, line
		c.Reason = fmt.Sprintf("hunk %d is already applied at line %d, but the rest of the patch is not", number, line)
		a.present = append(a.present, c)
		if len(h.new) == 0 && file.count() > 0 {
			a.bareDeletions++
		}
		return
	}
	closest := file.closest(h.old, found.at)
	c.Line = closest + 1
	c.Differences = file.differences(h.old, closest)
	reason := "hunk %d does not match; the closest place is line %d"
	if len(c.Differences) == 0 {
		reason = "hunk %d has no sure place: near line %d it lacks context or runs into another hunk"
	}
	c.Reason = fmt.Sprintf(reason, number, c.Line)
	if a.patch.fuzz == nil && len(h.old) > 0 && len(h.new) > 0 {
		c.OnlyContext = search{file: file, hunk: h, fuzz: new(2), expected: found.at}.fuzzy().side == oldSide
	}
	a.conflicts = append(a.conflicts, c)
}

func (a *attempt) binaryContent(at target) *File {
	s, old := a.section, at.file.Bytes()
	if hasID(old, s.oldID) {
		data, ok := s.binary.forward.apply(old)
		if ok && hasID(data, s.newID) {
			return NewFile(data, at.file.Mode)
		}
	}
	if s.action != create && hasID(old, s.newID) {
		a.already(at.path, "changed")
	} else {
		a.refuse(Mismatch, at.path, "this binary file is not the one that the patch was made from")
	}
	return at.file
}
