// Package patch turns bytes and a patch into bytes. It never touches a file system.
//
// [Parse] reads a patch in any dialect. An [Overlay] lays patches, in order, over a read-only
// [Source] of files, and says of each whether it applies, is already applied, or conflicts:
//
//	p, err := patch.Parse("fix.patch", data)
//	result, err := patch.NewOverlay(source).Apply(p.Strip(1))
//
// A [Trace] records where patches changed a file, and finds those places again after other edits.
//
// A Patch is never changed once parsed, so goroutines may share one. They may not share an Overlay.
package patch

import (
	"fmt"
	"io/fs"
	"slices"
)

// Patch is a parsed patch.
type Patch struct {
	// Name is what messages call it.
	Name string
	// Notes are the changes that it mentions but does not carry, such as "Binary files differ".
	Notes []string

	// text is the whole patch, unpacked and decoded.
	text     []byte
	sections []section
	// level is the strip level, once stripped says that it is fixed.
	level    int
	stripped bool
	// dir is the folder that the names count from, once they are stripped.
	dir string
	// backwards says that the sections are the reverse of the text.
	backwards bool
	fuzz      *int
	tag       Tag
}

// action is what a section does to its file as a whole.
type action int

const (
	modify action = iota
	create
	remove
	rename
	duplicate
)

// section is what a patch does to one file.
type section struct {
	// line is where it starts in the patch, and message is which mail of an mbox holds it.
	line, message               int
	oldName, newName, indexName string
	// gitName is what a "diff --git" line calls a new file that "+++" names too.
	gitName string
	action  action
	// oldMode and newMode are zero unless a git header gives them.
	oldMode, newMode fs.FileMode
	// oldID and newID are git's names for the content, often cut short.
	oldID, newID string
	hunks        []hunk
	binary       *binaryChange
	// oldExists says that the header shows there was a file, even if no hunk needs one.
	oldExists bool
	// unsafe is a name that stripping discarded because it leaves the tree.
	unsafe string
	source sectionSource
}

// names lists what the header calls the file, likeliest first.
func (s *section) names() []string {
	return slices.DeleteFunc([]string{s.newName, s.oldName, s.indexName}, func(name string) bool { return name == "" })
}

// mapNames replaces each name that the section has.
func (s *section) mapNames(change func(string) string) {
	for _, name := range []*string{&s.gitName, &s.indexName, &s.oldName, &s.newName} {
		if *name != "" {
			*name = change(*name)
		}
	}
}

// mayCreate reports whether the section can do without an existing file.
func (s *section) mayCreate() bool {
	return s.action == create ||
		s.action == modify && len(s.hunks) == 1 && s.hunks[0].at == 0 && len(s.hunks[0].old) == 0
}

func (s *section) moves() bool { return s.action == rename || s.action == duplicate }

// Input is a patch that has not been parsed, and how to apply it.
type Input struct {
	// Name is what messages call it.
	Name string
	Data []byte
	// Source is the absolute path of the file that it was read from, if there is one.
	Source string
	// Strip is for [Patch.Strip]. Nil means that the level is inferred.
	Strip *int
	// Dir is for [Patch.In].
	Dir string
	// Reverse asks for [Patch.Reverse].
	Reverse bool
	// Remap, if set, is for [Patch.Remap].
	Remap func(path string) string
	// Fuzz, if set, is for [Patch.WithFuzz].
	Fuzz *int
	// Refresh says that Source is to be replaced by [Patch.Refresh].
	Refresh bool
}

// Parse returns the patch as the input asks for it.
func (in Input) Parse() (*Patch, error) {
	p, err := Parse(in.Name, in.Data)
	if err != nil {
		return nil, err
	}
	p = p.In(in.Dir)
	if in.Strip != nil {
		if *in.Strip < 0 {
			return nil, fmt.Errorf("%s: the strip level %d is below zero", in.Name, *in.Strip)
		}
		p = p.Strip(*in.Strip)
	}
	if in.Remap != nil {
		p = p.Remap(in.Remap)
	}
	if in.Fuzz != nil {
		p = p.WithFuzz(*in.Fuzz)
	}
	if in.Reverse {
		return p.Reverse()
	}
	return p, nil
}

// UsualFuzz is how many lines of context GNU patch ignores if it must, and so EasyBuild and Spack.
const UsualFuzz = 2

