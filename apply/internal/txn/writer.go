package txn

import (
	"cmp"
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"fixup/internal/sys/parallel"
)

// faultKey is how this package's tests, and nothing else, get a say before each write.
type faultKey struct{}

// writer makes every system call that changes a target.
type writer struct {
	*tree
	fault func(operation string) error
}

func newWriter(ctx context.Context, t *tree) writer {
	fault, _ := ctx.Value(faultKey{}).(func(string) error)
	return writer{t, fault}
}

func (w writer) do(operation string, at entry, call func() error) error {
	if w.fault != nil {
		if err := w.fault(operation); err != nil {
			return at.fail(operation, at.name, err)
		}
	}
	err := call()
	for errors.Is(err, unix.EINTR) {
		err = call()
	}
	return at.fail(operation, at.name, err)
}

func (w writer) mkdir(at entry, mode uint32) error {
	return w.do("mkdir", at, func() error { return unix.Mkdirat(at.fd, at.name, mode) })
}

func (w writer) symlink(target string, at entry) error {
	return w.do("symlink", at, func() error { return unix.Symlinkat(target, at.fd, at.name) })
}

func (w writer) link(from, to entry) error {
	return w.do("link", to, func() error { return unix.Linkat(from.fd, from.name, to.fd, to.name, 0) })
}

func (w writer) rename(from, to entry) error {
	return w.do("rename to", to, func() error { return unix.Renameat(from.fd, from.name, to.fd, to.name) })
}

func (w writer) unlink(at entry, flags int) error {
	return w.do("remove", at, func() error { return ignoring(unix.Unlinkat(at.fd, at.name, flags), unix.ENOENT) })
}

func (w writer) chmod(f folder, mode uint32) error {
	return w.do("chmod", entry{folder: f}, func() error { return unix.Fchmod(f.fd, mode&0o7777) })
}

// sync accepts a file system that cannot sync a folder.
func (w writer) sync(f folder) error {
	return w.do("sync", entry{folder: f}, func() error {
		return ignoring(unix.Fsync(f.fd), unix.EINVAL, unix.ENOTSUP)
	})
}

// syncAll syncs side by side, so that the disk can take the writes together. The first goes alone:
// it empties the disk's cache of all that was written, which the others would only queue behind.
func (w writer) syncAll(all []folder) error {
	if len(all) == 0 {
		return nil
	}
	if err := w.sync(all[0]); err != nil {
		return err
	}
	rest := all[1:]
	return parallel.Do(len(rest), parallel.Waiters, func(i int) error { return w.sync(rest[i]) })
}

func (w writer) removeAll(at entry) error {
	err := w.unlink(at, 0)
	if !errors.Is(err, unix.EISDIR) && !errors.Is(err, unix.EPERM) {
		return err
	}
	inside, err := at.enter(at.name)
	if err != nil {
		return err
	}
	defer inside.close()
	if err := w.makeWritable(inside); err != nil {
		return err
	}
	names, err := inside.names(-1)
	if err != nil {
		return err
	}
	err = parallel.Do(len(names), parallel.Waiters, func(i int) error { return w.removeAll(entry{inside, names[i]}) })
	if err != nil {
		return err
	}
	return w.unlink(at, unix.AT_REMOVEDIR)
}

// makeWritable is for fixup's own folders, which a chmod -R of the install may have caught.
func (w writer) makeWritable(f folder) error {
	info, err := f.stat(".")
	if err != nil || info.Mode&0o700 == 0o700 || int(info.Uid) != os.Geteuid() {
		return err
	}
	return w.chmod(f, info.Mode|0o700)
}

// writableMark is set on a read-only folder by the same chmod that makes it writable. No journal
// could record that for the top folder, which must be writable before it can hold one. Linux gives
// the set-user-id bit of a folder no meaning, so the pair is found on no other.
const writableMark = unix.S_ISUID | unix.S_ISVTX

func isMarkedWritable(mode uint32) bool { return mode&(writableMark|0o200) == writableMark|0o200 }

// whileWritable runs action with the folders writable, and puts their modes back.
func (w writer) whileWritable(action func() error, folders ...folder) error {
	if len(folders) == 0 || os.Geteuid() == 0 {
		return action()
	}
	f := folders[0]
	info, err := f.stat(".")
	if err != nil {
		return err
	}
	if info.Mode&0o200 != 0 || int(info.Uid) != os.Geteuid() {
		return w.whileWritable(action, folders[1:]...)
	}
	if err := w.chmod(f, info.Mode|writableMark|0o200); err != nil {
		return err
	}
	err = w.whileWritable(action, folders[1:]...)
	return cmp.Or(err, w.restoreMode(f))
}

// restoreMode makes a marked folder read-only again.
func (w writer) restoreMode(f folder) error {
	info, err := f.stat(".")
	if err != nil || !isMarkedWritable(info.Mode) {
		return err
	}
	if err := w.chmod(f, info.Mode&^(writableMark|0o200)); err != nil {
		return err
	}
	return w.sync(f)
}

// moving runs action with all writable that a move between two entries needs: the folders that
// hold them, and the entries themselves if they are folders, whose ".." changes.
func (w writer) moving(a, b entry, action func() error) error {
	if os.Geteuid() == 0 {
		return action()
	}
	folders := []folder{a.folder, b.folder}
	for _, each := range []entry{a, b} {
		if inside, err := each.enter(each.name); err == nil {
			defer inside.close()
			folders = append(folders, inside)
		}
	}
	return w.whileWritable(action, folders...)
}

// restoreModesAround undoes what a kill in the middle of moving left.
func (w writer) restoreModesAround(at entry) error {
	if inside, err := at.enter(at.name); err == nil {
		defer inside.close()
		if err := w.restoreMode(inside); err != nil {
			return err
		}
	}
	return w.restoreMode(at.folder)
}
