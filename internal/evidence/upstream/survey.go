package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"fixup/internal/fetch"
	"fixup/internal/gitrepo"
	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
	"fixup/registry/fixes"
)

// Request says what to look for, and where.
type Request struct {
	// Entries are from Registry, which may be nil if there are none.
	Entries  []*registry.Entry
	Registry *registry.Registry
	// All stands for every entry that can be looked for.
	All     bool
	Patches []patch.Input
	// Series says that Patches are applied in this order, each on top of the last.
	Series bool
	// Repository is a path or a URL. If it is empty, each entry's own upstream is used.
	Repository string
	// Refs are patterns. If there are none, the releases are used.
	Refs    []string
	Network gitrepo.Network
}

// Report is the outcome of a [Survey].
type Report struct {
	Subjects []Subject
	Audit    []Contradiction
	// Outages are the servers that did not answer, where the survey could go on without them.
	Outages []gitrepo.Outage
}

// Survey judges each entry and patch at each ref, and audits the entries.
func Survey(ctx context.Context, request Request) (Report, error) {
	if err := request.validate(); err != nil {
		return Report{}, err
	}
	s := &survey{Request: request, repos: map[string]*gitrepo.Repository{}}
	defer s.close()
	if err := s.addPatches(ctx); err != nil {
		return Report{}, err
	}
	if err := s.addEntries(ctx); err != nil {
		return Report{}, err
	}
	for _, location := range slices.Sorted(maps.Keys(s.repos)) {
		outage, err := s.repos[location].Outage()
		if err != nil {
			return Report{}, err
		}
		if outage != nil {
			s.report.Outages = append(s.report.Outages, *outage)
		}
	}
	return s.report, ctx.Err()
}

func (r Request) validate() error {
	const giveRepository = "give its path or URL with --repo"
	if len(r.Patches) > 0 && r.Repository == "" {
		return hint.With(errors.New("a patch does not say which repository it is for"), giveRepository)
	}
	for _, entry := range r.Entries {
		trees := treesOf(entry)
		if _, isBug := onlyANumber(entry); isBug {
			continue
		}
		if len(trees) == 0 {
			err := fmt.Errorf("%s names no upstream commit and has no patch, so there is nothing to look for", entry.ID)
			return hint.With(err, "'fixup show "+string(entry.ID)+"' gives the releases that it is known to affect")
		}
		if r.Repository == "" && r.Registry.Tree(trees[0]).Repository == "" {
			return hint.With(fmt.Errorf("the registry gives no repository for %s", entry.ID), giveRepository)
		}
	}
	return nil
}

// treesOf lists the kinds of source tree for which an entry has commits or patches, its own first.
func treesOf(entry *registry.Entry) []registry.TreeName {
	var names []registry.TreeName
	if len(namedCommits(entry.Upstream)) > 0 {
		names = append(names, entry.Upstream.Tree)
	}
	for _, each := range entry.Remedies {
		if each.Kind == registry.PatchRemedy {
			names = lists.AppendNew(names, each.Tree)
		}
	}
	return names
}

// onlyANumber returns the number of a bug of GCC's for which the entry has no commit and no patch.
func onlyANumber(entry *registry.Entry) (int, bool) {
	number, isNumber := fixes.Number(string(entry.ID))
	return number, isNumber && len(treesOf(entry)) == 0
}

type survey struct {
	Request
	repos  map[string]*gitrepo.Repository
	report Report
	// offline is set once a patch could not be downloaded, so that the rest are not waited for.
	offline bool
}

// open returns a repository with its chosen refs. For a kind of tree, these default to its upstream and its releases.
func (s *survey) open(ctx context.Context, tree *registry.Tree) (*gitrepo.Repository, []Release, error) {
	repo, err := s.repository(ctx, cmp.Or(s.Repository, tree.Repository))
	if err != nil {
		return nil, nil, err
	}
	refs, err := releasesOf(repo, s.Refs, tree.Releases)
	return repo, refs, err
}

func (s *survey) repository(ctx context.Context, location string) (*gitrepo.Repository, error) {
	if s.repos[location] == nil {
		repo, err := gitrepo.Open(ctx, location, s.Network)
		if err != nil {
			return nil, err
		}
		s.repos[location] = repo
	}
	return s.repos[location], nil
}

func (s *survey) close() {
	for _, repo := range s.repos {
		repo.Close()
	}
}

func (s *survey) addPatches(ctx context.Context) error {
	if len(s.Patches) == 0 {
		return nil
	}
	repo, refs, err := s.open(ctx, &registry.Tree{})
	if err != nil {
		return err
	}
	changes := make([]*change, len(s.Patches))
	for i, input := range s.Patches {
		if changes[i], err = patchChange(repo, ChangeName{}, input, refs); err != nil {
			return err
		}
	}
	judgements, err := judgePatches(changes, refs, s.Series)
	if err != nil {
		return err
	}
	for i, input := range s.Patches {
		subject := Subject{ID: input.Name, Patches: []string{input.Name}}
		for r, ref := range refs {
			subject.Results = append(subject.Results, Result{ref, judgements[i][r].Answer})
		}
		s.report.Subjects = append(s.report.Subjects, subject)
	}
	return nil
}

