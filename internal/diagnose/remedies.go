package diagnose

import (
	"cmp"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Action is what it takes to carry out a remedy.
type Action string

// The actions.
const (
	// RepairInstall changes the headers of an installed GCC.
	RepairInstall Action = "repair-install"
	// Override changes compile lines.
	Override Action = "override"
	// PatchSource patches a source tree: an application's, or GCC's before it is built.
	PatchSource Action = "patch-source"
	// Rebuild builds an installed GCC's compilers proper again, with a patch.
	Rebuild Action = "rebuild"
	// Manual is for the user to do, as the remedy says.
	Manual Action = "manual"
)

// Remedy is one of an entry's remedies, as it applies to a target.
type Remedy struct {
	*registry.Remedy
	Action Action
	// Compiler or Source is what the remedy acts on. Both are nil if that is not the finding's target,
	// as for a patch to an application. For nvcc, what repairs an install acts on the host compiler.
	Compiler *compiler.Compiler
	Source   *compiler.Tree
	// OnRequest marks an override that is applied only when the user names the entry.
	OnRequest bool
	// Done marks a Rebuild that the user already has.
	Done bool
	// Proven is false for flags that nothing has shown to work.
	Proven bool
}

// Release is that of what the remedy acts on. It is empty if that is not known.
func (r Remedy) Release() registry.Version {
	switch {
	case r.Compiler != nil:
		return r.Compiler.Version
	case r.Source != nil:
		return r.Source.Version
	}
	return nil
}

// Trial is the probes that had fired, run again under the flags of the remedy with that name.
type Trial struct {
	Remedy string
	Probes []probe.Outcome
}

func (f Facts) tried(remedy *registry.Remedy) []probe.Outcome {
	for _, trial := range f.Trials {
		if trial.Remedy == remedy.Name {
			return trial.Probes
		}
	}
	return nil
}

func remedies(entry *registry.Entry, facts Facts) []Remedy {
	if facts.Source != nil {
		return remediesForTree(entry, facts)
	}
	return remediesForCompiler(entry, facts)
}

// remediesForCompiler takes a nil Compiler for one that is not known.
func remediesForCompiler(entry *registry.Entry, facts Facts) []Remedy {
	var chosen []Remedy
	for _, written := range entry.Remedies {
		remedy := Remedy{Remedy: written, Action: ActionOf(entry, written), Proven: isProven(written, facts)}
		remedy.OnRequest = remedy.Action == Override && (written.OptIn != "" || entry.Quiet())
		remedy.Done = remedy.Action == Rebuild && facts.RebuiltForUser
		remedy.Compiler = subjectOf(remedy.Action, facts.Compiler)
		fits := remedy.Compiler == nil || written.Fits(remedy.Compiler.Family, remedy.Compiler.Version)
		if fits && !isDisproven(written, facts) && !slices.ContainsFunc(chosen, remedy.repeats) {
			chosen = append(chosen, remedy)
		}
	}
	slices.SortStableFunc(chosen, func(a, b Remedy) int { return cmp.Compare(effort(entry, a), effort(entry, b)) })
	return chosen
}

// FlagsFor returns the entry's flags remedies for a compiler, best first.
func FlagsFor(entry *registry.Entry, cc *compiler.Compiler) []*registry.Remedy {
	return lists.Filter(entry.Remedies, func(remedy *registry.Remedy) bool {
		return remedy.Kind == registry.FlagsRemedy && remedy.Fits(cc.Family, cc.Version)
	})
}

// Overrides returns [FlagsFor] as remedies, untried: they are for a bug that the compiler may come to have.
func Overrides(entry *registry.Entry, cc *compiler.Compiler) []Remedy {
	return lists.Map(FlagsFor(entry, cc), func(written *registry.Remedy) Remedy {
		return Remedy{Remedy: written, Action: Override, OnRequest: written.OptIn != "", Proven: true}
	})
}

// ActionOf says what it takes to carry out one of an entry's remedies.
func ActionOf(entry *registry.Entry, remedy *registry.Remedy) Action {
	switch {
	case remedy.Kind == registry.FlagsRemedy:
		return Override
	case remedy.Kind == registry.HeadersRemedy || remedy.Installed:
		return RepairInstall
	case remedy.Kind != registry.PatchRemedy:
		return Manual
	case remedy.Tree != registry.GCCTree || entry.Kind == registry.BuildOfGCC:
		return PatchSource
	}
	return Rebuild
}

// subjectOf returns the compiler that an action is for. Only a GCC can be repaired or rebuilt.
func subjectOf(action Action, cc *compiler.Compiler) *compiler.Compiler {
	switch {
	case cc == nil || action == PatchSource:
		return nil
	case action == Override || action == Manual:
		return cc
	}
	if gcc := cmp.Or(cc.Host, cc); gcc.Family == registry.GCC {
		return gcc
	}
	return nil
}

// repeats reports whether two patch remedies are alternatives, among which one command chooses.
func (r Remedy) repeats(earlier Remedy) bool {
	bothPatches := r.Kind == registry.PatchRemedy && earlier.Kind == registry.PatchRemedy
	return bothPatches && r.Action == earlier.Action && r.Tree == earlier.Tree
}

func effort(entry *registry.Entry, remedy Remedy) int {
	switch {
	case remedy.Done, remedy.Action == RepairInstall:
		return 0
	case remedy.Action == PatchSource && entry.Kind == registry.BuildOfGCC:
		return 0
	case remedy.Action == Override:
		return 1
	}
	return 2
}

func remediesForTree(entry *registry.Entry, facts Facts) []Remedy {
	var chosen []Remedy
	tree := facts.Source.Tree
	if fitting := PatchesFor(entry, tree); len(fitting) > 0 {
		best := cmp.Or(facts.Source.Applies, fitting[0])
		chosen = append(chosen, Remedy{Remedy: best, Action: PatchSource, Source: tree, Proven: true})
	}
	// Flags help a build of this tree, unless the bug is in the compiler that it builds.
	flagsHelp := tree.Kind.Name != registry.GCCTree || entry.Kind == registry.BuildOfGCC
	for _, remedy := range remediesForCompiler(entry, facts) {
		if remedy.Action == Override && flagsHelp || remedy.Kind == registry.UpgradeRemedy {
			chosen = append(chosen, remedy)
		}
	}
	return chosen
}

// isProven trusts the built-in registry, whose flags the project's tests try on real compilers.
// A site's flags must silence here each probe that fired.
func isProven(remedy *registry.Remedy, facts Facts) bool {
	switch {
	case remedy.Kind != registry.FlagsRemedy:
		return true
	case remedy.Layer == registry.BuiltIn:
		return !remedy.Unproven
	}
	trials := facts.tried(remedy)
	return len(trials) > 0 && len(probed(trials, probe.Silent)) == len(trials)
}

func isDisproven(remedy *registry.Remedy, facts Facts) bool {
	return len(probed(facts.tried(remedy), probe.Fired)) > 0
}

func disproven(entry *registry.Entry, facts Facts) []*registry.Remedy {
	var failed []*registry.Remedy
	for _, remedy := range entry.Remedies {
		if isDisproven(remedy, facts) {
			failed = append(failed, remedy)
		}
	}
	return failed
}
