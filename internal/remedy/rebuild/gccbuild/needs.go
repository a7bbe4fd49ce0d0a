package gccbuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fixup/internal/compiler"
	"fixup/internal/gccsource"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry/version"
)

// The free space that a first build needs, and that a later one does.
const (
	firstBuildSpace = 2 << 30
	laterBuildSpace = 512 << 20
)

// Need is something that the build needs and this machine lacks.
type Need struct {
	What string
	// Debian and RedHat name the package that has it, if one does.
	Debian, RedHat string
	// Otherwise is another way to get it.
	Otherwise string
}

// Lacking returns one error that names all the needs, with how to meet them; or nil if there are none.
func Lacking(needs []Need) error {
	if len(needs) == 0 {
		return nil
	}
	var list, debian, redHat, hints []string
	for _, need := range needs {
		list = append(list, "\n  "+need.What)
		debian = lists.AppendNew(debian, strings.Fields(need.Debian)...)
		redHat = lists.AppendNew(redHat, strings.Fields(need.RedHat)...)
		if need.Otherwise != "" {
			hints = lists.AppendNew(hints, need.Otherwise)
		}
	}
	if len(debian) > 0 {
		hints = slices.Insert(hints, 0,
			"on Debian or Ubuntu: apt-get install "+strings.Join(debian, " "),
			"on Red Hat and its like: dnf install "+strings.Join(redHat, " "),
			"without root: load modules that have them; PATH, CPATH and LIBRARY_PATH are honoured")
	}
	return hint.With(errors.New("the build needs:"+strings.Join(list, "")), hints...)
}

// Check tries out all that a build needs. It returns what is lacking, and the release of the C library that the
// programs are expected to need. A static library that is lacking is built from its tarball, if one is near the
// source. The source may be nil, if it has not been found.
func (r *Recipe) Check(ctx context.Context, source *gccsource.Source) ([]Need, version.Version, error) {
	needs := lackingTools(ctx, source)
	scratch, err := scratchInCache()
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	if strings.ContainsAny(scratch, " \t\n\"#$%&'()*:;<=>?[\\]`|") {
		needs = append(needs, Need{
			What:      "a folder with no spaces or shell characters in its path, which GCC's makefiles cannot handle",
			Otherwise: otherCache,
		})
	}
	system := *r
	system.CC, system.CXX = systemCC, systemCXX
	system.libraries = slices.Clone(r.libraries)
	trial := r.tryLinking(ctx, scratch, source)
	// A module's compiler may have a sysroot of its own, and not see the machine's libraries.
	if trial.lacksOnlyLibraries() && r.CXX != systemCXX {
		if other := system.tryLinking(ctx, scratch, source); len(other.needs()) == 0 {
			*r = system
			trial = other
		}
	}
	needs = append(needs, trial.needs()...)
	if r.buildsInTree("gmp") && !onPath("m4") {
		needs = append(needs, Need{What: "m4, to build gmp", Debian: "m4", RedHat: "m4"})
	}
	return needs, trial.glibc, ctx.Err()
}

// The compilers to turn to if those on PATH lack a library.
const (
	systemCC  = "/usr/bin/gcc"
	systemCXX = "/usr/bin/g++"
)

// tryLinking finds what the recipe's host compiler lacks.
func (r *Recipe) tryLinking(ctx context.Context, dir string, source *gccsource.Source) *linkTrial {
	trial := &linkTrial{recipe: r, dir: dir}
	trial.compilerNeeds = trial.compilers(ctx)
	for i := range r.libraries {
		trial.libraryNeeds = append(trial.libraryNeeds, trial.library(ctx, i, source)...)
	}
	return trial
}

func (r *Recipe) buildsInTree(name string) bool {
	return slices.ContainsFunc(r.libraries, func(lib library) bool { return lib.name == name && lib.tarball != "" })
}

func scratchInCache() (string, error) {
	parent, err := foldersDir()
	if err == nil {
		err = os.MkdirAll(parent, 0o777)
	}
	if err != nil {
		return "", hint.With(fmt.Errorf("cannot make a build folder: %w", err), otherCache)
	}
	return proc.Scratch(parent, nil)
}

func onPath(program string) bool {
	_, err := proc.LookPath(program)
	return err == nil
}

