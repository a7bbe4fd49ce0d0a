package txn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"fixup/apply/internal/state"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
)

// Outcome is what recovery did about a transaction that was cut short.
type Outcome int

// The outcomes of recovery.
const (
	NothingToDo Outcome = iota
	RolledBack
	Finished
)

// Recover waits for any transaction that is under way, settles one that was cut short, and
// returns the target's state. It writes nothing to a target that is at rest.
func Recover(ctx context.Context, target string) (*state.State, Outcome, error) {
	t := &tree{path: target}
	defer t.close()
	recorded, err := state.Read(target)
	if err != nil {
		return nil, NothingToDo, err
	}
	atRest, err := t.atRest(recorded)
	if atRest || err != nil {
		return recorded, NothingToDo, err
	}
	unfinished := func(cause error) error {
		return fmt.Errorf("%w in %s, or is under way: %w", hint.ErrUnfinished, target, cause)
	}
	if _, err := t.mayKeepState(); err != nil {
		if recorded.Unfinished {
			return nil, NothingToDo, unfinished(err)
		}
		return recorded, NothingToDo, nil // only working files are left, and they are not this user's
	}
	s, err := begin(ctx, t)
	if err != nil {
		busy, isBusy := errors.AsType[*busyError](err)
		if recorded.Unfinished && ctx.Err() == nil && (!isBusy || !busy.alive) {
			err = unfinished(err)
		}
		return nil, NothingToDo, err
	}
	recorded, outcome, err := s.recover()
	return recorded, outcome, cmp.Or(err, s.end())
}

// Unchanged reports whether no transaction has begun since the state was read.
func Unchanged(target string, since *state.State) bool {
	now, err := state.Read(target)
	return err == nil && !now.Unfinished && now.Transaction == since.Transaction
}

func (t *tree) atRest(recorded *state.State) (bool, error) {
	top, err := t.folder("")
	if err != nil {
		return false, err
	}
	if info, err := top.stat("."); err != nil || isMarkedWritable(info.Mode) {
		return false, err
	}
	home, err := top.enter(state.Dir)
	if err != nil {
		return true, ignoring(err, unix.ENOENT)
	}
	defer home.close()
	names, err := home.names(-1)
	busy := slices.Contains(names, lockName) || slices.Contains(names, state.WorkDir)
	return len(recorded.Repairs) > 0 && !busy, ignoring(err, unix.ENOENT)
}

// recover brings the files into line with the recorded state, which it returns.
func (s *session) recover() (*state.State, Outcome, error) {
	recorded, err := state.Read(s.path)
	if err != nil {
		return nil, NothingToDo, err
	}
	outcome := NothingToDo
	if recorded.Unfinished {
		outcome, err = s.settle(recorded)
		if err != nil {
			return nil, outcome, hint.With(fmt.Errorf("%w in %s: %w", hint.ErrUnfinished, s.path, err),
				"once that is put right, this rolls the change back: "+shell.Join("fixup", "status", s.path))
		}
		recorded.Unfinished = false
	}
	return recorded, outcome, cmp.Or(s.restoreMode(s.top), s.tidy(recorded))
}

func (s *session) settle(recorded *state.State) (Outcome, error) {
	work, err := s.home.enter(state.WorkDir)
	if err != nil {
		return NothingToDo, err
	}
	defer work.close()
	var intent journal
	err = state.Load(filepath.Join(work.path, state.JournalFile), &intent)
	_, torn := errors.AsType[*json.SyntaxError](err)
	switch {
	case torn:
		return RolledBack, nil // nothing is swapped before the journal is whole
	case err != nil:
		return NothingToDo, err
	case intent.Transaction == recorded.Transaction:
		return Finished, s.sync(s.home)
	}
	err = s.makeWritable(work)
	// In the same order, since the last ones tell others that the rest have changed.
	for i, each := range intent.Swaps {
		err = errors.Join(err, s.swapBack(work, i, each))
	}
	if err != nil {
		return NothingToDo, err
	}
	changed, err := s.foldersOf(intent.Swaps)
	return RolledBack, cmp.Or(err, s.syncAll(append(changed, work)))
}

// swapBack goes by what it finds, so that it can itself be cut short and run again.
func (s *session) swapBack(work folder, i int, each swap) error {
	original, err := findOriginal(work, i, each)
	if err != nil {
		return err
	}
	at, err := s.entry(string(each.Path))
	if err != nil {
		if original == nil && isAbsent(err) {
			return nil
		}
		return err
	}
	now, err := at.digest()
	undone := numbered(work, i, ".undone")
	switch {
	case err != nil || now == each.Before:
	case each.Before == "" && now == each.After:
		err = s.moving(at, undone, func() error { return s.rename(at, undone) })
	case original == nil:
	case now == "":
		err = s.moving(at, *original, func() error { return s.rename(touched(*original), at) })
	case now == each.After:
		err = s.moving(at, *original, func() error { return s.replace(at, touched(*original), undone) })
	default:
		err = hint.With(fmt.Errorf("%s was edited after the change was cut short", each.Path),
			"keep the edit by moving the file aside: "+shell.Join("mv", at.fullPath(), at.fullPath()+".edited"))
	}
	return cmp.Or(err, s.restoreModesAround(at))
}

// findOriginal returns where a swap put what it replaced, or nil if it replaced nothing.
func findOriginal(work folder, i int, each swap) (*entry, error) {
	parked, staged := numbered(work, i, ".old"), numbered(work, i, ".new")
	if info, err := work.stat(parked.name); info != nil || err != nil {
		return &parked, err
	}
	if digest, err := staged.digest(); err != nil || digest != each.Before || digest == "" {
		return nil, err
	}
	return &staged, nil
}

// touched makes a file look new, in case something was built from the one that stood in for it.
// One that has another hard link is not fixup's to touch.
func touched(at entry) entry {
	if info, _ := at.stat(at.name); info != nil && info.Nlink == 1 {
		_ = unix.UtimesNanoAt(at.fd, at.name, nil, unix.AT_SYMLINK_NOFOLLOW) // the content matters more
	}
	return at
}
