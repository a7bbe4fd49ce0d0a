package override

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/builddir"
	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Setup is the environment in which a build gets its overrides.
type Setup struct {
	// Needs has an item for each real compiler.
	Needs  []*Need
	Notice Notice
	// Lists has what goes first in PATH and its like, and Variables the commands for CC and its like.
	// Install fills them.
	Lists     map[string][]string
	Variables map[string][]string

	request Request
	finder  compiler.Finder
	// command is the build, and folder is where that was configured. Both are nil for an export.
	command  []string
	folder   *builddir.Folder
	recorded []builddir.Recorded
	programs programs
	// inVariables are the programs that CC and its like name, and chosen those that --for puts there.
	inVariables, chosen map[string]*program
	// plans has the plan for every program, with or without a wrapper.
	plans []wrapper.Plan
	// execPrefix is the value of GCC_EXEC_PREFIX, if the build needs one.
	execPrefix string
}

// Examine finds what the compilers that a build could use need. The build's command is nil for an export.
func Examine(ctx context.Context, checker *check.Checker, request Request, command []string) (*Setup, error) {
	known, err := checker.Registry()
	if err != nil {
		return nil, err
	}
	selection, err := Select(known, request)
	if err != nil {
		return nil, err
	}
	s := &Setup{
		Lists:       map[string][]string{},
		Variables:   map[string][]string{},
		request:     request,
		finder:      checker.Finder,
		command:     command,
		folder:      builddir.Of(command),
		programs:    programs{},
		inVariables: map[string]*program{},
	}
	if err := s.findPrograms(ctx, checker); err != nil {
		return nil, err
	}
	unchecked, err := s.examine(ctx, checker, selection)
	if err != nil {
		return nil, err
	}
	s.Notice = NewNotice()
	s.Notice.Unchecked = unchecked
	s.Notice.Needless = needless(selection, s.Needs)
	for _, need := range s.Needs {
		if need.expected {
			s.Notice.add(need, s.Needs)
		}
	}
	return s, s.requireRemedies(selection)
}

func (s *Setup) findPrograms(ctx context.Context, checker *check.Checker) (err error) {
	if s.folder != nil {
		s.recorded = s.folder.Compilers()
	}
	if len(s.request.For) == 0 {
		s.programs.addPath()
		s.programs.addUsual(len(s.recorded) == 0)
	} else {
		s.chosen, err = s.programs.addChosen(ctx, checker, s.request.For)
	}
	if err != nil {
		return err
	}
	addNamed := func(command []string) *program {
		found := s.programs.addCommand(command)
		if found != nil {
			found.named = true
		}
		return found
	}
	for _, variable := range compiler.Variables() {
		s.inVariables[variable] = addNamed(wordsOf(os.Getenv(variable)))
	}
	for _, mention := range compilersIn(s.command) {
		// A bare name is to lead where --for says.
		if len(s.request.For) == 0 || !s.isOnPath(mention.compiler()) {
			addNamed(mention.command)
		}
	}
	for _, recorded := range s.recorded {
		if found := s.programs.addCommand(recorded.Command); found != nil {
			found.expected = true
		}
	}
	if s.command != nil {
		// An export is used once the compiler's module is loaded. A build has the environment as it is.
		for _, found := range s.programs {
			found.env = nil
		}
	}
	s.programs.identify(ctx, checker.Finder)
	return nil
}

// wordsOf reads a value such as that of CC. One that cannot be split is taken for a path.
func wordsOf(value string) []string {
	words, err := compiler.SplitVariable(value)
	if err != nil {
		return []string{value}
	}
	return words
}

// examine looks at each real compiler once, and returns the programs that it could not.
// One that is merely on PATH may be broken without stopping a build that does not use it.
func (s *Setup) examine(ctx context.Context, checker *check.Checker, selection Selection) ([]string, error) {
	entries := selection.worthChecking()
	unchecked := []string{}
	firstOf := map[string]*program{}
	for _, found := range s.programs.sorted() {
		if found.err == nil {
			identity := found.compiler.Identity()
			if firstOf[identity] == nil {
				firstOf[identity] = found
				found.need, found.err = s.addNeed(ctx, checker, selection, found.compiler, entries)
			}
			found.need = firstOf[identity].need
			found.err = firstOf[identity].err
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case found.err == nil:
			found.need.expected = found.need.expected || found.named || found.expected || s.command == nil
		case found.named && !errors.Is(found.err, compiler.ErrUnknown):
			return nil, found.err
		default:
			unchecked = append(unchecked, found.path)
			delete(s.programs, found.path)
		}
	}
	// An export may name a compiler by its own drivers, whatever led to it.
	for _, need := range s.Needs {
		for _, driver := range need.Compiler.Drivers {
			if found := s.programs.add(driver); found != nil && found.need == nil {
				found.compiler = need.Compiler
				found.arch = firstOf[need.Compiler.Identity()].arch
				found.need = need
			}
		}
	}
	return unchecked, nil
}