func lackingTools(ctx context.Context, source *gccsource.Source) []Need {
	var needs []Need
	for _, tool := range []Need{
		{What: "make", Debian: "make", RedHat: "make"},
		{What: "awk", Debian: "gawk", RedHat: "gawk"},
		{What: "ar", Debian: "binutils", RedHat: "binutils"},
		{What: "cmp", Debian: "diffutils", RedHat: "diffutils"},
	} {
		if !onPath(tool.What) {
			needs = append(needs, tool)
		}
	}
	if !onPath("flex") && source != nil && !hasGeneratedLexer(ctx, source) {
		needs = append(needs, Need{What: "flex, since the source is not a release", Debian: "flex", RedHat: "flex"})
	}
	return needs
}

func hasGeneratedLexer(ctx context.Context, source *gccsource.Source) (found bool) {
	want := func(name string) bool { return name == "gcc/" || strings.HasPrefix(name, "gcc/gengtype-lex.c") }
	_ = source.Walk(ctx, want, func(gccsource.File) error { // a fault shows again when the source is unpacked
		found = true
		return fs.SkipAll
	})
	return found
}

// LackingSpace returns a need if the folder's disk is too full to build in.
func (f *Folder) LackingSpace() []Need {
	needed := uint64(firstBuildSpace)
	if f.IsWarm() {
		needed = laterBuildSpace
	}
	var disk unix.Statfs_t
	parent := filepath.Dir(f.Dir)
	err := unix.Statfs(parent, &disk)
	free := disk.Bavail * uint64(disk.Bsize)
	if err != nil || disk.Blocks == 0 || free >= needed {
		return nil // a disk that does not say may have room
	}
	return []Need{{
		What:      fmt.Sprintf("%d MB of space in %s, which has %d MB", needed>>20, parent, free>>20),
		Otherwise: otherCache,
	}}
}

// baselineFlags ask for code that runs on every CPU of this kind, whatever the host compiler's default.
func baselineFlags() []string {
	if runtime.GOARCH == "arm64" {
		return []string{"-march=armv8-a"}
	}
	return []string{"-march=x86-64", "-mtune=generic"}
}

// everyCPUProgram does not compile if something adds a -march after baselineFlags.
const everyCPUProgram = `
#if defined __SSE3__ || defined __ARM_FEATURE_ATOMICS || defined __ARM_FEATURE_CRC32
#error not for every CPU
#endif
int main() { return 0; }
`

// likeGCCProgram calls the functions of GCC's that have had new symbol versions in glibc.
const likeGCCProgram = `
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <dlfcn.h>
#include <sys/stat.h>
int main(int count, char **words) {
  struct stat status;
  if (count > 1) {
    std::memcpy(&status, words, count);
    count = std::strtol(words[1], 0, 0) + std::sscanf(words[1], "%d", &count) + stat(words[1], &status);
    count += std::pow(count, std::log(count)) + std::exp(count) + std::exp2(count) + !dlopen(words[1], RTLD_NOW);
  }
  return std::string(words[0]).at(count - 1) == 0;
}
`

// linkTrial builds small programs as the compilers proper will be built.
type linkTrial struct {
	recipe *Recipe
	dir    string
	// works is set once the C++ compiler is known to.
	works bool
	// glibc is the newest release that any of the programs has needed.
	glibc version.Version

	compilerNeeds, libraryNeeds []Need
}

func (t *linkTrial) needs() []Need { return slices.Concat(t.compilerNeeds, t.libraryNeeds) }

func (t *linkTrial) lacksOnlyLibraries() bool {
	return len(t.compilerNeeds) == 0 && len(t.libraryNeeds) > 0
}

