// Package triage finds, and proves, the narrowest flags that cure a compiler failure.
// It also says which other compilers work, and prepares a report for upstream.
package triage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/internal/evidence/logscan"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// maxJobs is the most trials that run at once.
const maxJobs = 64

// Request is one failure to look into.
type Request struct {
	Command Command
	// Test, if set, is a shell command that passes when the compile's output is right.
	Test string
	// NoSandbox lets the Test write outside its copy of the folder.
	NoSandbox bool
	// Try names the other compilers to try. If it is empty, those on PATH and among modules are; [TryNone] is none.
	Try    []string
	Finder compiler.Finder
	// Entries are only for saying that the failure is known. The search never reads them.
	Entries []*registry.Entry
	// DraftPath is where the draft entry goes; "" means the cache folder.
	DraftPath string
	// BundleDir, if set, is a new folder for a bug report.
	BundleDir string
	Jobs      int
	// Budget limits the whole, and Timeout each compile or test.
	Budget, Timeout time.Duration

	Progress func(Trial)
	Texts    Texts
}

// Texts make the files that are written for people to read.
type Texts struct {
	// Draft is the registry file for Result.Draft.
	Draft func(*Result) ([]byte, error)
	// Report and Script are the README.txt and repeat.sh of Result.Bundle.
	Report, Script func(*Result) []byte
}

// session is one Run in progress.
type session struct {
	Request
	runner  *runner
	prover  prover
	result  *Result
	started time.Time
}

// Run reproduces the failure, searches for a cure, proves it, and drafts an entry.
// It writes only to the temporary folder, the draft and the bundle.
func Run(ctx context.Context, request Request) (*Result, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	prepared, err := request.Command.prepare()
	if err != nil {
		return nil, err
	}
	if err := checkBundle(request.BundleDir, prepared); err != nil {
		return nil, err
	}
	named, err := namedCompilers(ctx, request.Finder, request.Try)
	if err != nil {
		return nil, err
	}
	scratch, err := proc.Scratch("", nil)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	s := &session{Request: request, runner: newRunner(request, prepared, scratch), started: time.Now()}
	s.prover = prover{try: s.runner.try, jobs: request.Jobs}
	s.result = &Result{
		Command:  request.Command,
		ShortDir: builddir.Shorten(request.Command.Dir),
		Test:     request.Test,
		Build:    builddir.Around(request.Command.Dir),
	}
	if request.Test != "" {
		if s.runner.test, err = newUserTest(ctx, request, prepared, scratch); err != nil {
			return nil, err
		}
	}
	if err := s.withinBudget(ctx, named); err != nil {
		return nil, err
	}
	s.sumUp()
	if err := s.saveDraft(); err != nil {
		return nil, err
	}
	return s.result, s.saveBundle(ctx)
}

func (r Request) validate() error {
	if r.Jobs < 1 || r.Jobs > maxJobs {
		return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	}
	if r.Budget <= 0 || r.Timeout <= 0 {
		return errors.New("--budget and --timeout must be more than zero")
	}
	return checkDraftPath(r.DraftPath)
}

// withinBudget makes all the trials. An outcome that was reached before the budget ran out stands.
func (s *session) withinBudget(ctx context.Context, named []Other) error {
	budgeted, cancel := context.WithTimeout(ctx, s.Budget)
	defer cancel()
	outcome, err := s.investigate(budgeted)
	isSettled := outcome == Cured || outcome == NoCure || outcome == OrdinaryError && s.sourceIsRejected()
	if err == nil && isSettled {
		err = s.tryOthers(budgeted, named)
	}
	switch {
	case errors.Is(err, errIntermittent):
		outcome = Intermittent
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		if !isSettled {
			outcome = OutOfTime
		}
	case err != nil:
		return err
	}
	s.result.Outcome = outcome
	return nil
}

