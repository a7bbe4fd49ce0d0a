package replay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fixup/internal/compiler"
	"fixup/internal/evidence/host"
	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// Runner builds and runs tests on one GCC. It is safe to use from many goroutines.
type Runner struct {
	Compiler *compiler.Compiler

	args    []string
	target  dejagnu.Target
	journal *journal
	scratch string
	// works reports, once for each language, why the compiler cannot do what any working one can.
	works map[registry.Language]func() error
	// answers holds a func() observation for each question that has been put to the driver.
	answers sync.Map
}

// NewRunner returns a runner that adds args, such as -B and a folder, to each call of the compiler.
// Results are kept for later only if there are none. The caller must Close it.
func NewRunner(ctx context.Context, cc *compiler.Compiler, args ...string) (*Runner, error) {
	if cc.Family != registry.GCC {
		err := fmt.Errorf("%s is %s, and GCC's tests say nothing of it", cc.Path, cc.Title())
		return nil, hint.With(err, "name a GCC")
	}
	if len(cc.Drivers) == 0 {
		err := fmt.Errorf("there is no gcc, g++ or gfortran behind %s to run the tests with", cc.Path)
		return nil, hint.With(err, "name the compiler's own gcc")
	}
	scratch, err := proc.Scratch("", cc.Owner)
	if err != nil {
		return nil, err
	}
	r := &Runner{Compiler: cc, args: args, journal: openJournal(cc, args), scratch: scratch}
	r.target = dejagnu.Target{Triple: fullTriple(cc.Triple), Major: major(cc.Version), Macros: r.macros(ctx)}
	r.target.Accepts = func(option string) bool { return r.macros(ctx, option) != nil }
	if cc.Arch == host.Current().Arch && strings.Contains(cc.Triple, "-linux") {
		r.target.Native = r.nativeMacros(ctx)
	}
	r.works = map[registry.Language]func() error{}
	for language := range cc.Drivers {
		r.works[language] = sync.OnceValue(func() error { return r.tryEmptyProgram(ctx, language) })
	}
	return r, nil
}

// Close ends any program that a test left running, and removes the scratch folder.
func (r *Runner) Close() {
	proc.EndProgramsUnder(r.scratch)
	_ = os.RemoveAll(r.scratch)
	r.journal.close()
}

// fullTriple adds the vendor that Debian leaves out, and the system that Red Hat does.
func fullTriple(triple string) string {
	arch, rest, _ := strings.Cut(triple, "-")
	if strings.HasPrefix(rest, "linux") {
		rest = "unknown-" + rest
	}
	if strings.HasSuffix(rest, "-linux") {
		rest += "-gnu"
	}
	return arch + "-" + rest
}

func (r *Runner) driver(language registry.Language) []string {
	return slices.Concat(r.Compiler.Driver(language), r.args)
}

// ask returns what the C driver prints for some arguments, or "" if it fails.
func (r *Runner) ask(ctx context.Context, args ...string) string {
	key := digest(args)
	answer, _ := r.answers.LoadOrStore(key, sync.OnceValue(func() observation {
		// What is native differs among the machines that share a cache.
		isLasting := !slices.Contains(args, "-march=native")
		if seen, ok := r.journal.get(key); ok && isLasting {
			return seen
		}
		result, err := r.capture(ctx, r.scratch, slices.Concat(r.driver(registry.C), args), nil, quickLimits)
		seen := observation{Ending: rejected}
		if err == nil && result.OK() {
			seen = observation{Ending: passed, Detail: string(result.Stdout)}
		}
		if err == nil && isLasting && result.ExitCode >= 0 && compiler.ShortageIn(result.Output()) == "" {
			r.journal.put(key, seen)
		}
		return seen
	}))
	return answer.(func() observation)().Detail
}

// macros returns those that are predefined for C under some flags, or nil if the compiler refuses the flags.
func (r *Runner) macros(ctx context.Context, flags ...string) compiler.Macros {
	return compiler.ReadMacros(r.ask(ctx, slices.Concat(flags, []string{"-dM", "-E", "-x", "c", os.DevNull})...))
}

// nativeMacros falls back on the default ones for a compiler that cannot tell what this CPU has.
func (r *Runner) nativeMacros(ctx context.Context) compiler.Macros {
	if native := r.macros(ctx, "-march=native"); native != nil {
		return native
	}
	return r.target.Macros
}

// canRun reports whether this machine has every instruction set that the flags turn on.
func (r *Runner) canRun(ctx context.Context, flags []string) bool {
	isOther := func(flag string) bool { return !strings.HasPrefix(flag, "-m") }
	machineFlags := lists.Without(flags, isOther)
	if r.target.Native == nil || len(machineFlags) == 0 {
		return r.target.Native != nil
	}
	for name, value := range r.macros(ctx, machineFlags...) {
		// An instruction set's macro is in capitals. Those that name a processor, as __haswell__ does, are not.
		isInstructionSet := value == "1" && name == strings.ToUpper(name) && !strings.Contains(name, "FP_FAST")
		if isInstructionSet && r.target.Native[name] == "" && r.target.Macros[name] == "" {
			return false
		}
	}
	return true
}

// library returns the path at which the compiler finds one of its libraries, or "".
func (r *Runner) library(ctx context.Context, name string) string {
	found := strings.TrimSpace(r.ask(ctx, "-print-file-name="+name))
	if filepath.IsAbs(found) {
		return filepath.Clean(found)
	}
	return ""
}

// tryEmptyProgram keeps a broken install, or a folder in which nothing can run, from passing for hundreds of bugs.
func (r *Runner) tryEmptyProgram(ctx context.Context, language registry.Language) error {
	name, text := "empty.c", "#include <stdlib.h>\nint main(void) { return 0; }\n"
	switch language {
	case registry.CXX:
		name, text = "empty.cc", "#include <cstdlib>\nint main() { return 0; }\n"
	case registry.Fortran:
		name, text = "empty.f90", "end\n"
	default:
	}
	if err := proc.Place(r.scratch, name, []byte(text), r.Compiler.Owner); err != nil {
		return err
	}
	job := dejagnu.Job{Units: []dejagnu.Unit{{Path: name}}, Action: dejagnu.Compile}
	if r.target.Native != nil {
		job.Action = dejagnu.Run
	}
	seen, err := r.execute(ctx, r.script(ctx, r.scratch, language, job), job, patientLimits)
	if err != nil || seen.Ending == passed {
		return err
	}
	err = fmt.Errorf("%s cannot build and run an empty %s program: %s", r.Compiler.Path, language.Title(), seen.Detail)
	return hint.With(err, "if the temporary folder is mounted noexec, set TMPDIR; --lang leaves a language out")
}

// observe returns how a job ends, from the journal if it has been run before.
func (r *Runner) observe(
	ctx context.Context, at *Source, language registry.Language, job dejagnu.Job, limit limits,
) (observation, error) {
	key := digest(r.script(ctx, "", language, job).key(), job.Output, job.Invalid, at.contentOf(job))
	limit = limit.times(job.TimeFactor)
	if seen, ok := r.journal.get(key); ok && seen.holdsUnder(limit) {
		return seen, nil
	}
	if err := r.works[language](); err != nil {
		return observation{}, err
	}
	seen, err := r.execute(ctx, r.script(ctx, at.Dir, language, job), job, limit)
	if err == nil && seen.Ending != disturbed {
		r.journal.put(key, seen)
	}
	return seen, err
}
