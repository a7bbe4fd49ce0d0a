package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fixup/internal/testbed"
)

type triaged struct {
	Outcome  string
	Compiles int
	Known    []struct{ ID string }
	Remedies []struct {
		Flags []string
		OptIn string `json:"opt_in"`
	}
}

func (d triaged) flags() string {
	if len(d.Remedies) == 0 {
		return ""
	}
	return strings.Join(d.Remedies[0].Flags, " ")
}

// triageFolder holds copies of files of the checkout.
func triageFolder(t *testing.T, files ...string) place {
	t.Helper()
	folder := place{dir: t.TempDir(), env: []string{"XDG_DATA_HOME=" + t.TempDir()}}
	for _, file := range files {
		folder.write(t, filepath.Base(file), readFile(t, inCheckout(file)))
	}
	return folder
}

// triage checks that nothing in the folder has changed.
func (p place) triage(t *testing.T, status int, args ...string) triaged {
	t.Helper()
	before := testbed.Snapshot(t, p.dir)
	options := []string{"triage", "--no-registry", "--try=none", "--format", "json"}
	result := decode[triaged](p.run(t, "fixup", append(options, args...)...).exits(status))
	unchangedSince(t, before, p.dir)
	return result
}

func triageSVE(t *testing.T, args ...string) []string {
	t.Helper()
	compiler := filepath.Join(testbed.Toolchain(t, "a64-15.2"), "bin/aarch64-conda-linux-gnu-gcc")
	return append([]string{"--", compiler, "-O3", "-march=armv8-a+sve", "-msve-vector-bits=256", "-c"}, args...)
}

const (
	gatherSource = "patches/gcc-gather-slp-ice/gather-slp-ice.c"
	lanesSource  = "patches/gcc-107254/pr107254.c"
	noLoopVector = "-fno-tree-loop-vectorize"
)

