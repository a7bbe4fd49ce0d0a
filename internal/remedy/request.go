// Package remedy plans what apply and revert do: for each finding it chooses a remedy and the proof of it.
//
// A [Planner] turns a [Request] into a [Batch] of jobs, one transaction each, and changes nothing.
// [Batch.Commit] carries them out.
package remedy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/check"
	"fixup/internal/easyconfig"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/unpack"
	"fixup/registry"
	"fixup/registry/fixes"
)

// Request is what the user asked apply for.
type Request struct {
	// Names are entries, bugs of GCC's, patch files and easyconfigs, in order.
	// The patches of Series come before them.
	Names  []string
	Series string
	// Strip is nil if each patch's level is to be inferred.
	Strip *int
	// Fuzz and Refresh are for the patch files, as in [apply.Patch].
	Fuzz    *int
	Refresh bool
	// Stdin is the patch named "-".
	Stdin io.Reader
	// All stands for every entry that a target fails and that can be repaired there.
	All bool
	// To names the target. Without it, the target is the current folder or the loaded module.
	To string
	// Specs asks for an entry's flags to be written into an installed GCC's specs file.
	Specs bool
	// MayBuild says that the user has agreed to a long build, or can be asked.
	MayBuild bool
	Rebuild  rebuild.Options
}

// Planner makes batches.
type Planner struct {
	// Checker is called only when an entry or an install is involved, so that a patch file need not wait for it.
	Checker  func() (*check.Checker, error)
	Progress func(Step)
	// Omitted is told of the items in an easyconfig that are no patches to its source.
	Omitted func(easyconfig string, names []string)
}

// Step is what a planner or a job is busy with.
type Step struct {
	Stage Stage
	// Subject is the compiler or the patch that it concerns.
	Subject string
}

// Stage is a kind of step.
type Stage int

// The stages.
const (
	Searching Stage = iota
	Examining
	Fetching
	MakingHeaders
	Proving
)

// item is an entry, a bug whose fix is to come from GCC's repository or, if both are nil, a patch file.
type item struct {
	entry *registry.Entry
	bug   *fixes.Bug
	patch apply.Repair
}

// id is "" for a patch file.
func (i item) id() registry.ID {
	switch {
	case i.entry != nil:
		return i.entry.ID
	case i.bug != nil:
		return i.bug.ID()
	}
	return ""
}

type items []item

func (list items) entries() []*registry.Entry {
	var entries []*registry.Entry
	for _, item := range list {
		if item.entry != nil {
			entries = append(entries, item.entry)
		}
	}
	return entries
}

func (list items) patches() []apply.Repair {
	var patches []apply.Repair
	for _, item := range list {
		if item.id() == "" {
			patches = append(patches, item.patch)
		}
	}
	return patches
}

func (list items) has(id registry.ID) bool {
	return slices.ContainsFunc(list, func(item item) bool { return item.id() == id })
}

// Read sorts a request's names into entries and patches, as Apply does.
// A bug with no written entry gets one that has only its id.
func (p Planner) Read(request Request) (entries []*registry.Entry, patches []apply.Patch, err error) {
	named, err := p.read(request)
	for _, item := range named {
		switch {
		case item.entry != nil:
			entries = append(entries, item.entry)
		case item.bug != nil:
			entries = append(entries, item.bug.Entry())
		default:
			patches = append(patches, item.patch.Patches...)
		}
	}
	return entries, patches, err
}

// read reports every name that is at fault, not only the first.
func (p Planner) read(request Request) (items, error) {
	if request.Series == "" && len(request.Names) == 0 {
		err := errors.New("nothing to apply")
		return nil, hint.With(err, "name an entry or a patch, or a list of patches with --series")
	}
	var named items
	var faults []error
	if request.Series != "" {
		series, err := apply.ReadSeries(request.Series, request.Strip)
		faults = append(faults, err)
		for _, repair := range series {
			named = append(named, item{patch: repair})
		}
	}
	for _, name := range request.Names {
		if easyconfig.IsName(name) {
			listed, err := p.readEasyconfig(name, request)
			faults = append(faults, err)
			named = append(named, listed...)
			continue
		}
		next, err := p.readOne(name, request)
		faults = append(faults, err)
		if next.id() == "" || !named.has(next.id()) {
			named = append(named, next)
		}
	}
	for _, repair := range named.patches() {
		for i := range repair.Patches {
			repair.Patches[i].Fuzz = request.Fuzz
			repair.Patches[i].Refresh = request.Refresh
		}
	}
	return named, errors.Join(faults...)
}

// readOne takes a name for an entry before a file, so that a stray file cannot stand in for a known fix.
func (p Planner) readOne(name string, request Request) (item, error) {
	if name == "-" {
		patch, err := apply.ReadPatchFrom("stdin", request.Stdin, request.Strip)
		return item{patch: patch}, err
	}
	if !namesFile(name) {
		known, err := p.Registry()
		if err != nil {
			return item{}, err
		}
		entry, err := known.Lookup(name)
		// A number that the table lacks is likelier to be a slip than a new bug, unless a repository is given.
		bug := fixes.Unwritten(name)
		if err != nil && bug != nil && (bug.FixedIn != nil || request.Rebuild.Repository != "") {
			return item{bug: bug}, nil
		}
		if err == nil || !dirs.Exists(name) {
			return item{entry: entry}, err
		}
	}
	patch, err := apply.ReadPatch(name, request.Strip)
	return item{patch: patch}, err
}

func (p Planner) readEasyconfig(path string, request Request) (items, error) {
	file, err := easyconfig.Read(path)
	if err != nil {
		return nil, err
	}
	inputs, err := file.Patches()
	if err != nil {
		return nil, err
	}
	if omitted := file.Omitted(); omitted != nil && p.Omitted != nil {
		p.Omitted(path, omitted)
	}
	if len(inputs) == 0 {
		err := fmt.Errorf("%s lists no patches", path)
		return nil, hint.With(err, "those of its extensions must be named themselves")
	}
	var listed items
	for _, input := range inputs {
		input.Strip = cmp.Or(input.Strip, request.Strip)
		listed = append(listed, item{patch: apply.Repair{Name: input.Name, Patches: []apply.Patch{apply.Patch(input)}}})
	}
	return listed, nil
}

func namesFile(name string) bool {
	endings := append(unpack.Endings(), ".patch", ".diff", ".mbox", ".eml", ".txt")
	return strings.Contains(name, "/") || slices.Contains(endings, strings.ToLower(filepath.Ext(name)))
}

// Registry is the one in which the planner looks entries up.
func (p Planner) Registry() (*registry.Registry, error) {
	checker, err := p.Checker()
	if err != nil {
		return nil, err
	}
	return checker.Registry()
}
