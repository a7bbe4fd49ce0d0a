package render

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/internal/document"
	"fixup/internal/impact"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// ImpactDocument describes what impact found in a project.
func ImpactDocument(request impact.Request, result *impact.Result) document.Impact {
	doc := document.Impact{
		Schema:      Schema,
		Comparisons: make([]document.Comparison, len(result.Comparisons)),
		Files:       make([]document.ImpactFile, len(result.Files)),
		Build:       request.Build,
		Next:        afterImpact(request, result),
	}
	for i, comparison := range result.Comparisons {
		doc.Comparisons[i] = comparisonDocument(comparison)
	}
	for i, file := range result.Files {
		doc.Files[i] = impactFile(file)
		if result.Test != nil {
			doc.Files[i].Culprit = &file.Culprit
		}
	}
	if test := result.Test; test != nil {
		doc.Test = &document.ImpactTest{
			Outcome: test.Outcome,
			Says:    testSentence(test.Outcome),
			Runs:    test.Runs,
		}
		if test.Failure != nil {
			doc.Test.Failure = "it " + test.Failure.Ending()
			doc.Test.Output = test.Failure.ErrorLine()
		}
	}
	return doc
}

func comparisonDocument(c impact.Comparison) document.Comparison {
	doc := document.Comparison{Compiler: c.Compiler.Path, Title: c.Compiler.Title(), Swapped: c.Swapped, Fixes: c.Fixes}
	if c.Reference != nil {
		doc.Reference = c.Reference.Path
		doc.ReferenceTitle = c.Reference.Title()
	}
	return doc
}

func impactFile(file impact.File) document.ImpactFile {
	doc := document.ImpactFile{Path: file.Path, State: file.State, Functions: []string{}, Fixes: file.Fixes}
	for _, symbol := range file.Symbols {
		if !symbol.IsFunction {
			doc.Data = append(doc.Data, symbol.Name)
			continue
		}
		doc.Functions = append(doc.Functions, symbol.Name)
		if symbol.File != "" {
			doc.Places = append(doc.Places, document.Place{Function: symbol.Name, File: symbol.File, Line: symbol.Line})
		}
	}
	if file.Obstacle != nil {
		doc.Reason = file.Obstacle.Reason
		doc.Says = obstacleSentence(file.Obstacle)
	}
	return doc
}

func obstacleSentence(obstacle *impact.Obstacle) string {
	switch obstacle.Reason {
	case impact.Unsupported:
		return "fixup cannot compare the code for " + obstacle.Detail
	case impact.NoFixedCompiler:
		return "there is no fixed compiler for " + obstacle.Detail
	case impact.OtherProgram:
		return "its command chooses a compiler of its own, " + obstacle.Detail
	case impact.SourceChanged:
		return "the build removed or rewrote it after compiling it"
	case impact.BuiltEarlier:
		return "it was up to date, so the build did not show how it is made; clean first"
	case impact.FaultyFails:
		return "the faulty compiler failed: " + obstacle.Detail
	case impact.FixedFails:
		return "the compiler that it is compared with failed: " + obstacle.Detail
	case impact.NoLink:
		return "under -flto its code is made at the link, and no known link does that"
	case impact.LinkDiffers:
		return obstacle.Detail + " differs, in code or data that cannot be traced to one file"
	default:
		return obstacle.Detail
	}
}

func testSentence(outcome impact.Outcome) string {
	switch outcome {
	case impact.CulpritsFound:
		return "The test fails with the faulty compiler's code for the culprits, and passes without it."
	case impact.PassesBothWays:
		return "The test passes both ways: it does not depend on any difference."
	case impact.FailsBothWays:
		return "The test fails both ways: these differences are not the cause, or not the only one."
	case impact.FailsWhenFixed:
		return "The test passes with the faulty compiler's code, and fails with the other's."
	default:
		return "The test is flaky: the same code both passed and failed, so no file can be blamed."
	}
}

