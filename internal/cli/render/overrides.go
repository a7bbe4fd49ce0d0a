package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/override"
	"fixup/internal/override/export"
	"fixup/internal/override/store"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/shell"
)

// Build is the document of run.
type Build struct {
	Schema int `json:"schema"`
	*override.Summary
	// Options and Command are what run was given.
	Options RunOptions `json:"-"`
	Command []string   `json:"-"`
}

// Export is the document of export.
type Export struct {
	Schema int `json:"schema"`
	*export.Export
}

// ExportText writes an export as it is. A program reads it, so nothing in it may be defused.
func ExportText(out io.Writer, export Export) error {
	_, err := io.WriteString(out, export.Text)
	return err
}

// Clean is the document of clean.
type Clean struct {
	Schema int `json:"schema"`
	store.Cleaned
	Dir string `json:"-"`
}

// RunOptions are the options of a run, which any command that it advises repeats.
type RunOptions struct {
	override.Request
	Layers []string
}

// line returns the same run, with more options, of another command.
func (o RunOptions) line(command []string, more ...string) string {
	words := []string{"fixup", "run"}
	add := func(option string, values ...string) {
		for _, value := range values {
			words = append(words, option, value)
		}
	}
	add("--registry", o.Layers...)
	add("--only", o.Only...)
	add("--bug", o.Bugs...)
	add("--skip", o.Skip...)
	add("--for", o.For...)
	if o.Dir != "" {
		add("--dir", o.Dir)
	}
	if o.OldDefaults {
		words = append(words, "--old-defaults")
	}
	return shell.Join(slices.Concat(words, more, []string{"--"}, command)...)
}

// aside writes a line that stands out among a build's own.
func (p *Printer) aside(parts ...string) {
	p.Styled(Bold, "fixup:")
	p.Line(" ", strings.Join(parts, ""))
}

func inBrackets(compilers []string) string { return " (" + strings.Join(compilers, ", ") + ")" }

// Notice says what will change, at what cost, and what can still go wrong in silence.
// It says nothing of a crash, which may never come.
func (p *Printer) Notice(notice override.Notice, options RunOptions) {
	for _, rebuilt := range notice.Rebuilt {
		p.aside("using your rebuilt ", rebuilt.Compiler, ", which has ", strings.Join(rebuilt.Fixes, ", "))
	}
	for _, item := range notice.Overrides {
		if item.When == wrapper.Always {
			where := overrideReach(item) + inBrackets(item.Compilers)
			p.aside(string(item.ID), ": will ", item.Change, where, costOf(item))
		}
	}
	for _, bug := range notice.Unprotected {
		id := string(bug.ID)
		switch {
		case bug.Partly:
			p.aside(id, " is avoided only in part", inBrackets(bug.Compilers), ": wrong code")
		case bug.OptIn != "":
			p.aside(id, " is not avoided without --bug ", id, inBrackets(bug.Compilers), ": wrong code. ", bug.OptIn)
		case bug.Avoidable:
			p.aside(id, " is left out, so not avoided", inBrackets(bug.Compilers), ": wrong code")
		default:
			p.aside(id, " is not avoided by any flag", inBrackets(bug.Compilers), ": wrong code")
		}
	}
	for _, clash := range notice.Clashes {
		p.aside(fmt.Sprintf("the overrides of %s and %s clash; on a line that gets both, %[1]s wins. "+
			"--skip %[1]s drops it", clash.Winner, clash.Loser))
	}
	for _, id := range notice.Needless {
		p.aside(string(id), ": no compiler here needs its override")
	}
	if len(notice.Unchecked) > 0 {
		p.aside("could not check, and left alone: ", strings.Join(notice.Unchecked, ", "))
	}
	for _, compiler := range notice.Unreached {
		p.aside(compiler, " is not protected where a build calls it by its full path")
	}
	if notice.Reconfigure != nil {
		p.reconfigure(*notice.Reconfigure, options)
	}
	if notice.Expired > 0 {
		p.aside(Count(notice.Expired, "file was", "files were"), " compiled without this, and will be compiled again")
	}
}

func overrideReach(item override.Item) string {
	text := " on every " + joinNonEmpty(" ", languageTitles(item.Languages), "compile")
	if item.Link {
		text = " on every link"
	}
	if len(item.Files) > 0 {
		text += " of " + strings.Join(item.Files, " or ")
	}
	if item.Trigger != "" {
		text += " that could use " + item.Trigger
	}
	return text
}

func costOf(item override.Item) string {
	var text string
	if item.Unproven {
		text += "; unproven"
	}
	if item.Cost != "" {
		text += "; cost: " + item.Cost
	}
	return text
}

