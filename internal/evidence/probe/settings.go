package probe

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// Settings are what some flags really switch on, in the compiler's own account.
type Settings struct {
	Family registry.Family
	// Flags are those that were asked about, among those that the compiler adds.
	Flags []string
	// Macros is nil for a compiler that cannot be asked.
	Macros compiler.Macros
	// Enabled says of each optimisation that GCC reports on whether it can run.
	Enabled map[string]bool
}

// RejectedError is a compiler's refusal of some flags.
type RejectedError struct {
	Compiler string
	// Complaint is the line in which it says why.
	Complaint string
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("%s does not take those flags: %s", e.Compiler, e.Complaint)
}

// Ask finds the settings under flags, whose response files have been expanded.
// The error is a [RejectedError] if the compiler does not take them.
func (r *Runner) Ask(ctx context.Context, cc *compiler.Compiler, flags []string) (Settings, error) {
	settings := Settings{Family: cc.Family, Flags: wholeLine(cc, flags)}
	if cc.Family != registry.GCC && cc.Family != registry.Clang {
		return settings, nil
	}
	// Only these bear on a trigger. The rest may be for another language, or name files that are not here.
	args := compiler.Parse(cc.Family, flags).Args.Only(compiler.CodeGen, compiler.Macro, compiler.Toolchain)
	defines, err := r.query(ctx, cc, args, "-dM", "-E")
	settings.Macros = compiler.ReadMacros(defines)
	if err != nil || cc.Family != registry.GCC {
		return settings, err
	}
	settings.Enabled, err = r.optimisers(ctx, cc, args)
	if vectorisesOnDirective(settings.line().Args) {
		settings.Enabled[loopVectoriser] = true
	}
	return settings, err
}

// wholeLine puts flags after the compiler's own arguments, and before what a specs file or a script adds.
func wholeLine(cc *compiler.Compiler, flags []string) []string {
	own := compiler.Parse(cc.Family, cc.Args).Args
	added := compiler.Parse(cc.Family, cc.Implied).Args.Filter(func(arg compiler.Arg) bool {
		return !slices.ContainsFunc(own, func(given compiler.Arg) bool { return given.String() == arg.String() })
	})
	return slices.Concat(cc.Args, flags, added.Words())
}

const loopVectoriser = "-ftree-loop-vectorize"

// vectorisesOnDirective reports whether a SIMD directive starts GCC's loop vectoriser, which GCC then does not
// report as on. Only the pass's own switch prevents that: -fno-tree-vectorize does not.
func vectorisesOnDirective(args compiler.Args) bool {
	forbidden := args.Matches("-fno-tree-loop-vectorize") && !args.On(loopVectoriser)
	return !forbidden && (args.On("-fopenmp") || args.On("-fopenmp-simd") || args.On("-fopenacc"))
}

func (r *Runner) optimisers(ctx context.Context, cc *compiler.Compiler, args compiler.Args) (map[string]bool, error) {
	answer, err := r.query(ctx, cc, args, "-Q", "--help=optimizers", "-S", "-o", os.DevNull)
	enabled := map[string]bool{}
	for name, state := range compiler.ReadOptionStates(answer) {
		if state == compiler.Enabled || state == compiler.Disabled {
			enabled[name] = state == compiler.Enabled
		}
	}
	return enabled, err
}

// query always names a source. Without one, GCC answers nothing once a script has added a linker option.
func (r *Runner) query(ctx context.Context, cc *compiler.Compiler, args compiler.Args, asks ...string) (string, error) {
	dir, err := proc.Scratch("", cc.Owner)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	command := slices.Concat(cc.Driver(registry.C), args.Words(), asks, []string{"-w", "-x", "c", os.DevNull})
	result, err := r.capture(ctx, cc, dir, command)
	switch {
	case err != nil:
		return "", err
	case result.ExitCode < 0:
		return "", compiler.Broken(strings.Join(command, " "), result)
	case !result.OK():
		return "", &RejectedError{Compiler: cc.Path, Complaint: result.ErrorLine()}
	}
	return string(result.Stdout), nil
}

func (s Settings) line() compiler.Line { return compiler.Parse(s.Family, s.Flags) }

// Meet reports whether all of a trigger holds.
func (s Settings) Meet(trigger registry.Trigger) bool {
	return s.HasFlags(trigger) && s.HasSettings(trigger)
}

// HasFlags reports whether the line has the words that a trigger needs.
func (s Settings) HasFlags(trigger registry.Trigger) bool {
	return len(trigger.Flags) == 0 || allHold(trigger.Flags, s.line().Args.Matches)
}

// HasSettings reports whether a trigger's macros and optimisations are on.
// What the compiler did not say is taken to be.
func (s Settings) HasSettings(trigger registry.Trigger) bool {
	defined := func(name string) bool { return s.Macros == nil || s.Macros.IsSet(name) }
	enabled := func(name string) bool {
		on, reported := s.Enabled[name]
		return on || !reported
	}
	return allHold(trigger.Macros, defined) && allHold(trigger.Enabled, enabled)
}

func allHold(conditions []string, holds func(string) bool) bool {
	for _, condition := range conditions {
		if !slices.ContainsFunc(strings.Split(condition, "|"), holds) {
			return false
		}
	}
	return true
}

// InForce reports whether the flags hold an override, and GCC reports none of the passes that it switches off as on.
// A flag that only has the same effect does not count: a pragma for "tree-vectorize" beats -fno-tree-vectorize,
// but not -fno-tree-loop-vectorize.
func (s Settings) InForce(override registry.Override) bool {
	isStillOn := func(wanted compiler.Arg) bool { return wanted.SwitchesOff() && s.Enabled[wanted.Setting()] }
	return s.line().InForce(override) && !slices.ContainsFunc(compiler.Parse(s.Family, override.Flags).Args, isStillOn)
}
