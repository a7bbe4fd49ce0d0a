package upstream

import (
	"slices"
	"sort"
	"strings"

	"fixup/internal/gitrepo"
	"fixup/internal/patch"
)

// status is how one edit stands at a commit. Of a merge's sides, that with the later status counts.
type status int

const (
	absent    status = iota // nothing in the history made it
	pending                 // the whole change applies
	hidden                  // the history that would tell is not there
	rewritten               // it was made, and its lines can no longer be seen
	undone                  // it was made, and taken back
	made                    // it was made, and its lines have been followed to here
)

// editHistory is a status, with the commits that led to it.
type editHistory struct {
	status status
	// origin says how it was made, and changedBy is the commit that rewrote or undid it.
	origin    Evidence
	changedBy *gitrepo.Commit
	// followed is the edit itself, or those that a backport made in its place.
	// It is empty once a follow-up has reworked it, as that is followed for itself.
	followed []edit
}

// history has an item for each edit of a change. It is not changed once made.
type history []editHistory

// revision is a commit with the change's files as they are there.
type revision struct {
	commit *gitrepo.Commit
	files  snapshotKey
}

const (
	// maxStride is the most commits that are stepped over because the files are the same at both ends.
	maxStride = 256
	// maxOverrun is how many commits older than a change are looked at all the same, as dates can be wrong.
	maxOverrun = 1000
	// readAhead is how many earlier versions of the files one fetch brings.
	readAhead = 48
)

// worst returns the edit that says most against the change being there.
func (h history) worst() editHistory {
	for _, bad := range []status{undone, absent, pending, hidden, rewritten, made} {
		for _, e := range slices.Backward(h) {
			if e.status == bad {
				return e
			}
		}
	}
	return editHistory{status: absent}
}

func (c *change) allAre(s status) history {
	return slices.Repeat(history{{status: s}}, len(c.edits))
}

func (c *change) allMade(origin Evidence) history {
	h := make(history, len(c.edits))
	for i := range h {
		h[i] = editHistory{status: made, origin: origin, followed: c.edits[i : i+1]}
	}
	return h
}

// trace looks back from a commit, one version of the change's files at a time, until the change applies.
func (c *change) trace(commit *gitrepo.Commit) (history, error) {
	now, err := c.snapshot(commit)
	if err != nil {
		return c.allAre(hidden), unlessMissing(err)
	}
	if known, ok := c.histories[revision{commit, now.key}]; ok {
		return known, nil
	}
	if c.isTooOld(commit) {
		return c.allAre(absent), nil
	}
	c.fetchAhead(commit, now)
	fit, err := c.fit(now)
	if err != nil {
		return c.allAre(hidden), unlessMissing(err)
	}
	if fit.state == patch.Applies {
		return c.allAre(pending), nil
	}

	chain, err := c.unchangedSince(commit, now.key)
	if err != nil {
		return c.allAre(hidden), unlessMissing(err)
	}
	oldest := chain[len(chain)-1]
	past, known := c.histories[revision{oldest, now.key}]
	if !known {
		if past, err = c.fromParents(oldest, fit); err != nil {
			return nil, err
		}
	}
	for _, alike := range chain {
		c.histories[revision{alike, now.key}] = past
	}
	return past, nil
}

// fromParents gives the history at a commit that changed the files.
func (c *change) fromParents(commit *gitrepo.Commit, fit *fit) (history, error) {
	if commit.ID == c.name.Commit {
		return c.allMade(c.fact(InHistory, commit)), nil
	}
	best := c.allAre(absent)
	for _, id := range commit.Parents {
		side, err := c.fromParent(id, commit, fit)
		if isMissing(err) {
			side = c.allAre(hidden)
		} else if err != nil {
			return nil, err
		}
		for i, e := range side {
			// Of two sides that agree, one may name the commit that did the work and the other only the merge.
			namesMerge := best[i].origin.Commit == commit || best[i].changedBy == commit
			if e.status > best[i].status || e.status == best[i].status && namesMerge {
				best[i] = e
			}
		}
	}
	return best, nil
}

