package installed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"fixup/internal/fixed"
	"fixup/internal/testbed"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// workshop is a folder with a few sources. Its scripts can use the drivers $BAD and $GOOD, and "$BAD $REPAIRED" to link
// as a repaired one does. "repaired NAME" compiles as that does, without the minutes that a rebuild takes.
func workshop(t *testing.T) (dir string, run func(script string)) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range map[string]string{
		"main.c":  "int work(int); int main(int n, char **v) { return work(n); }\n",
		"work.c":  "int work(int n) { return n * 3; }\n",
		"exit.c":  "#include <stdlib.h>\nstatic void bye(void) {}\nint work(int n) { return atexit(bye) + n; }\n",
		"work.cc": `namespace n { int next(int k) { return k+1; } } extern "C" int work(int k) { return n::next(k); }`,
		"f.f90":   "print *, 1; end\n",
		"plain.s": ".text\n.globl plain\nplain: .long 0\n",
	} {
		testbed.Write(t, filepath.Join(dir, name), text, 0o644)
	}
	bad, good := testbed.Toolchain(t, "gcc-12.2"), testbed.Toolchain(t, "gcc-15.2")
	startUpFiles, _ := filepath.Glob(bad + "/lib/gcc/*/*/crt*.o")
	for _, path := range startUpFiles {
		content, _ := os.ReadFile(path)
		testbed.Write(t, filepath.Join(dir, "crt", filepath.Base(path)), string(fixed.AsStartUp(content)), 0o644)
	}
	const driver = "/bin/x86_64-conda-linux-gnu-gcc"
	env := append(os.Environ(), "BAD="+bad+driver, "GOOD="+good+driver, "REPAIRED=-Bcrt/")
	suffix := fixed.IdentSuffix([]string{"gcc-107254"})
	repaired := `repaired() { $BAD -S $1.c -o - | sed '/\.ident/s/"$/` + suffix + `"/' | as -o $1.o; }`
	return dir, func(script string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec", repaired+"\n"+script)
		command.Dir = dir
		command.Env = env
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s\n%v\n%s", script, err, output)
		}
	}
}