func (s *Setup) addNeed(
	ctx context.Context, checker *check.Checker, selection Selection, cc *compiler.Compiler, entries []*registry.Entry,
) (*Need, error) {
	need, err := selection.needOf(ctx, checker, cc, entries)
	if err == nil && cc.Family == registry.Clang {
		err = selection.addOtherTargets(ctx, checker, need, entries)
	}
	if err != nil {
		return nil, err
	}
	s.Needs = append(s.Needs, need)
	return need, nil
}

// requireRemedies refuses a request that no wrapper could meet.
func (s *Setup) requireRemedies(selection Selection) error {
	for _, entry := range selection.requested {
		isFixed := slices.ContainsFunc(s.Needs, func(need *Need) bool { return need.Fixed.Has(entry.ID) })
		if !HasFlags(entry) && !isFixed {
			err := fmt.Errorf("no flag avoids %s", entry.ID)
			return hint.With(err, "'fixup show "+string(entry.ID)+"' lists what does")
		}
	}
	return nil
}

// setVariables keeps a variable's launcher and flags, unless --for chose another compiler for it.
func (s *Setup) setVariables() {
	for variable, current := range s.inVariables {
		wanted := s.chosen[variable]
		switch {
		case wanted != nil && (current == nil || current.need != wanted.need):
			s.Variables[variable] = append([]string{cmp.Or(wanted.wrapper, wanted.path)}, wanted.args...)
		case current != nil && (current.wrapper != "" || wanted != nil):
			words := wordsOf(os.Getenv(variable))
			words[compiler.DriverIndex(words)] = cmp.Or(current.wrapper, current.path)
			s.Variables[variable] = words
		}
	}
}

// Value is a variable as a build reads it.
func (s *Setup) Value(variable string) string { return s.spell(s.Variables[variable]) }

// spell prefers a wrapper's bare name to a path that needs quotes, which configure scripts do not read.
func (s *Setup) spell(words []string) string {
	words = slices.Clone(words)
	for _, found := range s.programs {
		at := slices.Index(words, found.wrapper)
		if at >= 0 && found.onPath && shell.Quote(found.wrapper) != found.wrapper {
			words[at] = filepath.Base(found.wrapper)
		}
	}
	return shell.Join(words...)
}

// lookUp returns the program that a name or a path will lead to in the build, or nil.
func (s *Setup) lookUp(word string) *program {
	for _, found := range s.programs {
		if found.onPath && filepath.Base(found.path) == word {
			return found
		}
	}
	return s.programs[locate(word)]
}

func (s *Setup) isOnPath(word string) bool {
	found := s.lookUp(word)
	return found != nil && found.onPath && !strings.Contains(word, "/")
}

// WrapperOf returns the wrapper for a compiler's name or path, or "".
func (s *Setup) WrapperOf(word string) string {
	if found := s.lookUp(word); found != nil {
		return found.wrapper
	}
	return ""
}

// WrapperOfEachFolder returns one wrapper from each folder that Install has made. Whoever can run it can run the rest.
func (s *Setup) WrapperOfEachFolder() []string {
	byFolder := map[string]string{}
	for _, found := range s.programs.sorted() {
		if found.wrapper != "" {
			byFolder[filepath.Dir(found.wrapper)] = found.wrapper
		}
	}
	return slices.Sorted(maps.Values(byFolder))
}

// mention is a word of a build's command that names a compiler.
type mention struct {
	at int
	// prefix is what comes before the compiler in the word, such as "CC=".
	prefix  string
	command []string
}

func (m mention) compiler() string { return m.command[compiler.DriverIndex(m.command)] }

// compilersIn finds the program itself, and the value in CC=..., -DCMAKE_C_COMPILER=... or -ccbin ....
func compilersIn(command []string) []mention {
	var mentions []mention
	for i, word := range command {
		name, value, assigns := strings.Cut(word, "=")
		setting, _, _ := strings.Cut(name, ":")
		namesCompiler := slices.Contains(compiler.Variables(), name) || name == "-ccbin" ||
			compiler.Match("-D*_COMPILER", setting)
		isCalled := i == 0 || command[i-1] == "-ccbin" || compiler.IsLauncher(command[i-1])
		switch {
		case isCalled && compiler.IsDriver(word):
			mentions = append(mentions, mention{at: i, command: []string{word}})
		case assigns && namesCompiler && len(wordsOf(value)) > 0:
			mentions = append(mentions, mention{at: i, prefix: name + "=", command: wordsOf(value)})
		}
	}
	return mentions
}

// wrappedCommand returns the build's command with wrappers in place of the compilers that it names.
func (s *Setup) wrappedCommand() []string {
	command := slices.Clone(s.command)
	for _, mention := range compilersIn(command) {
		replacement := s.WrapperOf(mention.compiler())
		if replacement == "" {
			continue
		}
		if len(mention.command) > 1 {
			mention.command[compiler.DriverIndex(mention.command)] = replacement
			replacement = s.spell(mention.command)
		}
		command[mention.at] = mention.prefix + replacement
	}
	return command
}
