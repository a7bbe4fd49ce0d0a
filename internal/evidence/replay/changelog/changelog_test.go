package changelog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"fixup/registry/version"
)

const log = `2031-03-02  Release Manager

	* GCC 21.2.0 released.

2031-02-01  Author

	Backported from master:
	2031-01-05  Author

	PR c++/200001
	PR middle-end/200002, PR 200003
	* g++.dg/a.C: New test.
	* g++.dg/b.C: Likewise.
	* g++.dg/old.C (f): Adjust, as for
	PR c++/123456 too.
	* g++.dg/older.C: Ditto.
	* g++.dg/c.C,
	g++.dg/d.C: New tests.
	* g++.dg/a-very-long-name.C:
	New test.

2031-01-20  Author

	Revert:
	2031-01-10  Author

	PR fortran/200004
	* gfortran.dg/e.f90: New test.
`

func TestEntries(t *testing.T) {
	want := []Entry{
		{Date: "2031-03-02", Released: version.Version{21, 2, 0}},
		{
			Date: "2031-02-01",
			Bugs: []Bug{{200001, "c++"}, {200002, "middle-end"}, {200003, ""}},
			Files: []string{
				"g++.dg/a.C", "g++.dg/b.C", "g++.dg/old.C", "g++.dg/older.C", "g++.dg/c.C", "g++.dg/d.C",
				"g++.dg/a-very-long-name.C",
			},
			Added: []string{"g++.dg/a.C", "g++.dg/b.C", "g++.dg/c.C", "g++.dg/d.C", "g++.dg/a-very-long-name.C"},
		},
		{
			Date:    "2031-01-20",
			Bugs:    []Bug{{200004, "fortran"}},
			Files:   []string{"gfortran.dg/e.f90"},
			Added:   []string{"gfortran.dg/e.f90"},
			Reverts: true,
		},
	}
	for name, text := range map[string]string{
		"as written":      log,
		"CRLF":            strings.ReplaceAll(log, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + log,
		"CR":              strings.ReplaceAll(log, "\n", "\r"),
		"spaces for tabs": strings.ReplaceAll(log, "\t", "        "),
	} {
		if diff := cmp.Diff(want, slices.Collect(Entries(text))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnEntryHasAtMostMaxBugs(t *testing.T) {
	var text strings.Builder
	text.WriteString("2031-01-01  Author\n")
	for number := range 10 * MaxBugs {
		fmt.Fprintf(&text, "\tPR c/%d\n", 1000+number)
	}
	if entries := slices.Collect(Entries(text.String())); len(entries[0].Bugs) != MaxBugs {
		t.Errorf("read %d bugs", len(entries[0].Bugs))
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(log)
	f.Add("2031-01-01\n* a,\n* :\nnew\n* GCC released")
	f.Fuzz(func(t *testing.T, text string) {
		for entry := range Entries(text) {
			if !startsWithDate(entry.Date) || len(entry.Added) > len(entry.Files) || len(entry.Bugs) > MaxBugs {
				t.Errorf("%+v", entry)
			}
			if slices.ContainsFunc(entry.Bugs, func(bug Bug) bool { return bug.Number <= 0 }) {
				t.Errorf("a bug has no number: %+v", entry)
			}
		}
	})
}
