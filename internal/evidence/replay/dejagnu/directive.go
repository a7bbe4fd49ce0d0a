// Package dejagnu reads a test of GCC's as DejaGnu would: the directives in its comments, their target
// selectors, and the options that its folder gives it. It turns them into jobs, and runs nothing.
//
// It is no Tcl interpreter. A test that needs more than it knows gives an error, never a guess.
package dejagnu

import (
	"errors"
	"fmt"
	"strings"

	"fixup/internal/sys/lazy"
)

// MaxDirectives is the most that one file may have.
const MaxDirectives = 5000

// maxOptionBytes is the limit for all the options in one file, which must fit on a command line.
const maxOptionBytes = 64 << 10

// directive is one { dg-name argument... } in a test's comments.
type directive struct {
	name string
	args []string
}

// arg returns an argument, or "" if it was left out.
func (d directive) arg(i int) string {
	if i >= len(d.args) {
		return ""
	}
	return d.args[i]
}

// DejaGnu takes one directive from a line, up to the last closing brace.
var directivePattern = lazy.Regexp(`\{[ \t]+(dg-[-a-z]+)[ \t]+(.*)[ \t]\}`)

func readDirectives(text string) ([]directive, error) {
	var directives []directive
	optionBytes := 0
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "dg-") {
			continue
		}
		match := directivePattern().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if len(directives) >= MaxDirectives {
			return nil, fmt.Errorf("the test has more than %d directives", MaxDirectives)
		}
		if strings.HasSuffix(match[1], "-options") {
			optionBytes += len(match[2])
		}
		if optionBytes > maxOptionBytes {
			return nil, fmt.Errorf("the test has more than %d KB of options", maxOptionBytes>>10)
		}
		if match[1] == "dg-final" { // it holds Tcl code, which is not followed
			directives = append(directives, directive{name: match[1], args: []string{match[2]}})
			continue
		}
		args, err := splitList(match[2])
		if err != nil {
			return nil, err
		}
		directives = append(directives, directive{name: match[1], args: args})
	}
	return directives, nil
}

var errUnbalanced = errors.New("a directive has unbalanced braces or quotes")

// splitList splits a Tcl list into its words. Braces keep their content as it is; elsewhere escapes are undone.
func splitList(text string) ([]string, error) {
	var words []string
	for {
		text = strings.TrimLeft(text, " \t")
		if text == "" {
			return words, nil
		}
		var word string
		ok := true
		switch text[0] {
		case '{':
			word, text, ok = cutBraced(text)
		case '"':
			word, text, ok = cutEscaped(text[1:], `"`)
		default:
			word, text, _ = cutEscaped(text, " \t")
		}
		if !ok {
			return nil, errUnbalanced
		}
		words = append(words, word)
	}
}

// cutBraced cuts the word that opens at text[0].
func cutBraced(text string) (word, rest string, ok bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return text[1:i], text[i+1:], true
		}
	}
	return "", "", false
}

// cutEscaped cuts text at the first of ends that no backslash protects.
func cutEscaped(text, ends string) (word, rest string, found bool) {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case strings.IndexByte(ends, text[i]) >= 0:
			return plain.String(), text[i+1:], true
		case text[i] == '\\' && i+1 < len(text):
			i++
			plain.WriteByte(unescape(text[i]))
		default:
			plain.WriteByte(text[i])
		}
	}
	return plain.String(), "", false
}

func unescape(letter byte) byte {
	if i := strings.IndexByte("nrt", letter); i >= 0 {
		return "\n\r\t"[i]
	}
	return letter
}
