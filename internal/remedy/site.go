package remedy

import (
	"context"
	"fmt"
	"path/filepath"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// onInstalls plans for the compiler that to names, or for each GCC under it.
func (p *planning) onInstalls(ctx context.Context, to string, named items) (*Batch, error) {
	p.progress(Step{Stage: Searching, Subject: to})
	targets, err := p.fresh.Resolve(ctx, []string{to})
	if err != nil {
		return nil, err
	}
	compilers := toRepair(targets)
	site := len(compilers)+len(targets.Broken) > 1
	if len(compilers) == 1 && targets.Scanned && dirs.IsDir(to) && !isOwnFolder(to, compilers[0]) {
		site = true
	}
	batch := &Batch{Several: site || p.request.All}
	for _, broken := range targets.Broken {
		batch.Jobs = append(batch.Jobs, &Job{Target: broken.Target, Err: broken.Err})
	}
	for _, cc := range compilers {
		p.progress(Step{Stage: Examining, Subject: cc.Path})
		var jobs []*Job
		if p.request.All {
			jobs = p.everyRepair(ctx, cc)
		} else {
			jobs = []*Job{p.onInstall(ctx, cc, named, site)}
		}
		for _, job := range jobs {
			if job.Changes() {
				job.Err = p.mayChange(job, site)
			}
		}
		batch.Jobs = append(batch.Jobs, jobs...)
	}
	if !batch.Several {
		return single(batch.Jobs[0])
	}
	return batch, ctx.Err()
}

// toRepair leaves out the compilers that only came along: nvcc's host, or other families among a folder's GCCs.
func toRepair(targets compiler.Targets) []*compiler.Compiler {
	all := targets.Compilers
	if !targets.Scanned {
		return all[:min(1, len(all))]
	}
	gccs := lists.Filter(all, func(cc *compiler.Compiler) bool { return cc.Family == registry.GCC })
	if len(gccs) == 0 {
		return all
	}
	return gccs
}

// everyRepair plans all that an install needs. The rebuild is a job of its own,
// so that a missing source or a failed build does not hold back the quick repairs.
func (p *planning) everyRepair(ctx context.Context, cc *compiler.Compiler) []*Job {
	opening := &Job{Target: cc.InstallTarget()}
	var findings []diagnose.Finding
	_, opening.Err = opening.settle(ctx, cc.Prefix)
	if opening.Err == nil {
		findings, opening.Err = p.usual.Compiler(ctx, cc, check.Scope{})
	}
	if opening.Err != nil {
		return []*Job{opening}
	}
	var quick, slow items
	var remaining []diagnose.Finding
	var unavailable []PassedOver
	for _, finding := range failing(findings) {
		needed := item{entry: finding.Entry}
		remedy, action := p.remedyFor(finding)
		switch {
		case remedy == nil || !isProvable(finding, remedy):
			remaining = append(remaining, finding)
		case action != diagnose.Rebuild:
			quick = append(quick, needed)
		default:
			// One patch that cannot be had must not hold back the other fixes.
			if _, err := p.fixFor(ctx, cc, needed); err != nil {
				remaining = append(remaining, finding)
				unavailable = append(unavailable, PassedOver{Remedy: remedy, Err: err})
				continue
			}
			slow = append(slow, needed)
		}
	}
	for _, finding := range findings {
		if _, action := p.remedyFor(finding); action == diagnose.Rebuild && finding.Verdict == diagnose.Mitigated {
			remaining = append(remaining, finding)
		}
	}
	jobs := []*Job{p.onInstall(ctx, cc, quick, true)}
	jobs[0].Recovered = opening.Recovered
	if len(slow) > 0 {
		rebuild := p.onInstall(ctx, cc, slow, true)
		rebuild.Err = hint.With(rebuild.Err, "to use flags in place of every rebuild, add --specs")
		jobs = append(jobs, rebuild)
	}
	jobs[0].Remaining = remaining
	jobs[0].PassedOver = unavailable
	return jobs
}

// mayChange refuses a compiler that the user did not name, and one that this user cannot change.
func (p *planning) mayChange(job *Job, site bool) error {
	cc := job.Compiler
	onlyLinked := site && !isOwnFolder(filepath.Dir(cc.Path), cc)
	unnamedSystem := cc.IsSystem() && (site || p.request.To == "")
	if onlyLinked || unnamedSystem {
		err := fmt.Errorf("%s leads to the compiler in %s, which is changed only when it is named", cc.Path, cc.Prefix)
		return hint.With(err, "to repair it, give "+job.Target+" with --to")
	}
	// A site's plan shows who is refused before it asks. A lone install hears it from the commit, not in a dry run.
	if site && job.plan.Changes() {
		return job.plan.Permitted()
	}
	return nil
}

// isOwnFolder reports whether dir is the compiler's prefix or its bin folder.
func isOwnFolder(dir string, cc *compiler.Compiler) bool {
	return dirs.Same(dir, cc.Prefix) || dirs.Same(dir, filepath.Join(cc.Prefix, "bin"))
}
