package triage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Bundle is a folder with what upstream asks for in a bug report. It holds the user's code.
type Bundle struct {
	Dir string
	// Source is the name of the preprocessed source. Reduced is that of a small one that fails alike, or "".
	Source, Reduced string
	// Lines is the length of the smaller.
	Lines int
	// Flags compile either of them anywhere. Program is the compiler here, and Output the name of what it makes.
	Flags           []string
	Program, Output string
	// Version is what the compiler prints for -v.
	Version string
	// Repeats is set if Source failed in the same way away from the user's files. A test is not tried there.
	Repeats bool
	// CanReduce is set for a failure that cvise could have reduced, had it been installed.
	CanReduce bool
}

// checkBundle refuses before the search what would fail after it.
func checkBundle(dir string, c *compile) error {
	if dir == "" {
		return nil
	}
	if len(c.Sources) != 1 || c.language() == registry.CUDA {
		return hint.With(errors.New("a bundle needs a compile of one C, C++ or Fortran source"),
			"give the command for that one file, or drop --bundle")
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return hint.With(fmt.Errorf("%s already exists", dir), "give --bundle a new or empty folder")
	}
	if err == nil {
		return checkFolderOf(dir+"/README.txt", "--bundle")
	}
	return checkFolderOf(filepath.Clean(dir), "--bundle")
}

// saveBundle writes nothing unless the compiler is at fault. The reduction gets what is left of the budget.
func (s *session) saveBundle(ctx context.Context) error {
	result := s.result
	if s.BundleDir == "" || result.Outcome != Cured && result.Outcome != NoCure {
		return nil
	}
	work, err := os.MkdirTemp(s.runner.scratch, "")
	if err != nil {
		return err
	}
	b := bundler{session: s, Bundle: &Bundle{Dir: s.BundleDir}, work: work}
	if err := b.gather(ctx); err != nil {
		return err
	}
	if b.Repeats && result.Failure.Crash.Message != "" {
		if err := b.reduce(ctx); err != nil {
			return err
		}
	}
	result.Bundle = b.Bundle
	return b.write()
}

// bundler makes a bundle in a work folder, which holds nothing else of the user's.
type bundler struct {
	*session
	*Bundle
	work string
}

func (b bundler) gather(ctx context.Context) (err error) {
	b.Program = b.runner.program
	b.Output = "output"
	if b.Test != "" {
		b.Output = filepath.Base(b.runner.products()[0])
	}
	b.Source = "source" + b.runner.preprocessedEnding()
	if err := b.runner.preprocess(ctx, filepath.Join(b.work, b.Source)); err != nil {
		return err
	}
	if b.Flags, err = b.runner.portableFlags(ctx); err != nil {
		return err
	}
	version, err := b.runner.ask(ctx, "-v")
	if err != nil {
		return err
	}
	b.Version = version.Output()
	if b.result.Failure.Kind != TestFails {
		b.Repeats, err = b.failsAlike(ctx, b.Source)
	}
	return err
}

func (c *compile) preprocessedEnding() string {
	switch c.language() {
	case registry.CXX:
		return ".ii"
	case registry.Fortran:
		return strings.ToLower(filepath.Ext(c.Sources[0].Path))
	default:
		return ".i"
	}
}

func (r *runner) preprocess(ctx context.Context, output string) error {
	source := r.Sources[0].Path
	ending := filepath.Ext(source)
	plainFortran := r.reads(registry.Fortran) && ending == strings.ToLower(ending) && !r.Args.Matches("-cpp")
	if plainFortran || ending == ".i" || ending == ".ii" {
		content, err := os.ReadFile(r.locate(source))
		if err != nil {
			return err
		}
		return os.WriteFile(output, content, 0o600)
	}
	args := r.Args.WithoutReports().Without(compiler.Input, compiler.Output, compiler.Linker)
	args = args.Filter(func(arg compiler.Arg) bool { return arg.Role != compiler.Mode || arg.Name == "-x" })
	return r.inWorkspace(ctx, func(w *workspace) error {
		process, err := proc.Capture(ctx, r.command(w, r.own(), append(args.Words(), "-E", source, "-o", output)))
		if err == nil && !process.OK() {
			err = fmt.Errorf("cannot preprocess %s for the bundle: %s", source, process.ErrorLine())
		}
		return err
	})
}

// portableFlags are those that still matter after preprocessing, with this machine's "native" spelt out.
func (r *runner) portableFlags(ctx context.Context) ([]string, error) {
	args := r.Args.WithoutReports().Without(compiler.Input, compiler.Output, compiler.Macro, compiler.Include)
	args = args.Filter(func(arg compiler.Arg) bool {
		return arg.Name != "-x" && arg.Name != "-J" && (arg.Role != compiler.Linker || r.Stage == compiler.Link)
	})
	if !args.Matches("-m*=native") {
		return args.Words(), nil
	}
	answer, err := r.ask(ctx, "-###", "-S", "-xc", os.DevNull)
	if err != nil {
		return nil, err
	}
	native := nativeFlags(answer.Output())
	if native == nil {
		return args.Words(), nil
	}
	args = args.Filter(func(arg compiler.Arg) bool { return !arg.Matches("-m*=native") })
	return append(native, args.Words()...), nil
}