func (t *linkTrial) compilers(ctx context.Context) []Need {
	r := t.recipe
	compilers := Need{What: "gcc and g++", Debian: "g++", RedHat: "gcc-c++"}
	if r.CC == "" || r.CXX == "" {
		return []Need{compilers}
	}
	if !t.links(ctx, "#include <string>\nint main() { return 0; }\n") {
		compilers.What = "a C++ compiler that works, unlike " + r.CXX
		return []Need{compilers}
	}
	t.works = true
	var needs []Need
	if ran, err := proc.Capture(ctx, proc.Command{Path: t.program()}); err != nil || !ran.OK() {
		needs = append(needs, Need{
			What:      "a folder in which programs may run, unlike " + filepath.Dir(t.dir),
			Otherwise: otherCache,
		})
	}
	if !t.links(ctx, everyCPUProgram) {
		needs = append(needs, Need{
			What:      "a C++ compiler that can build for every CPU; a wrapper or specs file adds -march to " + r.CXX,
			Otherwise: "put another g++ first on PATH",
		})
	}
	runtimeFlags := []string{"-ldl"}
	if !r.Linking.shares("stdc++") {
		runtimeFlags = append(runtimeFlags, "-static-libstdc++", "-static-libgcc")
	}
	if !t.links(ctx, likeGCCProgram, runtimeFlags...) {
		needs = append(needs, Need{What: "libstdc++.a", Debian: "g++", RedHat: "libstdc++-static"})
	}
	return needs
}

// library tries the recipe's i-th library, and turns to its tarball if it must.
func (t *linkTrial) library(ctx context.Context, i int, source *gccsource.Source) []Need {
	lib := &t.recipe.libraries[i]
	need := Need{What: "the " + lib.name + " library and its headers", Debian: lib.debian, RedHat: lib.redHat}
	if !t.works && dirs.Exists(filepath.Join("/usr/include", lib.header)) {
		return nil
	}
	if t.works && t.linksWith(ctx, t.recipe.libraries[i:]) {
		beyond := slices.DeleteFunc(t.last().Beyond(t.recipe.Linking), func(soname string) bool {
			return !isSonameOf(lib.name, soname)
		})
		if len(beyond) == 0 {
			return nil
		}
		return []Need{{
			What:      "the release of " + lib.name + " that the installed compiler runs with, not " + beyond[0],
			Otherwise: "build on the system that the compiler was built for",
		}}
	}
	if lib.static {
		need.What += ", with lib" + lib.name + ".a: the installed compiler has it built in"
	}
	if lib.buildsInTree() {
		if lib.tarball = tarballNear(source, lib.name); lib.tarball != "" {
			return nil
		}
		need.Otherwise = "or put the source tarballs of gmp, mpfr, mpc and isl beside GCC's, to have them built too"
	}
	return []Need{need}
}

// linksWith tries the first library. The others, which it may need, are tried in their turn.
func (t *linkTrial) linksWith(ctx context.Context, libraries []library) bool {
	program := fmt.Sprintf("#include <%s>\nint main() { return !%s; }\n", libraries[0].header, libraries[0].call)
	flags := append(libraries[0].flags(), "-Wl,--unresolved-symbols=ignore-all")
	for _, needed := range libraries[1:] {
		if needed.includeDir != "" {
			flags = append(flags, "-I"+needed.includeDir)
		}
	}
	return t.links(ctx, program, flags...)
}

// tarballNear looks where EasyBuild, and GCC's contrib/download_prerequisites, leave a library's source.
func tarballNear(source *gccsource.Source, name string) string {
	if source == nil {
		return ""
	}
	for _, dir := range []string{source.Location, filepath.Dir(source.Location)} {
		if found, _ := fs.Glob(os.DirFS(dir), name+"-[0-9]*.tar.[gbx]z*"); len(found) > 0 {
			newest := slices.MaxFunc(found, func(a, b string) int { return version.Find(a).Compare(version.Find(b)) })
			return filepath.Join(dir, newest)
		}
	}
	return ""
}

func (t *linkTrial) program() string { return filepath.Join(t.dir, "program") }

func (t *linkTrial) last() Linking {
	linking, _ := ReadLinking(t.program()) // the real programs are read once they are built
	return linking
}

func (t *linkTrial) links(ctx context.Context, program string, flags ...string) bool {
	r := t.recipe
	fromStdin := []string{"-w", "-o", t.program(), "-x", "c++", "-"}
	result, err := proc.Capture(ctx, proc.Command{
		Path:    r.CXX,
		Args:    slices.Concat(r.hostFlags(), r.linkFlags(), fromStdin, flags),
		Stdin:   strings.NewReader(program),
		Hidden:  hidden,
		Timeout: 3 * compiler.DefaultTimeout,
	})
	if err != nil || !result.OK() {
		return false
	}
	if needed := t.last().Glibc; needed.Compare(t.glibc) > 0 {
		t.glibc = needed
	}
	return true
}
