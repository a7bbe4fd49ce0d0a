// Package store keeps folders of wrappers. A folder is named after its content and never changes, so a build folder or
// a modulefile that has recorded a path in it goes on working after fixup is replaced.
package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fixup/internal/override/wrapper"
	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
)

const (
	self = "/proc/self/exe"
	// enginePrefix starts the name of a copy of fixup, which all the wrappers that it made share.
	enginePrefix = "fixup-"
	// engineLink, in each folder, leads to its copy of fixup.
	engineLink = ".wrapper-engine"
	// exportMark is in a folder that an export has named.
	exportMark = ".wrapper-exported"
)

// Store is a folder that holds folders of wrappers, which every user can run.
type Store struct {
	dir, engine string
	// Exported marks the folders that are put from now on, so that [Clean] keeps them.
	Exported bool
}

// Open prepares dir or, if that is "", the first of the user's own folders from which programs can run.
func Open(dir string) (*Store, error) {
	store, err := open(dir)
	if err != nil {
		err = fmt.Errorf("cannot make the compiler wrappers: %w", err)
		return nil, hint.With(err, "give --dir a folder that you can write to and run programs from, and that lasts")
	}
	markFirstUse()
	return store, nil
}

// firstUseMark outlasts [Clean], as do the objects that were compiled with overrides.
const firstUseMark = "first-override"

func markFirstUse() {
	data, err := dirs.DataDir()
	mark := filepath.Join(data, firstUseMark)
	if err != nil || dirs.Exists(mark) {
		return
	}
	// Wrappers work without it.
	_ = dirs.MakeShared(data)
	_ = os.WriteFile(mark, nil, 0o644)
}

// FirstUsed returns when the user first had wrappers made, or zero.
// An object made since then may have overrides that its command line does not show.
func FirstUsed() time.Time {
	data, err := dirs.DataDir()
	if err != nil {
		return time.Time{}
	}
	marks, _ := fs.Glob(os.DirFS(data), "wrappers/*/"+filepath.Dir(ownEngine)) // the pattern is sound
	var first time.Time
	for _, mark := range append(marks, firstUseMark) {
		info, err := os.Stat(filepath.Join(data, mark))
		if err == nil && (first.IsZero() || info.ModTime().Before(first)) {
			first = info.ModTime()
		}
	}
	return first
}

func open(dir string) (*Store, error) {
	places, err := candidates(dir)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(places, allowsPrograms)
	if at < 0 {
		return nil, fmt.Errorf("%s is on a file system that is mounted noexec", places[0])
	}
	store := &Store{dir: places[at]}
	if strings.Contains(store.dir, ":") {
		return nil, fmt.Errorf("%s has a colon in it, and so cannot go on PATH", store.dir)
	}
	if err := dirs.MakeShared(store.dir); err != nil {
		return nil, err
	}
	if store.dir == lastResort() && !dirs.IsOwn(store.dir) {
		return nil, fmt.Errorf("%s is another user's", store.dir)
	}
	return store, store.copyEngine()
}

// candidates lists the folders in which wrappers may be kept, best first.
func candidates(dir string) ([]string, error) {
	if dir != "" {
		return []string{dirs.Absolute(dir)}, nil
	}
	data, err := dirs.DataDir()
	if err != nil {
		return nil, err
	}
	cache, err := dirs.CacheDir()
	if err != nil {
		cache = data
	}
	return []string{filepath.Join(data, "wrappers"), filepath.Join(cache, "wrappers"), lastResort()}, nil
}

// lastResort is for a user whose whole home is mounted noexec.
func lastResort() string { return "/var/tmp/fixup-wrappers-" + strconv.Itoa(os.Geteuid()) }

// allowsPrograms judges a folder that is not there yet by the one in which it would be made.
func allowsPrograms(dir string) bool {
	for !dirs.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	var status unix.Statfs_t
	return unix.Statfs(dir, &status) != nil || status.Flags&unix.ST_NOEXEC == 0
}

