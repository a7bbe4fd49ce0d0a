package headers

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Installed returns where a file of GCC's source is in the install, relative to its prefix.
// It is "" for a file that means nothing there, such as a test; ok is false for one that was compiled into GCC.
func Installed(cc *compiler.Compiler, source string) (installed string, ok bool) {
	source = "/" + strings.TrimSuffix(strings.TrimSuffix(source, ".orig"), ".new")
	name := path.Base(source)
	isText := strings.Contains(source, "/doc/") || strings.HasPrefix(name, "ChangeLog")
	if isText || strings.Contains(source, "/testsuite/") {
		return "", true
	}
	var candidates []string
	if strings.Contains(source, "/gcc/config/") || strings.Contains(source, "/gcc/ginclude/") {
		candidates = []string{filepath.Join(ownDir(cc), name)}
	}
	for _, dir := range cc.Includes[registry.CXX] {
		if !slices.Contains(cc.Includes[registry.C], dir) {
			for _, inside := range inLibstdcxx(source) {
				candidates = append(candidates, filepath.Join(dir, inside))
			}
		}
	}
	for _, candidate := range candidates {
		if relative, ok := dirs.Inside(cc.Prefix, candidate); ok && dirs.Exists(candidate) {
			return relative, true
		}
	}
	return "", false
}

// inLibstdcxx lists where "make install" may put one of libstdc++'s source files.
func inLibstdcxx(source string) []string {
	if _, name, ok := strings.Cut(source, "/libstdc++-v3/libsupc++/"); ok {
		return []string{name, "bits/" + name}
	}
	_, inside, ok := strings.Cut(source, "/libstdc++-v3/include/")
	if !ok {
		return nil
	}
	folder, name, _ := strings.Cut(inside, "/")
	if folder == "std" || folder == "c_global" || folder == "c_compatibility" {
		return []string{name}
	}
	return []string{inside}
}

// FlagsToUse returns, for C and C++, the flags under which the compiler takes its fixed headers from another folder.
func FlagsToUse(cc *compiler.Compiler, other string) map[registry.Language][]string {
	live := Dir(cc)
	isFixed := func(dir string) bool { return dirs.Holds(live, dir) }
	// A multiarch subfolder is searched before the folder itself.
	replacements := []string{other}
	for _, dir := range slices.Concat(cc.Includes[registry.C], cc.AbsentIncludes) {
		if isFixed(dir) && dir != live {
			replacements = slices.Insert(replacements, 0, filepath.Join(other, dir[len(live):]))
		}
	}
	flags := map[registry.Language][]string{}
	for language, searched := range cc.Includes {
		searched = lists.Without(searched, isFixed)
		searched = slices.Insert(searched, slices.Index(searched, ownDir(cc))+1, replacements...)
		flags[language] = []string{"-nostdinc"}
		for _, dir := range searched {
			flags[language] = append(flags[language], "-isystem", dir)
		}
	}
	return flags
}
