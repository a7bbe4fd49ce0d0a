// Package diagnose turns facts into findings. Nothing else in fixup assigns a verdict.
//
// [Decide] is pure: it runs nothing, reads no file and makes no sentence.
package diagnose

import (
	"cmp"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/evidence/headers"
	"fixup/internal/evidence/logscan"
	"fixup/internal/evidence/probe"
	"fixup/internal/evidence/upstream"
	"fixup/internal/patch"
	"fixup/registry"
)

// Verdict is what the evidence shows of one bug on one target.
type Verdict string

// The verdicts.
const (
	Affected  Verdict = "affected"
	Suspected Verdict = "suspected"
	Mitigated Verdict = "mitigated"
	Dormant   Verdict = "dormant"
	Waived    Verdict = "waived"
	Clear     Verdict = "clear"
)

// Verdicts lists them all, worst first.
func Verdicts() []Verdict { return []Verdict{Affected, Suspected, Mitigated, Dormant, Waived, Clear} }

// Fails reports whether the verdict fails a check.
func (v Verdict) Fails() bool { return v == Affected || v == Suspected }

// Compare orders verdicts, worst first.
func (v Verdict) Compare(other Verdict) int {
	return cmp.Compare(slices.Index(Verdicts(), v), slices.Index(Verdicts(), other))
}

// Finding is the verdict on one bug for one target. Nothing changes it once Decide has returned it.
type Finding struct {
	// Entry may be a copy of the registry's, so compare entries by ID.
	Entry *registry.Entry
	// Target is the path of the Compiler, the Tree or a log.
	Target   string
	Compiler *compiler.Compiler
	Tree     *compiler.Tree
	Log      *Log

	Verdict Verdict
	// Present says whether the target has the bug at all, whatever flags and waivers there are.
	// It is Affected, Suspected or Clear. Protection goes by it.
	Present Verdict
	// Evidence is never empty. Its last item is what settled the verdict, unless that fails.
	Evidence []Evidence
	// Confirm is how to settle a suspicion.
	Confirm Confirmation
	// Remedies need the least work first. A clear finding has none.
	Remedies []Remedy
	// Disproven are the entry's flags remedies under which a probe still fired on this compiler.
	Disproven []*registry.Remedy
	// Waiver is set for a waived finding.
	Waiver *registry.Waiver
	// Fix is set if upstream's record is among the evidence.
	Fix *Fix
}

// WorstFirst orders findings by verdict, then by the harm that the kind of bug does.
func WorstFirst(a, b Finding) int {
	return cmp.Or(a.Verdict.Compare(b.Verdict), a.Entry.Kind.Compare(b.Entry.Kind))
}

// ByID indexes the findings on one target.
func ByID(findings []Finding) map[registry.ID]Finding {
	byID := make(map[registry.ID]Finding, len(findings))
	for _, finding := range findings {
		byID[finding.Entry.ID] = finding
	}
	return byID
}

// Evidence is one observation. Its Reason says which other field is set, if any.
type Evidence struct {
	Reason Reason

	Probe    *probe.Outcome
	Headers  *headers.Report
	Remedy   *registry.Remedy
	File     string
	Line     logscan.Line
	Conflict *patch.Conflict
	History  *upstream.Evidence
	Waiver   *registry.Waiver
}

// Reason is a kind of observation.
type Reason string

// What the entry says of the target's family, release and architecture.
const (
	OnlyInGCCBuild    Reason = "only-in-gcc-build"
	OtherFamily       Reason = "other-family"
	OtherArch         Reason = "other-arch"
	OtherLanguage     Reason = "other-language"
	OtherHostCompiler Reason = "other-host-compiler"
	OutOfRange        Reason = "out-of-range"
	InRange           Reason = "in-range"
)

// What probes and inspections show of a compiler.
const (
	// Probed has the Probe's outcome.
	Probed Reason = "probed"
	// NoProbe is an entry that has no probe for this compiler.
	NoProbe Reason = "no-probe"
	// ProbeUnproven is a silent probe that has never been seen to fire on this release line.
	ProbeUnproven Reason = "probe-unproven"
	// MayBeHidden is a silent probe on a compiler that adds flags of its own, and could not be tried without them.
	MayBeHidden Reason = "may-be-hidden"
	// Inspected has the report on the fixed Headers.
	Inspected Reason = "inspected"
	// Rebuilt is a compiler that was rebuilt with the entry's patch.
	Rebuilt Reason = "rebuilt"
)

// What the flags in force show.
const (
	// WorkaroundBuiltIn has the Remedy that the compiler adds to every line.
	WorkaroundBuiltIn Reason = "workaround-built-in"
	// WorkaroundInForce has the Remedy that the build's flags hold.
	WorkaroundInForce Reason = "workaround-in-force"
	// WorkaroundUnproven has a Remedy that is in force, but that nothing has shown to work.
	WorkaroundUnproven Reason = "workaround-unproven"
	// NoWorkaround is a build whose flags quieten the probes, but hold none of the entry's workarounds.
	NoWorkaround Reason = "no-workaround"
	// NotTriggered is a build under whose flags the faulty code cannot run.
	NotTriggered Reason = "not-triggered"
	// SourceCanTrigger is a build whose flags leave off something that a source file can turn on.
	SourceCanTrigger Reason = "source-can-trigger"
)

// What a source tree shows.
const (
	// HasPatch has the Remedy whose patches are in the tree.
	HasPatch Reason = "has-patch"
	// HasUpstreamFix has a File with the text of upstream's fix.
	HasUpstreamFix Reason = "has-upstream-fix"
	// HasFaultyCode has a File that the entry's patch would change.
	HasFaultyCode Reason = "has-faulty-code"
	// PatchConflicts has the Conflict of a patch that neither applies nor is there.
	PatchConflicts  Reason = "patch-conflicts"
	PatchNotFetched Reason = "patch-not-fetched"
	NoPatch         Reason = "no-patch"
	OtherTree       Reason = "other-tree"
	// NeedsFaultyCompiler is an application's source, which suffers only when an affected compiler builds it.
	NeedsFaultyCompiler Reason = "needs-faulty-compiler"
	// InHistory has an item of the checkout's History.
	InHistory Reason = "in-history"
	// OtherBuildArch is a bug in building GCC on another architecture than this machine's.
	OtherBuildArch Reason = "other-build-arch"
	// BuildUnaffected has a Probe that is silent on the compiler, in File, that would build the tree.
	BuildUnaffected Reason = "build-unaffected"
)

// What waivers say. Each has the Waiver.
const (
	WaiverHolds   Reason = "waiver-holds"
	WaiverExpired Reason = "waiver-expired"
)

// Confirmation is a way to settle a suspicion. The zero value is none.
type Confirmation string

// The confirmations.
const (
	// ByProbeElsewhere is to check the same compiler where its probe can run.
	ByProbeElsewhere Confirmation = "probe-elsewhere"
	// ByDryRun is to plan the repair, which looks closer.
	ByDryRun Confirmation = "dry-run"
	// ByLog is to have a failed build's log explained.
	ByLog Confirmation = "log"
	// ByReading is to read the entry, as nothing can be tried.
	ByReading Confirmation = "reading"
	// ByFetching is to fetch the entry's patch.
	ByFetching Confirmation = "fetching"
	// ByBuiltCompiler is to check the compiler that is built from the tree.
	ByBuiltCompiler Confirmation = "built-compiler"
)
