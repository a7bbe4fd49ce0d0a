package problem

import (
	"strings"

	"fixup/internal/sys/lazy"
)

// Text is a sentence with fields in braces, which catalogue/README.md describes.
type Text string

const (
	maxCures = 3
	// longestValue keeps a C++ symbol from filling the screen.
	longestValue = 100
)

var field = lazy.Regexp(`\{[^{}]+\}`)

// Fill puts the values in the text. It reports whether the text applies, which it does not if a field lacks its value.
func (t Text) Fill(values Values) (text string, applies bool) {
	applies = true
	text = field().ReplaceAllStringFunc(string(t), func(field string) string {
		filled, found := values.fill(strings.Trim(field, "{}"))
		applies = applies && found
		return filled
	})
	return text, applies
}

func (v Values) fill(field string) (text string, found bool) {
	if test, isTest := strings.CutSuffix(field, "?"); isTest {
		return "", v.meet(test)
	}
	if test, text, isOptional := strings.Cut(field, ":"); isOptional {
		if !v.meet(test) {
			return "", true
		}
		return text, true
	}
	choices := strings.Split(field, "|")
	last := len(choices) - 1
	for _, name := range choices[:max(last, 1)] {
		if v[name] != "" {
			return shortened(v[name]), true
		}
	}
	return choices[last], last > 0
}

// meet reports whether a name has a value or, after "!", whether it has none.
func (v Values) meet(test string) bool {
	name, negated := strings.CutPrefix(test, "!")
	return (v[name] == "") == negated
}

func shortened(value string) string {
	if len(value) <= longestValue {
		return value
	}
	// The end of a path tells more than its start.
	if strings.Contains(value, "/") && !strings.Contains(value, " ") {
		return "..." + strings.ToValidUTF8(value[len(value)-longestValue:], "")
	}
	return strings.ToValidUTF8(value[:longestValue], "") + "..."
}

// Cures returns the first three of the entry's cures that apply.
func (e *Entry) Cures(values Values) []string {
	var cures []string
	for _, next := range e.Next {
		if cure, applies := next.Fill(values); applies && len(cures) < maxCures {
			cures = append(cures, cure)
		}
	}
	return cures
}
