// Package problem is the catalogue of the ways for a build to fail that are no known bug: the signs of each, and its
// usual cures. They are all data, which catalogue/README.md describes, and are read at first use.
package problem

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/BurntSushi/toml"

	"fixup/internal/sys/lazy"
	"fixup/internal/sys/parallel"
)

//go:embed catalogue/*.toml catalogue/*.tsv
var catalogue embed.FS

// files has the narrower subjects first.
func files() []string {
	return []string{
		"kernel", "cuda", "offload", "fortran-modules", "fortran",
		"tools", "headers", "binutils", crashes, "assembly", "options",
		"system", "lto", "link", "linker", "loading", "symbols",
		"compile", "standards", "names", "interfaces", "rejected",
		"cmake", "build", "configure",
	}
}

// Kind is a problem's name.
type Kind string

const (
	// StepFailed is a failure of which the log shows no cause that is known here.
	StepFailed Kind = "step-failed"
	// SourceError is code that one compiler rejects, and that another may accept.
	SourceError Kind = "source-error"
)

// Vagueness grows as a sign tells less. Its zero value is that of a case which takes its problem's.
type Vagueness int

const (
	// Cause is the vagueness of a sign that says why the build failed.
	Cause Vagueness = iota + 1
	toolsError
)

// UnmarshalText reads the key "tells".
func (v *Vagueness) UnmarshalText(text []byte) error {
	rank := slices.Index([]string{"cause", "error", "configure", "maybe", "failure"}, string(text))
	if rank < 0 {
		return fmt.Errorf("a sign cannot tell %q", text)
	}
	*v = Cause + Vagueness(rank)
	return nil
}

// Entry is a problem, or a narrower case of one.
type Entry struct {
	Kind      Kind
	Vagueness Vagueness `toml:"tells"`
	// Signs are regular expressions for one message.
	Signs []string
	Says  Text
	Next  []Text
	Cases []*Entry `toml:"case"`
	// If is what a case asks of the values.
	If conditions
}

// IsParticular reports whether the entry's signs give a cause, or a compiler's or a linker's own error.
func (e *Entry) IsParticular() bool { return e.Vagueness <= toolsError }

// conditions are by the name of the value that must meet each.
type conditions map[string]*condition

func (c conditions) hold(values Values) bool {
	for name, condition := range c {
		if !condition.regexp().MatchString(values[name]) {
			return false
		}
	}
	return true
}

// condition is a regular expression for a value. An empty one asks that there is a value.
type condition struct {
	regexp func() *regexp.Regexp
}

// UnmarshalText leaves the expression to be compiled at its first use.
func (c *condition) UnmarshalText(text []byte) error {
	c.regexp = lazy.Regexp(cmp.Or(string(text), "."))
	return nil
}

// Entries returns the problems, in the order in which to try them on a message.
var Entries = sync.OnceValue(func() []*Entry {
	names := files()
	inFile := make([][]*Entry, len(names))
	parallel.Each(len(names), parallel.Processors(), func(i int) { inFile[i] = entriesIn(names[i]) })
	entries := slices.Concat(inFile...)
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.Vagueness, b.Vagueness) })
	return entries
})

// readers has a function for each file, which reads it at the first call. A crash needs only its own.
var readers = sync.OnceValue(func() map[string]func() []*Entry {
	byName := map[string]func() []*Entry{}
	for _, name := range files() {
		byName[name] = sync.OnceValue(func() []*Entry { return readEntries(name) })
	}
	return byName
})

func entriesIn(name string) []*Entry { return readers()[name]() }

func readEntries(name string) []*Entry {
	var file struct{ Problem []*Entry }
	decode(name, &file)
	for _, entry := range file.Problem {
		for _, narrower := range entry.Cases {
			narrower.inherit(entry)
		}
	}
	return file.Problem
}

// decode panics at a mistake in a file: they are a part of the program, and any test shows one.
func decode[File any](name string, into *File) {
	keys, err := toml.DecodeFS(catalogue, "catalogue/"+name+".toml", into)
	if err != nil || len(keys.Undecoded()) > 0 {
		panic(fmt.Sprintf("%s.toml: error %v, unknown keys %v", name, err, keys.Undecoded()))
	}
}

func (e *Entry) inherit(parent *Entry) {
	e.Kind = cmp.Or(e.Kind, parent.Kind)
	e.Vagueness = cmp.Or(e.Vagueness, parent.Vagueness)
	e.Says = cmp.Or(e.Says, parent.Says)
	if e.Next == nil {
		e.Next = parent.Next
	}
}

// Narrowed returns the first of the entry's cases that the values meet, or else the entry itself.
func (e *Entry) Narrowed(values Values) *Entry {
	for _, narrower := range e.Cases {
		if narrower.If.hold(values) {
			return narrower
		}
	}
	return e
}
