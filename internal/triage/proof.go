package triage

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"fixup/internal/sys/lists"
)

// A cure needs ProofRepeats passes with it and as many failures without it, none of them borrowed from the
// search, and only one cure is ever put to that proof. A compiler that fails at random with probability p
// gets through with probability (p(1-p))^9: at worst, for p = 1/2, once in 262,144 runs. An even split
// is what makes p = 1/2 the worst case.
const (
	ProofRepeats = 9
	// firstRepeats come before the search, and spare it for seven random compilers in eight.
	firstRepeats = 4
	// settledRepeats back any other claim that the command always, or never, fails.
	settledRepeats = 2 * ProofRepeats
)

// errIntermittent ends the work when one line gives two results.
var errIntermittent = errors.New("the failure is intermittent")

// prover keeps the record of the command as the user gave it.
type prover struct {
	try  trial
	jobs int
	// plain are its results so far.
	plain []Failure
	// cureFailed is set when a cure passed once and then did not.
	cureFailed bool
}

// batch tries each set of flags, in parallel.
func (p *prover) batch(ctx context.Context, sets [][]string) ([]Failure, error) {
	results := make([]Failure, len(sets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.jobs)
	for i, flags := range sets {
		group.Go(func() (err error) {
			results[i], err = p.try(ctx, flags)
			return err
		})
	}
	return results, group.Wait()
}

// reproduce runs the plain command until it has given one result that many times in all.
func (p *prover) reproduce(ctx context.Context, times int) error {
	for len(p.plain) < times {
		results, err := p.batch(ctx, make([][]string, min(p.jobs, times-len(p.plain))))
		if err != nil {
			return err
		}
		for _, result := range results {
			if result.Kind == NoOutput {
				result = Failure{}
			}
			p.plain = append(p.plain, result)
		}
		if slices.ContainsFunc(p.plain, func(f Failure) bool { return !f.sameAs(p.plain[0]) }) {
			return errIntermittent
		}
	}
	return nil
}

// prove takes turns between the cure and the plain command, and ends on the plain one,
// so that a fault which passes with time is not taken for cured.
func (p *prover) prove(ctx context.Context, flags []string) error {
	for _, round := range []struct{ cured, plain int }{{4, 6}, {ProofRepeats - 4, ProofRepeats}} {
		results, err := p.batch(ctx, slices.Repeat([][]string{flags}, round.cured))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(results, func(f Failure) bool { return !f.passed() }) {
			p.cureFailed = true
			return errIntermittent
		}
		if err := p.reproduce(ctx, round.plain); err != nil {
			return err
		}
	}
	return nil
}

// failures are the plain runs that failed.
func (p *prover) failures() []Failure {
	return lists.Without(p.plain, Failure.passed)
}
