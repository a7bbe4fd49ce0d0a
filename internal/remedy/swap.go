package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fixed"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/remedy/rebuild/origin"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// planSwap is cheap, and makes every refusal that can be made before the build.
func (in *install) planSwap(ctx context.Context) (*rebuild.Job, error) {
	cc := in.compiler
	if cc.IsSystem() {
		err := fmt.Errorf("%s belongs to the system's package manager, so its programs are never replaced", cc.Path)
		command := slices.Concat([]string{"fixup", "rebuild"}, in.request.Names, []string{"--for", cc.Path})
		return nil, hint.With(err, "keep rebuilt ones in a folder of your own: "+shell.Join(command...))
	}
	var fixes []rebuild.Fix
	for _, item := range in.toBuild {
		fix, err := in.fixFor(ctx, cc, item)
		if err != nil {
			return nil, err
		}
		fixes = append(fixes, fix)
		if item.entry != nil {
			in.proofs = append(in.proofs, cured(item.entry))
		}
	}
	return rebuild.PlanSwap(ctx, in.rebuildRequest(cc, fixes))
}

// withOtherRemedies adds to the reason why there can be no swap. With no source named, the user may not have meant
// to build at all.
func (in *install) withOtherRemedies(err error) error {
	entries := in.toBuild.entries()
	if len(entries) == 0 || in.request.Rebuild.Source != "" {
		return err
	}
	return errors.Join(in.needsRebuild(in.before.findings[entries[0].ID]), err)
}

// needsRebuild is the refusal to start a long build, with what the command that does start one must say.
func (in *install) needsRebuild(finding diagnose.Finding) *Refusal {
	_, noRecord := origin.RecordedPatches(finding.Compiler)
	earlier, _ := fixed.Installed(finding.Compiler) // the build will say if it cannot be read
	refusal := &Refusal{
		Why:       NeedsRebuild,
		Finding:   finding,
		Names:     in.request.Names,
		Source:    origin.FindSource(finding.Compiler),
		HasRecord: noRecord == nil || earlier != nil,
		Packaged:  origin.PackageOf(finding.Compiler),
	}
	if len(refusal.Names) == 0 {
		for _, item := range in.named {
			refusal.Names = append(refusal.Names, string(item.id()))
		}
	}
	return refusal
}

// build runs the rebuild, and adds its programs to the plan.
func (in *install) build(ctx context.Context) error {
	repair, err := in.job.Build.Swap(ctx)
	if err != nil {
		return err
	}
	in.repairs = append(in.repairs, repair)
	return in.makePlan(ctx)
}

func (p *planning) fixFor(ctx context.Context, cc *compiler.Compiler, item item) (rebuild.Fix, error) {
	switch {
	case item.bug != nil:
		return p.backportFix(ctx, item.bug, cc)
	case item.entry != nil:
		return p.entryFix(ctx, item.entry, cc)
	case p.request.Refresh:
		err := fmt.Errorf("%s goes into a rebuild, which does not refresh patches", item.patch.Name)
		return rebuild.Fix{}, hint.With(err, "leave --refresh out, or give a tree of GCC's source with --to")
	}
	return rebuild.PatchFix(item.patch), nil
}

// fixKey is an entry, and the path of the compiler that its patch was chosen for.
type fixKey struct {
	id       registry.ID
	compiler string
}

// entryFix gets an entry's patches once for each compiler.
func (p *planning) entryFix(ctx context.Context, entry *registry.Entry, cc *compiler.Compiler) (rebuild.Fix, error) {
	key := fixKey{entry.ID, cc.Path}
	if fix, ok := p.fixes[key]; ok {
		return fix, nil
	}
	p.progress(Step{Stage: Fetching, Subject: string(entry.ID)})
	fix, err := rebuild.EntryFix(ctx, entry, cc)
	if err == nil {
		p.fixes[key] = fix
	}
	return fix, err
}

func (p *planning) rebuildRequest(cc *compiler.Compiler, fixes []rebuild.Fix) rebuild.Request {
	return rebuild.Request{
		Compiler: cc,
		Fixes:    fixes,
		Entries:  p.known.Entries,
		Runner:   p.fresh.Runner,
		Options:  p.request.Rebuild,
	}
}
