package upstream

import (
	"cmp"
	"slices"
	"strings"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/lists"
	"fixup/registry/version"
)

// Release is a ref, with its name taken apart as in "releases/gcc-", "14.3.0" and "-RC1".
type Release struct {
	gitrepo.Ref
	Prefix string
	// Version is nil for a branch, and for a tag that has none.
	Version version.Version
	suffix  string
}

func newRelease(ref gitrepo.Ref) Release {
	number := version.Find(ref.Name)
	if number == nil {
		number, _ = version.Parse(strings.TrimPrefix(ref.Name, "v")) // as in "v7"; nil for any other name
	}
	prefix, suffix, found := strings.Cut(ref.Name, number.String())
	if !ref.Tag || number == nil || !found {
		return Release{Ref: ref}
	}
	return Release{Ref: ref, Prefix: prefix, Version: number, suffix: suffix}
}

// releasesOf returns the refs that [gitrepo.Repository.Refs] chooses: the releases by version,
// each after its candidates, and then the other refs by age.
func releasesOf(repo *gitrepo.Repository, patterns []string, fallback string) ([]Release, error) {
	refs, err := repo.Refs(patterns, fallback)
	releases := lists.Map(refs, newRelease)
	slices.SortFunc(releases, compareReleases)
	return releases, err
}

func compareReleases(a, b Release) int {
	return cmp.Or(
		lists.TrueFirst(a.Version != nil, b.Version != nil),
		cmp.Compare(a.Prefix, b.Prefix),
		a.Version.Compare(b.Version),
		a.Commit.Committed.Compare(b.Commit.Committed),
		lists.TrueFirst(!a.isFinal(), !b.isFinal()),
		cmp.Compare(a.Name, b.Name),
	)
}

func commitsOf(refs []Release) []*gitrepo.Commit {
	return lists.Map(refs, func(ref Release) *gitrepo.Commit { return ref.Commit })
}

// isFinal reports whether it is a release proper, and not a candidate.
func (r Release) isFinal() bool { return r.Version != nil && r.suffix == "" }

// follows reports whether it is a later version of the same project.
func (r Release) follows(other Release) bool {
	return other.Version != nil && r.Prefix == other.Prefix && r.Version.Compare(other.Version) > 0
}

// succeeds is follows, but not for a release made before the other, which is then on a branch of its own.
func (r Release) succeeds(other Release) bool {
	return r.follows(other) && !r.Commit.Committed.Before(other.Commit.Committed)
}

// Line names the release line, as in "releases/gcc-14". A ref with no version is a line of its own.
func (r Release) Line() string {
	if r.Version == nil {
		return r.Name
	}
	return r.Prefix + r.Version.Line().String()
}

// Subject is an entry or a patch, with its answer at each ref.
type Subject struct {
	ID, Summary string
	// Patches are the names of its patches.
	Patches []string
	// Results are in order of release.
	Results []Result
}

// Result is the answer at one ref.
type Result struct {
	Ref Release
	Answer
}

// Range is the refs from one to another, in order of release.
type Range struct{ From, To string }

// Droppable returns the refs at which the patches are not needed: those that are fixed, and stay so to the end of
// their release line.
func (s Subject) Droppable() []Range {
	if len(s.Patches) == 0 {
		return nil
	}
	staysFixed := make([]bool, len(s.Results))
	for i, result := range slices.Backward(s.Results) {
		endsLine := i+1 == len(s.Results) || s.Results[i+1].Ref.Line() != result.Ref.Line()
		staysFixed[i] = result.State == Fixed && (endsLine || staysFixed[i+1])
	}
	var ranges []Range
	for i, result := range s.Results {
		ref := result.Ref
		switch {
		case !staysFixed[i]:
		case i > 0 && staysFixed[i-1] && ref.Version != nil && ref.Prefix == s.Results[i-1].Ref.Prefix:
			ranges[len(ranges)-1].To = ref.Name
		default:
			ranges = append(ranges, Range{ref.Name, ref.Name})
		}
	}
	return ranges
}
