// Package cli turns arguments into one call and its result into output.
package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/sys/hint"
)

const (
	exitFindings    = 1
	exitError       = 2
	exitUnfinished  = 3
	exitInterrupted = 130
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	format         format
	registryFiles  []string
	// parsed is set once an error can no longer be about how the command was typed.
	parsed bool
	// status is the exit status of a command that returns no error.
	status int
}

// Main runs fixup and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return a.status
	case errors.Is(err, hint.ErrUnfinished):
		render.Error(stderr, err)
		return exitUnfinished
	case ctx.Err() != nil:
		render.Error(stderr, errors.New("interrupted"))
		return exitInterrupted
	case !a.parsed:
		err = hint.With(err, "see '"+command.CommandPath()+" --help'")
	}
	render.Error(stderr, err)
	return exitError
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fixup",
		Short: "Find known toolchain bugs, repair them, and prove it",
		Long: `fixup shows known compiler bugs on your real compilers, repairs what can be
repaired, and can undo each repair.

Exit status: 0 nothing to do, or done; 1 findings; 2 error or refusal, nothing
changed; 3 a change was left unfinished.`,
		Example: `  fixup check
  fixup apply gcc-121027`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			a.parsed = true
			return a.format.validFor(command)
		},
	}
	setVersion(root)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(
		a.checkCommand(), a.waiveCommand(), a.applyCommand(), a.rebuildCommand(), a.revertCommand(), a.statusCommand(),
		a.explainCommand(), a.upstreamCommand(), a.runCommand(), a.exportCommand(), a.cleanCommand(), a.triageCommand(),
		a.impactCommand(), a.reportCommand(), a.listCommand(), a.showCommand(), a.lintCommand(), a.fetchCommand(),
	)
	flags := root.PersistentFlags()
	flags.StringVar((*string)(&a.format), "format", string(formatText), formatUsage(root))
	flags.StringArrayVar(&a.registryFiles, "registry", nil, "add the entries and waivers in `FILE` (repeatable)")
	_ = root.RegisterFlagCompletionFunc("format", completeFormats) // the flag exists
	return root
}

// input is a stream whose reads end when the user interrupts, though a terminal has sent nothing.
type input struct {
	ctx    context.Context
	stream io.Reader
}

func (in input) Read(p []byte) (int, error) {
	type read struct {
		data []byte
		err  error
	}
	done := make(chan read, 1)
	go func(buffer []byte) {
		n, err := in.stream.Read(buffer)
		done <- read{buffer[:n], err}
	}(make([]byte, min(len(p), 1<<16)))
	select {
	case got := <-done:
		return copy(p, got.data), got.err
	case <-in.ctx.Done():
		return 0, in.ctx.Err()
	}
}

// readYes reads the answer to a question.
func (a *app) readYes(ctx context.Context) bool {
	answer, _ := bufio.NewReader(input{ctx, a.stdin}).ReadString('\n') // no answer is a no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