// WithFuzz returns a patch whose hunks may ignore up to n lines of context at each end, and then go to
// the nearest match, as with GNU patch's -F. Without it they ignore one, and only for a unique match.
func (p *Patch) WithFuzz(n int) *Patch {
	fuzzy := *p
	fuzzy.fuzz = new(max(n, 0))
	return &fuzzy
}

// WithTag returns a patch whose changes a [Trace] credits to tag, which must be above zero. The default is 1.
func (p *Patch) WithTag(tag Tag) *Patch {
	tagged := *p
	tagged.tag = tag
	return &tagged
}

// Paths lists, sorted, every file that the patch may read or write. Where a header has two names
// for one file, both are listed. Unless [Patch.Strip] has fixed the level, only git's a/ and b/ are taken off.
func (p *Patch) Paths() []string {
	var paths []string
	for _, s := range p.stripLabels().sections {
		paths = append(paths, s.names()...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Remap returns the patch with each of its [Patch.Paths] replaced by what move returns.
// The changes to a file for which it returns "" are left out.
func (p *Patch) Remap(move func(path string) string) *Patch {
	moved := *p.stripLabels()
	all := moved.sections
	moved.sections = nil
	for _, s := range all {
		s.mapNames(move)
		halfMoved := s.moves() && (s.oldName == "" || s.newName == "")
		if s.unsafe != "" || len(s.names()) > 0 && !halfMoved {
			moved.sections = append(moved.sections, s)
		}
	}
	return &moved
}

// Empty reports whether [Patch.Remap] has left nothing. An empty patch conflicts with every tree.
func (p *Patch) Empty() bool { return len(p.sections) == 0 }

// Reverse returns the patch that undoes p, unless p lacks what that needs.
func (p *Patch) Reverse() (*Patch, error) {
	for _, s := range p.sections {
		contentUnknown := s.action == remove && len(s.hunks) == 0 && s.binary == nil && !hasID(nil, s.oldID)
		if contentUnknown || s.action == duplicate || s.binary != nil && s.binary.backward == nil {
			return nil, &DamagedError{p.Name, s.line, "this change cannot be applied in reverse"}
		}
	}
	return p.reversed(), nil
}

// reversed is good enough to recognise p's result even where it could not undo it.
func (p *Patch) reversed() *Patch {
	back := *p
	back.backwards = !p.backwards
	back.sections = nil
	for _, s := range slices.Backward(p.sections) {
		back.sections = append(back.sections, s.reversed())
	}
	return &back
}

func (s *section) reversed() section {
	back := *s
	switch s.action {
	case create:
		back.action = remove
	case remove:
		back.action = create
	case rename:
		back.oldName, back.newName = s.newName, s.oldName
	case duplicate:
		back.action, back.oldName = modify, s.newName
	case modify:
	}
	back.oldMode, back.newMode = s.newMode, s.oldMode
	back.oldID, back.newID = s.newID, s.oldID
	if s.binary != nil {
		back.binary = &binaryChange{forward: s.binary.backward, backward: s.binary.forward}
	}
	back.hunks = mapHunks(s.hunks, hunk.reversed)
	return back
}

// Replacement is one unbroken stretch of lines that a patch changes.
type Replacement struct {
	// Paths are the names that the header has for the file, likeliest first.
	Paths []string
	// Lead and Trail are the unchanged lines that the patch shows on each side.
	Lead, Old, New, Trail [][]byte
	// Creates says that New is the whole of a new file.
	Creates bool
}

// Replacements lists what the patch does, line by line. A file that changes in
// some other way, such as a binary one, has a Replacement with no lines.
func (p *Patch) Replacements() []Replacement {
	var all []Replacement
	for _, s := range p.stripLabels().sections {
		if len(s.hunks) == 0 {
			all = append(all, Replacement{Paths: s.names(), Creates: s.action == create})
		}
		for _, h := range s.hunks {
			for i, r := range h.runs {
				from, to := 0, len(h.old)
				if i > 0 {
					from = h.runs[i-1].old.to
				}
				if i+1 < len(h.runs) {
					to = h.runs[i+1].old.from
				}
				all = append(all, Replacement{
					Paths:   s.names(),
					Lead:    h.old[from:r.old.from],
					Old:     h.old[r.old.from:r.old.to],
					New:     h.new[r.new.from:r.new.to],
					Trail:   h.old[r.old.to:to],
					Creates: s.mayCreate(),
				})
			}
		}
	}
	return all
}
