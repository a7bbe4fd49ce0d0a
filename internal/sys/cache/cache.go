// Package cache remembers results for as long as the files that they came from stay the same.
// Every failure here is a miss: a damaged or unwritable cache only costs time.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
)

// Cache is a folder of results. A nil Cache remembers nothing.
type Cache struct {
	dir string
	// setting is what every result depends on.
	setting string
	// environment is the NAME=value settings that most results depend on.
	environment []string
}

// Disabled reports whether the user has asked that no result be remembered.
func Disabled() bool { return os.Getenv("FIXUP_NO_CACHE") != "" }

// Open returns the user's cache for one kind of machine, as this binary sees it under some NAME=value settings.
func Open(hostKind string, environment ...string) *Cache {
	dir, err := dirs.CacheDir()
	binary, found := stampOf("/proc/self/exe")
	if err != nil || !found || Disabled() {
		return nil
	}
	setting := fmt.Sprintf("%v %d %q", binary, os.Geteuid(), hostKind)
	return &Cache{dir: filepath.Join(dir, "results"), setting: setting, environment: environment}
}

// InAnyEnvironment returns the cache for results that no variable can change.
func (c *Cache) InAnyEnvironment() *Cache {
	if c == nil {
		return nil
	}
	return &Cache{dir: c.dir, setting: c.setting}
}

// Slot is the place for one result. It keeps the exported fields, and gives an empty slice or map back as nil.
type Slot[Result any] struct {
	path   string
	opened time.Time
}

// For returns the slot for a key. Call it before the work starts, so that Put can tell what changed meanwhile.
func For[Result any](cache *Cache, key ...string) Slot[Result] {
	if cache == nil {
		return Slot[Result]{}
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%s %q %T %q", cache.setting, cache.environment, (*Result)(nil), key))
	return Slot[Result]{filepath.Join(cache.dir, hex.EncodeToString(name[:20])), time.Now()}
}

// A slot's file is a checksum, the NUL-separated paths that the result depends on, two NULs, and the result.
// The checksum covers the rest of the file and the paths' stamps, so damage and change look alike.
const endOfPaths = "\x00\x00"

// stored lets gob take a result that is a nil pointer.
type stored[Result any] struct{ Value Result }

// Get returns the result if nothing that it depends on has changed.
func (s Slot[Result]) Get() (result Result, ok bool) {
	content, err := readOwn(s.path)
	if err != nil || len(content) < sha256.Size {
		return result, false
	}
	recorded, body := content[:sha256.Size], content[sha256.Size:]
	paths, encoded, _ := bytes.Cut(body, []byte(endOfPaths))
	current, _ := checksum(body, strings.FieldsFunc(string(paths), func(r rune) bool { return r == 0 }))
	if !bytes.Equal(recorded, current) {
		return result, false
	}
	var decoded stored[Result]
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&decoded)
	return decoded.Value, err == nil
}

// readOwn refuses another user's file: a result can name programs to run, and sudo may keep HOME.
func readOwn(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var status syscall.Stat_t
	if err := syscall.Fstat(int(file.Fd()), &status); err != nil {
		return nil, err
	}
	if int(status.Uid) != os.Geteuid() || status.Size > maxResultSize {
		return nil, os.ErrPermission
	}
	content := make([]byte, status.Size)
	_, err = io.ReadFull(file, content)
	return content, err
}

const (
	maxResultSize = 64 << 20
	maxAge        = 30 * 24 * time.Hour
)

// Put stores a result that depends on the given files and folders, or on their absence.
func (s Slot[Result]) Put(result Result, paths []string) {
	if s.path == "" {
		return
	}
	paths = lists.Distinct(paths)
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	body := bytes.NewBufferString(strings.Join(paths, "\x00") + endOfPaths)
	if err := gob.NewEncoder(body).Encode(stored[Result]{result}); err != nil {
		return
	}
	sum, settled := checksum(body.Bytes(), paths)
	if settled.After(s.opened) {
		return // the work may have seen the file before that change
	}
	dir := filepath.Dir(s.path)
	_ = os.MkdirAll(dir, 0o700)
	_ = atomicfile.Write(s.path, append(sum, body.Bytes()...), 0o600)
	prune(dir)
}

// prune removes old results, at most once a day: a site's scan stores thousands.
func prune(dir string) {
	marker := dir + ".pruned"
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	_ = atomicfile.Write(marker, nil, 0o600)
	dirs.RemoveOlder(dir, maxAge)
}
