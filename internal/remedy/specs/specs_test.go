package specs

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/testbed"
	"fixup/registry"
)

func must[Value any](value Value, err error) func(*testing.T) Value {
	return func(t *testing.T) Value {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// install copies a real driver and its specs file. The rest of the install is links.
func install(t *testing.T, name, triple string) *compiler.Compiler {
	t.Helper()
	from, to := testbed.Toolchain(t, name), t.TempDir()
	const script = `cd "$2"; mkdir bin lib; cp "$1/bin/$3-gcc" bin/; cp -rs "$1/lib/gcc" lib/
		ln -s "$1/$3" .; ln -s "$1"/lib/lib* lib/
		cp -al "$1/libexec" . || { rm -rf libexec; cp -a "$1/libexec" .; }
		for specs in lib/gcc/*/*/specs; do cp --remove-destination "$1/$specs" "$specs"; done`
	if output, err := exec.Command("sh", "-ec", script, "sh", from, to, triple).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	cc := identify(t, filepath.Join(to, "bin", triple+"-gcc"))
	if cc.Prefix != to || !strings.HasPrefix(cc.LibDir, to) {
		t.Fatalf("the copy uses %s", cc.LibDir)
	}
	return cc
}

func identify(t *testing.T, path string) *compiler.Compiler {
	t.Helper()
	return must(compiler.Finder{}.Identify(t.Context(), path))(t)
}

func flags(words ...string) *registry.Remedy {
	return &registry.Remedy{Flags: words}
}

func add(t *testing.T, cc *compiler.Compiler, id registry.ID, remedy *registry.Remedy) {
	t.Helper()
	repair := must(must(Open(t.Context(), cc))(t).Add(id, remedy))(t)
	must(must(apply.NewPlan(t.Context(), cc.Prefix, repair))(t).Commit(t.Context()))(t)
}

func revert(t *testing.T, cc *compiler.Compiler, id string) {
	t.Helper()
	must(must(apply.NewRevert(t.Context(), cc.Prefix, id))(t).Commit(t.Context()))(t)
}

func read(t *testing.T, cc *compiler.Compiler) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(cc.LibDir, Name)))(t))
}

func write(t *testing.T, cc *compiler.Compiler, text string) {
	t.Helper()
	testbed.Write(t, filepath.Join(cc.LibDir, Name), text, 0o644)
}

func implied(t *testing.T, cc *compiler.Compiler) string {
	t.Helper()
	return strings.Join(identify(t, cc.Path).Implied, " ")
}

