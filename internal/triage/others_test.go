package triage

import (
	"path/filepath"
	"slices"
	"testing"

	"fixup/internal/compiler"
	"fixup/internal/evidence/crash"
	"fixup/internal/explain"
	"fixup/internal/testbed"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

func TestOtherReleasesTellCandidatesApart(t *testing.T) {
	bug := &fixes.Bug{
		FixedIn:   []version.Version{{14, 3}, {15, 1}},
		Sightings: []fixes.Sighting{{Kind: registry.Crash, Releases: []version.Version{{14, 1}, {14, 2}}}},
	}
	works := func(release ...int) Other {
		return Other{Compiler: &compiler.Compiler{Family: registry.GCC, Version: release}}
	}
	crashes := func(function string, release ...int) Other {
		other := works(release...)
		other.Failure = Failure{Kind: Crash, Crash: crash.Report{Function: function}}
		return other
	}
	for name, c := range map[string]struct {
		others   []Other
		standing Standing
		by       string
	}{
		"nothing to go by":         {[]Other{works(13, 1), crashes("f", 14, 1)}, Open, ""},
		"the fix cures":            {[]Other{works(15, 2), works(14, 3)}, Supported, "14.3"},
		"cured without the fix":    {[]Other{works(15, 2), works(14, 2)}, Doubtful, "14.2"},
		"the fix does not cure":    {[]Other{works(15, 2), crashes("f", 14, 3), works(14, 1)}, RuledOut, "14.3"},
		"another crash is no sign": {[]Other{crashes("g", 14, 3)}, Open, ""},
	} {
		got := weigh(explain.Candidate{Bug: bug}, "f", c.others)
		if got.Standing != c.standing || got.By.String() != c.by {
			t.Errorf("%s: got %v by %s", name, got.Standing, got.By)
		}
	}
}

func TestCompilerModulesAreListedNewestFirst(t *testing.T) {
	dir := t.TempDir()
	files := []string{"GCCcore/9.3.0.lua", "GCCcore/13.2.0.lua", "GCCcore/default", "gcc/14.1.0-abc", "zlib/1.3"}
	files = append(files, "GCC/12.3.0", "gnu12/12.2.0", "gnuplot/5.4", "intel-oneapi-compilers/2024.1")
	for _, file := range files {
		testbed.Write(t, filepath.Join(dir, file), "", 0o644)
	}
	t.Setenv("MODULEPATH", dir+":"+dir)
	want := []string{
		"GCC/12.3.0", "GCCcore/13.2.0", "GCCcore/9.3.0", "gcc/14.1.0-abc", "gnu12/12.2.0",
		"intel-oneapi-compilers/2024.1",
	}
	if got := compilerModules(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
