package patch

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sourcegraph/go-diff/diff"

	"fixup/internal/sys/parallel"
)

const (
	badHunkHeader = "this hunk header is not of the form @@ -LINE,COUNT +LINE,COUNT @@"
	noNewline     = "\\ No newline at end of file\n"
	// maxChopped is how many blank lines of context may be gone from the very end of a patch.
	maxChopped = 3
	// hunksInBatch is how many are worth a goroutine.
	hunksInBatch = 32
)

// extent is one side of a hunk header.
type extent struct{ start, count int }

// numbers reads "7" or "7,9"; second is -1 for the former.
func numbers(text string) (first, second int, ok bool) {
	one, two, both := strings.Cut(text, ",")
	a, err := strconv.ParseUint(one, 10, 30)
	if err != nil || !both {
		return int(a), -1, err == nil
	}
	b, err := strconv.ParseUint(two, 10, 30)
	return int(a), int(b), err == nil
}

func unifiedExtent(text string) (extent, bool) {
	start, count, ok := numbers(strings.TrimSpace(text))
	if count < 0 {
		count = 1
	}
	return extent{start, count}, ok
}

func (s *scanner) beginUnified(before, after extent, heading string) {
	const header = "@@ -%d,%d +%d,%d @@ %s\n"
	s.unified = fmt.Appendf(s.unified, header, before.start, before.count, after.start, after.count, heading)
}

func (s *scanner) addUnified(mark byte, text []byte) {
	s.unified = append(s.unified, mark)
	s.unified = append(s.unified, text...)
	s.unified = append(s.unified, '\n')
}

func (s *scanner) markNoNewline() { s.unified = append(s.unified, noNewline...) }

// foundHunk is where a hunk starts in the patch, and which bytes of the scanner's unified it has.
type foundHunk struct{ line, from, to int }

// feeds spare go-diff from making a buffer for each hunk.
var feeds = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// parseUnified has go-diff parse each hunk alone: given more, it would misread prose.
// Hunks that change nothing are left out.
func (s *scanner) parseUnified(found []foundHunk) ([]hunk, error) {
	batches := slices.Collect(slices.Chunk(found, hunksInBatch))
	parsed := make([][]hunk, len(batches))
	err := parallel.Do(len(batches), parallel.Processors(), func(i int) error {
		feed := feeds.Get().(*bufio.Reader)
		defer feeds.Put(feed)
		for _, each := range batches[i] {
			feed.Reset(bytes.NewReader(s.unified[each.from:each.to]))
			read, err := diff.NewHunksReaderOptions(feed, diff.ParseOptions{KeepCR: true}).ReadHunk()
			if err != nil {
				return s.damaged(each.line, err.Error())
			}
			if h := splitHunk(read, each.line); !slices.EqualFunc(h.old, h.new, bytes.Equal) {
				parsed[i] = append(parsed[i], h)
			}
		}
		return nil
	})
	return slices.Concat(parsed...), err
}

func (s *scanner) atUnifiedHunk() bool { return starts(s.peek(), "@@ -") }

// unifiedHunk copies exactly the lines that the header counts, and restores what editors strip.
func (s *scanner) unifiedHunk() error {
	first := s.number
	ranges, heading, _ := strings.Cut(string(s.take()[len("@@ -"):]), "@")
	oldText, newText, _ := strings.Cut(ranges, "+")
	before, oldOK := unifiedExtent(oldText)
	after, newOK := unifiedExtent(newText)
	if !oldOK || !newOK {
		return s.damaged(first, badHunkHeader)
	}
	s.beginUnified(before, after, strings.TrimPrefix(heading, "@"))
	for before.count > 0 || after.count > 0 {
		if s.done() && (before.count != after.count || before.count > maxChopped) {
			return s.damaged(first, "the patch ends before this hunk has the lines that its header counts")
		}
		number := s.number
		mark, text := splitMark(s.take())
		if mark == ' ' || mark == '-' {
			before.count--
		}
		if mark == ' ' || mark == '+' {
			after.count--
		}
		if mark == 0 || before.count < 0 || after.count < 0 {
			const reason = "this line does not fit the counts in the hunk header at line %d"
			return s.damaged(number, fmt.Sprintf(reason, first))
		}
		s.addUnified(mark, text)
		// The mark counts only after a side's last line.
		unended := s.takeNoNewline()
		if unended && before.count == 0 && (mark == '-' || after.count == 0) {
			s.markNoNewline()
		}
	}
	return s.checkUncounted(first)
}

// splitMark returns a mark of zero for a line that cannot be in a hunk.
func splitMark(line []byte) (mark byte, text []byte) {
	switch {
	case len(line) == 0 || line[0] == '\t' || string(line) == "\r":
		return ' ', line
	case line[0] == ' ' || line[0] == '-' || line[0] == '+':
		return line[0], line[1:]
	}
	return 0, nil
}

// takeNoNewline takes a "\ No newline" line, in any language, if one is next.
func (s *scanner) takeNoNewline() bool {
	found := starts(s.peek(), `\`)
	if found {
		s.take()
	}
	return found
}

// checkUncounted refuses changed lines that follow a hunk, which GNU patch would drop as garbage.
func (s *scanner) checkUncounted(first int) error {
	ahead := s.cursor
	for starts(ahead.peek(), " ") && !startsDiff(bytes.TrimLeft(ahead.peek(), " ")) {
		ahead.take()
	}
	line := bytes.TrimRight(ahead.peek(), " \r")
	if !starts(line, "+") && !starts(line, "-") {
		return nil
	}
	hunkGoesOn := starts(ahead.second(), "+") || starts(ahead.second(), " ")
	isRule := len(line) > 1 && len(bytes.Trim(line, "-")) == 0
	isMailBoundary := starts(line, "--") && !hunkGoesOn && !bytes.Contains(line, []byte(" "))
	if isRule || isMailBoundary || starts(line, "--- ") || starts(line, "+++ ") {
		return nil
	}
	const reason = "this changed line is beyond the counts in the hunk header at line %d"
	return s.damaged(ahead.number, fmt.Sprintf(reason, first))
}

func startsDiff(line []byte) bool { return starts(line, "--- ") || starts(line, "diff -") }
