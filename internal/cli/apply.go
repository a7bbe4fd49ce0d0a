package cli

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"fixup/apply"
	"fixup/internal/check"
	"fixup/internal/cli/render"
	"fixup/internal/remedy"
	"fixup/internal/sys/hint"
)

func (a *app) applyCommand() *cobra.Command {
	var flags changeFlags
	var patches patchFlags
	var build buildFlags
	var specs, all bool
	command := &cobra.Command{
		Use:   "apply ID|PATCH|EASYCONFIG...",
		Short: "Repair a bug or apply patches: all or nothing, and undoable",
		Long: `Apply entries and patches in order, as one change: if any part fails, nothing is
changed. A repair of an installed GCC is kept only if it is seen to work.

Without --to, the target is the current folder or, for an entry with no remedy
for that, the loaded $EBROOTGCCCORE. A PATCH of - is read from standard input.`,
		Example: `  fixup apply gcc-121027 --to /apps/software/GCCcore/12.2.0 --source gcc-12.2.0.tar.xz
  fixup apply --all --to /apps/software
  fixup apply --series patches/series --dry-run`,
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, names []string) error {
			if all && len(names) > 0 {
				return hint.With(errors.New("--all takes no entry or patch"), "name the target with --to")
			}
			putOffCollecting()
			request := patches.named(command, names, a.stdin)
			request.To = flags.to
			request.Specs = specs
			request.All = all
			flags.sourceGiven = build.options.Source != ""
			request.Rebuild = build.with(render.NewProgress(a.stderr))
			request.MayBuild = all || a.mayBuild(flags)
			return a.change(command.Context(), flags, func(planner remedy.Planner) (*remedy.Batch, error) {
				return planner.Apply(command.Context(), request)
			})
		},
	}
	flags.addTo(command)
	patches.addTo(command)
	patches.addStaleTo(command)
	build.addTo(command)
	command.Flags().BoolVar(&build.options.AcceptGlibc, "accept-glibc", false,
		"swap in rebuilt programs even if they need a newer C library")
	command.Flags().BoolVar(&all, "all", false, "make every repair that the target needs, rebuilds included")
	command.Flags().BoolVar(&specs, "specs", false,
		"write an entry's flags into an installed GCC's specs file, for all")
	command.MarkFlagsMutuallyExclusive("all", "series")
	return command
}

func (a *app) revertCommand() *cobra.Command {
	var flags changeFlags
	command := &cobra.Command{
		Use:   "revert [ID|PATCH...]",
		Short: "Undo the named repairs, or else the last apply",
		Long: `Undo the named repairs, or else the last apply that changed something. Later
repairs, and edits made since, are kept.

Without --to, the target is the current folder or, if only that has such a
repair, the loaded $EBROOTGCCCORE.`,
		Example:           "  fixup revert\n  fixup revert gcc-121027 --to ~/src/gcc-14.3.0",
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, names []string) error {
			return a.change(command.Context(), flags, func(planner remedy.Planner) (*remedy.Batch, error) {
				return planner.Revert(command.Context(), names, flags.to)
			})
		},
	}
	flags.addTo(command)
	return command
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [TARGET...]",
		Short: "Show what was applied, by whom and when, and what has drifted since",
		Long: `Show what was applied, by whom and when, and what has drifted since.
With no TARGET: the current folder and the loaded $EBROOTGCCCORE.`,
		Example: "  fixup status\n  fixup status /apps/software",
		RunE: func(command *cobra.Command, names []string) error {
			targets, err := a.planner(render.NewProgress(a.stderr)).Status(command.Context(), names)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(targets, remedy.Status.Drifted) {
				a.status = exitFindings
			}
			return emit(a, render.StatusDocument(targets), (*render.Printer).Status)
		},
	}
}

// changeFlags are those of the commands that change a target.
type changeFlags struct {
	to          string
	dryRun, yes bool
	// sourceGiven stands for a yes to a long build.
	sourceGiven bool
}

func (f *changeFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.to, "to", "",
		"the `TARGET`: a source tree, a compiler, its prefix or module, or a folder of installs")
	flags.BoolVarP(&f.dryRun, "dry-run", "n", false, "print the diff, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before a long build, or before changing a folder of installs")
}

// mayBuild reports whether the user has agreed to a long build, or can be asked.
func (a *app) mayBuild(flags changeFlags) bool {
	return flags.yes || flags.sourceGiven || render.IsTerminal(a.stdin)
}

func (a *app) planner(progress *render.Progress) remedy.Planner {
	checker := sync.OnceValues(func() (*check.Checker, error) { return a.checker(0) })
	omitted := func(easyconfig string, names []string) { render.Omitted(a.stderr, easyconfig, names) }
	return remedy.Planner{Checker: checker, Progress: progress.Repairing, Omitted: omitted}
}

// change makes a plan, asks where it must, and carries the plan out.
func (a *app) change(ctx context.Context, flags changeFlags, plan func(remedy.Planner) (*remedy.Batch, error)) error {
	progress := render.NewProgress(a.stderr)
	batch, err := plan(a.planner(progress))
	progress.Clear()
	if err != nil {
		return a.refuse(err)
	}
	if flags.dryRun {
		batch.Preview()
		return a.emitBatch(batch, true)
	}
	mustAsk := batch.Several && batch.Changes() || batch.Builds() && !flags.sourceGiven
	if mustAsk && !flags.yes {
		if err := a.confirm(ctx, batch, flags); err != nil {
			return err
		}
	}
	batch.Commit(ctx)
	progress.Clear()
	return a.emitBatch(batch, false)
}

func (a *app) confirm(ctx context.Context, batch *remedy.Batch, flags changeFlags) error {
	batch.Preview()
	plan := render.BatchDocument(batch, true)
	render.Errors(a.stderr, plan.Errors)
	printer := render.NewPrinter(a.stderr)
	printer.Question(plan)
	if err := printer.Flush(); err != nil {
		return err
	}
	// A yes from a pipe is enough for a quick repair, but not for a long build.
	if !batch.Builds() || a.mayBuild(flags) {
		if agreed := a.readYes(ctx); agreed {
			return nil
		}
	}
	printer.Line()
	refusal := errors.New("the plan was not confirmed; nothing was changed")
	return errors.Join(printer.Flush(), hint.With(refusal, "answer y at a terminal, or pass --yes in a script"))
}

func (a *app) emitBatch(batch *remedy.Batch, dryRun bool) error {
	err := batch.Err()
	if !batch.Several && err != nil {
		return a.refuse(err)
	}
	if !batch.Several {
		return emit(a, render.ReceiptDocument(batch.Jobs[0]), (*render.Printer).Receipt)
	}
	switch {
	case errors.Is(err, apply.ErrUnfinished):
		a.status = exitUnfinished
	case err != nil:
		a.status = exitError
	}
	result := render.BatchDocument(batch, dryRun)
	render.Errors(a.stderr, result.Errors)
	return emit(a, result, (*render.Printer).Batch)
}

// refuse returns the error with its advice. A program that asked for JSON gets the conflicts too.
func (a *app) refuse(err error) error {
	if refusal, ok := errors.AsType[*apply.ConflictError](err); ok && a.format == formatJSON {
		conflicts := render.Conflicts{Schema: render.Schema, Target: refusal.Target, Conflicts: refusal.Conflicts}
		return errors.Join(err, render.JSON(a.stdout, conflicts))
	}
	return render.Advised(err)
}