func (c *change) fromParent(id gitrepo.ID, commit *gitrepo.Commit, fit *fit) (history, error) {
	parent, err := c.repo.Parent(id)
	if err != nil {
		return nil, err
	}
	steps, err := c.stepsBetween(parent, commit)
	if err != nil {
		return nil, err
	}
	now := c.allAre(absent)
	if len(commit.Parents) == 1 {
		if now, err = c.madeBy(commit, steps); err != nil {
			return nil, err
		}
	}
	if now.worst().status == made {
		return now, c.countLookalikesBefore(commit)
	}

	earlier, err := c.trace(parent)
	if err != nil {
		return nil, err
	}
	reverted, err := c.madeByAny(commit.Reverts)
	if err != nil {
		return nil, err
	}
	for i, e := range earlier {
		switch {
		case now[i].status == made:
		case c.isIn(fit) && e.status == made:
			now[i] = e
		case c.isIn(fit) && e.status != absent && e.status != hidden:
			now[i] = editHistory{status: made, origin: c.fact(AppearedWith, commit), followed: c.edits[i : i+1]}
		case e.status == pending:
		case steps[i] == nil:
			now[i] = e
		default:
			now[i] = c.follow(e, commit, steps[i], reverted[i])
		}
	}
	return now, nil
}

// follow takes an edit across a commit that changed its file. cited says that the commit claims to revert it.
func (c *change) follow(e editHistory, commit *gitrepo.Commit, s *fileStep, cited bool) editHistory {
	if len(e.followed) == 0 {
		return e
	}
	isLost := func(each edit) bool { return !s.keeps(each) || displaces(s.was, s.is, each) }
	isKept := !slices.ContainsFunc(e.followed, isLost)
	isRemade := !slices.ContainsFunc(e.followed, func(each edit) bool { return !s.makes(each, false) })
	claimsRevert := cited || e.origin.Commit != nil && commit.Undoes(e.origin.Commit)
	isUndone := claimsRevert && !isKept || slices.ContainsFunc(e.followed, s.undoes)

	switch {
	case isRemade:
		e.status = made
	case e.status == made && !isKept && slices.ContainsFunc(c.followUps, commit.Copies):
		e.followed = nil
	case e.status != undone && isUndone:
		e.status = undone
		e.changedBy = commit
	case e.status == made && !isKept:
		e.status = rewritten
		e.changedBy = commit
	}
	return e
}

// fileStep is a step, with the file's content on each side.
type fileStep struct {
	step
	gitrepo.Difference
	was, is outline
}

// stepsBetween returns, for each edit, what became of its file between two commits. It is nil where nothing did.
func (c *change) stepsBetween(parent, commit *gitrepo.Commit) ([]*fileStep, error) {
	before, err := c.snapshot(parent)
	if err != nil {
		return nil, err
	}
	after, err := c.snapshot(commit)
	if err != nil {
		return nil, err
	}
	c.fetchAhead(parent, before)
	steps := make([]*fileStep, len(c.edits))
	for i, e := range c.edits {
		was, is := before.fileOf(e).Entry, after.fileOf(e).Entry
		if was == is {
			continue
		}
		s := &fileStep{Path: "file", Before: was, After: is}
		if s.was, err = c.text(was.ID); err != nil {
			return nil, err
		}
		if s.is, err = c.text(is.ID); err != nil {
			return nil, err
		}
		s.step = step{s.was.lines, s.is.lines}
		steps[i] = s
	}
	return steps, nil
}

// makes reports, for each edit, whether a commit's own lines make it.
func (c *change) makes(commit *gitrepo.Commit, steps []*fileStep) []bool {
	// A mail folds a long subject, and only its first line is known.
	sameSubject := lines(c.subject).distinctive() && strings.HasPrefix(commit.Subject, c.subject)
	found := make([]bool, len(c.edits))
	for i, s := range steps {
		found[i] = s != nil && s.makes(c.edits[i], sameSubject)
	}
	return found
}

// madeBy returns the edits that a commit makes, or that it adapts from a commit which it says it was picked from.
func (c *change) madeBy(commit *gitrepo.Commit, steps []*fileStep) (history, error) {
	// A revert may quote the trailer of what it reverts.
	originals := commit.PickedFrom
	if commit.IsRevert() {
		originals = nil
	}
	own := c.makes(commit, steps)
	if !slices.Contains(own, false) {
		return c.allMade(c.fact(MadeBy, commit)), nil
	}
	picked, err := c.madeByAny(originals)
	if err != nil {
		return nil, err
	}

	now := c.allAre(absent)
	for i, s := range steps {
		switch {
		case own[i]:
			now[i] = editHistory{status: made, origin: c.fact(MadeBy, commit), followed: c.edits[i : i+1]}
		case picked[i] && s != nil:
			adapted, err := c.editsIn(s.Difference)
			if err != nil {
				return nil, err
			}
			if len(adapted) > 0 {
				now[i] = editHistory{status: made, origin: c.fact(PickedAs, commit), followed: adapted}
			}
		}
	}
	return now, nil
}

