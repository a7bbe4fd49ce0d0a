package upstream

import (
	"slices"
	"time"

	"fixup/internal/gitrepo"
	"fixup/internal/patch"
)

// judgePatches returns, for each change, its judgement at each ref.
// In a series each goes on top of those before it; otherwise one does so only if it conflicts on its own.
func judgePatches(changes []*change, refs []Release, series bool) ([][]judgement, error) {
	if err := prepare(changes, commitsOf(refs)); err != nil {
		return nil, err
	}
	judgements := make([][]judgement, len(changes))
	users := map[string]int{}
	for i, c := range changes {
		var err error
		if judgements[i], err = c.judgeAll(refs); err != nil {
			return nil, err
		}
		for _, name := range c.paths {
			users[name]++
		}
	}

	isShared := func(name string) bool { return users[name] > 1 }
	for r, ref := range refs {
		var layers []layer
		for i, c := range changes {
			if slices.ContainsFunc(c.paths, isShared) {
				layers = append(layers, layer{change: c, judgement: &judgements[i][r]})
			}
		}
		if err := stack(ref.Commit, layers, series); unlessMissing(err) != nil {
			return nil, err
		}
	}
	return judgements, nil
}

// prepare follows renames along the commits, and fetches the files of all the changes at each in one request.
func prepare(changes []*change, commits []*gitrepo.Commit) error {
	var ids []gitrepo.ID
	for _, c := range changes {
		if err := c.followRenames(commits); err != nil {
			return err
		}
		if !c.repo.Fetches() {
			continue
		}
		for _, commit := range commits {
			s, _ := c.snapshot(commit) // judging meets any error again
			ids = append(ids, s.ids()...)
		}
	}
	if len(ids) > 0 {
		changes[0].repo.Prefetch(ids...)
	}
	return nil
}

// judgeAll judges a patch at every ref.
func (c *change) judgeAll(refs []Release) ([]judgement, error) {
	first, err := c.firstApplying(refs)
	if err != nil {
		return nil, err
	}
	judgements := make([]judgement, len(refs))
	isEarly := func(ref Release) bool { return first != nil && first.follows(ref) }
	c.earliest = time.Time{}
	for i, ref := range refs {
		switch {
		case isEarly(ref):
		case i > 0 && judgements[i-1].rewritten() && ref.succeeds(refs[i-1]) && c.conflictsAt(ref.Commit):
			// What was rewritten stays unknown in the next release, which saves a walk through the years since.
			judgements[i] = judgements[i-1]
		default:
			if judgements[i], err = c.judge(ref.Commit); err != nil {
				return nil, err
			}
		}
	}
	// A release before the first that needs the patch can have had the fix only since then. The nearest go first.
	for i, ref := range slices.Backward(refs) {
		if !isEarly(ref) {
			continue
		}
		c.earliest = first.Commit.Committed
		if judgements[i], err = c.judge(ref.Commit); err != nil {
			return nil, err
		}
	}
	clear(c.histories)
	clear(c.texts)
	return judgements, nil
}

func (c *change) conflictsAt(commit *gitrepo.Commit) bool {
	_, fit, err := c.fitAt(commit)
	return err == nil && fit.state == patch.Conflicts
}

// firstApplying tries the change at every ref, and returns the first to which it applies, if any.
// The later releases that plainly have it are where a look back can stop.
func (c *change) firstApplying(refs []Release) (first *Release, err error) {
	var firstWithLines *Release
	for i, ref := range refs {
		now, fit, err := c.fitAt(ref.Commit)
		switch {
		case err != nil: // judging meets it again
		case first == nil && fit.state == patch.Applies:
			first = &refs[i]
		case !c.isIn(fit):
		case first != nil && ref.follows(*first):
			origin := Evidence{Fact: WasInRelease, Change: c.name, Commit: ref.Commit, Release: ref.Name}
			c.histories[revision{ref.Commit, now.key}] = c.allMade(origin)
		case firstWithLines == nil:
			firstWithLines = &refs[i]
		}
	}
	if first != nil || firstWithLines == nil {
		return first, nil
	}

	// No ref shows whether the lines had a lookalike before the fix, so the history must.
	if c.repo.Fetches() {
		c.earliest = firstWithLines.Commit.Committed
	}
	_, err = c.trace(firstWithLines.Commit)
	clear(c.histories)
	return nil, err
}

// layer is one change in a stack, with its judgement when taken alone.
type layer struct {
	change    *change
	judgement *judgement
	placed    *patch.Patch
}

// stack corrects the judgements of changes that build on each other.
func stack(commit *gitrepo.Commit, layers []layer, series bool) error {
	if len(layers) == 0 {
		return nil
	}
	for i, l := range layers {
		now, err := l.change.snapshot(commit)
		if err != nil {
			return err
		}
		layers[i].placed = now.place(l.change.patch)
	}
	tree := source(layers[0].change.repo, commit.Tree)
	if err := findUnderLater(tree, layers); err != nil {
		return err
	}

	overlay := patch.NewOverlay(tree)
	changed := map[string]bool{}
	for _, l := range layers {
		alone := l.judgement.State
		isOnTop := slices.ContainsFunc(l.placed.Paths(), func(name string) bool { return changed[name] })
		if alone == Fixed && !isOnTop {
			continue
		}
		result, err := overlay.Apply(l.placed)
		if err != nil {
			return err
		}
		for _, each := range result.Changes {
			changed[each.Path] = true
		}
		switch {
		case !isOnTop || !series && (alone == Fixed || alone == Applies):
		case result.State == patch.Applies:
			*l.judgement = judged(Applies, l.change.fact(AppliesOnTop, nil))
		case result.State == patch.Conflicts && alone == Applies:
			conflict := Evidence{Fact: ConflictsOnTop, Change: l.change.name, Conflict: firstConflict(result)}
			*l.judgement = judged(Conflicts, conflict)
		}
	}
	return nil
}

// findUnderLater finds the changes that the files have, but under later ones that changed the same lines.
func findUnderLater(tree patch.Source, layers []layer) error {
	var above []*patch.Patch
	for _, l := range slices.Backward(layers) {
		fromHere := append([]*patch.Patch{l.placed}, above...)
		if l.judgement.inFiles {
			above = fromHere
			continue
		}
		// Where it applies, or holds with nothing taken off, the later ones are not what hides it.
		if len(above) == 0 || l.judgement.State == Applies {
			continue
		}
		holdsAlone, err := patch.NewOverlay(tree).Holds(l.placed)
		if err != nil {
			return err
		}
		holdsUnder, err := patch.NewOverlay(tree).Holds(fromHere...)
		if err != nil {
			return err
		}
		if holdsUnder && !holdsAlone {
			above = fromHere
			*l.judgement = judged(Fixed, l.change.fact(UnderLater, nil))
			l.judgement.inFiles = true
		}
	}
	return nil
}
