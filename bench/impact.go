package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"

	"fixup/internal/testbed"
)

// The project is the zlib in GCC's source. The reference is a copy of its compiler, so that no file differs,
// as almost none does after one fix.
const impactSetUp = `
tar -xf /usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz --strip-components=1 gcc-12.2.0/zlib
rm -f zlib/example.c zlib/minigzip.c
cat >zlib/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(zlib C)
file(GLOB sources *.c)
add_compile_definitions(HAVE_UNISTD_H)
add_library(z ${sources})
END
cp -al "$1" copy 2>/dev/null || cp -aT "$1" copy`

const impactConfigure = `
rm -rf built faulty fixed
for pair in "built $1" "faulty $1" "fixed $PWD/copy"; do
	cmake -S zlib -B "${pair%% *}" -G "$3" -DCMAKE_BUILD_TYPE="$2" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
		-DCMAKE_C_COMPILER="${pair#* }/bin/x86_64-conda-linux-gnu-gcc"
done
cmake --build built -j`

const cleanBoth = `cmake --build faulty --target clean; cmake --build fixed --target clean`

const twoBuilds = `
cmake --build faulty -j "$1" && cmake --build fixed -j "$1" || exit
code() { (cd "$1" && objdump -dr CMakeFiles/z.dir/*.o); }
cmp <(code faulty) <(code fixed)`

func benchImpact(l lab) error {
	if l.toolchains == "" {
		return fmt.Errorf("needs %s; run fixtures/install-toolchains.sh", testbed.ToolchainsVariable)
	}
	gcc := filepath.Join(l.toolchains, "gcc-12.2")
	if err := sh(l.dir, impactSetUp, gcc); err != nil {
		return err
	}
	jobs := strconv.Itoa(runtime.NumCPU())
	// Only debug information, or Ninja's log, shows which command made an object. Without both, it is made again.
	for _, project := range []struct{ buildType, generator string }{
		{"Release", "Ninja"}, {"RelWithDebInfo", "Unix Makefiles"}, {"Release", "Unix Makefiles"},
	} {
		if err := sh(l.dir, impactConfigure, gcc, project.buildType, project.generator); err != nil {
			return err
		}
		contenders := []contender{{
			name: "fixup impact -p",
			argv: []string{l.fixup, "impact", "-p", "built", "--reference", "./copy", "-j", jobs},
			dir:  l.dir,
			env:  []string{"XDG_DATA_HOME=" + l.dir},
		}, {
			name:    "two builds, and objdump",
			prepare: func() error { return sh(l.dir, cleanBoth) },
			argv:    []string{"bash", "-c", twoBuilds, "bash", jobs},
			dir:     l.dir,
			goal:    2,
		}}
		title := "impact on zlib, built as " + project.buildType + " with " + project.generator
		race := contest{title: title, rounds: 3, contenders: contenders}
		if _, err := race.run(); err != nil {
			return err
		}
	}
	return nil
}
