// Package impact finds what a compiler's bugs did to one project. It compiles each file with the faulty compiler and
// with a fixed one, and compares the code. Given a test, it then finds the files that change the test's result.
package impact

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/impact/code"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// Request says which project to examine, and against what.
type Request struct {
	// Build is a command to run, whose compiles are then compared. Its output goes to BuildLog.
	Build    []string
	BuildLog io.Writer
	// Database is a compile_commands.json or its folder, as [compiler.FindDatabase] takes it. Build outranks it.
	Database string
	// Reference, if set, takes the place of each compiler's rebuilt programs.
	Reference *compiler.Compiler
	// Test is a shell command that builds what is out of date and tests it, in the current folder.
	Test string

	Finder compiler.Finder
	// Entries give the workarounds by which a difference is traced to one of several fixes.
	Entries []*registry.Entry
	// OverriddenSince is when fixup could first have changed a compile unseen, or zero if it never could.
	OverriddenSince time.Time
	Jobs            int
	// Timeout is for each compile and each run of Test.
	Timeout time.Duration
	// Progress may be called from several goroutines at once.
	Progress func(Progress)
}

// Progress is how far the work has come: through the files, and then through the runs of the test.
type Progress struct{ Compared, Total, TestRuns int }

// Result is what the fixes change in a project.
type Result struct {
	Comparisons []Comparison
	// Unfixed are the project's compilers that have nothing to be compared with.
	Unfixed []*compiler.Compiler
	// Files has each source once, in order of their paths.
	Files []File
	// Test is nil if there was none.
	Test *TestResult
}

// Comparison is one of the project's compilers, and what it was compared with.
type Comparison struct {
	Compiler *compiler.Compiler
	// Reference is nil if it was compared with itself, rebuilt with Fixes.
	Reference *compiler.Compiler
	Fixes     []string
	// Swapped is set if the install has been repaired, so that its faulty programs are those that were kept.
	Swapped bool
}

// State is what the comparison showed of one file.
type State string

// The states, each outranking the next when a file is compiled more than once.
const (
	Touched State = "touched"
	Unknown State = "unknown"
	// Same means that both compilers make the same code and data from the file.
	Same State = "same"
)

// File is one source.
type File struct {
	Path  string
	State State
	// Symbols are the functions and variables of a touched file that differ.
	Symbols []code.Symbol
	// Fixes are those that may have touched it. If there is only one, it did.
	Fixes []string
	// Obstacle is why an unknown file could not be compared.
	Obstacle *Obstacle
	// Culprit is set if the test fails with the faulty compiler's code for this file.
	Culprit bool
	// Compile is how the project compiles a touched file.
	Compile *compiler.Command
}

// Obstacle is why a file could not be compared.
type Obstacle struct {
	Reason Reason
	// Detail is the option, the program or the line of a compiler's output that shows it.
	Detail string
}

func (o *Obstacle) Error() string { return string(o.Reason) + ": " + o.Detail }

// Reason is a kind of Obstacle.
type Reason string

// The reasons.
const (
	// Unreadable is a command that cannot be understood, or whose program is no compiler that fixup knows.
	Unreadable Reason = "unreadable"
	// Unsupported is a compiler, a language or an option whose code cannot be made a second time.
	Unsupported Reason = "unsupported"
	// NoFixedCompiler is a compiler that has not been rebuilt, or not for this language.
	NoFixedCompiler Reason = "no-fixed-compiler"
	// OtherProgram is a command that chooses its own compiler proper, as -B can.
	OtherProgram Reason = "other-program"
	// SourceChanged is a source that the build removed or rewrote after compiling it.
	SourceChanged Reason = "source-changed"
	// BuiltEarlier is an object, a library or an archive's member that the build used, but did not make.
	BuiltEarlier Reason = "built-earlier"
	FaultyFails  Reason = "faulty-fails"
	FixedFails   Reason = "fixed-fails"
	// NoLink is a file compiled for link-time optimisation that no known link takes.
	NoLink Reason = "no-link"
	// LinkDiffers is a file in a link-time optimised program whose difference cannot be traced to its sources.
	LinkDiffers Reason = "link-differs"
)

// ErrNothingCompared comes with a Result whose files, if it has any, are all unknown.
var ErrNothingCompared = errors.New("no file could be compared")

// Count returns how many files are in a state.
func (r *Result) Count(state State) int {
	count := 0
	for _, file := range r.Files {
		if file.State == state {
			count++
		}
	}
	return count
}

// Fails reports whether anything is touched or unknown, or the test ever failed.
func (r *Result) Fails() bool {
	return r.Count(Same) < len(r.Files) || r.Test != nil && r.Test.Outcome != PassesBothWays
}

// Run examines a project. Only the request's own Build and Test write in the user's folders.
// Test leaves them as a plain build would, or if it is interrupted, so that the next build does.
func Run(ctx context.Context, request Request) (*Result, error) {
	scratch, err := proc.Scratch("", nil)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	p := newProject(request, scratch)
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	if err := p.compare(ctx); err != nil {
		return nil, err
	}

	result := p.result()
	if result.Count(Unknown) == len(result.Files) {
		return result, ErrNothingCompared
	}
	if request.Test != "" {
		result.Test, err = p.findCulprits(ctx, result.Files)
	}
	return result, err
}

// result merges the compiles of each file.
func (p *project) result() *Result {
	files := map[string]*File{}
	for _, u := range p.units {
		if u.isHeader {
			continue
		}
		if files[u.file] == nil {
			files[u.file] = &File{Path: u.file, State: Same}
		}
		files[u.file].add(u)
	}
	result := &Result{Comparisons: p.pairs.compared(), Unfixed: p.pairs.unfixed()}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		result.Files = append(result.Files, *files[path])
	}
	return result
}

func (f *File) add(u *unit) {
	switch {
	case u.state == Touched:
		f.State = Touched
		f.Obstacle = nil
		f.Compile = cmp.Or(f.Compile, u.command())
		f.Fixes = lists.Distinct(slices.Concat(f.Fixes, u.fixes))
		for _, symbol := range u.symbols {
			if !slices.ContainsFunc(f.Symbols, func(known code.Symbol) bool { return known.Name == symbol.Name }) {
				f.Symbols = append(f.Symbols, symbol)
			}
		}
	case u.state != Same && f.State == Same:
		f.State = Unknown
		f.Obstacle = u.obstacle
	}
}
