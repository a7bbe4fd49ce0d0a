package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"fixup/apply/internal/state"
	"fixup/internal/sys/hint"
)

// ErrStale says that the target changed after the view read it. Nothing was changed.
var ErrStale = errors.New("the target changed while fixup was working on it")

// Transaction is a view's changes and the record of them.
type Transaction struct {
	View *View
	// Base is the transaction that wrote the state which the view was made from.
	Base state.ID
	// Next is the state to leave, and Undo, if not nil, writes its transaction's undo file.
	Next *state.State
	Undo func(io.Writer) error
	// Kept are files to keep, by their paths under [state.Dir].
	Kept map[string]*Node
	// Verify, if set, runs with the changes in place. An error from it rolls them back.
	Verify func(context.Context) error
}

// journal lists the swaps of a transaction. The files of swap N are N.new and N.old beside it.
type journal struct {
	Format      int      `json:"format"`
	Transaction state.ID `json:"transaction"`
	Swaps       []swap   `json:"swaps"`
}

type swap struct {
	Path   state.Path   `json:"path"`
	Before state.Digest `json:"before"`
	After  state.Digest `json:"after"`
}

func (v *View) swaps() []swap {
	var swaps []swap
	for _, path := range v.order() {
		original, _ := v.Original(path) // Set has read it
		swaps = append(swaps, swap{state.Path(path), original.Digest(), v.pending[path].Digest()})
	}
	return swaps
}

func numbered(work folder, i int, suffix string) entry { return entry{work, strconv.Itoa(i) + suffix} }

// Commit makes all of the transaction's changes, durably, or none. After an error the target is
// as it was, unless the error is [hint.ErrUnfinished]. The notes are for the user.
func Commit(ctx context.Context, t Transaction) (notes []string, err error) {
	defer t.View.Close()
	notes, err = t.View.Permitted()
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, t.View.tree)
	if err != nil {
		return nil, err
	}
	recorded, outcome, err := s.recover()
	if err == nil && (recorded.Transaction != t.Base || outcome == RolledBack) {
		err = ErrStale
	}
	if err != nil {
		_ = s.end() // the next run breaks the lock
		return nil, err
	}
	err = s.commit(ctx, t)
	if err == nil {
		if err := cmp.Or(s.tidy(t.Next), s.end()); err != nil {
			const note = "the change is made, but its working files remain until the next command: %v"
			notes = append(notes, fmt.Sprintf(note, err))
		}
		return notes, nil
	}
	recorded, _, failure := s.recover()
	_ = s.end() // the next run breaks the lock
	switch {
	case errors.Is(failure, hint.ErrUnfinished):
		return nil, errors.Join(err, failure)
	case recorded != nil && recorded.Transaction == t.Next.Transaction:
		return append(notes, fmt.Sprintf("the change is made, but a power cut just now could undo it: %v", err)), nil
	case errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT):
		return nil, hint.With(err, "nothing was changed; free some space, and try again")
	}
	return nil, err
}

func (s *session) commit(ctx context.Context, t Transaction) error {
	readers := t.View.audience(s.model)
	work, err := s.makeWorkDir(readers)
	if err != nil {
		return err
	}
	defer work.close()
	undo := &stager{writer: s.writer}
	defer undo.abandon()
	swaps, err := s.stage(work, t, readers, undo)
	if err != nil {
		return err
	}
	for i, each := range swaps {
		if err := s.swapIn(work, i, each, t.View); err != nil {
			return err
		}
	}
	changed, err := s.foldersOf(swaps)
	if err != nil {
		return err
	}
	if err := undo.flush(append(changed, work, s.home)...); err != nil {
		return err
	}
	if t.Verify != nil {
		err = t.Verify(ctx)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := s.rename(entry{work, state.File}, entry{s.home, state.File}); err != nil {
		return err
	}
	return s.sync(s.home)
}

func (s *session) makeWorkDir(readers audience) (folder, error) {
	at := entry{s.home, state.WorkDir}
	if err := s.mkdir(at, 0o700); err != nil {
		return folder{}, err
	}
	work, err := at.enter(at.name)
	if err != nil {
		return folder{}, err
	}
	// Others may at most see that there is a journal, and not list what is staged.
	model := readers.restrict(s.ownFolder())
	model.Mode = model.Mode&^0o044 | model.Mode&0o020<<1
	// Staged files must not inherit a list that the files they replace do not have.
	err = ignoring(unix.Fremovexattr(work.fd, defaultACL), unix.ENODATA, unix.ENOTSUP)
	err = cmp.Or(work.fail("clear the default access list of", "", err), s.describe(work, model))
	if err != nil {
		work.close()
	}
	return work, err
}

// foldersOf returns those of the target that swaps change, and that are there now.
func (s *session) foldersOf(swaps []swap) ([]folder, error) {
	folders := map[int]folder{}
	for _, each := range swaps {
		at, err := s.entry(string(each.Path))
		if err == nil {
			folders[at.fd] = at.folder
		} else if !isAbsent(err) {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(folders)), nil
}

// swapIn puts one staged file or folder in place.
func (s *session) swapIn(work folder, i int, each swap, view *View) error {
	if each.Before == each.After {
		return nil
	}
	at, err := s.entry(string(each.Path))
	if err != nil {
		return err
	}
	same, err := at.isStill(view.disk[string(each.Path)], each)
	if err != nil {
		return err
	}
	if !same {
		return ErrStale
	}
	staged, parked := numbered(work, i, ".new"), numbered(work, i, ".old")
	return s.moving(staged, at, func() error {
		switch {
		case each.Before == "":
			return s.rename(staged, at)
		case each.After == "":
			return s.rename(at, parked)
		}
		return s.replace(at, staged, parked)
	})
}

// isStill reports whether an entry is as it was when the view read it.
func (e entry) isStill(was found, each swap) (bool, error) {
	now, err := e.stat(e.name)
	if err != nil || now == nil || was.info == nil {
		return now == nil && was.info == nil, err
	}
	if now.Ino == was.info.Ino && now.Ctim == was.info.Ctim && now.Size == was.info.Size && !isFolder(now) {
		return true, nil
	}
	// Moving one hard link changes the time of the others.
	digest, err := e.digest()
	sameAccess := now.Mode == was.info.Mode && now.Uid == was.info.Uid && now.Gid == was.info.Gid
	return digest == each.Before && sameAccess, err
}

// replace puts with in the place of at. What was there ends up under with's name or, on a file
// system that cannot exchange two names, under parked.
func (w writer) replace(at, with, parked entry) error {
	err := w.do("exchange", at, func() error {
		return unix.Renameat2(with.fd, with.name, at.fd, at.name, unix.RENAME_EXCHANGE)
	})
	if ignoring(err, unix.EINVAL, unix.ENOSYS, unix.ENOTSUP, unix.EPERM) != nil || err == nil {
		return err
	}
	incoming, err := with.stat(with.name)
	if err != nil {
		return err
	}
	// With a second link to keep it by, a file is never missing. A folder is, between two renames.
	err = errors.ErrUnsupported
	if !isFolder(incoming) {
		err = ignoring(w.link(at, parked), unix.EEXIST)
	}
	if err == nil {
		err = w.sync(parked.folder)
	} else {
		err = w.rename(at, parked)
	}
	if err != nil {
		return err
	}
	return w.rename(with, at)
}
