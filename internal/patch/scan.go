package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"fixup/internal/sys/hint"
)

// DamagedError is a patch that cannot be read with certainty.
type DamagedError struct {
	Patch  string
	Line   int
	Reason string
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Patch, e.Line, e.Reason) }

// Parse reads unified, context, normal and git diffs, among any prose or mail, compressed or not.
// The name is for messages. A patch that cannot be read with certainty gives a [*DamagedError].
func Parse(name string, data []byte) (*Patch, error) {
	text, err := plainText(data)
	if err != nil {
		return nil, hint.With(fmt.Errorf("cannot read %s: %w", name, err), "get a fresh copy of the patch")
	}
	p := &Patch{Name: name, text: text, tag: 1}
	s := scanner{rest: text, number: 1, patch: p, unified: make([]byte, 0, len(text))}
	if err := s.scan(); err != nil {
		return nil, hint.With(err, "mend the patch at that line, or make it again with diff -u or git diff")
	}
	if p.Empty() {
		err = hint.With(fmt.Errorf("%s holds no changes that can be applied", name), p.Notes...)
		return nil, hint.With(err, "a patch is the output of diff -u, diff -c, git diff --binary or git format-patch")
	}
	return p, nil
}

// cursor walks the lines of a patch. A copy of it is a look ahead.
type cursor struct {
	rest []byte
	// number is that of the line which peek returns.
	number int
	// indent and crlf are what was done to the whole of the current diff, and peek undoes.
	indent int
	crlf   bool
}

func (c *cursor) done() bool { return len(c.rest) == 0 }

// raw returns the next line as it stands, without its newline.
func (c *cursor) raw() []byte {
	line, _, _ := bytes.Cut(c.rest, []byte("\n"))
	return line
}

func (c *cursor) peek() []byte { return c.restore(c.raw()) }

func (c *cursor) take() []byte {
	line := c.raw()
	c.rest = c.rest[min(len(line)+1, len(c.rest)):]
	c.number++
	return c.restore(line)
}

// second returns the line after the next.
func (c *cursor) second() []byte {
	ahead := *c
	ahead.take()
	return ahead.peek()
}

