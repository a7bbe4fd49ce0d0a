package impact

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/impact/code"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
	"fixup/internal/testbed"
	"fixup/registry"
)

func unitOf(file, dir, flags string) *unit {
	args := compiler.Parse(registry.GCC, strings.Fields(flags)).Args
	return &unit{setup: &setup{dir: dir, flags: args}, file: file}
}

func TestWhichProgramsOfABuildAreCalls(t *testing.T) {
	for command, want := range map[string]string{
		"/opt/bin/gfortran-12 -c a.f90 b.f90":               "/b/a.o /b/b.o",
		"ccache g++ -c a.cpp -o sub/a.o":                    "/b/sub/a.o",
		"cc a.o":                                            "/b/a.out",
		"ccache mpicc -c a.c":                               "/b/a.o",
		"/w/fixup " + wrapper.Flag + " /w/bin/mpicc -c a.c": "/b/a.o",
		"mpicc -c a.c":                                      "",
		"/bin/sh /site/gcc -c a.c":                          "",
		"gcc -E a.c":                                        "",
		"gcc -fsyntax-only a.c":                             "",
		"gcc-ar rcs a.a a.o":                                "",
	} {
		var got []string
		if c, ok := callIn(proc.Exec{Args: strings.Fields(command), Dir: "/b"}); ok {
			got = c.outputs()
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s makes %q, want %q", command, got, want)
		}
	}
}

func TestAModuleComesFromWhereTheCompilerLooksFirst(t *testing.T) {
	single, double := unitOf("/s/m.F90", "/b", "-Jsingle"), unitOf("/s/m.F90", "/b", "-J /b/double")
	inSource := unitOf("/s/m.F90", "/s", "")
	for _, c := range []struct {
		flags  string
		makers []*unit
		want   *unit
	}{
		{"-Jdouble", []*unit{single, double}, double},
		{"-Idouble -Isingle", []*unit{single, double}, double},
		{"-Idouble", []*unit{double, inSource}, inSource},
		{"-Imoved", []*unit{single}, single},
	} {
		if got := unitOf("/s/a.f90", "/b", c.flags).nearest(c.makers); got != c.want {
			t.Errorf("%s reads the module in %s", c.flags, got.moduleDir())
		}
	}
}

func TestModulesThatNeedEachOtherAreUnknown(t *testing.T) {
	a, b := unitOf("a", "/", ""), unitOf("b", "/", "")
	a.providers = []*unit{b}
	b.providers = []*unit{a}
	breakCycles([]*unit{a, b})
	if b.state != Unknown || len(b.providers) > 0 {
		t.Errorf("the cycle remains, and b is %q", b.state)
	}
}

func TestAFileTakesTheWorstStateOfItsCompiles(t *testing.T) {
	for want, states := range map[State][]State{
		Same:    {Same, Same},
		Unknown: {Same, Unknown, Same},
		Touched: {Unknown, Touched, Unknown, Touched, Same},
	} {
		file := File{State: Same}
		for _, state := range states {
			u := unitOf("/a.c", "/", "")
			u.pair = &pair{Compiler: &compiler.Compiler{Path: "gcc"}}
			u.state = state
			u.symbols = []code.Symbol{{Name: "f"}}
			file.add(u)
		}
		if file.State != want || len(file.Symbols) > 1 {
			t.Errorf("%s came to %+v", states, file)
		}
	}
}

func TestALinksDifferenceIsTracedToFilesOrIsAnError(t *testing.T) {
	a, b := unitOf("/s/a.c", "/b", ""), unitOf("/s/b.c", "/b", "")
	a.pair = &pair{}
	l := &link{setup: a.setup}
	traced := code.Symbol{Name: "f", Files: []string{"/s/a.h", "../s/a.c"}}
	if err := blame([]code.Symbol{traced}, []*unit{a, b}, l); err != nil || a.state != Touched || b.state != "" {
		t.Errorf("got %q, %q, %v", a.state, b.state, err)
	}
	for _, symbols := range [][]code.Symbol{nil, {traced, {Name: "table"}}} {
		if blame(symbols, []*unit{a, b}, l) == nil {
			t.Errorf("%v would leave the other files the same", symbols)
		}
	}
}

