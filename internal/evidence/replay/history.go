package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/evidence/replay/changelog"
	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lazy"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// Fix is what a source did about one bug.
type Fix struct {
	Number    int
	Component string
	// Releases are those that changed the compiler for it, or else added a test; oldest first.
	Releases []version.Version
	// Tests are paths from the top of the tree. Any that is no test is passed over.
	Tests []string
	// Known is the bug's row in the table, if the caller has one.
	Known *fixes.Bug
}

// Bug returns all that is known of the bug. Where the table and the source differ on a branch, the table wins.
func (f Fix) Bug() *fixes.Bug {
	bug := fixes.Bug{Number: f.Number, Component: f.Component, Languages: f.languages(), Target: f.target()}
	if f.Known != nil {
		bug.FixedIn = slices.Clone(f.Known.FixedIn)
		bug.Sightings = f.Known.Sightings
	}
	if len(f.Releases) > 0 {
		last := f.Releases[len(f.Releases)-1]
		if bug.FixedOnBranch(last) == nil {
			bug.FixedIn = append(bug.FixedIn, last)
			slices.SortFunc(bug.FixedIn, version.Version.Compare)
		}
	}
	return &bug
}

func (f Fix) languages() []registry.Language {
	var languages []registry.Language
	for _, test := range f.Tests {
		languages = append(languages, dejagnu.Languages(test)...)
	}
	slices.Sort(languages)
	return slices.Compact(languages)
}

// target is the back end that all the tests are for, or "".
func (f Fix) target() string {
	var targets []string
	for _, test := range f.Tests {
		targets = append(targets, dejagnu.Architecture(test))
	}
	if targets = slices.Compact(targets); len(targets) != 1 {
		return ""
	}
	return targets[0]
}

// inFrontEnd reports whether the bug is in a front end or a library, where the level of optimisation seldom matters.
func (f Fix) inFrontEnd() bool {
	return slices.Contains([]string{"c", "c++", "fortran", "preprocessor", "libfortran", "libstdc++"}, f.Component)
}

const logName = "ChangeLog"

// logFolders hold the change logs of the compilers for C, C++ and Fortran, of their libraries and of their tests.
func logFolders() []string {
	return []string{
		"gcc", "gcc/c", "gcc/c-family", "gcc/cp", "gcc/fortran", "gcc/lto", "gcc/analyzer", "gcc/testsuite", "libcpp",
		"lto-plugin", "libgcc", "libatomic", "libgfortran", "libquadmath", "libgomp", "libsanitizer", "libstdc++-v3",
	}
}

// Fixes returns the bugs that the source fixed after a release, by number.
func (s *Source) Fixes(since version.Version) ([]Fix, error) {
	since = fixes.Release(since)
	history := history{}
	for _, folder := range logFolders() {
		entries, err := s.readLogs(folder, since)
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 && folder+"/" == dejagnu.CompilerTests {
			err := fmt.Errorf("%s has no entry, so this source names no fix", path.Join(folder, logName))
			return nil, hint.With(err, "give a whole source of GCC, with its tests")
		}
		// Oldest first, so that a revert finds what it takes back.
		for _, entry := range slices.Backward(s.dated(entries)) {
			if entry.release.Compare(since) > 0 {
				history.add(folder, entry)
			}
		}
	}
	if history.links() > maxLinks {
		err := fmt.Errorf("the change logs in %s link bugs to tests more than %d times", s.Dir, maxLinks)
		return nil, hint.With(err, "give an unchanged source of GCC")
	}
	var found []Fix
	for _, number := range slices.Sorted(maps.Keys(history)) {
		if fix := history[number].fix(number); len(fix.Releases) > 0 && fix.Component != "testsuite" {
			found = append(found, fix)
		}
	}
	return found, nil
}

// Fix returns what the source has done about one bug, in any release.
func (s *Source) Fix(number int) (Fix, bool) {
	s.readAll.Do(func() { s.all, _ = s.Fixes(nil) }) // logs that cannot be read name no bug
	i := slices.IndexFunc(s.all, func(fix Fix) bool { return fix.Number == number })
	if i < 0 {
		return Fix{}, false
	}
	return s.all[i], true
}

// Since release 5, each major release has left the trunk in the second half of April.
const (
	yearOfMajorZero = 2010
	branchDay       = "-04-15"
)