func (c *cursor) restore(line []byte) []byte {
	for i := 0; i < c.indent && len(line) > 0 && (line[0] == ' ' || line[0] == '\t'); i++ {
		line = line[1:]
	}
	if c.crlf {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return line
}

func starts(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

// scanner finds file headers and, by their counts, the ends of hunks, which go-diff then parses. All else is prose.
type scanner struct {
	cursor
	patch  *Patch
	header header
	// message counts mails. In the prose of one, an indented diff is a quotation.
	message   int
	inMessage bool
	// unified holds the hunks of the file in hand, rewritten in the one dialect that go-diff reads.
	unified []byte
}

// dialect is one way of writing hunks.
type dialect struct {
	// atHunk reports whether the next line starts one, and read adds that to the scanner's unified.
	atHunk func() bool
	read   func() error
}

func (s *scanner) damaged(line int, reason string) error {
	return &DamagedError{s.patch.Name, line, reason}
}

// offset is where the next line starts in the patch's text.
func (s *scanner) offset() int { return len(s.patch.text) - len(s.rest) }

func (s *scanner) scan() error {
	for !s.done() {
		if err := s.step(); err != nil {
			return err
		}
	}
	return s.finishSection(nil)
}

// step takes one line, or all the hunks of one file.
func (s *scanner) step() error {
	raw := s.raw()
	s.indent = len(raw) - len(bytes.TrimLeft(raw, " \t"))
	s.crlf = bytes.HasSuffix(raw, []byte("\r"))
	switch line := s.peek(); {
	case s.indent > 0 && s.inMessage:
		s.take()
		return nil
	case s.atUnifiedHunk():
		return s.hunks(dialect{s.atUnifiedHunk, s.unifiedHunk})
	case starts(line, "@@") && !starts(line, "@@@") && s.header.new.name != "":
		return s.damaged(s.number, badHunkHeader)
	case starts(line, "@@@ -"):
		return s.damaged(s.number, "this is the combined diff of a merge, which cannot be applied")
	case s.atContextHunk():
		return s.hunks(dialect{s.atContextHunk, s.contextHunk})
	case s.atNormalHunk():
		return s.hunks(dialect{s.atNormalHunk, s.normalHunk})
	case s.header.git && starts(line, "GIT binary patch"):
		return s.binaryHunks()
	}
	err := s.headerLine()
	s.take()
	return err
}

// hunks reads all the hunks of one file.
func (s *scanner) hunks(d dialect) error {
	if !s.header.named() {
		return s.damaged(s.number,
			"this hunk has no file header; a stray line or a wrong count may have cut it off from the hunk above")
	}
	s.crlf = s.crlf && s.header.crlf
	source := &s.header.source
	source.from = s.offset()
	source.plain = s.atUnifiedHunk() && s.indent == 0 && !s.header.crlf
	s.unified = s.unified[:0]
	var found []foundHunk
	for d.atHunk() {
		next := foundHunk{line: s.number, from: len(s.unified)}
		if err := d.read(); err != nil {
			return err
		}
		next.to = len(s.unified)
		found = append(found, next)
		s.skipComments(d)
	}
	source.to = s.offset()
	hunks, err := s.parseUnified(found)
	if err != nil {
		return err
	}
	if len(hunks) == 0 {
		s.header.newID = s.header.oldID
	}
	return s.finishSection(hunks)
}

// skipComments passes over # lines, as GNU patch does, if another hunk follows them.
func (s *scanner) skipComments(d dialect) {
	start := s.cursor
	for starts(s.peek(), "#") {
		s.take()
	}
	if !d.atHunk() {
		s.cursor = start
	}
}

// headerLine notes what the next line says about the file to come, if anything.
func (s *scanner) headerLine() error {
	line := strings.TrimSpace(string(s.peek()))
	h := &s.header
	if h.git && h.extendedUntil == s.number && h.readExtended(line) {
		h.extendedUntil++
		return nil
	}
	word, rest, _ := strings.Cut(line, " ")
	looksChanged := starts(s.peek(), "+") && word != "+++" || starts(s.peek(), "-") && !starts(s.peek(), "--")
	if looksChanged && h.old.name != "" && h.new.name != "" {
		h.strayLine = cmp.Or(h.strayLine, s.number)
	}
	switch word {
	case "diff", "Index:":
		return s.startHeader(word, rest)
	case "From":
		err := s.finishSection(nil)
		s.message++
		// git dates the first line of its mails in 2001.
		s.inMessage = s.indent == 0 && (rest == "-" || strings.HasSuffix(rest, " 2001"))
		return err
	case "---", "+++", "***":
		s.inMessage = false
		return s.nameLine(word, rest)
	case "Binary", "Files":
		if strings.HasSuffix(line, " differ") {
			h.binaryNote = true
			s.note(s.number, "the patch does not carry this change: "+line)
		}
	}
	return nil
}

func (s *scanner) note(line int, text string) {
	s.patch.Notes = append(s.patch.Notes, fmt.Sprintf("%s:%d: %s", s.patch.Name, line, text))
}

// startHeader takes a "diff" or an "Index:" line.
func (s *scanner) startHeader(word, rest string) error {
	index := s.header.index
	if err := s.finishSection(nil); err != nil {
		return err
	}
	h := &s.header
	h.line, h.crlf = s.number, s.crlf
	names, isGit := strings.CutPrefix(rest, "--git ")
	switch {
	case isGit:
		s.inMessage = false
		h.git, h.gitLine = true, names
		h.extendedUntil = s.number + 1
		h.commandOld, h.commandNew = gitNames(names)
	case word == "Index:":
		h.index = rest
	default:
		h.index = index
		if words := strings.Fields(rest); len(words) >= 2 && !strings.HasPrefix(words[len(words)-2], "-") {
			h.commandOld, h.commandNew = words[len(words)-2], words[len(words)-1]
		}
	}
	return nil
}

// nameLine takes a "---", "+++" or "***" line.
func (s *scanner) nameLine(mark, rest string) error {
	if rest == "" {
		return nil
	}
	h := &s.header
	// A git header that is complete in itself must not take the names of a plain diff after it.
	if h.git && mark != "+++" && !h.owns(rest, s.number) {
		if err := s.finishSection(nil); err != nil {
			return err
		}
	}
	endsContextHeader := mark == "---" && h.starsLine == s.number-1 && starts(s.second(), contextStart)
	if mark == "+++" || endsContextHeader {
		h.new = parseLabel(rest)
	} else {
		h.old, h.new = parseLabel(rest), label{}
		h.line = s.number
	}
	if mark == "***" {
		h.starsLine = s.number
	}
	h.crlf = s.crlf
	return nil
}

// finishSection turns the header so far, and its hunks, into a section if they change anything.
func (s *scanner) finishSection(hunks []hunk) error {
	h := s.header
	s.header = header{}
	if h.submodule {
		return s.damaged(h.line, "this changes a git submodule, which only git can do")
	}
	if h.strayLine > 0 {
		return s.damaged(h.strayLine, "this changed line has no hunk header above it")
	}
	built := h.section(hunks)
	built.message = s.message
	hasContent := len(hunks) > 0 || h.binary != nil
	if h.git && !hasContent && !h.binaryNote && h.promisesContent() {
		// In the middle of a patch, someone took the hunks out. At its end, they may have been lost.
		const reason = "this header announces changed content, but no hunk follows it"
		if s.done() || built.action != modify {
			return s.damaged(h.line, reason)
		}
		s.note(h.line, reason)
	}
	changesFile := built.action != modify || h.oldMode != h.newMode
	headerSuffices := h.git && changesFile && (!h.binaryNote || built.action == remove)
	if hasContent || headerSuffices {
		s.patch.sections = append(s.patch.sections, built)
	}
	return nil
}
