package e2e

import (
	"regexp"
	"strings"
	"testing"

	"fixup/internal/testbed"
)

// project is a program of one source that crashes GCC 12.2, as one build system has it.
type project struct {
	tools            []string
	files            map[string]string
	configure, build string
	// product is the library that a finished build leaves.
	product string
}

func projects() map[string]project {
	return map[string]project{
		"CMake": {
			tools: []string{"cmake", "make"},
			files: map[string]string{
				"CMakeLists.txt":     "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_subdirectory(src)\n",
				"src/CMakeLists.txt": "add_library(k STATIC k.c)\n",
			},
			configure: "cmake -S . -B out -DCMAKE_BUILD_TYPE=Release",
			build:     "cmake --build out",
			product:   "out/src/libk.a",
		},
		"Meson": {
			tools:     []string{"meson", "ninja"},
			files:     map[string]string{"meson.build": "project('p', 'c')\nstatic_library('k', 'src/k.c')\n"},
			configure: "meson setup --buildtype=release out",
			build:     "meson compile -C out",
			product:   "out/libk.a",
		},
		"autotools": {
			tools: []string{"autoreconf", "automake", "make"},
			files: map[string]string{
				"configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAM_SILENT_RULES([yes])\n" +
					"AC_PROG_CC\nAC_PROG_RANLIB\nAC_CONFIG_FILES([Makefile src/Makefile])\nAC_OUTPUT\n",
				"Makefile.am":     "SUBDIRS = src\n",
				"src/Makefile.am": "noinst_LIBRARIES = libk.a\nlibk_a_SOURCES = k.c\nlibk_a_CFLAGS = -DK\n",
			},
			configure: "autoreconf -i && mkdir out && cd out && ../configure CFLAGS=-O3",
			build:     "make -C out",
			product:   "out/src/libk.a",
		},
		"make": {
			tools: []string{"make"},
			files: map[string]string{
				"Makefile":     "all:\n\t$(MAKE) -C src\n",
				"src/Makefile": "CFLAGS = -O3\nlibk.a: libk.a(k.o)\n",
			},
			configure: ":",
			build:     "make",
			product:   "src/libk.a",
		},
	}
}

// Each folder is configured without fixup. From then on, every command is one that fixup has printed.
func TestFromALogToAFinishedBuildByPasting(t *testing.T) {
	t.Parallel()
	release := place{}.run(t, testbed.Program(t, "cc"), "-dumpfullversion").stdout
	if release != "12.2.0\n" {
		testbed.Missing(t, "GCC 12.2 as cc")
	}
	debianGCC12(t)
	hidden := tempFile(t, "hidden.toml", `[bug.gcc-gather-slp-ice.log]
ice.all = ['matches nothing']
gather.all = ['matches nothing']
other-release.all = ['matches nothing']
`)
	for name, project := range projects() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, tool := range project.tools {
				testbed.Program(t, tool)
			}
			folder := triageFolder(t, gatherSource)
			folder.writeAll(t, project.files)
			folder.write(t, "src/k.c", "#include \"../gather-slp-ice.c\"\n")
			folder.run(t, "sh", "-c", project.configure).exits(0)

			for _, registry := range []string{"", hidden} {
				folder.run(t, "sh", "-c", "find . -name '*.[oa]' -delete").exits(0)
				user := folder.plus("FIXUP_REGISTRY=" + registry)
				pasted := user.pasteUntilBuilt(t, project.build+" 2>&1 | fixup explain -")
				if (pasted > 1) != (registry != "") {
					t.Errorf("with the registry %q, it took %d commands", registry, pasted)
				}
				folder.run(t, "test", "-s", project.product).exits(0)
			}
		})
	}
}

// pasteUntilBuilt runs the last command in each output, until that is a build. It returns how many it pasted.
func (p place) pasteUntilBuilt(t *testing.T, command string) int {
	t.Helper()
	printed := regexp.MustCompile(`(?m)^ +(?:\$|next +) ((?:fixup (?:run|triage)|make|cmake) .*)$`)
	for pasted := 1; pasted <= 3; pasted++ {
		result := p.run(t, "sh", "-c", command)
		found := printed.FindAllStringSubmatch(result.stdout, -1)
		if found == nil {
			t.Fatalf("%s printed no command:\n%s%s", command, result.stdout, result.stderr)
		}
		command = found[len(found)-1][1]
		t.Log(command)
		if strings.HasPrefix(command, "fixup run ") {
			p.run(t, "sh", "-c", command).exits(0)
			return pasted
		}
	}
	t.Fatal("three commands did not lead to a build")
	return 0
}

func TestOldCodeBuildsByOneCommand(t *testing.T) {
	t.Parallel()
	gcc := conda(t, "gcc-15.2", "gcc")
	folder := triageFolder(t)
	folder = folder.plus("CC=" + gcc)
	folder.writeAll(t, map[string]string{
		"Makefile": "prog: a.o b.o\n\t$(CC) -o $@ $^\n",
		"a.c":      "int shared;\nint main(void) { return twice(0); }\n",
		"b.c":      "typedef int bool;\nint shared;\nint twice();\nint twice(int n) { return 2 * n; }\n",
	})
	folder.pasteUntilBuilt(t, "make 2>&1 | fixup explain -")
	folder.run(t, "./prog").exits(0)
}

func TestATriagesCureRunsFromWhereItWasAskedFor(t *testing.T) {
	t.Parallel()
	folder := triageFolder(t, gatherSource)
	folder.write(t, "out dir/.keep", "")
	result := folder.run(t, "fixup", "triage", "--try=none", "--no-registry", "-C", "out dir", "--",
		"NOTE=two words", debianGCC12(t), "-O3", "-c", "../gather-slp-ice.c").exits(0)
	cure := regexp.MustCompile(`(?m)^ +\$ (.*)$`).FindStringSubmatch(result.stdout)
	folder.bash(t, cure[1]+"; test -s 'out dir/gather-slp-ice.o'").exits(0)
}

func TestEverydayFailuresOfRealTools(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"cc", "make", "cmake", "autoconf"} {
		testbed.Program(t, tool)
	}
	folder := place{dir: t.TempDir()}
	folder.writeAll(t, map[string]string{
		"root.c":         "#include <math.h>\nint main(int n, char **v) { return sqrt(n); }\n",
		"slip.c":         "int n = 1 +;\n",
		"Makefile":       "stop:\n\tfalse\n",
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\nfind_package(Absent REQUIRED)\n",
		"configure.ac": "AC_INIT([p], [1])\nAC_CHECK_HEADER([optional.h])\n" +
			"AC_CHECK_LIB([absent], [f], [], [AC_MSG_ERROR([cannot go on])])\n",
	})
	for build, want := range map[string]string{
		"make root":         "Add -lm to the link",
		"make slip.o":       "$ fixup triage -- cc -c -o slip.o slip.c",
		"make stop":         "make -j1 2>&1 | fixup explain -",
		"cmake -S . -B out": "did not find Absent",
		"autoconf; ./configure >/dev/null 2>&1; cat config.log": "did not find -labsent",
	} {
		folder.run(t, "sh", "-c", "{ "+build+"; } 2>&1 | fixup explain -").exits(0).says(want).omits("optional.h")
	}
}
