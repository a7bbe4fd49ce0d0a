package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/remedy"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/remedy/rebuild/gccbuild"
	"fixup/internal/remedy/rebuild/proof"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Rebuild is the document of rebuild.
type Rebuild struct {
	Schema   int    `json:"schema"`
	Compiler string `json:"compiler"`
	// Built is false for a dry run, and when there was no fix to add.
	Built bool `json:"built"`
	// Added are the fixes that this command adds, and Programs what the user has once it has ended.
	Added    []string     `json:"added"`
	Programs *OwnPrograms `json:"programs,omitempty"`
	Proof    *Proof       `json:"proof,omitempty"`
	Notes    []string     `json:"notes"`
}

// OwnPrograms are a user's rebuilt compilers proper.
type OwnPrograms struct {
	Compiler string    `json:"compiler"`
	Title    string    `json:"title"`
	Dir      string    `json:"dir"`
	Programs []string  `json:"programs"`
	Fixes    []string  `json:"fixes"`
	Source   string    `json:"source"`
	BuiltAt  time.Time `json:"built_at"`
	// Outdated programs are not used, since the install has changed.
	Outdated bool `json:"outdated"`
}

// Proof is what was seen of rebuilt programs.
type Proof struct {
	Compared int                       `json:"compared"`
	Probes   int                       `json:"probes"`
	Cured    []string                  `json:"cured"`
	Tests    map[registry.Language]int `json:"tests"`
	Kept     []proof.Feature           `json:"kept"`
}

// RebuildDocument describes a plan, or what came of it.
func RebuildDocument(plan *remedy.OwnBuild) Rebuild {
	doc := Rebuild{Schema: Schema, Compiler: plan.Compiler.Path, Added: []string{}, Notes: []string{}}
	if plan.Earlier != nil {
		doc.Programs = new(ownPrograms(plan.Earlier))
	}
	if build := plan.Build; build != nil {
		doc.Added = addedNames(build)
		doc.Notes = notesOnBuild(build)
	}
	if plan.Build != nil && plan.Build.Report != nil {
		report := plan.Build.Report
		doc.Built = true
		doc.Programs = new(ownPrograms(report.Programs))
		doc.Proof = &Proof{
			Compared: report.Compared,
			Probes:   report.Probes,
			Cured:    append([]string{}, report.Cured...),
			Tests:    report.Tests,
			Kept:     append([]proof.Feature{}, report.Kept...),
		}
	}
	for _, unneeded := range plan.Unneeded {
		why := lastEvidence(unneeded.Finding).Says
		if unneeded.Applied {
			why = "your programs have it already"
		}
		doc.Notes = append(doc.Notes, fmt.Sprintf("%s is not needed: %s", unneeded.Finding.Entry.ID, why))
	}
	for _, left := range plan.LeftOut {
		why := inOneLine(Advised(left.Err))
		doc.Notes = append(doc.Notes, fmt.Sprintf("%s is left out: %s", left.Finding.Entry.ID, why))
	}
	if plan.Outdated != nil {
		doc.Notes = append(doc.Notes, "the install has changed since your earlier programs were built; "+
			"name again any of their fixes that you still need: "+strings.Join(fixed.Names(plan.Outdated.Fixes), ", "))
	}
	return doc
}

func ownPrograms(programs *fixed.Programs) OwnPrograms {
	return OwnPrograms{
		Compiler: programs.For.Driver,
		Title:    programs.For.Title,
		Dir:      programs.Dir,
		Programs: programs.Names(),
		Fixes:    fixed.Names(programs.Fixes),
		Source:   joinNonEmpty(" at ", programs.Source, programs.Ref),
		BuiltAt:  programs.BuiltAt,
		Outdated: programs.Outdated(),
	}
}

func addedNames(build *rebuild.Job) []string {
	return lists.Map(build.Fixes, func(fix rebuild.Fix) string { return fix.Name })
}

// withSource completes a command that starts a rebuild, after the one that gets the source if that is needed.
func withSource(refusal *remedy.Refusal, command string) []string {
	if packaged := refusal.Packaged; packaged != nil {
		return append(slices.Clone(packaged.Commands), command+" "+packaged.Options())
	}
	if refusal.Source != "" {
		command += " --source " + shell.Quote(refusal.Source)
	} else {
		command += " --yes"
	}
	if !refusal.HasRecord {
		command += " --builder-patches FOLDER  # what its builder added, or none"
	}
	if refusal.Source != "" {
		return []string{command}
	}
	fetch := "fixup fetch gcc-" + refusal.Finding.Compiler.Version.String() + "  # or give your own copy with --source"
	return []string{fetch, command}
}

