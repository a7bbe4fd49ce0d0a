package patch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"fixup/internal/sys/lists"
)

// Tag tells the changes of one patch from those of others in a [Trace]. Zero is no patch.
type Tag int

// Tags is a set of them.
type Tags map[Tag]bool

// Trace records which patch added and removed each line of a file. It is enough to take any of them
// out again, in any order, and to find their places after other edits.
type Trace struct {
	// Runs are all the lines that the file has had, in order.
	Runs []Run `json:"runs"`
	// Checksums has four bytes for each line that was not removed.
	Checksums []byte `json:"checksums"`
}

// Run is a stretch of lines that have the same history.
type Run struct {
	Added   Tag `json:"added,omitempty"`
	Removed Tag `json:"removed,omitempty"`
	// Lines counts them if they were not removed, and Text holds them if they were.
	Lines int    `json:"lines,omitempty"`
	Text  []byte `json:"text,omitempty"`
}

const checksumSize = 4

// Trace returns what patches have done to the file since [NewFile] made it.
func (f *File) Trace() *Trace {
	t := &Trace{Checksums: make([]byte, 0, checksumSize*f.text().count())}
	// The original's lines are all still in the text, in order, and their checksums may be known already.
	original := f.first().version().lines
	f.text().walk(func(leaf *text) {
		if len(leaf.data) == 0 {
			return
		}
		run := t.runFor(leaf)
		switch {
		case leaf.removed != 0:
			run.Text = append(run.Text, leaf.data...)
		case leaf.added != 0:
			t.addLines(run, appendChecksums(nil, leaf.data))
		default:
			t.addLines(run, original[:leaf.lines])
		}
		if leaf.added == 0 {
			original = original[lineCount(leaf.data):]
		}
	})
	return t
}

// runFor returns the last run, which it starts if the leaf has another history.
func (t *Trace) runFor(leaf *text) *Run {
	if n := len(t.Runs); n == 0 || t.Runs[n-1].Added != leaf.added || t.Runs[n-1].Removed != leaf.removed {
		t.Runs = append(t.Runs, Run{Added: leaf.added, Removed: leaf.removed})
	}
	return &t.Runs[len(t.Runs)-1]
}

func (t *Trace) addLines(run *Run, sums []checksum) {
	run.Lines += len(sums)
	for _, sum := range sums {
		t.Checksums = binary.LittleEndian.AppendUint32(t.Checksums, uint32(sum))
	}
}

// Validate checks a trace that was stored. No other method may be called on one that fails.
func (t *Trace) Validate() error {
	left := len(t.Checksums)
	for _, run := range t.Runs {
		if run.Lines < 0 || run.Lines > left || (run.Removed == 0) != (len(run.Text) == 0) {
			return errors.New("a run of lines has no likely length")
		}
		left -= checksumSize * run.Lines
	}
	if left != 0 {
		return errors.New("its runs do not match its checksums")
	}
	return nil
}

// in reports whether the run is part of the file when those patches are in it.
func (r Run) in(applied Tags) bool { return (r.Added == 0 || applied[r.Added]) && !applied[r.Removed] }

// latest is the last of those patches to have touched the run.
func (r Run) latest(applied Tags) Tag {
	if applied[r.Removed] {
		return r.Removed
	}
	return r.Added
}

// Version returns the file as it would be with just those patches in it.
func (t *Trace) Version(applied Tags) Version {
	var version Version
	stored := t.Checksums
	for _, run := range t.Runs {
		own := stored[:checksumSize*run.Lines]
		stored = stored[len(own):]
		if !run.in(applied) {
			continue
		}
		for sum := range slices.Chunk(own, checksumSize) {
			version.lines = append(version.lines, checksum(binary.LittleEndian.Uint32(sum)))
		}
		for line := range bytes.Lines(run.Text) {
			version.lines = append(version.lines, checksumOf(line))
		}
	}
	return version
}

// Dependent returns a chosen patch, and a later one that stays, which changed the same or adjoining lines.
// Patches that only insert lines side by side do not depend on each other. With no such pair, both are zero.
func (t *Trace) Dependent(applied, chosen Tags) (earlier, later Tag) {
	// Between lines that no patch changed, these are the first chosen patch to have added lines, and to have
	// removed some, and the last patch that stays.
	var adding, removing, staying Tag
	for _, run := range t.Runs {
		tag := run.latest(applied)
		switch {
		case run.Added != 0 && !applied[run.Added]:
		case chosen[run.Added] && !chosen[tag]:
			return run.Added, tag
		case chosen[tag] && tag == run.Removed:
			removing = tag
		case chosen[tag] && tag == adding && staying > tag:
			return tag, staying // it lies inside what this one added
		case chosen[tag]:
			adding, staying = tag, 0
		case tag > max(adding, removing):
			staying = tag
		default:
			adding, removing, staying = 0, 0, 0
		}
		if removing != 0 && staying > removing {
			return removing, staying
		}
	}
	return 0, 0
}

// Standing is how a patch's changes stand in a file now.
type Standing int

// The standings, from the best to the worst.
const (
	// Present says that they are as they were made.
	Present Standing = iota + 1
	// Absent says that something else has taken them out.
	Absent
	// Partial says that some are present and the rest absent.
	Partial
	// Changed says that a place has been edited, or can no longer be told from its twin.
	Changed
)

// And returns the standing of two things together. The zero value is that of nothing.
func (s Standing) And(other Standing) Standing {
	if s == Present && other == Absent || s == Absent && other == Present {
		return Partial
	}
	return max(s, other)
}

