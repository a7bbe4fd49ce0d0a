package triage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/triage/mirror"
)

// trial runs the user's command with flags at its end. One flag may be several words, as in "-mllvm -x".
type trial func(ctx context.Context, flags []string) (Failure, error)

// runner makes trials, none of which writes to the user's files. It is safe for concurrent use.
type runner struct {
	*compile
	scratch string
	timeout time.Duration
	// test is nil if a trial passes as soon as it compiles.
	test *userTest
	// idle holds a workspace for each job; nil is one that has not been needed yet.
	idle     chan *workspace
	compiles atomic.Int64
	progress func(Trial)
}

func newRunner(request Request, c *compile, scratch string) *runner {
	r := &runner{
		compile:  c,
		scratch:  scratch,
		timeout:  request.Timeout,
		idle:     make(chan *workspace, request.Jobs),
		progress: request.Progress,
	}
	for range request.Jobs {
		r.idle <- nil
	}
	return r
}

// driver is a compiler to make a trial with: its command, the settings that it needs, and flags to end each line.
type driver struct {
	words, env, last []string
	// lacks are options to leave out.
	lacks []string
}

func (r *runner) own() driver { return driver{words: []string{r.program}} }

// try is a trial with the user's own compiler.
func (r *runner) try(ctx context.Context, flags []string) (Failure, error) {
	return r.tryWith(ctx, r.own(), flags)
}

func (r *runner) tryWith(ctx context.Context, cc driver, flags []string) (failure Failure, err error) {
	err = r.inWorkspace(ctx, func(w *workspace) error {
		if err := w.clearProducts(); err != nil {
			return err
		}
		r.progress(Trial{Number: int(r.compiles.Add(1)), Program: cc.words[0], Flags: flags})
		process, err := proc.Capture(ctx, r.command(w, cc, slices.Concat(w.args, wordsOf(flags))))
		switch {
		case err != nil:
		case !process.OK():
			failure = classify(process)
		case !w.madeProducts():
			failure = Failure{Kind: NoOutput, Process: process}
		case r.test != nil:
			failure, err = r.test.run(ctx, w)
		}
		return err
	})
	return failure, err
}

func wordsOf(flags []string) []string { return strings.Fields(strings.Join(flags, " ")) }

// inWorkspace waits until a workspace is free, and lends it to a function.
func (r *runner) inWorkspace(ctx context.Context, use func(*workspace) error) (err error) {
	w := <-r.idle
	defer func() { r.idle <- w }()
	if w == nil {
		w, err = r.newWorkspace(ctx)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return use(w)
}

// command is a call of a compiler in a workspace.
func (r *runner) command(w *workspace, cc driver, args []string) proc.Command {
	return proc.Command{
		Path:    cc.words[0],
		Args:    slices.Concat(cc.words[1:], without(args, cc.lacks), cc.last),
		Dir:     w.tree.Path(r.dir),
		Env:     slices.Concat(w.env, cc.env),
		Hidden:  compiler.DependencyVariables(),
		Timeout: r.timeout,
	}
}

// fastCrashes spare Clang the seconds that it takes to name the functions in a backtrace.
var fastCrashes = []string{"LLVM_DISABLE_SYMBOLIZATION=1"}

// ask puts a question to the user's compiler, under the flags that choose its code.
func (r *runner) ask(ctx context.Context, question ...string) (answer proc.Result, err error) {
	args := append(r.Args.Only(compiler.CodeGen, compiler.Debug, compiler.Toolchain).Words(), question...)
	err = r.inWorkspace(ctx, func(w *workspace) error {
		answer, err = proc.Capture(ctx, r.command(w, r.own(), args))
		return err
	})
	return answer, err
}

// workspace is where one trial at a time runs: the user's command, with all that it writes moved into a mirror.
type workspace struct {
	*compile
	tree      *mirror.Tree
	args, env []string
	// products are the files that a compile must make, by their original paths.
	products []string
}

func (r *runner) newWorkspace(ctx context.Context) (*workspace, error) {
	home, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return nil, err
	}
	w := &workspace{compile: r.compile, tree: mirror.New(filepath.Join(home, "root")), products: r.products()}
	w.env = lists.Without(r.env, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(compiler.DependencyVariables(), name)
	})
	// A cache would answer a repeat without compiling.
	w.env = slices.Concat(w.env, []string{"CCACHE_DISABLE=1", "TMPDIR=" + home}, fastCrashes)
	if r.test != nil {
		if err := r.test.prepare(ctx, w); err != nil {
			return nil, err
		}
	}
	if err := w.copySideFiles(); err != nil {
		return nil, err
	}
	for _, arg := range r.Args.WithoutReports() {
		words, err := w.redirect(arg)
		if err != nil {
			return nil, err
		}
		w.args = append(w.args, words...)
	}
	return w, nil
}

// products names the outputs as the compiler would, but makes a file of a stream.
func (c *compile) products() []string {
	switch {
	case c.Args.Matches("-fsyntax-only"):
		return nil
	case c.Output != "":
		return []string{c.outputFile()}
	case c.Stage == compiler.Link:
		return []string{c.locate("a.out")}
	}
	ending := ".o"
	if c.Args.Matches("-S") {
		ending = ".s"
	}
	var products []string
	for _, source := range c.Sources {
		products = append(products, c.locate(dirs.Stem(source.Path)+ending))
	}
	return products
}

func (c *compile) outputFile() string {
	if c.Output == "" || c.Output == "-" || c.Output == os.DevNull || strings.HasPrefix(c.Output, "/dev/std") {
		return c.locate("fixup-output")
	}
	return c.locate(c.Output)
}

// copySideFiles copies the files named after a source or the output. Any of them may be
// written (.d, .gcno, .dwo, .su) or read (.h, .gcda), and a copy is right either way.
func (w *workspace) copySideFiles() error {
	stems := []string{"a", dirs.Stem(w.outputFile())}
	for _, source := range w.Sources {
		stems = append(stems, dirs.Stem(source.Path))
	}
	isSideFile := func(name string) bool {
		return slices.ContainsFunc(stems, func(stem string) bool {
			return strings.HasPrefix(name, stem+".") || strings.HasPrefix(name, stem+"-")
		})
	}
	for _, dir := range slices.Compact([]string{w.dir, filepath.Dir(w.outputFile())}) {
		if err := w.tree.CopyFiles(dir, isSideFile); err != nil {
			return err
		}
	}
	return nil
}

// redirect returns an argument as a trial gives it.
func (w *workspace) redirect(arg compiler.Arg) ([]string, error) {
	switch arg.Name {
	case "-o":
		return []string{"-o", w.tree.Path(w.outputFile())}, w.tree.Clear(w.outputFile())
	case "-J", "-module", "-module-dir":
		// A module is put in place by renaming, which replaces the link and not what it leads to.
		modules := w.locate(arg.Value + "/")
		return []string{arg.Name, w.tree.Path(modules)}, w.tree.Open(modules)
	}
	return arg.Words, nil
}

func (w *workspace) clearProducts() (err error) {
	for _, product := range w.products {
		err = errors.Join(err, w.tree.Clear(product))
	}
	return err
}

func (w *workspace) madeProducts() bool {
	return !slices.ContainsFunc(w.products, func(product string) bool {
		info, err := os.Stat(w.tree.Path(product))
		return err != nil || info.Size() == 0
	})
}
