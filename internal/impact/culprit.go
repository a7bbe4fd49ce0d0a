package impact

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"fixup/internal/sys/bisect"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
)

// Outcome is what the test showed.
type Outcome string

// The outcomes.
const (
	// CulpritsFound means that the test fails with the faulty compiler's code for some files, and else passes.
	CulpritsFound  Outcome = "culprits"
	PassesBothWays Outcome = "passes-both-ways"
	FailsBothWays  Outcome = "fails-both-ways"
	FailsWhenFixed Outcome = "fails-when-fixed"
	// Flaky means that the same code both passed and failed.
	Flaky Outcome = "flaky"
)

// TestResult is what the runs of the test came to.
type TestResult struct {
	Outcome Outcome
	Runs    int
	// Script is the shell command that built and tested.
	Script string
	// Failure is the last run that failed, if any did.
	Failure *proc.Result
}

// repeats is how often the test must give one result for that to count.
const repeats = 3

var errFlaky = errors.New("the test is flaky")

// trial reports whether the test fails when only those files have the faulty compiler's code.
type trial func(faulty []string) (fails bool, err error)

// findCulprits marks the files that change the test's result.
func (p *project) findCulprits(ctx context.Context, files []File) (*TestResult, error) {
	var touched []string
	for _, file := range files {
		if file.State == Touched {
			touched = append(touched, file.Path)
		}
	}
	folder := p.newBuildFolder()
	result := &folder.TestResult
	outcome, culprits, err := search(touched, func(faulty []string) (bool, error) { return folder.try(ctx, faulty) })
	if err = errors.Join(err, folder.restore(ctx)); err != nil {
		return nil, err
	}
	result.Outcome = outcome
	for i := range files {
		files[i].Culprit = slices.Contains(culprits, files[i].Path)
	}
	return result, nil
}

// search finds every group of files that makes the test fail. Most groups are one file, but some fail only together.
func search(touched []string, try trial) (outcome Outcome, culprits []string, err error) {
	outcome, err = baseline(touched, try)
	if outcome == CulpritsFound && err == nil {
		culprits, err = narrow(touched, try)
	}
	if errors.Is(err, errFlaky) {
		return Flaky, nil, nil
	}
	return outcome, culprits, err
}

func baseline(touched []string, try trial) (Outcome, error) {
	failsWhenFixed, err := try.steadily(nil)
	failsWhenFaulty := failsWhenFixed
	if err == nil && len(touched) > 0 {
		failsWhenFaulty, err = try.steadily(touched)
	}
	switch {
	case failsWhenFixed && failsWhenFaulty:
		return FailsBothWays, err
	case failsWhenFixed:
		return FailsWhenFixed, err
	case failsWhenFaulty:
		return CulpritsFound, err
	}
	return PassesBothWays, err
}

func narrow(suspects []string, try trial) (culprits []string, err error) {
	for fails := true; fails; {
		group, err := bisect.Minimal(suspects, try)
		if err != nil {
			return nil, err
		}
		// One chance result would have led the bisection to files that do not fail.
		if confirmed, err := try.steadily(group); err != nil || !confirmed {
			return nil, cmp.Or(err, errFlaky)
		}
		culprits = append(culprits, group...)
		isFound := func(file string) bool { return slices.Contains(group, file) }
		suspects = lists.Without(suspects, isFound)
		if fails, err = try.steadily(suspects); err != nil {
			return nil, err
		}
		if fails && len(suspects) == 0 {
			return nil, errFlaky
		}
	}
	return culprits, nil
}

// steadily repeats a trial, and returns errFlaky if its results differ.
func (try trial) steadily(faulty []string) (fails bool, err error) {
	for run := range repeats {
		result, err := try(faulty)
		if err != nil {
			return false, err
		}
		if run > 0 && result != fails {
			return false, errFlaky
		}
		fails = result
	}
	return fails, nil
}

// runShell runs a script in the current folder. If watch is not nil, it sees the programs that the script starts.
func (p *project) runShell(ctx context.Context, script string, watch proc.Watcher) (proc.Result, error) {
	return proc.Trace(ctx, proc.Command{Path: "/bin/sh", Args: []string{"-c", script}, Timeout: p.Timeout}, watch)
}