// Comparison is how some of a trace's patches stand in a version of its file.
type Comparison struct {
	// Standing is that of all of them, and Each that of each.
	Standing Standing
	Each     map[Tag]Standing
	// Edited says that the file is not as the trace left it.
	Edited bool

	// undo takes out those that are present.
	undo []edit
}

// difference is one stretch of lines that the chosen patches changed.
type difference struct {
	// with and without are its lines in the file with those patches, and without them.
	with, without span
	// restored are the lines that they removed.
	restored []byte
	tags     []Tag
}

// Compare finds the places of the chosen patches in a version of the file, through any edits elsewhere in it.
// They must be among those that are still applied.
func (t *Trace) Compare(now Version, applied, chosen Tags) Comparison {
	remaining := Tags{}
	for tag := range applied {
		remaining[tag] = !chosen[tag]
	}
	with, without := t.Version(applied), t.Version(remaining)
	differences := t.differences(applied, remaining)
	var present, absent []followed
	for _, d := range differences {
		insertOnly := d.without.size() == 0
		present = append(present, followed{d.with, insertOnly})
		absent = append(absent, followed{d.without, false})
	}
	c := Comparison{Each: map[Tag]Standing{}, Edited: !slices.Equal(now.lines, with.lines)}
	presentAt, absentAt := follow(with, now, present), follow(without, now, absent)
	allAbsent := c.Edited && slices.Equal(now.lines, without.lines)
	mayRemain := with.anywhereIn(now)
	for i, d := range differences {
		standing := Changed
		if presentAt[i] != lost && !allAbsent {
			standing = Present
			c.undo = append(c.undo, edit{presentAt[i], d.with.size(), d.restored})
		} else if allAbsent || absentAt[i] != lost && !mayRemain(d.with) {
			standing = Absent
		}
		c.Standing = c.Standing.And(standing)
		for _, tag := range d.tags {
			c.Each[tag] = c.Each[tag].And(standing)
		}
	}
	return c
}

func (t *Trace) differences(applied, remaining Tags) []difference {
	var all []difference
	var with, without int
	open := false
	isUnchosen := func(tag Tag) bool { return !applied[tag] || remaining[tag] }
	for _, run := range t.Runs {
		lines := run.Lines + lineCount(run.Text)
		tags := slices.DeleteFunc([]Tag{run.Added, run.Removed}, isUnchosen)
		if run.in(applied) && run.in(remaining) {
			with, without = with+lines, without+lines
			open = false
		}
		if len(tags) == 0 {
			continue
		}
		if !open {
			all = append(all, difference{with: span{with, with}, without: span{without, without}})
			open = true
		}
		d := &all[len(all)-1]
		d.tags = append(d.tags, tags...)
		if run.in(applied) {
			with += lines
		}
		if run.in(remaining) {
			without += lines
			d.restored = append(d.restored, run.Text...)
		}
		d.with.to, d.without.to = with, without
	}
	return all
}

// Undo returns the change that takes the patches out of the file that was compared.
// It returns false if any of their places has changed.
func (c Comparison) Undo(path string, file *File) (Change, bool) {
	if c.Standing == Changed {
		return Change{}, false
	}
	edits := lists.Without(c.undo, func(e edit) bool { return e.removed == 0 && len(e.added) == 0 })
	edits, ok := inOrder(file.text(), edits)
	return Change{Path: path, Before: file, After: file.edited(edits, 1), edits: edits}, ok
}

// CompareDiff is [Trace.Compare] for a change of which only its [Change.Diff] was kept. Unless the file is
// just as that left it, a hunk counts as found only at its stated line, or where nothing else looks like it.
func CompareDiff(diff []byte, file *File, edited bool) Comparison {
	c := Comparison{Edited: edited}
	p, err := Parse("", diff)
	if err != nil {
		return Comparison{Standing: Changed}
	}
	lines := &finder{text: file.text()}
	laid := layout{hunks: mapHunks(p.sections[0].hunks, hunk.reversed)}
	for _, h := range laid.hunks {
		found := placement{side: oldSide, at: h.at}
		if edited {
			found = lines.surely(h)
		}
		laid.places = append(laid.places, found)
		c.Standing = c.Standing.And([...]Standing{neither: Changed, oldSide: Present, newSide: Absent}[found.side])
	}
	var ok bool
	c.undo, ok = laid.edits(lines.text)
	if !ok {
		c.Standing = Changed
	}
	return c
}

// surely places a hunk only where it cannot be a look-alike of the right place.
func (f *finder) surely(h hunk) placement {
	// A file that was emptied has no context to show that it is still the same file.
	if len(h.old) == 0 || len(h.new) == 0 {
		return placement{}
	}
	found := search{file: f, hunk: h, fuzz: new(0), expected: h.at}.locate()
	if found.side == neither {
		return found
	}
	if lead, trail := h.context(); trail == 0 && lead > 0 && found.at+found.size < f.count() {
		return placement{} // it was made at the end of the file, and what follows now may rely on it
	}
	if found.at != h.at && f.hasLookAlike(h.lines(found.side), found.at) {
		return placement{}
	}
	return found
}

// hasLookAlike reports whether half of the pattern's lines stand somewhere apart from a line.
func (f *finder) hasLookAlike(pattern [][]byte, line int) bool {
	votes := map[int]int{}
	for i, each := range pattern {
		for _, place := range f.placesOf(each) {
			start := place - i
			votes[start]++
			if 2*votes[start] >= len(pattern) && distance(start, line) >= len(pattern) {
				return true
			}
		}
	}
	return false
}
