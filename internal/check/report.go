package check

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/host"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/fixes"
)

// Report is the result of a check.
type Report struct {
	Host  host.Host
	At    time.Time
	Scope Scope
	// Names are what the check was given.
	Names []string
	// Results has one item for each target that was examined.
	Results []Result
	// Failures are the targets that could not be. They do not stop the rest.
	Failures []compiler.Failure
	// Foreign are compilers in the environment that the registry knows nothing of.
	Foreign []string
	// Unused are compilers on PATH that were left out, as the environment names NVHPC.
	Unused []compiler.Choice
}

// Result is what was found on one target, which is a Compiler or a Tree.
type Result struct {
	Compiler *compiler.Compiler
	Tree     *compiler.Tree
	// Checked is how many entries could concern it.
	Checked  int
	Findings []diagnose.Finding
	// Repairs are those that fixup has recorded in it.
	Repairs []apply.Record
	// Rejected is set for a compiler that does not take the scope's flags, and so was judged without them.
	Rejected *probe.RejectedError
	// Upstream is set for a GCC, and Replay too under Scope.Against.
	Upstream *fixes.Count
	Replay   *Replay
}

// Path is the target's, as its findings give it.
func (r Result) Path() string {
	if r.Tree != nil {
		return r.Tree.Dir
	}
	return r.Compiler.Path
}

// Findings returns those of every target, worst first.
func (r *Report) Findings() []diagnose.Finding {
	var all []diagnose.Finding
	for _, result := range r.Results {
		all = append(all, result.Findings...)
	}
	slices.SortStableFunc(all, diagnose.WorstFirst)
	return all
}

// SitesToRepair returns the names that are folders of installs, with a GCC in which a repair would cure a finding.
func (r *Report) SitesToRepair() []string {
	return lists.Filter(r.Names, func(name string) bool {
		if !dirs.IsDir(name) {
			return false
		}
		site := dirs.Real(dirs.Absolute(name))
		return slices.ContainsFunc(r.Results, func(result Result) bool {
			return result.isInstalledUnder(site) && result.canBeRepaired()
		})
	})
}

func (r Result) isInstalledUnder(site string) bool {
	cc := r.Compiler
	return cc != nil && cc.Family == registry.GCC && !cc.IsSystem() && cc.Prefix != site && dirs.Holds(site, cc.Prefix)
}

func (r Result) canBeRepaired() bool {
	isRepair := func(remedy diagnose.Remedy) bool {
		return remedy.Action == diagnose.RepairInstall || remedy.Action == diagnose.Rebuild
	}
	return slices.ContainsFunc(r.Findings, func(finding diagnose.Finding) bool {
		return finding.Verdict.Fails() && slices.ContainsFunc(finding.Remedies, isRepair)
	})
}

// Resolve turns compilers, modules, install prefixes, source trees and folders of installs into targets.
// With no names, it takes what a build started here would use.
func (c *Checker) Resolve(ctx context.Context, names []string) (compiler.Targets, error) {
	outline, err := c.outline(Scope{})
	if err != nil {
		return compiler.Targets{}, err
	}
	return c.Finder.Resolve(ctx, names, outline.Trees)
}

// Check examines what names stand for, as [Checker.Resolve] reads them, or else the scope's Database.
func (c *Checker) Check(ctx context.Context, names []string, scope Scope) (*Report, error) {
	scope, err := c.separate(scope)
	if err != nil {
		return nil, err
	}
	outline, err := c.outline(scope)
	if err != nil {
		return nil, err
	}
	targets, tasks, err := c.tasks(ctx, names, outline, scope)
	if err != nil {
		return nil, err
	}
	if len(tasks)+len(targets.Broken) == 0 {
		return nil, compiler.Unknown(targets.Foreign[0])
	}
	if err := scope.Against.require(targets); err != nil {
		return nil, err
	}

	scope.Bugs = scope.asked
	report := &Report{
		Host:     c.host,
		At:       time.Now(),
		Scope:    scope,
		Names:    names,
		Failures: targets.Broken,
		Foreign:  targets.Foreign,
		Unused:   targets.Unused,
	}
	c.performAll(ctx, outline, tasks)
	c.performAll(ctx, outline, withoutRejectedFlags(tasks))
	for _, task := range tasks {
		report.add(task)
	}
	return report, ctx.Err()
}

