package fleet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"
)

const (
	// srunLineLength is where srun breaks a line in two, labelling both parts.
	srunLineLength = 1024
	// maxMessage is how many bytes of a message are kept.
	maxMessage = 300
)

// stream is the lines under one label: documents, with whatever else the node printed between them.
type stream struct {
	groups *grouper
	label  string
	// nodes are named by the label. A label that is the number of a task names none.
	nodes  []string
	isTask bool

	answers []answer
	// message is the most telling line that is not JSON.
	message string

	// open is the unfinished document. Its host's name and its time are kept apart,
	// so that the documents of identical nodes are identical, and are decoded once.
	open []byte
	host string
	at   time.Time
	// brokenLine is the start of a line that srun broke.
	brokenLine []byte
}

func (s *stream) add(line []byte) {
	if s.isBrokenBySrun(line) {
		s.brokenLine = append(s.brokenLine, line...)
		return
	}
	if s.brokenLine != nil {
		line = append(s.brokenLine, line...)
		s.brokenLine = nil
	}
	for len(line) > 0 && (line[len(line)-1] == ' ' || line[len(line)-1] == '\t') {
		line = line[:len(line)-1]
	}
	s.addWhole(line)
}

func (s *stream) isBrokenBySrun(line []byte) bool {
	return s.isTask && len(line) == srunLineLength && (s.open != nil || s.brokenLine != nil || line[0] == '{')
}

// addWhole tells JSON from messages by the way that fixup indents a document.
func (s *stream) addWhole(line []byte) {
	text := bytes.TrimSpace(line)
	switch {
	case len(text) == 0:
	case string(line) == "{":
		s.begin()
	case bytes.HasPrefix(line, []byte(`{"`)):
		s.close()
		s.answers = append(s.answers, s.groups.decode(line)...)
	case s.open != nil && line[0] == '}':
		s.end()
		s.addWhole(line[1:])
	case len(text) == len(line) || strings.IndexByte(`"{}[]`, text[0]) < 0:
		if !s.printedError() {
			s.message = string(text[:min(len(text), maxMessage)])
		}
	case s.open != nil:
		s.extend(line, text)
	case text[0] == '"' && bytes.Contains(text, []byte(`": `)):
		// A document that has lost its start will not decode, and so is not overlooked.
		s.open = bytes.Clone(line)
	}
}

func (s *stream) printedError() bool { return strings.HasPrefix(s.message, "error: ") }

func (s *stream) begin() {
	s.close()
	s.open = append(s.groups.spareBuffer(), '{')
}

func (s *stream) extend(line, text []byte) {
	switch {
	case bytes.HasPrefix(text, []byte(`"name":`)):
		if bytes.HasSuffix(s.open, []byte(`"host": {`)) && readValue(text, &s.host) {
			line = []byte(`"name": "-",`)
		}
	case bytes.HasPrefix(text, []byte(`"checked_at":`)):
		if readValue(text, &s.at) {
			return
		}
	case bytes.HasPrefix(text, []byte(`"schema":`)):
		// After a file that stops in mid-line, cat puts the next one's brace on that line.
		if len(s.open) > 1 && bytes.HasSuffix(s.open, []byte("{")) {
			s.begin()
		}
	}
	// Indentation is most of a document, and is dropped; any other space must still spoil it.
	s.open = append(s.open, '\n')
	s.open = append(s.open, bytes.TrimLeft(line, " ")...)
}

// readValue reads that of a line such as `"name": "n1",`.
func readValue[Value string | time.Time](text []byte, value *Value) bool {
	_, rest, _ := bytes.Cut(text, []byte(":"))
	rest, hasComma := bytes.CutSuffix(rest, []byte(","))
	return hasComma && json.Unmarshal(rest, value) == nil
}

func (s *stream) end() {
	s.open = append(s.open, '}')
	for _, decoded := range s.groups.decode(s.open) {
		decoded.host = cmp.Or(s.host, decoded.host)
		decoded.at = cmp.Or(s.at, decoded.at)
		s.answers = append(s.answers, decoded)
	}
	s.groups.spare = append(s.groups.spare, s.open)
	s.open = nil
	s.close()
}

// close records a document that is still open as cut short.
func (s *stream) close() {
	if s.open != nil || s.brokenLine != nil {
		s.answers = append(s.answers, answer{host: s.host, err: io.ErrUnexpectedEOF})
	}
	s.open, s.brokenLine = nil, nil
	s.host, s.at = "", time.Time{}
}
