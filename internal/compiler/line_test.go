package compiler

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"fixup/internal/testbed"
	"fixup/registry"
)

func parse(family registry.Family, line string) Line { return Parse(family, strings.Fields(line)) }

func TestParse(t *testing.T) {
	c := func(path string) Source { return Source{Path: path, Language: registry.C} }
	cxx := func(path string) Source { return Source{Path: path, Language: registry.CXX} }
	cuda := func(path string) Source { return Source{Path: path, Language: registry.CUDA} }
	for _, test := range []struct {
		family  registry.Family
		line    string
		stage   Stage
		sources []Source
		output  string
	}{
		{registry.GCC, "--version", Query, nil, ""},
		{registry.GCC, "-print-file-name=libc.so a.c", Query, []Source{c("a.c")}, ""},
		{registry.GCC, "-MM a.c", Preprocess, []Source{c("a.c")}, ""},
		{registry.GCC, "-MD -MF b.c -include c.c -c a.c", Compile, []Source{c("a.c")}, ""},
		{registry.GCC, "-c -oa.c b.F90", Compile, []Source{{"b.F90", registry.Fortran, ""}}, "a.c"},
		{registry.GCC, "-S -x c++ - -x none a.c", Compile, []Source{cxx("-"), c("a.c")}, ""},
		{registry.GCC, "-c -x assembler a.c", Compile, nil, ""},
		{registry.GCC, "a.o -l m -o prog", Link, nil, "prog"},
		{registry.GCC, "-c a.hpp", Compile, []Source{cxx("a.hpp")}, ""},
		{registry.GCC, "--include inc.h -c x.c y.cpp --output o", Compile, []Source{c("x.c"), cxx("y.cpp")}, "o"},
		{registry.GCC, "--language c -c a.txt", Compile, []Source{c("a.txt")}, ""},
		{registry.GCC, "--language=c --compile a.txt", Compile, []Source{c("a.txt")}, ""},
		{registry.OneAPI, "-c a.c -openmp", Compile, []Source{c("a.c")}, ""},
		{registry.Clang, "-target a.c -c b.c", Compile, []Source{c("b.c")}, ""},
		{registry.NVCC, "-ccbin x.c --options-file y.c k.cu", Link, []Source{cuda("k.cu")}, ""},
		{registry.NVCC, "-x cu -c k.cpp", Compile, []Source{cuda("k.cpp")}, ""},
		{registry.NVCC, "-x=cu -dc k.cpp", Compile, []Source{cuda("k.cpp")}, ""},
		{registry.NVCC, "k.cpp --x cu -c", Compile, []Source{cuda("k.cpp")}, ""},
		{registry.NVCC, "--x=cu -c k.cpp -o=k.o", Compile, []Source{cuda("k.cpp")}, "k.o"},
	} {
		want := Line{Family: test.family, Stage: test.stage, Sources: test.sources, Output: test.output}
		ignored := cmp.Options{cmpopts.IgnoreTypes(Args{}), cmpopts.IgnoreFields(Source{}, "Forced")}
		if diff := cmp.Diff(want, parse(test.family, test.line), ignored); diff != "" {
			t.Errorf("%s:\n%s", test.line, diff)
		}
	}
}

func TestOutputFor(t *testing.T) {
	for line, want := range map[string]string{
		"-c src/a.c":               "a.o",
		"-S a.b.c":                 "a.b.s",
		"a.c":                      "a.out",
		"src/a.h":                  "src/a.h.gch",
		"-x c++-header -c a.cxx":   "a.cxx.gch",
		"-x c a.h -x none b.o":     "a.out",
		"-x c-header a.h -o b.gch": "b.gch",
	} {
		parsed := parse(registry.GCC, line)
		if got := parsed.OutputFor(parsed.Sources[0]); got != want || parsed.Links() != (want == "a.out") {
			t.Errorf("%s makes %s; links: %v", line, got, parsed.Links())
		}
	}
}