// nativeFlags reads the processor from the line on which a driver calls its compiler proper.
func nativeFlags(calls string) []string {
	words, _ := shell.Split(regexp.MustCompile(`(?m)^ .*(/cc1"? |"-cc1").*`).FindString(calls)) // junk gives no words
	if at := slices.Index(words, "-target-cpu"); at >= 0 && at+1 < len(words) {
		return []string{"-march=" + words[at+1]}
	}
	return compiler.Parse(registry.GCC, words).Args.Filter(func(arg compiler.Arg) bool {
		return arg.Matches("-m*") || arg.Matches("--param=l*-cache-*")
	}).Words()
}

func (b bundler) failsAlike(ctx context.Context, source string) (bool, error) {
	process, err := proc.Capture(ctx, proc.Command{
		Path:    b.runner.program,
		Args:    slices.Concat(b.Flags, []string{source, "-o", "output"}),
		Dir:     b.work,
		Env:     append(slices.Clip(b.runner.env), "TMPDIR="+b.work),
		Hidden:  compiler.DependencyVariables(),
		Timeout: b.Timeout,
	})
	return err == nil && !process.OK() && classify(process).sameAs(*b.result.Failure), err
}

// reduce keeps whatever cvise has reached when it ends or the budget does, if that still fails alike.
func (b bundler) reduce(ctx context.Context) error {
	cvise, err := proc.LookPath("cvise")
	left := b.Budget - time.Since(b.started)
	if err != nil || left <= 0 {
		b.CanReduce = err != nil
		return nil //nolint:nilerr // cvise is optional
	}
	reduced := "reduced" + filepath.Ext(b.Source)
	content, err := os.ReadFile(filepath.Join(b.work, b.Source))
	if err != nil {
		return err
	}
	err = errors.Join(
		create(filepath.Join(b.work, reduced), content, 0o600),
		create(filepath.Join(b.work, "interesting.sh"), b.interestingnessTest(reduced), 0o700),
	)
	if err != nil {
		return err
	}
	args := []string{"--n", fmt.Sprint(b.Jobs), "--timeout", fmt.Sprint(int(b.Timeout.Seconds()) + 1), "--tidy"}
	if b.runner.reads(registry.Fortran) {
		args = append(args, "--not-c")
	}
	b.Progress(Trial{Program: cvise})
	_, err = proc.Capture(ctx, proc.Command{
		Path:    cvise,
		Args:    append(args, "./interesting.sh", reduced),
		Dir:     b.work,
		Env:     slices.Concat(b.runner.env, []string{"TMPDIR=" + b.work}, fastCrashes),
		Hidden:  compiler.DependencyVariables(),
		Timeout: left,
	})
	if err != nil {
		return err
	}
	now, _ := os.ReadFile(filepath.Join(b.work, reduced)) // if it is gone, it does not fail alike
	alike, err := b.failsAlike(ctx, reduced)
	if alike && len(now) < len(content) {
		b.Reduced = reduced
	}
	return err
}

// interestingnessTest is cvise's script: it passes for a source that crashes at the same place,
// has no more errors than the user's, and is still cured by the cure.
func (b bundler) interestingnessTest(source string) []byte {
	failure := b.result.Failure
	compile := shell.Join(slices.Concat([]string{b.runner.program}, b.Flags, []string{"-w", source, "-o", "output"})...)
	errorCount := len(sourceErrorsIn(failure.Process.Output()))
	conditions := []string{
		"! " + compile + " >log 2>&1",
		"grep -qF -e " + shell.Quote(failure.Site()) + " log",
		"grep -qF -e " + shell.Quote(failure.Crash.Pass) + " log",
		fmt.Sprintf(`[ "$(grep -cE %s log)" -le %d ]`, shell.Quote(sourceError), errorCount),
	}
	if cure := b.result.Cure; cure != nil {
		conditions = append(conditions, compile+" "+shell.Join(cure.Words()...))
	}
	return []byte("#!/bin/sh\n" + strings.Join(conditions, " &&\n") + "\n")
}

// write makes the folder private, as the source may be.
func (b bundler) write() error {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return err
	}
	for _, name := range without([]string{b.Source, b.Reduced}, []string{""}) {
		content, err := os.ReadFile(filepath.Join(b.work, name))
		if err != nil {
			return err
		}
		b.Lines = bytes.Count(content, []byte{'\n'})
		if err := create(filepath.Join(b.Dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return errors.Join(
		create(filepath.Join(b.Dir, "README.txt"), b.Texts.Report(b.result), 0o600),
		create(filepath.Join(b.Dir, "repeat.sh"), b.Texts.Script(b.result), 0o700),
	)
}
