package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

const (
	head         = "HEAD"
	tagPrefix    = "refs/tags/"
	branchPrefix = "refs/heads/"
	remotePrefix = "refs/remotes/"
)

// Ref is a tag, a branch, HEAD or a bare commit id.
type Ref struct {
	// Name is the short name, as in releases/gcc-14.3.0.
	Name   string
	Tag    bool
	Commit *Commit
}

// Ref returns the one ref that a name or pattern means. As for git, a tag wins over a branch of the same name.
func (r *Repository) Ref(name string) (Ref, error) {
	refs, err := r.Refs([]string{name}, "")
	if err != nil {
		return Ref{}, err
	}
	for _, ref := range refs {
		if ref.Name == name || len(refs) == 1 {
			return ref, nil
		}
	}
	err = fmt.Errorf("%q matches %d refs", name, len(refs))
	return Ref{}, hint.With(err, "name one of them, such as "+refs[len(refs)-1].Name)
}

// Refs returns the refs that match any of the patterns, each of which must match some.
// With no patterns it returns those that match fallback, or else the tags, or else the branches.
func (r *Repository) Refs(patterns []string, fallback string) ([]Ref, error) {
	all, err := r.listRefs()
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		for _, pattern := range []string{tagPrefix + fallback, fallback, tagPrefix + "*", branchPrefix + "*", head} {
			if names := all.matching(pattern); len(names) > 0 {
				return r.resolve(all, names)
			}
		}
		return nil, hint.With(errors.New(noRefs), "fetch some, or give another with --repo")
	}

	var names []string
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, hint.With(fmt.Errorf("%q is not a valid pattern", pattern), "use *, ? and [a-z], as in 'v1.*'")
		}
		if ID(pattern).Valid() {
			all[pattern] = ID(pattern)
		}
		matched := all.matching(pattern)
		if len(matched) == 0 {
			return nil, hint.With(fmt.Errorf("no ref matches %q", pattern), all.examples())
		}
		names = append(names, matched...)
	}
	return r.resolve(all, names)
}

// resolve reads the commits that some refs point to.
func (r *Repository) resolve(all refTable, names []string) ([]Ref, error) {
	names = lists.Distinct(names)
	if r.local == nil {
		tips := lists.Map(names, func(name string) ID { return all[name] })
		r.remote.fetchTips(tips, r.Lacking(tips...))
	}

	var refs []Ref
	var trees []ID
	for _, name := range names {
		commit, err := r.Commit(all[name])
		switch {
		case errors.Is(err, ErrNotCommit) && len(names) > 1:
			continue
		case errors.Is(err, ErrMissing) && r.local == nil && r.remote.failure != nil:
			return nil, r.remote.failure
		case errors.Is(err, ErrMissing) && !ID(name).Valid():
			err = fmt.Errorf("cannot read %s: the repository is damaged", shortName(name))
			return nil, hint.With(err, "run 'git fsck' in it")
		case err != nil:
			return nil, fmt.Errorf("cannot read %s: %w", shortName(name), err)
		}
		ref := Ref{Name: shortName(name), Tag: strings.HasPrefix(name, tagPrefix), Commit: commit}
		if !ref.Tag && all[tagPrefix+ref.Name] != "" {
			ref.Name = strings.TrimPrefix(name, "refs/")
		}
		refs = append(refs, ref)
		trees = append(trees, commit.Tree)
	}
	if refs == nil {
		return nil, errors.New("none of the chosen refs leads to a commit")
	}
	r.Prefetch(trees...)
	return refs, nil
}

// refTable gives each full ref name, and HEAD, with the object that it points to.
type refTable map[string]ID

func (r *Repository) listRefs() (refTable, error) {
	if r.local == nil {
		return maps.Clone(r.remote.refs), nil
	}
	// go-git knows neither SHA-256 nor reftables, and stops at the empty lock file that a killed git leaves.
	if r.layout.objectFormat() == sha1Format && r.layout.extension("refstorage") != "reftable" {
		if refs, err := goGitRefs(r.layout.storage()); err == nil {
			return refs, nil
		}
	}
	return commandRefs(r.ctx, r.layout)
}

func goGitRefs(storage storer.ReferenceStorer) (refTable, error) {
	listed, err := storage.IterReferences()
	if err != nil {
		return nil, err
	}
	refs := refTable{}
	err = listed.ForEach(func(ref *plumbing.Reference) error {
		name := ref.Name()
		if ref.Type() == plumbing.SymbolicReference {
			target, err := storer.ResolveReference(storage, name)
			if err != nil {
				return nil //nolint:nilerr // git too passes over a ref that leads nowhere
			}
			ref = target
		}
		if !ref.Hash().IsZero() && !strings.HasSuffix(name.String(), ".lock") {
			refs[name.String()] = ID(ref.Hash().String())
		}
		return nil
	})
	return refs, err
}

func commandRefs(ctx context.Context, l layout) (refTable, error) {
	repository := git{dir: l.gitDir}
	listing, err := repository.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return nil, err
	}
	refs := parseRefs(listing)
	if current, err := repository.run(ctx, "rev-parse", "--verify", "--quiet", head); err == nil {
		refs[head] = ID(current)
	}
	return refs, nil
}

// parseRefs reads lines of an id and a name, as for-each-ref and ls-remote print them.
func parseRefs(listing string) refTable {
	refs := refTable{}
	for line := range strings.SplitSeq(listing, "\n") {
		id, name, _ := strings.Cut(strings.Replace(line, "\t", " ", 1), " ")
		if ID(id).Valid() && !strings.HasSuffix(name, "^{}") {
			refs[name] = ID(id)
		}
	}
	return refs
}

// matching returns the refs that have that full name, or whose short name matches it as a pattern.
// A pattern that starts with "refs/" is for full names. A star matches a slash too, as for "git tag --list".
func (t refTable) matching(pattern string) []string {
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	var names []string
	for name := range t {
		spelling := name
		if name != pattern && !strings.HasPrefix(pattern, "refs/") {
			spelling = shortName(name)
			if spelling == name || strings.HasSuffix(name, "/"+head) {
				continue
			}
		}
		if matched, _ := path.Match(hideSlashes(pattern), hideSlashes(spelling)); matched {
			names = append(names, name)
		}
	}
	return names
}

const noRefs = "the repository has no tags or branches"

func (t refTable) examples() string {
	names := t.matching("*")
	if len(names) == 0 {
		return noRefs
	}
	slices.Sort(names)
	shown := []string{shortName(names[0]), shortName(names[len(names)/2]), shortName(names[len(names)-1])}
	return "the repository's refs have names such as " + strings.Join(slices.Compact(shown), ", ")
}

func shortName(name string) string {
	for _, prefix := range []string{tagPrefix, branchPrefix, remotePrefix} {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			return short
		}
	}
	return name
}
