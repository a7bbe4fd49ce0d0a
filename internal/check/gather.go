package check

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/headers"
	"fixup/internal/evidence/probe"
	"fixup/internal/fixed"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// gathering is one look at one compiler.
type gathering struct {
	*Checker
	known *registry.Registry
	cc    *compiler.Compiler
	scope Scope

	// headers and files are what the facts depend on. transient is set if they depend on luck too.
	headers, files []string
	transient      bool
}

// gather returns the facts on each entry in scope. Each step is taken only for the entries that the last left open.
func (g *gathering) gather(ctx context.Context, lines []line) ([]Case, error) {
	builds, err := g.ask(ctx, lines)
	if err != nil {
		return nil, err
	}
	cases, err := g.choose(builds)
	if err != nil {
		return nil, err
	}
	var open []*Case
	for i, one := range cases {
		if g.concerns(one.Entry) {
			open = append(open, &cases[i])
		}
	}
	if err := g.probeAndInspect(ctx, open); err != nil {
		return nil, err
	}
	if err := g.probeBare(ctx, open); err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(one *Case) bool { return one.decide().Present == diagnose.Clear })
	if err := g.trySiteRemedies(ctx, open); err != nil {
		return nil, err
	}
	if err := g.probeBuilds(ctx, open, builds); err != nil {
		return nil, err
	}
	// A failure that left the verdict open may have a cause that no file here shows.
	g.transient = g.transient || slices.ContainsFunc(open, (*Case).unexplained)
	return cases, ctx.Err()
}

// decide returns the finding on the facts so far.
func (one *Case) decide() diagnose.Finding { return diagnose.Decide(one.Entry, one.Facts) }

func (one *Case) unexplained() bool {
	failed := slices.ContainsFunc(one.Facts.Probes, func(outcome probe.Outcome) bool { return outcome.Failed })
	return (failed || one.Entry.Inspect != "") && one.decide().Present == diagnose.Suspected
}

// languages are those whose bugs count. The host's C++ compiler builds its part of every CUDA file.
func (g *gathering) languages() []registry.Language {
	if slices.Contains(g.scope.Languages, registry.CUDA) {
		return append(slices.Clone(g.scope.Languages), registry.CXX)
	}
	return g.scope.Languages
}

func (g *gathering) concerns(entry *registry.Entry) bool {
	return diagnose.Exclusion(entry, g.cc, g.languages()...) == ""
}

// choose starts a case for each entry that is named or, if none is, that the scope takes in.
func (g *gathering) choose(builds []build) ([]Case, error) {
	entries, err := g.scope.named(g.known)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		entries = lists.Without(g.known.Entries, func(entry *registry.Entry) bool {
			return !g.concerns(entry) || !g.scope.All && g.quiet(entry) && !triggers(builds, entry)
		})
	}
	var rebuilt *fixed.Programs
	if !g.forRepair {
		rebuilt, _ = fixed.Installed(g.cc) // a record that cannot be read clears nothing
	}
	own := probe.Settings{Family: g.cc.Family, Flags: g.cc.Implied}
	cases := make([]Case, len(entries))
	for i, entry := range entries {
		cases[i] = Case{Entry: entry, Facts: diagnose.Facts{
			Compiler:  g.cc,
			Languages: g.languages(),
			Rebuilt:   rebuilt.Has(entry.ID),
			BuiltIn:   g.inForce(entry, own),
		}}
	}
	return cases, nil
}

// quiet adds the mismatches with run-time libraries where this is not how the compiler's programs run:
// for a cross compiler, and for a module that is not loaded.
func (g *gathering) quiet(entry *registry.Entry) bool {
	return entry.Quiet() || entry.AboutRuntime() && (g.cc.Arch != g.host.Arch || g.cc.IsUnloadedModule())
}

