package patch

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// maxStrip bounds the levels that are tried.
const maxStrip = 32

// Strip returns the patch with n leading folders taken off each name, as patch -pN does.
// Without it, [Overlay.Apply] infers the level from the files. A level once fixed stays.
func (p *Patch) Strip(n int) *Patch {
	if p.stripped {
		return p
	}
	stripped := *p
	stripped.level, stripped.stripped = n, true
	stripped.sections = slices.Clone(p.sections)
	for i := range stripped.sections {
		stripped.sections[i].strip(n, p.dir)
	}
	return &stripped
}

// In returns the patch as it applies in a folder of the tree, as with patch -d. It must come before [Patch.Strip].
func (p *Patch) In(dir string) *Patch {
	moved := *p
	moved.dir = path.Clean(dir)
	return &moved
}

func (s *section) strip(level int, dir string) {
	s.mapNames(func(name string) string {
		name = stripName(name, level)
		if name == "" {
			return ""
		}
		err := CheckPath(name)
		if err == nil && dir != "." && dir != "" {
			name = path.Join(dir, name)
			err = CheckPath(name)
		}
		if err != nil {
			s.unsafe = name
			return ""
		}
		return name
	})
}

// stripName returns "" for a name with too few folders.
func stripName(name string, level int) string {
	for range level {
		_, rest, found := strings.Cut(name, "/")
		if !found {
			return ""
		}
		name = strings.TrimLeft(rest, "/")
	}
	if name == "" || strings.Contains("/"+name+"/", "/../") {
		return name
	}
	return path.Clean(name)
}

// stripLabels fixes the level, if it is still open, by the look of the names alone.
func (p *Patch) stripLabels() *Patch {
	if p.labelled() {
		return p.Strip(1)
	}
	return p.Strip(0)
}

// labelled reports whether every name starts with a label, as a/ and b/ are, rather than with a real folder.
func (p *Patch) labelled() bool {
	return !slices.ContainsFunc(p.sections, func(s section) bool {
		oldTop, oldRest, _ := strings.Cut(s.oldName, "/")
		newTop, newRest, _ := strings.Cut(s.newName, "/")
		onlyTopsDiffer := oldTop != newTop && oldRest == newRest && oldRest != ""
		return !onlyTopsDiffer && (oldTop != "a" || oldRest == "") && (newTop != "b" || newRest == "")
	})
}

// depth is the most folders that any name has.
func (p *Patch) depth() int {
	depth := 0
	for _, s := range p.sections {
		for _, name := range s.names() {
			depth = max(depth, strings.Count(name, "/"))
		}
	}
	return min(depth, maxStrip)
}

// bareNames reports whether more than a label was stripped, and no folder is left to confirm any file.
func (p *Patch) bareNames() bool {
	return p.level > 1 && p.depth() == strings.Count(path.Join(p.dir, "name"), "/")
}

// inferStrip fixes the patch's level, or returns nil and the reason why it cannot be told.
func (o *Overlay) inferStrip(p *Patch) (stripped *Patch, doubt string, err error) {
	if p.stripped {
		return p, "", nil
	}
	labelled := p.labelled()
	levels, err := bestLevels(p, 1, func(s *section) (int, error) {
		// A file that is created or removed is as likely absent as present, and a namesake proves nothing.
		if s.mayCreate() || s.action == remove && labelled {
			return 0, nil
		}
		return o.existingFile(s)
	})
	onlyCreates := !slices.ContainsFunc(p.sections, func(s section) bool { return !s.mayCreate() })
	switch {
	case err != nil:
		return nil, "", err
	case len(levels) > 0 && labelled && levels[0].bareNames() && o.hasFolderOf(p.stripLabels()):
		// This is the patch's own top, and its file is missing.
		return p.stripLabels(), "", nil
	case len(levels) > 0:
		return o.onlyFit(levels)
	case labelled || p.depth() == 0 || !onlyCreates:
		return p.stripLabels(), "", nil
	}
	levels, err = bestLevels(p, p.depth(), o.existingFolders)
	switch {
	case err != nil:
		return nil, "", err
	case len(levels) == 1:
		return levels[0], "", nil
	case p.Strip(0).sections[0].unsafe != "":
		return p.Strip(0), "", nil
	}
	return nil, "it only creates files, and nothing shows how many folders to strip from their names", nil
}

// bestLevels returns the patch at each level that has the highest score above zero, the lowest level first.
// No section scores more than most, so a level is given up once it cannot win.
func bestLevels(p *Patch, most int, score func(*section) (int, error)) ([]*Patch, error) {
	var best []*Patch
	highest, levels := 0, p.depth()+1
	for i := range levels {
		level := (i + 1) % levels // 1 is the likeliest to win, and so goes first
		total := 0
		for done, s := range p.sections {
			if total+most*(len(p.sections)-done) < highest {
				break
			}
			s.strip(level, p.dir)
			points, err := score(&s)
			if _, refused := errors.AsType[*PathError](err); err != nil && !refused {
				return nil, err
			}
			total += points
		}
		if total > highest {
			best, highest = nil, total
		}
		if total == highest && total > 0 {
			best = append(best, p.Strip(level))
		}
	}
	slices.SortFunc(best, func(a, b *Patch) int { return a.level - b.level })
	return best, nil
}

// existingFile is 1 if a section's file is there.
func (o *Overlay) existingFile(s *section) (int, error) {
	found, err := o.choose(s)
	if found.file == nil || found.file.Mode.IsDir() {
		return 0, err
	}
	return 1, nil
}

// existingFolders counts the folders above a section's file that are there.
func (o *Overlay) existingFolders(s *section) (int, error) {
	found, err := o.choose(s)
	if err != nil {
		return 0, err
	}
	count := 0
	for dir := path.Dir(found.path); dir != "."; dir = path.Dir(dir) {
		file, err := o.File(dir)
		if err != nil {
			return 0, err
		}
		if file != nil {
			count++
		}
	}
	return count, nil
}

func (o *Overlay) hasFolderOf(p *Patch) bool {
	folders, err := o.existingFolders(&p.sections[0])
	return folders > 0 && err == nil
}

// onlyFit settles between levels that all find their files. The longest path is the likeliest, so
// a conflict there is reported rather than a namesake patched.
func (o *Overlay) onlyFit(levels []*Patch) (stripped *Patch, doubt string, err error) {
	likeliest := levels[0]
	if len(levels) == 1 {
		return likeliest, "", nil
	}
	first, err := o.attempt(likeliest)
	if err != nil || first.result().State == Conflicts {
		return likeliest, "", err
	}
	for _, p := range levels[1:] {
		other, err := o.attempt(p)
		if err != nil {
			return nil, "", err
		}
		if other.result().State != Conflicts && !slices.Equal(first.paths, other.paths) {
			const doubt = "it fits both with -p%d (%s) and with -p%d (%s)"
			return nil, fmt.Sprintf(doubt, likeliest.level, first.paths[0], p.level, other.paths[0]), nil
		}
	}
	return likeliest, "", nil
}