func TestFlagsThatDecideTheCodeKeepThatRoleInEverySpelling(t *testing.T) {
	for family, line := range map[registry.Family]string{
		registry.GCC:   "--optimize=3 --machine-avx2 --machine arch=skylake --no-tree-vectorize --param a=1",
		registry.Clang: "--target=aarch64-linux-gnu -target aarch64-linux-gnu -mllvm -x",
		registry.NVHPC: "-tp zen4 -tp=px -Mnovect",
	} {
		if others := parse(family, line).Args.Without(CodeGen); len(others) > 0 {
			t.Errorf("%s: %v have other roles", family, others)
		}
	}
}

func TestRewriteAndInForce(t *testing.T) {
	words := strings.Fields
	for _, c := range []struct {
		family     registry.Family
		line, want string
		override   registry.Override
	}{
		{registry.GCC, "-fno-x -fx -c", "-fno-x -fx -c -fno-x", registry.Override{Flags: words("-fno-x")}},
		{
			registry.NVHPC, "-tp zen4 -tp=host -tpx", "-tpx -tp=px",
			registry.Override{Flags: words("-tp=px"), Replace: words("-tp")},
		},
		{
			registry.GCC, "-flto=auto --lto -Xlinker -flto -O2", "-Xlinker -flto -O2 -O1",
			registry.Override{Flags: words("-O1"), Remove: words("-flto -flto=*")},
		},
		{
			registry.GCC, "--param a=0 --param=a=1 --param b=1", "--param a=0 --param=a=1 --param b=1 --param=a=0",
			registry.Override{Flags: words("--param=a=0")},
		},
	} {
		before := parse(c.family, c.line)
		after := before.Rewrite(c.override)
		tookEffect := !before.InForce(c.override) && after.InForce(c.override)
		if !slices.Equal(after.Args.Words(), words(c.want)) || !tookEffect {
			t.Errorf("%s became %q, or InForce cannot tell the two apart", c.line, after.Args.Words())
		}
	}
	for _, undone := range []string{"-DA=1 -DA=2", "-DA=1 -UA", "-DA=1 -D A"} {
		if parse(registry.GCC, undone).InForce(registry.Override{Flags: words("-DA=1")}) {
			t.Errorf("-DA=1 does not hold in %s", undone)
		}
	}
}

func TestWithoutReports(t *testing.T) {
	line := "-O2 -MD -MF a.d -Wp,-MD,b.d,-DA -Wa,-adhln=a.lst -Wl,-Map,a.map,-z,now -save-temps=cwd -fdump-tree-all -c"
	got := strings.Join(parse(registry.GCC, line).Args.WithoutReports().Words(), " ")
	if want := "-O2 -Wp,-DA -Wl,-z,now -c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAbsoluteMovesOnlyPathsThatAreThere(t *testing.T) {
	dir := t.TempDir()
	testbed.Write(t, filepath.Join(dir, "inc", "a.h"), "", 0o644)
	got := parse(registry.GCC, "-Iinc -isystem inc -include a.h -Dinc").Args.Absolute(dir).Words()
	want := []string{"-I" + dir + "/inc", "-isystem", dir + "/inc", "-include", "a.h", "-Dinc"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMatch(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a", "a"}: true, {"a", "ab"}: false, {"*/b.c", "/x/y/b.c"}: true, {"*/b.c", "/x/ab.c"}: false,
		{"a*a", "a"}: false, {"-std=*++2*", "-std=gnu++20"}: true,
	} {
		if Match(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-c --include a.h --machine arch=x -Wp,-MD,a -x=cu --opt -o")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		for _, family := range []registry.Family{registry.GCC, registry.OneAPI, registry.NVCC, registry.NVHPC} {
			args := Parse(family, words).Args
			if !slices.Equal(args.Words(), words) {
				t.Fatalf("%s gave back %q", family, args.Words())
			}
			args.WithoutReports().On("-flto")
		}
	})
}

func TestAnUnknownFortranCompilersModuleFolderIsNoInput(t *testing.T) {
	for _, option := range []string{"-module", "-module-dir"} {
		args := Parse("", []string{option, "mod", "-c", "a.f90"}).Args
		if dir, _ := args.Last(option); dir != "mod" || len(args.Only(Input)) != 1 {
			t.Errorf("%s: %+v", option, args)
		}
	}
}
