package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/fetch"
	"fixup/internal/waive"
	"fixup/registry"
	"fixup/registry/fixes"
)

func (a *app) loadRegistry() (*registry.Registry, error) {
	checker, err := a.checker(0)
	if err != nil {
		return nil, err
	}
	return checker.Registry()
}

// completeIDs offers entry ids to the shell, each with its summary.
func (a *app) completeIDs(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	known, err := a.loadRegistry()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	ids := make([]cobra.Completion, len(known.Entries))
	for i, entry := range known.Entries {
		ids[i] = cobra.CompletionWithDesc(string(entry.ID), render.Defuse(entry.Summary))
	}
	return ids, cobra.ShellCompDirectiveDefault
}

func (a *app) listCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "list [WORD...]",
		Short:   "List the known bugs, or those that mention every WORD",
		Example: "  fixup list\n  fixup list aarch64 ice",
		RunE: func(_ *cobra.Command, words []string) error {
			known, err := a.loadRegistry()
			if err != nil {
				return err
			}
			list := render.EntryList{Schema: render.Schema, Entries: known.Search(words...)}
			if all || len(words) > 0 {
				list.Fixes = render.StandIns(fixes.Embedded().Search(known, words...))
			}
			return emit(a, list, (*render.Printer).EntryList)
		},
	}
	command.Flags().BoolVar(&all, "all", false, "with no WORD, also list the thousands of bugs that upstream has fixed")
	return command
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show all that is known of one bug",
		Example:           "  fixup show gcc-121027",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE: func(_ *cobra.Command, args []string) error {
			known, err := a.loadRegistry()
			if err != nil {
				return err
			}
			if bug := fixes.Embedded().Find(args[0]); bug != nil && known.Find(args[0]) == nil {
				page := render.FixPageDocument(bug, known.WaiversOf(bug.ID()))
				return emit(a, page, (*render.Printer).FixPage)
			}
			entry, err := known.Lookup(args[0])
			if err != nil {
				return err
			}
			page := render.EntryPage{Schema: render.Schema, Entry: entry, Waivers: known.WaiversOf(entry.ID)}
			return emit(a, page, (*render.Printer).EntryPage)
		},
	}
}

func (a *app) lintCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "lint [FILE...]",
		Short:   "Validate the registry, with any FILE on top",
		Example: "  fixup lint site.toml",
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := registry.Layers(append(a.registryFiles, args...)...)
			if err != nil {
				return err
			}
			known, err := registry.Lint(files...)
			if err != nil {
				return err
			}
			return emit(a, render.LintDocument(known, files, waive.Idle(known)), (*render.Printer).Lint)
		},
	}
}

func (a *app) fetchCommand() *cobra.Command {
	var mirror string
	command := &cobra.Command{
		Use:   "fetch [ID|RELEASE...]",
		Short: "Download patches and GCC releases, for use offline",
		Long: `Download the patches that the named entries, or all entries, give by reference,
or the source of a GCC release. Each is checked against its SHA-256, and kept in
your cache or in a mirror folder.
On hosts with no network, set ` + fetch.MirrorVariable + ` to that folder.`,
		Example:           "  fixup fetch gcc-121027 gcc-14.2.0\n  fixup fetch --mirror /apps/fixup-mirror",
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, names []string) error {
			known, err := a.loadRegistry()
			if err != nil {
				return err
			}
			results, err := fetch.Fill(command.Context(), known, names, mirror)
			if results == nil {
				return err
			}
			document := render.Fetched{Schema: render.Schema, Mirror: mirror, Patches: results}
			return errors.Join(err, emit(a, document, (*render.Printer).Fetched))
		},
	}
	command.Flags().StringVar(&mirror, "mirror", "", "keep the files in `DIR`, not in the cache")
	return command
}