// readLogs returns a folder's entries, newest first, back to the year in which a release's branch was made.
func (s *Source) readLogs(folder string, since version.Version) ([]changelog.Entry, error) {
	firstYear := yearOfMajorZero + major(since)
	names := []string{logName}
	// A branch lives for under ten years.
	for year := yearOfMajorZero + major(s.Version) + 10; year >= firstYear && len(names) < 100; year-- {
		names = append(names, logName+"-"+strconv.Itoa(year))
	}
	var entries []changelog.Entry
	for _, name := range names {
		name = path.Join(folder, name)
		text, err := dejagnu.ReadFile(os.DirFS(s.Dir), name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && name == dejagnu.CompilerTests+logName:
			err = fmt.Errorf("this source of GCC %s has no %s", s.Version, name)
			return nil, hint.With(err, "give a whole source of GCC, with its tests")
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
		entries = slices.AppendSeq(entries, changelog.Entries(text))
	}
	return entries, nil
}

func major(v version.Version) int {
	if len(v) == 0 {
		return 0
	}
	return v[0]
}

// commit is an entry, with the first release that has it.
type commit struct {
	changelog.Entry
	release version.Version
}

// dated gives each entry its release: by the marks in the log on the source's own branch, and before that by its date.
func (s *Source) dated(entries []changelog.Entry) []commit {
	first := version.Version{major(s.Version), 1}
	release := s.upcoming(entries)
	var commits []commit
	for _, entry := range entries {
		if entry.Released != nil && major(entry.Released) == major(s.Version) {
			release = fixes.Release(entry.Released)
			continue
		}
		if byDate := trunkRelease(entry.Date); slices.Equal(release, first) && byDate.Compare(first) < 0 {
			commits = append(commits, commit{entry, byDate})
		} else {
			commits = append(commits, commit{entry, release})
		}
	}
	return commits
}

// upcoming is the release of the entries above a log's newest mark.
func (s *Source) upcoming(entries []changelog.Entry) version.Version {
	next := version.Version{major(s.Version), 1}
	for _, entry := range entries {
		if major(entry.Released) == major(s.Version) && len(entry.Released) > 1 {
			next[1] = entry.Released[1] + 1
			break
		}
	}
	return slices.MaxFunc([]version.Version{next, fixes.Release(s.Version)}, version.Version.Compare)
}

// trunkRelease is the major release that has a commit made on the trunk that day. Close to a branching it may say
// the one after, which has the commit too.
func trunkRelease(date string) version.Version {
	year, _ := strconv.Atoi(date[:len("2006")]) // an entry's date has the right shape
	if date[len("2006"):] < branchDay {
		return version.Version{year - yearOfMajorZero, 1}
	}
	return version.Version{year - yearOfMajorZero + 1, 1}
}

// history is what the logs say of each bug, by its number.
type history map[int]*record

// maxLinks is the limit for the pairs of a bug and a new test of its.
const maxLinks = 1_000_000

func (h history) links() (count int) {
	for _, record := range h {
		for _, change := range record.changes {
			count += len(change.added)
		}
	}
	return count
}

type record struct {
	component string
	changes   []change
}

// change is one commit for a bug, as one folder's log tells it.
type change struct {
	folder  string
	release version.Version
	// isCode is set if it changed more than tests.
	isCode bool
	// added are the new tests, and edited the old ones.
	added, edited []string
}

func (h history) add(folder string, c commit) {
	made := change{folder: folder, release: c.release}
	isAdded := map[string]bool{}
	for _, file := range c.Added {
		isAdded[file] = true
	}
	for _, file := range c.Files {
		name := path.Join(folder, file)
		switch {
		case !strings.Contains(name, "/testsuite/"):
			made.isCode = true
		case dejagnu.Languages(name) == nil:
		case isAdded[file]:
			made.added = append(made.added, name)
		default:
			made.edited = append(made.edited, name)
		}
	}
	for _, bug := range bugsOf(c.Entry) {
		if h[bug.Number] == nil {
			h[bug.Number] = &record{}
		}
		record := h[bug.Number]
		record.component = cmp.Or(record.component, bug.Component)
		if c.Reverts {
			record.changes = slices.DeleteFunc(record.changes, func(old change) bool { return old.folder == folder })
		} else {
			record.changes = append(record.changes, made)
		}
	}
}

var numberedTest = lazy.Regexp(`(?i)/pr([1-9]\d{4,6})\D`)

// bugsOf goes by the name of an entry's first new test, if it names no bug.
func bugsOf(entry changelog.Entry) []changelog.Bug {
	if len(entry.Bugs) > 0 || len(entry.Added) == 0 {
		return entry.Bugs
	}
	match := numberedTest().FindStringSubmatch(entry.Added[0])
	if match == nil {
		return nil
	}
	number, _ := strconv.Atoi(match[1]) // the pattern allows only a few digits
	return []changelog.Bug{{Number: number}}
}

// maxEdited is how many old tests a commit may edit for its bug's sake. Where it edits more, they only follow a
// change of wording or of generated code.
const maxEdited = 3

func (r *record) fix(number int) Fix {
	fix := Fix{Number: number, Component: r.component}
	var tested []version.Version
	for _, change := range r.changes {
		fix.Tests = append(fix.Tests, change.added...)
		if len(change.edited) <= maxEdited {
			fix.Tests = append(fix.Tests, change.edited...)
		}
		if change.isCode {
			fix.Releases = append(fix.Releases, change.release)
		} else if len(change.added) > 0 {
			tested = append(tested, change.release)
		}
	}
	if len(fix.Releases) == 0 {
		fix.Releases = tested
	}
	slices.SortFunc(fix.Releases, version.Version.Compare)
	fix.Releases = slices.CompactFunc(fix.Releases, slices.Equal)
	slices.Sort(fix.Tests)
	fix.Tests = slices.Compact(fix.Tests)
	return fix
}