// rebuildCommands make a fixed compiler for each of some that can have one.
func rebuildCommands(compilers []*compiler.Compiler) []string {
	commands := []string{}
	for _, cc := range compilers {
		if cc.Family == registry.GCC {
			commands = append(commands, shell.Join("fixup", "rebuild", "--for", cc.Path))
		}
	}
	return commands
}

// afterImpact returns the commands to go on with.
func afterImpact(request impact.Request, result *impact.Result) []string {
	next := rebuildCommands(result.Unfixed)
	if result.Test == nil && result.Count(impact.Touched) > 0 {
		next = append(next, impactTestCommand(request))
	}
	for _, file := range result.Files {
		if file.Culprit {
			next = append(next, culpritTriageCommand(file.Compile, result.Test))
		}
	}
	return next
}

// impactTestCommand is the request again, with a test for the user to fill in.
func impactTestCommand(request impact.Request) string {
	words := []string{"fixup", "impact"}
	if request.Reference != nil {
		reference := request.Reference.Path
		if len(request.Reference.Args) > 0 {
			reference = shell.Join(slices.Concat([]string{reference}, request.Reference.Args)...)
		}
		words = append(words, "--reference", reference)
	}
	if len(request.Build) > 0 {
		words = slices.Concat(words, []string{"--test", "TEST-COMMAND", "--"}, request.Build)
		return joinNonEmpty(" && ", cleanCommand(request.Build), shell.Join(words...))
	}
	database, _ := compiler.FindDatabase(request.Database) // it has just been read
	dir := builddir.Shorten(filepath.Dir(database))
	folder, _ := builddir.At(dir)
	test := buildCommand(folder) + " && TEST-COMMAND"
	return shell.Join(append(words, "-p", cmp.Or(request.Database, dir), "--test", test)...)
}

// cleanCommand makes a build compile everything again. It is "" for a build that may do so anyway.
func cleanCommand(build []string) string {
	switch {
	case build[0] == "cmake" && slices.Contains(build, "--build"):
		return shell.Join(build...) + " --target clean"
	case build[0] == "make" || build[0] == "ninja":
		if at := slices.Index(build[:len(build)-1], "-C"); at >= 0 {
			return shell.Join(build[0], "-C", build[at+1], "clean")
		}
		return build[0] + " clean"
	}
	return ""
}

// culpritTriageCommand has the test go back to this folder, since triage starts it in the compile's.
func culpritTriageCommand(compile *compiler.Command, test *impact.TestResult) string {
	options := []string{"--test", test.Script}
	if dir := builddir.Shorten(compile.Dir); dir != "." {
		here, _ := os.Getwd() // the test has just run there
		options = []string{"-C", dir, "--test", shell.Join("cd", here) + " && " + test.Script}
	}
	return shell.Join(slices.Concat([]string{"fixup", "triage"}, options, []string{"--"}, compile.Words)...)
}

// NothingCompared is the error for a result with no file that is touched or the same.
func NothingCompared(request impact.Request, result *impact.Result) error {
	var hints []string
	for _, command := range rebuildCommands(result.Unfixed) {
		hints = append(hints, "make a fixed compiler: "+command)
	}
	switch {
	case len(result.Unfixed) > 0:
		hints = append(hints, "--reference COMPILER compares with any compiler that you trust")
	case len(result.Files) == 0 && len(request.Build) > 0:
		hints = append(hints, "the build compiled nothing; clean it first, or build everything, as 'make -B' does")
	case len(result.Files) == 0:
		hints = append(hints, "the compilation database lists no source; generate it again")
	}
	return hint.With(impact.ErrNothingCompared, hints...)
}

// Impact shows the progress of impact.
func (p *Progress) Impact(progress impact.Progress) {
	if progress.TestRuns > 0 {
		p.Show(fmt.Sprintf("building and testing, run %d", progress.TestRuns))
	} else {
		p.Show(fmt.Sprintf("compared %d of %d", progress.Compared, progress.Total))
	}
}

