package upstream

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
)

// respellings are the names that a file takes when only its language's suffix changes.
func respellings(name string) []string {
	suffix := path.Ext(name)
	var others []string
	for _, family := range [][]string{{".c", ".cc", ".cpp", ".cxx"}, {".f", ".f90", ".F", ".F90"}} {
		for _, other := range family {
			if other != suffix && slices.Contains(family, suffix) {
				others = append(others, strings.TrimSuffix(name, suffix)+other)
			}
		}
	}
	return others
}

// followRenames finds what the change's files are called in the commits that lack them, by comparing
// each such commit with a neighbour that has the file. The commits are in order of release.
func (c *change) followRenames(commits []*gitrepo.Commit) error {
	backward := slices.Clone(commits)
	slices.Reverse(backward)
	done := map[string]bool{}
	for _, e := range c.edits {
		if e.creates || len(e.paths) == 0 || done[e.paths[0]] {
			continue
		}
		done[e.paths[0]] = true
		seen, err := c.followFile(e.paths, commits, nil)
		if err == nil && seen == nil {
			seen, err = c.findInHistory(e.paths, backward[0])
		}
		if err == nil && seen != nil {
			_, err = c.followFile(e.paths, backward, seen)
		}
		if unlessMissing(err) != nil {
			return err
		}
	}
	return nil
}

// foundFile is a file in a tree, with the patch's name for it.
type foundFile struct {
	treeFile
	tree gitrepo.ID
	name string
}

// find returns nil if the commit has no file by any of the names.
func (c *change) find(names []string, commit *gitrepo.Commit) (*foundFile, error) {
	for _, name := range names {
		file, err := c.locate(commit.Tree, name)
		if err != nil {
			return nil, err
		}
		if file.IsFile() {
			return &foundFile{file, commit.Tree, name}, nil
		}
	}
	return nil, nil
}

// followFile looks for a new name wherever the file disappears, and returns the last place where it was found.
func (c *change) followFile(names []string, commits []*gitrepo.Commit, last *foundFile) (*foundFile, error) {
	isLost := false
	for _, commit := range commits {
		found, err := c.find(names, commit)
		if err == nil && found == nil && last != nil && !isLost {
			found, err = c.findRenamed(last, commit.Tree)
		}
		if err != nil {
			return last, err
		}
		isLost = found == nil
		last = cmp.Or(found, last)
	}
	return last, nil
}

// findInHistory looks back from a commit, in growing strides, for one that has the file.
func (c *change) findInHistory(names []string, commit *gitrepo.Commit) (*foundFile, error) {
	for walked, next := 1, 1; len(commit.Parents) > 0; walked++ {
		var err error
		if commit, err = c.repo.Parent(commit.Parents[0]); err != nil {
			return nil, err
		}
		if walked < next && len(commit.Parents) > 0 {
			continue
		}
		next += min(walked/8+1, maxStride)
		if found, err := c.find(names, commit); err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

// maxCandidates is how many new files are read in search of one that was renamed.
const maxCandidates = 32

// findRenamed finds the new file in a tree that shares most lines with one that has gone, if it shares over half.
// Its name becomes an alias.
func (c *change) findRenamed(gone *foundFile, tree gitrepo.ID) (*foundFile, error) {
	files, err := c.repo.Differences(gone.tree, tree)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file gitrepo.Difference) bool { return file.Before.ID != "" })
	slices.SortStableFunc(files, gone.likelierFirst)
	files = files[:min(len(files), maxCandidates)]
	c.repo.PrefetchFiles(append(files, gitrepo.Difference{Before: gone.Entry}))

	original, err := c.text(gone.ID)
	if err != nil {
		return nil, err
	}
	var best *foundFile
	had, highest := lineSet(original.lines), 0.5
	for _, file := range files {
		text, err := c.text(file.After.ID)
		if err != nil {
			return nil, err
		}
		if share := shared(had, lineSet(text.lines)); share > highest {
			best = &foundFile{treeFile{file.Path, file.After}, tree, gone.name}
			highest = share
		}
	}
	if best != nil {
		c.aliases[gone.name] = append(c.aliases[gone.name], best.path)
	}
	return best, nil
}

// likelierFirst orders new files by how like this one they are, as far as can be told without reading them.
func (f treeFile) likelierFirst(a, b gitrepo.Difference) int {
	by := func(part func(string) string) int {
		return lists.TrueFirst(part(a.Path) == part(f.path), part(b.Path) == part(f.path))
	}
	return cmp.Or(lists.TrueFirst(a.After.ID == f.ID, b.After.ID == f.ID), by(dirs.Stem), by(path.Dir), by(path.Ext))
}

func lineSet(text lines) map[lines]bool {
	set := map[lines]bool{}
	for text != "" {
		var line lines
		line, text = text.cutFirst()
		set[line] = true
	}
	return set
}

func shared(a, b map[lines]bool) float64 {
	both := 0
	for line := range a {
		if b[line] {
			both++
		}
	}
	return float64(both) / float64(max(len(a), len(b), 1))
}
