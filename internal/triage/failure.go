package triage

import (
	"cmp"
	"regexp"
	"strings"
	"syscall"

	"fixup/internal/compiler"
	"fixup/internal/evidence/crash"
	"fixup/internal/sys/ansi"
	"fixup/internal/sys/proc"
)

// FailureKind is how a trial went wrong. It is empty for one that passed.
type FailureKind string

// The kinds of failure.
const (
	Crash       FailureKind = "crash"
	Hang        FailureKind = "hang"
	BadAssembly FailureKind = "bad-assembly"
	TestFails   FailureKind = "test"
	SourceError FailureKind = "source-error"
	OtherError  FailureKind = "error"
	Exhaustion  FailureKind = "resources"
	NoOutput    FailureKind = "no-output"
)

// Failure is how one trial ended.
type Failure struct {
	Kind FailureKind
	// Crash is set for a Crash or BadAssembly, if the compiler said anything.
	Crash crash.Report
	// Line is the line of output that a person would quote, or "".
	Line string
	// Process is how the compiler, or the test, ended.
	Process proc.Result
}

func (f Failure) passed() bool { return f.Kind == "" }

// Site is the place in the compiler, or else the start of its message. It holds nothing of the user's.
func (f Failure) Site() string {
	// The message is cut where a name, number or path could stand.
	fixedPart := regexp.MustCompile(`^[A-Za-z_-]*( [a-z]+\b){0,3}`).FindString(f.Crash.Message)
	if f.Kind == BadAssembly {
		return "Error: " + fixedPart
	}
	return cmp.Or(f.Crash.Site(), fixedPart)
}

func (f Failure) sameAs(other Failure) bool {
	if f.Kind != other.Kind || f.Crash.Pass != other.Crash.Pass {
		return false
	}
	return f.Crash.Message == other.Crash.Message || f.Site() == other.Site()
}

// blamesCompiler reports whether it is worth looking for a flag.
func (f Failure) blamesCompiler() bool {
	return f.Kind == Crash || f.Kind == Hang || f.Kind == BadAssembly || f.Kind == TestFails
}

// unknownOptions are those that GCC's or Clang's driver said it does not have. A standard or a processor is not among
// them, since the code is not the same without it.
func (f Failure) unknownOptions() []string {
	const refusal = `error: (?:unrecognized command.line option|unknown argument:?|unknown warning option) ` +
		`'(-[^ms]\S*|-stdlib=\S+)'`
	var options []string
	output := ansi.Strip(f.Process.Stderr)
	for _, found := range regexp.MustCompile(refusal).FindAllSubmatch(output, -1) {
		options = append(options, string(found[1]))
	}
	return options
}

const (
	// sourceError suits grep -E too.
	sourceError = `^(.*:[0-9]+: (fatal )?error: |(Fatal )?Error: ).*`
	// The linker's last line says only that it failed.
	linkError = `(undefined reference to|multiple definition of|cannot find) .*`
)

func sourceErrorsIn(output string) []string {
	return regexp.MustCompile("(?m)"+sourceError).FindAllString(output, -1)
}

// classify reads the end of a compile that failed.
func classify(process proc.Result) Failure {
	output := crash.WithoutSource(string(ansi.Strip([]byte(process.Output()))))
	report, crashed := crash.Parse(output)
	shortage := compiler.ShortageIn(output)
	errorLines := sourceErrorsIn(output)

	failure := Failure{Kind: OtherError, Process: process}
	line := ""
	switch {
	case process.TimedOut:
		return Failure{Kind: Hang, Process: process}
	case process.Signal == syscall.SIGKILL, shortage == compiler.OutOfMemory, shortage == compiler.DiskFull:
		failure.Kind = Exhaustion
	case crashed:
		failure.Kind = Crash
		if report.Tool == crash.Assembler {
			failure.Kind = BadAssembly
		}
		failure.Crash = report
		line = report.Line
	case process.Signal != 0:
		failure.Kind = Crash
	case errorLines != nil:
		failure.Kind = SourceError
		line = errorLines[0]
	case shortage != "":
		failure.Kind = Exhaustion
	default:
		line = regexp.MustCompile(linkError).FindString(output)
	}
	failure.Line = proc.Shorten(cmp.Or(line, process.ErrorLine()))
	return failure
}

// landmark tells apart crashes that share a site: an unspec's name, or the top of the backtrace.
func (f Failure) landmark() string {
	if f.Crash.Site() != "" {
		_, insn, _ := strings.Cut(f.Process.Output(), "\n(insn")
		return regexp.MustCompile(`\bUNSPECV?_\w+`).FindString(insn)
	}
	if len(f.Crash.Frames) > 0 {
		return f.Crash.Frames[0]
	}
	return ""
}

// patterns match the failure in a log, the rarest first. They are nil if it printed nothing to match.
func (f Failure) patterns() []string {
	site := regexp.QuoteMeta(f.Site())
	if site == "" {
		return nil
	}
	var patterns []string
	if landmark := f.landmark(); landmark != "" {
		patterns = append(patterns, regexp.QuoteMeta(landmark)+`\b`)
	}
	if f.Crash.Site() != "" {
		// The place says enough: the same fault is often reached from several passes.
		return append(patterns, site+`\b`)
	}
	if f.Crash.Tool == crash.GCC {
		site = "error: " + site
	}
	patterns = append(patterns, site)
	if f.Crash.Stage != "" {
		patterns = append(patterns, "during "+f.Crash.Stage+" pass: "+regexp.QuoteMeta(f.Crash.Pass)+`\b`)
	}
	return patterns
}
