// Package registry reads the known bugs: the built-in patches.toml, and a site's entries and waivers on top.
package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry/version"
)

// Registry is every layer, merged.
type Registry struct {
	// Entries are in the order in which they were first written.
	Entries []*Entry
	Trees   []*Tree
	Waivers []Waiver
}

// Version is a dotted release number.
type Version = version.Version

// ParseVersion reads a release number such as "12.2.0".
func ParseVersion(text string) (Version, error) { return version.Parse(text) }

// Find returns the entry that name means, or nil. "121027" and "PR121027" mean gcc-121027.
func (r *Registry) Find(name string) *Entry {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, id := range []ID{ID(name), ID("gcc-" + strings.TrimPrefix(name, "pr"))} {
		for _, entry := range r.Entries {
			if entry.knownAs(id) {
				return entry
			}
		}
	}
	return nil
}

// Lookup is Find, with an error that suggests the nearest id.
func (r *Registry) Lookup(name string) (*Entry, error) {
	if entry := r.Find(name); entry != nil {
		return entry, nil
	}
	err := fmt.Errorf("there is no entry %q", name)
	if nearest := r.nearest(strings.ToLower(name)); nearest != "" {
		err = hint.With(err, "did you mean "+string(nearest)+"?")
	}
	return nil, hint.With(err, "'fixup list' shows them all")
}

// LookupAll is Lookup for each of several names.
func (r *Registry) LookupAll(names []string) ([]*Entry, error) {
	entries := make([]*Entry, len(names))
	for i, name := range names {
		var err error
		if entries[i], err = r.Lookup(name); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (r *Registry) nearest(name string) ID {
	nearest, best := ID(""), len(name)/2+1
	for _, entry := range r.Entries {
		id := string(entry.ID)
		distance := min(levenshtein.ComputeDistance(name, id),
			levenshtein.ComputeDistance("gcc-"+strings.TrimPrefix(name, "pr"), id))
		if len(name) > 3 && strings.Contains(id, name) {
			distance = min(distance, 2)
		}
		if distance < best {
			nearest, best = entry.ID, distance
		}
	}
	return nearest
}

// Tree returns the kind of source tree with that name, or nil.
func (r *Registry) Tree(name TreeName) *Tree {
	for _, tree := range r.Trees {
		if tree.Name == name {
			return tree
		}
	}
	return nil
}

// Search returns the entries whose id, kind, compilers, architectures or summary mention every word.
func (r *Registry) Search(words ...string) []*Entry {
	found := []*Entry{}
	for _, entry := range r.Entries {
		text := strings.ToLower(fmt.Sprintln(entry.ID, entry.Kind, entry.Affects, entry.Arch, entry.Summary))
		isMissing := func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }
		if !slices.ContainsFunc(words, isMissing) {
			found = append(found, entry)
		}
	}
	return found
}

// Files lists the probes and patches on disk that the entries name.
func (r *Registry) Files() []string {
	var files []File
	for _, entry := range r.Entries {
		for _, probe := range entry.Probes {
			files = append(files, probe.Sources()...)
		}
		for _, remedy := range entry.Remedies {
			for _, patch := range remedy.Patches {
				files = append(files, patch.File)
			}
		}
	}
	var paths []string
	for _, file := range files {
		if path := file.OnDisk(); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// WaiversOf returns an entry's waivers, expired ones too.
func (r *Registry) WaiversOf(id ID) []Waiver {
	return lists.Filter(r.Waivers, func(waiver Waiver) bool { return waiver.ID == id })
}
