package replay

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fixup/internal/evidence/replay/changelog"
	"fixup/internal/testbed"
	"fixup/registry/version"
)

// sourceOf makes a tree of files, each given as a name and its content.
func sourceOf(t *testing.T, release string, files map[string]string) *Source {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		testbed.Write(t, filepath.Join(dir, name), content, 0o644)
	}
	return InTree(dir, version.Find(release))
}

func entry(date string, lines ...string) string {
	return date + "  Author\n\n\t" + strings.Join(lines, "\n\t") + "\n\n"
}

func mark(date, release string) string { return entry(date, "* GCC "+release+" released.") }

func TestFixesAreThoseAfterTheRelease(t *testing.T) {
	source := sourceOf(t, "14.3.1", map[string]string{
		"gcc/testsuite/ChangeLog": entry("2025-07-01", "PR c/1001", "* gcc.dg/unreleased.c: New test.") +
			mark("2025-05-23", "14.3.0") +
			entry("2025-03-04", "Revert:", "PR c/1002", "* gcc.dg/reverted.c: New test.") +
			entry("2025-03-03", "PR c/1002", "* gcc.dg/reverted.c: New test.") +
			entry("2025-03-02", "PR c/1003", "* gcc.dg/a.c: New test.", "* gcc.dg/b.c: Adjust.", "* gcc.dg/a.h: New.") +
			entry("2025-03-01", "PR c/1004", "* gcc.dg/only-adjusted.c: Adjust.") +
			entry("2025-02-01", "* gcc.dg/pr100005.c: New test.") +
			mark("2024-08-01", "14.2.0") +
			entry("2024-06-01", "PR c/1006", "* gcc.dg/in-14.2.c: New test.") +
			mark("2024-05-07", "14.1.0") +
			entry("2024-02-01", "PR c/1007", "* gcc.dg/in-14.1.c: New test."),
		"gcc/testsuite/ChangeLog-2023": entry("2023-06-01", "PR c/1008", "* gcc.dg/trunk.c: New test.") +
			entry("2023-02-01", "PR c/1009", "* gcc.dg/in-13.1.c: New test."),
		"gcc/fortran/ChangeLog": mark("2025-05-23", "14.3.0") +
			entry("2025-01-01", "PR fortran/1010", "* expr.cc (f): Check.") +
			mark("2024-08-01", "14.2.0"),
	})
	after142 := "1001 [14.4] [unreleased.c]; 1003 [14.3] [a.c b.c]; "
	last := "1010 [14.3] []; 100005 [14.3] [pr100005.c]; "
	for since, want := range map[string]string{
		"14.3.0": "1001 [14.4] [unreleased.c]; ",
		"14.2.1": after142 + last,
		"13.4.0": after142 + "1006 [14.2] [in-14.2.c]; 1007 [14.1] [in-14.1.c]; 1008 [14.1] [trunk.c]; " + last,
	} {
		fixes, err := source.Fixes(version.Find(since))
		got := ""
		for _, fix := range fixes {
			got += fmt.Sprint(fix.Number, " ", fix.Releases, " ", fix.Tests, "; ")
		}
		got = strings.ReplaceAll(got, "gcc/testsuite/gcc.dg/", "")
		if err != nil || got != want {
			t.Errorf("since %s:\n got %s%v\nwant %s", since, got, err, want)
		}
	}
	if fix, found := source.Fix(1009); !found || fix.Bug().FixedIn[0].String() != "13.1" {
		t.Errorf("an older bug: %+v", fix)
	}
}

func TestASourceWithoutTestsIsRefused(t *testing.T) {
	source := sourceOf(t, "14.3.0", map[string]string{"gcc/ChangeLog": mark("2025-05-23", "14.3.0")})
	if _, err := source.Fixes(version.Version{14, 2}); err == nil {
		t.Error("it passed for a source with no fixes")
	}
	source = sourceOf(t, "14.3.0", map[string]string{"gcc/testsuite/ChangeLog": ""})
	if _, err := source.Fixes(version.Version{14, 2}); !strings.Contains(fmt.Sprint(err), "has no entry") {
		t.Errorf("an empty log gives %v", err)
	}
}

func TestALogThatLinksTooManyTestsIsRefused(t *testing.T) {
	var lines []string
	for i := range changelog.MaxBugs {
		lines = append(lines, fmt.Sprint("PR c/", 1000+i))
	}
	lines = append(lines, slices.Repeat([]string{"* gcc.dg/a.c: New test."}, maxLinks/changelog.MaxBugs+1)...)
	source := sourceOf(t, "14.3.0", map[string]string{"gcc/testsuite/ChangeLog": entry("2025-03-04", lines...)})
	if _, err := source.Fixes(version.Version{14, 2}); !strings.Contains(fmt.Sprint(err), fmt.Sprint(maxLinks)) {
		t.Errorf("got %v", err)
	}
}