func bugs(t testing.TB, ids ...string) []*registry.Entry {
	t.Helper()
	known, err := registry.Load()
	if err != nil {
		t.Fatal(err)
	}
	entries, err := Bugs(known, ids)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func scan(t *testing.T, bug string, folders ...string) []*Install {
	t.Helper()
	installs, err := Scan(t.Context(), folders, bugs(t, bug), nil)
	if err != nil {
		t.Fatal(err)
	}
	return installs
}

func TestJudgesEachKindOfBinary(t *testing.T) {
	const workaround = " -g -O3 -fno-tree-loop-vectorize "
	const split = "$BAD -g -gsplit-dwarf -c work.c; "
	const vast = "echo '.section .comment; .zero 1<<25' | as -o vast.o; "
	const zstd = "objcopy --compress-debug-sections=zstd out"
	// The system's GCC 12.2 has the bug too, and gives Clang its start-up files.
	testbed.Program(t, "clang-14")
	for name, c := range map[string]struct {
		script          string
		whole, stripped State
	}{
		"affected":          {"$BAD main.c work.c -o out", Exposed, Exposed},
		"the system's":      {"gcc main.c work.c -o out", Exposed, Exposed},
		"healthy":           {"$GOOD main.c work.c -o out", Clear, Clear},
		"a library":         {"$BAD -shared -fPIC work.c -o out", Exposed, Exposed},
		"an archive":        {"$GOOD -c main.c; $BAD -c work.c; ar rc out main.o work.o", Exposed, Exposed},
		"a healthy archive": {"$GOOD -c work.c plain.s; ar rc out plain.o work.o", Clear, Clear},
		"LTO objects":       {"$BAD -flto -c work.c; ar rcS out work.o", Exposed, ""},
		"an old archive":    {"gcc -c work.c; $GOOD main.c work.o -o out", Exposed, Exposed},
		"with healthy code": {"$GOOD -c work.c; gcc main.c work.o -o out", Exposed, Exposed},
		"only linked":       {"$GOOD -shared -fPIC -c work.c; $BAD -shared work.o -o out", Clear, Exposed},
		"clang":             {"clang-14 main.c work.c -o out", Unknown, Unknown},
		"clang, one file":   {"clang-14 -shared -fPIC work.c -o out", Clear, Unknown},
		"clang, described":  {"clang-14 -g -gdwarf-aranges main.c work.c -o out", Clear, Unknown},
		"clang, repaired":   {"clang-14 $REPAIRED main.c work.c -o out", Clear, Clear},
		"clang and GCC":     {"gcc -c work.c; clang-14 main.c work.o -o out", Unknown, Unknown},
		"clang and no name": {"gcc -c work.c; strip -g work.o; clang-14 main.c work.o -o out", Unknown, Unknown},
		"clang and Fortran": {"gfortran -c f.f90; clang-14 work.c f.o -lgfortran -o out", Exposed, Exposed},
		"clang and DWARF":   {"gcc -g -c work.c; clang-14 main.c work.o -o out", Exposed, ""},
		"repaired":          {"repaired main; repaired work; $BAD $REPAIRED main.o work.o -o out", Clear, Clear},
		"repaired, and old": {"repaired main; $BAD -c work.c; $BAD $REPAIRED main.o work.o -o out", Exposed, Exposed},
		"old, and repaired": {"repaired work; $BAD $REPAIRED main.c work.o -o out", Exposed, Exposed},
		"an old linker":     {"repaired main; repaired work; $BAD main.o work.o -o out", Unknown, Unknown},
		"no ident":          {"$BAD $REPAIRED -fno-ident main.c work.c -o out", Unknown, Unknown},
		"bitcode":           {"clang-14 -flto -c work.c; ar rcS out work.o", Unknown, ""},
		"workaround":        {"$BAD" + workaround + "main.c work.c -o out", Clear, Exposed},
		"compressed DWARF":  {"gcc -gz" + workaround + "main.c work.c -o out", Clear, Exposed},
		"workaround object": {"$BAD" + workaround + "-c work.c -o out", Clear, Exposed},
		"workaround undone": {"$BAD" + workaround + "-ftree-loop-vectorize main.c work.c -o out", Exposed, Exposed},
		"one unit without":  {"$BAD -g -O3 -c work.c; $BAD" + workaround + "main.c work.o -o out", Exposed, Exposed},
		"one with no DWARF": {"$BAD -O3 -c work.c; $BAD" + workaround + "main.c work.o -o out", Exposed, Exposed},
		"one split off":     {split + "$BAD" + workaround + "main.c work.o -o out", Exposed, ""},
		"32 bits":           {"gcc -m32" + workaround + "-c work.c -o out", Clear, Exposed},
		"zstd":              {"gcc" + workaround + "main.c work.c -o out; " + zstd, Clear, Exposed},
		"70,000 sections":   {"gcc -S work.c; seq -f '.section s%g' 70000 >>work.s; as work.s -o out", Exposed, ""},
		"no comment":        {"$GOOD main.c work.c -o out; objcopy -R .comment out", Unknown, Unknown},
		"only DWARF":        {"$BAD -g main.c work.c -o out; objcopy -R .comment out", Exposed, Unknown},
		"some DWARF":        {"$BAD -c work.c; $GOOD -g main.c work.o -o out; objcopy -R .comment out", Unknown, ""},
		"a long archive":    {"$GOOD -c main.c; $BAD -c work.c; ar q out $(yes main.o | head -99) work.o", Exposed, ""},
		"a vast comment":    {vast + "$GOOD -c work.c; ld -r work.o vast.o -o out", Unknown, ""},
		"cut short":         {"$GOOD main.c work.c -o out; truncate -s -100 out", Unknown, ""},
		"a cut archive":     {"$GOOD -c main.c work.c; ar rc out main.o work.o; truncate -s -100 out", Unknown, ""},
		"a thin archive":    {"$GOOD -c work.c; ar rcT out work.o", Unknown, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, run := workshop(t)
			out := filepath.Join(dir, "out")
			run(c.script)
			if got := scan(t, "gcc-107254", out)[0]; got.State() != c.whole {
				t.Errorf("it is %s, want %s; built by %q", got.State(), c.whole, got.Compilers)
			}
			if c.stripped == "" {
				return
			}
			run("strip out")
			if got := scan(t, "gcc-107254", out)[0]; got.State() != c.stripped {
				t.Errorf("stripped, it is %s, want %s; built by %q", got.State(), c.stripped, got.Compilers)
			}
		})
	}
}

func TestSetsAsideTheCLibrarysCompiler(t *testing.T) {
	dir, run := workshop(t)
	run("mkdir bin; $GOOD main.c work.c -o bin/program; $GOOD -shared -fPIC exit.c -o bin/library.so")
	for _, name := range []string{"program", "library.so"} {
		if data, _ := os.ReadFile(filepath.Join(dir, "bin", name)); !bytes.Contains(data, []byte("(Red Hat ")) {
			t.Fatalf("%s has no ident of its C library's", name)
		}
	}
	if got := scan(t, "gcc-107254", dir)[0].Compilers; len(got) != 1 || !strings.HasSuffix(got[0], " 15.2.0") {
		t.Errorf("built by %q", got)
	}
}