func inNewFolder(t *testing.T, script string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestWhatABuildDidNotMakeIsUnknown(t *testing.T) {
	testbed.Program(t, "gcc")
	for build, want := range map[string]string{
		"ar r lib.a new.o":                            "lib.a(old.o)",
		"rm lib.a; gcc-ar qc lib.a old.o new.o":       "lib.a(old.o)",
		"ar x lib.a; ar rc all.a old.o new.o":         "lib.a",
		"cp lib.a copy.a; gcc -shared new.o copy.a":   "copy.a(old.o)",
		"gcc -shared new.o -L. -lold":                 "libold.so",
		"gcc -c old.c; ar r lib.a old.o new.o":        "",
		"ar rc x.a new.o; mv x.a y.a; gcc -r y.a -lm": "",
	} {
		inNewFolder(t, `echo 'int a;' >old.c; echo 'int b;' >new.c; gcc -c old.c; ar rc lib.a old.o
			gcc -shared old.o -o libold.so; touch -d yesterday *`)
		p := newProject(Request{Build: []string{"sh", "-ec", "gcc -c new.c; " + build}, Jobs: 1}, t.TempDir())
		if err := p.loadBuild(t.Context()); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, u := range p.units {
			if u.obstacle.Reason == BuiltEarlier {
				got = append(got, filepath.Base(u.file))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s leaves %q, want %q", build, got, want)
		}
	}
}

func TestAnObjectIsTrustedOnlyIfItsOwnCommandMadeIt(t *testing.T) {
	const override = " -fno-tree-loop-vectorize"
	const unrecorded = "-g -gno-record-gcc-switches"
	gcc := testbed.Program(t, "gcc")
	faulty := toolchain{command: []string{gcc}}
	ident := faulty.ident(t.Context())
	for name, c := range map[string]struct {
		source, built, flags string
		isMadeByBuild        bool
		specsChanged         time.Time
		trusted              bool
	}{
		"plain":                      {source: "a.c", built: "-g -O3", flags: "-g -O3", trusted: true},
		"Fortran":                    {source: "a.F90", built: "-g -O3", flags: "-g -O3", trusted: true},
		"with an override":           {source: "a.c", built: "-g" + override, flags: "-g", isMadeByBuild: true},
		"with the project's flag":    {source: "a.c", built: "-g" + override, flags: "-g" + override, trusted: true},
		"at a lower level":           {source: "a.c", built: "-g -O1", flags: "-g -O3"},
		"with no options":            {source: "a.c", built: unrecorded, flags: unrecorded},
		"with no DWARF":              {source: "a.c"},
		"seen being made":            {source: "a.c", isMadeByBuild: true, trusted: true},
		"before specs were reverted": {source: "a.c", isMadeByBuild: true, specsChanged: time.Now().Add(time.Hour)},
	} {
		inNewFolder(t, "echo 'int a;' >a.c; echo end >a.F90; gcc -c "+c.built+" "+c.source)
		p := newProject(Request{Jobs: 1}, t.TempDir())
		u := unitOf(c.source, ".", c.flags)
		u.pair = &pair{side: [2]toolchain{faulty}, ident: ident, specsChanged: c.specsChanged}
		u.output = "a.o"
		u.isMadeByBuild = c.isMadeByBuild
		u.hasBuiltObject = p.isFresh(u)
		if got := p.builtObject(t.Context(), u) != nil; got != c.trusted {
			t.Errorf("%s: trusted is %t", name, got)
		}
	}
}

func TestAWrapperOnPathIsNeitherSide(t *testing.T) {
	gcc := testbed.Program(t, "gcc")
	dir := filepath.Join(t.TempDir(), wrapper.PathFolder)
	testbed.Write(t, dir+"/gcc", "#!/bin/sh\nexec "+gcc+` "$@" -fno-tree-loop-vectorize`, 0o755)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	found := newPairs(Request{}, t.TempDir()).identify(t.Context(), "gcc", nil)
	if found.err != nil || !dirs.Same(found.pair.Compiler.Path, gcc) {
		t.Errorf("got %+v", found)
	}
}
