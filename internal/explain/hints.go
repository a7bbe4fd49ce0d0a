package explain

import (
	"cmp"
	"path/filepath"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/crash"
	"fixup/internal/evidence/logscan"
	"fixup/registry"
	"fixup/registry/fixes"
)

// HintKind is a kind of failure that is no known bug.
type HintKind string

// The kinds of hint.
const (
	OutOfMemory = HintKind(compiler.OutOfMemory)
	DiskFull    = HintKind(compiler.DiskFull)
	// UnknownCrash is a crash that no entry matches, or an assembler that rejects a compiler's own output.
	UnknownCrash HintKind = "unknown-crash"
	// Environment is a crash for which the machine or the install is at fault.
	Environment HintKind = "environment"
	// ConfigureTest is a test that failed as a known bug does, after which configure went on.
	ConfigureTest HintKind = "configure-test"
	EmptyLog      HintKind = "empty-log"
)

// Hint is a failure that is no known bug. Its lines are from the first Log that shows it, and its count from all.
type Hint struct {
	Kind HintKind
	Log  string
	logscan.Sighting

	// Entry is set for a ConfigureTest.
	Entry *registry.Entry
	// Problem is set for an everyday failure. The hint's Kind is then the problem's.
	Problem *logscan.Problem
	// Build and Compile are set for a Problem or an UnknownCrash.
	Build   Build
	Compile Compile
	// The rest are set for a crash.
	Crash      crash.Report
	Candidates []Candidate
}

func (h Hint) isVague() bool { return h.Problem != nil && !h.Problem.IsParticular() }

func configureHint(log *diagnose.Log) Hint {
	sighting := logscan.Sighting{Lines: log.Match.Lines, Count: log.Count}
	return Hint{Kind: ConfigureTest, Log: log.Name, Sighting: sighting, Entry: log.Match.Entry}
}

func hintsFor(logs []scannedLog) []Hint {
	if len(logs) > 0 && !slices.ContainsFunc(logs, func(log scannedLog) bool { return log.Size > 0 }) {
		return []Hint{{Kind: EmptyLog}}
	}
	return append(shortageHints(logs), crashHints(logs)...)
}

// problemHints passes over the logs in which CMake and Meson keep their tests, since most failures there are meant.
func problemHints(logs []scannedLog) []Hint {
	testLogs := []string{"CMakeConfigureLog.yaml", "CMakeError.log", "meson-log.txt"}
	var problems []*logscan.Problem
	logOf := map[*logscan.Problem]scannedLog{}
	for _, log := range logs {
		if slices.Contains(testLogs, filepath.Base(log.name)) {
			continue
		}
		for _, problem := range log.Problems() {
			problems = append(problems, problem)
			logOf[problem] = log
		}
	}
	var hints []Hint
	for _, problem := range logscan.MostTelling(problems) {
		log := logOf[problem]
		if HintKind(problem.Kind) == UnknownCrash {
			hints = append(hints, crashHint(log, log.CrashShownBy(problem)))
			continue
		}
		build := buildOf(log, problem.Step)
		hints = append(hints, Hint{
			Kind:     HintKind(problem.Kind),
			Log:      log.name,
			Sighting: problem.Sighting,
			Problem:  problem,
			Build:    build,
			Compile:  compileOf(build, problem.Step),
		})
	}
	return hints
}

func shortageHints(logs []scannedLog) []Hint {
	var hints []Hint
	for _, shortage := range []compiler.Shortage{compiler.OutOfMemory, compiler.DiskFull} {
		hint := Hint{Kind: HintKind(shortage)}
		for _, log := range logs {
			sighting := log.Shortages[shortage]
			if sighting == nil {
				continue
			}
			if hint.Count == 0 {
				hint.Log = log.name
				hint.Lines = sighting.Lines
			}
			hint.Count += sighting.Count
		}
		if hint.Count > 0 {
			hints = append(hints, hint)
		}
	}
	return hints
}

func crashHints(logs []scannedLog) []Hint {
	var hints []Hint
	for _, log := range logs {
		for _, crashed := range log.Crashes {
			same := slices.IndexFunc(hints, func(hint Hint) bool { return crashed.Repeats(hint.Crash) })
			switch {
			case isAftermath(crashed, log):
			case same >= 0:
				hints[same].Count += crashed.Count
			case len(hints) < logscan.MaxCrashes:
				hints = append(hints, crashHint(log, crashed))
			}
		}
	}
	return hints
}

// isAftermath reports whether the assembler may only have been given the cut-off output of a compiler that died.
func isAftermath(crashed *logscan.Crash, log scannedLog) bool {
	isCompilers := func(other *logscan.Crash) bool { return other.Tool != crash.Assembler }
	return crashed.Tool == crash.Assembler && (len(log.Shortages) > 0 || slices.ContainsFunc(log.Crashes, isCompilers))
}

func crashHint(log scannedLog, crashed *logscan.Crash) Hint {
	hint := Hint{Kind: Environment, Log: log.name, Sighting: crashed.Sighting, Crash: crashed.Report}
	if crashed.Cause != "" {
		return hint
	}
	hint.Kind = UnknownCrash
	hint.Build = buildOf(log, crashed.Step)
	hint.Compile = compileOf(hint.Build, crashed.Step)
	hint.Candidates = Candidates(fixes.Embedded(), Clues{
		Crash:    crashed.Report,
		Releases: crashed.GCC,
		Language: registry.LanguageOf(cmp.Or(crashed.Step.Source, crashed.Step.Target)),
	})
	return hint
}