func TestDoubtsAFaultyCLibrarysCompilerThatABuildCouldCall(t *testing.T) {
	dir, run := workshop(t)
	run(`rm crt/*; echo '.ident "GCC: (GNU) 11.3.1 (Red Hat 11.3.1-4)"' | as -o ident.o
		objcopy -R .comment $($GOOD -print-file-name=Scrt1.o) start.o; ld -r start.o ident.o -o crt/Scrt1.o
		$GOOD -Bcrt/ main.c work.c -o plain; $GOOD -Bcrt/ -g main.c work.c -o described`)
	redHat := marksIn(filepath.Join(dir, "crt/Scrt1.o"), filepath.Join(dir, "absent.o"))
	for _, c := range []struct {
		program string
		system  []mark
		want    Doubt
	}{{"plain", redHat, StartUp}, {"described", redHat, ""}, {"plain", nil, ""}} {
		content, _ := os.ReadFile(filepath.Join(dir, c.program))
		file := bytes.NewReader(content)
		found := newJudge(bugs(t, "gcc-107254"), c.system).content(file, file.Size, nil)
		if !found.isBinary || found.doubt != c.want || len(found.bugs) > 0 {
			t.Errorf("%s, on a system with %v: %+v", c.program, c.system, found)
		}
	}
}

func TestAStaticLibraryFromTheCLibrarysCompilerPutsProgramsInDoubt(t *testing.T) {
	dir, run := workshop(t)
	run(`mkdir -p app/bin app/lib; $GOOD -S work.c; $GOOD main.c work.c -o app/bin/app
		ident=$(strings app/bin/app | grep '^GCC: .*Red Hat' | head -1)
		sed "s/\.ident.*/.ident \"$ident\"/" work.s | as -o work.o; ar rc app/lib/libwork.a work.o`)
	if got := scan(t, "gcc-101683", filepath.Join(dir, "app"))[0]; got.Doubts[StaticLibrary].Count != 1 {
		t.Errorf("the doubts are %v; built by %q", got.Doubts, got.Compilers)
	}
}

func TestABugInOneLanguageLeavesTheOthersClear(t *testing.T) {
	dir, run := workshop(t)
	run("$BAD -shared -fPIC work.c -o c; $BAD -shared -fPIC work.cc -o cxx")
	for range 2 {
		var got []State
		for _, install := range scan(t, "gcc-112301", filepath.Join(dir, "c"), filepath.Join(dir, "cxx")) {
			got = append(got, install.State())
		}
		if !slices.Equal(got, []State{Clear, Exposed}) {
			t.Errorf("C and C++ are %v", got)
		}
		run("strip c cxx")
	}
	run("$BAD -c work.cc -o hidden; objcopy -g --redefine-sym _ZN1n4nextEi=next hidden")
	if got := scan(t, "gcc-112301", filepath.Join(dir, "hidden"))[0].State(); got != Exposed {
		t.Errorf("with symbols that name no source, C++ is %s", got)
	}
}

