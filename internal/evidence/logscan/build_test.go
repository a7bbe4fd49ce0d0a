package logscan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestTheFailedCompileIsFoundUnderEachBuildSystem(t *testing.T) {
	const crash = ":4:6: internal compiler error: in f, at g.cc:1\n"
	for name, c := range map[string]struct {
		log   string
		build Build
		step  Step
	}{
		"make, with another job that fails first": {
			"gcc -O3 -c a.c\ngcc -O3 -c b.c\na.c" + crash + "make: *** [<builtin>: b.o] Error 1\n" +
				"make: *** [<builtin>: a.o] Error 1\n",
			Build{Builder: Make},
			Step{Source: "a.c", Target: "a.o", Command: strings.Fields("gcc -O3 -c a.c")},
		},
		"Ninja, in a header": {
			"ninja: Entering directory `out'\nFAILED: [code=1] x.p/a.c.o \n" +
				"ccache cc -O3 -o x.p/a.c.o -c ../a.c\n../a.h" + crash,
			Build{Builder: Ninja, Dir: "out"},
			Step{Target: "x.p/a.c.o", Command: strings.Fields("cc -O3 -o x.p/a.c.o -c ../a.c")},
		},
		"CMake's makefiles, silent": {
			"[ 50%] Building C object CMakeFiles/x.dir/a.c.o\nIn file included from /s/a.c:1:\n/s/a.h" + crash +
				"gmake[2]: *** [CMakeFiles/x.dir/build.make:76: CMakeFiles/x.dir/a.c.o] Error 1\n",
			Build{Builder: Make},
			Step{Source: "/s/a.c", Target: "CMakeFiles/x.dir/a.c.o"},
		},
		"a source that another includes": {
			"cc -c -o k.o k.c\nIn file included from k.c:1:\n../a.c: In function 'f':\n../a.c" + crash +
				"make: *** [Makefile:2: k.o] Error 1\n",
			Build{Builder: Make},
			Step{Source: "k.c", Target: "k.o", Command: strings.Fields("cc -c -o k.o k.c")},
		},
		"CMake's makefiles, verbose": {
			"cd /b/sub && /usr/bin/cc '-DA=a b' -o CMakeFiles/x.dir/a.c.o -c /s/a.c\n/s/a.c" + crash +
				"make[2]: *** [sub/CMakeFiles/x.dir/build.make:76: sub/CMakeFiles/x.dir/a.c.o] Error 1\n" +
				"make[2]: Leaving directory '/b'\n",
			Build{Builder: Make},
			Step{
				Source:  "/s/a.c",
				Target:  "sub/CMakeFiles/x.dir/a.c.o",
				Command: []string{"/usr/bin/cc", "-DA=a b", "-o", "CMakeFiles/x.dir/a.c.o", "-c", "/s/a.c"},
				Dir:     "/b/sub",
			},
		},
		"Automake": {
			"make: Entering directory '/b'\ngcc -O3 -c -o x-a.o `test -f 'a.c' || echo '../s/'`a.c &&\\\n" +
				"mv -f a.Tpo a.Po\n../s/a.c" + crash +
				"make[1]: *** [Makefile:9: x-a.o] Error 1\nmake[1]: Leaving directory '/b/src'\n",
			Build{Builder: Make, Dir: "/b"},
			Step{"../s/a.c", "x-a.o", strings.Fields("gcc -O3 -c -o x-a.o ../s/a.c"), "/b/src"},
		},
		"Libtool": {
			"/bin/sh ./libtool --tag=CC --mode=compile gcc -O3 -c -o a.lo a.c\n" +
				"libtool: compile:  gcc -O3 -c a.c -fPIC -o .libs/a.o >/dev/null 2>&1\n" +
				"a.c" + crash + "make: *** [Makefile:9: a.lo] Error 1\n",
			Build{Builder: Make},
			Step{Source: "a.c", Target: "a.lo", Command: strings.Fields("gcc -O3 -c a.c -fPIC -o .libs/a.o")},
		},
		"silent Automake under Spack": {
			"  CC       a.o\na.c" + crash + "make: *** [Makefile:9: a.o] Error 1\n" +
				"==> Error: ProcessError: Command exited with status 2\n",
			Build{Builder: Spack},
			Step{Source: "a.c", Target: "a.o"},
		},
	} {
		result := read(t, strings.NewReader(c.log))
		diff := cmp.Diff(c.step, result.Crashes[0].Step, cmpopts.EquateEmpty())
		if diff != "" || result.Build != c.build {
			t.Errorf("%s: got %+v\n%s", name, result.Build, diff)
		}
	}
}
