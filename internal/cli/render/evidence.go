package render

import (
	"path"
	"strings"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// EvidenceDocument puts one of a finding's observations in words.
func EvidenceDocument(finding diagnose.Finding, evidence diagnose.Evidence) document.Evidence {
	switch evidence.Reason {
	case diagnose.Probed:
		return probeEvidence(finding, evidence.Probe)
	case diagnose.Inspected:
		return says(document.FromHeaders, headersSentence(*evidence.Headers))
	case diagnose.InHistory:
		return says(document.FromHistory, historyText(*evidence.History))
	case diagnose.Logged, diagnose.OtherCauses, diagnose.CannotConfirm, diagnose.NotShownNow:
		return logEvidence(finding, evidence)
	case diagnose.WaiverHolds:
		return says(document.FromWaiver, waiverSentence(*evidence.Waiver))
	case diagnose.WaiverExpired:
		return says(document.FromWaiver, "its waiver ran out on "+string(evidence.Waiver.Until))
	default:
		return targetEvidence(finding, evidence)
	}
}

// targetEvidence words the observations that depend on what the target is.
func targetEvidence(finding diagnose.Finding, evidence diagnose.Evidence) document.Evidence {
	if finding.Fix != nil {
		if doc, ok := fixEvidence(finding, evidence.Reason); ok {
			return doc
		}
	}
	if finding.Tree != nil {
		return treeEvidence(finding, evidence)
	}
	return compilerEvidence(finding, evidence)
}

func says(source document.Source, sentence string) document.Evidence {
	return document.Evidence{Source: source, Says: sentence}
}

func compilerEvidence(finding diagnose.Finding, evidence diagnose.Evidence) document.Evidence {
	entry, cc := finding.Entry, finding.Compiler
	byRelease := func(relation string) document.Evidence {
		release := cc.Family.Title() + " " + cc.Version.String()
		return says(document.FromVersion, release+relation+"the affected releases, "+entry.Affects[cc.Family].String())
	}
	switch evidence.Reason {
	case diagnose.OnlyInGCCBuild:
		return says(document.FromVersion, "it is a bug in building GCC, not in using it")
	case diagnose.OtherFamily:
		return says(document.FromVersion, "it is a bug of "+entry.Affects.String()+", and this is "+cc.Family.Title())
	case diagnose.OtherArch:
		return says(document.FromVersion, "it does not concern "+string(cc.Arch))
	case diagnose.OtherLanguage:
		return says(document.FromVersion, "it concerns only "+languageTitles(entry.Languages))
	case diagnose.OtherHostCompiler:
		return says(document.FromVersion, "it needs a host compiler among "+entry.With.String())
	case diagnose.OutOfRange:
		return byRelease(" is outside ")
	case diagnose.InRange:
		return byRelease(" is among ")
	case diagnose.NoProbe:
		return says(document.FromProbe, "there is no probe for it")
	case diagnose.ProbeUnproven:
		return says(document.FromProbe, "its probe is silent, but has never been seen to fire on this release line")
	case diagnose.MayBeHidden:
		return says(document.FromProbe, "its probe is silent, but could not be tried without the added flags")
	case diagnose.Rebuilt:
		return says(document.FromCode, "the compiler was rebuilt with its patch")
	default:
		return says(document.FromFlags, flagsSentence(entry, evidence))
	}
}

func flagsSentence(entry *registry.Entry, evidence diagnose.Evidence) string {
	switch evidence.Reason {
	case diagnose.WorkaroundBuiltIn:
		return "the compiler adds " + evidence.Remedy.Flags.String() + " to every line"
	case diagnose.WorkaroundInForce:
		return "these flags hold its workaround, " + evidence.Remedy.Flags.String()
	case diagnose.WorkaroundUnproven:
		return evidence.Remedy.Flags.String() + " is in force, but nothing has shown that it avoids the bug"
	case diagnose.NoWorkaround:
		return "its probes are quiet under these flags, but other code need not be: they hold no proven workaround"
	case diagnose.NotTriggered:
		return "it needs " + entry.Trigger.Says + ", which these flags do not ask for"
	case diagnose.SourceCanTrigger:
		return "it needs " + entry.Trigger.Says + "; these flags do not ask for that, but a pragma or an attribute can"
	default:
		return string(evidence.Reason)
	}
}

func languageTitles(languages []registry.Language) string {
	return strings.Join(lists.Map(languages, registry.Language.Title), " and ")
}

func treeEvidence(finding diagnose.Finding, evidence diagnose.Evidence) document.Evidence {
	entry := finding.Entry
	inRange := finding.Tree.Title() + " is among the affected releases"
	switch evidence.Reason {
	case diagnose.HasPatch:
		return says(document.FromCode, "the source has the fix, "+evidence.Remedy.Patches[0].Name())
	case diagnose.HasUpstreamFix:
		return says(document.FromCode, evidence.File+" has upstream's fix")
	case diagnose.HasFaultyCode:
		return says(document.FromCode, "the faulty code is in "+evidence.File)
	case diagnose.PatchConflicts:
		conflict := evidence.Conflict.String()
		return says(document.FromCode, "the source has neither the faulty code nor a known fix: "+conflict)
	case diagnose.PatchNotFetched:
		return says(document.FromVersion, inRange+", and the patch that would show it has not been fetched")
	case diagnose.NoPatch:
		return says(document.FromVersion, inRange+", and no patch for it is known")
	case diagnose.NeedsFaultyCompiler:
		sentence := "it strikes when this is built with " + entry.Affects.String()
		if len(entry.Arch) == 1 {
			sentence += " for " + string(entry.Arch[0])
		}
		return says(document.FromVersion, sentence)
	case diagnose.OtherBuildArch:
		return says(document.FromVersion, "it concerns only a build on "+commas(entry.Arch))
	case diagnose.BuildUnaffected:
		silent := probeEvidence(finding, evidence.Probe)
		return says(document.FromProbe, "a build with this machine's "+evidence.File+" does not meet it: "+silent.Says)
	default:
		return says(document.FromVersion, "it does not concern "+finding.Tree.Title())
	}
}

func probeEvidence(finding diagnose.Finding, outcome *probe.Outcome) document.Evidence {
	subject := "the probe " + path.Base(outcome.Probe.File.Path)
	if len(outcome.Flags) > 0 {
		subject += " (" + shell.Join(outcome.Flags...) + ")"
	}
	switch outcome.State {
	case probe.Silent:
		return says(document.FromProbe, subject+" is silent")
	case probe.Inconclusive:
		return says(document.FromProbe, subject+" could not tell: "+obstaclePhrase(finding, outcome))
	case probe.Fired:
	}
	fired := document.Evidence{Source: document.FromProbe, Says: subject + " fires", Output: outcome.Detail}
	if outcome.Detail == "" {
		fired.Says = subject + " misbehaves when run"
	}
	if outcome.Bare {
		fired.Says += ", once the flags that the compiler adds are left out"
	}
	return fired
}

func obstaclePhrase(finding diagnose.Finding, outcome *probe.Outcome) string {
	switch outcome.Obstacle {
	case probe.OtherLanguage:
		return "it is not in a language of this compiler"
	case probe.OtherMachine:
		return "this machine cannot run " + string(finding.Compiler.Arch) + " programs"
	case probe.OtherCPU:
		return "this CPU lacks " + strings.Join(outcome.Lacks, " and ")
	case probe.ProgramRefused:
		return "the built program could not be started (" + outcome.Detail + "); " +
			"if the temporary folder is mounted noexec, set TMPDIR"
	case probe.ProgramFailed:
		return joinNonEmpty(": ", "the program "+outcome.Ending, outcome.Detail)
	default:
		return joinNonEmpty(": ", "the compiler "+outcome.Ending, outcome.Detail)
	}
}
