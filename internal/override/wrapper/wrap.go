package wrapper

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"fixup/internal/compiler"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc/standin"
	"fixup/registry"
)

const (
	// exitCannotRun is what a shell gives for a program that it cannot start.
	exitCannotRun = 127
	// depthVariable counts the drivers' wrappers above a process, which stops a script that calls back into one.
	depthVariable = "FIXUP_WRAPPER_DEPTH"
	maxDepth      = 8
)

// Main acts as a wrapper and returns the exit status. Its arguments are those after [Flag].
func Main(args []string) int {
	status, err := wrap(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "fixup: error:", err)
		return exitCannotRun
	}
	return standin.EndAs(status)
}

// wrapper is one process in a compiler's place.
type wrapper struct {
	Plan
	// path is the wrapper's script.
	path    string
	session Session
	// stale is set if the session has no plan for the program.
	stale bool
	// depth is how many drivers' wrappers are above this process.
	depth int
}

func wrap(args []string) (syscall.WaitStatus, error) {
	if len(args) == 0 {
		return 0, errors.New(Flag + " is only for the wrappers that 'fixup run' and 'fixup export' make")
	}
	w := &wrapper{path: args[0], session: Session(os.Getenv(SessionVariable))}
	w.depth, _ = strconv.Atoi(os.Getenv(depthVariable))
	encoded, err := encodedPlan(w.path)
	if err == nil {
		w.Plan, w.stale, err = w.session.planFor(encoded)
	}
	if err != nil {
		return 0, fmt.Errorf("the wrapper %s is damaged; use 'fixup run' or 'fixup export' again: %w", w.path, err)
	}
	if w.Hook != nil {
		return w.actAsHook(args[1:])
	}
	if name := unloadedAs(w.Program); name != "" {
		return 0, stepAside(name, args[1:])
	}
	return w.actAsDriver(args[1:])
}

// checkFixed goes back to the installed compiler and the overrides if the fixed compiler is gone.
func (w *wrapper) checkFixed(c call) {
	if w.Fixed == nil || w.Fixed.intact() {
		return
	}
	w.Fixed = nil
	if c.Stage >= compiler.Compile && w.depth == 0 {
		warn("the fixes to " + w.Compiler.Path + " have changed since this wrapper was made; " +
			"use 'fixup run' or 'fixup export' again")
	}
}

func warn(text string) { fmt.Fprintln(os.Stderr, "fixup: warning:", text) }

// rulesFor returns the rules that cover a call, less those that the fixed compiler makes needless.
func (w *wrapper) rulesFor(c call) []Rule {
	arch := w.Compiler.Arch
	if triple, ok := c.Args.Last("--target"); ok {
		arch = registry.ArchOf(triple)
	}
	var rules []Rule
	for _, rule := range w.Rules {
		if len(rule.Arch) > 0 && !slices.Contains(rule.Arch, arch) {
			continue
		}
		if rule.covers(c.Line) && (!rule.Fixed || !w.Fixed.compiles(c.Line)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// upFront returns the rules that apply before any attempt: of each entry, the first.
func upFront(c call, rules []Rule) []Rule {
	// Under -flto a crash comes at the link, when it is too late for flags.
	delayed := c.Stage == compiler.Compile && c.Args.On("-flto")
	var chosen []Rule
	for _, rule := range rules {
		taken := slices.ContainsFunc(chosen, func(other Rule) bool { return other.ID == rule.ID })
		if !taken && (rule.When == Always || rule.Requested && delayed) {
			chosen = append(chosen, rule)
		}
	}
	return chosen
}

// onFailure returns the rules that a second attempt at a call could use.
func onFailure(c call, rules []Rule) []Rule {
	if c.Stage < compiler.Compile {
		return nil
	}
	return lists.Without(rules, func(rule Rule) bool { return rule.When != OnFailure })
}

// job is a call, and what to do about it.
type job struct {
	call
	// standing rules apply from the first attempt on. Watched ones are tried when their failure shows.
	standing, watched []Rule
}

// applied lists the standing rules that change the line and that no other undoes, and those that the line beats.
func (j job) applied() []Event {
	if j.Stage < compiler.Compile {
		return nil
	}
	var events []Event
	final := applyAll(j.Line, j.standing)
	for _, rule := range j.standing {
		switch {
		case slices.ContainsFunc(rule.Override.BeatenBy, final.Args.Matches):
			events = append(events, rule.event(Uncured))
		case rule.changes(j.Line) && !rule.changes(final):
			events = append(events, rule.event(Applied))
		}
	}
	return events
}

// split returns a job for each source of a line such as "-c a.c b.c", and nothing for any other line.
func (j job) split() []job {
	var jobs []job
	for _, part := range j.call.split() {
		isOthers := func(rule Rule) bool { return !rule.covers(part.Line) }
		watched := lists.Without(j.watched, isOthers)
		jobs = append(jobs, job{call: part, standing: j.standing, watched: watched})
	}
	return jobs
}

// runEach goes on after an error, as a compiler does with several sources.
func (w *wrapper) runEach(jobs []job) (syscall.WaitStatus, error) {
	var worst syscall.WaitStatus
	for _, j := range jobs {
		status, err := w.run(j, len(jobs) == 1)
		if err != nil || status.Signaled() {
			return status, err
		}
		worst = max(worst, status)
	}
	return worst, nil
}

// run carries out a job. If that is the last thing to do and no retry can follow, the program takes over this process.
func (w *wrapper) run(j job, last bool) (syscall.WaitStatus, error) {
	if len(j.watched) > 0 {
		return w.runAndRetry(j)
	}
	child, err := w.child(j, nil)
	if err != nil {
		return 0, err
	}
	if last {
		return 0, child.Exec()
	}
	return child.Run()
}

// child is the program, with a job's standing rules and some more.
func (w *wrapper) child(j job, more []Rule) (standin.Child, error) {
	args, err := j.spell(applyAll(j.Line, slices.Concat(j.standing, more)))
	return standin.Child{Argv: append([]string{w.Program}, args...)}, err
}