func TestDividesASiteIntoInstalls(t *testing.T) {
	dir, run := workshop(t)
	record := func(install, name, rest string) {
		path := filepath.Join(dir, "site/eb", install, "easybuild", name+".eb")
		testbed.Write(t, path, fmt.Sprintf("name = %q\nversion = '1'\n%s\n", name, rest), 0o644)
	}
	const toolchain = "toolchain = {'name': 'GCC', 'version': '12.2.0'}"
	record("app", "app", "dependencies = [('python', '1')]")
	record("python", "python", "dependencies = [('zlib', '1')]")
	record("zlib", "zlib", "")
	record("unmarked", "unmarked", toolchain)
	record("broken", "broken", "(")
	for name, spec := range map[string]string{
		"a": `{"hash":"aa","dependencies":[{"hash":"gg","parameters":{"virtuals":["c"]}}]},
			{"hash":"bb"},{"hash":"gg","name":"gcc","version":"12.2.0"}`,
		"b": `{"hash":"bb","compiler":{"name":"gcc","version":"15.2.0"}}`,
	} {
		path := filepath.Join(dir, "site/spack/opt", name, ".spack/spec.json")
		testbed.Write(t, path, `{"spec":{"nodes":[`+spec+`]}}`, 0o644)
	}
	run(`mkdir -p site/eb/app/bin site/eb/zlib/lib site/spack/bin site/loose elsewhere/bin site/eb/zlib/.fixup
		$BAD -c work.c; ar rc site/eb/zlib/lib/libz.a work.o; cp work.o site/loose; cp work.o site/eb/zlib/.fixup
		gcc -c work.c; ar rc site/eb/zlib/lib/libsystem.a work.o
		clang-14 -s main.c work.c -o site/eb/app/bin/app; cp site/eb/app/bin/app elsewhere/bin
		for to in eb/unmarked spack/opt/a spack/opt/b; do objcopy -R .comment elsewhere/bin/app site/$to/program; done
		ln -s ../elsewhere site/linked; ln -s zlib site/eb/default; ln -s lib site/eb/zlib/lib64; ln -s .. site/up`)
	if err := syscall.Mkfifo(filepath.Join(dir, "site/loose/pipe"), 0o600); err != nil {
		t.Fatal(err)
	}

	var got []string
	site := filepath.Join(dir, "site")
	for _, install := range scan(t, "gcc-107254", site, site+"/eb", site) {
		path := strings.TrimPrefix(install.Path, site)
		got = append(got, fmt.Sprint(path, " ", install.State(), " ", install.Binaries))
	}
	want := []string{
		"/eb/zlib exposed 2", "/eb/python clear 0", "/eb/app unknown 1", "/eb/broken unknown 0",
		"/eb/unmarked exposed 1", "/linked unknown 1", "/loose exposed 1",
		"/spack/opt/b unknown 1", "/spack/opt/a exposed 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusesAFolderWithNothingToJudge(t *testing.T) {
	dir := t.TempDir()
	testbed.Write(t, filepath.Join(dir, "bin/script"), "#!/bin/sh\n", 0o755)
	for folder, want := range map[string]string{dir: "there is no program", dir + "/absent": "no such file"} {
		if _, err := Scan(t.Context(), []string{folder}, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", folder, err)
		}
	}
}

func TestABugFromTheTableIsInEveryReleaseThatLacksItsFix(t *testing.T) {
	entry := entryFor(&fixes.Bug{Number: 1, FixedIn: []version.Version{{12, 4}, {14, 1}, {15, 1}}})
	for release, want := range map[string]bool{
		"8.5.0": true, "12.3.1": true, "12.4.0": false, "13.4.0": true, "14.1.0": false, "16.1.0": false,
	} {
		if got := entry.Affects.Contains(registry.GCC, version.Find(release)); got != want {
			t.Errorf("%s: got %v from %s", release, got, entry.Affects)
		}
	}
}

func TestRefusesABugThatNoFileCouldShow(t *testing.T) {
	known := &registry.Registry{Entries: []*registry.Entry{
		{ID: "site-1", Kind: registry.WrongCode, Affects: registry.Releases{registry.NVHPC: {{}}}},
	}}
	if usual, _ := Bugs(known, nil); len(usual) > 0 {
		t.Error("a scan claims to judge by it")
	}
	if _, err := Bugs(known, []string{"site-1"}); !strings.Contains(fmt.Sprint(err), "names itself") {
		t.Error(err)
	}
}

func TestParseIdent(t *testing.T) {
	for ident, want := range map[string]string{
		"GCC: (GNU) 11.4.1 20231218 (Red Hat 11.4.1-3)":             "gcc 11.4.1 []",
		"GCC: (GNU Toolchain 10.3-2021.07 (arm-10.29)) 10.3.1 2021": "gcc 10.3.1 []",
		"GCC: (Spack GCC) 12.2.0 [fixup gcc-1 gcc-2]":               "gcc 12.2.0 [gcc-1 gcc-2]",
		"Debian clang version 14.0.6":                               "clang 14.0.6 []",
		"GCC: (cut":                                                 "gcc  []",
	} {
		if m, _ := parseIdent(ident); fmt.Sprint(m.family, " ", m.version, " ", m.fixes) != want {
			t.Errorf("%q gives %+v", ident, m)
		}
	}
}

func FuzzContent(f *testing.F) {
	dir := f.TempDir()
	testbed.Write(f, filepath.Join(dir, "a.c"), "int main(void) { return 0; }\n", 0o644)
	script := exec.Command("sh", "-ec", testbed.Program(f, "gcc")+` -g -fno-tree-loop-vectorize -c a.c
		ar rc a.a a.o; gcc -shared -nostdlib -Wl,-N a.o -o a.so`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		f.Fatalf("%v\n%s", err, output)
	}
	for _, name := range []string{"a.o", "a.a", "a.so"} {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		f.Add(data)
	}
	j := newJudge(bugs(f, "gcc-107254", "gcc-112301"), nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		file := bytes.NewReader(data)
		found := j.content(file, file.Size, nil)
		passes := found.isBinary && found.doubt == "" && len(found.bugs) == 0
		if passes && len(found.compilers) == 0 && !bytes.HasPrefix(data, []byte(archiveMagic)) {
			t.Errorf("a file with no compiler is clear: %+v", found)
		}
	})
}
