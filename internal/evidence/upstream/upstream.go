// Package upstream says in which refs of a git repository a bug is fixed, and where its patch applies.
//
// People drop a patch on the word "fixed", so that needs the fix's own lines to be in the files. History serves to
// tell those lines from others that look the same, to follow them when their context changes or a backport adapts
// them, and to tell a fix that was rewritten, which is unknown, from one that was undone or never made.
package upstream

import (
	"errors"
	"slices"

	"fixup/internal/gitrepo"
	"fixup/internal/patch"
)

// State is how a ref stands to an entry or a patch.
type State string

// The states.
const (
	Fixed     State = "fixed"
	Applies   State = "applies"
	Conflicts State = "conflicts"
	Unknown   State = "unknown"
)

// rank orders states from best to worst.
func (s State) rank() int { return slices.Index([]State{Fixed, Applies, Unknown, Conflicts}, s) }

func worse(a, b State) State {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

// Answer is a state with its reasons.
type Answer struct {
	State    State
	Evidence []Evidence
}

func answer(state State, evidence ...Evidence) Answer { return Answer{state, evidence} }

// Reverted reports whether the fix, or a part of it, was made and then undone.
func (a Answer) Reverted() bool {
	return slices.ContainsFunc(a.Evidence, func(e Evidence) bool { return e.Fact == UndoneBy || e.Fact == Gone })
}

// Evidence is one reason for a state. Each [Fact] says which of the other fields it fills.
type Evidence struct {
	Fact Fact
	// Change is what was looked for.
	Change        ChangeName
	Commit        *gitrepo.Commit
	Release       string
	Path, NewPath string
	Text          string
	Conflict      *patch.Conflict
}

// ChangeName is a commit or one of an entry's patches. It is zero for a patch that is itself the [Subject].
type ChangeName struct {
	Commit gitrepo.ID
	Patch  string
}

// Fact is something that was seen, or that could not be looked at.
type Fact int

// The facts.
const (
	InFiles         Fact = iota // the files have the change
	UnderLater                  // they have it, under the later patches of its series
	WasInRelease                // they had it at Release
	HasFixedText                // Path has Text, which marks upstream's fix
	LookAlike                   // they have its lines, which may be other code that looks the same
	AppliesAlone                // it applies
	AppliesOnTop                // it applies after the patches before it
	AppliesWithFuzz             // it applies only under [patch.UsualFuzz]
	ConflictsAlone              // it has Conflict
	ConflictsOnTop              // it has Conflict with the patches before it
	Renamed                     // Path is called NewPath
	Gone                        // the files no longer have what a commit in their history changed
	InHistory                   // Commit, which is the change, is in the history
	NotInHistory                // it is not
	PickedAs                    // Commit is a cherry-pick of the change
	MadeBy                      // Commit made the same edits
	AppearedWith                // the change applied before Commit, and the files had it after
	RewrittenBy                 // Commit changed its lines
	UndoneBy                    // Commit took back all or part of it
	FilesMissing                // the clone lacks the files that it changes
	HistoryMissing              // the clone lacks the history that would tell
	CommitMissing               // the repository lacks the commit
	NoCommitForBug              // no commit says that it fixes the bug
	NoLines                     // the commit has no lines to look for, or too many
	PatchNotFetched             // the patch could not be downloaded
)

// judgement is how a ref stands to one patch or commit.
type judgement struct {
	Answer
	// inFiles says that the patch engine finds all of the change there, beyond doubt.
	inFiles bool
}

func judged(state State, evidence ...Evidence) judgement {
	return judgement{Answer: answer(state, evidence...)}
}

func (a Answer) rewritten() bool {
	return slices.ContainsFunc(a.Evidence, func(e Evidence) bool { return e.Fact == RewrittenBy })
}

func isMissing(err error) bool { return errors.Is(err, gitrepo.ErrMissing) }

// unlessMissing drops the error of an object that the clone lacks, for callers that can do without it.
func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}
