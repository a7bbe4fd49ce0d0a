package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/remedy/rebuild/origin"
	"fixup/registry"
)

// Job is one transaction on one target or, if Err is set, the reason why there can be none.
type Job struct {
	Target string
	Err    error
	// Receipt is set by Preview or Commit.
	Receipt *apply.Receipt

	// Tree or Compiler is the target of an apply, unless that is a plain folder.
	Tree     *compiler.Tree
	Compiler *compiler.Compiler
	// Recovered tells of an earlier change that was cut short, and had to be settled first.
	Recovered []string
	// Unneeded are the findings of the named entries for which there is nothing to do.
	Unneeded []Unneeded
	// PassedOver are the preferred remedies that could not be used.
	PassedOver []PassedOver
	// Specs are the flags that go into the specs file.
	Specs []SpecsFlags
	// Build is the rebuild that Commit starts with, if there is one.
	Build *rebuild.Job
	// Cures are the entries whose probe or inspection must pass before the change is kept.
	Cures []registry.ID
	// Remaining are the bugs that the target will still have: all of them under [Request.All], or else related ones.
	Remaining []diagnose.Finding

	plan *apply.Plan
	// afterBuild makes the whole plan. Until then, plan holds only what needs no build.
	afterBuild func(context.Context) error
}

// Unneeded is an entry whose bug the target does not have.
type Unneeded struct {
	Finding diagnose.Finding
	// Applied says that an earlier repair is the reason.
	Applied bool
}

// PassedOver is a remedy whose patches could not be had, or did not apply.
type PassedOver struct {
	Remedy *registry.Remedy
	Err    error
}

// SpecsFlags is one entry's block in a specs file.
type SpecsFlags struct {
	ID     registry.ID
	Remedy *registry.Remedy
}

// Changes reports whether the job has anything to do or, once committed, did anything.
func (j *Job) Changes() bool { return j.Err == nil && (j.Build != nil || j.plan.Changes()) }

// settle finishes or rolls back a change that was cut short, so that what is examined next is whole.
func (j *Job) settle(ctx context.Context, dir string) (*apply.History, error) {
	history, err := apply.Status(ctx, dir)
	if err == nil {
		j.Recovered = history.Notes
	}
	return history, err
}

func (j *Job) leave(finding diagnose.Finding, history *apply.History) {
	applied := history.Find(string(finding.Entry.ID)) != nil
	j.Unneeded = append(j.Unneeded, Unneeded{Finding: finding, Applied: applied})
}

func (j *Job) commit(ctx context.Context) (*apply.Receipt, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if j.Build != nil {
		defer j.Build.CleanUp()
		if err := j.afterBuild(ctx); err != nil {
			return nil, err
		}
	}
	return j.plan.Commit(ctx)
}

// Batch is the jobs of one request.
type Batch struct {
	Jobs []*Job
	// Several is set for a folder of installs and under [Request.All], where one failure does not stop the rest.
	// Otherwise there is exactly one job.
	Several bool
}

func single(job *Job) (*Batch, error) { return &Batch{Jobs: []*Job{job}}, job.Err }

// Preview gives each job the receipt that Commit would, with the diff. It builds nothing.
func (b *Batch) Preview() {
	for _, job := range b.Jobs {
		if job.Err == nil {
			job.Receipt, job.Err = job.plan.DryRun()
		}
	}
}

// Commit carries out each job in its own transaction.
func (b *Batch) Commit(ctx context.Context) {
	for _, job := range b.Jobs {
		if job.Err == nil {
			job.Receipt, job.Err = job.commit(ctx)
		}
	}
}

// Changes reports whether any job has anything to do.
func (b *Batch) Changes() bool { return slices.ContainsFunc(b.Jobs, (*Job).Changes) }

// Builds reports whether Commit would start a long build.
func (b *Batch) Builds() bool {
	return slices.ContainsFunc(b.Jobs, func(job *Job) bool { return job.Err == nil && job.Build != nil })
}

// Err joins the errors of the jobs that have failed.
func (b *Batch) Err() error {
	var failures []error
	for _, job := range b.Jobs {
		failures = append(failures, job.Err)
	}
	return errors.Join(failures...)
}

// Refusal is an entry that cannot be repaired in a target, or whose repair failed its proof.
// Its message is short: the finding has the evidence and the other remedies.
type Refusal struct {
	Why     Why
	Finding diagnose.Finding
	// Specs says that the request was for the entry's flags.
	Specs bool
	// Names are all that a rebuild was asked for.
	Names []string
	// Source is GCC's source for a rebuild, if it has been found. HasRecord says that its builder's patches have.
	Source    string
	HasRecord bool
	// Packaged is set if a distribution built the compiler.
	Packaged *origin.Packaged
	// Lookalikes are the entries, easily taken for this one, that do have a patch for the source tree at hand.
	Lookalikes []Lookalike
}

// Lookalike is an entry with a patch for a tree.
type Lookalike struct {
	ID   registry.ID
	Tree *compiler.Tree
}

// Why is a reason to refuse.
type Why int

// The reasons to refuse.
const (
	// NoPatch is an entry with no patch for the source tree.
	NoPatch Why = iota
	// NoRemedy is an entry with nothing that fixup can do to the install.
	NoRemedy
	// NeedsRebuild is an entry whose only repair is a long build, to which the user has not agreed.
	NeedsRebuild
	// Unprovable is a bug that does not show on this machine.
	Unprovable
	// NotCured is a bug that still showed after its repair.
	NotCured
	// BroughtIn is a bug that showed only after the repair.
	BroughtIn
)

func (r *Refusal) Error() string {
	id := r.Finding.Entry.ID
	switch r.Why {
	case NoPatch:
		return fmt.Sprintf("%s has no patch for %s", id, r.Finding.Tree.Title())
	case NoRemedy:
		return fmt.Sprintf("%s cannot be repaired in the installed %s", id, r.Finding.Compiler.Title())
	case NeedsRebuild:
		return fmt.Sprintf("the fix for %s is in GCC's own code, so %s needs a rebuild", id, r.Finding.Compiler.Title())
	case Unprovable:
		return fmt.Sprintf("a repair of %s could not be proven here", id)
	case NotCured:
		return fmt.Sprintf("it does not cure %s", id)
	default:
		return fmt.Sprintf("it would bring in %s", id)
	}
}