func (s *session) investigate(ctx context.Context) (Outcome, error) {
	if err := s.prover.reproduce(ctx, firstRepeats); err != nil {
		return "", err
	}
	failure := s.prover.plain[0]
	if err := checkStarts(failure); err != nil {
		return "", err
	}
	switch {
	case s.sourceIsRejected():
		s.identify(ctx)
		return OrdinaryError, nil
	case failure.passed():
		if err := s.runner.checkTest(ctx); err != nil {
			return "", err
		}
		return DoesNotFail, s.repeat(ctx)
	case !failure.blamesCompiler():
		return OrdinaryError, s.repeat(ctx)
	}
	cure, err := s.search(ctx, failure)
	switch {
	case err != nil:
		return "", err
	case cure == nil:
		return NoCure, s.repeat(ctx)
	}
	if err := s.prover.prove(ctx, cure.Flags); err != nil {
		return "", err
	}
	s.result.Cure = cure
	return Cured, nil
}

// sourceIsRejected reports an error that another compiler may not give. The command must have been run.
func (s *session) sourceIsRejected() bool { return s.prover.plain[0].Kind == SourceError }

// identify leaves the result without a compiler if fixup cannot name it. It can still be searched.
func (s *session) identify(ctx context.Context) {
	if cc, err := s.Finder.Identify(ctx, s.runner.program); err == nil {
		s.result.Compiler = cc
	}
}

// repeat backs an outcome with more runs of the plain command, or as many as a tenth of the budget buys.
func (s *session) repeat(ctx context.Context) error {
	for len(s.prover.plain) < settledRepeats && time.Since(s.started) < s.Budget/10 {
		if err := s.prover.reproduce(ctx, min(len(s.prover.plain)+s.Jobs, settledRepeats)); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) search(ctx context.Context, failure Failure) (cure *Group, err error) {
	s.identify(ctx)
	searcher := newSearcher(s.runner.try, failure)
	if cc := s.result.Compiler; cc != nil && takesClangFlags(cc.Family) && !s.runner.reads(registry.Fortran) {
		cure, s.result.FirstBadPass, err = s.runner.searchClang(ctx, searcher)
	} else {
		cure, err = s.runner.searchGCC(ctx, searcher)
	}
	s.result.Tried = searcher.tried
	return cure, err
}

func takesClangFlags(family registry.Family) bool {
	return family == registry.Clang || family == registry.OneAPI
}

func (s *session) sumUp() {
	result, failures := s.result, s.prover.failures()
	result.Compiles = int(s.runner.compiles.Load())
	result.Runs = len(s.prover.plain)
	result.Failures = len(failures)
	result.CureFailed = s.prover.cureFailed
	if len(failures) == 0 {
		return
	}
	result.Failure = &failures[0]
	for _, entry := range logscan.Known([]byte(result.Failure.Process.Output()), s.Entries) {
		if result.Compiler == nil || entry.Targets(result.Compiler.Arch) {
			result.Known = append(result.Known, entry)
		}
	}
	if result.Compiler == nil {
		return
	}
	result.Candidates = candidates(result, s.runner.language())
	// Wrong code prints nothing to match, so the same cure is as near as triage gets to recognising it.
	if result.Cure != nil && result.Failure.Kind == TestFails {
		result.Lookalikes = curedAlike(s.Entries, result.Compiler, result.Cure.Words())
	}
}

func curedAlike(entries []*registry.Entry, cc *compiler.Compiler, flags []string) []*registry.Entry {
	var alike []*registry.Entry
	sameCure := func(remedy *registry.Remedy) bool { return slices.Equal(remedy.Flags, flags) }
	for _, entry := range entries {
		concerns := entry.Targets(cc.Arch) && entry.Affects.Contains(cc.Family, cc.Version)
		if concerns && entry.Kind == registry.WrongCode && slices.ContainsFunc(entry.Remedies, sameCure) {
			alike = append(alike, entry)
		}
	}
	return alike
}
