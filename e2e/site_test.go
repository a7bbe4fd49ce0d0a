package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/testbed"
)

func TestAWholeSiteIsScannedAndRepaired(t *testing.T) {
	t.Parallel()
	site := t.TempDir()
	const hash = "-abcdefghijklmnopqrstuvwxyz234567"
	const eessi = "eessi/versions/2023.06/software/linux/x86_64/amd/zen3"
	const spack = "spack/opt/spack/linux-zen4"
	installs := map[string]string{
		"zen2/software/GCCcore/13.2.0":     brokenOriginal(t),
		"zen4/software/GCCcore/13.2.0":     brokenOriginal(t),
		"zen4/software/GCCcore/11.2.0":     testbed.Toolchain(t, "gcc-11.2"),
		"zen4/software/GCCcore/12.4.0":     testbed.Toolchain(t, "gcc-12.4"),
		eessi + "/software/GCCcore/12.2.0": testbed.Toolchain(t, "gcc-12.2"),
		spack + "/gcc-9.5.0" + hash:        testbed.Toolchain(t, "gcc-9.5"),
		"conda/envs/new":                   testbed.Toolchain(t, "gcc-15.2"),
		"conda/envs/cross":                 testbed.Toolchain(t, "a64-14.3"),
	}
	for path, original := range installs {
		linkedCopy(t, original, filepath.Join(site, path))
	}
	// A scan that went into other software would trip over these.
	for _, path := range []string{
		"zen4/software/Python/3.11/bin/gcc",
		spack + "/zlib-1.3" + hash + "/bin/gcc",
		"conda/pkgs/gcc-15/bin/gcc",
	} {
		testbed.Write(t, filepath.Join(site, path), "#!/bin/sh\nexit 1\n", 0o755)
	}
	place{dir: site}.bash(t, `mkdir spack/bin conda/bin zen4/software/GCC
		ln -s ../GCCcore/13.2.0 zen4/software/GCC/13.2.0; ln -s zen4 default; ln -s .. zen2/loop`).exits(0)

	scan := decode[document.Report](place{}.check(t, site).exits(1))
	if len(scan.Targets) != len(installs) {
		t.Fatalf("found %+v", scan.Targets)
	}
	uncached := place{env: []string{"FIXUP_NO_CACHE=1"}}
	for path := range installs {
		alone := decode[document.Report](uncached.check(t, filepath.Join(site, path)))
		ofAnother := func(f document.Finding) bool { return f.Target != alone.Targets[0].Path }
		together := slices.DeleteFunc(slices.Clone(scan.Findings), ofAnother)
		if diff := cmp.Diff(alone.Findings, together); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}

	missing := func() outcome { return place{}.check(t, site, "--bug", "include-fixed-missing") }
	fixup(t, "apply", "include-fixed-missing", "--to", site).exits(2).
		says("2 would change", "Change 2 installs?", "--yes")
	missing().exits(1)

	broken := place{dir: site}.writeProgram(t, "zen2/software/GCCcore/8.3.0/bin/gcc", "#!/bin/sh\nkill -SEGV $$\n")
	report := decode[document.Report](missing().exits(2))
	if len(report.Targets) != len(installs) || len(report.Errors) != 1 {
		t.Errorf("one broken compiler should not stop the rest: %+v", report)
	}
	place{stdin: "y\n"}.run(t, "fixup", "apply", "include-fixed-missing", "--to", site).exits(2).
		says("9 installs: 2 changed, 6 needed nothing, 1 failed", broken)
	if err := os.Remove(broken); err != nil {
		t.Fatal(err)
	}
	missing().exits(0)
	fixup(t, "status", site).exits(0).
		says("zen2/software/GCCcore/13.2.0: 1 repair", "zen4/software/GCCcore/13.2.0: 1 repair")
	fixup(t, "revert", "include-fixed-missing", "--to", site, "--yes").exits(0).says("2 changed")
	missing().exits(1)
}

func TestApplyChangesOnlyWhatWasNamed(t *testing.T) {
	t.Parallel()
	m, site := loadBrokenModule(t), t.TempDir()
	before := testbed.Snapshot(t, filepath.Join(m.prefix, "lib/gcc"))
	here := place{dir: site, env: []string{pathWith(filepath.Join(m.prefix, "bin"))}}
	here.bash(t, `mkdir -p gcc/1.0/bin; ln -s "$1/bin/gcc" gcc/1.0/bin`, m.prefix).exits(0)
	here.run(t, "fixup", "apply", "include-fixed-missing", "--to", "gcc", "--yes").exits(2).
		says("both a folder", "./gcc")
	here.run(t, "fixup", "apply", "include-fixed-missing", "--to", "./gcc", "--yes").exits(2).
		says("changed only when it is named")
	unchangedSince(t, before, filepath.Join(m.prefix, "lib/gcc"))
}

func TestASiteWithABinAndALibOfItsOwnIsStillScanned(t *testing.T) {
	t.Parallel()
	site := t.TempDir()
	place{dir: site}.run(t, "mkdir", "bin", "lib").exits(0)
	linkedCopy(t, brokenOriginal(t), filepath.Join(site, "rocky8/software/GCCcore/13.2.0"))
	place{}.check(t, site, "--bug", "include-fixed-missing").finds("include-fixed-missing", diagnose.Affected)
}

func TestACheckOfASiteEndsWithItsRepair(t *testing.T) {
	t.Parallel()
	here := place{dir: t.TempDir()}
	prefix := filepath.Join(here.dir, "my apps/GCCcore/13.2.0")
	linkedCopy(t, brokenOriginal(t), prefix)
	site := here.run(t, "fixup", "check", "my apps", "--bug", "include-fixed-missing").exits(1)
	if want := "$ fixup apply --all --to '" + here.dir + "/my apps'\n"; !strings.HasSuffix(site.stdout, want) {
		t.Errorf("it does not end with %s%s", want, site.stdout)
	}
	here.run(t, "fixup", "check", prefix, "--bug", "include-fixed-missing").exits(1).omits("--all --to")
}
