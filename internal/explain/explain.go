// Package explain says which known bugs a failed build's logs show, and what to do about the other failures in them.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/logscan"
	"fixup/internal/evidence/problem"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// Stdin is the name that stands for standard input among logs.
const Stdin = "-"

// Request names the logs to explain.
type Request struct {
	// Logs are files, build folders and [Stdin].
	Logs  []string
	Stdin io.Reader
	// Compiler, if set, is asked about each finding. A compiler that only a log names is never run.
	Compiler string
	// Progress is told of each log before it is read.
	Progress func(log string)
}

// Report is what the logs show.
type Report struct {
	// Findings are worst first.
	Findings []diagnose.Finding
	Hints    []Hint
	// Build is the one that failed, as far as the logs and this machine's folders show.
	Build Build
	// Logs were read, at least in part, for the signatures of that many Entries.
	Logs    []string
	Entries int
	// Failures are the logs and folders that could not be read. They do not stop the rest.
	Failures []compiler.Failure
}

type scannedLog struct {
	name string
	logscan.Result
}

// Run reads the logs.
func Run(ctx context.Context, checker *check.Checker, request Request) (*Report, error) {
	go problem.Prepare()
	known, err := checker.Registry()
	if err != nil {
		return nil, err
	}
	var cc *compiler.Compiler
	if request.Compiler != "" {
		if cc, err = checker.Finder.Identify(ctx, request.Compiler); err != nil {
			return nil, fmt.Errorf("--compiler: %w", err)
		}
	}
	report := &Report{Entries: len(known.Entries)}
	logs := report.read(ctx, logscan.NewCached(known.Entries, checker.Finder.Cache), request)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	configureFailed := slices.ContainsFunc(logs, func(log scannedLog) bool { return log.ConfigureFailed })
	for _, shown := range entriesShown(logs) {
		if diagnose.MayBeMeantToFail(shown.Match) && !configureFailed {
			report.Hints = append(report.Hints, configureHint(shown))
			continue
		}
		finding, err := decide(ctx, checker, shown, cc)
		if err != nil {
			return nil, err
		}
		report.Findings = append(report.Findings, finding)
	}
	slices.SortStableFunc(report.Findings, diagnose.WorstFirst)
	hints := hintsFor(logs)
	// An everyday error beside a known bug or a crash is most often its result.
	if len(hints) == 0 && !report.has(diagnose.Affected) {
		hints = problemHints(logs)
		if report.has(diagnose.Suspected) {
			// A hint is then the other cause that the line can have, which a vague one does not give.
			hints = slices.DeleteFunc(hints, Hint.isVague)
		}
	}
	report.Hints = append(report.Hints, hints...)
	report.Build = firstFailedBuild(logs)
	return report, nil
}

func (r *Report) has(verdict diagnose.Verdict) bool {
	return slices.ContainsFunc(r.Findings, func(finding diagnose.Finding) bool { return finding.Verdict == verdict })
}

func (r *Report) read(ctx context.Context, scanner *logscan.Scanner, request Request) []scannedLog {
	var logs []scannedLog
	for _, name := range r.logsAmong(ctx, request.Logs) {
		request.Progress(name)
		log, err := scan(ctx, scanner, name, request.Stdin)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			r.Failures = append(r.Failures, compiler.Failure{Target: log.name, Err: err})
		}
		if err == nil || log.Size > 0 {
			logs = append(logs, log)
			r.Logs = append(r.Logs, log.name)
		}
	}
	return logs
}

// logsAmong replaces each folder with the logs in it.
func (r *Report) logsAmong(ctx context.Context, names []string) []string {
	var logs []string
	for _, name := range names {
		if info, err := os.Stat(name); name == Stdin || err != nil || !info.IsDir() {
			logs = append(logs, name)
			continue
		}
		found, faults := logscan.Logs(ctx, name)
		if len(found)+len(faults) == 0 {
			faults = append(faults, hint.With(errors.New("no file in it is named like a log"),
				"name the log itself, or pipe the build in: make 2>&1 | fixup explain -"))
		}
		for _, fault := range faults {
			r.Failures = append(r.Failures, compiler.Failure{Target: name, Err: fault})
		}
		logs = append(logs, found...)
	}
	return logs
}

func scan(ctx context.Context, scanner *logscan.Scanner, name string, stdin io.Reader) (scannedLog, error) {
	log, source := scannedLog{name: "stdin"}, stdin
	if name != Stdin {
		log.name = name
		file, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = hint.With(errors.New("there is no such file or folder"), "name a log, a build folder, or - for stdin")
		}
		if err != nil {
			return log, err
		}
		defer file.Close()
		source = file
	}
	var err error
	if log.Result, err = scanner.Read(ctx, source); err != nil {
		err = hint.With(fmt.Errorf("it could not be read to its end: %w", err),
			"if it is a compressed file that was cut short or damaged, get a whole copy")
	}
	return log, err
}

// entriesShown gives each entry's most telling match, in the order of first sight.
func entriesShown(logs []scannedLog) []*diagnose.Log {
	var all []*diagnose.Log
	byID := map[registry.ID]*diagnose.Log{}
	for _, log := range logs {
		// Several signatures can match one failure, so within a log the highest count stands.
		counts := map[registry.ID]int{}
		for _, match := range diagnose.Telling(log.Matches) {
			id := match.Entry.ID
			counts[id] = max(counts[id], match.Count)
			if byID[id] == nil {
				byID[id] = &diagnose.Log{Name: log.name, Match: match}
				all = append(all, byID[id])
			}
			if diagnose.TellsMore(match, byID[id].Match) {
				byID[id].Name = log.name
				byID[id].Match = match
			}
		}
		for id, count := range counts {
			byID[id].Count += count
		}
	}
	return all
}

func decide(
	ctx context.Context, checker *check.Checker, log *diagnose.Log, cc *compiler.Compiler,
) (diagnose.Finding, error) {
	entry := log.Match.Entry
	if cc == nil {
		return diagnose.Decide(entry, diagnose.Facts{Log: log}), nil
	}
	// nvcc's log can show a bug of its host compiler.
	if entry.Affects[cc.Family] == nil {
		cc = cmp.Or(cc.Host, cc)
	}
	facts, err := checker.Facts(ctx, cc, entry)
	if err != nil {
		return diagnose.Finding{}, err
	}
	facts.Log = log
	return diagnose.Decide(entry, facts), nil
}
