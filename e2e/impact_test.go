package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/document"
	"fixup/internal/fixed"
	"fixup/internal/testbed"
	"fixup/registry"
)

// impactProject is a copy of one of fixtures/impact, built with GCC 12.2. GCC 12.4 has the fix for its loop.
type impactProject struct {
	place
	t                 *testing.T
	faulty, reference string
}

func newImpactProject(t *testing.T, name string) impactProject {
	t.Helper()
	faulty := testbed.Toolchain(t, "gcc-12.2")
	env := []string{
		"CC=" + condaDriver(faulty, "gcc"),
		"CXX=" + condaDriver(faulty, "g++"),
		"FC=" + condaDriver(faulty, "gfortran"),
		"AR=" + condaDriver(faulty, "gcc-ar"),
		"XDG_DATA_HOME=" + t.TempDir(),
		"CCACHE_DIR=" + t.TempDir(),
	}
	dir := testbed.Copy(t, inCheckout("fixtures", "impact", name))
	return impactProject{place{dir: dir, env: env}, t, faulty, testbed.Toolchain(t, "gcc-12.4")}
}

func (p impactProject) impact(args ...string) outcome {
	p.t.Helper()
	return p.run(p.t, "fixup", append([]string{"impact", "--format=json"}, args...)...)
}

func (p impactProject) against(args ...string) outcome {
	p.t.Helper()
	return p.impact(append([]string{"--reference", p.reference}, args...)...)
}

// database is writeDatabase, with $CC standing for the faulty compiler.
func (p impactProject) database(commands ...string) {
	p.t.Helper()
	var expanded []string
	for _, command := range commands {
		expanded = append(expanded, strings.ReplaceAll(command, "$CC", condaDriver(p.faulty, "gcc")))
	}
	p.writeDatabase(p.t, expanded...)
}

// compares checks each file that is not the same. A file is given as "STATE FUNCTIONS DATA REASON" by its base name.
func (o outcome) compares(same int, want map[string]string) document.Impact {
	o.t.Helper()
	result := decode[document.Impact](o)
	got := map[string]string{}
	for _, file := range result.Files {
		if file.Culprit != nil && *file.Culprit {
			file.State = "culprit"
		}
		if file.State != "same" {
			state, reason := string(file.State), string(file.Reason)
			words := slices.Concat([]string{state}, file.Functions, file.Data, []string{reason})
			got[filepath.Base(file.Path)] = strings.TrimSpace(strings.Join(words, " "))
		}
	}
	if !maps.Equal(got, want) || len(result.Files)-len(got) != same {
		o.t.Errorf("%s\nwant %d the same, and %v\n%s%s", o.command, same, want, o.stdout, o.stderr)
	}
	return result
}

var (
	touchedLoops = map[string]string{"turn.c": "touched turn", "unused.c": "touched unused_turn"}
	culpritLoop  = map[string]string{"turn.c": "culprit turn", "unused.c": "touched unused_turn"}
)

func TestImpactNamesFunctionsAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.bash(t, `cmake -B build -DCMAKE_C_FLAGS='-g -save-temps -fstack-usage --coverage'
		cmake --build build`).exits(0)
	before := testbed.Snapshot(t, p.dir)
	p.against("-p", "build").exits(1)
	unchangedSince(t, before, p.dir)

	p.bash(t, "cmake -B build -DCMAKE_C_FLAGS=").exits(0)
	result := p.against("-p", "build").exits(1).compares(2, touchedLoops)
	want := []document.Place{{Function: "turn", File: filepath.Join(p.dir, "turn.c"), Line: 2}}
	if diff := cmp.Diff(want, result.Files[2].Places); diff != "" {
		t.Error(diff)
	}
	p.run(t, "fixup", "impact", "--reference", p.reference).exits(1).
		says("touched turn.c", "turn  turn.c:2", "2 touched, 2 the same", "need not be a bug").
		says("'cmake --build build && TEST-COMMAND'")
}

