package triage

import (
	"context"
	"slices"
	"strings"

	"fixup/internal/sys/bisect"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Group is a list of flags that make one kind of change, most wanted first.
type Group struct {
	Change Change
	Flags  []string
	// Language, if set, is the only one that takes the flags.
	Language registry.Language
}

const (
	// A cure with more than fewFlags gives way to a shorter one from a later group, unless that one gives up more.
	fewFlags = 2
	// maxSplits bounds the hunt for a part of a group that does not bring a failure of its own.
	maxSplits = 3
)

// searcher looks for the narrowest flags that cure. It never compiles one set twice.
type searcher struct {
	try trial
	// original is the failure to be cured.
	original Failure
	seen     map[string]Failure
	// tried are the groups that did not cure.
	tried []Group
}

func newSearcher(try trial, original Failure) *searcher {
	return &searcher{try: try, original: original, seen: map[string]Failure{"": original}}
}

func (s *searcher) result(ctx context.Context, flags []string) (Failure, error) {
	key := strings.Join(slices.Sorted(slices.Values(flags)), " ")
	if failure, ok := s.seen[key]; ok {
		return failure, nil
	}
	failure, err := s.try(ctx, flags)
	if err == nil {
		s.seen[key] = failure
	}
	return failure, err
}

// followPasses switches off the pass that crashed and, if the crash moves to another pass, that one too.
func (s *searcher) followPasses(ctx context.Context, switchesFor func(pass string) []string) (*Group, error) {
	var flags []string
	for failure := s.original; !failure.passed(); {
		fresh := without(switchesFor(failure.Crash.Pass), flags)
		if len(fresh) == 0 {
			return nil, nil
		}
		flags = append(flags, fresh...)
		var err error
		if failure, err = s.result(ctx, flags); err != nil {
			return nil, err
		}
	}
	flags, err := s.narrow(ctx, flags)
	if err != nil || len(flags) > fewFlags {
		return nil, err
	}
	return &Group{Change: Optimisations, Flags: flags}, nil
}

// search goes through the groups in order, and returns the part of one that was seen to pass, or nil.
func (s *searcher) search(ctx context.Context, groups []Group) (*Group, error) {
	var best *Group
	for _, group := range groups {
		if len(group.Flags) == 0 || best != nil && (group.Change.OptIn() || group.Change.exclusive()) {
			continue
		}
		flags, err := s.searchGroup(ctx, group)
		cure := &Group{Change: group.Change, Flags: flags, Language: group.Language}
		switch {
		case err != nil:
			return nil, err
		case flags == nil:
			s.tried = append(s.tried, group)
		case len(flags) <= fewFlags:
			return cure, nil
		case best == nil || len(flags) < len(best.Flags):
			best = cure
		}
	}
	return best, nil
}

func (s *searcher) searchGroup(ctx context.Context, group Group) ([]string, error) {
	if !group.Change.exclusive() {
		return s.within(ctx, group.Flags, maxSplits)
	}
	for _, flag := range group.Flags {
		failure, err := s.result(ctx, []string{flag})
		if err != nil || failure.passed() {
			return []string{flag}, err
		}
	}
	return nil, nil
}

// within returns the fewest and earliest of the flags that cure, or nil if together they do not.
func (s *searcher) within(ctx context.Context, flags []string, splits int) ([]string, error) {
	failure, err := s.result(ctx, flags)
	switch {
	case err != nil:
		return nil, err
	case failure.passed():
		return s.narrow(ctx, flags)
	case failure.sameAs(s.original) || len(flags) <= 1 || splits == 0:
		return nil, nil
	}
	// A release that lacks a flag quotes it.
	output := failure.Process.Output()
	accepted := lists.Without(flags, func(flag string) bool {
		return strings.Contains(output, "'"+strings.TrimPrefix(flag, llvmOption)+"'")
	})
	if len(accepted) < len(flags) {
		return s.within(ctx, accepted, splits-1)
	}
	cure, err := s.within(ctx, flags[:len(flags)/2], splits-1)
	if cure != nil || err != nil {
		return cure, err
	}
	return s.within(ctx, flags[len(flags)/2:], splits-1)
}

// narrow takes flags that cure together, and returns as few as it can. What it returns was seen to pass.
func (s *searcher) narrow(ctx context.Context, flags []string) ([]string, error) {
	return bisect.Minimal(flags, func(some []string) (bool, error) {
		failure, err := s.result(ctx, some)
		return failure.passed(), err
	})
}

func without(flags, unwanted []string) []string {
	return lists.Without(flags, func(flag string) bool { return slices.Contains(unwanted, flag) })
}
