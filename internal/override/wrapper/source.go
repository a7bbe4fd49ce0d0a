package wrapper

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fixup/internal/compiler"
	"fixup/internal/evidence/probe"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lazy"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// source is the file that a compiler proper is about to compile. It is read only when there is a question about it.
type source struct {
	call
	// program is the installed compiler proper.
	program string
	install *Hook
	// text is the preprocessed source, less the compiler's own headers.
	text   func() ([]byte, error)
	macros func() (compiler.Macros, error)
}

func newSource(c call, program string, install *Hook) *source {
	s := &source{call: c, program: program, install: install}
	s.text = sync.OnceValues(s.preprocess)
	s.macros = sync.OnceValues(s.predefinedMacros)
	return s
}

func (s *source) isFortran() bool { return s.Sources[0].Language == registry.Fortran }

// mayUse reports whether the file's code could use an instruction set. When in doubt, it could.
func (s *source) mayUse(set registry.Trigger) bool {
	macros, err := s.macros()
	if err != nil || (probe.Settings{Macros: macros}).Meet(registry.Trigger{Macros: set.Macros}) {
		return true
	}
	if s.isFortran() {
		// OpenMP's "declare simd" makes a clone for each instruction set, and may be in a file that Fortran includes.
		return s.Args.On("-fopenmp") || s.Args.On("-fopenmp-simd")
	}
	text, err := s.text()
	if err != nil {
		return true
	}
	found, err := regexp.Match(set.Source, text)
	return found || err != nil
}

// undoes reports whether a pragma, an attribute or a directive in the file turns one of the flags off again.
func (s *source) undoes(flags []string) bool {
	if s.isFortran() {
		stopsVectors := slices.Contains(flags, "-fno-tree-loop-vectorize")
		return stopsVectors && s.forcesVectors(s.Sources[0].Path, map[string]bool{})
	}
	for _, flag := range compiler.Parse(registry.GCC, flags).Args.Only(compiler.CodeGen) {
		// A source that cannot be preprocessed will not compile either.
		if text, _ := s.text(); undoneIn(text, flag.String(), s.install.Version) {
			return true
		}
	}
	return false
}

// fortranDirective finds !GCC$ VECTOR, and the name of each included file.
var fortranDirective = lazy.Regexp(`(?im)^[ \t]*(?:[!c*]gcc\$[ \t]*vector|#?[ \t]*include[ \t]*["'<]([^"'>]+))`)

// forcesVectors reports whether a Fortran file, or one that it includes, has a loop that is vectorised under any flags.
func (s *source) forcesVectors(path string, seen map[string]bool) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || seen[path] {
		return false
	}
	seen[path] = true
	text, _ := os.ReadFile(path) // the compiler reports a file that it cannot read
	folders := []string{filepath.Dir(path)}
	for _, arg := range s.Args.Only(compiler.Include) {
		folders = append(folders, arg.Value)
	}
	for _, match := range fortranDirective().FindAllSubmatch(text, -1) {
		included := string(match[1])
		forcesIn := func(folder string) bool { return s.forcesVectors(dirs.Under(folder, included), seen) }
		if included == "" || slices.ContainsFunc(folders, forcesIn) {
			return true
		}
	}
	return false
}

// undoneIn reports whether preprocessed text undoes a flag such as -fno-if-conversion or -mno-avx512f.
func undoneIn(text []byte, flag string, release registry.Version) bool {
	// A directive spells the flag without its -f or -m.
	kept := flag[len("-f"):]
	opposite, negative := strings.CutPrefix(kept, "no-")
	if !negative {
		opposite = "no-" + kept
	}
	isMachine := strings.HasPrefix(flag, "-m")
	name := "optimize"
	if isMachine {
		name = "target"
	}
	for _, options := range directives(text, name) {
		switch {
		case slices.Contains(options, opposite):
			return true
		case slices.Contains(options, kept):
		case isMachine:
			// Another instruction set may imply this one.
			return true
		case release.Compare(registry.Version{12}) < 0 && !slices.Equal(options, []string{"O0"}):
			// Before GCC 12, such a directive started afresh from the -O level.
			return true
		}
	}
	return false
}

