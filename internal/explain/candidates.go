package explain

import (
	"cmp"
	"path"
	"slices"

	"fixup/internal/evidence/crash"
	"fixup/internal/sys/dirs"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// Candidate is an upstream bug that crashes where an unknown crash does. It is never a verdict:
// several bugs can share one line.
type Candidate struct {
	*fixes.Bug
	// SameLine is false if only the function is the same, as lines move between releases.
	SameLine bool
}

// Clues are what is known of a crash. All but Crash may be empty.
type Clues struct {
	Crash crash.Report
	// Releases are those that the compiler may be.
	Releases []version.Version
	Language registry.Language
	Arch     registry.Arch
}

// MaxCandidates is the most that are worth a user's time.
const MaxCandidates = 5

// Candidates returns the bugs that fit a crash, best first. A generic message has none.
func Candidates(table *fixes.Table, clues Clues) []Candidate {
	if clues.Crash.Generic() {
		return nil
	}
	return rank(table.Mentioning(clues.Crash.Function), clues)
}

// fit is how well a bug fits a crash. In each field, less is better; earlier fields weigh more.
type fit struct {
	bug                                     *fixes.Bug
	otherLine, otherRelease, otherLanguage  int
	otherArch, distance, onlyInMajorRelease int
}

func (a fit) compare(b fit) int {
	return cmp.Or(
		a.otherLine-b.otherLine,
		a.otherRelease-b.otherRelease,
		a.otherLanguage-b.otherLanguage,
		a.otherArch-b.otherArch,
		a.distance-b.distance,
		// Upstream backports the fixes for bugs that people meet.
		a.onlyInMajorRelease-b.onlyInMajorRelease,
		b.bug.Number-a.bug.Number,
	)
}

func rank(bugs []*fixes.Bug, clues Clues) []Candidate {
	var best []fit
	for _, bug := range bugs {
		var fits []fit
		for _, sighting := range bug.Sightings {
			if clues.mayBe(bug, sighting.Site) {
				fits = append(fits, clues.fitOf(bug, sighting))
			}
		}
		if len(fits) > 0 && !clues.haveFixFor(bug) {
			best = append(best, slices.MinFunc(fits, fit.compare))
		}
	}
	slices.SortFunc(best, fit.compare)
	var candidates []Candidate
	for _, fit := range best[:min(len(best), MaxCandidates)] {
		candidates = append(candidates, Candidate{Bug: fit.bug, SameLine: fit.otherLine == 0})
	}
	return candidates
}

// mayBe reports whether the crash can be a bug that was seen at a site. The file's folder and ending may differ:
// GCC 12 renamed its sources from .c to .cc, so a crash in a renamed file is none of the bugs that it had fixed.
func (c Clues) mayBe(bug *fixes.Bug, site fixes.Site) bool {
	if site.Function != c.Crash.Function || dirs.Stem(site.File) != dirs.Stem(c.Crash.File) {
		return false
	}
	renamed := path.Ext(site.File) == ".c" && path.Ext(c.Crash.File) == ".cc"
	return !renamed || !bug.HasFix(version.Version{12, 1})
}

func (c Clues) haveFixFor(bug *fixes.Bug) bool {
	lacksFix := func(release version.Version) bool { return !bug.HasFix(release) }
	return len(c.Releases) > 0 && !slices.ContainsFunc(c.Releases, lacksFix)
}

func (c Clues) fitOf(bug *fixes.Bug, sighting fixes.Sighting) fit {
	site := sighting.Site
	onBranch := func(release version.Version) bool {
		return slices.ContainsFunc(sighting.Releases, func(seen version.Version) bool {
			return slices.Equal(seen.Line(), release.Line())
		})
	}
	otherBranch := len(c.Releases) > 0 && !slices.ContainsFunc(c.Releases, onBranch)
	otherEnding := path.Ext(site.File) != path.Ext(c.Crash.File)
	return fit{
		bug:                bug,
		otherLine:          oneIf(site.Line != c.Crash.SourceLine || otherEnding),
		otherRelease:       oneIf(otherBranch),
		otherLanguage:      oneIf(c.Language != "" && !slices.Contains(bug.Languages, c.Language)),
		otherArch:          oneIf(c.Arch != "" && sighting.Arch != c.Arch),
		distance:           max(site.Line-c.Crash.SourceLine, c.Crash.SourceLine-site.Line),
		onlyInMajorRelease: oneIf(!bug.Backported()),
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
