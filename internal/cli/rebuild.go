package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/fixed"
	"fixup/internal/remedy"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/remedy/rebuild/gccbuild"
	"fixup/internal/sys/hint"
)

// buildFlags are those of the commands that can rebuild a compiler.
type buildFlags struct {
	options rebuild.Options
	jobs    uint16
}

func (f *buildFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.options.Source, "source", "",
		"rebuild from `SOURCE`: a tree, tarball or git repository of the compiler's own release")
	flags.StringVar(&f.options.Ref, "ref", "", "the `REF` to take from a git repository")
	flags.StringVar(&f.options.Repository, "repo", "",
		"take the fix for a gcc-NNNNNN that has no patch from GCC's git repository, at this `PATH` or URL")
	flags.StringVar(&f.options.BuilderPatchDir, "builder-patches", "",
		"the `FOLDER` of patches that the compiler's builder added, or none (default: the install's record)")
	flags.Uint16VarP(&f.jobs, "jobs", "j", 0, "compile `N` files at once (default: one for each processor)")
}

func (f *buildFlags) with(progress *render.Progress) rebuild.Options {
	options := f.options
	options.Jobs = int(f.jobs)
	options.Progress = progress.Rebuilding
	return options
}

// rebuildFlags are those of rebuild.
type rebuildFlags struct {
	changeFlags
	build        buildFlags
	patches      patchFlags
	dir          string
	list, remove bool
}

func (a *app) rebuildCommand() *cobra.Command {
	var flags rebuildFlags
	command := &cobra.Command{
		Use:   "rebuild [ID|PATCH...] --for COMPILER",
		Short: "Build a fixed GCC for yourself, with no rights over the install",
		Long: `Build the compilers proper (cc1, cc1plus, f951, lto1) of an installed GCC with
fixes, prove them, and keep them in your own folder. run, export and impact then
use them. The install is not changed: 'fixup apply --source' does that.

With no ID, it takes each bug that the compiler has and that has a patch.`,
		Example: `  fixup rebuild --for gcc --source gcc-12.2.0.tar.xz
  fixup rebuild gcc-107254 my.patch --for /apps/software/GCCcore/12.2.0
  fixup rebuild --list`,
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, names []string) error {
			switch {
			case (flags.list || flags.remove) && len(names) > 0:
				return errors.New("--list and --remove take no entry or patch")
			case flags.list:
				return a.listRebuilt()
			case flags.remove:
				return a.removeRebuilt(command.Context(), flags.to)
			}
			return a.rebuild(command.Context(), flags.patches.named(command, names, a.stdin), flags)
		},
	}
	flags.build.addTo(command)
	flags.patches.addTo(command)
	flags.patches.addFuzzTo(command)
	set := command.Flags()
	set.StringVar(&flags.to, "for", "", "the `COMPILER`: a driver, its prefix or its module")
	set.StringVar(&flags.dir, "dir", "", "keep the programs under `FOLDER` (default: ~/.local/share/fixup)")
	set.BoolVarP(&flags.dryRun, "dry-run", "n", false, "say what would be built, and build nothing")
	set.BoolVarP(&flags.yes, "yes", "y", false, "do not ask before the build")
	set.BoolVar(&flags.list, "list", false, "list your rebuilt compilers and build folders")
	set.BoolVar(&flags.remove, "remove", false, "remove your rebuilt programs for the compiler")
	command.MarkFlagsOneRequired("for", "list")
	command.MarkFlagsMutuallyExclusive("list", "remove")
	command.MarkFlagsMutuallyExclusive("dry-run", "remove")
	return command
}

func (a *app) rebuild(ctx context.Context, request remedy.Request, flags rebuildFlags) error {
	progress := render.NewProgress(a.stderr)
	defer progress.Clear()
	request.To = flags.to
	request.Rebuild = flags.build.with(progress)
	plan, err := a.planner(progress).Rebuild(ctx, request)
	progress.Clear()
	if err != nil {
		return render.Advised(err)
	}
	if plan.Build != nil && !flags.dryRun {
		if !flags.yes && request.Rebuild.Source == "" {
			if err := a.confirmRebuild(ctx, plan); err != nil {
				return err
			}
		}
		if err := plan.Build.Keep(ctx, flags.dir); err != nil {
			return err
		}
		progress.Clear()
	}
	return emit(a, render.RebuildDocument(plan), (*render.Printer).Rebuild)
}

func (a *app) confirmRebuild(ctx context.Context, plan *remedy.OwnBuild) error {
	printer := render.NewPrinter(a.stderr)
	printer.Rebuild(render.RebuildDocument(plan))
	canAsk := render.IsTerminal(a.stdin)
	if canAsk {
		printer.RebuildQuestion()
	}
	if err := printer.Flush(); err != nil {
		return err
	}
	if canAsk {
		if agreed := a.readYes(ctx); agreed {
			return nil
		}
	}
	return hint.With(errors.New("a long build was not agreed to; nothing was built"),
		"to start it, add --yes, or name the source with --source")
}

func (a *app) listRebuilt() error {
	own, err := fixed.All()
	if err != nil {
		return err
	}
	folders, err := gccbuild.Folders()
	if err != nil {
		return err
	}
	return emit(a, render.RebuiltListDocument(own, folders), (*render.Printer).RebuiltList)
}

func (a *app) removeRebuilt(ctx context.Context, name string) error {
	checker, err := a.checker(0)
	if err != nil {
		return err
	}
	cc, err := checker.OneCompiler(ctx, name)
	if err != nil {
		return err
	}
	removed, err := fixed.Remove(cc)
	if err != nil {
		return err
	}
	return emit(a, render.RemovedDocument(cc, removed), (*render.Printer).Removed)
}
