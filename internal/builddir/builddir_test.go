package builddir

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fixup/internal/testbed"
)

func TestWhichFolderACommandBuildsIn(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"Makefile", "c/CMakeCache.txt", "m/build.ninja", "m/a b/config.status"} {
		testbed.Write(t, name, "", 0o644)
	}
	for command, want := range map[string]string{
		"make|-j8":                               "&{make .}",
		"nice|/usr/bin/gmake|-Cm|-C|a b":         "&{autotools m/a b}",
		"cmake|--build|c|-j":                     "&{cmake c}",
		"meson|compile|-C|m":                     "&{ninja m}",
		"bash|-ec|cmake -B c && cmake --build c": "&{cmake c}",
		"sh|-c|cd m; cd 'a b'\nmake all":         "&{autotools m/a b}",
		"ninja|-C|absent":                        "<nil>",
		"cmake|-B|c":                             "<nil>",
		"gcc|a.c":                                "<nil>",
	} {
		if got := fmt.Sprint(Of(strings.Split(command, "|"))); got != want {
			t.Errorf("%q builds in %s, want %s", command, got, want)
		}
	}
}

func TestCompilersInAMakefile(t *testing.T) {
	folder := Folder{Path: t.TempDir(), System: Make}
	testbed.Write(t, filepath.Join(folder.Path, "Makefile"),
		"\uFEFFCC:=ccache /x/gcc -m32 # ours\r\nexport FC ?= '/a b/gfortran'\r\n"+
			"CXX = $(OTHER)\r\nCCFLAGS = gcc\r\n", 0o644)
	const want = `[{"CC" ["ccache" "/x/gcc" "-m32"]} {"FC" ["/a b/gfortran"]}]`
	if got := fmt.Sprintf("%q", folder.Compilers()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRepeatedLinesDoNotMultiplyCompilers(t *testing.T) {
	text := strings.Repeat("CC = gcc\nset(CMAKE_C_COMPILER \"/x/cc\")\n", 3)
	if made, cmade := inMakefile(text), inCMake(text); len(made) != 1 || len(cmade) > 2 {
		t.Errorf("got %q and %q", made, cmade)
	}
}

func FuzzRecordedCompilers(f *testing.F) {
	f.Add("CC = ccache 'gcc' # x\nset(CMAKE_C_COMPILER \"/x/cc\")\n")
	f.Fuzz(func(t *testing.T, text string) {
		Of([]string{"sh", "-c", text})
		for _, recorded := range append(inMakefile(text), inCMake(text)...) {
			if len(recorded.Command) == 0 {
				t.Errorf("an empty command in %q", text)
			}
		}
	})
}

func TestOnlyOldObjectsOfTheCompilerExpire(t *testing.T) {
	gcc := testbed.Program(t, "gcc")
	t.Setenv("FIXUP_CACHE", t.TempDir())
	folder := Folder{Path: t.TempDir(), System: Autotools}
	t.Chdir(folder.Path)
	compile := func(object string, flags ...string) {
		testbed.Write(t, object, "", 0o644)
		if err := exec.Command(gcc, append(flags, "-c", "-xc", os.DevNull, "-o", object)...).Run(); err != nil {
			t.Fatal(err)
		}
	}
	compile(".libs/a.o")
	compile("lto.o", "-flto")
	compile("other.o", "-fno-ident")
	compile("compiler/crt.o")
	testbed.Write(t, "a.lo", "", 0o644)
	release, _ := exec.Command(gcc, "-dumpfullversion").Output()
	change := Change{Release: strings.TrimSpace(string(release)), Prefix: folder.Path + "/compiler", Key: "x"}

	build := func(change Change, steps func(), wantExpired, wantLeft int) {
		t.Helper()
		expiry, err := folder.Expire([]Change{change})
		steps()
		left := folder.Settle(expiry, []Change{change})
		if err != nil || len(expiry.Objects) != wantExpired || len(left) != wantLeft {
			t.Errorf("expired %q and left %q: %v", expiry.Objects, left, err)
		}
	}
	isExpired := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().Equal(longAgo)
	}
	build(change, func() {
		if !isExpired("a.lo") {
			t.Error("libtool's file has not expired with its object")
		}
		compile(".libs/a.o")
	}, 2, 1)
	if slices.ContainsFunc([]string{"a.lo", "lto.o"}, isExpired) {
		t.Error("a file that was left has not got its date back")
	}
	build(change, func() { compile("lto.o", "-flto") }, 1, 0)
	build(change, func() {}, 0, 0)
	change.Key = "y"
	change.OnlyLTO = true
	build(change, func() {}, 1, 1)

	// A trial's object must stay, and must not pass for one that was compiled with the change.
	t.Setenv(TrialVariable, "1")
	build(change, func() {}, 0, 0)
	t.Setenv(TrialVariable, "")
	build(change, func() {}, 1, 1)
}
