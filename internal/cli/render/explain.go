package render

import (
	"slices"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/evidence/logscan"
	"fixup/internal/explain"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// ExplainDocument puts what some logs show in words, with commands that fit the build that wrote them.
func ExplainDocument(report *explain.Report) Findings {
	doc := &document.Report{Findings: []document.Finding{}, Hints: []document.Hint{}}
	rerun := overrideCommands(report.Build, overrideOptions(report.Findings))
	for _, finding := range report.Findings {
		doc.Findings = append(doc.Findings, logFindingDocument(finding, report.Build, rerun))
	}
	for _, hint := range report.Hints {
		doc.Hints = append(doc.Hints, hintDocument(hint))
	}
	for _, log := range report.Logs {
		doc.Targets = append(doc.Targets, document.Target{Path: log, Title: "log", Checked: report.Entries})
	}
	for _, failure := range report.Failures {
		doc.Errors = append(doc.Errors, document.NewError(failure.Target, failure.Err))
	}
	return Findings{Schema: Schema, Report: doc}
}

// Explain prints every finding in full, or says that there is none, and then the hints.
func (p *Printer) Explain(report Findings) {
	for _, finding := range report.Findings {
		p.Finding(finding)
	}
	if !report.Fails() && len(report.Targets) > 0 {
		read := report.Targets[0].Path
		if len(report.Targets) > 1 {
			read = Count(len(report.Targets), "log", "logs")
		}
		p.Line("No known bug shows in ", read, ".")
		if len(report.Hints) > 0 {
			p.Line()
		} else if len(report.Findings) == 0 {
			p.Line("Nor does any other failure. " +
				"If the build did fail, keep its stderr too: make 2>&1 | fixup explain -")
			p.Line("If it printed only this, try another release of the compiler, of binutils or of the package.")
		}
	}
	for _, hint := range report.Hints {
		p.Hint(hint)
	}
}

// Reading shows which log explain has come to.
func (p *Progress) Reading(log string) { p.Show("reading " + log) }

func logFindingDocument(finding diagnose.Finding, build explain.Build, rerun []string) document.Finding {
	doc := FindingDocument(finding)
	doc.Count = finding.Log.Count
	for i, remedy := range finding.Remedies {
		if remedy.Action == diagnose.Override && doc.Remedies[i].Commands != nil {
			doc.Remedies[i].Commands = rerun
		}
		if remedy.Action == diagnose.Rebuild && remedy.Compiler == nil && build.Compiler != "" {
			doc.Remedies[i].Commands = []string{
				shell.Join("fixup", "rebuild", string(finding.Entry.ID), "--for", build.Compiler),
			}
		}
	}
	if does := packageCure(finding.Entry.Kind); does != "" && len(doc.Remedies) > 0 {
		update := document.Remedy{Kind: registry.UpgradeRemedy, Name: "update-package", Does: does}
		doc.Remedies = append(doc.Remedies, update)
	}
	switch finding.Confirm {
	case diagnose.ByCheck:
		doc.Confirm = shell.Join("fixup", "check", "--bug", string(finding.Entry.ID))
	case diagnose.ByOverride:
		doc.Confirm = strings.Join(rerun, " && ")
	default:
	}
	return doc
}

// packageCure is the way out that leaves the toolchain as it is, or "" if the package's code has no part in the bug.
func packageCure(kind registry.Kind) string {
	switch kind {
	case registry.DefaultChange:
		return "Mend the source, as a newer release of the package may have; " +
			"or use the releases of the compiler and the libraries that its authors test with."
	case registry.Crash, registry.Hang, registry.RejectsValid, registry.FalseWarning, registry.MissingFeature:
		return "Take another release of the package: a newer one may work round this, and an older one may not meet it."
	default:
		return ""
	}
}

// logEvidence puts in words the observations that only a log gives rise to.
func logEvidence(finding diagnose.Finding, evidence diagnose.Evidence) document.Evidence {
	switch evidence.Reason {
	case diagnose.OtherCauses:
		return says(document.FromLog, "other causes can print the same")
	case diagnose.NotShownNow:
		return says(document.FromLog,
			finding.Compiler.Path+" does not show it now, so the log may be from another compiler or host")
	case diagnose.CannotConfirm:
		why := "another program failed"
		if reason := diagnose.Exclusion(finding.Entry, finding.Compiler); reason != "" {
			why = compilerEvidence(finding, diagnose.Evidence{Reason: reason}).Says
		}
		return says(document.FromVersion, finding.Compiler.Path+" cannot confirm it: "+why)
	default:
		return quoted(evidence.File, evidence.Line)
	}
}

func quoted(log string, line logscan.Line) document.Evidence {
	return document.Evidence{Source: document.FromLog, Output: line.Text, File: log, Line: line.Number}
}

// overrideOptions choose the overrides for all the findings at once, and bring no others along.
func overrideOptions(findings []diagnose.Finding) []string {
	isOverride := func(remedy diagnose.Remedy) bool { return remedy.Action == diagnose.Override }
	var ids, options []string
	for _, finding := range findings {
		switch {
		case !slices.ContainsFunc(finding.Remedies, isOverride):
		case finding.Entry.Kind == registry.DefaultChange:
			options = []string{"--old-defaults"}
		default:
			ids = append(ids, string(finding.Entry.ID))
		}
	}
	if ids != nil {
		options = append(options, "--only", strings.Join(ids, ","))
	}
	return options
}

// overrideCommands run a build again, with the overrides that the options choose.
func overrideCommands(build explain.Build, options []string) []string {
	chosen := shell.Join(options...)
	switch build.Installer {
	case logscan.EasyBuild:
		return []string{
			"fixup export easybuild " + chosen + " > fixup_hooks.py",
			"eb --hooks=fixup_hooks.py EASYCONFIG",
		}
	case logscan.Spack:
		return []string{"fixup export spack " + chosen + "  # prints the flags for packages.yaml"}
	case logscan.Pip:
		return []string{"fixup run " + chosen + " -- pip install PACKAGE"}
	default:
		return []string{"fixup run " + chosen + " -- " + buildCommand(build.Folder)}
	}
}

func buildCommand(folder builddir.Folder) string {
	program := "make"
	switch folder.System {
	case "":
		return "BUILD-COMMAND"
	case builddir.CMake:
		return shell.Join("cmake", "--build", asPath(folder.Path))
	case builddir.Ninja:
		program = "ninja"
	case builddir.Make, builddir.Autotools:
	}
	if folder.Path == "." {
		return program
	}
	return shell.Join(program, "-C", folder.Path)
}

// asPath keeps a path from being read as an option.
func asPath(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
