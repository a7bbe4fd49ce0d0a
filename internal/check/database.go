package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// maxLines bounds the distinct sets of flags for one compiler, since each is put to it.
const maxLines = 256

// tasksOfDatabase returns a task for each compiler that a compile_commands.json calls, with its languages and lines.
func (c *Checker) tasksOfDatabase(ctx context.Context, scope Scope) (compiler.Targets, []*task, error) {
	path, err := compiler.FindDatabase(scope.Database)
	if err != nil {
		return compiler.Targets{}, nil, err
	}
	known, err := c.Registry()
	if err != nil {
		return compiler.Targets{}, nil, err
	}
	reader := databaseReader{
		Checker:   c,
		scope:     scope,
		mentioned: mentionedFlags(known),
		compilers: map[string]*compiler.Compiler{},
	}
	for command, err := range compiler.ReadDatabase(path) {
		if err == nil {
			err = reader.add(ctx, command)
		}
		if err != nil {
			return compiler.Targets{}, nil, err
		}
	}
	reader.addHosts()
	if len(reader.tasks)+len(reader.targets.Broken)+len(reader.targets.Foreign) == 0 {
		err := fmt.Errorf("%s compiles no file in a language that is being checked", path)
		return compiler.Targets{}, nil, hint.With(err, "check --lang, and that the build folder is configured")
	}
	return reader.targets, reader.tasks, nil
}

type databaseReader struct {
	*Checker
	scope Scope
	// mentioned is the text of every flag and macro that a trigger or a remedy names.
	mentioned string
	// compilers has each command that was identified, or nil if it could not be.
	compilers map[string]*compiler.Compiler

	targets compiler.Targets
	tasks   []*task
}

func mentionedFlags(known *registry.Registry) string {
	var words []string
	for _, entry := range known.Entries {
		words = append(words, slices.Concat(entry.Trigger.Flags, entry.Trigger.Macros)...)
		for _, remedy := range entry.Remedies {
			words = append(words, remedy.Flags...)
		}
	}
	return strings.Join(lists.Distinct(words), " ")
}

func (r *databaseReader) add(ctx context.Context, command compiler.Command) error {
	at := compiler.DriverIndex(command.Words)
	program := dirs.Program(command.Dir, command.Words[at])
	driver, _ := compiler.DriverOf(program)
	parsed, err := parseIn(command.Dir, driver.Family, slices.Concat(command.Words[at+1:], r.scope.Flags))
	if err != nil {
		return fmt.Errorf("the command for %s: %w", command.File, err)
	}
	for _, source := range parsed.GivenTo(program).Sources {
		if len(r.scope.Languages) > 0 && !slices.Contains(r.scope.Languages, source.Language) {
			continue
		}
		cc := r.identify(ctx, append([]string{program}, choosing(parsed.Args).Words()...))
		if cc == nil {
			break
		}
		flags := flagsOf(parsed.Args.Filter(r.matters), command.Dir)
		if err := r.taskFor(cc, source.Language).addLine(line{language: source.Language, flags: flags}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// matters is false for what differs from file to file and bears on no bug, so that a project has few distinct lines.
func (r *databaseReader) matters(arg compiler.Arg) bool {
	name, _, _ := strings.Cut(arg.Value, "=")
	switch arg.Role {
	case compiler.Macro:
		// The system's headers act on reserved names.
		return strings.HasPrefix(name, "_") || strings.Contains(r.mentioned, name)
	case compiler.Include:
		return arg.Name == "-include" && strings.Contains(r.mentioned, name)
	default:
		return arg.Name != "-frandom-seed" && arg.Name != "-fmodule-mapper"
	}
}

func (r *databaseReader) identify(ctx context.Context, command []string) *compiler.Compiler {
	name := strings.Join(command, " ")
	if cc, seen := r.compilers[name]; seen {
		return cc
	}
	cc, err := r.Finder.Identify(ctx, command...)
	if errors.Is(err, compiler.ErrUnknown) {
		r.targets.Foreign = append(r.targets.Foreign, command[0])
	} else if err != nil {
		r.targets.Broken = append(r.targets.Broken, compiler.Failure{Target: name, Err: err})
	}
	r.compilers[name] = cc
	return cc
}

// taskFor returns the task of a compiler, under whichever name, and has it cover a language.
func (r *databaseReader) taskFor(cc *compiler.Compiler, language registry.Language) *task {
	at := slices.IndexFunc(r.targets.Compilers, func(other *compiler.Compiler) bool {
		return other == cc || other.Identity() == cc.Identity()
	})
	if at < 0 {
		at = len(r.tasks)
		scope := r.scope
		scope.Languages = nil
		r.targets.Compilers = append(r.targets.Compilers, cc)
		r.tasks = append(r.tasks, &task{Compiler: cc, scope: scope})
	}
	found := r.tasks[at]
	found.scope.Languages = lists.AppendNew(found.scope.Languages, language)
	return found
}

func (t *task) addLine(added line) error {
	switch {
	case slices.ContainsFunc(t.lines, added.equals):
		return nil
	case len(t.lines) == maxLines:
		err := fmt.Errorf("the build calls %s with more than %d distinct sets of flags", t.Path(), maxLines)
		return hint.With(err, "check the compiler itself, with --flags for what every file has")
	}
	t.lines = append(t.lines, added)
	return nil
}

// addHosts adds the host compiler of each nvcc. What nvcc passes on to it is not known, so it is judged without flags.
func (r *databaseReader) addHosts() {
	for _, cc := range r.targets.Compilers {
		if cc.Host != nil {
			r.taskFor(cc.Host, registry.CUDA).lines = nil
		}
	}
}