// Impact prints the touched and the unknown files, and counts the rest.
func (p *Printer) Impact(doc document.Impact) {
	if len(doc.Files) == 0 {
		return
	}
	byState := map[impact.State][]document.ImpactFile{}
	for _, file := range doc.Files {
		byState[file.State] = append(byState[file.State], file)
	}
	touched, unknown := byState[impact.Touched], byState[impact.Unknown]

	for _, comparison := range doc.Comparisons {
		p.heading(Bold, comparisonHeading(comparison))
	}
	hasSeveral := func(c document.Comparison) bool { return len(c.Fixes) > 1 }
	hasSeveralFixes := slices.ContainsFunc(doc.Comparisons, hasSeveral)
	for _, file := range touched {
		p.touchedFile(file, hasSeveralFixes)
	}
	p.unknownFiles(unknown)

	p.Line()
	p.Line(fmt.Sprintf("%s: %d touched, %d the same, %d unknown.",
		Count(len(doc.Files), "file", "files"), len(touched), len(byState[impact.Same]), len(unknown)))
	if len(doc.Build) > 0 {
		p.Line("Those are the files that this build compiled.")
	}
	hasReference := slices.ContainsFunc(doc.Comparisons, func(c document.Comparison) bool { return c.Reference != "" })
	if hasReference && len(touched) > 0 {
		p.Line("The reference is another compiler, so a difference need not be a bug.")
	}
	if doc.Test != nil {
		p.Line(doc.Test.Says, " (", Count(doc.Test.Runs, "run", "runs"), ")")
		p.Field("failure", doc.Test.Failure)
		// Only then may the test have failed for another cause, which its output would show.
		if outcome := doc.Test.Outcome; outcome == impact.FailsBothWays || outcome == impact.Flaky {
			p.Field("output", doc.Test.Output)
		}
		p.Line("The build folder now has the faulty compiler's code, as after a plain build; 'fixup run' protects it.")
	}
	// Otherwise the error that follows has them.
	if len(unknown) < len(doc.Files) {
		p.Field("next", strings.Join(doc.Next, "\n"))
	}
}

func comparisonHeading(c document.Comparison) string {
	faulty := c.Title
	if c.Swapped {
		faulty += ", as it was before its repair"
	}
	if c.Reference != "" {
		return faulty + ", against " + c.ReferenceTitle
	}
	return faulty + ", against itself with " + strings.Join(c.Fixes, ", ") + " fixed"
}

// mostListed is how many functions of one file, or unknown files of one cause, the text names. JSON has them all.
const mostListed = 10

func (p *Printer) touchedFile(file document.ImpactFile, showFixes bool) {
	p.Line()
	if file.Culprit != nil && *file.Culprit {
		p.labelled(Red, "culprit", builddir.Shorten(file.Path))
	} else {
		p.labelled(Yellow, "touched", builddir.Shorten(file.Path))
	}
	places := map[string]string{}
	for _, place := range file.Places {
		places[place.Function] = fmt.Sprintf("%s:%d", builddir.Shorten(place.File), place.Line)
	}
	functions := make([]string, len(file.Functions))
	for i, function := range file.Functions {
		functions[i] = joinNonEmpty("  ", function, places[function])
	}
	p.Field("function", listedLines(functions))
	p.Field("data", listedLines(file.Data))
	if len(file.Functions)+len(file.Data) == 0 {
		p.Field("differs", "in the order or alignment of its code, or in data with no name")
	}
	if showFixes {
		p.Field("by", strings.Join(file.Fixes, " or "))
	}
}

func (p *Printer) unknownFiles(files []document.ImpactFile) {
	var causes []string
	paths := map[string][]string{}
	for _, file := range files {
		if paths[file.Says] == nil {
			causes = append(causes, file.Says)
		}
		paths[file.Says] = append(paths[file.Says], builddir.Shorten(file.Path))
	}
	for _, cause := range causes {
		p.Line()
		p.labelled(Yellow, "unknown", listedLines(paths[cause]))
		p.Field("because", cause)
	}
}

func listedLines(lines []string) string {
	if len(lines) <= mostListed+1 {
		return strings.Join(lines, "\n")
	}
	return fmt.Sprintf("%s\nand %d more", strings.Join(lines[:mostListed], "\n"), len(lines)-mostListed)
}
