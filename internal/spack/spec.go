// Package spack reads the record that Spack leaves in each install.
package spack

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fixup/internal/sys/unpack"
)

// The limits of a record. A package has about a hundred values, and takes far more memory than its shortest text.
const (
	maxSize   = 32 << 20
	maxValues = 500_000
)

// Node is one package in a record.
type Node struct {
	Name, Version, Hash string
	// Compiler is there before Spack 1.0, which made compilers dependencies that provide a language.
	Compiler     struct{ Name, Version string }
	Dependencies []Dependency
	// Patches are SHA-256 sums, in the order of applying. The variant of that name has the same ones, sorted.
	Patches    []string
	Parameters struct{ Patches []string }
}

// Dependency is a package's need for another.
type Dependency struct {
	Hash       string
	Parameters struct{ Virtuals []string }
}

// SpecIn returns the path of an install's record.
func SpecIn(prefix string) string { return filepath.Join(prefix, ".spack", "spec.json") }

// Read returns the install itself, and then all that it needs.
func Read(path string) ([]Node, error) {
	text, err := unpack.ReadText(path, maxSize)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Parse is [Read] for a record's text. Without an error there is at least one node.
func Parse(text string) ([]Node, error) {
	// Each item of a list but the first follows a comma.
	if strings.Count(text, ",") > maxValues {
		return nil, fmt.Errorf("it is past the limit of %d values", maxValues)
	}
	var document struct{ Spec struct{ Nodes []Node } }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	if len(document.Spec.Nodes) == 0 {
		return nil, errors.New("it lists no package")
	}
	return document.Spec.Nodes, nil
}
