// Package origin finds what an installed GCC was built from: its source, and the patches that its builder added.
// It reads the records that EasyBuild and Spack leave in an install.
package origin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/fetch"
	"fixup/internal/fixed"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/unpack"
)

// NoPatches is what a user gives in place of a folder, to say that the builder added nothing.
const NoPatches = "none"

// FindSource returns the tarball of cc's release from the builder's downloads, the mirror or the cache, or "".
// It is always "" for a distribution's compiler: see [PackageOf].
func FindSource(cc *compiler.Compiler) string {
	if PackageOf(cc) != nil {
		return ""
	}
	candidates := slices.Concat(easyBuildTarballs(cc), spackTarballs(cc))
	if mirror := os.Getenv(fetch.MirrorVariable); mirror != "" {
		candidates = append(candidates, tarballsIn(mirror, cc)...)
	}
	if pinned, ok := fetch.LocalRelease(cc.Version); ok {
		candidates = slices.Insert(candidates, 0, pinned)
	}
	if at := slices.IndexFunc(candidates, dirs.Exists); at >= 0 {
		return candidates[at]
	}
	return ""
}

// tarballsIn lists the names that cc's release may have in a folder.
func tarballsIn(dir string, cc *compiler.Compiler) []string {
	var paths []string
	for _, ending := range []string{".tar.xz", ".tar.gz", ".tar.bz2"} {
		paths = append(paths, filepath.Join(dir, "gcc-"+cc.Version.String()+ending))
	}
	return paths
}

// RecordedPatches returns the builder's patches, in order, from the install's own record.
// It fails if there is no record, or if any patch in it cannot be had.
func RecordedPatches(cc *compiler.Compiler) ([]fixed.Patch, error) {
	var patches []fixed.Patch
	var err error
	switch {
	case cc.BuiltByEasyBuild():
		patches, err = easyBuildPatches(cc)
	case dirs.IsDir(spackRecord(cc)):
		patches, err = spackPatches(cc)
	default:
		err = errors.New("it has no record of them")
	}
	if err != nil {
		return nil, hint.With(fmt.Errorf("cannot tell which patches the builder of %s added: %w", cc.Prefix, err),
			"a rebuild without the builder's patches would silently bring back the bugs that they cure",
			"give them with --builder-patches FOLDER or, if there were none, say --builder-patches "+NoPatches)
	}
	return patches, nil
}

// GivenPatches reads what the user says that the builder added: [NoPatches], or a folder.
// That holds a quilt series or, failing that, patches that apply in the order of their names.
func GivenPatches(folder string) ([]fixed.Patch, error) {
	if folder == NoPatches {
		return fixed.PatchesOf(), nil
	}
	if series := filepath.Join(folder, "series"); dirs.Exists(series) {
		repairs, err := apply.ReadSeries(series, nil)
		return fixed.PatchesOf(repairs...), err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, hint.With(fmt.Errorf("cannot read the builder's patches: %w", err), "give a folder, or "+NoPatches)
	}
	var repairs []apply.Repair
	for _, entry := range slices.DeleteFunc(entries, isNoPatch) {
		repair, err := apply.ReadPatch(filepath.Join(folder, entry.Name()), nil)
		if err != nil {
			return nil, err
		}
		repairs = append(repairs, repair)
	}
	if len(repairs) == 0 {
		return nil, hint.With(fmt.Errorf("%s has no series, and no file named *.patch or *.diff", folder),
			"if the builder added nothing, say --builder-patches "+NoPatches)
	}
	return fixed.PatchesOf(repairs...), nil
}

func isNoPatch(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	for _, packed := range unpack.Endings() {
		name = strings.TrimSuffix(name, packed)
	}
	return entry.IsDir() || !strings.HasSuffix(name, ".patch") && !strings.HasSuffix(name, ".diff")
}