// reconfigure gives the steps by which a build folder comes to call the wrappers.
func (p *Printer) reconfigure(folder override.Reconfigure, options RunOptions) {
	p.aside("this build folder calls ", folder.Compiler, " by its full path, where an override cannot reach it; run:")
	if len(options.For) == 0 {
		options.For = []string{folder.Compiler}
	}
	dir := asPath(folder.Dir)
	switch folder.System {
	case builddir.CMake:
		p.aside("  ", shell.Join("rm", "-r", dir+"/CMakeCache.txt", dir+"/CMakeFiles"))
		p.aside("  ", options.line([]string{"cmake", "-B", dir}), " YOUR-OPTIONS")
	case builddir.Ninja:
		p.aside("  ", options.line([]string{"meson", "setup", "--wipe", dir}))
	default:
		command := []string{"make", "-C", dir}
		for _, recorded := range folder.Recorded {
			command = append(command, recorded.Variable+"="+shell.Join(recorded.Command...))
		}
		p.aside("  ", options.line(command))
	}
}

// Build says what was changed and how often, what was missed, and what to run next.
func (p *Printer) Build(build Build) {
	p.Notice(build.Unannounced, build.Options)
	calls := Count(build.Calls, "compiler call", "compiler calls")
	switch {
	case build.Calls == 0 && len(build.Overrides)+len(build.Rebuilt) == 0:
		p.aside("no compiler here gets an override, so nothing was changed")
	case build.Calls == 0:
		p.aside("no compile went through a wrapper, so nothing was changed; ",
			"a build that clears its environment would bypass them")
	case len(build.Changes) == 0 && len(build.Rebuilt) == 0:
		p.aside(calls, ", none changed")
	default:
		p.aside(calls)
	}
	for _, tally := range build.Changes {
		p.tally(tally, build)
	}
	for _, compiler := range build.Stale {
		p.aside(compiler, " kept the overrides that the build was configured with; name it with --for to choose anew")
	}
	for _, compiler := range build.Unexamined {
		p.aside("the build also called ", compiler, ", which was not checked or protected; name it with --for")
	}
	if build.Status != 0 {
		p.afterFailure(build)
		return
	}
	if len(build.OldObjects) > 0 {
		p.aside("not compiled again, and so without the overrides: ", firstFew(build.OldObjects, maxNamedFiles))
	}
	for _, compiler := range build.Rebuildable {
		if slices.Contains(build.Used, compiler) {
			p.aside("to cure the wrong code at no cost in speed: ", rebuildAllCommand(compiler))
		}
	}
}

func (p *Printer) afterFailure(build Build) {
	if build.Reconfigure != nil {
		p.reconfigure(*build.Reconfigure, build.Options)
		return
	}
	hasAdvice := slices.ContainsFunc(build.Changes, func(tally override.Tally) bool {
		return tally.Outcome == wrapper.AtLink
	})
	if build.Status.Exited() && build.Calls > 0 && !hasAdvice {
		p.aside("to name the failure: ", build.Options.line(build.Command), " 2>&1 | fixup explain -")
	}
}

// maxNamedFiles is how many files a line of the summary names.
const maxNamedFiles = 5

func (p *Printer) tally(tally override.Tally, build Build) {
	id := string(tally.ID)
	calls := Count(tally.Count, "call", "calls")
	files := firstFew(tally.Files, maxNamedFiles)
	switch tally.Outcome {
	case wrapper.Applied:
		p.aside(id, ": changed ", calls, " (", tally.Change, "): ", files)
	case wrapper.Cured:
		p.aside(id, ": cured ", calls, " on a retry (", tally.Change, "): ", files)
	case wrapper.Undone:
		p.aside(id, ": not avoided where the source itself undoes the override: ", strings.Join(tally.Files, ", "))
	case wrapper.AtLink:
		p.aside(id, ": struck in link-time optimisation of ", files, ", where no flag can cure it")
		p.aside("  to change the compiles that have -flto: ", build.Options.line(build.Command, "--bug", id))
	default:
		p.aside(id, ": could not cure ", calls, ": ", files)
		p.aside("  '", showCommand(tally.ID), "' lists its other remedies")
	}
}

// Clean says what was removed, and what stays.
func (p *Printer) Clean(clean Clean) {
	verb := "removed "
	if clean.DryRun {
		verb = "would remove "
	}
	for _, path := range clean.Removed {
		p.Line(verb, path)
	}
	p.Line(fmt.Sprintf("%s%s; kept %s in use and %d that an export names",
		verb, megabytes(clean.Bytes), Count(clean.InUse, "folder", "folders"), clean.Exported))
	if clean.InUse+clean.Exported > 0 {
		command := []string{"fixup", "clean", "--all"}
		if clean.Dir != "" {
			command = append(command, "--dir", clean.Dir)
		}
		p.Line("to remove those too: ", shell.Join(command...))
	}
}
