package document

import "fixup/internal/impact"

// Impact is the result of impact on a project. docs/impact.md describes each field.
type Impact struct {
	Schema int `json:"schema"`
	// Build is the command whose compiles were compared, if there was one.
	Build       []string     `json:"build,omitempty"`
	Comparisons []Comparison `json:"comparisons"`
	Files       []ImpactFile `json:"files"`
	Test        *ImpactTest  `json:"test,omitempty"`
	// Next are the commands to go on with.
	Next []string `json:"next"`
}

// Comparison is a project's compiler, and what it was compared with.
type Comparison struct {
	Compiler string `json:"compiler"`
	Title    string `json:"title"`
	// Swapped is set if the faulty programs are those that a repair of the install kept.
	Swapped        bool     `json:"swapped,omitempty"`
	Fixes          []string `json:"fixes,omitempty"`
	Reference      string   `json:"reference,omitempty"`
	ReferenceTitle string   `json:"reference_title,omitempty"`
}

// ImpactFile is one source of a project.
type ImpactFile struct {
	Path      string       `json:"path"`
	State     impact.State `json:"state"`
	Functions []string     `json:"functions"`
	Places    []Place      `json:"places,omitempty"`
	Data      []string     `json:"data,omitempty"`
	Fixes     []string     `json:"fixes,omitempty"`
	// Culprit is given only under --test.
	Culprit *bool `json:"culprit,omitempty"`
	// Reason and Says are given for an unknown file.
	Reason impact.Reason `json:"reason,omitempty"`
	Says   string        `json:"says,omitempty"`
}

// Place is where a function starts.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// ImpactTest is what the runs of a project's test showed.
type ImpactTest struct {
	Outcome impact.Outcome `json:"outcome"`
	Says    string         `json:"says"`
	Runs    int            `json:"runs"`
	// Failure is how the last failed run ended, and Output its first error or its last line.
	Failure string `json:"failure,omitempty"`
	Output  string `json:"output,omitempty"`
}