func (s *Store) copyEngine() error {
	running, err := os.Stat(self)
	if err != nil {
		return err
	}
	build, _ := debug.ReadBuildInfo()
	name := sha256.Sum256(fmt.Append(nil, running.Size(), running.ModTime().UnixNano(), build))
	s.engine = filepath.Join(s.dir, fmt.Sprintf("%s%.6x", enginePrefix, name))
	if copied, err := os.Stat(s.engine); err == nil && copied.Size() == running.Size() {
		dirs.Touch(s.engine)
		return nil
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return atomicfile.WriteSynced(s.engine, program, 0o755)
}

// Folder is the content of a folder, by paths within it.
type Folder struct {
	Wrappers map[string]wrapper.Plan
	// Links has the target of each symbolic link. A wrapper at the same path outranks a link.
	Links map[string]string
}

// NewFolder returns an empty one.
func NewFolder() Folder {
	return Folder{Wrappers: map[string]wrapper.Plan{}, Links: map[string]string{}}
}

// Mirror puts in the subfolder at a link to each file of the folder from whose name is wanted.
func (f Folder) Mirror(at, from string, wanted func(name string) bool) {
	files, _ := os.ReadDir(from) // what cannot be listed is left out
	for _, file := range files {
		if wanted(file.Name()) {
			f.Links[filepath.Join(at, file.Name())] = filepath.Join(from, file.Name())
		}
	}
}

// Link puts at a path a link to another path in the folder.
func (f Folder) Link(at, to string) {
	f.Links[at], _ = filepath.Rel(filepath.Dir(at), to) // both are relative to the folder
}

// Put returns the path of a folder with that content, which it writes unless it is there and whole.
func (s *Store) Put(folder Folder) (string, error) {
	scripts := map[string][]byte{}
	for path, plan := range folder.Wrappers {
		scripts[path] = wrapper.Script(s.engine, plan)
	}
	links := maps.Clone(folder.Links)
	maps.DeleteFunc(links, func(path, _ string) bool { return scripts[path] != nil })
	links[engineLink] = s.engine
	want := content{scripts, links}

	path := filepath.Join(s.dir, fmt.Sprintf("%.8x", want.sum()))
	if !want.isAt(path) {
		if err := want.replace(path); err != nil {
			err = fmt.Errorf("cannot make the compiler wrappers: %w", err)
			return "", hint.With(err, "give --dir a folder that you can write to, and that lasts")
		}
	}
	dirs.Touch(path)
	if mark := filepath.Join(path, exportMark); s.Exported && !dirs.Exists(mark) {
		return path, atomicfile.Write(mark, nil, 0o644)
	}
	return path, nil
}

// content is a Folder as it is on the disk.
type content struct {
	scripts map[string][]byte
	links   map[string]string
}

func (c content) sum() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", c.scripts, c.links)) // fmt sorts a map's keys
}

func (c content) isAt(dir string) bool {
	for path, script := range c.scripts {
		path = filepath.Join(dir, path)
		if found, _ := os.ReadFile(path); !bytes.Equal(found, script) || unix.Access(path, unix.X_OK) != nil {
			return false
		}
	}
	for path, target := range c.links {
		if found, _ := os.Readlink(filepath.Join(dir, path)); found != target {
			return false
		}
	}
	return true
}

// replace writes the content beside its place and renames it, so that it is whole or absent.
func (c content) replace(dir string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "new")
	if err := c.write(draft); err != nil {
		return err
	}
	// Another process may be writing the same folder.
	if dirs.Exists(dir) && !c.isAt(dir) {
		_ = os.Rename(dir, filepath.Join(scratch, "damaged")) // the next rename reports a failure
	}
	if err := os.Rename(draft, dir); err != nil && !c.isAt(dir) {
		return err
	}
	return nil
}

func (c content) write(dir string) error {
	var err error
	for path, script := range c.scripts {
		path = filepath.Join(dir, path)
		err = errors.Join(err,
			dirs.MakeShared(filepath.Dir(path)),
			atomicfile.Write(path, script, 0o755),
			os.Chtimes(path, time.Time{}, dateOf(script)))
	}
	for path, target := range c.links {
		path = filepath.Join(dir, path)
		err = errors.Join(err, dirs.MakeShared(filepath.Dir(path)), os.Symlink(target, path))
	}
	return err
}

// dateOf gives each script a date of its own, in the past. By default ccache tells compilers apart by size and date.
func dateOf(script []byte) time.Time {
	sum := sha256.Sum256(script)
	return time.Unix(1<<29+int64(binary.BigEndian.Uint32(sum[:])>>2), 0)
}