func TestTriageCuresRealBugs(t *testing.T) {
	t.Parallel()
	gcc := debianGCC12(t)
	folder := triageFolder(t,
		gatherSource, lanesSource, "patches/gcc-121118/sve-trn1-loop.c", "fixtures/triage/tables.f90")
	for _, file := range []string{"prog", "lanes.o", "result.txt", "tables.mod", "tables.o", "mod/tables.mod"} {
		folder.writeProgram(t, file, "mine")
	}
	for name, args := range map[string][]string{
		"C":          {"--", gcc, "-O3", "-march=skylake", "-c", "gather-slp-ice.c"},
		"C++":        {"--", debianDriver(t, "g++"), "-O3", "-Drestrict=__restrict", "-c", "gather-slp-ice.c"},
		"Fortran":    {"--", debianDriver(t, "gfortran"), "-O3", "-c", "tables.f90"},
		"Fortran -J": {"--", debianDriver(t, "gfortran"), "-O3", "-Jmod", "-c", "tables.f90"},
		"SVE":        triageSVE(t, "sve-trn1-loop.c"),
		"program":    {"--test", "./prog", "--", gcc, "-O3", "-mavx2", "pr107254.c", "-o", "prog"},
		"full path": {
			"--test", folder.dir + `/prog && test {} -ef "$FIXUP_OUTPUT" -a {} -ef prog`,
			"--", gcc, "-O3", "-mavx2", "pr107254.c", "-o", folder.dir + "/prog",
		},
		"linked test": {
			"--test", gcc + " lanes.o -o prog && ./prog > result.txt",
			"--", gcc, "-O3", "-mavx2", "-c", "pr107254.c", "-o", "lanes.o",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := folder.triage(t, 0, args...)
			if got.flags() != noLoopVector || got.Compiles >= 40 || len(got.Known) > 0 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestTriageOffersOnlyWhatReallyCures(t *testing.T) {
	t.Parallel()
	folder := triageFolder(t, "patches/gcc-121118/sve-trn1-const.c")
	args := triageSVE(t, "sve-trn1-const.c")
	cure := folder.triage(t, 0, args...).Remedies[0].Flags
	folder.run(t, args[1], slices.Concat(args[2:], cure)...).exits(0)

	folder.write(t, "typo.c", "int f(void) { retrun 1; }\n")
	got := folder.triage(t, 1, triageSVE(t, "typo.c")...)
	if got.Outcome != "ordinary-error" || got.flags() != "" {
		t.Errorf("a typo: got %+v", got)
	}
}

func TestTriageNamesACompilerThatAcceptsRejectedCode(t *testing.T) {
	t.Parallel()
	old := filepath.Join(testbed.Toolchain(t, "gcc-8.5"), "bin/x86_64-conda-linux-gnu-gcc")
	folder := triageFolder(t)
	folder.write(t, "label.c", "int f(void) { start: int n = 0; return n; }\n")
	folder.run(t, "fixup", "triage", "--try", debianGCC12(t), "--", old, "-c", "label.c").exits(1).
		says("rejects the code, but GCC 12.2.0", "export CC=")
}

func TestTriageLeavesNoSideFiles(t *testing.T) {
	t.Parallel()
	top := triageFolder(t, gatherSource)
	for _, file := range []string{"obj/x.o", "obj/x.d", "obj/x.gcno", "deps/x.d", "x.i", "report.txt"} {
		top.write(t, "build/"+file, "mine")
	}
	top.write(t, "build/x.c", "#include \"../gather-slp-ice.c\"\n#include <own.h>\n")
	top.write(t, "include/own.h", "")
	command := "ccache " + debianGCC12(t) + " -O3 -I../include -MD -MF deps/x.d -save-temps -ftest-coverage" +
		" -fstack-usage -fopt-info-all=report.txt -o obj/x.o -c x.c"
	database := fmt.Sprintf(`[{"directory": %q, "file": "x.c", "command": %q}]`, top.dir+"/build", command)
	top.write(t, "build/compile_commands.json", "\ufeff"+database)
	got := top.triage(t, 0, "build/x.c")
	if got.flags() != noLoopVector {
		t.Errorf("got %+v", got)
	}
	top.run(t, "fixup", "triage", "y.c").exits(2).says("has no command for y.c")
}

func TestTriageFromCrashToBuild(t *testing.T) {
	t.Parallel()
	gcc, folder := debianGCC12(t), triageFolder(t, gatherSource)
	folder = folder.plus("CC=" + gcc)
	folder.write(t, "Makefile", "CFLAGS = -O3 -DTOKEN=hunter2\ngather-slp-ice.o:\n")
	folder.write(t, "build.log", folder.run(t, testbed.Program(t, "make")).exits(2).stderr)

	source := folder.dir + "/gather-slp-ice.c"
	triage := []string{"triage", "--draft", "new.toml", "--", gcc, "-O3", "-DTOKEN=hunter2", "-c", source}
	folder.run(t, "fixup", triage...).exits(0).
		says("already in the registry, as gcc-gather-slp-ice", "fixup run --registry new.toml --only local-gcc-12.2-")
	folder.run(t, "cat", "new.toml").omits("hunter2", "expand", "gather-slp-ice", folder.dir)
	folder.run(t, "fixup", triage...).exits(2).says("new.toml already exists")
	folder.run(t, "fixup", "lint", "new.toml").exits(0)
	folder.run(t, "fixup", "explain", "--registry", "new.toml", "build.log").exits(1).says("local-gcc-12.2-")

	// The built-in entries with the same cure are left out, so that only the draft can save the build.
	const builtIn = "gcc-gather-slp-ice,gcc-107254,gcc-107451"
	folder.run(t, "fixup", "run", "--skip", builtIn, "--", "make").exits(2)
	folder.run(t, "fixup", "run", "--skip", builtIn, "--registry", "new.toml", "--", "make").exits(0)
	folder.run(t, "test", "-s", "gather-slp-ice.o").exits(0)
}

func TestTriageFromWrongCodeToBuild(t *testing.T) {
	t.Parallel()
	gcc, folder := debianGCC12(t), triageFolder(t, lanesSource)
	folder = folder.plus("CC=" + gcc)
	triage := []string{"triage", "--draft", "new.toml", "--test", "./a.out", "--", gcc, "-O3", "-mavx2", "pr107254.c"}
	folder.run(t, "fixup", triage...).exits(0).says("same cure for gcc-107254")
	build := []string{"--skip", "gcc-107254,gcc-107451", "--", "sh", "-c", "$CC -O3 -mavx2 pr107254.c && ./a.out"}
	folder.run(t, "fixup", append([]string{"run"}, build...)...).exits(42)
	folder.run(t, "fixup", append([]string{"run", "--registry", "new.toml"}, build...)...).exits(0)
}

func TestTriageWithClang(t *testing.T) {
	t.Parallel()
	clang, folder := testbed.Program(t, "clang-14"), triageFolder(t)
	// Undefined behaviour stands in for wrong code: the first has a flag of its own, and the second has none.
	folder.write(t, "alias.c", `__attribute__((noinline)) int f(int *i, float *x) { *i = 1; *x = 0; return *i; }
int main(void) { int i; return f(&i, (float *)&i); }
`)
	folder.write(t, "wrap.c", `int main(int argc, char **argv) {
  int big = 2147483646 + argc; volatile int v = big; int n = v;
  return n + 1 > n;
}
`)
	got := folder.triage(t, 0, "--test", "./a.out", "--", clang, "-O2", "alias.c")
	if got.flags() != "-fno-strict-aliasing" {
		t.Errorf("got %+v", got)
	}
	folder.run(t, "fixup", "triage", "--try=none", "--test", "./a.out", "--", clang, "-O1", "wrap.c").
		exits(0).says("goes away with -mllvm -opt-bisect-limit=", "in the pass: ")
}

func TestTriageNamesCompilersThatWork(t *testing.T) {
	t.Parallel()
	clang, gcc, folder := testbed.Program(t, "clang-14"), debianGCC12(t), triageFolder(t)
	testbed.Program(t, lmodCommand)
	prefix := testbed.Toolchain(t, "gcc-15.2")
	folder.write(t, "a.c", "#pragma clang __debug parser_crash\nint x;\n")
	folder.write(t, "modules/gcc/15.2.0.lua", `prepend_path("PATH", "`+prefix+`/bin")`)
	folder = folder.plus("MODULEPATH=" + folder.dir + "/modules")

	folder.run(t, "fixup", "triage", "--", clang, "-c", "a.c").exits(1).
		says("but GCC 15.2.0", "works     gcc/15.2.0", "GCC 12.2.0", "module load gcc/15.2.0 && export CC=")
	folder.run(t, "fixup", "triage", "--try", gcc, "--", clang, "-c", "a.c").exits(1).
		says("but GCC 12.2.0").omits("15.2.0")
	folder.run(t, "fixup", "triage", "--try", gcc, "--", clang, "-fno-addrsig", "-c", "a.c").exits(1).
		says("but GCC 12.2.0", "without -fno-addrsig")
	folder.run(t, "fixup", "triage", "--try", gcc, "--", clang, "-mretpoline", "-c", "a.c").exits(1).
		says("-mretpoline").omits("but GCC", "without -m")
	folder.run(t, "fixup", "triage", "--try", "./nothing", "--", clang, "-c", "a.c").exits(2).says("--try")
}

func TestTriageBundleRepeatsTheCrashElsewhere(t *testing.T) {
	t.Parallel()
	gcc, folder := debianGCC12(t), triageFolder(t, gatherSource)
	folder.write(t, "a.c", "#include <stdio.h>\n#include SOURCE\n")
	// A reduction takes minutes, so by default a cvise that does nothing hides the real one.
	reduces := os.Getenv("FIXUP_TEST_CVISE") != ""
	if !reduces {
		idle := tempProgram(t, "cvise", "#!/bin/sh\n./interesting.sh && touch $0.passed\n")
		folder = folder.plus(pathWith(filepath.Dir(idle)))
		t.Cleanup(func() {
			if _, err := os.Stat(idle + ".passed"); err != nil {
				t.Error("the whole source does not pass the test for cvise")
			}
		})
	}
	bundle := filepath.Join(t.TempDir(), "report")
	triage := []string{
		"triage", "--try=none", "--bundle", bundle,
		"--", gcc, "-O3", `-DSOURCE="gather-slp-ice.c"`, "-c", "a.c",
	}
	folder.run(t, "fixup", triage...).exits(0).says("holds your code", "Nothing was sent")
	folder.run(t, "fixup", triage...).exits(2).says("already exists")
	if err := os.RemoveAll(folder.dir); err != nil {
		t.Fatal(err)
	}
	elsewhere := place{dir: testbed.Copy(t, bundle)}
	elsewhere.run(t, "cat", "README.txt").says("-DSOURCE", "gcc version 12.2.0", "goes away with "+noLoopVector)
	elsewhere.run(t, "sh", "repeat.sh").exits(1).says("in vect_get_vec_defs_for_operand")
	elsewhere.run(t, "sh", "repeat.sh", conda(t, "gcc-15.2", "gcc")).exits(0)
	if reduces {
		if lines := strings.Count(elsewhere.contentOf(t, "reduced.i"), "\n"); lines >= 50 {
			t.Errorf("it was reduced only to %d lines", lines)
		}
	}
}
