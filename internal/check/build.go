package check

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/registry"
)

// line is one way in which the user's build calls a compiler.
type line struct {
	// language is "" if the line may be for any.
	language registry.Language
	// flags name no input or output, and mean the same in any folder.
	flags []string
}

func (l line) args(cc *compiler.Compiler) compiler.Args {
	return compiler.Parse(cc.Family, l.flags).Args
}

func (l line) concerns(entry *registry.Entry) bool {
	return l.language == "" || entry.Concerns(l.language)
}

func (l line) equals(other line) bool {
	return l.language == other.language && slices.Equal(l.flags, other.flags)
}

// taskUnderFlags returns the task for a compiler under the scope's flags, if it has any.
func (c *Checker) taskUnderFlags(ctx context.Context, cc *compiler.Compiler, scope Scope) (*task, error) {
	planned := &task{Compiler: cc, scope: scope}
	if scope.Flags == nil {
		return planned, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	parsed, err := parseIn(dir, cc.Family, scope.Flags)
	if err != nil {
		return nil, err
	}
	planned.lines = []line{{flags: flagsOf(parsed.Args, dir)}}
	if chosen := choosing(parsed.Args); len(chosen) > 0 {
		// A compiler that does not take them says so when it is asked about the line.
		command := slices.Concat([]string{cc.Path}, cc.Args, chosen.Words())
		other, err := c.Finder.Within(cc).Identify(ctx, command...)
		if err == nil {
			planned.Compiler = other
		}
	}
	return planned, nil
}

// parseIn reads arguments as a compiler would in the folder dir.
// It refuses a response file that is not there, since its flags cannot be judged.
func parseIn(dir string, family registry.Family, words []string) (compiler.Line, error) {
	words, err := compiler.Expand(family, words, dir)
	if err != nil {
		return compiler.Line{}, err
	}
	parsed := compiler.Parse(family, words)
	for _, input := range parsed.Args.Only(compiler.Input) {
		// CMake writes the map of a file's C++ modules only when it builds that file.
		if name, ok := strings.CutPrefix(input.Value, "@"); ok && !strings.HasSuffix(name, ".modmap") {
			err := fmt.Errorf("the response file %s does not exist", dirs.Under(dir, name))
			return compiler.Line{}, hint.With(err, "make it, or give the flags that it holds")
		}
	}
	return parsed, nil
}

// flagsOf drops inputs and outputs from arguments that were written for the folder dir.
func flagsOf(args compiler.Args, dir string) []string {
	return args.Without(compiler.Input, compiler.Output, compiler.Mode).WithoutReports().Absolute(dir).Words()
}

// choosing returns the arguments that make a driver another compiler: Clang's target, and nvcc's host.
func choosing(args compiler.Args) compiler.Args {
	return args.Filter(func(arg compiler.Arg) bool { return arg.Name == "--target" || arg.Name == "-ccbin" })
}

// build is a line, with what the compiler says that it switches on.
type build struct {
	line
	settings probe.Settings
}

func (g *gathering) ask(ctx context.Context, lines []line) ([]build, error) {
	builds := make([]build, len(lines))
	err := parallel.Do(len(lines), parallel.Processors(), func(i int) error {
		settings, err := g.Runner.Ask(ctx, g.cc, lines[i].flags)
		builds[i] = build{lines[i], settings}
		return err
	})
	return builds, err
}

// triggers reports whether some line asks for what brings the bug out.
func triggers(builds []build, entry *registry.Entry) bool {
	return entry.Trigger.Testable() && slices.ContainsFunc(builds, func(b build) bool {
		return b.concerns(entry) && b.settings.Meet(entry.Trigger)
	})
}

// inForce names the entry's flags remedies that some settings hold.
func (g *gathering) inForce(entry *registry.Entry, settings probe.Settings) []string {
	var names []string
	for _, remedy := range diagnose.FlagsFor(entry, g.cc) {
		if settings.InForce(remedy.Override) {
			names = append(names, remedy.Name)
		}
	}
	return names
}

// probeBuilds finds what each line means for each bug that the compiler may have.
func (g *gathering) probeBuilds(ctx context.Context, cases []*Case, builds []build) error {
	var probes batch
	for _, one := range cases {
		if one.Entry.Inspect != "" {
			continue
		}
		concerned := lists.Filter(builds, func(b build) bool { return b.concerns(one.Entry) })
		for _, b := range concerned {
			one.Facts.Lines = append(one.Facts.Lines, &diagnose.Line{
				LacksFlags:    !b.settings.HasFlags(one.Entry.Trigger),
				LacksSettings: !b.settings.HasSettings(one.Entry.Trigger),
				InForce:       g.inForce(one.Entry, b.settings),
			})
		}
		// A probe can only make a verdict worse, so many lines are not worth trying once it is the worst.
		if len(concerned) > 1 && one.decide().Verdict == diagnose.Affected {
			continue
		}
		for i, b := range concerned {
			g.addLineProbes(&probes, one.Facts.Lines[i], b, one.Facts.Probes)
		}
	}
	_, err := g.run(ctx, probes, g.Runner.Run)
	return err
}

// addLineProbes tries each probe that could tell under the line's flags alone, and after its own: either may fire.
func (g *gathering) addLineProbes(probes *batch, facts *diagnose.Line, b build, outcomes []probe.Outcome) {
	triggered := !facts.LacksFlags && !facts.LacksSettings
	for _, outcome := range outcomes {
		if outcome.State == probe.Inconclusive {
			continue
		}
		flags := flagsForProbe(b.args(g.cc), outcome.Probe)
		probes.add(&facts.Alone, probe.Job{Probe: outcome.Probe, Flags: flags})
		if triggered || len(facts.InForce) > 0 {
			probes.add(&facts.Combined, probe.Job{Probe: outcome.Probe, Flags: slices.Concat(outcome.Flags, flags)})
		}
	}
}

// flagsForProbe drops what would keep a probe from being built as a program.
func flagsForProbe(args compiler.Args, written *registry.Probe) []string {
	aboutWarnings := slices.Contains(written.Flags, "-Werror")
	return args.Filter(func(arg compiler.Arg) bool {
		return arg.Name != "-shared" && (aboutWarnings || arg.Name != "-Werror")
	}).Words()
}
