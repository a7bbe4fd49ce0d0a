// Package probe builds and runs the registry's reproducers on a real compiler.
package probe

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"fixup/internal/compiler"
	"fixup/internal/evidence/host"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// maxParallel keeps a check polite on a login node with hundreds of cores.
const maxParallel = 16

// Runner shares the machine's cores among all the probes of one command.
type Runner struct {
	host    host.Host
	timeout time.Duration
	slots   chan struct{}
}

// NewRunner limits each step of each probe to timeout; zero means the default.
func NewRunner(machine host.Host, timeout time.Duration) *Runner {
	return &Runner{
		host:    machine,
		timeout: cmp.Or(timeout, compiler.DefaultTimeout),
		slots:   make(chan struct{}, min(runtime.GOMAXPROCS(0), maxParallel)),
	}
}

// Job is a probe under some flags: its own, or others.
type Job struct {
	Probe *registry.Probe
	Flags []string
}

// Jobs returns each probe under its own flags.
func Jobs(probes ...*registry.Probe) []Job {
	return lists.Map(probes, func(probe *registry.Probe) Job { return Job{probe, probe.Flags} })
}

// Run returns an outcome for each job. Jobs that need the same build share it.
// It fails, rather than give outcomes, when the compiler cannot compile the simplest C file.
func (r *Runner) Run(ctx context.Context, cc *compiler.Compiler, jobs []Job) ([]Outcome, error) {
	outcomes := make([]Outcome, len(jobs))
	needed := make([]*trial, len(jobs))
	trials := map[string]*trial{}
	for i, job := range jobs {
		outcomes[i] = r.untried(cc, job.Probe)
		if outcomes[i].Obstacle != NoObstacle {
			continue
		}
		planned, err := newTrial(cc, job)
		if err != nil {
			return nil, err
		}
		key := planned.key()
		trials[key] = cmp.Or(trials[key], planned)
		needed[i] = trials[key]
	}
	if err := r.perform(ctx, cc, trials); err != nil {
		return nil, err
	}
	for i, job := range jobs {
		if needed[i] != nil {
			outcomes[i] = outcomeOf(job.Probe, needed[i])
		}
		outcomes[i].Job = job
	}
	return outcomes, nil
}

// untried returns the outcome of a probe that cannot be tried here. It has no obstacle if the probe can.
func (r *Runner) untried(cc *compiler.Compiler, probe *registry.Probe) Outcome {
	lacks := r.host.Lacks(probe.CPU)
	switch {
	case (probe.Language() == registry.CUDA) != (cc.Family == registry.NVCC):
		return Outcome{Obstacle: OtherLanguage}
	case !probe.Targets(cc.Arch), probe.Mode == registry.Run && cc.Arch != r.host.Arch:
		return Outcome{Obstacle: OtherMachine}
	case probe.Mode == registry.Run && len(lacks) > 0:
		return Outcome{Obstacle: OtherCPU, Lacks: lacks}
	}
	return Outcome{}
}

func (r *Runner) perform(ctx context.Context, cc *compiler.Compiler, trials map[string]*trial) error {
	// Longest first, so that no core waits for a straggler.
	queue := slices.Collect(maps.Values(trials))
	slices.SortFunc(queue, func(a, b *trial) int { return cmp.Compare(b.weight(), a.weight()) })
	control := controlTrial(cc)
	if len(queue) > 0 && cc.Family != registry.NVCC {
		queue = slices.Insert(queue, 0, control)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, trial := range queue {
		select {
		case r.slots <- struct{}{}:
		case <-ctx.Done():
			return cmp.Or(group.Wait(), ctx.Err())
		}
		group.Go(func() error {
			defer func() { <-r.slots }()
			err := trial.perform(ctx, r)
			if err == nil && trial == control && !trial.last.OK() {
				return compiler.Broken(trial.call, trial.last)
			}
			return err
		})
	}
	return group.Wait()
}

// capture runs a compiler, or a program that it built, in a scratch folder and in the compiler's environment.
func (r *Runner) capture(ctx context.Context, cc *compiler.Compiler, dir string, words []string) (proc.Result, error) {
	return proc.Capture(ctx, proc.Command{
		Path:    words[0],
		Args:    words[1:],
		Dir:     dir,
		Env:     slices.Concat(cc.Env, []string{"TMPDIR=" + dir, "CCACHE_DISABLE=1", "GCC_COLORS="}),
		Timeout: r.timeout,
		User:    cc.Owner,
	})
}