func TestImpactFindsTheCulpritAndLeavesAPlainBuild(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ configure, test, build string }{
		"ninja and ccache": {
			"cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache", "ninja -C build && build/prog", "",
		},
		"meson":                 {"meson setup build", "ninja -C build && build/prog", ""},
		"make":                  {"true", "make && ./prog", "make"},
		"a test that only runs": {"true", "./prog", "make"},
		"one command": {
			"echo '$CC -O3 -mavx2 *.c -o prog' >build.sh", "sh build.sh && ./prog", "sh build.sh",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newImpactProject(t, "c")
			p.bash(t, c.configure).exits(0)
			args := slices.Concat([]string{"--test", c.test, "--"}, strings.Fields(c.build))
			result := p.against(args...).exits(1).compares(2, culpritLoop)
			if len(result.Next) != 1 || !strings.Contains(result.Next[0], "fixup triage ") {
				t.Errorf("it ends with %q", result.Next)
			}
			p.bash(t, "$(find . -name prog)").exits(42)
			p.bash(t, "find . -name '*.o' | xargs -r grep -l 12.4.0 || true").exits(0).omits(".o")
			if c.build == "" {
				p.bash(t, "ninja -C build").says("no work to do")
				p.bash(t, "ninja -C build clean && "+c.test).exits(42)
			}
		})
	}
}

func TestImpactReportsATestThatSettlesNothing(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.database("$CC -O3 -mavx2 -c turn.c")
	for test, want := range map[string]string{
		"make":                    "passes-both-ways",
		"make && false":           "fails-both-ways",
		"make && ! ./prog":        "fails-when-fixed",
		"make; rm x || ! touch x": "flaky",
	} {
		result := p.against("--test", test).exits(1).compares(0, map[string]string{"turn.c": "touched turn"})
		if string(result.Test.Outcome) != want {
			t.Errorf("%s: got %+v", test, result.Test)
		}
	}
	before := testbed.Snapshot(t, p.dir)
	p.against("--test", "./prog").exits(2).says("does not build")
	unchangedSince(t, before, p.dir)
}

func TestImpactMakesEachSidesModules(t *testing.T) {
	t.Parallel()
	want := map[string]string{"built.f90": "touched built::built_by"}
	p := newImpactProject(t, "fortran")
	p.against("--", "make").exits(1).compares(4, want)
	// The sources now have stale modules beside them, and the build folder has none yet.
	p.bash(t, "cmake -B build").exits(0)
	p.against("-p", "build").exits(1).compares(4, want)
}

func TestImpactMakesEachSidesPrecompiledHeader(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "cxx")
	p.bash(t, "cmake -B build && cmake --build build").exits(0)
	p.against("-p", "build").exits(1).
		compares(1, map[string]string{"built.cpp": "touched about::built_by(double) limit"})

	// A stale one that the faulty compiler would find by itself must not stand for its text.
	p.bash(t, `echo '#define N 1' >n.h; $CC -c n.h; echo '#define N 2' >n.h`).exits(0)
	p.write(t, "n.c", "#include \"n.h\"\nint n = N;\n")
	p.database("$CC -c n.c")
	p.against("-p", ".").exits(0).compares(1, nil)
}

func TestImpactComparesTheCodeOfALink(t *testing.T) {
	t.Parallel()
	const flags = "-O3 -mavx2 -flto -fno-inline -fno-ipa-cp -fno-ipa-ra"
	want := map[string]string{"turn.c": "touched turn"}
	p := newImpactProject(t, "c")
	p.against("--", "make", "CFLAGS="+flags).exits(1).compares(3, want)
	p.bash(t, "meson setup build -Dc_args='"+flags+"' -Dc_link_args='"+flags+"' && ninja -C build").exits(0)
	p.against("-p", "build").exits(1).compares(3, want)
	p.against("-p", "build", "--test", "ninja -C build && build/prog").exits(1).
		compares(3, map[string]string{"turn.c": "culprit turn"})

	p.database("$CC "+flags+" -c turn.c", "$CC -c about.c")
	p.against("-p", ".").exits(1).compares(1, map[string]string{"turn.c": "unknown no-link"})
}

