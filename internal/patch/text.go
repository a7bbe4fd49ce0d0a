package patch

import (
	"bytes"
	"iter"
	"slices"
)

// text is a file's lines, as a B-tree that never changes. An edit makes a new tree that shares all
// but a few nodes with the old one, so a patch costs time and memory by its own size, not the file's.
//
// Removed lines stay in the tree, where they count for nothing, and each leaf says which patch added
// or removed it. That is what a [Trace] is made from.
type text struct {
	// lines counts those under this node that have not been removed.
	lines    int
	children []*text

	// A leaf holds whole lines. The last leaf holds none but counts as one, so that an edit can go before it.
	data           []byte
	added, removed Tag
}

const (
	leafSize    = 2048
	maxChildren = 16
)

// edit replaces some lines with others. The edits of one file are in order, and do not overlap.
type edit struct {
	// line counts the lines before it in the old file.
	line, removed int
	added         []byte
}

func (e edit) end() int { return e.line + e.removed }

func newText(data []byte) *text {
	return rootOf(append(leavesOf(data, 0), &text{lines: 1}))
}

func leavesOf(data []byte, added Tag) []*text {
	var leaves []*text
	for len(data) > 0 {
		size := min(leafSize, len(data)) - 1
		size += len(firstLine(data[size:]))
		leaves = append(leaves, &text{lines: lineCount(data[:size]), data: data[:size], added: added})
		data = data[size:]
	}
	return leaves
}

// parentsOf puts nodes of one depth under as few parents as will hold them.
func parentsOf(nodes []*text) []*text {
	size := maxChildren
	if len(nodes) > maxChildren {
		size /= 2 // leave room for later edits
	}
	var parents []*text
	for children := range slices.Chunk(nodes, size) {
		parent := &text{children: children}
		for _, child := range children {
			parent.lines += child.lines
		}
		parents = append(parents, parent)
	}
	return parents
}

func rootOf(nodes []*text) *text {
	for len(nodes) > 1 {
		nodes = parentsOf(nodes)
	}
	return nodes[0]
}

// count returns the number of lines in the file.
func (t *text) count() int { return t.lines - 1 }

// edited returns the text with the edits made.
func (t *text) edited(edits []edit, tag Tag) *text {
	e := editor{edits: edits, tag: tag}
	return rootOf(e.appendNode(nil, t, 0))
}

// editor makes edits in one walk down a tree.
type editor struct {
	// edits are those that are not yet finished.
	edits []edit
	tag   Tag
}

// appendNode appends the nodes that replace one whose first line has that number.
func (e *editor) appendNode(nodes []*text, node *text, first int) []*text {
	switch {
	case len(e.edits) == 0 || node.lines == 0 || e.edits[0].line >= first+node.lines:
		return append(nodes, node)
	case node.children == nil:
		return e.appendLeaf(nodes, *node, first)
	}
	children := make([]*text, 0, len(node.children))
	for _, child := range node.children {
		children = e.appendNode(children, child, first)
		first += child.lines
	}
	return append(nodes, parentsOf(children)...)
}

func (e *editor) appendLeaf(nodes []*text, rest text, first int) []*text {
	end := first + rest.lines
	for len(e.edits) > 0 && e.edits[0].line < end {
		next := e.edits[0]
		if next.line > first {
			nodes = append(nodes, rest.cut(next.line-first))
			first = next.line
		}
		if count := min(next.end(), end) - first; count > 0 {
			gone := rest.cut(count)
			gone.lines, gone.removed = 0, e.tag
			nodes = append(nodes, gone)
			first += count
		}
		if next.end() > end {
			break // it goes on in the next leaf
		}
		nodes = append(nodes, leavesOf(next.added, e.tag)...)
		e.edits = e.edits[1:]
	}
	if rest.lines > 0 {
		nodes = append(nodes, &rest)
	}
	return nodes
}

