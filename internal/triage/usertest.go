package triage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fixup/internal/builddir"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/proc/sandbox"
	"fixup/internal/sys/shell"
	"fixup/internal/triage/mirror"
)

// OutputVariable gives a test the path of the trial's output.
const OutputVariable = "FIXUP_OUTPUT"

// The limits on the folder that is copied for a test, where there is no overlay.
const (
	maxCopiedFiles = 200_000
	maxCopiedBytes = 2 << 30
)

// userTest is the shell command that judges a trial's output. Under an overlay it runs in the user's own folder,
// and finds the output in its usual place. Otherwise it runs in a copy of the folder, and can write nowhere else.
type userTest struct {
	request Request
	box     sandbox.Box
	// Tests take turns, since they may share a port or the whole machine.
	turn sync.Mutex
}

func newUserTest(ctx context.Context, request Request, c *compile, scratch string) (*userTest, error) {
	if len(c.products()) == 0 {
		return nil, hint.With(errors.New("the command makes no file to test"), "drop -fsyntax-only")
	}
	test := &userTest{request: request, box: sandbox.Box{Method: sandbox.None, Scratch: scratch}}
	if request.NoSandbox {
		return test, nil
	}
	test.box.Method = sandbox.Best(ctx, c.dir, scratch)
	if outputDir := filepath.Dir(c.products()[0]); test.box.Method == sandbox.Overlay && outputDir != c.dir {
		test.box.Method = sandbox.Best(ctx, outputDir, scratch)
	}
	if test.box.Method == sandbox.None {
		err := errors.New("this kernel has neither user namespaces nor Landlock, so the test could change your files")
		return nil, hint.With(err, "if the test writes only inside its own folder, which is copied, add --no-sandbox")
	}
	return test, nil
}

// prepare gives a new workspace its copy of the folder, if it needs one.
func (t *userTest) prepare(ctx context.Context, w *workspace) error {
	if t.box.Method == sandbox.Overlay {
		return nil
	}
	err := w.tree.CopyAll(ctx, w.dir, t.box.Scratch, mirror.Limit{Entries: maxCopiedFiles, Bytes: maxCopiedBytes})
	if errors.Is(err, mirror.ErrTooLarge) {
		return hint.With(err, "here the test runs in a copy of the folder: start from a smaller one")
	}
	return err
}

// run judges the output that is in a workspace.
func (t *userTest) run(ctx context.Context, w *workspace) (Failure, error) {
	process, err := t.start(ctx, w)
	if err != nil || process.OK() {
		return Failure{}, err
	}
	if denial := t.box.Denial(process.Output()); denial != "" {
		err := fmt.Errorf("the test tried to write outside its folder, and was stopped: %s", proc.Shorten(denial))
		return Failure{}, hint.With(err, "have it write in the current folder, or under $TMPDIR")
	}
	return Failure{Kind: TestFails, Line: process.ErrorLine(), Process: process}, nil
}

func (t *userTest) start(ctx context.Context, w *workspace) (proc.Result, error) {
	box, script, dir, output := t.box, t.request.Test, w.dir, w.products[0]
	if box.Method == sandbox.Overlay {
		box.Files = map[string]string{}
		for _, product := range w.products {
			box.Files[product] = w.tree.Path(product)
		}
	} else {
		script = movePaths(script, t.movedPaths(w))
		dir = w.tree.Path(dir)
		output = w.tree.Path(output)
	}
	// A fixup that the test calls must leave the output alone, and needs a cache that outlasts the sandbox.
	settings := []string{
		OutputVariable + "=" + output,
		builddir.TrialVariable + "=1",
		"FIXUP_CACHE=" + filepath.Join(box.Scratch, "cache"),
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	return box.Run(ctx, proc.Command{
		Path:    "/bin/sh",
		Args:    []string{"-c", strings.ReplaceAll(script, "{}", shell.Quote(output))},
		Dir:     dir,
		Env:     slices.Concat(w.env, settings),
		Timeout: t.request.Timeout,
	})
}

// checkStarts refuses a test that the shell could not start.
func checkStarts(failure Failure) error {
	const cannotExecute, notFound = 126, 127
	if code := failure.Process.ExitCode; failure.Kind != TestFails || code != cannotExecute && code != notFound {
		return nil
	}
	err := fmt.Errorf("the test cannot be started: %s", failure.Line)
	return hint.With(err, "it runs in the compile's folder; {} in it stands for the compile's output")
}

// checkTest refuses a test that passes even when the output is junk, since it would pass any compiler.
func (r *runner) checkTest(ctx context.Context) error {
	if r.test == nil {
		return nil
	}
	return r.inWorkspace(ctx, func(w *workspace) error { return r.test.checkReadsOutput(ctx, w) })
}

func (t *userTest) checkReadsOutput(ctx context.Context, w *workspace) error {
	if err := w.clearProducts(); err != nil {
		return err
	}
	for _, product := range w.products {
		if err := os.WriteFile(w.tree.Path(product), []byte("\x7fELF\x00 no program\n"), 0o700); err != nil {
			return err
		}
	}
	process, err := t.start(ctx, w)
	if err != nil || !process.OK() {
		return err
	}
	return hint.With(errors.New("the test passes whatever the compile writes"),
		"have it use the output, which {} names")
}

// movedPaths maps the full paths to the folder, and to the output, to the trial's own.
func (t *userTest) movedPaths(w *workspace) map[string]string {
	dir, output := w.tree.Path(w.dir), w.tree.Path(w.products[0])
	moved := map[string]string{t.request.Command.Dir: dir, w.dir: dir, w.products[0]: output}
	if filepath.IsAbs(w.Output) && w.locate(w.Output) == w.products[0] {
		moved[w.Output] = output
	}
	return moved
}

// movePaths replaces each path that starts a word of a shell command, or the value of an option such as -L.
func movePaths(script string, moved map[string]string) string {
	const breaks = " \t\n'\"=:,<>();|&"
	longestFirst := slices.SortedFunc(maps.Keys(moved), func(a, b string) int { return len(b) - len(a) })
	padded := "   " + script + " "
	var out strings.Builder
	for at := 3; at < len(padded)-1; {
		starts := strings.ContainsAny(padded[at-1:at], breaks) || padded[at-3:at-1] == " -"
		found := slices.IndexFunc(longestFirst, func(path string) bool {
			rest, ok := strings.CutPrefix(padded[at:], path)
			return starts && ok && rest != "" && strings.ContainsAny(rest[:1], breaks+"/")
		})
		if found < 0 {
			out.WriteByte(padded[at])
			at++
			continue
		}
		out.WriteString(moved[longestFirst[found]])
		at += len(longestFirst[found])
	}
	return out.String()
}
