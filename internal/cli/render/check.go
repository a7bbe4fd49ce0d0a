package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// CheckDocument turns the result of a check into what every format is written from.
func CheckDocument(report *check.Report) Findings {
	scope, findings := report.Scope, report.Findings()
	doc := &document.Report{
		Findings:  make([]document.Finding, 0, len(findings)),
		Hints:     []document.Hint{},
		CheckedAt: report.At.UTC().Truncate(time.Minute),
		Host:      report.Host,
		Scope: document.Scope{
			Bugs:      scope.Bugs,
			All:       scope.All,
			Flags:     scope.Flags,
			Languages: scope.Languages,
			Database:  scope.Database,
		},
	}
	for _, finding := range findings {
		written := FindingDocument(finding)
		if finding.Confirm == diagnose.ByReplay || finding.Confirm == diagnose.ByReference {
			written.Confirm = replayCommand(finding, scope.Against)
		}
		doc.Findings = append(doc.Findings, written)
	}
	for _, result := range report.Results {
		doc.Targets = append(doc.Targets, targetDocument(result))
		if result.Rejected != nil {
			doc.Hints = append(doc.Hints, document.Hint{
				Kind: "flags-rejected",
				Says: result.Path() + " does not take these flags, so it was judged without them: " +
					result.Rejected.Complaint,
				Next: "If the build does not use it, name the compiler or the languages that it does: --lang c",
			})
		}
	}
	for _, failure := range report.Failures {
		doc.Errors = append(doc.Errors, document.NewError(failure.Target, failure.Err))
	}
	for _, name := range report.Foreign {
		doc.Hints = append(doc.Hints, document.Hint{
			Kind: "unknown-compiler",
			Says: name + " was not checked: the registry knows nothing of that compiler",
		})
	}
	if len(report.Unused) > 0 {
		doc.Hints = append(doc.Hints, unusedHint(report.Unused))
	}
	for _, site := range report.SitesToRepair() {
		doc.Next = append(doc.Next, shell.Join("fixup", "apply", "--all", "--to", dirs.Absolute(site)))
	}
	return Findings{Schema: Schema, Report: doc}
}

func unusedHint(unused []compiler.Choice) document.Hint {
	var names, variables []string
	for _, choice := range unused {
		names = append(names, choice.Command[0])
		variables = append(variables, compiler.Variable(choice.Language))
	}
	slices.Sort(variables)
	return document.Hint{
		Kind: "unused-compiler",
		Says: "The environment names NVHPC, so these on PATH were not checked: " + strings.Join(names, ", "),
		Next: "If the build uses one, set " + strings.Join(slices.Compact(variables), " or ") + " to it.",
	}
}

func targetDocument(result check.Result) document.Target {
	target := document.Target{Path: result.Path(), Checked: result.Checked}
	if cc := result.Compiler; cc != nil {
		target.Title = cc.Title()
		target.Module = cc.Module
		target.Family = cc.Family
		target.Version = cc.Version
	} else {
		target.Title = result.Tree.Title()
		target.Version = result.Tree.Version
	}
	if result.Upstream != nil {
		target.Upstream = countDocument(*result.Upstream)
	}
	if result.Replay != nil {
		target.Replay = replayDocument(result.Replay)
	}
	for _, repair := range result.Repairs {
		target.Repairs = append(target.Repairs, document.Repair{Name: repair.Name, By: repair.By, At: repair.At})
	}
	return target
}

// FindingDocument puts a finding in words, with the commands that follow from it.
func FindingDocument(finding diagnose.Finding) document.Finding {
	entry := finding.Entry
	doc := document.Finding{
		ID:       entry.ID,
		Target:   finding.Target,
		Verdict:  finding.Verdict,
		Kind:     entry.Kind,
		Summary:  entry.Summary,
		Confirm:  confirmCommand(finding),
		Evidence: []document.Evidence{},
		Remedies: []document.Remedy{},
		Refuted:  []document.Refuted{},
	}
	if len(entry.References) > 0 {
		doc.URL = entry.References[0]
	}
	if waiver := finding.Waiver; waiver != nil {
		doc.Waiver = &document.Waiver{Reason: waiver.Reason, By: waiver.By, Until: waiver.Until}
	}
	for _, evidence := range finding.Evidence {
		doc.Evidence = append(doc.Evidence, EvidenceDocument(finding, evidence))
	}
	for _, remedy := range finding.Remedies {
		doc.Remedies = append(doc.Remedies, RemedyDocument(finding, remedy))
	}
	if finding.Fix != nil {
		addFix(&doc, finding)
	}
	if finding.Verdict == diagnose.Clear {
		return doc
	}
	for _, workaround := range slices.Sorted(maps.Keys(entry.Refuted)) {
		doc.Refuted = append(doc.Refuted, document.Refuted{Workaround: workaround, Reason: entry.Refuted[workaround]})
	}
	for _, remedy := range finding.Disproven {
		workaround := cmp.Or(remedy.Flags.String(), remedy.Override.Describe())
		refuted := document.Refuted{Workaround: workaround, Reason: "The probe still fires here."}
		doc.Refuted = append(doc.Refuted, refuted)
	}
	return doc
}

// RemedyDocument puts one of a finding's remedies in words, with the commands that carry it out.
func RemedyDocument(finding diagnose.Finding, remedy diagnose.Remedy) document.Remedy {
	id := finding.Entry.ID
	doc := document.Remedy{
		Kind:     remedy.Kind,
		Name:     remedy.Name,
		Does:     remedy.Describe(),
		Flags:    remedy.Flags,
		Remove:   remedy.Remove,
		Replace:  remedy.Replace,
		Cost:     remedy.Cost,
		OptIn:    remedy.OptIn,
		Partial:  remedy.Partial(),
		Unproven: !remedy.Proven,
		Proof:    remedy.ProofFor(remedy.Release()),
	}
	switch remedy.Action {
	case diagnose.Override:
		doc.Commands = runCommands(finding, remedy)
	case diagnose.RepairInstall:
		if remedy.Installed {
			doc.Does = cmp.Or(remedy.Does, "Patch the installed headers.")
		}
		if remedy.Compiler != nil {
			doc.Target = remedy.Compiler.InstallTarget()
		}
		doc.Commands = []string{applyCommand(id, cmp.Or(doc.Target, "GCC-PREFIX"))}
	case diagnose.PatchSource:
		doc.Does = "If you are building " + string(remedy.Tree) + ", patch its source."
		if remedy.Source != nil {
			doc.Does = "Patch this source."
			doc.Target = remedy.Source.Dir
		}
		doc.Commands = []string{applyCommand(id, cmp.Or(doc.Target, "SOURCE-FOLDER"))}
	case diagnose.Rebuild:
		doc.Kind = registry.RebuildRemedy
		doc.Does = "Rebuild the compiler with the fix, which costs your code no speed."
		doc.Commands = []string{rebuildCommand(id, remedy.Compiler)}
		if remedy.Done {
			doc.Does = "Use your rebuilt compiler, which has the fix."
			doc.Commands = []string{runCommand}
		}
	case diagnose.Manual:
	}
	return doc
}

// Checking shows which target a check has come to.
func (p *Progress) Checking(target string, number, total int) {
	p.Show(fmt.Sprintf("checking %d of %d: %s", number, total, target))
}