// cut takes some lines off the start of a copy of a leaf.
func (t *text) cut(lines int) *text {
	size := len(t.data) - len(skipLines(t.data, lines))
	head := &text{lines: lines, data: t.data[:size], added: t.added}
	t.lines -= lines
	t.data = t.data[size:]
	return head
}

// walk visits every leaf in order, removed ones too.
func (t *text) walk(visit func(leaf *text)) {
	if t.children == nil {
		visit(t)
	}
	for _, child := range t.children {
		child.walk(visit)
	}
}

// pieces returns the lines that are not removed, a leaf at a time.
func (t *text) pieces() [][]byte {
	var pieces [][]byte
	t.walk(func(leaf *text) {
		if leaf.removed == 0 {
			pieces = append(pieces, leaf.data)
		}
	})
	return pieces
}

// from yields the lines, each with its ending, from a number on.
func (t *text) from(line int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { t.yieldFrom(line, yield) }
}

func (t *text) yieldFrom(line int, yield func([]byte) bool) (more bool) {
	for _, child := range t.children {
		if line < child.lines && !child.yieldFrom(line, yield) {
			return false
		}
		line = max(line-child.lines, 0)
	}
	for each := range bytes.Lines(skipLines(t.data, line)) {
		if !yield(each) {
			return false
		}
	}
	return true
}

// slice returns those of the lines between two numbers that exist.
func (t *text) slice(from, to int) [][]byte {
	from = max(from, 0)
	count := min(to, t.count()) - from
	if count <= 0 {
		return nil
	}
	lines := make([][]byte, 0, count)
	for line := range t.from(from) {
		lines = append(lines, line)
		if len(lines) == count {
			break
		}
	}
	return lines
}

// at returns a line, or nil if there is none of that number.
func (t *text) at(line int) []byte {
	if line < 0 {
		return nil
	}
	for each := range t.from(line) {
		return each
	}
	return nil
}

// matches reports whether the pattern's lines stand at a line.
func (t *text) matches(line int, pattern [][]byte) bool {
	if line < 0 || line+len(pattern) > t.count() {
		return false
	}
	for each := range t.from(line) {
		if len(pattern) == 0 || !bytes.Equal(each, pattern[0]) {
			break
		}
		pattern = pattern[1:]
	}
	return len(pattern) == 0
}

// wholeLines joins edits that touch, and adds each newline without which two lines would run together.
func (t *text) wholeLines(edits []edit) []edit {
	var joined []edit
	for _, e := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].end() == e.line {
			joined[last].removed += e.removed
			joined[last].added = append(withNewline(joined[last].added), e.added...)
		} else {
			joined = append(joined, edit{e.line, e.removed, slices.Clip(e.added)})
		}
	}
	for i, e := range joined {
		if e.end() < t.count() {
			joined[i].added = withNewline(e.added)
		} else if last := t.at(e.line - 1); e.removed == 0 && lacksNewline(last) {
			joined[i] = edit{e.line - 1, 1, slices.Concat(last, []byte("\n"), e.added)}
		}
	}
	return joined
}

func lacksNewline(lines []byte) bool { return len(lines) > 0 && lines[len(lines)-1] != '\n' }

func withNewline(lines []byte) []byte {
	if lacksNewline(lines) {
		return append(slices.Clip(lines), '\n')
	}
	return lines
}

func lineCount(lines []byte) int {
	count := bytes.Count(lines, []byte("\n"))
	if lacksNewline(lines) {
		count++
	}
	return count
}

func firstLine(lines []byte) []byte {
	if end := bytes.IndexByte(lines, '\n'); end >= 0 {
		return lines[:end+1]
	}
	return lines
}

func skipLines(lines []byte, count int) []byte {
	// Counting the newlines in a block costs about as much as finding one.
	const block = 256
	for count > 0 && len(lines) > block {
		inBlock := bytes.Count(lines[:block], []byte("\n"))
		if inBlock >= count {
			break
		}
		lines = lines[block:]
		count -= inBlock
	}
	for ; count > 0 && len(lines) > 0; count-- {
		lines = lines[len(firstLine(lines)):]
	}
	return lines
}
