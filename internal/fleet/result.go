package fleet

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/evidence/host"
	"fixup/internal/impact/installed"
	"fixup/registry"
)

// Result is what one node printed: the document of check, or that of impact on a folder.
type Result struct {
	document.Report
	Installs []Install `json:"installs,omitempty"`
}

// Install is one piece of installed software in the result of impact.
type Install struct {
	Path  string          `json:"path"`
	State installed.State `json:"state"`
	Bugs  []registry.ID   `json:"bugs"`
}

// Fails reports whether the command that printed the result had findings.
func (r *Result) Fails() bool {
	isFlagged := func(install Install) bool { return install.State != installed.Clear }
	return r.Report.Fails() || slices.ContainsFunc(r.Installs, isFlagged)
}

// validate refuses what would otherwise pass for a node with no findings.
func (r *Result) validate() error {
	// The document of explain has findings and targets too, but no host.
	isCheck := r.Findings != nil && len(r.Targets)+len(r.Errors) > 0 && !isBlank(r.Host)
	if !isCheck && r.Installs == nil {
		return errors.New("it is JSON, but not a result of check")
	}
	return r.validateFindings()
}

func (r *Result) validateFindings() error {
	checked := map[string]bool{}
	for _, target := range r.Targets {
		checked[target.Path] = true
	}
	for _, finding := range r.Findings {
		if !slices.Contains(diagnose.Verdicts(), finding.Verdict) {
			return fmt.Errorf("it has the unknown verdict %q", finding.Verdict)
		}
		if !checked[finding.Target] {
			return fmt.Errorf("it has a finding for %s, which is not among its targets", finding.Target)
		}
	}
	return nil
}

func isBlank(h host.Host) bool { return h.Name == "" && h.Arch == "" && h.CPU == "" && h.OS == "" }

// answer is one node's result, or why it is of no use.
type answer struct {
	group *Group
	host  string
	at    time.Time
	err   error
}

// grouper decodes documents, and gives equal results one group.
type grouper struct {
	// all are in order of appearance.
	all      []*Group
	byResult map[[sha256.Size]byte]*Group
	// byText spares the decoding of a text that an earlier node printed too.
	byText map[string][]answer
	// spare are the buffers of documents that have been decoded.
	spare [][]byte
}

// spareBuffer returns an empty buffer, with room if there is one that has it.
func (g *grouper) spareBuffer() []byte {
	if len(g.spare) == 0 {
		return nil
	}
	last := len(g.spare) - 1
	buffer := g.spare[last]
	g.spare = g.spare[:last]
	return buffer[:0]
}

func newGrouper() *grouper {
	return &grouper{all: []*Group{}, byResult: map[[sha256.Size]byte]*Group{}, byText: map[string][]answer{}}
}

// decode reads the documents in a text, up to the first that is of no use.
func (g *grouper) decode(text []byte) []answer {
	if answers, seen := g.byText[string(text)]; seen {
		return answers
	}
	var answers []answer
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		next := g.decodeNext(decoder)
		answers = append(answers, next)
		if next.err != nil {
			break
		}
	}
	g.byText[string(text)] = answers
	return answers
}

func (g *grouper) decodeNext(decoder *json.Decoder) answer {
	var decoded struct {
		Schema int `json:"schema"`
		Result
	}
	err := decoder.Decode(&decoded)
	next := answer{host: decoded.Host.Name, at: decoded.CheckedAt}
	switch {
	case decoded.Schema > document.Schema:
		next.err = errNewerSchema(decoded.Schema)
	case err != nil:
		next.err = err
	default:
		next.err = decoded.validate()
	}
	if next.err == nil {
		next.group = g.groupOf(&decoded.Result)
	}
	return next
}

func errNewerSchema(schema int) error {
	return fmt.Errorf("it has schema %d, which needs a newer fixup", schema)
}

func (g *grouper) groupOf(result *Result) *Group {
	result.Host.Name = ""
	result.CheckedAt = time.Time{}
	canonical, _ := json.Marshal(result) // it was just read from JSON
	key := sha256.Sum256(canonical)
	if g.byResult[key] == nil {
		g.byResult[key] = &Group{Result: result}
		g.all = append(g.all, g.byResult[key])
	}
	return g.byResult[key]
}
