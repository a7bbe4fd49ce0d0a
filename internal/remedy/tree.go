package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fixup/apply"
	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// onTree plans the patching of a source tree.
func (p *planning) onTree(ctx context.Context, tree *compiler.Tree, named items) *Job {
	job := &Job{Target: tree.Dir, Tree: tree}
	job.Err = p.planTree(ctx, job, named)
	return job
}

func (p *planning) planTree(ctx context.Context, job *Job, named items) error {
	tree := job.Tree
	if p.request.Specs {
		err := fmt.Errorf("%s is a source tree, and --specs is for an installed GCC", tree.Dir)
		return hint.With(err, "leave --specs out to patch it")
	}
	history, err := job.settle(ctx, tree.Dir)
	if err != nil {
		return err
	}
	if p.request.All {
		named, job.Remaining, err = p.needsOfTree(ctx, tree)
	} else {
		job.Remaining, err = p.relatedBugs(ctx, tree, named)
	}
	if err != nil {
		return err
	}
	var repairs []apply.Repair
	if tree.Kind.Name == registry.GCCTree {
		named = p.fromRepository(named, tree.Version)
	}
	for _, item := range named {
		if item.bug != nil {
			repair, err := p.backportToTree(ctx, item.bug, tree, repairs)
			if err != nil {
				return err
			}
			repairs = append(repairs, repair)
			continue
		}
		if item.entry == nil {
			repairs = append(repairs, item.patch)
			continue
		}
		findings, err := p.fresh.Tree(ctx, tree, check.ScopeOf(item.entry))
		if err != nil {
			return err
		}
		if findings[0].Verdict == diagnose.Clear && len(item.entry.Patches(tree.Kind.Name)) > 0 {
			job.leave(findings[0], history)
			continue
		}
		repair, err := p.choosePatch(ctx, job, findings[0], repairs)
		if err != nil {
			return err
		}
		repairs = append(repairs, repair)
	}
	job.plan, err = apply.NewPlan(ctx, tree.Dir, repairs...)
	return err
}

// needsOfTree sorts what check finds in a tree into the entries whose patch is seen to apply, and the rest.
func (p *planning) needsOfTree(ctx context.Context, tree *compiler.Tree) (items, []diagnose.Finding, error) {
	findings, err := p.usual.Tree(ctx, tree, check.Scope{})
	var needed items
	var rest []diagnose.Finding
	for _, finding := range failing(findings) {
		if finding.Verdict == diagnose.Affected && len(diagnose.PatchesFor(finding.Entry, tree)) > 0 {
			needed = append(needed, item{entry: finding.Entry})
		} else {
			rest = append(rest, finding)
		}
	}
	return needed, rest, err
}

// relatedBugs returns the bugs in the tree that are easily taken for the named ones, and were not named.
func (p *planning) relatedBugs(ctx context.Context, tree *compiler.Tree, named items) ([]diagnose.Finding, error) {
	var related []*registry.Entry
	for _, entry := range named.entries() {
		for _, id := range entry.Related {
			if !named.has(id) {
				related = append(related, p.known.Find(string(id)))
			}
		}
	}
	if len(related) == 0 {
		return nil, nil
	}
	findings, err := p.fresh.Tree(ctx, tree, check.ScopeOf(related...))
	isUnseen := func(finding diagnose.Finding) bool { return finding.Verdict != diagnose.Affected }
	return slices.DeleteFunc(findings, isUnseen), err
}

// choosePatch returns the first of the entry's patch remedies that can be had and applies after the earlier repairs.
func (p *planning) choosePatch(
	ctx context.Context, job *Job, finding diagnose.Finding, earlier []apply.Repair,
) (apply.Repair, error) {
	entry, tree := finding.Entry, job.Tree
	remedies := diagnose.PatchesFor(entry, tree)
	if len(remedies) == 0 {
		return apply.Repair{}, &Refusal{Why: NoPatch, Finding: finding, Lookalikes: p.lookalikes(entry, tree)}
	}
	var conflict, unavailable error
	for _, remedy := range remedies {
		repair, err := p.load(ctx, entry, remedy, tree.Version)
		if err != nil {
			unavailable = err
			job.PassedOver = append(job.PassedOver, PassedOver{Remedy: remedy, Err: err})
			continue
		}
		_, conflict = apply.NewPlan(ctx, tree.Dir, append(slices.Clone(earlier), repair)...)
		if conflict == nil {
			return repair, nil
		}
		job.PassedOver = append(job.PassedOver, PassedOver{Remedy: remedy, Err: conflict})
	}
	return apply.Repair{}, errors.Join(ctx.Err(), cmp.Or(conflict, unavailable))
}

func (p *planning) lookalikes(entry *registry.Entry, tree *compiler.Tree) []Lookalike {
	var found []Lookalike
	for _, id := range entry.Related {
		if len(diagnose.PatchesFor(p.known.Find(string(id)), tree)) > 0 {
			found = append(found, Lookalike{ID: id, Tree: tree})
		}
	}
	return found
}