func (c *change) editsIn(file gitrepo.Difference) ([]edit, error) {
	text, err := unifiedDiff(c.repo, []gitrepo.Difference{file})
	if err != nil || len(text) == 0 {
		return nil, err
	}
	parsed, err := patch.Parse(file.Path, text)
	if err != nil {
		return nil, err
	}
	return editsOf(parsed), nil
}

// madeByAny reports, for each edit, whether one of the cited commits makes it. Those not at hand make none.
func (c *change) madeByAny(cited gitrepo.Citations) ([]bool, error) {
	found := make([]bool, len(c.edits))
	for _, id := range cited {
		if id == c.origin {
			c.repo.Seek(id)
		}
		commit, err := c.repo.Commit(id)
		if err != nil || len(commit.Parents) == 0 {
			continue
		}
		var steps []*fileStep
		parent, err := c.repo.Parent(commit.Parents[0])
		if err == nil {
			steps, err = c.stepsBetween(parent, commit)
		}
		if unlessMissing(err) != nil {
			return nil, err
		}
		for i, makes := range c.makes(commit, steps) {
			found[i] = found[i] || makes
		}
	}
	return found, nil
}

func (c *change) isTooOld(commit *gitrepo.Commit) bool {
	return commit.Committed.Before(c.earliest) && c.overrun > maxOverrun
}

// unchangedSince returns a commit and its first parents, back to the one that gave the files this content.
// It reads few of their trees: what was changed and changed back in between makes no difference.
func (c *change) unchangedSince(commit *gitrepo.Commit, files snapshotKey) ([]*gitrepo.Commit, error) {
	var failure error
	differs := func(commit *gitrepo.Commit) bool {
		then, err := c.snapshot(commit)
		if err != nil {
			failure = err
		}
		return then.key != files
	}
	chain := []*gitrepo.Commit{commit}
	for stride := 1; ; stride = min(2*stride, maxStride) {
		next, err := c.firstParents(chain[len(chain)-1], files, stride)
		if err != nil || len(next) == 0 {
			return chain, err
		}
		if differs(next[len(next)-1]) {
			same := sort.Search(len(next)-1, func(i int) bool { return differs(next[i]) })
			return append(chain, next[:same]...), failure
		}
		chain = append(chain, next...)
	}
}

// firstParents returns up to count ancestors. It stops at one whose history is known for these files.
func (c *change) firstParents(commit *gitrepo.Commit, files snapshotKey, count int) ([]*gitrepo.Commit, error) {
	var parents []*gitrepo.Commit
	for len(parents) < count && len(commit.Parents) > 0 && !c.isTooOld(commit) {
		if _, known := c.histories[revision{commit, files}]; known {
			break
		}
		parent, err := c.repo.Parent(commit.Parents[0])
		if err != nil {
			return parents, unlessMissing(err)
		}
		if parent.Committed.Before(c.earliest) {
			c.overrun++
		}
		parents = append(parents, parent)
		commit = parent
	}
	return parents, nil
}

// fetchAhead gets earlier versions of the files along with this one, to save a request for each.
func (c *change) fetchAhead(commit *gitrepo.Commit, now snapshot) {
	if c.fits[now.key] != nil || len(c.repo.Lacking(now.ids()...)) == 0 {
		return
	}
	ids, overrun := now.ids(), c.overrun
	for range readAhead {
		chain, err := c.unchangedSince(commit, now.key)
		if err != nil || len(chain) > maxStride || len(chain[len(chain)-1].Parents) == 0 {
			break
		}
		commit, err = c.repo.Parent(chain[len(chain)-1].Parents[0])
		if err == nil {
			now, err = c.snapshot(commit)
		}
		if err != nil {
			break // the walk itself will meet it
		}
		ids = append(ids, now.ids()...)
	}
	c.overrun = overrun
	c.repo.Prefetch(ids...)
}
