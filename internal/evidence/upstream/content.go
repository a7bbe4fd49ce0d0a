package upstream

import (
	"maps"
	"slices"
	"strings"

	"fixup/internal/gitrepo"
	"fixup/internal/patch"
	"fixup/internal/sys/lists"
)

// source gives a tree to the patch engine.
func source(repo *gitrepo.Repository, tree gitrepo.ID) patch.Source {
	return func(name string) (*patch.File, error) {
		entry, err := repo.Entry(tree, name)
		if err != nil || entry.ID == "" {
			return nil, err
		}
		var data []byte
		if entry.IsFile() {
			data, err = repo.Read(entry.ID)
		}
		return patch.NewFile(data, entry.Mode), err
	}
}

// treeFile is where a file is in one tree. Its ID is empty if it is nowhere.
type treeFile struct {
	path string
	gitrepo.Entry
}

func firstOf(repo *gitrepo.Repository, tree gitrepo.ID, name string, aliases []string) (treeFile, error) {
	for _, candidate := range append([]string{name}, aliases...) {
		entry, err := repo.Entry(tree, candidate)
		if err != nil || entry.ID != "" {
			return treeFile{candidate, entry}, err
		}
	}
	return treeFile{path: name}, nil
}

// locate finds one of the change's files, under its own name or another.
func (c *change) locate(tree gitrepo.ID, name string) (treeFile, error) {
	file, err := firstOf(c.repo, tree, name, nil)
	if err != nil || file.ID != "" {
		return file, err
	}
	// A folder on the way may be a symbolic link. What is wrong with a path, the engine says later.
	resolved, err := patch.Resolve(source(c.repo, tree), name)
	if err == nil && resolved != name {
		return firstOf(c.repo, tree, resolved, nil)
	}
	// A namesake does not stand in for a file that the patch names too.
	isNamed := func(alias string) bool { return slices.Contains(c.paths, alias) }
	return firstOf(c.repo, tree, name, lists.Without(c.aliases[name], isNamed))
}

// snapshot is a change's files in one commit, by the patch's names for them.
type snapshot struct {
	tree  gitrepo.ID
	files map[string]treeFile
	key   snapshotKey
}

// snapshotKey is equal for snapshots that have the same files.
type snapshotKey string

func (c *change) snapshot(commit *gitrepo.Commit) (snapshot, error) {
	s := snapshot{tree: commit.Tree, files: make(map[string]treeFile, len(c.paths))}
	var key strings.Builder
	for _, name := range c.paths {
		file, err := c.locate(commit.Tree, name)
		if err != nil {
			return s, err
		}
		s.files[name] = file
		key.WriteString(string(file.ID) + file.Mode.String() + file.path + "\x00")
	}
	s.key = snapshotKey(key.String())
	return s, nil
}

