// Package fortran finds which modules a Fortran source defines, and which it uses.
package fortran

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
)

// maxLineBytes bounds a line of source. The standard allows 10,000 characters.
const maxLineBytes = 1 << 20

// Modules are names in lower case, each once. A submodule is named ANCESTOR@NAME, as its file is.
type Modules struct {
	Defined []string
	// Used are those that it needs from other sources.
	Used []string
}

// IsPreprocessed reports whether gfortran runs the preprocessor on a source.
func IsPreprocessed(source compiler.Source, flags compiler.Args) bool {
	ending := filepath.Ext(source.Path)
	byName := ending != strings.ToLower(ending) || ending == ".fpp" || strings.HasSuffix(source.Forced, "-cpp-input")
	return (byName || flags.Matches("-cpp")) && !flags.Matches("-nocpp") && !flags.On("-fpreprocessed")
}

// IsFixedForm reports whether gfortran reads a source by its columns.
func IsFixedForm(source compiler.Source, flags compiler.Args) bool {
	for _, arg := range slices.Backward(flags) {
		if arg.Name == "-ffixed-form" || arg.Name == "-ffree-form" {
			return arg.Name == "-ffixed-form"
		}
	}
	ending := strings.ToLower(filepath.Ext(source.Path))
	return strings.HasPrefix(source.Forced, "f77") || slices.Contains([]string{".f", ".for", ".ftn", ".fpp"}, ending)
}

// Scan reads a source that needs no preprocessing, and the files that its INCLUDE lines name.
func Scan(path string, isFixedForm bool, includeDirs []string) (Modules, error) {
	s := scanner{isFixedForm: isFixedForm, includeDirs: includeDirs, seen: map[string]bool{}}
	err := s.scanFile(path)
	defined := lists.Distinct(s.Defined)
	used := slices.DeleteFunc(lists.Distinct(s.Used), func(name string) bool {
		_, isOwn := slices.BinarySearch(defined, name)
		return isOwn
	})
	return Modules{Defined: defined, Used: used}, err
}

type scanner struct {
	Modules
	isFixedForm bool
	includeDirs []string
	seen        map[string]bool
}

func (s *scanner) scanFile(path string) error {
	if s.seen[path] {
		return nil
	}
	s.seen[path] = true
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.scan(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *scanner) scan(text io.Reader) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	for line := range s.joinedLines(lines) {
		if path, ok := s.included(line); ok {
			if err := s.scanFile(path); err != nil {
				return err
			}
		}
		for statement := range strings.SplitSeq(line, ";") {
			s.read(statement)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("reading lines of up to %d MiB: %w", maxLineBytes>>20, err)
	}
	return nil
}

// joinedLines yields each line with its continuations, and without comments.
func (s *scanner) joinedLines(lines *bufio.Scanner) iter.Seq[string] {
	return func(yield func(string) bool) {
		var joined strings.Builder
		isOpen := false
		for lines.Scan() {
			text, continues := s.code(strings.TrimPrefix(lines.Text(), "\uFEFF"))
			if strings.TrimSpace(text) == "" {
				continue
			}
			if !isOpen && !continues {
				if !yield(joined.String()) {
					return
				}
				joined.Reset()
			}
			text, isOpen = strings.CutSuffix(strings.TrimRight(text, " \t"), "&")
			joined.WriteString(text)
		}
		yield(joined.String())
	}
}

// code returns what a line adds to a statement, and whether it marks itself as a continuation.
// A line that is a comment unless OpenMP is on counts as code.
func (s *scanner) code(line string) (text string, continues bool) {
	const textColumn = len("12345&")
	if rest, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), "!$ "); ok {
		return withoutComment(rest), false
	}
	if !s.isFixedForm {
		return strings.CutPrefix(strings.TrimLeft(withoutComment(line), " \t"), "&")
	}
	if len(line) > 1 && line[1] == '$' && strings.ContainsRune("cC*", rune(line[0])) {
		line = "  " + line[2:]
	}
	if line == "" || strings.ContainsRune("cC*!#", rune(line[0])) {
		return "", false
	}
	if label, rest, ok := strings.Cut(line, "\t"); ok && len(label) < textColumn {
		text = strings.TrimLeft(rest, "123456789")
		return withoutComment(text), text != rest
	}
	if len(line) <= textColumn || strings.Contains(line[:textColumn-1], "!") {
		return "", false
	}
	mark := line[textColumn-1]
	return withoutComment(line[textColumn:]), mark != ' ' && mark != '0'
}

// withoutComment also cuts at a "!" in a string, which no statement about modules has.
func withoutComment(line string) string {
	text, _, _ := strings.Cut(line, "!")
	return text
}

// included returns the file that an INCLUDE line names. One that is not found is the compiler's own, or its error.
func (s *scanner) included(line string) (path string, ok bool) {
	const keyword = "include"
	line = strings.TrimSpace(line)
	if len(line) < len(keyword) || !strings.EqualFold(line[:len(keyword)], keyword) {
		return "", false
	}
	name := strings.Trim(line[len(keyword):], " \t'\"")
	for _, dir := range s.includeDirs {
		if path := dirs.Under(dir, name); dirs.Exists(path) && !dirs.IsDir(path) {
			return path, true
		}
	}
	return "", false
}

// read takes in one statement.
func (s *scanner) read(statement string) {
	words := strings.Fields(strings.ToLower(statement))
	// Blanks mean nothing in fixed form, and few are needed in free form.
	text := strings.Join(words, "")
	switch {
	case strings.HasPrefix(text, "use"):
		s.readUse(text[len("use"):])
	case strings.HasPrefix(text, "submodule("):
		parent, name, _ := strings.Cut(text[len("submodule("):], ")")
		ancestor, _, _ := strings.Cut(parent, ":")
		s.Used = append(s.Used, ancestor, strings.Replace(parent, ":", "@", 1))
		s.Defined = append(s.Defined, ancestor+"@"+name)
	case strings.HasPrefix(text, "module") && len(words) <= 2 && isName(text):
		// More words make it "module procedure" or its like.
		s.Defined = append(s.Defined, text[len("module"):])
	}
}

func (s *scanner) readUse(rest string) {
	if nature, name, ok := strings.Cut(rest, "::"); ok {
		if nature == ",intrinsic" {
			return
		}
		rest = name
	}
	if name, _, _ := strings.Cut(rest, ","); isName(name) {
		s.Used = append(s.Used, name)
	}
}

func isName(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_$") == ""
}
