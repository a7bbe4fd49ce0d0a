package remedy

import (
	"context"
	"fmt"

	"fixup/internal/diagnose"
	"fixup/internal/evidence/probe"
	"fixup/internal/remedy/specs"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// addSpecs adds an entry's flags to the specs file, as a repair that can be reverted alone.
func (in *install) addSpecs(ctx context.Context, finding diagnose.Finding, remedy *registry.Remedy) (err error) {
	entry := finding.Entry
	if in.specsFile == nil {
		in.specsFile, err = specs.Open(ctx, in.compiler)
	}
	if err != nil {
		return err
	}
	if in.specsFile.Has(entry.ID, remedy) {
		in.job.leave(finding, in.history)
		return nil
	}
	repair, err := in.specsFile.Add(entry.ID, remedy)
	if err != nil {
		return err
	}
	how := "add " + remedy.Flags.String() + ", on every line, through the specs file"
	repair.Facts = map[string]string{remedyFact: how}
	in.repairs = append(in.repairs, repair)
	in.job.Specs = append(in.job.Specs, SpecsFlags{ID: entry.ID, Remedy: remedy})
	in.proofs = append(in.proofs, in.silenced(entry, remedy))
	return nil
}

// silenced proves a flags remedy on the probes that it claims to cure.
func (in *install) silenced(entry *registry.Entry, remedy *registry.Remedy) proof {
	claimed := lists.Filter(entry.Probes, remedy.Claims)
	return func(ctx context.Context, after condition) error {
		outcomes, err := in.fresh.Runner.Run(ctx, after.compiler, probe.Jobs(claimed...))
		for _, outcome := range outcomes {
			if outcome.State == probe.Fired || outcome.Failed {
				name := outcome.Probe.Name
				return fmt.Errorf("it does not cure %s: the probe %s is not silent. %s", entry.ID, name, outcome.Detail)
			}
		}
		return err
	}
}