func (s *survey) addEntries(ctx context.Context) error {
	kinds, err := s.recognise(ctx)
	if err != nil {
		return err
	}
	isKind := func(name registry.TreeName) bool { return slices.Contains(kinds, name) }
	entries := s.Entries
	if s.All {
		entries = lists.Without(s.Registry.Entries, func(entry *registry.Entry) bool {
			trees := treesOf(entry)
			if s.Repository == "" {
				return len(trees) == 0 || s.Registry.Tree(trees[0]).Repository == ""
			}
			return !slices.ContainsFunc(trees, isKind)
		})
		if len(entries) == 0 {
			err := fmt.Errorf("no entry has a commit or a patch for the project in %s", gitrepo.Redact(s.Repository))
			return hint.With(err, "name an entry or a patch")
		}
	}
	for _, entry := range entries {
		tree := registry.GCCTree
		if trees := treesOf(entry); len(trees) > 0 {
			tree = trees[max(0, slices.IndexFunc(trees, isKind))]
		}
		if err := s.addEntry(ctx, entry, s.Registry.Tree(tree)); err != nil {
			return fmt.Errorf("%s: %w", entry.ID, err)
		}
	}
	return nil
}

// recognise lists the kinds of tree whose markers the given repository has, where a choice depends on that.
func (s *survey) recognise(ctx context.Context) ([]registry.TreeName, error) {
	hasSeveralTrees := func(entry *registry.Entry) bool { return len(treesOf(entry)) > 1 }
	if s.Repository == "" || !s.All && !slices.ContainsFunc(s.Entries, hasSeveralTrees) {
		return nil, nil
	}
	repo, err := s.repository(ctx, s.Repository)
	if err != nil {
		return nil, err
	}
	refs, err := repo.Refs([]string{"HEAD"}, "")
	if err != nil {
		refs, err = repo.Refs(s.Refs, "")
	}
	if err != nil {
		return nil, err
	}
	var kinds []registry.TreeName
	for _, tree := range s.Registry.Trees {
		for _, marker := range tree.Markers {
			found, err := repo.Entry(refs[len(refs)-1].Commit.Tree, marker)
			if unlessMissing(err) != nil {
				return nil, err
			}
			if found.ID != "" {
				kinds = append(kinds, tree.Name)
			}
		}
	}
	return kinds, nil
}

func (s *survey) addEntry(ctx context.Context, entry *registry.Entry, tree *registry.Tree) error {
	repo, refs, err := s.open(ctx, tree)
	if err != nil {
		return err
	}
	subject := Subject{ID: string(entry.ID), Summary: entry.Summary}
	if number, isBug := onlyANumber(entry); isBug {
		return s.addBug(repo, refs, subject, number)
	}
	var remedies []remedy
	for _, each := range entry.Patches(tree.Name) {
		judgements, err := s.judgeRemedy(ctx, repo, refs, each)
		if err != nil {
			return err
		}
		remedies = append(remedies, remedy{each, judgements})
		for _, p := range each.Patches {
			subject.Patches = append(subject.Patches, p.Name())
		}
	}
	subject.Patches = lists.Distinct(subject.Patches)

	var commits registry.Upstream
	if entry.Upstream.Tree == tree.Name {
		commits = entry.Upstream
	}
	f, err := newFix(repo, refs, commits)
	if err != nil {
		return err
	}
	results, err := judgeEntry(f, remedies)
	if err != nil {
		return err
	}
	for _, result := range results {
		subject.Results = append(subject.Results, result.Result)
	}
	s.report.Subjects = append(s.report.Subjects, subject)
	s.report.Audit = append(s.report.Audit, audit(entry, tree, f, results)...)
	return nil
}

// judgeRemedy gives Unknown for someone else's patch that cannot be downloaded: the commits may still tell.
func (s *survey) judgeRemedy(
	ctx context.Context, repo *gitrepo.Repository, refs []Release, remedy *registry.Remedy,
) ([]judgement, error) {
	changes := make([]*change, len(remedy.Patches))
	for i, p := range remedy.Patches {
		name := ChangeName{Patch: p.Name()}
		data, err := s.readPatch(ctx, p)
		if err != nil && !p.Bundled() {
			unfetched := judged(Unknown, Evidence{Fact: PatchNotFetched, Change: name})
			return slices.Repeat([]judgement{unfetched}, len(refs)), nil
		}
		if err != nil {
			return nil, err
		}
		if changes[i], err = patchChange(repo, name, patch.Input{Name: p.Name(), Data: data}, refs); err != nil {
			return nil, err
		}
	}
	judgements, err := judgePatches(changes, refs, true)
	return together(judgements, len(refs)), err
}

func (s *survey) readPatch(ctx context.Context, p registry.Patch) ([]byte, error) {
	if s.offline || p.Bundled() {
		return fetch.Local(p)
	}
	data, err := fetch.Get(ctx, p)
	if err != nil {
		s.offline = true
		s.report.Outages = append(s.report.Outages, gitrepo.Outage{Err: err})
	}
	return data, err
}
