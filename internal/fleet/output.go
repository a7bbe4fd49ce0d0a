package fleet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fixup/internal/fleet/nodeset"
	"fixup/internal/sys/ansi"
	"fixup/internal/sys/unpack"
)

// maxLine is the longest line that is read, in bytes.
const maxLine = 64 << 20

// output is one file of a launcher's output, sorted by who printed each line.
type output struct {
	groups *grouper
	name   string
	// streams are in order of appearance. The first is for lines with no label.
	streams []*stream
	byLabel map[string]*stream
	// block takes the lines with no label: under a heading of clush -b or dshbak, they are those nodes'.
	block    *stream
	heading  headingState
	launcher launcher
}

// headingState follows the three lines that clush -b and dshbak put before a block: a rule, the nodes, a rule.
type headingState int

const (
	outsideHeading headingState = iota
	afterFirstRule
	afterNodes
)

func readOutput(ctx context.Context, name string, raw io.Reader, groups *grouper) (*output, error) {
	text, err := unpack.NewTextReader(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer text.Close()
	unlabelled := &stream{groups: groups}
	o := &output{
		groups:   groups,
		name:     name,
		streams:  []*stream{unlabelled},
		byLabel:  map[string]*stream{},
		block:    unlabelled,
		launcher: launcher{messages: map[string]string{}, tasks: map[string]string{}},
	}
	if err := eachLine(ctx, text, o.add); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, s := range o.streams {
		s.close()
	}
	return o, nil
}

// eachLine stands in for bufio.Scanner, which searches a long line afresh after every read.
// A carriage return ends a line too.
func eachLine(ctx context.Context, text io.Reader, use func([]byte)) error {
	reader := bufio.NewReaderSize(text, 64<<10)
	var long []byte
	for ctx.Err() == nil {
		// The whole lines in the buffer are taken at once, since most are only a few words long.
		_, err := reader.Peek(reader.Size())
		block, _ := reader.Peek(reader.Buffered())
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return err
		}
		end := bytes.LastIndexByte(block, '\n') + 1
		if isLast || end == 0 {
			end = len(block)
		}
		_, _ = reader.Discard(end) // they are buffered, and stay valid until the next Peek
		block = block[:end]
		if !isLast && block[end-1] != '\n' {
			long = append(long, block...)
			if len(long) > maxLine {
				return fmt.Errorf("it has a line of more than %d MB", maxLine>>20)
			}
			continue
		}
		if len(long) > 0 {
			block = append(long, block...)
			long = long[:0]
		}
		splitLines(block, use)
		if isLast {
			return nil
		}
	}
	return ctx.Err()
}

func splitLines(block []byte, use func([]byte)) {
	hasReturns := bytes.IndexByte(block, '\r') >= 0
	for line := range bytes.Lines(block) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		if !hasReturns {
			use(line)
			continue
		}
		for piece := range bytes.SplitSeq(bytes.TrimRight(line, "\r"), []byte("\r")) {
			use(piece)
		}
	}
}

func (o *output) add(line []byte) {
	// A byte-order mark is also found where cat joined two files.
	line = bytes.TrimPrefix(ansi.Strip(line), []byte("\uFEFF"))
	if o.readHeading(line) {
		return
	}
	label, rest, labelled := cutLabel(line)
	if !labelled {
		o.block.add(line)
		return
	}
	s := o.byLabel[string(label)]
	if s == nil && isLauncher(string(label)) {
		o.launcher.read(string(label), string(rest))
		return
	}
	if s == nil {
		s = o.newStream(string(label))
		o.byLabel[string(label)] = s
	}
	if s == nil {
		o.block.add(line)
		return
	}
	s.add(rest)
}

// readHeading reports whether the line is part of a heading.
func (o *output) readHeading(line []byte) bool {
	previous := o.heading
	o.heading = outsideHeading
	if bytes.HasPrefix(line, []byte("---------------")) {
		if previous != afterNodes {
			o.heading = afterFirstRule
		}
		return true
	}
	if previous != afterFirstRule {
		return false
	}
	set, count, _ := strings.Cut(string(line), " ")
	if _, _, isSet := cutLabel([]byte(set + ":")); !isSet || count != "" && count[0] != '(' {
		return false
	}
	s := o.newStream(set)
	if s == nil {
		return false
	}
	o.block, o.heading = s, afterNodes
	return true
}

