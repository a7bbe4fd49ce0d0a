package diagnose

import (
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/evidence/replay"
	"fixup/registry"
	"fixup/registry/fixes"
)

// Fix is what upstream's record shows of one bug on one GCC.
type Fix struct {
	Bug *fixes.Bug
	// Trial is how its tests went on the compiler. It is nil if they were not replayed.
	Trial *replay.Trial
	// Written is set if the registry has an entry for the bug. Otherwise the entry is only a stand-in.
	Written bool
	// Patched is set if fixup has rebuilt the compiler, with whatever fixes.
	Patched bool
	// AddsFlags is set if the tests were replayed under code-generation flags of the compiler's own.
	AddsFlags bool
}

// Kind is what the bug does to the compiler or, failing that, to any. It is "" if it has never been seen.
func (f *Fix) Kind(cc *compiler.Compiler) registry.Kind {
	if f.Trial != nil && f.Trial.Outcome == replay.Failed {
		return f.Trial.Kind
	}
	if kind := f.Bug.KindOn(cc.Version, cc.Arch); kind != "" {
		return kind
	}
	return f.Bug.Kind()
}

// CanRebuild reports whether the compiler's own branch has a fix that a rebuild could take. A rebuild makes no library.
func (f *Fix) CanRebuild(cc *compiler.Compiler) bool {
	return f.Bug.FixedOnBranch(cc.Version) != nil && !strings.HasPrefix(f.Bug.Component, "lib")
}

// What upstream's record shows. The finding's Fix has the particulars.
const (
	// Replayed is the trial of the bug's tests.
	Replayed          Reason = "replayed"
	PassesOnReference Reason = "passes-on-reference"
	// PassesUnderAddedFlags is a pass that may be due to a specs file, or to flags in CC.
	PassesUnderAddedFlags Reason = "passes-under-added-flags"
	// SeenOnRelease is a bug that the table has seen on the compiler's release and architecture.
	SeenOnRelease Reason = "seen-on-release"
	// SeenElsewhere is one that it has seen, in the same way, on other releases that lack the fix.
	SeenElsewhere Reason = "seen-elsewhere"
	// MayHaveBackport is a compiler that is not the build which the table measured.
	MayHaveBackport Reason = "may-have-backport"
	ReleaseHasFix   Reason = "release-has-fix"
	ReleaseLacksFix Reason = "release-lacks-fix"
)

// The ways to settle a suspicion that comes from upstream's record.
const (
	// ByReplay is to run the bug's tests on the compiler.
	ByReplay Confirmation = "replay"
	// ByReference is to run them on a compiler that has the fix too.
	ByReference Confirmation = "reference"
)

// withFix says whether a compiler has the bug, by its entry and by upstream's record.
// A test that fails outweighs a probe that is silent.
func withFix(entry *registry.Entry, facts Facts) judgement {
	switch {
	case facts.Fix == nil:
		return inCompiler(entry, facts)
	case !facts.Fix.Written:
		return byFix(facts)
	}
	written, upstream := inCompiler(entry, facts), byFix(facts)
	if upstream.verdict.Compare(written.verdict) < 0 {
		return upstream
	}
	return written.noting(upstream.evidence...)
}

func byFix(facts Facts) judgement {
	trial := facts.Fix.Trial
	replayed := Evidence{Reason: Replayed}
	switch {
	case trial == nil:
		return byTable(facts)
	case trial.Outcome == replay.Failed:
		return byFailure(facts.Fix, facts.Compiler)
	case trial.Outcome == replay.Passed && facts.Fix.AddsFlags:
		replayed.Reason = PassesUnderAddedFlags
	// Tests that look at more than a replay does may pass with the bug, unless they are known to fail with it.
	case trial.Outcome == replay.Passed && (!trial.Partial || len(facts.Fix.Bug.Sightings) > 0):
		return because(Clear, replayed)
	}
	unreplayed := byTable(facts)
	return because(unreplayed.verdict, replayed).noting(unreplayed.evidence...)
}

// byFailure needs other evidence for a test that was not seen to pass, since a replay may have misread it.
// A crash or a hang needs none.
func byFailure(fix *Fix, cc *compiler.Compiler) judgement {
	trial, bug := fix.Trial, fix.Bug
	failed := because(Affected, Evidence{Reason: Replayed})
	alike := func(seen fixes.Sighting) bool { return seen.Arch == cc.Arch && seen.Kind == trial.Kind }
	switch {
	case trial.Confirmed:
		return failed.noting(Evidence{Reason: PassesOnReference})
	case !trial.Extra && (trial.Kind == registry.Crash || trial.Kind == registry.Hang):
		return failed
	case bug.KindOn(cc.Version, cc.Arch) != "":
		return failed.noting(Evidence{Reason: SeenOnRelease})
	case !bug.HasFix(cc.Version) && slices.ContainsFunc(bug.Sightings, alike):
		return failed.noting(Evidence{Reason: SeenElsewhere})
	}
	return failed.settled(Suspected).confirmed(ByReference)
}

// byTable goes by the compiler's release. Only the very build that was measured is known to have no backports.
func byTable(facts Facts) judgement {
	cc, bug := facts.Compiler, facts.Fix.Bug
	seen := Evidence{Reason: SeenOnRelease}
	switch {
	case cc.Family != registry.GCC:
		return because(Clear, Evidence{Reason: OtherFamily})
	case !bug.Targets(cc.Arch):
		return because(Clear, Evidence{Reason: OtherArch})
	case facts.Rebuilt:
		return because(Clear, Evidence{Reason: Rebuilt})
	case bug.HasFix(cc.Version):
		return because(Clear, Evidence{Reason: ReleaseHasFix})
	case bug.KindOn(cc.Version, cc.Arch) == "":
		return because(Suspected, Evidence{Reason: ReleaseLacksFix}).confirmed(ByReplay)
	case fixes.IsMeasuredBuild(cc.Vendor) && !facts.Fix.Patched:
		return because(Affected, seen)
	}
	return because(Suspected, seen, Evidence{Reason: MayHaveBackport}).confirmed(ByReplay)
}
