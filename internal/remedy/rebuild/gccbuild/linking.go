package gccbuild

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/sys/lists"
	"fixup/registry/version"
)

// Linking is what some programs ask of the machine that they run on.
type Linking struct {
	// Needed are the shared libraries, by their sonames.
	Needed []string
	// RunPath are the folders in which the programs look for them.
	RunPath []string
	// Glibc is the oldest release of the C library that will do. It is nil for static programs.
	Glibc version.Version
}

// ReadLinking returns all that the programs need together.
func ReadLinking(programs ...string) (Linking, error) {
	var linking Linking
	for _, program := range programs {
		if err := linking.add(program); err != nil {
			return Linking{}, fmt.Errorf("%s is not a program that fixup can read: %w", program, err)
		}
	}
	return linking, nil
}

func (l *Linking) add(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	needed, err := file.ImportedLibraries()
	if err != nil || len(needed) == 0 {
		return err
	}
	l.Needed = lists.AppendNew(l.Needed, needed...)
	for _, tag := range []elf.DynTag{elf.DT_RUNPATH, elf.DT_RPATH} {
		paths, _ := file.DynString(tag) // the section has just been read
		for _, dir := range filepath.SplitList(strings.Join(paths, ":")) {
			// A user's programs lie elsewhere, and must still find the install's libraries.
			origin := strings.NewReplacer("$ORIGIN", filepath.Dir(program), "${ORIGIN}", filepath.Dir(program))
			l.RunPath = lists.AppendNew(l.RunPath, dir, origin.Replace(dir))
		}
	}
	needs, _ := file.DynamicVersionNeeds() // a program for another C library has none
	for _, library := range needs {
		for _, need := range library.Needs {
			if release, ok := strings.CutPrefix(need.Dep, "GLIBC_"); ok && version.Find(release).Compare(l.Glibc) > 0 {
				l.Glibc = version.Find(release)
			}
		}
	}
	return nil
}

// shares reports whether the programs take a library, such as "gmp", from a shared object.
func (l Linking) shares(library string) bool {
	return slices.ContainsFunc(l.Needed, func(soname string) bool { return isSonameOf(library, soname) })
}

func isSonameOf(library, soname string) bool { return strings.HasPrefix(soname, "lib"+library+".so") }

// Beyond lists the shared libraries that l needs and old does not. The parts of the C library count as one.
func (l Linking) Beyond(old Linking) []string {
	return lists.Without(l.Needed, func(soname string) bool {
		return slices.Contains(old.Needed, soname) || isLibc(soname) && len(old.Needed) > 0
	})
}

func isLibc(soname string) bool {
	name, _, _ := strings.Cut(soname, ".so")
	return slices.Contains([]string{"libc", "libm", "libdl", "libpthread", "librt", "ld64"}, name) ||
		strings.HasPrefix(name, "ld-")
}
