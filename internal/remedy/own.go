package remedy

import (
	"context"
	"errors"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fixed"
	"fixup/internal/remedy/rebuild"
)

// OwnBuild is the plan for programs of the user's own.
type OwnBuild struct {
	Compiler *compiler.Compiler
	// Build is nil if there is no fix to add.
	Build *rebuild.Job
	// Earlier are the programs that the user has already, if any.
	Earlier *fixed.Programs
	// Outdated are the user's programs from before the install changed. Their fixes are not carried over.
	Outdated *fixed.Programs
	// Unneeded are the named entries whose bugs the compiler does not have.
	Unneeded []Unneeded
	// LeftOut are entries that were not named, and whose patches cannot be had or proven here.
	LeftOut []LeftOut
}

// LeftOut is an entry with a patch that a rebuild goes without.
type LeftOut struct {
	Finding diagnose.Finding
	Err     error
}

// Rebuild plans programs of the user's own for the compiler that the request's To names.
// With no names, it takes each entry that the compiler has and that has a patch.
func (p Planner) Rebuild(ctx context.Context, request Request) (*OwnBuild, error) {
	var named items
	var err error
	if len(request.Names) > 0 || request.Series != "" {
		if named, err = p.read(request); err != nil {
			return nil, err
		}
	}
	planning, err := p.start(request)
	if err != nil {
		return nil, err
	}
	plan := &OwnBuild{}
	if plan.Compiler, err = planning.fresh.OneCompiler(ctx, request.To); err != nil {
		return nil, err
	}
	if plan.Earlier, err = fixed.Own(plan.Compiler); err != nil {
		return nil, err
	}
	if plan.Earlier == nil {
		plan.Outdated, _ = fixed.Latest(plan.Compiler) // Own has just read them
	}
	fixes, err := planning.ownFixes(ctx, plan, named)
	if err != nil || len(fixes) == 0 {
		return plan, err
	}
	plan.Build, err = rebuild.PlanOwn(ctx, planning.rebuildRequest(plan.Compiler, fixes))
	return plan, err
}

func (p *planning) ownFixes(ctx context.Context, plan *OwnBuild, named items) ([]rebuild.Fix, error) {
	cc := plan.Compiler
	named = p.fromRepository(named, cc.Version)
	findings, err := p.fresh.Compiler(ctx, cc, check.ScopeOf(named.entries()...))
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return p.everyFix(ctx, plan, findings), ctx.Err()
	}
	byID := diagnose.ByID(findings)
	var fixes []rebuild.Fix
	for _, item := range named {
		if item.bug != nil && plan.Earlier.Has(item.bug.ID()) {
			plan.Unneeded = append(plan.Unneeded, alreadyBuilt(item.bug, cc))
			continue
		}
		if item.entry != nil {
			finding := byID[item.entry.ID]
			if has := plan.Earlier.Has(item.entry.ID); has || finding.Present == diagnose.Clear {
				plan.Unneeded = append(plan.Unneeded, Unneeded{Finding: finding, Applied: has})
				continue
			}
			if err := refuseToBuild(finding, true); err != nil {
				return nil, err
			}
		}
		fix, err := p.fixFor(ctx, cc, item)
		if err != nil {
			return nil, err
		}
		fixes = append(fixes, fix)
	}
	return fixes, nil
}

func (p *planning) everyFix(ctx context.Context, plan *OwnBuild, findings []diagnose.Finding) []rebuild.Fix {
	var fixes []rebuild.Fix
	for _, finding := range findings {
		err := refuseToBuild(finding, false)
		refusal, _ := errors.AsType[*Refusal](err)
		hasNoPatch := refusal != nil && refusal.Why == NoRemedy
		if hasNoPatch || finding.Present == diagnose.Clear || plan.Earlier.Has(finding.Entry.ID) {
			continue
		}
		var fix rebuild.Fix
		if err == nil {
			fix, err = p.fixFor(ctx, plan.Compiler, item{entry: finding.Entry})
		}
		if err != nil {
			plan.LeftOut = append(plan.LeftOut, LeftOut{Finding: finding, Err: err})
			continue
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

// refuseToBuild returns a [*Refusal] if an entry has no patch for its compiler, or if its cure could not be seen.
// One that has no probe at all is built only if it is named.
func refuseToBuild(finding diagnose.Finding, named bool) error {
	switch {
	case len(rebuild.Remedies(finding.Entry, finding.Compiler)) == 0:
		return &Refusal{Why: NoRemedy, Finding: finding}
	case finding.Present == diagnose.Suspected && (!named || len(finding.Entry.Probes) > 0):
		return &Refusal{Why: Unprovable, Finding: finding}
	}
	return nil
}
