package txn

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fixup/apply/internal/state"
	"fixup/internal/sys/parallel"
)

// maxUnsynced bounds the files that are held open.
const maxUnsynced = 256

const writeSize = 256 << 10

// stage writes everything that the transaction needs. It syncs all but the undo file, which a rollback does without.
func (s *session) stage(work folder, t Transaction, readers audience, undo *stager) ([]swap, error) {
	// A child forked now would hold the new files open for writing, and nobody could run a program among them.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	stager := &stager{writer: s.writer}
	defer stager.abandon()

	var jobs []func() error
	swaps := t.View.swaps()
	for i, each := range swaps {
		if each.After != "" && each.After != each.Before {
			jobs = append(jobs, func() error { return stager.writeChange(numbered(work, i, ".new"), t.View, each) })
		}
	}
	for _, kept := range keptTree(t.Kept, readers.restrict(s.ownFolder())).Children {
		jobs = append(jobs, func() error { return stager.write(entry{s.home, string(kept.Name)}, kept.Node) })
	}
	record := func(at entry, fill func(io.Writer) error) {
		jobs = append(jobs, func() error { return stager.writeFile(at, s.ownFile(), fill) })
	}
	intent := journal{state.Format, t.Next.Transaction, swaps}
	record(entry{work, state.JournalFile}, func(w io.Writer) error { return json.NewEncoder(w).Encode(intent) })
	record(entry{work, state.File}, func(w io.Writer) error { return json.NewEncoder(w).Encode(t.Next) })
	if info, _ := s.home.stat(ignoreFile); info == nil {
		record(entry{s.home, ignoreFile}, func(w io.Writer) error {
			_, err := io.WriteString(w, "*\n")
			return err
		})
	}
	if err := parallel.Do(len(jobs), parallel.Processors(), func(i int) error { return jobs[i]() }); err != nil {
		return nil, err
	}
	// The undo file is slow to work out, so that is done while the disk takes the rest.
	var group errgroup.Group
	group.Go(func() error { return s.stageUndo(t, readers, undo) })
	err := stager.flush(work, s.home, s.top)
	return swaps, cmp.Or(group.Wait(), err)
}

func (s *session) stageUndo(t Transaction, readers audience, undo *stager) error {
	if t.Undo == nil {
		return nil
	}
	model := readers.restrict(s.ownFile())
	model.Mode &= 0o600 | model.Mode&0o020*3 // and only for those who can write here
	return undo.writeFile(entry{s.home, t.Next.Transaction.UndoFile()}, model, t.Undo)
}

// keptTree puts files, by their paths, into folders like the model.
func keptTree(files map[string]*Node, model *Node) *Node {
	top := model.WithoutChildren()
	for path, file := range files {
		for end, letter := range path {
			if letter == '/' && top.find(path[:end]) == nil {
				top.put(path[:end], model.WithoutChildren())
			}
		}
		top.put(path, file)
	}
	return top
}

// stager writes new files, and syncs them together. It is safe for concurrent use.
type stager struct {
	writer
	mutex    sync.Mutex
	unsynced []folder
	buffers  sync.Pool
}