// directives returns the options in each '#pragma GCC NAME' and each attribute NAME(...), without any leading -f.
func directives(text []byte, name string) [][]string {
	// The name comes first so that the search is quick: the text can be megabytes.
	pattern := regexp.MustCompile(name + `(?:__)?\s*(\(\s*["\d][^)]*|["\d].*)`)
	isSeparator := func(r rune) bool { return strings.ContainsRune("(\", \t\r\n", r) }
	var all [][]string
	for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
		if !startsDirective(text[:match[0]]) {
			continue
		}
		options := strings.FieldsFunc(string(text[match[2]:match[3]]), isSeparator)
		for i, option := range options {
			options[i] = strings.TrimLeft(strings.TrimPrefix(option, "-f"), "-")
			if option == "0" {
				options[i] = "O0"
			}
		}
		all = append(all, options)
	}
	return all
}

// startsDirective tells a pragma or an attribute from a function of the same name, by the text before it.
func startsDirective(before []byte) bool {
	const reach = 1000
	before = before[max(0, len(before)-reach):]
	statement := before[bytes.LastIndexAny(before, ";{}")+1:]
	for _, start := range []string{"#pragma", "__attribute", "[["} {
		if bytes.Contains(statement, []byte(start)) {
			return true
		}
	}
	return false
}

func (s *source) preprocess() ([]byte, error) {
	if s.readsStdin() || s.readsPipe() {
		return nil, errors.New("the source can be read only once")
	}
	args := withoutDependencies(s.Args).Without(compiler.Output, compiler.Report).Filter(func(arg compiler.Arg) bool {
		if arg.Role == compiler.Input {
			return arg.Value == s.Sources[0].Path // a second would be taken for the output
		}
		return arg.Name != "--output-pch" && arg.Name != "-P"
	})
	words, err := s.spell(compiler.Line{Args: args})
	if err != nil {
		return nil, err
	}
	text, err := ask(s.program, append([]string{"-E", "-w"}, words...))
	if err != nil {
		return nil, err
	}
	// The compiler's own headers turn on every instruction set, but only for functions that others must call.
	lib := s.install.LibDir
	own := filepath.Join(filepath.Base(filepath.Dir(lib)), filepath.Base(lib), "include")
	return withoutHeaders(text, own), nil
}

// withoutHeaders drops from preprocessed text its line markers, and what came from any folder whose path ends in dir.
func withoutHeaders(text []byte, dir string) []byte {
	kept := text[:0]
	dropping := false
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, []byte("# ")) {
			if !dropping {
				kept = append(kept, line...)
			}
			continue
		}
		_, path, _ := bytes.Cut(line, []byte(`"`))
		path, _, _ = bytes.Cut(path, []byte(`"`))
		dropping = strings.HasSuffix(filepath.Dir(string(path)), "/"+dir)
	}
	return kept
}

// predefinedMacros asks cc1, since f951 does not define those of instruction sets.
func (s *source) predefinedMacros() (compiler.Macros, error) {
	machine := s.Args.Filter(func(arg compiler.Arg) bool { return strings.HasPrefix(arg.Name, "-m") })
	// A pragma can turn optimisation on.
	args := append(machine.Words(), "-O2", "-E", "-dM", "-quiet", "-nostdinc", os.DevNull)
	text, err := ask(filepath.Join(filepath.Dir(s.program), "cc1"), args)
	return compiler.ReadMacros(string(text)), err
}

// ask returns what a program prints, however long that is.
func ask(program string, args []string) ([]byte, error) {
	var output bytes.Buffer
	result, err := proc.Capture(context.Background(), proc.Command{
		Path:   program,
		Args:   args,
		Stdout: &output,
		Hidden: compiler.DependencyVariables(),
	})
	if err == nil && !result.OK() {
		err = errors.New(result.ErrorLine())
	}
	return output.Bytes(), err
}
