package remedy

import (
	"context"
	"maps"
	"slices"

	"fixup/apply"
	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/remedy/specs"
	"fixup/internal/sys/dirs"
	"fixup/registry"
)

// install is the job for one installed compiler, in the making.
type install struct {
	*planning
	job      *Job
	compiler *compiler.Compiler
	named    items
	// oneOfMany says that a compiler without the bug is no reason to refuse.
	oneOfMany bool
	history   *apply.History
	before    condition

	repairs []apply.Repair
	// toBuild are the items that only a rebuild can carry out.
	toBuild items
	// proofs are run once the new files are in place.
	proofs []proof
	// specsFile is the specs file with the entries so far, once one needs it.
	specsFile *specs.File
}

func (p *planning) onInstall(ctx context.Context, cc *compiler.Compiler, named items, oneOfMany bool) *Job {
	job := &Job{Target: cc.InstallTarget(), Compiler: cc}
	named = p.fromRepository(named, cc.Version)
	in := &install{planning: p, job: job, compiler: cc, named: named, oneOfMany: oneOfMany}
	job.Err = in.plan(ctx)
	return job
}

func (in *install) plan(ctx context.Context) (err error) {
	in.history, err = in.job.settle(ctx, in.compiler.Prefix)
	if err == nil && len(in.job.Recovered) > 0 {
		in.compiler, err = in.identify(ctx)
	}
	if err == nil && len(in.named) > 0 {
		in.before, err = in.examine(ctx, in.compiler)
	}
	if err != nil {
		return err
	}
	for _, item := range in.named {
		switch {
		case item.entry != nil:
			err = in.addEntry(ctx, in.before.findings[item.entry.ID])
		case item.bug != nil:
			err = in.addBug(item.bug)
		default:
			err = in.addPatch(item.patch)
		}
		if err != nil {
			return err
		}
	}
	if len(in.toBuild) > 0 {
		in.job.afterBuild = in.build
		if in.job.Build, err = in.planSwap(ctx); err != nil {
			return in.withOtherRemedies(err)
		}
	}
	return in.makePlan(ctx)
}

// addEntry adds the remedy for one finding. Each kind of remedy has its case here.
func (in *install) addEntry(ctx context.Context, finding diagnose.Finding) error {
	entry := finding.Entry
	remedy, action := in.remedyFor(finding)
	refuse := func(why Why) error { return &Refusal{Why: why, Finding: finding, Specs: in.request.Specs} }
	switch {
	case !in.needs(finding, action) && (in.oneOfMany || in.canRepairAny(entry)):
		in.job.leave(finding, in.history)
		return nil
	case !in.request.MayBuild && !in.request.Specs && hasOnlyRebuild(finding):
		return in.needsRebuild(finding)
	case remedy == nil:
		return refuse(NoRemedy)
	case action == diagnose.Rebuild && len(entry.Probes) == 0:
		// It can be proven only to do no harm, so --all passes it over, and it counts as no cure.
	case !isProvable(finding, remedy):
		return refuse(Unprovable)
	default:
		in.job.Cures = append(in.job.Cures, entry.ID)
	}
	switch {
	case action == diagnose.Rebuild:
		in.toBuild = append(in.toBuild, item{entry: entry})
		return nil
	case action == diagnose.Override:
		return in.addSpecs(ctx, finding, remedy)
	case remedy.Kind == registry.HeadersRemedy:
		return in.addFixedHeaders(ctx, entry)
	default:
		return in.addHeaderPatch(ctx, entry, remedy)
	}
}

// needs reports whether there is anything for an action to do. Flags that hide a bug leave a cure still worth having.
func (in *install) needs(finding diagnose.Finding, action diagnose.Action) bool {
	if finding.Entry.Inspect == registry.FixedHeadersStale && check.FixedHeadersMadeFrom(in.compiler) != "" {
		return true
	}
	if action == diagnose.Override {
		return finding.Verdict.Fails()
	}
	return finding.Present != diagnose.Clear
}

// actions are those that the request allows on an install, best first.
func (p *planning) actions() []diagnose.Action {
	switch {
	case p.request.Specs && p.request.All:
		return []diagnose.Action{diagnose.RepairInstall, diagnose.Override}
	case p.request.Specs:
		return []diagnose.Action{diagnose.Override}
	case p.request.MayBuild:
		return []diagnose.Action{diagnose.RepairInstall, diagnose.Rebuild}
	}
	return []diagnose.Action{diagnose.RepairInstall}
}

// remedyFor returns the best remedy that the request allows on the finding's compiler, or nil.
func (p *planning) remedyFor(finding diagnose.Finding) (*registry.Remedy, diagnose.Action) {
	for _, action := range p.actions() {
		remedy := firstFitting(finding, action)
		if remedy == nil {
			continue
		}
		// Unless the entry is named, flags must cure all of it, at no risk, and fit in a specs file.
		unasked := p.request.All && action == diagnose.Override
		if !unasked || remedy.OptIn == "" && !remedy.Partial() && specs.CanHold(remedy) {
			return remedy, action
		}
	}
	return nil, ""
}

func firstFitting(finding diagnose.Finding, action diagnose.Action) *registry.Remedy {
	cc := finding.Compiler
	for _, remedy := range finding.Entry.Remedies {
		fits := cc.Family == registry.GCC && remedy.Fits(cc.Family, cc.Version)
		if fits && diagnose.ActionOf(finding.Entry, remedy) == action {
			return remedy
		}
	}
	return nil
}

func hasOnlyRebuild(finding diagnose.Finding) bool {
	return firstFitting(finding, diagnose.RepairInstall) == nil && firstFitting(finding, diagnose.Rebuild) != nil
}

// canRepairAny reports whether the request makes sense for some install, if not for this one.
func (p *planning) canRepairAny(entry *registry.Entry) bool {
	return slices.ContainsFunc(entry.Remedies, func(remedy *registry.Remedy) bool {
		return slices.Contains(p.actions(), diagnose.ActionOf(entry, remedy))
	})
}

// isProvable is false for a bug that does not show here. New fixed headers are inspected, so they need no probe.
func isProvable(finding diagnose.Finding, remedy *registry.Remedy) bool {
	return finding.Present != diagnose.Suspected || remedy.Kind == registry.HeadersRemedy
}

func (in *install) makePlan(ctx context.Context) (err error) {
	for i := range in.repairs {
		in.repairs[i].Stamps = driversIn(in.compiler)
	}
	in.job.plan, err = apply.NewPlan(ctx, in.compiler.Prefix, in.repairs...)
	if err != nil || !in.job.plan.Changes() {
		return err
	}
	in.job.plan.Verify = in.verify
	return in.sampleBefore(ctx)
}

// driversIn lists the programs by which ccache tells one compiler from another, relative to the prefix.
func driversIn(cc *compiler.Compiler) []string {
	var paths []string
	for _, driver := range slices.Sorted(maps.Values(cc.Drivers)) {
		if path, ok := dirs.Inside(cc.Prefix, driver); ok {
			paths = append(paths, path)
		}
	}
	return paths
}
