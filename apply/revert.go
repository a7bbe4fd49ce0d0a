package apply

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"fixup/apply/internal/state"
	"fixup/apply/internal/txn"
	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

// NewRevert works out how to undo the named repairs or, with no names, the last apply that changed
// something. A name is that of a repair or of a fix in one, the number of an entry, or the path of a
// patch that was applied. Later repairs and edits stay in place, and the lines to undo are followed
// through them. If a repair is in the way the error is a [*DependencyError]; an edit in the way is refused too.
func NewRevert(ctx context.Context, target string, names ...string) (*Plan, error) {
	return newPlan(ctx, target, func(d *draft) error {
		chosen, err := d.choose(names)
		if err != nil {
			return err
		}
		return d.revert(chosen)
	})
}

// DependencyError is a repair that can be reverted only together with others.
type DependencyError struct {
	Target, Repair string
	// Path is the file in which a later repair builds on it, or "" if it is one of the fixes in a single repair.
	Path string
	// With names the others.
	With []string
}

func (e *DependencyError) Error() string {
	others := strings.Join(e.With, ", ")
	if e.Path == "" {
		return fmt.Sprintf("cannot revert %s alone: it is one repair with %s", e.Repair, others)
	}
	return fmt.Sprintf("cannot revert %s: %s, applied after it, builds on its change to %s", e.Repair, others, e.Path)
}

func (d *draft) dependencyError(repair string, path state.Path, with ...string) error {
	err := &DependencyError{Target: d.target, Repair: repair, Path: string(path), With: with}
	return hint.With(err, "revert them together: "+d.revertCommand(slices.Concat(with, []string{repair})...))
}

// choose returns the keys of the repairs to revert.
func (d *draft) choose(names []string) (map[string]bool, error) {
	chosen := map[string]bool{}
	repairs := listed(d.base.Repairs)
	for _, repair := range repairs {
		if len(names) == 0 && repair.Transaction == repairs[len(repairs)-1].Transaction {
			chosen[repair.Key()] = true
		}
	}
	history := newHistory(d.target, d.base)
	for _, name := range names {
		i, err := history.findOne(name)
		if err != nil {
			return nil, err
		}
		repair := repairs[i]
		isNamed := func(fix string) bool { return slices.Contains(names, fix) }
		unnamed := lists.Without(repair.Includes, isNamed)
		if slices.Contains(repair.Includes, name) && len(unnamed) > 0 && !isNamed(repair.Name) {
			return nil, d.dependencyError(name, "", unnamed...)
		}
		chosen[repair.Key()] = true
	}
	return chosen, nil
}

// reversal takes repairs out of a draft, the newest first.
type reversal struct {
	*draft
	chosen []state.Repair
	// undone holds the traces that all the chosen repairs are out of, each with its note, if any.
	undone map[*patch.Trace]string

	// repair is the one in hand, and later are those after it that stay, the newest first.
	repair state.Repair
	later  []state.Repair
}

func (d *draft) revert(chosen map[string]bool) error {
	r := reversal{draft: d, undone: map[*patch.Trace]string{}}
	for _, repair := range d.base.Repairs {
		if chosen[repair.Key()] {
			r.chosen = append(r.chosen, repair)
		}
	}
	d.next.Repairs = nil
	for _, r.repair = range slices.Backward(d.base.Repairs) {
		stays := !chosen[r.repair.Key()]
		var err error
		switch {
		case r.repair.Scaffold:
			stays, err = r.undoScaffold()
		case stays:
			r.later = append(r.later, r.repair)
		default:
			err = r.undoRepair()
		}
		if err != nil {
			return err
		}
		if stays {
			d.next.Repairs = append(d.next.Repairs, r.repair)
		}
	}
	slices.Reverse(d.next.Repairs)
	return nil
}

// undoScaffold lets a scaffold go once no later repair is in its file.
// After an edit its text stays, as the edit may need it.
func (r *reversal) undoScaffold() (stays bool, err error) {
	inUse := func(file state.Expected) bool { return !r.affects(file.Path) || r.lastToTouch(file.Path) != nil }
	if slices.ContainsFunc(r.repair.Files, inUse) {
		return true, nil
	}
	steps, err := r.stepsOf(r.repair)
	if err != nil {
		return false, err
	}
	now, err := r.view.Whole(string(steps[0].Path))
	if err != nil || now.Digest() != steps[0].After {
		return false, err
	}
	if err := r.undoWhole(steps[0]); err != nil {
		return false, err
	}
	return false, r.pruneMade(steps)
}

