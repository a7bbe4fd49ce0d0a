// Package replay runs the tests of upstream's fixes on a compiler, and reports how each went.
//
// A [Source] says which bugs were fixed after a release, and by which tests. A [Runner] builds and runs those on
// one compiler, under limits, and remembers what it saw. A [Replay] puts the two together.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/gccsource"
	"fixup/internal/sys/cache"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
	"fixup/registry/version"
)

// Source is a folder with the change logs and tests of one GCC. It is safe to use from many goroutines.
type Source struct {
	// Dir is the top of the tree: the user's own, or a copy of the parts that are needed.
	Dir     string
	Version version.Version

	// scratch is removed by Close.
	scratch string
	// files holds a *testFile for each path that has been read.
	files sync.Map
	// all are the fixes of every release, once readAll is done.
	all     []Fix
	readAll sync.Once
}

// InTree returns the source in a folder, which is of the given version.
func InTree(dir string, v version.Version) *Source { return &Source{Dir: dir, Version: v} }

// Open opens what [gccsource.Open] does. A tarball or a git ref is unpacked into the cache, once.
func Open(ctx context.Context, location, ref string) (*Source, error) {
	whole, err := gccsource.Open(ctx, location, ref)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	if whole.Dir != "" {
		v, err := whole.Version(ctx)
		return InTree(whole.Dir, v), err
	}
	return openCopy(ctx, whole)
}

// Close removes the copy, if it could not be kept in the cache.
func (s *Source) Close() {
	if s.scratch != "" {
		_ = os.RemoveAll(s.scratch)
	}
}

func openCopy(ctx context.Context, whole *gccsource.Source) (*Source, error) {
	id, err := whole.ID(ctx)
	if err != nil {
		return nil, err
	}
	source := &Source{}
	copies := cacheFolder("sources")
	if copies == "" {
		if source.scratch, err = proc.Scratch("", nil); err != nil {
			return nil, err
		}
		copies = source.scratch
	}
	source.Dir = filepath.Join(copies, id)
	if err := unpack(ctx, whole, source.Dir); err != nil {
		source.Close()
		return nil, err
	}
	markUsed(source.Dir)
	text, _ := os.ReadFile(filepath.Join(source.Dir, versionFile)) // unpack has checked it
	source.Version = version.Find(string(text))
	return source, nil
}

const versionFile = "gcc/BASE-VER"

// unpack makes dir, whole or not at all, unless it is there.
func unpack(ctx context.Context, whole *gccsource.Source, dir string) error {
	if dirs.Exists(filepath.Join(dir, versionFile)) {
		return nil
	}
	partial, err := proc.Scratch(filepath.Dir(dir), nil)
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := whole.Extract(ctx, partial, isNeeded); err != nil {
		return err
	}
	if text, _ := os.ReadFile(filepath.Join(partial, versionFile)); version.Find(string(text)) == nil {
		_, err := whole.Version(ctx) // it says what is wrong
		return cmp.Or(err, fmt.Errorf("%s does not say which release it is", whole.Location))
	}
	if err := os.Rename(partial, dir); err != nil && !dirs.Exists(filepath.Join(dir, versionFile)) {
		return err
	}
	return nil
}

// isNeeded chooses the files, and the folders above them, that a replay can read.
func isNeeded(name string) bool {
	if dejagnu.MayRead(name) || name == versionFile {
		return true
	}
	if strings.HasSuffix(name, "/") {
		isInside := func(folder string) bool { return strings.HasPrefix(folder+"/", name) }
		return slices.ContainsFunc(logFolders(), isInside)
	}
	return strings.HasPrefix(path.Base(name), logName) && slices.Contains(logFolders(), path.Dir(name))
}

// cacheFolder returns a folder of the cache that can be written, or "" if there is to be none.
func cacheFolder(name string) string {
	top, err := dirs.CacheDir()
	if err != nil || cache.Disabled() {
		return ""
	}
	dir := filepath.Join(top, "replay", name)
	err = os.MkdirAll(dir, 0o700)
	if err != nil || !dirs.IsOwn(dirs.Real(dir)) { // sudo may have kept HOME
		return ""
	}
	return dir
}

const maxUnused = 30 * 24 * time.Hour

// markUsed keeps an item in its cache folder, and removes the others that have long gone unused.
func markUsed(item string) {
	dirs.Touch(item)
	dirs.RemoveOlder(filepath.Dir(item), maxUnused)
}
