package upstream

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lazy"
	"fixup/registry"
	"fixup/registry/version"
)

// bugCommit is a commit that belongs to a bug's fix.
type bugCommit struct {
	*gitrepo.Commit
	// later are the commits from it to the tip.
	later []*gitrepo.Commit
}

// maxOlderReports is how many commits in a row may name only older bugs before a search takes it
// that the bug had not yet been reported.
const maxOlderReports = 1000

// commitsFor returns a bug's commits in the history from tip back to stop, which may be nil; oldest first.
// The first names the bug in its subject or its change log. A follow-up mentions it in any way,
// or cites an earlier one. A commit that was reverted is left out, with its revert.
func commitsFor(repo *gitrepo.Repository, number int, tip, stop *gitrepo.Commit) ([]bugCommit, error) {
	history, oldest, err := historyOfBug(repo, number, tip, stop)
	if err != nil {
		return nil, err
	}
	var found []bugCommit
	for i := oldest; i >= 0; i-- {
		commit := history[i]
		message, err := repo.Message(commit)
		if err != nil {
			return nil, err
		}
		undone := slices.IndexFunc(found, func(earlier bugCommit) bool { return commit.Undoes(earlier.Commit) })
		isCited := func(earlier bugCommit) bool { return earlier.IsCitedIn(message) }
		switch {
		case undone >= 0 && !strings.Contains(strings.ToLower(message), "partial"):
			found = slices.Delete(found, undone, undone+1)
		case slices.Contains(bugsMentioned(message), number) || slices.ContainsFunc(found, isCited):
			found = append(found, bugCommit{commit, history[:i+1]})
		}
	}
	return found, nil
}

// historyOfBug returns first parents, newest first, and the index of the oldest that says it fixes the bug, or -1.
func historyOfBug(repo *gitrepo.Repository, number int, tip, stop *gitrepo.Commit) ([]*gitrepo.Commit, int, error) {
	var history []*gitrepo.Commit
	oldest, olderReports := -1, 0
	for commit := tip; commit != stop && len(commit.Parents) > 0 && olderReports < maxOlderReports; {
		message, err := repo.Message(commit)
		if err != nil {
			return nil, 0, err
		}
		switch mentioned := bugsMentioned(message); {
		case len(mentioned) == 0:
		case slices.Max(mentioned) < number:
			olderReports++
		case slices.Contains(mentioned, number) && saysItFixes(message, number):
			oldest = len(history)
			olderReports = 0
		default:
			olderReports = 0
		}
		history = append(history, commit)
		if commit, err = repo.Parent(commit.Parents[0]); err != nil {
			return nil, 0, err
		}
	}
	return history, oldest, nil
}

// bugReference matches "PR107254", "PR 107254" and "PR tree-optimization/107254".
var bugReference = lazy.Regexp(`^PR ?(?:[a-z0-9+_-]+/)?([0-9]{3,6})\b`)

func bugsMentioned(text string) []int {
	var numbers []int
	for at := strings.Index(text, "PR"); at >= 0; at = strings.Index(text, "PR") {
		if match := bugReference().FindStringSubmatch(text[at:]); match != nil {
			number, _ := strconv.Atoi(match[1]) // it is a few digits
			numbers = append(numbers, number)
		}
		text = text[at+len("PR"):]
	}
	return numbers
}

// saysItFixes reports whether a bug is named in a message's subject, or on a line of its own as in a change log.
func saysItFixes(message string, number int) bool {
	for i, line := range strings.Split(message, "\n") {
		line = strings.TrimSpace(line)
		if (i == 0 || strings.HasPrefix(line, "PR")) && slices.Contains(bugsMentioned(line), number) {
			return true
		}
	}
	return false
}

// addBug judges the refs of each release line by that line's own commits for a bug of GCC's.
// For a line that has none, it takes those of the next that has, or else the trunk's.
func (s *survey) addBug(repo *gitrepo.Repository, refs []Release, subject Subject, number int) error {
	var commits registry.Upstream
	subject.Results = make([]Result, len(refs))
	for end := len(refs); end > 0; {
		newest := refs[end-1]
		start := slices.IndexFunc(refs, func(ref Release) bool { return ref.Line() == newest.Line() })
		own, err := codeCommits(repo, number, tipOfLine(repo, newest))
		if err == nil && len(own)+len(commits.Commits) == 0 {
			own, err = trunkCommits(repo, number)
		}
		if err != nil {
			return whyMissing(repo, err)
		}
		if len(own) > 0 {
			subject.Summary = own[0].Subject
			commits.Commits = nil
		}
		for _, commit := range own {
			commits.Commits = append(commits.Commits, string(commit.ID))
		}
		if err := judgeLine(repo, refs[start:end], commits, subject.Results[start:end]); err != nil {
			return err
		}
		end = start
	}
	if len(commits.Commits) == 0 {
		err := fmt.Errorf("no commit on the trunk, or on the branches of those refs, fixes PR%d", number)
		return hint.With(err, "the bug may still be open, or the clone may need a 'git fetch'")
	}
	s.report.Subjects = append(s.report.Subjects, subject)
	return nil
}

func judgeLine(repo *gitrepo.Repository, refs []Release, commits registry.Upstream, into []Result) error {
	f, err := newFix(repo, refs, commits)
	if err != nil {
		return err
	}
	results, err := judgeEntry(f, nil)
	for i, result := range results {
		into[i] = result.Result
		if len(f.parts) == 0 {
			into[i].Evidence = []Evidence{{Fact: NoCommitForBug}}
		}
	}
	return err
}

func tipOfLine(repo *gitrepo.Repository, ref Release) *gitrepo.Commit {
	line := ref.Version
	if _, number, isBranch := strings.Cut(ref.Name, releasePrefix); line == nil && isBranch {
		line, _ = version.Parse(number)
	}
	if branch, err := openBranch(repo, line); line != nil && err == nil {
		return branch.tip
	}
	return ref.Commit
}

func trunkCommits(repo *gitrepo.Repository, number int) ([]*gitrepo.Commit, error) {
	for _, name := range []string{"origin/master", "master", "HEAD"} {
		if trunk, err := repo.Ref(name); err == nil {
			return codeCommits(repo, number, trunk.Commit)
		}
	}
	return nil, nil
}

// codeCommits is [commitsFor] without the commits that change only tests.
func codeCommits(repo *gitrepo.Repository, number int, tip *gitrepo.Commit) ([]*gitrepo.Commit, error) {
	all, err := commitsFor(repo, number, tip, nil)
	if err != nil {
		return nil, err
	}
	var commits []*gitrepo.Commit
	for _, commit := range all {
		files, err := changedFiles(repo, commit.Commit)
		if err != nil {
			return nil, err
		}
		if len(slices.DeleteFunc(files, isIncidental)) > 0 {
			commits = append(commits, commit.Commit)
		}
	}
	return commits, nil
}
