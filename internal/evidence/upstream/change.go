package upstream

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"fixup/internal/gitrepo"
	"fixup/internal/patch"
	"fixup/internal/sys/lists"
)

// change is a patch, or what a commit did, as it is looked for through one repository.
type change struct {
	repo  *gitrepo.Repository
	name  ChangeName
	patch *patch.Patch
	edits []edit
	// paths are the patch's own, and aliases the names that each has had at other times.
	paths   []string
	aliases map[string][]string
	// lookalikes counts, for each edit, the places that already looked fixed while the change still applied.
	lookalikes []int
	// results has, for each edit, its sites as they were left wherever the change applied.
	results [][]sites

	// origin and subject are those of the commit that it came from, if they are known.
	origin  gitrepo.ID
	subject string
	// followUps are the later commits of the same fix, which may rework this one.
	followUps []*gitrepo.Commit

	// earliest is a time before which history is hardly searched, and overrun counts the commits read before it.
	earliest time.Time
	overrun  int

	fits      map[snapshotKey]*fit
	histories map[revision]history
	texts     map[gitrepo.ID]outline
}

func newChange(repo *gitrepo.Repository, name ChangeName, p *patch.Patch) *change {
	c := &change{
		repo:      repo,
		name:      name,
		patch:     p,
		edits:     editsOf(p),
		paths:     p.Paths(),
		aliases:   map[string][]string{},
		fits:      map[snapshotKey]*fit{},
		histories: map[revision]history{},
		texts:     map[gitrepo.ID]outline{},
	}
	c.lookalikes = make([]int, len(c.edits))
	c.results = make([][]sites, len(c.edits))
	for _, path := range c.paths {
		c.aliases[path] = respellings(path)
	}
	return c
}

func (c *change) fact(fact Fact, commit *gitrepo.Commit) Evidence {
	return Evidence{Fact: fact, Change: c.name, Commit: commit}
}

// patchChange makes a change of a patch, at the strip level that suits the refs.
func patchChange(repo *gitrepo.Repository, name ChangeName, input patch.Input, refs []Release) (*change, error) {
	parsed, err := input.Parse()
	if err != nil {
		return nil, err
	}
	if parsed, err = stripFor(repo, parsed, refs); err != nil {
		return nil, err
	}
	c := newChange(repo, name, parsed)
	if !input.Reverse {
		c.origin, c.subject = originOf(input.Data)
	}
	return c, nil
}

// originOf reads a commit's id and subject from the header that git gives a patch.
func originOf(data []byte) (id gitrepo.ID, subject string) {
	header, _, _ := bytes.Cut(data, []byte("\n--- "))
	for line := range strings.Lines(string(header)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		word, _, _ := strings.Cut(value, " ")
		switch {
		case (key == "From" || key == "commit") && id == "" && gitrepo.ID(word).Valid():
			id = gitrepo.ID(word)
		case key == "Subject:" && subject == "":
			subject = value
			if strings.HasPrefix(value, "[PATCH") {
				_, subject, _ = strings.Cut(value, "] ")
			}
		}
	}
	return id, subject
}

// stripFor fixes a patch's strip level by the ref that has the most of its files.
func stripFor(repo *gitrepo.Repository, p *patch.Patch, refs []Release) (*patch.Patch, error) {
	level, fewestAbsent := 0, -1
	for _, ref := range slices.Backward(refs) {
		result, err := patch.NewOverlay(emptyFiles(repo, ref.Commit.Tree)).Apply(p)
		if isMissing(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		absent := 0
		for _, conflict := range result.Conflicts {
			if conflict.Kind == patch.NoFile || conflict.Kind == patch.UnknownStrip {
				absent++
			}
		}
		if fewestAbsent < 0 || absent < fewestAbsent || absent == 0 && result.Strip < level {
			level, fewestAbsent = result.Strip, absent
		}
		// At a deeper level it may have found a namesake of a file that an older ref has.
		if absent == 0 && level <= 1 {
			break
		}
	}
	if fewestAbsent < 0 {
		return p, nil
	}
	return p.Strip(level), nil
}

// emptyFiles is a tree in which every file is empty, and is there under its other spellings too.
func emptyFiles(repo *gitrepo.Repository, tree gitrepo.ID) patch.Source {
	return func(name string) (*patch.File, error) {
		found, err := firstOf(repo, tree, name, respellings(name))
		switch {
		case err != nil || found.ID == "":
			return nil, err
		case found.Mode.Type() == fs.ModeSymlink:
			return source(repo, tree)(found.path)
		}
		return patch.NewFile(nil, found.Mode), nil
	}
}

const (
	// maxCommitFiles is the most files that a commit may touch and still be looked for.
	maxCommitFiles = 500
	// clockSlack allows for clocks that are wrong.
	clockSlack = 24 * time.Hour
)

// commitChange makes a change of a commit, without its tests and change logs unless it has nothing else.
// It returns nil for a commit that has no lines to look for.
func commitChange(repo *gitrepo.Repository, commit *gitrepo.Commit) (*change, error) {
	files, err := changedFiles(repo, commit)
	if err != nil || len(files) > maxCommitFiles {
		return nil, err
	}
	if code := lists.Without(files, isIncidental); len(code) > 0 {
		files = code
	}
	text, err := unifiedDiff(repo, files)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	parsed, err := patch.Parse(commit.ID.Short(), text)
	if err != nil {
		return nil, err
	}
	c := newChange(repo, ChangeName{Commit: commit.ID}, parsed.Strip(1))
	c.subject = commit.Subject
	c.earliest = commit.Authored.Add(-clockSlack)
	return c, c.countLookalikesBefore(commit)
}

// changedFiles compares a commit with its first parent.
func changedFiles(repo *gitrepo.Repository, commit *gitrepo.Commit) ([]gitrepo.Difference, error) {
	if len(commit.Parents) == 0 {
		return nil, nil
	}
	parent, err := repo.Parent(commit.Parents[0])
	if err != nil {
		return nil, err
	}
	repo.Prefetch(parent.Tree, commit.Tree)
	return repo.Differences(parent.Tree, commit.Tree)
}

// isIncidental reports whether a file is a test, a manual or a change log, which backports adapt or leave out.
func isIncidental(file gitrepo.Difference) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(file.Path), "/"), func(part string) bool {
		return slices.Contains([]string{"news", "test", "tests", "testsuite"}, part) ||
			strings.HasPrefix(part, "changelog") || strings.HasSuffix(part, ".texi")
	})
}

// unifiedDiff prints the differences in text files, for strip level 1.
func unifiedDiff(repo *gitrepo.Repository, files []gitrepo.Difference) ([]byte, error) {
	repo.PrefetchFiles(files)
	var text []byte
	for _, file := range files {
		oldName, before, err := diffSide(repo, "a/"+file.Path, file.Before)
		if err != nil {
			return nil, err
		}
		newName, after, err := diffSide(repo, "b/"+file.Path, file.After)
		if err != nil {
			return nil, err
		}
		isBinary := bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0
		if isBinary || !(file.Before.Mode | file.After.Mode).IsRegular() {
			continue
		}
		// The tabs end names that have spaces in them.
		_, withoutTitle, _ := bytes.Cut(diff.Diff(oldName+"\t", before, newName+"\t", after), []byte("\n"))
		text = append(text, withoutTitle...)
	}
	return text, nil
}

func diffSide(repo *gitrepo.Repository, name string, file gitrepo.Entry) (string, []byte, error) {
	if file.ID == "" {
		return "/dev/null", nil, nil
	}
	data, err := repo.Read(file.ID)
	return name, data, err
}
