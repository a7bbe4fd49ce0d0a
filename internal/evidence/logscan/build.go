package logscan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/ansi"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lazy"
	"fixup/internal/sys/shell"
)

// Builder is a program that runs compiles.
type Builder string

// The builders.
const (
	Make      Builder = "make"
	Ninja     Builder = "ninja"
	Spack     Builder = "spack"
	EasyBuild Builder = "easybuild"
	// Pip runs the others in a folder that it then removes.
	Pip Builder = "pip"
)

// Build is what the two ends of a log show of the build as a whole. Each field is empty if they do not.
type Build struct {
	// Builder is the outermost one.
	Builder Builder
	// Dir is the folder that make or Ninja was told to enter.
	Dir string
	// Compiler is the first that CMake checked. It is the log's word: never run it.
	Compiler string
}

// endSize is how much of each end of a log is read for its Build.
const endSize = 16 << 10

var (
	builderSigns = []struct {
		builder Builder
		signs   []string
	}{
		{EasyBuild, []string{"== Temporary log file in case of crash", "== FAILED: Installation", "EasyBuild crashed"}},
		{Spack, []string{"==> Error: ProcessError", "spack-stage", "spack-build-out.txt"}},
		{Pip, []string{"subprocess-exited-with-error", "Failed building wheel", "legacy-install-failure"}},
		{Ninja, []string{"ninja: build stopped", "ninja: Entering directory"}},
		{Make, []string{"make: *** ", "]: *** "}},
	}
	topFolder       = lazy.Regexp("(?:ninja|make): (?:Entering|Leaving) directory [`'](.+)'")
	checkedCompiler = lazy.Regexp(`Check for working \w+ compiler: (/\S+)`)
)

