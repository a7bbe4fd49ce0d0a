package remedy

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/remedy/specs"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
)

// Revert plans the undoing of the named repairs, or of the last apply, in what to names.
func (p Planner) Revert(ctx context.Context, names []string, to string) (*Batch, error) {
	names, err := p.withIDs(names)
	if err != nil {
		return nil, err
	}
	if to == "" {
		to = p.defaultToRevert(names)
	}
	folders, site, err := p.recordFolders(ctx, to)
	if err != nil {
		return nil, err
	}
	if !site {
		return single(p.revertIn(ctx, folders[0], names))
	}
	batch := &Batch{Several: true}
	for _, dir := range folders {
		if hasRecord(dir, names) {
			batch.Jobs = append(batch.Jobs, p.revertIn(ctx, dir, names))
		}
	}
	if len(batch.Jobs) == 0 {
		return single(p.revertIn(ctx, to, names)) // its error says that there is no such repair
	}
	return batch, nil
}

func (p Planner) revertIn(ctx context.Context, dir string, names []string) *Job {
	job := &Job{Target: dir}
	job.plan, job.Err = apply.NewRevert(ctx, dir, names...)
	if job.Changes() && changedSpecs(dir) {
		job.plan.Verify, job.Err = p.stillCompiles(ctx, dir)
	}
	return job
}

func changedSpecs(dir string) bool {
	history, err := apply.ReadHistory(dir)
	isSpecs := func(file apply.FileStatus) bool { return path.Base(file.Path) == specs.Name }
	hasSpecs := func(record apply.Record) bool { return slices.ContainsFunc(record.Files, isSpecs) }
	return err == nil && holdsGCC(dir) && slices.ContainsFunc(history.Repairs, hasSpecs)
}

// stillCompiles returns the proof for a revert in a specs file, where the site's later edits may lean on fixup's lines.
// There is none for a compiler that fails already: the revert may be what mends it.
func (p Planner) stillCompiles(ctx context.Context, prefix string) (func(context.Context) error, error) {
	checker, err := p.Checker()
	if err != nil {
		return nil, err
	}
	checker = checker.ForRepair()
	targets, _ := checker.Resolve(ctx, []string{prefix}) // the caller hears of ctx from the commit
	if len(targets.Compilers) == 0 {
		return nil, nil
	}
	cc := targets.Compilers[0]
	before, err := checker.Runner.Everyday(ctx, cc, nil)
	if err != nil || noWorse(before, before) != nil {
		return nil, ctx.Err()
	}
	return func(ctx context.Context) error {
		after, err := checker.Runner.Everyday(ctx, cc, nil)
		if err != nil {
			return err
		}
		return noWorse(before, after)
	}, nil
}

// withIDs gives entries their ids. Other names may be of patches, or of entries that are no longer known.
func (p Planner) withIDs(names []string) ([]string, error) {
	names = slices.Clone(names)
	for i, name := range names {
		if namesFile(name) {
			continue
		}
		known, err := p.Registry()
		if err != nil {
			return nil, err
		}
		if entry := known.Find(name); entry != nil {
			names[i] = string(entry.ID)
		}
	}
	return names, nil
}

// defaultToRevert is the current folder, unless only the loaded module has such a repair.
func (p Planner) defaultToRevert(names []string) string {
	module := compiler.LoadedModule()
	if module == "" || hasRecord(".", names) || !hasRecord(module, names) {
		return "."
	}
	// One revert too many in a source tree must not reach the loaded compiler.
	if len(names) == 0 && p.inProject() {
		return "."
	}
	return module
}

func (p Planner) inProject() bool {
	known, err := p.Registry()
	return err != nil || dirs.Exists(".git") || compiler.TreeAt(".", known.Trees) != nil
}

// hasRecord reports whether dir has a record of the first name or, with no names, of anything.
// One that cannot be read counts, so that the plan says what is wrong.
func hasRecord(dir string, names []string) bool {
	history, err := apply.ReadHistory(dir)
	switch {
	case err != nil || history.Unfinished:
		return true
	case len(names) == 0:
		return len(history.Repairs) > 0
	}
	return history.Find(names[0]) != nil
}

// recordFolders returns the folder that keeps a target's record or, for a site, those of its installs that have one.
func (p Planner) recordFolders(ctx context.Context, target string) (folders []string, site bool, err error) {
	if namesCompiler(target) {
		checker, err := p.Checker()
		if err != nil {
			return nil, false, err
		}
		cc, err := checker.OneCompiler(ctx, target)
		if err != nil {
			return nil, false, err
		}
		return []string{cc.Prefix}, false, nil
	}
	if target != "." && dirs.IsDir(target) && !hasRecord(target, nil) {
		drivers, _ := compiler.Scan(ctx, target) // an unreadable folder holds no record that this user could see
		for _, driver := range drivers {
			prefix := filepath.Dir(filepath.Dir(driver))
			if hasRecord(prefix, nil) {
				folders = lists.AppendNew(folders, prefix)
			}
		}
	}
	if len(folders) == 0 {
		return []string{target}, false, nil
	}
	return folders, true, nil
}
