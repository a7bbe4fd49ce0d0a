package dirs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Exists reports whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// ReadFile returns the content of a regular file. It refuses at once any other kind, such as a pipe,
// and one of more than limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}

// IsOwn reports whether a file is this user's. It does not follow a link.
func IsOwn(path string) bool {
	var status unix.Stat_t
	return unix.Lstat(path, &status) == nil && int(status.Uid) == os.Geteuid()
}

// MakeShared is [os.MkdirAll] for a folder that other users will read: those that it makes
// are open to them under any umask. Folders that exist keep their modes.
func MakeShared(path string) error {
	if IsDir(path) {
		return nil
	}
	if err := MakeShared(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode()|0o755)
}

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Touch dates a file now, as a mark that it is still in use. A failure only lets it be removed sooner.
func Touch(path string) {
	now := time.Now()
	_ = os.Chtimes(path, now, now)
}

// RemoveOlder removes, as far as it can, what a folder holds that was last changed or touched more than age ago.
func RemoveOlder(dir string, age time.Duration) {
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		if info, err := child.Info(); err == nil && time.Since(info.ModTime()) > age {
			os.RemoveAll(filepath.Join(dir, child.Name()))
		}
	}
}

// Copy makes a new file with the content, mode and time of another.
func Copy(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// Lock waits for the only lock on an open file, and calls waiting, if that is not nil, between its tries.
// Closing the file ends the lock. An error other than ctx's is a file system without locks.
func Lock(ctx context.Context, file *os.File, waiting func()) error {
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if waiting != nil {
			waiting()
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Checksum returns the SHA-256, in hexadecimal, of some regular files one after the other. It holds none in memory.
func Checksum(paths ...string) (string, error) {
	sum := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not a regular file", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(sum, file)
		file.Close()
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