func TestImpactSeesThroughWrappersAndResponseFiles(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.env = append(p.env, "OMPI_CC="+condaDriver(p.faulty, "gcc"))
	p.write(t, "flags", "-O3\r\n'-mavx2'\r\n")
	p.database("ccache $CC @flags -c turn.c", testbed.Program(t, "mpicc")+" -include mpi.h @flags -c unused.c")
	p.against().exits(1).compares(0, touchedLoops)
	p.against("--", "sh", "-c", "ccache $CC @flags -c turn.c && mpicc @flags -c unused.c && rm flags").exits(1).
		compares(0, touchedLoops)
}

func TestImpactNeverCallsTheSameWhatItCouldNotCompare(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.bash(t, `cp about.c profile.c; cp about.c own.c; cp about.c other.c
		mkdir own; ln -s $($CC -print-prog-name=cc1) own; mv own/cc1 own/real
		printf '#!/bin/sh\nexec $(dirname $0)/real "$@"' >own/cc1; chmod +x own/cc1`).exits(0)
	p.database("$CC -c about.c", "$CC -c gone.c", "$CC -fprofile-use -c profile.c", "$CC -Bown/ -c own.c",
		"/no/such/cc -c other.c", "$CC -c objective.m", "$CC -c start.S")
	p.against().exits(1).compares(1, map[string]string{
		"gone.c":      "unknown faulty-fails",
		"profile.c":   "unknown unsupported",
		"own.c":       "unknown other-program",
		"other.c":     "unknown unreadable",
		"objective.m": "unknown unsupported",
	})
	p.against("--", "sh", "-c", "cp about.c a.c && $CC -c a.c about.c && rm a.c").exits(1).
		compares(1, map[string]string{"a.c": "unknown source-changed"})

	p.bash(t, "make && touch about.c").exits(0)
	p.against("--", "make").exits(1).
		compares(1, map[string]string{"main.o": "unknown built-earlier", "libturn.a": "unknown built-earlier"})

	p.against("--", "true").exits(2).says("no file could be compared", "compiled nothing")
	p.against("--", "false").exits(2).says("the build failed")
	p.impact("--reference", p.faulty).exits(2).says("the project's own compiler")
	p.impact().exits(2).says("fixup rebuild --for " + condaDriver(p.faulty, "gcc"))
}

func TestImpactOfACompilersOwnCopyIsNone(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "cxx")
	p.reference = filepath.Join(t.TempDir(), "another place")
	linkedCopy(t, p.faulty, p.reference)
	// The library's assertions hold the paths of its headers.
	p.bash(t, "cmake -B build -DCMAKE_CXX_FLAGS='-g -D_GLIBCXX_ASSERTIONS -D_GLIBCXX_DEBUG'").exits(0)
	p.against("-p", "build").exits(0).compares(2, nil)
}

// rebuilt passes GCC 12.4's cc1 off as one that was rebuilt for the project's compiler, since a real build takes
// minutes. It lists its calls in the project's file "calls".
func (p impactProject) rebuilt(entries ...registry.ID) (*compiler.Compiler, fixed.Programs) {
	p.t.Helper()
	cc, err := compiler.Finder{}.Identify(p.t.Context(), condaDriver(p.faulty, "gcc"))
	if err != nil {
		p.t.Fatal(err)
	}
	cc1 := strings.TrimSpace(p.run(p.t, condaDriver(p.reference, "gcc"), "-print-prog-name=cc1").stdout)
	script := "#!/bin/sh\necho \"$@\" >>" + filepath.Join(p.dir, "calls") + "\nexec " + cc1 + " \"$@\"\n"
	programs := fixed.Programs{Dir: p.t.TempDir(), BuiltAt: time.Now()}
	programs.Sizes = map[string]int64{"cc1": int64(len(script))}
	for _, id := range entries {
		programs.Fixes = append(programs.Fixes, fixed.Fix{Name: string(id), Entry: id})
	}
	testbed.Write(p.t, filepath.Join(programs.Dir, "cc1"), script, 0o755)
	return cc, programs
}