// plannedBuild is a rebuild's line in a dry run, and in the plan that the user is asked about.
func plannedBuild(build *rebuild.Job) apply.Outcome {
	return apply.Outcome{
		Name:   strings.Join(addedNames(build), "+"),
		Result: apply.Applied,
		Files:  build.Programs,
		Notes:  notesOnBuild(build),
	}
}

// notesOnBuild says what a build will take or, once it has run, what was proven and what the user must know.
func notesOnBuild(build *rebuild.Job) []string {
	var notes []string
	if build.Report == nil {
		notes = []string{plannedWork(build)}
	} else {
		for _, fuzz := range build.Report.Fuzzy {
			const format = "%s: hunk %d went in at line %d with fuzz %d"
			notes = append(notes, fmt.Sprintf(format, fuzz.Path, fuzz.Hunk, fuzz.Line, fuzz.Lines))
		}
		notes = append(notes, proofNotes(build)...)
		notes = append(notes, precompiledHeadersNote, folderNote(build.Folder.Dir, build.Report.FolderSize))
	}
	if build.NeedsNewerGlibc() {
		notes = append(notes, glibcNote(build.OldGlibc, build.NewGlibc))
	}
	if len(build.Unrebuilt) > 0 {
		notes = append(notes, "these are not rebuilt, and keep the bugs: "+strings.Join(build.Unrebuilt, ", "))
	}
	return notes
}

const precompiledHeadersNote = "precompiled headers belong to the programs that made them: " +
	"the new ones ignore old .gch files, or fail where there is no header beside one, so make those again"

func plannedWork(job *rebuild.Job) string {
	cost := "about 20 minutes of one processor's time, shared among " + Count(job.Jobs, "job", "jobs")
	if job.Folder.IsWarm() {
		cost = "a minute or two"
	}
	return fmt.Sprintf("to build: %s, from %s with %s of its builder's, in %s; that takes %s",
		strings.Join(job.Programs, ", "), job.SourceName, Count(len(job.BuilderPatches), "patch", "patches"),
		job.Folder.Dir, cost)
}

func glibcNote(old, fresh registry.Version) string {
	return fmt.Sprintf("the new programs need glibc %s wherever they run; the old ones needed %s", fresh, old)
}

func folderNote(dir string, size int64) string {
	return fmt.Sprintf("the build folder, with its log, takes %s and makes the next fix quick; to drop it: %s",
		megabytes(size), shell.Join("rm", "-r", dir))
}

func proofNotes(build *rebuild.Job) []string {
	report := build.Report
	same := "an earlier build showed that this source gives the installed compiler"
	if report.Compared > 0 {
		same = fmt.Sprintf("without the new fixes, it gave the installed compiler's output for %d inputs and %d probes",
			report.Compared, report.Probes)
	}
	cured := "no probe of the registry's starts to fire"
	if len(report.Cured) > 0 {
		cured = "it cures " + strings.Join(report.Cured, ", ") + ", and no other probe starts to fire"
	}
	var counts []string
	for _, language := range slices.Sorted(maps.Keys(report.Tests)) {
		counts = append(counts, fmt.Sprintf("%d in %s", report.Tests[language], language))
	}
	verb := "pass"
	if report.CompiledOnly {
		verb = "compile"
	}
	notes := []string{
		"proof: " + same,
		"proof: " + cured,
		fmt.Sprintf("proof: GCC's own execute tests %s with no new failure: %s", verb, strings.Join(counts, ", ")),
	}
	for _, name := range addedNames(build) {
		if !slices.Contains(report.Cured, name) {
			notes = append(notes, name+" has no probe, so only you can tell whether it cures its bug")
		}
	}
	if len(report.Kept) > 0 {
		notes = append(notes, "proof: these work as before: "+commas(report.Kept))
	}
	return notes
}

// Rebuild prints what was or would be built, and how to use it.
func (p *Printer) Rebuild(doc Rebuild) {
	switch added := strings.Join(doc.Added, ", "); {
	case doc.Built:
		p.Styled(Green, "rebuilt")
		p.Line(" ", doc.Compiler, " with ", added)
	case added != "":
		p.Styled(Green, "would rebuild")
		p.Line(" ", doc.Compiler, " with ", added)
	default:
		p.Line("nothing to build for ", doc.Compiler, ": there is no fix to add")
	}
	if doc.Programs != nil && (doc.Built || len(doc.Added) == 0) {
		p.programFields(*doc.Programs)
	}
	p.notes("", doc.Notes)
	if doc.Built {
		p.Line()
		p.Line("To build with them: fixup run -- make")
	}
}

// RebuildQuestion asks whether to carry out the plan that was just printed.
func (p *Printer) RebuildQuestion() { p.Styled(Bold, "Build it? [y/N] ") }

