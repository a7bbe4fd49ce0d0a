package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"fixup/internal/sys/hint"
)

// Scratch makes a private folder under parent, or under TMPDIR if that is "", for processes that run as user.
// The caller removes it.
func Scratch(parent string, user *syscall.Credential) (string, error) {
	if user != nil {
		parent = "/tmp" // root's own TMPDIR is often closed to others
	}
	dir, err := os.MkdirTemp(parent, "fixup-")
	if err != nil {
		err = fmt.Errorf("cannot make a temporary folder: %w", err)
		return "", hint.With(err, "set TMPDIR to a folder that you can write to")
	}
	dir, err = filepath.Abs(dir)
	if err == nil && user != nil {
		err = os.Chown(dir, int(user.Uid), int(user.Gid))
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

// Place writes a new file in a Scratch folder. It follows no link out of it, since the folder may be another user's.
func Place(dir, name string, content []byte, user *syscall.Credential) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.WriteFile(name, content, 0o700); err != nil {
		return err
	}
	for ; user != nil && name != "." && err == nil; name = filepath.Dir(name) {
		err = root.Lchown(name, int(user.Uid), int(user.Gid))
	}
	return err
}

// EndProgramsUnder kills each process whose program was in a Scratch folder. It is for those that have left the
// process group which Capture ends.
func EndProgramsUnder(scratch string) {
	scratch, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return
	}
	processes, _ := os.ReadDir("/proc") // without it there is no way to find them
	for _, process := range processes {
		id, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		program, _ := os.Readlink(filepath.Join("/proc", process.Name(), "exe")) // it may have ended
		if strings.HasPrefix(program, scratch+"/") {
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
}
