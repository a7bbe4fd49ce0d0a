package problem

import (
	"slices"
	"strings"
	"sync"

	"fixup/internal/sys/lazy"
)

// Text is a sentence with fields in braces, which catalogue/README.md describes.
type Text string

const (
	// maxOwnCures does not count those that problems share.
	maxOwnCures = 3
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
	if name, isShared := strings.CutPrefix(field, "@"); isShared {
		return v.sharedCure(name)
	}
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

var sharedCures = sync.OnceValue(func() map[string][]Text {
	var cures map[string][]Text
	decode("shared", &cures)
	return cures
})

func (v Values) sharedCure(name string) (text string, found bool) {
	for _, form := range sharedCures()[name] {
		if text, applies := form.Fill(v); applies {
			return text, true
		}
	}
	return "", false
}

// meet reports whether a name has a value or, after "=", that value. A "!" before the name asks for the opposite.
func (v Values) meet(test string) bool {
	test, negated := strings.CutPrefix(test, "!")
	if name, value, compares := strings.Cut(test, "="); compares {
		return (v[name] == value) != negated
	}
	return (v[test] != "") != negated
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

// Advice is what a failure means, and its cures with the likeliest first.
type Advice struct {
	Says  string
	Cures []string
}

// Advice has the first three of the entry's own cures that apply, and all the shared ones that it asks for.
func (e *Entry) Advice(values Values) Advice {
	var advice Advice
	advice.Says, _ = e.Says.Fill(values) // a test shows that each sign gives what this needs
	own := 0
	for _, next := range e.Next {
		cure, applies := next.Fill(values)
		if !applies || slices.Contains(advice.Cures, cure) {
			continue
		}
		isShared := strings.Contains(string(next), "{@")
		if !isShared {
			own++
		}
		if isShared || own <= maxOwnCures {
			advice.Cures = append(advice.Cures, cure)
		}
	}
	return advice
}