// newStream returns nil if the label is only the first word of a message.
func (o *output) newStream(label string) *stream {
	if slices.Contains([]string{"error", "hint", "warning", "note"}, strings.ToLower(label)) {
		return nil
	}
	s := &stream{groups: o.groups, label: label}
	if number, err := strconv.ParseUint(label, 10, 64); err == nil && number < nodeset.MaxNodes {
		s.isTask = true
		s.label = strconv.FormatUint(number, 10)
	} else if s.nodes, err = nodeset.Expand(label); err != nil {
		return nil
	}
	o.streams = append(o.streams, s)
	return s
}

// cutLabel splits "n1: text", or srun's right-aligned " 7: text".
func cutLabel(line []byte) (label, rest []byte, found bool) {
	text := bytes.TrimLeft(line, " ")
	indented := len(text) < len(line)
	for i, c := range text {
		switch {
		case '0' <= c && c <= '9':
		case c == ':' && i > 0 && (i+1 == len(text) || text[i+1] == ' '):
			return text[:i], text[min(i+2, len(text)):], true
		case indented, !isInNodeSet(c), i == 0 && c == '/':
			return nil, nil, false
		}
	}
	return nil, nil, false
}

func isInNodeSet(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || strings.IndexByte("-_.,[]@/", c) >= 0
}

// answers yields each whole result with its nodes. One that names no node goes by the file's name.
func (o *output) answers() iter.Seq2[answer, []string] {
	return func(yield func(answer, []string) bool) {
		for _, s := range o.streams {
			for _, given := range s.answers {
				nodes := o.nodesOf(s, given.host)
				if len(nodes) == 0 {
					nodes = []string{o.name}
				}
				if given.err == nil && !yield(given, nodes) {
					return
				}
			}
		}
	}
}

// nodesOf prefers the launcher's label, because several nodes can share a host name.
func (o *output) nodesOf(s *stream, host string) []string {
	switch {
	case s.nodes != nil:
		return s.nodes
	case host != "":
		return []string{host}
	}
	return o.launcher.nodeOfTask(s.label)
}

// launcher is what srun, clush, pdsh or ssh said in its own messages.
type launcher struct {
	// messages are by node. They matter only where there is no result:
	// a launcher also complains of the exit status 1 that findings cause.
	messages map[string]string
	// tasks has each task that it named, with its node if that is beyond doubt.
	tasks map[string]string
}

// launcherMessages capture the nodes, then the tasks if any, then what is said of them.
var launcherMessages = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^srun: error: (\S+): tasks? ([\d,-]+): (.*)`),
		regexp.MustCompile(`^srun: error: Task launch for \S+ failed on node (\S+):() (.*)`),
		regexp.MustCompile(`^srun: error: Node failure on (\S+)()()`),
		regexp.MustCompile(`^(?:clush|pdsh@\S+): (\S+?)(?: \(\d+\))?:() (.*(?:exit|timeout|connect).*)`),
		regexp.MustCompile(`^ssh: (?:connect to host|Could not resolve hostname) ([^\s:]+)()()`),
	}
})

// programOf turns pdsh's label, "pdsh@HOST", into its name.
func programOf(label string) string {
	program, _, _ := strings.Cut(label, "@")
	return program
}

func isLauncher(label string) bool {
	launchers := []string{"srun", "salloc", "sbatch", "clush", "pdsh", "ssh"}
	return slices.Contains(launchers, programOf(label)) || strings.HasPrefix(label, "slurmstepd")
}

// read notes what one of the launcher's lines says of nodes and tasks.
func (l launcher) read(label, message string) {
	for _, form := range launcherMessages() {
		match := form.FindStringSubmatch(label + ": " + message)
		if match == nil {
			continue
		}
		nodes, _ := nodeset.Expand(match[1]) // what is no set names no node
		tasks, _ := nodeset.Numbers(match[2])
		for _, node := range nodes {
			l.messages[node] = programOf(label) + ": " + cmp.Or(match[3], message)
		}
		for i, task := range tasks {
			l.tasks[task] = ""
			if len(nodes) == 1 || len(nodes) == len(tasks) {
				l.tasks[task] = nodes[i%len(nodes)]
			}
		}
	}
}

// nodeOfTask is empty if the node is not known.
func (l launcher) nodeOfTask(task string) []string { return strings.Fields(l.tasks[task]) }
