// Package render turns results into text, JSON, SARIF, Markdown and HTML.
// It alone puts results in words and command lines, and nothing that it makes is read back.
// An error is the exception: it gets its words, and its hints, where it arises.
package render

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

// Style is a terminal attribute, as its SGR code.
type Style string

// The styles in use.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
)

// labelWidth is that of the column of labels beside a [Printer.Field].
const labelWidth = 9

// Printer writes text in which nothing that came from outside can act on the terminal.
// It buffers, and keeps the first write error for [Printer.Flush].
type Printer struct {
	out    *bufio.Writer
	colour bool
}

// NewPrinter uses colour only on a terminal, and never under NO_COLOR.
func NewPrinter(out io.Writer) *Printer {
	colour := IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Printer{out: bufio.NewWriter(out), colour: colour}
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Styled writes part of a line.
func (p *Printer) Styled(style Style, text string) {
	text = Defuse(text)
	if p.colour && style != Plain {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(text) // Flush reports it
}

// Line writes its parts and ends the line.
func (p *Printer) Line(parts ...string) {
	p.Styled(Plain, strings.Join(parts, ""))
	_ = p.out.WriteByte('\n') // Flush reports it
}

func (p *Printer) heading(style Style, text string) {
	p.Styled(style, text)
	p.Line()
}

// Field prints text in a column beside its label, and nothing if there is no text.
func (p *Printer) Field(label, text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	for line := range strings.SplitSeq(text, "\n") {
		p.Styled(Dim, fmt.Sprintf("  %-*s ", labelWidth, label))
		p.Line(line)
		label = ""
	}
}

// Detail adds "label: text" under a Field, and nothing if there is no text.
func (p *Printer) Detail(label, text string) {
	if text != "" {
		p.Line(strings.Repeat(" ", labelWidth+5), label, ": ", text)
	}
}

// labelled writes text after a label, with its later lines lined up under the first.
func (p *Printer) labelled(style Style, label, text string) {
	p.Styled(style, label)
	indent := " "
	for line := range strings.SplitSeq(text, "\n") {
		p.Line(indent, line)
		indent = strings.Repeat(" ", len(label)+1)
	}
}

// Flush writes out what is buffered, and returns the first write error.
func (p *Printer) Flush() error { return p.out.Flush() }

// Error writes an "error:" line that says what happened, then "hint:" lines that say what to do.
func Error(out io.Writer, err error) {
	p := NewPrinter(out)
	p.labelled(Red, "error:", err.Error())
	for _, advice := range slices.Compact(hint.Of(err)) {
		p.labelled(Bold, "hint:", advice)
	}
	_ = p.Flush() // there is nowhere left to report it
}

// warn writes one line that is no part of a command's result.
func warn(out io.Writer, label, text string) {
	p := NewPrinter(out)
	p.labelled(Yellow, label, text)
	_ = p.Flush() // there is nowhere left to report it
}

// Defuse spells out control codes, line breaks and direction overrides, so that they stay text.
func Defuse(text string) string {
	if !strings.ContainsFunc(text, isControl) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var safe strings.Builder
	for _, r := range text {
		switch {
		case !isControl(r):
			safe.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

func isControl(r rune) bool {
	return r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Count gives "1 file" or "2 files".
func Count(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", n, plural)
}

// megabytes gives a size on disk.
func megabytes(size int64) string { return fmt.Sprintf("%.1f MB", float64(size)/1e6) }

// joinNonEmpty joins the parts that are not empty.
func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(lists.Without(parts, func(part string) bool { return part == "" }), separator)
}

// commas lists words or releases.
func commas[Item any](items []Item) string {
	return strings.Join(lists.Map(items, func(item Item) string { return fmt.Sprint(item) }), ", ")
}

// firstFew lists up to most names, and counts the rest.
func firstFew(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", commas(names[:most]), len(names)-most)
	}
	return commas(names)
}
