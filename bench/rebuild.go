package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/testbed"
)

// compileWork is C++, C and Fortran, none of which was profiled to choose the files that a rebuild optimises.
const compileWork = `bin=$1 src=$2; shift 2
for file in "$src"/libcpp/{charset,directives,expr,macro}.cc; do
	"$bin/g++" "$@" -O2 -g -w -S -o /dev/null -I. -I"$src/include" -I"$src/libcpp/include" "$file"
done
for file in "$src"/libiberty/{cp-demangle,regex,d-demangle}.c; do
	"$bin/gcc" "$@" -O3 -w -S -o /dev/null -DHAVE_STRING_H -DHAVE_STDLIB_H -DHAVE_LIMITS_H -I"$src/include" "$file"
done
for file in "$src"/libgomp/testsuite/libgomp.fortran/vla[1-5].f90; do
	"$bin/gfortran" "$@" -O2 -fopenmp -w -S -o /dev/null "$file"
done`

// benchRebuild builds GCC twice, so it takes about an hour of one processor's time.
func benchRebuild(l lab) error {
	prefix := filepath.Join(l.dir, "software/GCCcore/12.2.0")
	whole := contender{
		name: "configure, make, make install",
		argv: []string{filepath.Join(testbed.Root(), "fixtures/build-gcccore.sh"), l.dir},
	}
	peer, err := whole.time()
	if err != nil {
		return err
	}
	fmt.Printf("\na fixed GCC 12.2, proof included (one round)\n  %-36s %11.0f s\n", whole.name, peer.Seconds())
	for _, row := range []struct {
		name, id string
		goal     float64
	}{{"fixup apply, from nothing", "gcc-107254", 2}, {"fixup apply, the next fix", "gcc-107451", 20}} {
		ours := contender{argv: []string{l.fixup, "apply", row.id, "--to", prefix, "--yes"}, goal: row.goal}
		took, err := ours.time()
		if err != nil {
			return err
		}
		fmt.Printf("  %-36s %11.0f s%s\n", row.name, took.Seconds(), ours.ratio(peer.Seconds()/took.Seconds()))
	}
	return benchRebuiltCompiler(l, prefix)
}

// benchRebuiltCompiler times the swapped-in programs beside the builder's, which the first swap has kept.
func benchRebuiltCompiler(l lab, prefix string) error {
	cc, err := compiler.Finder{}.Identify(context.Background(), filepath.Join(prefix, "bin/gcc"))
	if err != nil {
		return err
	}
	pair, err := fixed.Pair(cc)
	if err != nil {
		return err
	}
	const prepare = `tar -xf sources/g/GCCcore/gcc-12.2.0.tar.xz --wildcards '*/include' '*/libcpp' '*/libiberty' \
		'*/libgomp/testsuite' '*/config*' '*/install-sh' '*/depcomp' && gcc-12.2.0/libcpp/configure`
	if _, err := (contender{dir: l.dir, argv: []string{"sh", "-c", prepare}}).time(); err != nil {
		return err
	}
	work := []string{"bash", "-ec", compileWork, "bash", filepath.Join(prefix, "bin"), "gcc-12.2.0"}
	_, err = contest{title: "compiling with it", rounds: 5, contenders: []contender{
		{name: "the rebuilt compiler", dir: l.dir, argv: work},
		{name: "the builder's", dir: l.dir, argv: slices.Concat(work, pair.Faulty), goal: 0.91},
	}}.run()
	return err
}