func (g *gathering) probeAndInspect(ctx context.Context, cases []*Case) error {
	group, ctx := errgroup.WithContext(ctx)
	var probes batch
	for _, one := range cases {
		for _, written := range one.Entry.Probes {
			if written.Targets(g.cc.Arch) {
				probes.add(&one.Facts.Probes, probe.Job{Probe: written, Flags: written.Flags})
			}
		}
		if one.Entry.Inspect != "" {
			group.Go(func() error {
				one.Facts.Headers = g.inspect(ctx, one.Entry.Inspect)
				return nil
			})
		}
	}
	var outcomes []probe.Outcome
	group.Go(func() (err error) {
		outcomes, err = g.run(ctx, probes, g.Runner.Run)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for _, one := range cases {
		if one.Facts.Headers != nil {
			g.files = append(g.files, one.Facts.Headers.Files...)
			one.Facts.Headers.Files = nil
		}
	}
	return g.brokenNVCC(outcomes)
}

// probeBare probes again without the flags that the compiler adds, where they may be why a probe is silent.
func (g *gathering) probeBare(ctx context.Context, cases []*Case) error {
	var probes batch
	for _, one := range cases {
		silent := slices.ContainsFunc(one.Facts.Probes, func(o probe.Outcome) bool { return o.State == probe.Silent })
		if !silent || !diagnose.MayHide(one.Entry, g.cc) || one.decide().Present != diagnose.Suspected {
			continue
		}
		for _, outcome := range one.Facts.Probes {
			probes.add(&one.Facts.Bare, outcome.Job)
		}
	}
	// A compiler that works only through its script leaves those bugs suspected.
	if _, err := g.run(ctx, probes, g.Runner.RunBare); err != nil {
		g.transient = true
	}
	return ctx.Err()
}

// trySiteRemedies runs each probe that fired again, under each flags remedy that a site wrote for it.
func (g *gathering) trySiteRemedies(ctx context.Context, cases []*Case) error {
	var asItIs, bare batch
	for _, one := range cases {
		for _, remedy := range diagnose.FlagsFor(one.Entry, g.cc) {
			if remedy.Layer == registry.BuiltIn {
				continue
			}
			trial := &diagnose.Trial{Remedy: remedy.Name}
			one.Facts.Trials = append(one.Facts.Trials, trial)
			asItIs.add(&trial.Probes, g.jobsUnder(remedy, one.Facts.Probes)...)
			bare.add(&trial.Probes, g.jobsUnder(remedy, one.Facts.Bare)...)
		}
	}
	if _, err := g.run(ctx, asItIs, g.Runner.Run); err != nil {
		return err
	}
	_, err := g.run(ctx, bare, g.Runner.RunBare)
	return err
}

func (g *gathering) jobsUnder(remedy *registry.Remedy, outcomes []probe.Outcome) []probe.Job {
	var jobs []probe.Job
	for _, outcome := range outcomes {
		if outcome.State == probe.Fired && remedy.Claims(outcome.Probe) {
			line := compiler.Parse(g.cc.Family, outcome.Flags).Rewrite(remedy.Override)
			jobs = append(jobs, probe.Job{Probe: outcome.Probe, Flags: line.Args.Words()})
		}
	}
	return jobs
}

// batch is probes that run side by side, each with the list that its outcome joins.
type batch struct {
	jobs  []probe.Job
	lists []*[]probe.Outcome
}

func (b *batch) add(list *[]probe.Outcome, jobs ...probe.Job) {
	for _, job := range jobs {
		b.jobs = append(b.jobs, job)
		b.lists = append(b.lists, list)
	}
}

// runFunc is a Runner's Run or RunBare.
type runFunc func(context.Context, *compiler.Compiler, []probe.Job) ([]probe.Outcome, error)

// run carries out a batch, and also returns its outcomes in full.
// CUDA probes of a host compiler go to the nvcc on PATH, if there is one.
func (g *gathering) run(ctx context.Context, all batch, run runFunc) ([]probe.Outcome, error) {
	var own, cuda batch
	for i, job := range all.jobs {
		if job.Probe.Language() == registry.CUDA && g.cc.Family != registry.NVCC {
			cuda.add(all.lists[i], job)
		} else {
			own.add(all.lists[i], job)
		}
	}
	var ownOutcomes, cudaOutcomes []probe.Outcome
	group, ctx := errgroup.WithContext(ctx)
	if len(own.jobs) > 0 {
		group.Go(func() (err error) {
			ownOutcomes, err = run(ctx, g.cc, own.jobs)
			return err
		})
	}
	if len(cuda.jobs) > 0 {
		if nvcc := g.Finder.Within(g.cc).NVCCWith(ctx, g.cc); nvcc != nil {
			g.files = append(g.files, nvcc.Files...)
			group.Go(func() (err error) {
				cudaOutcomes, err = run(ctx, nvcc, cuda.jobs)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	g.record(own, ownOutcomes)
	g.record(cuda, cudaOutcomes)
	return slices.Concat(ownOutcomes, cudaOutcomes), nil
}

// record keeps each outcome among the facts, less the bulk that no finding needs.
func (g *gathering) record(done batch, outcomes []probe.Outcome) {
	for i, outcome := range outcomes {
		g.headers = append(g.headers, outcome.Headers...)
		g.transient = g.transient || outcome.Transient
		outcome.Headers = nil
		outcome.Output = ""
		*done.lists[i] = append(*done.lists[i], outcome)
	}
}

// brokenNVCC is the error for an nvcc that compiles nothing. That is how most of its known bugs look,
// so it counts only when no entry knows what nvcc printed.
func (g *gathering) brokenNVCC(outcomes []probe.Outcome) error {
	plain := slices.IndexFunc(outcomes, func(o probe.Outcome) bool { return o.Failed && len(o.Flags) == 0 })
	anyTold := slices.ContainsFunc(outcomes, func(o probe.Outcome) bool { return o.State != probe.Inconclusive })
	if g.cc.Family != registry.NVCC || plain < 0 || anyTold {
		return nil
	}
	failure := outcomes[plain]
	for _, entry := range g.known.Entries {
		if slices.ContainsFunc(entry.Probes, func(p *registry.Probe) bool { return probe.Shows(p, failure.Output) }) {
			return nil
		}
	}
	err := fmt.Errorf("%s compiles nothing: it %s: %s", g.cc.Path, failure.Ending, failure.Detail)
	if failure.Transient {
		return hint.With(err, "if the machine is only busy, try again or raise --timeout")
	}
	return hint.With(err, "give what it prints to 'fixup explain -'")
}

func (g *gathering) inspect(ctx context.Context, what registry.Inspection) *headers.Report {
	report := headers.Inspect(ctx, g.cc, what)
	if what == registry.FixedHeadersStale && !g.forRepair {
		report.MadeFrom = FixedHeadersMadeFrom(g.cc)
	}
	return &report
}

// LibcFact is the fact, recorded with regenerated headers, that names the C library that they were made from.
const LibcFact = "made from"

// FixedHeadersMadeFrom names the C library from which fixup made the compiler's fixed headers,
// if that is not this node's. Otherwise it is "".
func FixedHeadersMadeFrom(cc *compiler.Compiler) string {
	history, err := apply.ReadHistory(cc.Prefix)
	if err != nil {
		return ""
	}
	isFolder := func(file apply.FileStatus) bool { return path.Join(cc.Prefix, file.Path) == headers.Dir(cc) }
	for _, repair := range slices.Backward(history.Repairs) {
		libc := repair.Facts[LibcFact]
		if libc == "" || !slices.ContainsFunc(repair.Files, isFolder) {
			continue
		}
		if libc == headers.Libc(cc) {
			return ""
		}
		return libc
	}
	return ""
}
