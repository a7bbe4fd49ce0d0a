package patch

import (
	"bytes"
	"slices"
	"strings"

	"fixup/internal/sys/lists"
)

const (
	contextStart = "********"
	badRanges    = "the lines of this hunk do not fit its ranges"
)

// markedLine is a line of a context or normal diff.
type markedLine struct {
	mark    byte
	text    []byte
	unended bool
}

// markedLines takes up to limit lines that start with one of the marks and a space.
func (s *scanner) markedLines(marks string, limit int) []markedLine {
	var lines []markedLine
	for len(lines) < limit && !s.done() {
		line := s.peek()
		if len(line) == 0 {
			line = []byte(" ")
		}
		if strings.IndexByte(marks, line[0]) < 0 || len(line) > 1 && line[1] != ' ' && line[1] != '\t' {
			break
		}
		s.take()
		unended := s.takeNoNewline()
		lines = append(lines, markedLine{line[0], line[min(2, len(line)):], unended})
	}
	return lines
}

func (s *scanner) addMarked(mark byte, line markedLine, last bool) {
	s.addUnified(mark, line.text)
	if line.unended && last {
		s.markNoNewline()
	}
}

// lineRange reads "7" or "7,9" as the first and last line.
func lineRange(text string) (extent, bool) {
	first, last, ok := numbers(text)
	if last < 0 {
		return extent{first, min(first, 1)}, ok
	}
	return extent{first, last - first + 1}, ok && last+1 >= first
}

// contextSide reads a range line and the lines under it, which are left out if none of them changes.
func (s *scanner) contextSide(prefix, marks string) (extent, []markedLine, bool) {
	text, found := bytes.CutPrefix(s.take(), []byte(prefix))
	side, ok := lineRange(strings.Trim(string(text), "*- \r"))
	start := s.cursor
	lines := s.markedLines(marks, side.count)
	if !slices.ContainsFunc(lines, func(l markedLine) bool { return l.mark != ' ' || len(l.text) > 0 }) {
		s.cursor, lines = start, nil
	}
	return side, lines, found && ok && (lines == nil || len(lines) == side.count)
}

func (s *scanner) atContextHunk() bool {
	return starts(s.peek(), contextStart) && starts(s.second(), "*** ")
}

func (s *scanner) contextHunk() error {
	first := s.number
	heading := bytes.TrimLeft(s.take(), "*")
	oldExtent, before, oldOK := s.contextSide("*** ", " -!")
	newExtent, after, newOK := s.contextSide("--- ", " +!")
	unchanged := func(lines []markedLine) []markedLine {
		return lists.Without(lines, func(l markedLine) bool { return l.mark != ' ' })
	}
	halfChanged := (before == nil || after == nil) &&
		slices.ContainsFunc(slices.Concat(before, after), func(l markedLine) bool { return l.mark == '!' })
	if before == nil {
		before = unchanged(after)
	} else if after == nil {
		after = unchanged(before)
	}
	fits := func(side extent, lines []markedLine) bool {
		return len(lines) == side.count || len(lines) == 0 && side.count == 1
	}
	counted := oldOK && newOK && fits(oldExtent, before) && fits(newExtent, after)
	goesOn := starts(s.peek(), "+ ") || starts(s.peek(), "! ")
	if !counted || halfChanged || goesOn || len(unchanged(before)) != len(unchanged(after)) {
		return s.damaged(first, badRanges)
	}
	s.beginUnified(extent{oldExtent.start, len(before)}, extent{newExtent.start, len(after)}, string(heading))
	s.interleave(before, after)
	return nil
}

// interleave writes two sides that have the same number of unchanged lines as one unified body.
func (s *scanner) interleave(before, after []markedLine) {
	for len(before)+len(after) > 0 {
		switch {
		case len(before) > 0 && before[0].mark != ' ':
			s.addMarked('-', before[0], len(before) == 1)
			before = before[1:]
		case after[0].mark != ' ':
			s.addMarked('+', after[0], len(before)+len(after) == 1)
			after = after[1:]
		default:
			s.addMarked(' ', before[0], len(before)+len(after) == 2)
			before, after = before[1:], after[1:]
		}
	}
}

// normalCommand reads a line such as "4,5c4".
func normalCommand(line []byte) (before, after extent, ok bool) {
	at := bytes.IndexAny(line, "acd")
	if at < 1 || line[0] < '0' || line[0] > '9' {
		return extent{}, extent{}, false
	}
	before, oldOK := lineRange(string(line[:at]))
	after, newOK := lineRange(strings.TrimSpace(string(line[at+1:])))
	switch line[at] {
	case 'a':
		before.count = 0
	case 'd':
		after.count = 0
	}
	return before, after, oldOK && newOK
}

func (s *scanner) atNormalHunk() bool {
	_, _, ok := normalCommand(s.peek())
	return ok && (starts(s.second(), "<") || starts(s.second(), ">"))
}

func (s *scanner) normalHunk() error {
	first := s.number
	oldExtent, newExtent, _ := normalCommand(s.take())
	before := s.markedLines("<", oldExtent.count+1)
	if oldExtent.count > 0 && newExtent.count > 0 && starts(s.peek(), "---") {
		s.take()
	}
	after := s.markedLines(">", newExtent.count+1)
	if len(before) != oldExtent.count || len(after) != newExtent.count {
		return s.damaged(first, badRanges)
	}
	s.beginUnified(oldExtent, newExtent, "")
	s.interleave(before, after)
	return nil
}