func (r *reversal) undoRepair() error {
	steps, err := r.stepsOf(r.repair)
	if err != nil {
		return err
	}
	outcome := newOutcome(r.repair.Name, Reverted)
	outcome.Files = pathsOf(steps)
	outcome.Stamped = r.restamp(r.repair)
	for _, s := range slices.Backward(steps) {
		note, err := r.undoStep(s)
		if err != nil {
			return err
		}
		if note != "" && !slices.Contains(outcome.Notes, note) {
			outcome.Notes = append(outcome.Notes, note)
		}
	}
	r.receipt.Repairs = append(r.receipt.Repairs, outcome)
	return r.pruneMade(steps)
}

// pruneMade removes the folders that were made for new files, where the steps leave them empty.
func (r *reversal) pruneMade(steps []*step) error {
	return r.prune(pathsOf(steps), func(dir state.Path) bool { return slices.Contains(r.next.Folders, dir) })
}

// lastToTouch returns the newest of the later repairs that changed a path, or nil.
func (r *reversal) lastToTouch(path state.Path) *state.Repair {
	for i, later := range r.later {
		if later.Touches(path) {
			return &r.later[i]
		}
	}
	return nil
}

func (r *reversal) undoStep(s *step) (note string, err error) {
	note, undone := r.undone[r.traceOf(r.repair, s)]
	if undone && !s.changesMode() {
		return note, nil
	}
	if err := r.checkNotReplaced(s); err != nil {
		return "", err
	}
	if !s.InPlace {
		return "", r.undoWhole(s)
	}
	now, err := r.view.Get(string(s.Path))
	switch {
	case err != nil:
		return "", err
	case now == nil:
		r.touch(string(s.Path))
		return fmt.Sprintf("%s was removed since, and stays so", s.Path), nil
	case !now.IsFile():
		return "", r.editedError(r.repair, s.Path, undoEditHint)
	}
	file := asFile(now)
	change := patch.Change{Path: string(s.Path), Before: file, After: file}
	if !undone {
		change, note, err = r.undoLines(s, file)
		if err != nil {
			return "", err
		}
	}
	restored := now.Holding(txn.NewContent(change.After.Bytes()), isExecutable(now.Mode))
	if s.changesMode() && now.Mode&0o111 == s.NewMode&0o111 {
		restored.Mode = now.Mode&^0o111 | s.OldMode&0o111
	}
	if restored.Digest() != now.Digest() {
		change.After = asFile(restored)
		r.shown = append(r.shown, change)
	}
	return note, r.set(string(s.Path), restored, nil)
}

// checkNotReplaced refuses a step unless it, and all later ones on its path, are in place and can be told apart.
func (r *reversal) checkNotReplaced(s *step) error {
	for _, later := range r.later {
		if !later.Touches(s.Path) {
			continue
		}
		steps, err := r.stepsOf(later)
		if err != nil {
			return err
		}
		for _, other := range steps {
			independent := s.InPlace && other.InPlace && (!s.changesMode() || !other.changesMode())
			if other.Path.Overlaps(s.Path) && !independent {
				return r.dependencyError(r.repair.Name, s.Path, later.Name)
			}
		}
	}
	return nil
}

// undoLines takes the lines of a step out of a file, along with those of all the chosen repairs in the same trace.
func (r *reversal) undoLines(s *step, file *patch.File) (change patch.Change, note string, err error) {
	var comparison patch.Comparison
	trace := r.traceOf(r.repair, s)
	if trace != nil {
		applied, chosen := tagsOf(r.base.Repairs, r.repair.Transaction), tagsOf(r.chosen, r.repair.Transaction)
		if earlier, later := trace.Dependent(applied, chosen); later != 0 {
			return change, "", r.dependencyError(r.tagged(earlier).Name, s.Path, r.tagged(later).Name)
		}
		comparison = trace.Compare(file.Version(), applied, chosen)
	} else if s.Diff != nil {
		comparison = s.compareDiff(file)
	}
	drifted := slices.ContainsFunc(r.repair.Files, func(file state.Expected) bool {
		return file.Path == s.Path && r.hasDrifted(file)
	})
	change, ok := comparison.Undo(string(s.Path), file)
	if !ok {
		return change, "", r.whyChanged(s, comparison, drifted)
	}
	if drifted {
		note = fmt.Sprintf("%s was edited since; the edit is kept", s.Path)
	}
	if trace != nil {
		r.undone[trace] = note
	}
	return change, note, nil
}

