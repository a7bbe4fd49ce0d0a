package render

import (
	"slices"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// These are fixup's own command lines, as findings and receipts advise them. Words in capitals are for the user
// to fill in.

const runCommand = "fixup run -- BUILD-COMMAND"

func showCommand(id registry.ID) string { return shell.Join("fixup", "show", string(id)) }

func checkCommand(target string, id registry.ID) string {
	return shell.Join("fixup", "check", target, "--bug", string(id))
}

func applyCommand(id registry.ID, target string) string {
	return shell.Join("fixup", "apply", string(id), "--to", target)
}

// rebuildAllCommand gives the user a copy of a compiler with every fix that it needs.
func rebuildAllCommand(driver string) string { return shell.Join("fixup", "rebuild", "--for", driver) }

// confirmCommand would settle a suspicion. It is "" if only the log or the replay in hand can say how.
func confirmCommand(finding diagnose.Finding) string {
	id := finding.Entry.ID
	switch finding.Confirm {
	case diagnose.ByProbeElsewhere:
		return checkCommand(finding.Target, id) + "  # where the probe can run"
	case diagnose.ByDryRun:
		if finding.Compiler != nil {
			return applyCommand(id, finding.Compiler.InstallTarget()) + " --dry-run"
		}
		return applyCommand(id, finding.Target) + " --dry-run"
	case diagnose.ByLog:
		return "fixup explain BUILD-LOG"
	case diagnose.ByReading:
		return showCommand(id)
	case diagnose.ByFetching:
		return shell.Join("fixup", "fetch", string(id))
	case diagnose.ByBuiltCompiler:
		return checkCommand("GCC-BUILT-FROM-IT", id)
	default:
		return ""
	}
}

// runCommands is empty for all but a finding's first flags: run takes those, and the rest are for the user to pass.
func runCommands(finding diagnose.Finding, remedy diagnose.Remedy) []string {
	first := slices.IndexFunc(finding.Remedies, func(r diagnose.Remedy) bool { return r.Action == diagnose.Override })
	switch {
	case first >= 0 && finding.Remedies[first].Name != remedy.Name:
		return nil
	case remedy.OnRequest:
		return []string{"fixup run --bug " + string(finding.Entry.ID) + " -- BUILD-COMMAND"}
	}
	return []string{runCommand}
}

// rebuildCommand repairs a site's install in place. Any other compiler gets a fixed copy of the user's own.
func rebuildCommand(id registry.ID, cc *compiler.Compiler) string {
	switch {
	case cc == nil:
		return shell.Join("fixup", "rebuild", string(id), "--for", "COMPILER")
	case cc.BuiltByEasyBuild():
		return applyCommand(id, cc.InstallTarget()) + " --source GCC-SOURCE"
	}
	return shell.Join("fixup", "rebuild", string(id), "--for", cc.Path)
}

// replayCommand is the check that would settle a suspicion about a bug in upstream's record.
func replayCommand(finding diagnose.Finding, against *check.Against) string {
	words := []string{"fixup", "check", finding.Target, "--bug", string(finding.Entry.ID), "--against"}
	if against == nil {
		return shell.Join(append(words, "NEWER-GCC-SOURCE")...)
	}
	words = append(words, against.Location)
	if against.Ref != "" {
		words = append(words, "--ref", against.Ref)
	}
	return shell.Join(append(words, "--reference", "NEWER-GCC")...)
}