func (s *stager) writeChange(at entry, view *View, each swap) error {
	path := string(each.Path)
	if err := s.write(at, view.pending[path]); err != nil {
		return err
	}
	old := view.disk[path].info
	if !view.last[path] || old == nil {
		return nil
	}
	// Some readers look only at whole seconds.
	later := unix.Timespec{Sec: max(old.Mtim.Sec+1, time.Now().Unix())}
	return s.do("set the time of", at, func() error {
		return unix.UtimesNanoAt(at.fd, at.name, []unix.Timespec{later, later}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// write creates a node, and all under it, at an entry that is free.
func (s *stager) write(at entry, node *Node) error {
	switch {
	case node.Mode.Type() == fs.ModeSymlink:
		if err := s.symlink(string(node.Content.Bytes()), at); err != nil {
			return err
		}
		return s.giveTo(node.Owner, at, func(uid, gid int) error {
			return unix.Fchownat(at.fd, at.name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
		})
	case node.IsFolder():
		return s.writeFolder(at, node)
	}
	if s.linkContent(at, node.Content) {
		return nil
	}
	return s.writeFile(at, node, func(w io.Writer) error { return s.copyContent(w, node.Content) })
}

// linkContent gives a file of the target another name, and reports whether it could.
func (s *stager) linkContent(at entry, content *Content) bool {
	if content == nil || content.inside == "" {
		return false
	}
	from, err := s.entry(content.inside)
	return err == nil && s.link(from, at) == nil
}

// writeFile creates a file with the owner and mode of a node.
func (s *stager) writeFile(at entry, node *Node, fill func(io.Writer) error) error {
	file := folder{path: at.fullPath()}
	err := s.do("create", at, func() (err error) {
		file.fd, err = unix.Openat(at.fd, at.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	buffered, reused := s.buffers.Get().(*bufio.Writer)
	if !reused {
		buffered = bufio.NewWriterSize(nil, writeSize)
	}
	defer s.buffers.Put(buffered)
	buffered.Reset(output{s.writer, at, file.fd})
	err = fill(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	// This only starts the writing, so that it goes on beside the next file's.
	_ = unix.SyncFileRange(file.fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE)
	return s.finish(file, node, err)
}

func (s *stager) copyContent(out io.Writer, content *Content) error {
	if content == nil {
		return nil
	}
	if content.inMemory() {
		_, err := content.memory.WriteTo(out)
		return err
	}
	source, err := s.openContent(content)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := measure(io.TeeReader(source, out))
	if err == nil && (copied.size != content.size || copied.sum != content.sum) {
		err = fmt.Errorf("%s changed while fixup was copying it", content.inside+content.outside)
	}
	return err
}

// output is a staged file that is open for writing.
type output struct {
	writer
	at entry
	fd int
}

func (o output) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		err = o.do("write", o.at, func() error {
			n, err := unix.Write(o.fd, data[written:])
			written += max(n, 0)
			return err
		})
	}
	return written, err
}

func (s *stager) writeFolder(at entry, node *Node) error {
	if err := s.mkdir(at, 0o700); err != nil {
		return err
	}
	inside, err := at.enter(at.name)
	if err != nil {
		return err
	}
	err = parallel.Do(len(node.Children), parallel.Processors(), func(i int) error {
		return s.write(entry{inside, string(node.Children[i].Name)}, node.Children[i].Node)
	})
	return s.finish(inside, node, err)
}

// finish takes over an open file or folder, whether or not writing it has failed.
func (s *stager) finish(open folder, node *Node, err error) error {
	if err == nil {
		err = s.describe(open, node)
	}
	s.mutex.Lock()
	s.unsynced = append(s.unsynced, open)
	full := len(s.unsynced) >= maxUnsynced
	s.mutex.Unlock()
	if full && err == nil {
		return s.flush()
	}
	return err
}

// describe gives an open file or folder the owner, attributes and mode of a node.
// It sets the mode last, because the owner and the access list each disturb it.
func (w writer) describe(open folder, node *Node) error {
	at := entry{folder: open}
	var info unix.Stat_t
	if err := unix.Fstat(open.fd, &info); err != nil {
		return at.fail("stat", "", err)
	}
	if int(info.Uid) != node.Owner.UID || int(info.Gid) != node.Owner.GID {
		chown := func(uid, gid int) error { return unix.Fchown(open.fd, uid, gid) }
		if err := w.giveTo(node.Owner, at, chown); err != nil {
			return err
		}
	}
	for _, last := range []bool{false, true} {
		for name, value := range node.Owner.Attributes {
			// An access list can take away the right to set the others.
			if strings.HasPrefix(name, "system.") != last {
				continue
			}
			err := w.do("set "+name+" on", at, func() error { return unix.Fsetxattr(open.fd, name, value, 0) })
			// Labels are the system's to give, and signatures are of the old content.
			if err != nil && !strings.HasPrefix(name, "security.") {
				return err
			}
		}
	}
	mode := node.Mode
	if os.Geteuid() != 0 && node.Owner.UID != os.Geteuid() {
		mode &^= fs.ModeSetuid
	}
	return w.chmod(open, systemMode(mode))
}

// giveTo sets as much of an owner as this user may. [View.Permitted] has judged the rest.
func (w writer) giveTo(owner *Owner, at entry, chown func(uid, gid int) error) error {
	uid := owner.UID
	if os.Geteuid() != 0 {
		uid = -1
	}
	err := w.do("chown", at, func() error { return chown(uid, owner.GID) })
	if errors.Is(err, unix.EPERM) && !mayGiveTo(owner.GID) {
		return nil
	}
	return err
}

// flush makes durable, and closes, all that was written, and syncs more folders along with it.
func (s *stager) flush(more ...folder) error {
	open := s.take()
	return cmp.Or(s.syncAll(slices.Concat(open, more)), closeAll(open))
}

// abandon closes what an error left unsynced.
func (s *stager) abandon() { _ = closeAll(s.take()) }

func (s *stager) take() []folder {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	open := s.unsynced
	s.unsynced = nil
	return open
}

func closeAll(open []folder) (err error) {
	for _, each := range open {
		err = cmp.Or(err, each.fail("close", "", unix.Close(each.fd)))
	}
	return err
}
