package cli

import (
	"io"

	"github.com/spf13/cobra"

	"fixup/internal/remedy"
)

// patchFlags are those of the commands that take patch files.
type patchFlags struct {
	series  string
	level   uint16
	fuzz    uint16
	refresh bool
}

func (f *patchFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.series, "series", "", "take the patches that the quilt series `FILE` lists")
	command.Flags().Uint16VarP(&f.level, "strip", "p", 0,
		"strip `N` leading folders from file names (default: inferred)")
}

func (f *patchFlags) addFuzzTo(command *cobra.Command) {
	command.Flags().Uint16Var(&f.fuzz, "fuzz", 0, "ignore up to `N` lines of a hunk's context, as GNU patch does")
}

func (f *patchFlags) addStaleTo(command *cobra.Command) {
	f.addFuzzTo(command)
	command.Flags().BoolVar(&f.refresh, "refresh", false, "also write each patch file afresh, if its hunks have moved")
}

func (f *patchFlags) named(command *cobra.Command, names []string, stdin io.Reader) remedy.Request {
	request := remedy.Request{
		Names:   names,
		Series:  f.series,
		Refresh: f.refresh,
		Stdin:   input{command.Context(), stdin},
	}
	if command.Flags().Changed("fuzz") {
		request.Fuzz = new(int(f.fuzz))
	}
	if command.Flags().Changed("strip") {
		request.Strip = new(int(f.level))
	}
	return request
}
