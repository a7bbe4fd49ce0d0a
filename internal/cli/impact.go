package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/evidence/host"
	"fixup/internal/impact"
	"fixup/internal/impact/installed"
	"fixup/internal/override/store"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
)

func (a *app) impactCommand() *cobra.Command {
	var request impact.Request
	var reference string
	var bugs []string
	command := &cobra.Command{
		Use:   "impact {-p BUILD-DIR | -- BUILD-COMMAND... | FOLDER...}",
		Short: "Find the code that a compiler's bugs have touched, in a project or a site's software",
		Long: `Find the files and functions of a project whose code a compiler's fixes change.
Each file is compiled by the faulty compiler, and by the one that 'fixup rebuild'
made or by a reference. With --test, find those that change the result.

Given folders, find the installed software that a compiler with a wrong-code bug built.

Exit status: 0 nothing is touched; 1 something is touched, exposed or unknown,
or the test fails; 2 error, as when no file could be compared.`,
		Example: `  fixup impact -p build
  fixup impact --reference gcc-13 -- make -B
  fixup impact -p build --test 'cmake --build build && build/selftest'
  fixup impact /apps/software`,
		RunE: func(command *cobra.Command, args []string) error {
			isFolders := len(args) > 0 && command.ArgsLenAtDash() != 0
			if err := checkImpactUsage(command, args, isFolders); err != nil {
				return hint.With(err, "see 'fixup impact --help'")
			}
			if isFolders {
				return a.impactOnInstalls(command.Context(), args, bugs)
			}
			request.Build = args
			return a.impactOnProject(command.Context(), request, reference)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&request.Database, "compile-commands", "p", "",
		"the compile_commands.json, or its folder, at `PATH` (default: . or build)")
	flags.StringVar(&reference, "reference", "", "compare with this `COMPILER`, in place of a rebuilt one")
	flags.StringVar(&request.Test, "test", "", "a shell `COMMAND` that builds what is out of date, and tests it")
	flags.IntVarP(&request.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "run up to `N` compiles at once")
	flags.DurationVar(&request.Timeout, "timeout", time.Hour, "the time `LIMIT` for each compile or run of the test")
	flags.StringSliceVar(&bugs, "bug", nil,
		"judge folders by the entry `ID`, in place of the written ones (repeatable)")
	_ = command.RegisterFlagCompletionFunc("bug", a.completeIDs) // the flag exists
	return command
}

func checkImpactUsage(command *cobra.Command, args []string, isFolders bool) error {
	flags := command.Flags()
	for _, name := range []string{"compile-commands", "reference", "test"} {
		switch {
		case !flags.Changed(name):
		case isFolders:
			return fmt.Errorf("--%s is for a project: put '--' before a build command, or leave out %s", name, args[0])
		case flags.Lookup(name).Value.String() == "":
			return fmt.Errorf("--%s is empty", name)
		}
	}
	jobs, _ := flags.GetInt("jobs") // the flag exists
	switch {
	case isFolders && command.ArgsLenAtDash() > 0:
		return errors.New("give either folders, or '--' and a build command")
	case !isFolders && flags.Changed("bug"):
		return errors.New("--bug is for folders; a project is compared by all of its rebuilt compiler's fixes")
	case len(args) > 0 && flags.Changed("compile-commands"):
		return errors.New("give either -p or a build command")
	case jobs < 1:
		return errors.New("-j must be 1 or more")
	}
	return nil
}

func (a *app) impactOnProject(ctx context.Context, request impact.Request, reference string) error {
	checker, err := a.checker(0)
	if err != nil {
		return err
	}
	known, err := checker.Registry()
	if err != nil {
		return err
	}
	if reference != "" {
		if request.Reference, err = checker.OneCompiler(ctx, reference); err != nil {
			return fmt.Errorf("--reference: %w", err)
		}
	}
	progress := render.NewProgress(a.stderr)
	request.Progress = progress.Impact
	request.BuildLog = a.stderr
	request.Finder = checker.Finder
	request.Entries = known.Entries
	request.OverriddenSince = store.FirstUsed()
	result, err := impact.Run(ctx, request)
	progress.Clear()
	if result == nil {
		return err
	}

	document := render.ImpactDocument(request, result)
	if err := emit(a, document, (*render.Printer).Impact); err != nil {
		return err
	}
	if result.Fails() {
		a.status = exitFindings
	}
	if errors.Is(err, impact.ErrNothingCompared) {
		return render.NothingCompared(request, result)
	}
	return err
}

// impactOnInstalls is "fixup impact FOLDER...".
func (a *app) impactOnInstalls(ctx context.Context, folders, bugs []string) error {
	known, err := a.loadRegistry()
	if err != nil {
		return err
	}
	result := render.Exposure{Host: host.Current(), CheckedAt: time.Now()}
	if result.Bugs, err = installed.Bugs(known, bugs); err != nil {
		return err
	}
	for _, folder := range folders {
		result.Folders = append(result.Folders, dirs.Absolute(folder))
	}
	progress := render.NewProgress(a.stderr)
	result.Installs, err = installed.Scan(ctx, result.Folders, result.Bugs, progress.Show)
	progress.Clear()
	if err != nil {
		return err
	}
	isInDoubt := func(install *installed.Install) bool { return install.State() != installed.Clear }
	if slices.ContainsFunc(result.Installs, isInDoubt) {
		a.status = exitFindings
	}
	return emit(a, result, (*render.Printer).Exposure)
}
