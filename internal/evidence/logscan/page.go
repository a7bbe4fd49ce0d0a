package logscan

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"fixup/internal/sys/ansi"
	"fixup/internal/sys/lazy"
)

const (
	// reach is the most of a line that is read on each side of a place.
	reach = 16 << 10
	// longestPrefix is the most that a log tool puts before a line.
	longestPrefix = 96
	escape        = 0x1b
)

// page is a stretch of a log. Failures are looked for in data[from:to]; the rest is their context.
type page struct {
	data     []byte
	from, to int
	// offset is where data starts in the log.
	offset int64
	cursor lineCursor
	// These keep a run of failures linear, though each looks at the lines round it.
	lines    memo[span, line]
	passages memo[patternAt, *passage]
	failures memo[span, Failure]
}

// lineCursor is a place in a page whose line number is known.
type lineCursor struct {
	at, linesBefore int
}

// memo remembers recent results. The search moves forwards, so it can forget everything now and then.
type memo[Key comparable, Value any] map[Key]Value

const memoSize = 1024

func (m *memo[Key, Value]) get(key Key, compute func() Value) Value {
	if value, known := (*m)[key]; known {
		return value
	}
	value := compute()
	if *m == nil || len(*m) >= memoSize {
		*m = memo[Key, Value]{}
	}
	(*m)[key] = value
	return value
}

// span is a part of a page's data.
type span struct {
	start, end int
}

// line is a line of a page, or a part of a very long one.
type line struct {
	span
	// shown is without colour codes and prefixes; text is that in translation.
	shown, text string
	width       int
	// numbered marks a line that Spack says is a new one.
	numbered bool
}

const clock = `\d\d:\d\d:\d\d(?:[.,]\d+)?`

var (
	prefixes = lazy.Regexp(`^\x{feff}?(?:(?:` +
		`(?:[^\t]*\t[^\t]*\t)?\[?\d{4}[-/]\d\d[-/]\d\d[T ]` + clock + // CI services
		`(?:Z|[+-][\d:]{4,5})?\]?(?: (?:INFO|WARN|\d\d[OE]))?` +
		`|\[?` + clock + `\]?` +
		`|\[ *\d+s\]` + // Open Build Service
		`|#\d+ \d+\.\d+` + // Docker
		`|== [\d-]{10} ` + clock + ` \S+ \w+` + // EasyBuild
		`| {0,3}\|` + // BitBake, with less indent than quoted source has
		`|[\w.+-]*>` + // newer Spack, Nix and quoted mail
		`)(?: |$))*(?P<number> +(?:>> +)?\d+(?:  |$))?\s*`)
	// sourceQuote is the margin in which compilers show the source.
	sourceQuote = lazy.Regexp(`^\d* *\|( |$)`)
)

// lineLength is where data's first line ends.
func lineLength(data []byte) int {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end
	}
	return len(data)
}

// bounds returns the line that holds data[at]. A line owns the line feed at its end.
func (p *page) bounds(at int) (start, end int) {
	floor := max(at-reach, 0)
	start = floor + bytes.LastIndexByte(p.data[floor:at], '\n') + 1
	end = at + lineLength(p.data[at:min(at+reach, len(p.data))])
	return start, end
}

func (p *page) lineAt(at int) line {
	start, end := p.bounds(at)
	return p.lines.get(span{start, end}, func() line { return p.clean(span{start, end}) })
}

func (p *page) clean(at span) line {
	raw := bytes.TrimRight(ansi.Strip(p.data[at.start:at.end]), " \t\r")
	prefix := prefixes().FindSubmatchIndex(raw[:min(len(raw), 2*longestPrefix)])
	shown := string(raw[prefix[1]:])
	return line{
		span:     at,
		shown:    shown,
		text:     translator().Replace(shown),
		width:    utf8.RuneCount(raw),
		numbered: prefix[2] >= 0,
	}
}

type direction int

const (
	backwards direction = iota
	forwards
)

// walk yields at most limit lines in a direction, the nearest first.
func (p *page) walk(from line, way direction, limit int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for range limit {
			at := from.start - 1
			if way == forwards {
				at = from.end + 1
			}
			if at < 0 || at >= len(p.data) {
				return
			}
			from = p.lineAt(at)
			if !yield(from) {
				return
			}
		}
	}
}

// copyOfEnd is a page of at most that many of this one's last bytes. It keeps their line numbers.
func (p *page) copyOfEnd(size int) *page {
	start := max(p.to-size, 0)
	return &page{
		data:   bytes.Clone(p.data[start:p.to]),
		to:     p.to - start,
		offset: p.offset + int64(start),
		cursor: lineCursor{linesBefore: p.number(start) - 1},
	}
}

// number returns the number of the line that holds data[at].
func (p *page) number(at int) int {
	if at >= p.cursor.at {
		p.cursor.linesBefore += bytes.Count(p.data[p.cursor.at:at], []byte{'\n'})
	} else {
		p.cursor.linesBefore -= bytes.Count(p.data[at:p.cursor.at], []byte{'\n'})
	}
	p.cursor.at = at
	return p.cursor.linesBefore + 1
}

// joined puts nothing between the lines: patterns take a lost space, but not one inside a word.
func joined(lines []line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.text)
	}
	return text.String()
}
