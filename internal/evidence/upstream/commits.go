package upstream

import (
	"errors"
	"slices"
	"time"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// fix is the upstream commits that cure a bug, as they are found in the history of some refs.
type fix struct {
	repo    *gitrepo.Repository
	refs    []Release
	parts   []*part
	graph   *graph
	changes map[*gitrepo.Commit]*change
}

// part is one commit of a fix.
type part struct {
	// ids are its own and its backports'. commit is nil if the repository does not have it.
	ids    []gitrepo.ID
	commit *gitrepo.Commit
	// copies are the commit, its backports, and the commits that say they were picked from those.
	copies []*gitrepo.Commit
}

func namedCommits(upstream registry.Upstream) []gitrepo.ID {
	named := slices.Concat(upstream.Commits, upstream.Backports)
	return lists.Map(named, func(id string) gitrepo.ID { return gitrepo.ID(id) })
}

// heldCommits returns those of the commits that the repository has.
func heldCommits(repo *gitrepo.Repository, ids []gitrepo.ID) (map[gitrepo.ID]*gitrepo.Commit, error) {
	held := map[gitrepo.ID]*gitrepo.Commit{}
	for _, id := range ids {
		commit, err := repo.Commit(id)
		switch {
		case err == nil:
			held[id] = commit
		case !isMissing(err) && !errors.Is(err, gitrepo.ErrNotCommit):
			return nil, err
		}
	}
	return held, nil
}

// newFix looks up the commits. [fix.readHistory] must follow before [fix.at].
func newFix(repo *gitrepo.Repository, refs []Release, upstream registry.Upstream) (*fix, error) {
	f := &fix{repo: repo, refs: refs, changes: map[*gitrepo.Commit]*change{}}
	ids := namedCommits(upstream)
	if len(ids) == 0 {
		return f, nil
	}
	repo.Seek(ids...)
	held, err := heldCommits(repo, ids)
	if err != nil {
		return nil, err
	}
	originals := max(len(upstream.Commits), 1)
	for _, id := range ids[:originals] {
		f.parts = append(f.parts, &part{ids: []gitrepo.ID{id}, commit: held[id]})
	}
	for i, id := range ids[originals:] {
		p := f.partOf(held[id], i)
		p.ids = append(p.ids, id)
	}
	for _, p := range f.parts {
		for _, id := range p.ids {
			if held[id] != nil {
				p.copies = append(p.copies, held[id])
			}
		}
	}
	return f, nil
}

// partOf tells which part a backport is of: by its trailer, by its subject, or else by its place in the list.
func (f *fix) partOf(backport *gitrepo.Commit, place int) *part {
	var byTrailer, bySubject []*part
	for _, p := range f.parts {
		if backport != nil && backport.PickedFrom.Include(p.ids[0]) {
			byTrailer = append(byTrailer, p)
		}
		if backport != nil && p.commit != nil && p.commit.Subject == backport.Subject {
			bySubject = append(bySubject, p)
		}
	}
	switch {
	case len(byTrailer) == 1:
		return byTrailer[0]
	case len(bySubject) == 1:
		return bySubject[0]
	}
	return f.parts[place%len(f.parts)]
}

// readHistory walks the refs' history, and adds the cherry-picks in it to each part's copies.
func (f *fix) readHistory() (err error) {
	if len(f.parts) == 0 {
		return nil
	}
	if f.graph, err = readGraph(f.repo, commitsOf(f.refs), f.earliest()); err != nil {
		return err
	}
	for _, p := range f.parts {
		for _, pick := range f.graph.picks {
			if slices.ContainsFunc(p.ids, pick.PickedFrom.Include) && !slices.Contains(p.copies, pick) {
				p.copies = append(p.copies, pick)
			}
		}
	}
	return nil
}

// earliest is a time before which no copy of the fix can have been committed.
func (f *fix) earliest() time.Time {
	var times []time.Time
	for _, p := range f.parts {
		if p.commit == nil {
			return time.Time{}
		}
		for _, commit := range p.copies {
			times = append(times, commit.Authored, commit.Committed)
		}
	}
	return slices.MinFunc(times, time.Time.Compare).Add(-clockSlack)
}

// changeOf returns what one copy of a part did, or nil if it has no lines.
func (f *fix) changeOf(p *part, commit *gitrepo.Commit) (*change, error) {
	if c, known := f.changes[commit]; known {
		return c, nil
	}
	c, err := commitChange(f.repo, commit)
	if err != nil {
		return nil, err
	}
	if c != nil {
		for _, later := range f.parts[slices.Index(f.parts, p)+1:] {
			c.followUps = append(c.followUps, later.copies...)
		}
		// The commit has the files under the names that it uses, so renames are followed from there.
		commits := commitsOf(f.refs)
		older := 0
		for older < len(commits) && commits[older].Committed.Before(commit.Committed) {
			older++
		}
		if err := prepare([]*change{c}, slices.Insert(commits, older, commit)); err != nil {
			return nil, err
		}
	}
	f.changes[commit] = c
	return c, nil
}

// unfound lists the commits that the repository neither has nor mentions.
func (f *fix) unfound() []gitrepo.ID {
	var ids []gitrepo.ID
	for _, p := range f.parts {
		for _, id := range p.ids {
			mentions := func(c *gitrepo.Commit) bool { return c.ID == id || c.PickedFrom.Include(id) }
			if !slices.ContainsFunc(p.copies, mentions) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// presence is how a ref stands to the whole of a fix.
type presence struct {
	// Answer is Applies or Conflicts by what the commits that are lacking would do.
	Answer
	// These count parts. Any that are left have no commit to look for.
	found, rewritten, reverted, lacking, obscured int
}

func (f *fix) at(tip *gitrepo.Commit) (presence, error) {
	whole := presence{Answer: answer(Unknown)}
	var needed []layer
	for _, p := range f.parts {
		j, err := f.partAt(p, tip)
		if err != nil {
			return whole, err
		}
		whole.Evidence = append(whole.Evidence, j.Evidence...)
		switch {
		case j.State == Fixed:
			whole.found++
			continue
		case j.State == Unknown && j.rewritten():
			whole.rewritten++
			continue
		case j.State != Unknown && j.Reverted():
			whole.reverted++
		case j.State != Unknown:
			whole.lacking++
		case p.commit != nil || f.graph.cutOff[tip]:
			whole.obscured++
		}
		if c := f.changes[p.commit]; c != nil {
			needed = append(needed, layer{change: c, judgement: &j})
		}
	}

	switch {
	case len(f.parts) > 0 && whole.found == len(f.parts):
		whole.State = Fixed
	case len(needed) > 0 && whole.found+whole.rewritten+len(needed) == len(f.parts):
		if err := stack(tip, needed, true); unlessMissing(err) != nil {
			return whole, err
		}
		whole.State = Applies
		for _, l := range needed {
			whole.State = worse(whole.State, l.judgement.State)
		}
	}
	return whole, nil
}

// partAt takes a part as present if the lines of one of its copies are in the files.
func (f *fix) partAt(p *part, tip *gitrepo.Commit) (judgement, error) {
	// lost is about the copies that are in the history, but not to be seen.
	lost := judged(Conflicts)
	for _, commit := range p.copies {
		if !f.graph.has(tip, commit) {
			continue
		}
		j, err := f.copyAt(p, commit, tip)
		if err != nil || j.State == Fixed {
			return j, err
		}
		lost.Evidence = append(lost.Evidence, j.Evidence...)
		if j.State == Unknown {
			lost.State = Unknown
		}
	}

	own := judged(Unknown, Evidence{Fact: CommitMissing, Change: ChangeName{Commit: p.ids[0]}})
	if p.commit != nil {
		var err error
		if own, err = f.linesAt(p, p.commit, tip); err != nil {
			return own, err
		}
	}
	switch {
	case own.inFiles || own.State == Fixed && !lost.Reverted():
		return own, nil
	case len(lost.Evidence) > 0:
		if own.State == Applies && lost.State != Unknown {
			lost.State = Applies
		}
		return lost, nil
	case own.State != Unknown:
		own.Evidence = slices.Insert(own.Evidence, 0, Evidence{Fact: NotInHistory, Commit: p.commit})
	}
	return own, nil
}

// linesAt judges a ref by the lines that a commit changed.
func (f *fix) linesAt(p *part, commit, tip *gitrepo.Commit) (judgement, error) {
	name := ChangeName{Commit: commit.ID}
	c, err := f.changeOf(p, commit)
	switch {
	case err != nil:
		return judged(Unknown, Evidence{Fact: FilesMissing, Change: name}), unlessMissing(err)
	case c == nil:
		return judged(Unknown, Evidence{Fact: NoLines, Change: name}), nil
	}
	return c.judge(tip)
}

// copyAt judges a ref by a commit that is in its history.
func (f *fix) copyAt(p *part, commit, tip *gitrepo.Commit) (judgement, error) {
	origin := Evidence{Fact: InHistory, Change: ChangeName{Commit: p.ids[0]}, Commit: commit}
	if commit.ID != p.ids[0] {
		origin.Fact = PickedAs
	}
	j, err := f.linesAt(p, commit, tip)
	revert := f.graph.revertOf(tip, commit)
	switch {
	case err != nil:
		return j, err
	case revert != nil && !j.inFiles:
		return judged(Conflicts, origin, Evidence{Fact: UndoneBy, Commit: revert}), nil
	case commit == tip:
		return judged(Fixed, origin), nil
	case j.State == Fixed || j.rewritten():
		j.Evidence[0] = origin // it says how the change was made, as origin does
	case j.State == Unknown || j.Reverted():
		j.Evidence = slices.Insert(j.Evidence, 0, origin)
	default:
		j.Evidence = []Evidence{origin, {Fact: Gone}}
	}
	return j, nil
}