func buildOf(head, tail []byte) Build {
	text := string(ansi.Strip(slices.Concat(head, []byte{'\n'}, tail)))
	var build Build
	for _, known := range builderSigns {
		if containsAny(text, known.signs...) {
			build.Builder = known.builder
			break
		}
	}
	if found := topFolder().FindStringSubmatch(text); found != nil {
		build.Dir = found[1]
	}
	if found := checkedCompiler().FindStringSubmatch(text); found != nil {
		build.Compiler = found[1]
	}
	return build
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Step is what a log shows of one failed compile. Each field is empty if it does not show it.
type Step struct {
	// Source is the file that was being compiled, and Target what make or Ninja wanted from it.
	Source, Target string
	// Command is the compiler's call. It is the log's word: never run it.
	Command []string
	// Dir is the folder of that call, if it is not the build's own.
	Dir string
}

const (
	sourceEnding = `\.(?:c|cc|cpp|cxx|c\+\+|C|cu|ii?|[fF](?:or|pp|77|90|95|03|08)?)`
	// commandTries is how many earlier mentions of a file are looked at for its compile.
	commandTries = 50
)

var (
	sourcePlace = lazy.Regexp(`^(?:In file included from |from |inlined from .* at )?([^\s:]+` + sourceEnding + `)[:(]`)
	ninjaFailed = lazy.Regexp(`^FAILED: (?:\[code=\d+\] )?(\S+)`)
	makeFailed  = lazy.Regexp(`^(\S*make(?:\[\d+\])?): \*\*\* \[(?:.*: )?(.+)\] \S+ \d+`)
	// Automake has the shell look for a source in the build folder first.
	automakeSource = lazy.Regexp("`test -f '[^']*' \\|\\| echo '([^']*)'`")
)

// step describes the compile that printed a line.
func (p *page) step(at line) Step {
	var step Step
	// The nearest source may be one that another includes, or another job's.
	var sources []string
	for _, line := range slices.AppendSeq([]line{at}, p.walk(at, backwards, failureReach)) {
		if found := ninjaFailed().FindStringSubmatch(line.text); found != nil {
			step.Target = found[1]
			break
		}
		if found := sourcePlace().FindStringSubmatch(line.text); found != nil {
			sources = append(sources, found[1])
		}
		if makeFailed().MatchString(line.text) {
			break
		}
	}
	if step.Target == "" {
		step.Target, step.Dir = p.makeTarget(at, sources)
	}
	if len(sources) > 0 {
		step.Source = sources[max(slices.IndexFunc(sources, step.isMadeFrom), 0)]
	}
	command, dir := p.commandBefore(at, step)
	step.Command = command
	step.Dir = cmp.Or(dir, step.Dir)
	return step
}

// isMadeFrom goes by names: a.c makes a.o, a.c.o and lib_la-a.lo.
func (s Step) isMadeFrom(source string) bool {
	return strings.HasSuffix(dirs.Stem(dirs.Stem(s.Target)), dirs.Stem(source))
}

// makeTarget reads make's own report of a failure. Other jobs' may come first, so it goes by the sources' names.
func (p *page) makeTarget(at line, sources []string) (target, dir string) {
	var failed []Step
	var leaving []string
	for line := range p.walk(at, forwards, failureReach) {
		if found := makeFailed().FindStringSubmatch(line.text); found != nil {
			failed = append(failed, Step{Target: found[2]})
			leaving = append(leaving, found[1]+": Leaving directory ")
		}
		for i := range failed {
			if quoted, left := strings.CutPrefix(line.text, leaving[i]); left && failed[i].Dir == "" {
				failed[i].Dir = strings.Trim(quoted, "`'")
			}
		}
	}
	for _, source := range sources {
		if i := slices.IndexFunc(failed, func(step Step) bool { return step.isMadeFrom(source) }); i >= 0 {
			return failed[i].Target, failed[i].Dir
		}
	}
	if len(failed) == 0 {
		return "", ""
	}
	return failed[0].Target, failed[0].Dir
}

// commandBefore finds the latest call of a compiler that is the step's.
func (p *page) commandBefore(at line, step Step) (command []string, dir string) {
	name := []byte(dirs.Stem(cmp.Or(step.Source, step.Target, ".")))
	floor, end := max(at.start-margin, 0), at.start
	for try := 0; try < commandTries && len(name) > 0 && end > floor; try++ {
		mention := bytes.LastIndex(p.data[floor:end], name)
		if mention < 0 {
			break
		}
		candidate := p.lineAt(floor + mention)
		if command, dir := compileIn(candidate.shown); p.isWhole(candidate) && step.isMadeBy(command) {
			return command, dir
		}
		end = candidate.start
	}
	return nil, ""
}

// isWhole reports whether a line was not cut short by the limit on its length.
func (p *page) isWhole(at line) bool {
	return (at.start == 0 || p.data[at.start-1] == '\n') && at.end < len(p.data) && p.data[at.end] == '\n'
}

func (s Step) isMadeBy(command []string) bool {
	if command == nil {
		return false
	}
	line := compiler.Parse("", command[1:])
	if line.Output != "" && line.Output == s.Target {
		return true
	}
	// Libtool and CMake's makefiles give the output another path than make's target.
	sameOutput := s.Target == "" || line.Output == "" || dirs.Stem(line.Output) == dirs.Stem(s.Target)
	return sameOutput && slices.ContainsFunc(line.Sources, func(source compiler.Source) bool {
		return source.Path == s.Source || s.Source == "" && s.isMadeFrom(source.Path)
	})
}

// compileIn takes a compiler's call, and the folder of any cd before it, out of a line of shell.
func compileIn(text string) (command []string, dir string) {
	text = automakeSource().ReplaceAllString(strings.TrimSuffix(text, `\`), "$1")
	words, err := shell.Split(strings.ReplaceAll(text, "; ", " ; "))
	if err != nil {
		return nil, ""
	}
	start := slices.IndexFunc(words, compiler.IsDriver)
	// In "CC a.o", which silent makefiles print, there is no option.
	isOption := func(word string) bool { return strings.HasPrefix(word, "-") }
	if start < 0 || !slices.ContainsFunc(words[start:], isOption) {
		return nil, ""
	}
	if start > 2 && words[0] == "cd" {
		dir = words[1]
	}
	command = words[start:]
	isOperator := func(word string) bool { return strings.IndexAny(strings.TrimPrefix(word, "2"), "&|;<>") == 0 }
	if end := slices.IndexFunc(command, isOperator); end >= 0 {
		command = command[:end]
	}
	return command, dir
}
