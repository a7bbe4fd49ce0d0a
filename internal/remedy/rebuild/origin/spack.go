package origin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/spack"
	"fixup/internal/sys/dirs"
)

// maxRecipeSize is the size past which a package.py is not searched for a checksum.
const maxRecipeSize = 16 << 20

func spackRecord(cc *compiler.Compiler) string { return filepath.Join(cc.Prefix, ".spack") }

// spackPatches finds each patch that the spec lists by its checksum: beside the copy of the recipe or,
// for one that Spack downloaded, in its cache.
func spackPatches(cc *compiler.Compiler) ([]fixed.Patch, error) {
	spec := spack.SpecIn(cc.Prefix)
	nodes, err := spack.Read(spec)
	var sums []string
	if err == nil {
		sums, err = patchSums(nodes[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	var repairs []apply.Repair
	recipe := spackRecipeFiles(cc)
	for _, sum := range sums {
		repair, ok := withSum(append(inSpackCaches(cc, sum), recipe...), sum)
		if !ok {
			return nil, fmt.Errorf("the patch with SHA-256 %s is neither in its record nor in Spack's cache", sum)
		}
		repairs = append(repairs, repair)
	}
	return fixed.PatchesOf(repairs...), nil
}

// patchSums returns the SHA-256 of each of a package's patches, in the order of applying.
func patchSums(root spack.Node) ([]string, error) {
	if len(root.Patches) < len(root.Parameters.Patches) {
		return nil, errors.New("it does not give the order of its patches")
	}
	for _, sum := range root.Patches {
		if len(sum) != 2*sha256.Size || strings.Trim(sum, "0123456789abcdef") != "" {
			return nil, fmt.Errorf("%q is not a SHA-256", sum)
		}
	}
	return root.Patches, nil
}

func withSum(paths []string, sum string) (apply.Repair, bool) {
	for _, path := range paths {
		repair, err := apply.ReadPatch(path, nil)
		if err == nil && fmt.Sprintf("%x", sha256.Sum256(repair.Patches[0].Data)) == sum {
			return repair, true
		}
	}
	return apply.Repair{}, false
}

// spackRecipeFiles lists the install's copies of GCC's package.py and of the files beside it.
func spackRecipeFiles(cc *compiler.Compiler) []string {
	var paths []string
	repos := filepath.Join(spackRecord(cc), "repos")
	_ = filepath.WalkDir(repos, func(path string, entry fs.DirEntry, err error) error { // what is not found is reported
		if err == nil && !entry.IsDir() && strings.Contains(strings.TrimPrefix(path, repos), "/packages/gcc/") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// spackCaches lists the download caches of the Spack in use, and of one that the install lies inside.
func spackCaches(cc *compiler.Compiler) []string {
	roots := []string{os.Getenv("SPACK_ROOT")}
	for dir := cc.Prefix; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		roots = append(roots, dir)
	}
	var caches []string
	for _, root := range roots {
		if cache := filepath.Join(root, "var", "spack", "cache"); root != "" && dirs.IsDir(cache) {
			caches = append(caches, cache)
		}
	}
	return caches
}

// inSpackCaches lists the downloads that are stored under a checksum.
func inSpackCaches(cc *compiler.Compiler, sum string) []string {
	var paths []string
	for _, cache := range spackCaches(cc) {
		dir := filepath.Join(cache, "_source-cache", "archive", sum[:2])
		names, _ := fs.Glob(os.DirFS(dir), sum+"*") // the pattern is sound
		paths = append(paths, dirs.In(dir, names...)...)
	}
	return paths
}

// spackTarballs lists where Spack may have kept its download: by the checksum in its recipe, or by name.
func spackTarballs(cc *compiler.Compiler) []string {
	release := regexp.MustCompile(
		`version\(\s*["']` + regexp.QuoteMeta(cc.Version.String()) + `["'],\s*sha256=["']([0-9a-f]{64})`)
	var paths []string
	for _, path := range spackRecipeFiles(cc) {
		if filepath.Base(path) != "package.py" {
			continue
		}
		recipe, _ := dirs.ReadFile(path, maxRecipeSize) // then it names no checksum
		if found := release.FindSubmatch(recipe); found != nil {
			paths = append(paths, inSpackCaches(cc, string(found[1]))...)
		}
	}
	for _, cache := range spackCaches(cc) {
		paths = append(paths, tarballsIn(filepath.Join(cache, "gcc"), cc)...)
	}
	return paths
}
