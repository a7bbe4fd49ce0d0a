// Package dirs says where fixup keeps a user's files, and has the small uses of paths and files that packages share.
package dirs

import (
	"os"
	"path/filepath"
	"strings"

	"fixup/internal/sys/lists"
)

// CacheDir returns the folder for files that can be made again. It may not exist yet.
func CacheDir() (string, error) {
	if dir := os.Getenv("FIXUP_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "fixup"), err
}

// ConfigDir returns the folder for the user's own entries and waivers. It may not exist yet.
func ConfigDir() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "fixup"), err
}

// DataDir returns the folder for files that must outlast the cache. It may not exist yet.
func DataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "fixup"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "fixup"), err
}

// Absolute returns path as it is if there is no current folder to start from.
func Absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// Real resolves links as far as the path exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir, name := filepath.Split(strings.TrimRight(path, "/")); dir != "" {
		return filepath.Join(Real(dir), name)
	}
	return path
}

// Stem is a file's name without its folder and its last extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Under returns path as a process in the folder dir sees it.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Program is [Under] for the first word of a command. A bare name stays, since it is looked for on PATH.
func Program(dir, word string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	return Under(dir, word)
}

// Inside returns path relative to dir, unless it lies outside.
func Inside(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// In returns the paths of some names in a folder, or none if the folder is "".
func In(dir string, names ...string) []string {
	if dir == "" {
		return nil
	}
	return lists.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

// Holds reports whether path is the folder dir, or lies under it. It goes by their clean names, and follows no link.
func Holds(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
