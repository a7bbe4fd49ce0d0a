package replay

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/registry"
)

// Replay is one source's tests, to be run on one compiler.
type Replay struct {
	Source   *Source
	Compiler *Runner
	// References have the fixes. If there are any, a test fails only if it passes on one of them.
	References []*Runner
	// Languages are those whose tests are run; none stands for all.
	Languages []registry.Language
	// FirstRunOnly tries each test under the one set of options that is likeliest to show a bug.
	FirstRunOnly bool
	// Workers is how many tests run at once; zero stands for one on each processor.
	Workers int
	// Progress, if set, is called from many goroutines as tests end.
	Progress func(done, total int)
}

// task is one test in one language. Fixes that share a test share its task.
type task struct {
	test     string
	language registry.Language
}

// Run returns a result for each fix, in their order. A failing test is no error.
func (r Replay) Run(ctx context.Context, fixes []Fix) ([]Result, error) {
	results := make([]Result, len(fixes))
	var tasks []task
	// wanted says which results wait for each task.
	wanted := map[task][]*Result{}
	for i, fix := range fixes {
		results[i].Fix = fix
		for _, t := range r.tasksOf(fix) {
			if wanted[t] == nil {
				tasks = append(tasks, t)
			}
			wanted[t] = append(wanted[t], &results[i])
		}
	}
	trials := make([][]Trial, len(tasks))
	var done atomic.Int64
	err := parallel.Do(len(tasks), cmp.Or(r.Workers, runtime.GOMAXPROCS(0)), func(i int) error {
		for _, result := range wanted[tasks[i]] {
			trial, err := r.try(ctx, result.Fix, tasks[i])
			if err != nil {
				return err
			}
			trials[i] = append(trials[i], trial)
		}
		if r.Progress != nil {
			r.Progress(int(done.Add(1)), len(tasks))
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for i, t := range tasks {
		for j, result := range wanted[t] {
			result.Trials = append(result.Trials, trials[i][j])
		}
	}
	return results, nil
}

func (r Replay) tree() fs.FS { return os.DirFS(r.Source.Dir) }

// tasksOf leaves out the tests that have since been moved or removed.
func (r Replay) tasksOf(fix Fix) []task {
	var names []string
	for _, name := range fix.Tests {
		if _, err := fs.Stat(r.tree(), name); err == nil || dejagnu.IsForOtherBackEnd(name) {
			names = append(names, dejagnu.Main(r.tree(), name))
		}
	}
	slices.Sort(names)
	var tasks []task
	for _, name := range slices.Compact(names) {
		for _, language := range dejagnu.Languages(name) {
			tasks = append(tasks, task{name, language})
		}
	}
	return tasks
}

// try runs a test under each set of options, until one fails.
func (r Replay) try(ctx context.Context, fix Fix, t task) (Trial, error) {
	trial := Trial{Test: t.test, Language: t.language}
	isChosen := len(r.Languages) == 0 || slices.Contains(r.Languages, t.language)
	if !isChosen || r.Compiler.works[t.language] == nil {
		return trial.notTried(OtherLanguage, ""), nil
	}
	lacksLanguage := func(reference *Runner) bool { return reference.works[t.language] == nil }
	r.References = lists.Without(r.References, lacksLanguage)
	test, err := dejagnu.Read(r.tree(), t.test, t.language, major(r.Source.Version))
	var jobs []dejagnu.Job
	if err == nil {
		jobs, err = test.Jobs(r.Compiler.target)
	}
	switch {
	case errors.Is(err, dejagnu.ErrOtherTarget):
		return trial.notTried(OtherTarget, err.Error()), nil
	case errors.Is(err, dejagnu.ErrOtherCPU):
		return trial.notTried(CannotRun, err.Error()), nil
	case err != nil:
		return trial.notTried(Unreadable, err.Error()), nil
	}
	overall := trial
	overall.Outcome = Passed
	for _, job := range r.worthRunning(fix, jobs) {
		one, err := attempt{Replay: r, fix: fix, test: test, trial: trial}.run(ctx, job)
		if err != nil || one.Outcome == Failed || one.Reason == Disturbed {
			return one, err
		}
		if one.rank() < overall.rank() && !job.Extra {
			overall = one
		}
	}
	return overall, nil
}

func (t Trial) notTried(reason Reason, detail string) Trial {
	return Trial{Test: t.Test, Language: t.Language, Reason: reason, Detail: detail}
}

// worthRunning leaves out the jobs that cannot be expected to show more than the others.
func (r Replay) worthRunning(fix Fix, jobs []dejagnu.Job) []dejagnu.Job {
	if r.FirstRunOnly {
		return jobs[:1]
	}
	cc := r.Compiler.Compiler
	canVouch := len(r.References) > 0 || fix.Known != nil && fix.Known.KindOn(cc.Version, cc.Arch) != ""
	first := jobs[0].Set
	return slices.DeleteFunc(jobs, func(job dejagnu.Job) bool {
		isOtherLevel := job.Set != first && job.Set != dejagnu.Unoptimised && strings.HasPrefix(string(job.Set), "-O")
		if job.Extra {
			return !canVouch
		}
		return isOtherLevel && fix.inFrontEnd()
	})
}