// tagged returns the repair that has a tag in the traces of the one in hand.
func (r *reversal) tagged(tag patch.Tag) state.Repair {
	for _, repair := range r.base.Repairs {
		if repair.Transaction == r.repair.Transaction && tagOf(repair) == tag {
			return repair
		}
	}
	return r.repair
}

// whyChanged names what is in the way of a step's lines.
func (r *reversal) whyChanged(s *step, comparison patch.Comparison, drifted bool) error {
	repair := r.repair
	for _, tag := range slices.Sorted(maps.Keys(comparison.Each)) {
		if comparison.Each[tag] == patch.Changed {
			repair = r.tagged(tag)
		}
	}
	staying := slices.Clone(r.later)
	slices.Reverse(staying)
	later, err := r.laterChange(repair, s, staying)
	if later == nil && !drifted {
		later = r.lastToTouch(s.Path)
	}
	switch {
	case err != nil:
		return err
	case later != nil:
		return r.dependencyError(repair.Name, s.Path, later.Name)
	}
	return r.editedError(repair, s.Path, undoEditHint)
}

// laterChange returns the one of some later repairs, oldest first, that changed the lines of a step, or nil.
func (d *draft) laterChange(repair state.Repair, s *step, later []state.Repair) (*state.Repair, error) {
	trace := d.traceOf(repair, s)
	if trace == nil {
		return nil, nil
	}
	var suspects []state.Repair
	var traces []*patch.Trace
	for _, other := range later {
		if other.Transaction == repair.Transaction || !other.Touches(s.Path) {
			continue
		}
		steps, err := d.stepsOf(other)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(steps, func(o *step) bool { return o.Path == s.Path && o.Trace > 0 }); i >= 0 {
			suspects = append(suspects, other)
			traces = append(traces, d.traceOf(other, steps[i]))
		}
	}
	applied := tagsOf(d.base.Repairs, repair.Transaction)
	// changedAfter looks at the file as one suspect's transaction had it, with only the first count suspects in.
	changedAfter := func(suspect, count int) bool {
		version := traces[suspect].Version(tagsOf(suspects[:count], suspects[suspect].Transaction))
		return trace.Compare(version, applied, applied).Each[tagOf(repair)] == patch.Changed
	}
	first := sort.Search(len(suspects), func(i int) bool { return changedAfter(i, i+1) })
	if first == len(suspects) || changedAfter(first, first) {
		return nil, nil
	}
	return &suspects[first], nil
}

// undoWhole puts back a file, a folder or a program that a step replaced.
func (r *reversal) undoWhole(s *step) error {
	name := string(s.Path)
	now, err := r.view.Whole(name)
	switch {
	case err != nil || now.Digest() == s.before():
		return err
	case now != nil && now.Digest() != s.After:
		return r.editedError(r.repair, s.Path, "keep your version by moving it aside, and revert again")
	case s.Program:
		return r.restoreProgram(s)
	}
	now, err = r.view.Load(now)
	if err != nil {
		return err
	}
	r.show(name, now, s.Old)
	return r.set(name, s.Old, s.Folders)
}

func (r *reversal) restoreProgram(s *step) error {
	keptPath := path.Join(state.Dir, r.repair.KeptPath(s.Path))
	kept, err := r.view.Original(keptPath)
	if err != nil {
		return err
	}
	if kept.Digest() != s.Kept {
		err = fmt.Errorf("cannot revert %s: the program that it replaced is no longer at %s", r.repair.Name, keptPath)
		return hint.With(err, "restore that file from a backup, or "+state.ForgetHint)
	}
	r.shown = append(r.shown, programChange(s.Path))
	return r.set(string(s.Path), kept, nil)
}

const undoEditHint = "undo that edit, or take the repair's lines out by hand, and revert again"

func (r *reversal) editedError(repair state.Repair, path state.Path, advice string) error {
	const text = "cannot revert %s: %s was edited since, and reverting would destroy the edit; nothing was changed"
	return hint.With(fmt.Errorf(text, repair.Name, path), advice)
}