func (s snapshot) ids() []gitrepo.ID {
	var ids []gitrepo.ID
	for _, file := range s.files {
		if file.IsFile() {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

// fileOf returns the file that an edit is about. Its ID is empty if there is none.
func (s snapshot) fileOf(e edit) treeFile {
	for _, name := range e.paths {
		if s.files[name].IsFile() {
			return s.files[name]
		}
	}
	return treeFile{}
}

// place returns a patch with its files under the names that they have here.
func (s snapshot) place(p *patch.Patch) *patch.Patch {
	return p.Remap(func(name string) string { return s.files[name].path })
}

// text returns a file's lines. An empty id is an empty file.
func (c *change) text(id gitrepo.ID) (outline, error) {
	if text, known := c.texts[id]; known || id == "" {
		return text, nil
	}
	data, err := c.repo.Read(id)
	if err != nil {
		return outline{}, err
	}
	// Only a commit and its parents are compared at a time.
	if len(c.texts) > 4*len(c.paths) {
		clear(c.texts)
	}
	c.texts[id] = newOutline(data)
	return c.texts[id], nil
}

// fit is what the patch engine makes of a snapshot.
type fit struct {
	state    patch.State
	conflict *patch.Conflict
	// fixedPlaces counts, for each edit, the places that look fixed.
	fixedPlaces []int
	sites       []sites
	// mayBeLacking says that the engine finds the change, but the unfixed lines are there too.
	mayBeLacking bool
	// withFuzz is the state under [patch.UsualFuzz], once that has been tried.
	withFuzz patch.State
}

func (c *change) fitAt(commit *gitrepo.Commit) (snapshot, *fit, error) {
	now, err := c.snapshot(commit)
	if err != nil {
		return now, nil, err
	}
	fit, err := c.fit(now)
	return now, fit, err
}

// fit tries the change on a snapshot. Where it applies, that also shows its lookalikes.
func (c *change) fit(s snapshot) (*fit, error) {
	if known := c.fits[s.key]; known != nil {
		return known, nil
	}
	c.repo.Prefetch(s.ids()...)
	result, err := patch.NewOverlay(source(c.repo, s.tree)).Apply(s.place(c.patch))
	if err != nil {
		return nil, err
	}
	f := &fit{state: result.State, conflict: firstConflict(result)}
	if f.state != patch.Conflicts {
		if err := c.countPlaces(s, f); err != nil {
			return nil, err
		}
	}
	c.noteResults(s, result.Changes)
	c.fits[s.key] = f
	return f, nil
}

func (c *change) countPlaces(s snapshot, f *fit) error {
	for i, e := range c.edits {
		text, err := c.text(s.fileOf(e).ID)
		if err != nil {
			return err
		}
		places := text.count(e.fixed())
		f.fixedPlaces = append(f.fixedPlaces, places)
		f.sites = append(f.sites, text.sitesOf(e))
		switch {
		case f.state == patch.AlreadyApplied:
			f.mayBeLacking = f.mayBeLacking || e.mayBeLacking(text.lines, c.edits)
		case !e.unfixed().has(e.fixed()):
			c.lookalikes[i] = max(c.lookalikes[i], places)
		}
	}
	return nil
}

// noteResults takes in the files that the change has made of a snapshot.
func (c *change) noteResults(s snapshot, changes []patch.Change) {
	made := map[string]outline{}
	for _, each := range changes {
		if each.After != nil {
			made[each.Path] = newOutline(each.After.Bytes())
		}
	}
	for i, e := range c.edits {
		file, isMade := made[s.fileOf(e).path]
		result := file.sitesOf(e)
		if isMade && !slices.ContainsFunc(c.results[i], func(known sites) bool { return maps.Equal(known, result) }) {
			c.results[i] = append(c.results[i], result)
		}
	}
}

// countLookalikesBefore tries the change on the first parent of a commit that made it.
func (c *change) countLookalikesBefore(commit *gitrepo.Commit) error {
	parent, err := c.repo.Parent(commit.Parents[0])
	if err == nil {
		_, _, err = c.fitAt(parent)
	}
	return err
}

// isIn reports whether the files have the change beyond doubt, and not just a lookalike of what it leaves.
func (c *change) isIn(f *fit) bool {
	if f.state != patch.AlreadyApplied || f.mayBeLacking {
		return false
	}
	for i, lookalikes := range c.lookalikes {
		if lookalikes > 0 && f.fixedPlaces[i] <= lookalikes {
			return false
		}
		isKept := func(result sites) bool { return !f.sites[i].mayHaveLost(result) }
		if len(c.results[i]) > 0 && !slices.ContainsFunc(c.results[i], isKept) {
			return false
		}
	}
	return true
}

func firstConflict(result patch.Result) *patch.Conflict {
	if len(result.Conflicts) == 0 {
		return nil
	}
	return &result.Conflicts[0]
}

// judge goes by content where that settles it, and otherwise by the history of the files.
func (c *change) judge(commit *gitrepo.Commit) (judgement, error) {
	now, fit, err := c.fitAt(commit)
	var j judgement
	switch {
	case err != nil:
		return judged(Unknown, c.fact(FilesMissing, nil)), unlessMissing(err)
	case c.isIn(fit):
		j = judged(Fixed, c.fact(InFiles, nil))
		j.inFiles = true
	case fit.state == patch.Applies:
		j = judged(Applies, c.fact(AppliesAlone, nil))
	default:
		past, err := c.trace(commit)
		if err != nil {
			return j, err
		}
		j.Answer = c.conclude(past, fit)
		// Fuzz is for carrying a patch forward.
		if j.State == Conflicts && !j.Reverted() && c.earliest.IsZero() && c.appliesWithFuzz(now, fit) {
			j.Evidence = append(j.Evidence, c.fact(AppliesWithFuzz, nil))
		}
	}
	for _, name := range c.paths {
		if here := now.files[name].path; here != name {
			j.Evidence = append(j.Evidence, Evidence{Fact: Renamed, Path: name, NewPath: here})
		}
	}
	return j, nil
}

func (c *change) appliesWithFuzz(s snapshot, f *fit) bool {
	if f.withFuzz == "" {
		// The files have been read once already.
		result, _ := patch.NewOverlay(source(c.repo, s.tree)).Apply(s.place(c.patch).WithFuzz(patch.UsualFuzz))
		f.withFuzz = result.State
	}
	return f.withFuzz == patch.Applies
}

// conclude answers for files in which the engine neither finds the change nor can make it.
func (c *change) conclude(past history, fit *fit) Answer {
	unfixed := answer(Conflicts, Evidence{Fact: ConflictsAlone, Change: c.name, Conflict: fit.conflict})
	if fit.state == patch.AlreadyApplied {
		unfixed = answer(Unknown, c.fact(LookAlike, nil))
	}
	switch worst := past.worst(); worst.status {
	case made:
		return answer(Fixed, worst.origin)
	case rewritten:
		return answer(Unknown, worst.origin, c.fact(RewrittenBy, worst.changedBy))
	case undone:
		return answer(unfixed.State, unfixed.Evidence[0], c.fact(UndoneBy, worst.changedBy))
	case hidden:
		return answer(Unknown, unfixed.Evidence[0], c.fact(HistoryMissing, nil))
	default:
		return unfixed
	}
}
