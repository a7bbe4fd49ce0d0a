package fixes

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fixup/registry"
	"fixup/registry/version"
)

var (
	//go:embed bugs.tsv
	embeddedBugs string
	//go:embed counts.tsv
	embeddedCounts string
)

// Table answers from its text, and parses only the rows that a question needs.
type Table struct {
	bugs, counts string
	// Bugs returns every bug, by number. Callers must not change them.
	Bugs func() []*Bug
}

// Embedded returns the table that fixup was built with.
var Embedded = sync.OnceValue(func() *Table { return newTable(embeddedBugs, embeddedCounts) })

func newTable(bugs, counts string) *Table {
	table := &Table{bugs: bugs, counts: counts}
	table.Bugs = sync.OnceValue(func() []*Bug { return table.Mentioning("") })
	return table
}

// Mentioning returns, by number, the bugs whose rows hold some text, such as the name of a function that crashes.
func (t *Table) Mentioning(text string) []*Bug {
	var found []*Bug
	for row := range strings.Lines(t.bugs) {
		if !strings.Contains(row, text) {
			continue
		}
		if bug, ok := parseBug(row); ok {
			found = append(found, bug)
		}
	}
	return found
}

// Lookup returns a bug that the caller may change.
func (t *Table) Lookup(number int) (*Bug, bool) { return parseBug(rowOf(t.bugs, strconv.Itoa(number))) }

// Find is Lookup by any name that [Number] reads. It returns nil if there is no such bug.
func (t *Table) Find(name string) *Bug {
	number, _ := Number(name) // no bug has the number 0
	bug, _ := t.Lookup(number)
	return bug
}

// Unwritten returns the bug that a finding with no written entry can be about, or nil. That is one in the table or,
// since a replay can find bugs that were fixed after the table was made, any whose id has the shape of theirs.
func Unwritten(name string) *Bug {
	if bug := Embedded().Find(name); bug != nil {
		return bug
	}
	const fewest, most = 10_000, 199_999
	number, _ := Number(name)
	if bug := (&Bug{Number: number}); string(bug.ID()) == name && fewest <= number && number <= most {
		return bug
	}
	return nil
}

// Search returns the bugs with no entry in known whose facts mention every word.
func (t *Table) Search(known *registry.Registry, words ...string) []*Bug {
	var found []*Bug
	for _, bug := range t.Bugs() {
		text := strings.ToLower("gcc-" + formatBug(bug))
		lacks := func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }
		if !slices.ContainsFunc(words, lacks) && known.Find(string(bug.ID())) == nil {
			found = append(found, bug)
		}
	}
	return found
}

// IsMeasuredBuild reports whether a compiler's vendor, as it prints it, is the one whose builds were measured.
func IsMeasuredBuild(vendor string) bool { return strings.HasPrefix(vendor, "conda-forge ") }

// rowOf returns the row that starts with the given fields, or "". The first row is the heading.
func rowOf(text string, fields ...string) string {
	start := strings.Index(text, "\n"+strings.Join(fields, "\t")+"\t")
	if start < 0 {
		return ""
	}
	row, _, _ := strings.Cut(text[start+1:], "\n")
	return row
}

// Count is how many bugs were seen on one release. A nil part was not measured, which is not to say zero.
type Count struct {
	// OnBranch are fixed by later releases of the same branch, and Beyond only by a newer major release.
	OnBranch, Beyond *Tally
}

// Tally counts bugs by kind.
type Tally struct {
	Bugs map[registry.Kind]int
	// FixedIn is the first release that has all their fixes. It is nil if there are no bugs.
	FixedIn version.Version
}

// Count returns how many bugs were seen on a release for an architecture.
func (t *Table) Count(release version.Version, arch registry.Arch) Count {
	part := func(scope Scope) *Tally {
		return parseTally(rowOf(t.counts, Release(release).String(), string(arch), string(scope)))
	}
	return Count{OnBranch: part(OnBranch), Beyond: part(Beyond)}
}

// Scope is one of the two parts of a [Count].
type Scope string

// The scopes.
const (
	OnBranch Scope = "branch"
	Beyond   Scope = "beyond"
)

// Measurement says that the tests of one scope were replayed on a release.
type Measurement struct {
	Release version.Version
	Arch    registry.Arch
	Scope   Scope
}

// Measurements lists all that the table has a count for.
func (t *Table) Measurements() []Measurement {
	var all []Measurement
	for row := range strings.Lines(t.counts) {
		fields := strings.Split(row, "\t")
		if release, err := version.Parse(fields[0]); err == nil {
			all = append(all, Measurement{Release: release, Arch: registry.Arch(fields[1]), Scope: Scope(fields[2])})
		}
	}
	return all
}

// tally counts the bugs that a measurement found.
func (m Measurement) tally(bugs []*Bug) Tally {
	tally := Tally{Bugs: map[registry.Kind]int{}}
	var counted []*Bug
	var candidates []version.Version
	for _, bug := range bugs {
		kind := bug.KindOn(m.Release, m.Arch)
		onBranch := bug.FixedOnBranch(m.Release) != nil
		if kind != "" && onBranch == (m.Scope == OnBranch) {
			tally.Bugs[kind]++
			counted = append(counted, bug)
			candidates = append(candidates, bug.FixedIn...)
		}
	}
	slices.SortFunc(candidates, version.Version.Compare)
	for _, release := range slices.CompactFunc(candidates, slices.Equal) {
		lacksFix := func(bug *Bug) bool { return !bug.HasFix(release) }
		if release.Compare(m.Release) > 0 && !slices.ContainsFunc(counted, lacksFix) {
			tally.FixedIn = release
			break
		}
	}
	return tally
}