func TestCuresTheRealCrashAndKeepsTheFile(t *testing.T) {
	cc := install(t, "a64-14.3", "aarch64-conda-linux-gnu")
	compile := func() ([]byte, error) {
		flags := strings.Fields("-O3 -ftree-loop-vectorize -march=armv8-a+sve -msve-vector-bits=256 -S -o /dev/null")
		probe := filepath.Join(testbed.Root(), "patches/gcc-121118/sve-trn1-slp.c")
		return exec.Command(cc.Path, append(flags, probe)...).CombinedOutput()
	}
	if output, _ := compile(); !bytes.Contains(output, []byte("UNSPEC_TRN1_CONV")) {
		t.Fatalf("it does not crash to begin with:\n%s", output)
	}
	before, remedy := read(t, cc), flags("-fno-tree-loop-vectorize", "-fno-tree-slp-vectorize")
	add(t, cc, "gcc-121118", remedy)
	if output, err := compile(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	after := read(t, cc)
	if !strings.HasPrefix(after, before) || !must(Open(t.Context(), cc))(t).Has("gcc-121118", remedy) {
		t.Error("the content was not kept, or the block would be added twice")
	}
	if stripped := string(strip([]byte(after))); strings.TrimSpace(stripped) != strings.TrimSpace(before) {
		t.Errorf("without fixup's blocks it is\n%s", stripped)
	}
	if flags := identify(t, cc.Path).Implied; !compiler.Parse(cc.Family, flags).InForce(remedy.Override) {
		t.Errorf("check would not see the flags among %q", flags)
	}
}

func TestANewFileChangesOnlyTheFlags(t *testing.T) {
	for _, name := range []string{"gcc-8.5", "gcc-15.2"} {
		cc := install(t, name, "x86_64-conda-linux-gnu")
		if err := os.Remove(filepath.Join(cc.LibDir, "specs")); err != nil {
			t.Fatal(err)
		}
		linkLine := func() string {
			output := must(exec.Command(cc.Path, "-###", "-xc", os.DevNull).CombinedOutput())(t)
			line := regexp.MustCompile(`.*collect2.*`).FindString(string(output))
			return regexp.MustCompile(`/cc\w{6}\.`).ReplaceAllString(line, "")
		}
		before := linkLine()
		const value = `"100% of {a|b}; $HOME 'c' \\ %(d)	e"`
		add(t, cc, "odd", flags("-DODD="+value, "--param", "max-unroll-times=2"))
		if after := linkLine(); after != before || before == "" {
			t.Errorf("%s: the link changed from\n%s\nto\n%s", name, before, after)
		}
		macros := must(exec.Command(cc.Path, "-dM", "-E", "-xc", os.DevNull).Output())(t)
		if !strings.Contains(string(macros), "#define ODD "+value+"\n") {
			t.Errorf("%s: the flag did not stay text:\n%s", name, regexp.MustCompile(`.*ODD.*`).Find(macros))
		}
		revert(t, cc, "odd")
		history := must(apply.ReadHistory(cc.Prefix))(t)
		if dirs.Exists(filepath.Join(cc.LibDir, Name)) || len(history.Repairs) > 0 {
			t.Errorf("%s: the file or its record outlived the last entry: %+v", name, history)
		}
	}
}

func TestFollowsAnyEnding(t *testing.T) {
	cc := install(t, "gcc-15.2", "x86_64-conda-linux-gnu")
	builtIn := string(must(cc.Ask(t.Context(), "-dumpspecs"))(t))
	for _, ending := range []string{
		"", "*self_spec:\n-fwrapv", "*self_spec:\n-fwrapv\n", "*self_spec:\r\n-fwrapv\r\n\r\n",
		"*mine:\n", "*mine:\n\n\n", "%include_noerr <absent>\n",
	} {
		write(t, cc, builtIn+ending)
		add(t, cc, "one", flags("-fno-ipa-icf"))
		got := implied(t, cc)
		keepsTheSites := strings.Contains(got, "-fwrapv") == strings.Contains(ending, "-fwrapv")
		if !strings.Contains(got, "-fno-ipa-icf") || !keepsTheSites {
			t.Errorf("after %q the driver adds %s", ending, got)
		}
		revert(t, cc, "one")
		if read(t, cc) != builtIn+ending {
			t.Errorf("after %q the revert left other bytes", ending)
		}
	}
}

func TestEntriesRevertInAnyOrder(t *testing.T) {
	cc := install(t, "gcc-15.2", "x86_64-conda-linux-gnu")
	builtIn := string(must(cc.Ask(t.Context(), "-dumpspecs"))(t))
	flagOf := map[string]string{"one": "-fno-ipa-icf", "two": "-fno-tree-ter", "three": "-fwrapv"}
	for _, original := range []string{read(t, cc), builtIn + "*self_spec:\n-fno-common\n"} {
		write(t, cc, original)
		for _, id := range []string{"one", "two", "three"} {
			add(t, cc, registry.ID(id), flags(flagOf[id]))
		}
		for _, id := range []string{"one", "three", "two"} {
			revert(t, cc, id)
			got := implied(t, cc)
			if strings.Contains(got, flagOf[id]) || id != "two" && !strings.Contains(got, flagOf["two"]) {
				t.Errorf("without %s the driver adds %s", id, got)
			}
		}
		if read(t, cc) != original {
			t.Error("the file is not as it was")
		}
	}
}

func TestARevertKeepsTheSitesLaterSpecApart(t *testing.T) {
	cc := install(t, "gcc-15.2", "x86_64-conda-linux-gnu")
	write(t, cc, string(must(cc.Ask(t.Context(), "-dumpspecs"))(t))+"*cc1:\n+ -fno-common\n")
	add(t, cc, "one", flags("-fno-ipa-icf"))
	write(t, cc, read(t, cc)+"*link:\n+ --as-needed\n")
	revert(t, cc, "one")
	if output, err := exec.Command(cc.Path, "-S", "-xc", os.DevNull, "-o", os.DevNull).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestRefusesWhatTheDriverCannotDo(t *testing.T) {
	words := registry.Words{"-fwrapv"}
	for want, override := range map[string]registry.Override{
		"takes flags off": {Remove: words},
		"source files":    {Flags: words, Files: []string{"a.c"}},
		"languages":       {Flags: words, Languages: []registry.Language{registry.C}},
		"link lines":      {Flags: words, Link: true},
		"'-DA=#'":         {Flags: registry.Words{"-DA=#"}},
		"extra.c":         {Flags: registry.Words{"extra.c"}},
	} {
		_, err := new(File).Add("id", &registry.Remedy{Override: override})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", override, err, want)
		}
	}
}

func TestOverridesCanBeHidden(t *testing.T) {
	cc := install(t, "gcc-12.2", "x86_64-conda-linux-gnu")
	add(t, cc, "one", flags("-fno-ipa-icf"))
	hiding := must(WithoutOverrides(cc, filepath.Join(t.TempDir(), "new")))(t)
	output := must(exec.Command(cc.Path, append(hiding, "-###", "-c", "-xc", os.DevNull)...).CombinedOutput())(t)
	if len(hiding) == 0 || bytes.Contains(output, []byte("-fno-ipa-icf")) {
		t.Errorf("%q leaves %s", hiding, output)
	}
}