func (p *Printer) programFields(programs OwnPrograms) {
	p.Field("fixes", strings.Join(programs.Fixes, ", "))
	p.Field("programs", strings.Join(programs.Programs, ", ")+" in "+programs.Dir)
	p.Field("source", programs.Source)
}

// RebuiltList is the document of rebuild --list.
type RebuiltList struct {
	Schema    int           `json:"schema"`
	Compilers []OwnPrograms `json:"compilers"`
	Folders   []BuildFolder `json:"build_folders"`
}

// BuildFolder is where a compiler was built.
type BuildFolder struct {
	Dir   string `json:"dir"`
	Bytes int64  `json:"bytes"`
}

// RebuiltListDocument lists a user's programs and build folders.
func RebuiltListDocument(own []*fixed.Programs, folders []*gccbuild.Folder) RebuiltList {
	doc := RebuiltList{Schema: Schema, Compilers: []OwnPrograms{}, Folders: []BuildFolder{}}
	for _, programs := range own {
		doc.Compilers = append(doc.Compilers, ownPrograms(programs))
	}
	for _, folder := range folders {
		doc.Folders = append(doc.Folders, BuildFolder{Dir: folder.Dir, Bytes: folder.Size()})
	}
	return doc
}

// RebuiltList prints each compiler and folder, with the command that drops it.
func (p *Printer) RebuiltList(doc RebuiltList) {
	for _, programs := range doc.Compilers {
		p.heading(Bold, programs.Title+" at "+programs.Compiler)
		p.programFields(programs)
		p.Field("built", programs.BuiltAt.Local().Format(time.DateTime))
		if programs.Outdated {
			p.Field("outdated", "the install has changed, so these are not used; to build them again: "+
				rebuildAllCommand(programs.Compiler))
		}
		p.Field("to drop", shell.Join("fixup", "rebuild", "--remove", "--for", programs.Compiler))
	}
	if len(doc.Compilers) == 0 {
		p.Line("You have no rebuilt compiler. To make one: fixup rebuild --for gcc")
	}
	for _, folder := range doc.Folders {
		p.heading(Bold, "build folder of "+megabytes(folder.Bytes))
		p.Field("to drop", shell.Join("rm", "-r", folder.Dir))
	}
}

// Removed is the document of rebuild --remove.
type Removed struct {
	Schema   int      `json:"schema"`
	Compiler string   `json:"compiler"`
	Dirs     []string `json:"removed"`
}

// RemovedDocument lists the folders of programs that are gone.
func RemovedDocument(cc *compiler.Compiler, dirs []string) Removed {
	return Removed{Schema: Schema, Compiler: cc.Path, Dirs: append([]string{}, dirs...)}
}

// Removed prints them.
func (p *Printer) Removed(doc Removed) {
	if len(doc.Dirs) == 0 {
		p.Line("you have no rebuilt programs for ", doc.Compiler)
		return
	}
	for _, dir := range doc.Dirs {
		p.Styled(Green, "removed")
		p.Line(" ", dir)
	}
	p.notes("", []string{"make again whatever you exported with them"})
	p.Line("To see the build folders that remain: fixup rebuild --list")
}

// Rebuilding shows how far a rebuild has come. Where there is no terminal, as in a batch job, it writes a line now
// and then.
func (p *Progress) Rebuilding(progress rebuild.Progress) {
	if progress.Step == rebuild.Starting {
		p.Log(plannedWork(progress.Job) + "; its log is " + progress.Job.Folder.Log())
		if progress.Job.NeedsNewerGlibc() {
			p.Log(glibcNote(progress.Job.OldGlibc, progress.Job.NewGlibc))
		}
		return
	}
	doing := map[rebuild.Step]string{
		rebuild.Waiting:       "waiting for another job that is using the build folder",
		rebuild.Unpacking:     "unpacking the source",
		rebuild.Probing:       "trying the registry's probes",
		rebuild.Configuring:   "configuring",
		rebuild.Building:      "building without the new fixes",
		rebuild.Comparing:     "comparing that with the installed compiler",
		rebuild.BuildingFixes: "building with the fixes",
		rebuild.Testing:       "running GCC's own tests",
	}[progress.Step]
	count := ""
	if progress.Total > 0 {
		count = fmt.Sprintf("%d of %d", progress.Done, progress.Total)
	} else if progress.Done > 0 {
		count = Count(progress.Done, "file", "files")
	}
	p.ShowLong(doing, joinNonEmpty(", ", count, timeLeft(progress.Left)))
}

func timeLeft(left time.Duration) string {
	switch {
	case left == 0:
		return ""
	case left < time.Minute:
		return "under a minute left"
	}
	return fmt.Sprintf("about %.0f min left", left.Minutes())
}