func TestImpactUsesTheRebuiltCompiler(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	p := newImpactProject(t, "c")
	p.env = append(p.env, "XDG_DATA_HOME="+os.Getenv("XDG_DATA_HOME"))
	cc, programs := p.rebuilt("gcc-107254", "gcc-101683")
	programs.For = fixed.OriginalOf(cc)
	if _, err := fixed.Keep(cc, programs, ""); err != nil {
		t.Fatal(err)
	}
	p.bash(t, "rm about.c; $CC -O3 -mavx2 -g -c *.c; echo end >a.f90").exits(0)
	p.database("$CC -O3 -mavx2 -g -c turn.c", "$CC -O3 -mavx2 -g -c main.c", "$CC -c a.f90")
	want := map[string]string{"turn.c": "touched turn", "a.f90": "unknown no-fixed-compiler"}
	result := p.impact().exits(1).compares(1, want)
	if fixes := result.Files[2].Fixes; !slices.Equal(fixes, []string{"gcc-107254"}) {
		t.Errorf("it blames %q", fixes)
	}
	// A second compile would have been to assembly, by both.
	p.bash(t, "test $(grep -c main.c calls) = 1").exits(0)

	// This object equals the fixed compiler's, but the faulty one did not make it.
	p.bash(t, condaDriver(p.reference, "gcc")+" -O3 -mavx2 -c turn.c").exits(0)
	p.impact().exits(1).compares(1, want)
}

func TestImpactDistrustsAnObjectMadeWithAWorkaroundByHand(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	// This gives the same code as the workaround, as does a fix that leaves the loop alone.
	p.reference = condaDriver(p.faulty, "gcc") + " -fno-tree-vectorize"
	for _, debug := range []string{"", " -g"} {
		p.database("$CC" + debug + " -O3 -mavx2 -c turn.c")
		p.bash(t, "$CC -O3 -mavx2 -fno-tree-vectorize -c turn.c"+debug).exits(0)
		p.against().exits(1).compares(0, map[string]string{"turn.c": "touched turn"})
	}
}

func TestImpactIgnoresFixupsOverrides(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.bash(t, "fixup run -- sh -c 'cmake -B build && cmake --build build' && build/prog").exits(0)
	p.against("-p", "build").exits(1).compares(2, touchedLoops)
	p.against("--", "fixup", "run", "--", "make").exits(1).compares(2, touchedLoops)
}

func TestImpactSeesAnInstallAsItWasBeforeItsRepairs(t *testing.T) {
	t.Parallel()
	p := newImpactProject(t, "c")
	p.faulty = testbed.Copy(t, p.faulty)
	p.run(t, "fixup", "apply", "gcc-107254", "--specs", "--yes", "--to", p.faulty).exits(0)
	p.database("$CC -O3 -mavx2 -c turn.c", "$CC -O3 -mavx2 -c unused.c")
	p.against().exits(1).compares(0, touchedLoops)

	cc, programs := p.rebuilt("gcc-107254")
	manifest, _ := programs.Manifest()
	toolDir, _ := filepath.Rel(cc.Prefix, cc.ToolDir)
	plan, err := apply.NewPlan(t.Context(), cc.Prefix, apply.Repair{
		Name:     "swap",
		Files:    []apply.File{{Path: filepath.Join(toolDir, fixed.ManifestName), Data: manifest}},
		Programs: []apply.Program{{Path: filepath.Join(toolDir, "cc1"), From: filepath.Join(programs.Dir, "cc1")}},
	})
	if err == nil {
		_, err = plan.Commit(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	result := p.impact().exits(1).compares(0, touchedLoops)
	if !result.Comparisons[0].Swapped {
		t.Errorf("got %+v", result.Comparisons)
	}
}
