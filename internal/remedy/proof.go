package remedy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/registry"
)

// condition is how a compiler stands, before or after a repair.
type condition struct {
	compiler *compiler.Compiler
	findings map[registry.ID]diagnose.Finding
	samples  samples
}

// samples maps each sample of ordinary code to the compiler's error, or to "" if it compiled.
type samples = map[string]string

// proof fails unless a repair did what it is for.
type proof func(ctx context.Context, after condition) error

// cured proves that an entry's probes, or its inspection, no longer show the bug.
func cured(entry *registry.Entry) proof {
	return func(_ context.Context, after condition) error {
		if finding := after.findings[entry.ID]; finding.Present != diagnose.Clear {
			return &Refusal{Why: NotCured, Finding: finding}
		}
		return nil
	}
}

// identify asks the compiler afresh what it is, since a repair may have changed that.
func (in *install) identify(ctx context.Context) (*compiler.Compiler, error) {
	cc := in.compiler
	return in.fresh.Finder.Within(cc).Identify(ctx, append([]string{cc.Path}, cc.Args...)...)
}

// examine looks at the named entries, and at every other that a change to the headers could bring in.
func (in *install) examine(ctx context.Context, cc *compiler.Compiler) (condition, error) {
	entries := in.named.entries()
	for _, entry := range in.known.Entries {
		if inHeaders(entry) && !in.named.has(entry.ID) {
			entries = append(entries, entry)
		}
	}
	findings, err := in.fresh.Compiler(ctx, cc, check.ScopeOf(entries...))
	return condition{compiler: cc, findings: diagnose.ByID(findings)}, err
}

func inHeaders(entry *registry.Entry) bool {
	return slices.ContainsFunc(entry.Remedies, func(remedy *registry.Remedy) bool {
		return diagnose.ActionOf(entry, remedy) == diagnose.RepairInstall
	})
}

// sampleBefore notes what ordinary code compiles today. Only an install that will change needs it.
func (in *install) sampleBefore(ctx context.Context) (err error) {
	if in.before.samples == nil {
		in.before.samples, err = in.fresh.Runner.Everyday(ctx, in.compiler, nil)
	}
	return err
}

// noWorse fails if ordinary code that compiled no longer does, or if none does.
func noWorse(before, after samples) error {
	anyCompiles := slices.Contains(slices.Collect(maps.Values(after)), "")
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != "" && (before[name] == "" || !anyCompiles) {
			return fmt.Errorf("ordinary code (%s) would not compile: %s", name, after[name])
		}
	}
	return nil
}

// verify runs inside the transaction, with the new files in place. Its error rolls them back.
func (in *install) verify(ctx context.Context) error {
	in.progress(Step{Stage: Proving, Subject: in.compiler.Path})
	cc, err := in.identify(ctx)
	if err != nil {
		return err
	}
	after, err := in.examine(ctx, cc)
	if err != nil {
		return err
	}
	for _, proof := range in.proofs {
		if err := proof(ctx, after); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(after.findings)) {
		finding := after.findings[id]
		if finding.Present == diagnose.Affected && in.before.findings[id].Present == diagnose.Clear {
			return &Refusal{Why: BroughtIn, Finding: finding}
		}
	}
	after.samples, err = in.fresh.Runner.Everyday(ctx, cc, nil)
	if err != nil {
		return err
	}
	return noWorse(in.before.samples, after.samples)
}