// task is one target to examine, and what became of it.
type task struct {
	Result
	scope Scope
	lines []line
	err   error
}

func (c *Checker) tasks(
	ctx context.Context, names []string, outline outline, scope Scope,
) (compiler.Targets, []*task, error) {
	if scope.Database != "" {
		return c.tasksOfDatabase(ctx, scope)
	}
	targets, err := c.Finder.Resolve(ctx, names, outline.Trees, scope.Languages...)
	if err != nil {
		return targets, nil, err
	}
	var tasks []*task
	for _, cc := range targets.Compilers {
		planned, err := c.taskUnderFlags(ctx, cc, scope)
		if err != nil {
			return targets, nil, err
		}
		tasks = append(tasks, planned)
	}
	for _, tree := range targets.Trees {
		tasks = append(tasks, &task{Tree: tree, scope: scope})
	}
	return targets, tasks, nil
}

func (r *Report) add(done *task) {
	err := done.err
	if err == nil {
		r.Results = append(r.Results, done.Result)
		return
	}
	if _, rejected := errors.AsType[*probe.RejectedError](err); rejected {
		err = hint.With(err,
			"give the flags of the build that uses this compiler, or name the compiler that they are for")
	}
	r.Failures = append(r.Failures, compiler.Failure{Target: done.Path(), Err: err})
}

// withoutRejectedFlags returns the tasks whose compiler rejects the flags, changed to do without them.
// The user's flags are then for another of the build's compilers, unless none takes them.
func withoutRejectedFlags(tasks []*task) []*task {
	mayBeRight := func(t *task) bool { return t.Compiler != nil && t.err == nil || t.scope.Database != "" }
	if !slices.ContainsFunc(tasks, mayBeRight) {
		return nil
	}
	var again []*task
	for _, task := range tasks {
		if rejected, ok := errors.AsType[*probe.RejectedError](task.err); ok {
			task.Rejected = rejected
			task.lines = nil
			again = append(again, task)
		}
	}
	return again
}

func (c *Checker) performAll(ctx context.Context, outline outline, tasks []*task) {
	parallel.Each(len(tasks), runtime.GOMAXPROCS(0), func(i int) {
		if c.Progress != nil {
			c.Progress(tasks[i].Path(), i+1, len(tasks))
		}
		tasks[i].err = c.perform(ctx, outline, tasks[i])
	})
}

func (c *Checker) perform(ctx context.Context, outline outline, t *task) (err error) {
	dir, realPaths := t.Path(), t.Tree.RealPaths
	if t.Compiler != nil {
		dir, realPaths = t.Compiler.Prefix, t.Compiler.RealPaths
	}
	t.Repairs, err = repairsIn(dir)
	if err != nil {
		return err
	}
	var found examined
	switch {
	case !t.scope.wantsEntries() && t.Compiler == nil:
		return hint.With(errors.New("only a compiler can be checked for a bug that has no written entry"),
			"for a git repository of GCC, use 'fixup upstream'")
	case t.Compiler == nil:
		found, err = c.examineTree(ctx, t.Tree, t.scope)
	case t.scope.wantsEntries():
		found, err = c.examine(ctx, t.Compiler, t.scope, t.lines)
	}
	if err == nil && t.Compiler != nil {
		found.Cases, err = c.addFixes(ctx, t, found.Cases)
	}
	t.Checked = found.Checked
	t.Findings = outline.decide(found.Cases, realPaths)
	return err
}

// repairsIn refuses a folder whose files may be a mixture of before and after a change.
func repairsIn(dir string) ([]apply.Record, error) {
	history, err := apply.ReadHistory(dir)
	switch {
	case err != nil:
		return nil, nil //nolint:nilerr // the verdicts rest on the files, not on fixup's record of them
	case history.Unfinished:
		return nil, hint.With(errors.New("a change to "+dir+" is under way, or was cut short"),
			"'"+shell.Join("fixup", "status", dir)+"' waits for it or rolls it back; then check again")
	}
	return history.Repairs, nil
}
