package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/explain"
	"fixup/internal/sys/hint"
)

func (a *app) explainCommand() *cobra.Command {
	var request explain.Request
	command := &cobra.Command{
		Use:   "explain LOG|DIR|-...",
		Short: "Say which known bug a failed build met, and what cures it",
		Long: `Say which known bug a failed build met, and what cures it.

A LOG can be of any size, and compressed. In a DIR, every file that is named like
a log is read, config.log and CMake's configure log among them. - is stdin.`,
		Example: `  fixup explain build.log
  make 2>&1 | fixup explain -
  fixup explain build/ --compiler g++`,
		RunE: func(command *cobra.Command, logs []string) error {
			if len(logs) == 0 && render.IsTerminal(a.stdin) {
				return hint.With(errors.New("no log is named"),
					"name a log or a build folder, or pipe the build in: make 2>&1 | fixup explain -")
			}
			if len(logs) == 0 {
				logs = []string{explain.Stdin}
			}
			putOffCollecting()
			checker, err := a.checker(0)
			if err != nil {
				return err
			}
			progress := render.NewProgress(a.stderr)
			request.Logs = logs
			request.Stdin = a.stdin
			request.Progress = progress.Reading
			report, err := explain.Run(command.Context(), checker, request)
			progress.Clear()
			if err != nil {
				return err
			}
			doc := render.ExplainDocument(report)
			// A known bug is an answer, even if some other log could not be read.
			if doc.Fails() {
				a.status = exitFindings
			} else if len(doc.Errors) > 0 {
				a.status = exitError
			}
			defer render.Errors(a.stderr, doc.Errors)
			return emit(a, doc, (*render.Printer).Explain)
		},
	}
	command.Flags().StringVar(&request.Compiler, "compiler", "",
		"confirm each finding by its probe on the compiler at `PATH`")
	return command
}
