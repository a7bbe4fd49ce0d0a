package explain

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"fixup/internal/builddir"
	"fixup/internal/evidence/logscan"
	"fixup/internal/testbed"
)

func TestTheBuildIsFoundAmongThisMachinesFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{
		"release/CMakeCache.txt", "release/CMakeFiles/x.dir/flags.make", "other/CMakeCache.txt",
		"auto/config.status", "auto/Makefile", "auto/src/Makefile", "plain/Makefile", "plain/lib/Makefile",
	} {
		testbed.Write(t, file, "", 0o644)
	}
	testbed.Write(t, "release/compile_commands.json",
		`[{"directory": ".", "file": "../a.c", "command": "cc -o CMakeFiles/x.dir/a.c.o -c ../a.c"}]`, 0o644)
	byMake := logscan.Build{Builder: logscan.Make}
	in := func(system builddir.System, path string) Build {
		return Build{System: system, Path: path}
	}
	for name, c := range map[string]struct {
		log     logscan.Build
		step    logscan.Step
		build   Build
		compile Compile
	}{
		"by the target's folder": {
			byMake, logscan.Step{Target: "CMakeFiles/x.dir/a.c.o"},
			in(builddir.CMake, "release"), Compile{File: "CMakeFiles/x.dir/a.c.o", InDatabase: true},
		},
		"above the compile": {
			byMake, logscan.Step{Dir: "auto/src", Command: []string{"cc", "-MD", "-MF", "a.d", "-c", "a.c"}},
			in(builddir.Autotools, "auto"), Compile{Dir: "auto/src", Words: []string{"cc", "-c", "a.c"}},
		},
		"the outermost makefile": {byMake, logscan.Step{Dir: "plain/lib"}, in(builddir.Make, "plain"), Compile{}},
		"another machine's": {
			logscan.Build{Builder: logscan.Ninja, Dir: "/no/such"}, logscan.Step{},
			in(builddir.Ninja, "/no/such"), Compile{},
		},
		"an installer's": {
			logscan.Build{Builder: logscan.Spack}, logscan.Step{},
			Build{Installer: logscan.Spack}, Compile{},
		},
	} {
		build := buildOf(scannedLog{name: "build.log", Build: c.log}, c.step)
		if diff := cmp.Diff(c.build, build) + cmp.Diff(c.compile, compileOf(build, c.step)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTheCompilerIsTakenFromTheCommandTheFolderOrCMakesCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	testbed.Write(t, "out/CMakeFiles/4.0/CMakeCCompiler.cmake", `set(CMAKE_C_COMPILER "/folder/gcc")`, 0o644)
	folder := builddir.Folder{System: builddir.CMake, Path: "out"}
	checked := scannedLog{Build: logscan.Build{Compiler: "/checked/cc"}}
	for want, got := range map[string]string{
		"g++-12":      compilerOf(folder, checked, logscan.Step{Command: []string{"g++-12", "-c"}}),
		"/folder/gcc": compilerOf(folder, checked, logscan.Step{Command: []string{"nvcc", "-c"}}),
		"/checked/cc": compilerOf(builddir.Folder{}, checked, logscan.Step{}),
		"":            compilerOf(builddir.Folder{}, scannedLog{}, logscan.Step{}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
