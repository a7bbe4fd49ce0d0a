// Package fixes is the table of the bugs that GCC has fixed: when each was fixed, and on which releases its
// test was seen to fail. It holds facts only. tools/maketable makes it.
package fixes

import (
	"slices"
	"strconv"
	"strings"

	"fixup/internal/sys/lists"
	"fixup/registry"
	"fixup/registry/version"
)

// Bug is a report in GCC's Bugzilla that has been fixed.
type Bug struct {
	Number int `json:"number"`
	// Component is Bugzilla's, as in tree-optimization. It may be empty.
	Component string `json:"component,omitempty"`
	// Languages are those of its tests. A bug in an optimiser can strike others too.
	Languages []registry.Language `json:"languages,omitempty"`
	// Target is the back end that all its tests are for, as in i386 or aarch64, or "".
	Target string `json:"target,omitempty"`
	// FixedIn is the first release with the fix on each branch that has it, oldest first.
	FixedIn []version.Version `json:"fixed_in"`
	// Sightings are empty if it has no test, or none that failed.
	Sightings []Sighting `json:"seen,omitempty"`
}

// Sighting is one way in which a bug's tests failed, while passing on a release with the fix.
type Sighting struct {
	Arch     registry.Arch     `json:"arch"`
	Kind     registry.Kind     `json:"kind"`
	Releases []version.Version `json:"releases"`
	// Site is zero unless the compiler crashed and said where.
	Site Site `json:"site,omitzero"`
}

// Site is a place in GCC's source, as a crash message gives it.
type Site struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// Kinds lists the kinds of bug that a test can show, worst first.
func Kinds() []registry.Kind {
	return []registry.Kind{registry.WrongCode, registry.Crash, registry.Hang, registry.RejectsValid}
}

// Number reads the number in gcc-118053, PR118053 or 118053.
func Number(name string) (int, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	digits := strings.TrimPrefix(strings.TrimPrefix(name, "gcc-"), "pr")
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), err == nil && number > 0
}

// Release cuts a compiler's version down to the release that it is, or follows: 14.2.1 gives 14.2.
func Release(v version.Version) version.Version { return v[:min(2, len(v))] }

// ID is the name that a written entry for the bug would have.
func (b *Bug) ID() registry.ID { return registry.ID("gcc-" + strconv.Itoa(b.Number)) }

// URL is the bug's page.
func (b *Bug) URL() string { return "https://gcc.gnu.org/PR" + strconv.Itoa(b.Number) }

// Kind is the worst that the bug was seen to do, or "" if it was never seen.
func (b *Bug) Kind() registry.Kind { return worstKind(b.Sightings) }

// KindOn is the worst that the bug was seen to do on one release, or "" if it was not seen there.
func (b *Bug) KindOn(release version.Version, arch registry.Arch) registry.Kind {
	elsewhere := func(s Sighting) bool { return s.Arch != arch || !s.On(release) }
	return worstKind(lists.Without(b.Sightings, elsewhere))
}

// On reports whether the release is among the sighting's.
func (s Sighting) On(release version.Version) bool {
	release = Release(release)
	return slices.ContainsFunc(s.Releases, func(seen version.Version) bool { return slices.Equal(seen, release) })
}

func worstKind(sightings []Sighting) registry.Kind {
	for _, kind := range Kinds() {
		if slices.ContainsFunc(sightings, func(s Sighting) bool { return s.Kind == kind }) {
			return kind
		}
	}
	return ""
}

// Targets reports whether the bug can strike code for an architecture. Only one in another's back end cannot.
func (b *Bug) Targets(arch registry.Arch) bool {
	backEnds := map[registry.Arch]string{
		"x86_64": "i386", "i686": "i386", "aarch64": "aarch64", "arm": "arm", "ppc64le": "powerpc",
		"riscv64": "riscv", "s390x": "s390", "loongarch64": "loongarch",
	}
	own, isKnown := backEnds[arch]
	isSeen := slices.ContainsFunc(b.Sightings, func(s Sighting) bool { return s.Arch == arch })
	return b.Component != "target" || !isKnown || isSeen || slices.Contains([]string{"", own, string(arch)}, b.Target)
}

// FixedOnBranch returns the first release with the fix on the branch of a release, or nil if that has none.
func (b *Bug) FixedOnBranch(release version.Version) version.Version {
	for _, fixed := range b.FixedIn {
		if slices.Equal(fixed.Line(), release.Line()) {
			return fixed
		}
	}
	return nil
}

// HasFix reports whether a release has the fix. A branch inherits it from an older one's first release.
func (b *Bug) HasFix(release version.Version) bool {
	if fixed := b.FixedOnBranch(release); fixed != nil {
		return fixed.Compare(Release(release)) <= 0
	}
	return slices.ContainsFunc(b.FixedIn, func(fixed version.Version) bool {
		return !isBackport(fixed) && fixed.Compare(release) < 0
	})
}

// FixedFor returns the first release after the given one that has the fix, or nil if none is known.
func (b *Bug) FixedFor(release version.Version) version.Version {
	for _, fixed := range b.FixedIn {
		if fixed.Compare(Release(release)) > 0 {
			return fixed
		}
	}
	return nil
}

// Backported reports whether the fix went to a branch after its first release. New features seldom do.
func (b *Bug) Backported() bool { return slices.ContainsFunc(b.FixedIn, isBackport) }

func isBackport(fixed version.Version) bool { return len(fixed) > 1 && fixed[1] > 1 }

// Entry returns a stand-in for a written entry. It has no summary, probe or remedy.
func (b *Bug) Entry() *registry.Entry {
	entry := &registry.Entry{
		ID:         b.ID(),
		Kind:       b.Kind(),
		Evidence:   registry.Read,
		Languages:  b.Languages,
		Upstream:   registry.Upstream{Tree: "gcc"},
		References: []string{b.URL()},
		Layer:      registry.BuiltIn,
	}
	if len(b.Sightings) > 0 {
		entry.Evidence = registry.Reproduced
	}
	return entry
}
