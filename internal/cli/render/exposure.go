package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/evidence/host"
	"fixup/internal/impact/installed"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Exposure is the result of "fixup impact FOLDER".
type Exposure struct {
	// Folders are absolute.
	Folders []string
	// Installs are in the order of their dependencies, and Bugs are what they were judged by.
	Installs  []*installed.Install
	Bugs      []*registry.Entry
	Host      host.Host
	CheckedAt time.Time
}

func (e Exposure) bugIDs() []registry.ID {
	var ids []registry.ID
	for _, bug := range e.Bugs {
		ids = append(ids, bug.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (e Exposure) inState(state installed.State) []*installed.Install {
	return lists.Filter(e.Installs, func(i *installed.Install) bool { return i.State() == state })
}

// Exposure prints the clear installs, then the unknown and the exposed, and ends with how to rebuild those.
func (p *Printer) Exposure(result Exposure) {
	styles := map[installed.State]Style{installed.Clear: Green, installed.Unknown: Yellow, installed.Exposed: Red}
	var counts []string
	for _, state := range []installed.State{installed.Clear, installed.Unknown, installed.Exposed} {
		installs := result.inState(state)
		slices.SortFunc(installs, func(a, b *installed.Install) int { return strings.Compare(a.Path, b.Path) })
		for _, install := range installs {
			p.Styled(styles[state], fmt.Sprintf("%-8s ", state))
			p.Line(install.Path)
			if state != installed.Clear {
				p.installDetails(install)
			}
		}
		counts = slices.Insert(counts, 0, fmt.Sprint(len(installs), " ", state))
	}
	p.Line()
	p.Line(Count(len(result.Installs), "install", "installs"), ": ", strings.Join(counts, ", "), ".")
	p.Line("Judged by ", commas(result.bugIDs()), ".")
	if len(result.inState(installed.Exposed)) > 0 {
		p.Line("Exposed software was built by a compiler that has the bug; it need not have been miscompiled.")
		p.rebuildSteps(result)
	}
}

func (p *Printer) installDetails(install *installed.Install) {
	p.Field("built by", strings.Join(install.Compilers, "\n"))

	// Bugs that are in the same files share a line.
	var order []installed.Files
	bugs := map[installed.Files][]registry.ID{}
	for _, id := range install.BugIDs() {
		files := install.Bugs[id]
		if bugs[files] == nil {
			order = append(order, files)
		}
		bugs[files] = append(bugs[files], id)
	}
	var lines []string
	for _, files := range order {
		lines = append(lines, commas(bugs[files])+": "+someFiles(install, files))
	}
	p.Field("bugs", strings.Join(lines, "\n"))

	lines = nil
	for _, doubt := range slices.Sorted(maps.Keys(install.Doubts)) {
		lines = append(lines, doubtText(doubt)+": "+someFiles(install, install.Doubts[doubt]))
	}
	p.Field("in doubt", strings.Join(lines, "\n"))
}

func someFiles(install *installed.Install, files installed.Files) string {
	first := Defuse(strings.TrimPrefix(files.First, install.Path+string(filepath.Separator)))
	if files.Count == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, files.Count-1)
}

func doubtText(doubt installed.Doubt) string {
	switch doubt {
	case installed.Unreadable:
		return "cannot be read"
	case installed.Damaged:
		return "damaged, or past a limit"
	case installed.Unmarked:
		return "no mark of a compiler"
	case installed.StartUp:
		return "linked with a faulty GCC's start-up files, so other code from that GCC cannot be ruled out"
	case installed.StaticLibrary:
		return "may be linked with an exposed static library"
	}
	return string(doubt)
}

func (p *Printer) rebuildSteps(result Exposure) {
	var commands, repairs []string
	compilers, unrecorded := 0, 0
	for _, install := range result.inState(installed.Exposed) {
		switch command := reinstallCommand(install); {
		case command != "":
			commands = append(commands, command)
		case install.HasCompiler:
			compilers++
		default:
			unrecorded++
		}
	}
	if compilers > 0 {
		which := Count(compilers, "install has", "installs have")
		p.Line("Do not reinstall a compiler (", which, " one): that undoes its repairs.")
	}
	if unrecorded > 0 {
		which := Count(unrecorded, "install", "installs")
		p.Line("Rebuild by hand what has no record of EasyBuild or Spack (", which, ").")
	}
	p.Line("A workaround's flags clear software only if it is built with -g. A rebuilt compiler always does.")
	p.Line()
	p.Line("First repair the compilers, if that is still to do:")
	for _, folder := range result.Folders {
		isThere := func(i *installed.Install) bool { return i.HasCompiler && dirs.Holds(folder, i.Path) }
		if slices.ContainsFunc(result.Installs, isThere) {
			repairs = append(repairs, shell.Join("fixup", "apply", "--all", "--to", folder))
		}
	}
	if repairs == nil {
		repairs = []string{"fixup apply --all --to COMPILER"}
	}
	for _, command := range repairs {
		p.Line("  ", command)
	}
	if len(commands) > 0 {
		p.Line("Then rebuild, in this order:")
	}
	for _, command := range commands {
		p.Line("  ", command)
	}
}

// reinstallCommand is "" for an install that is not exposed, has no record, or holds a compiler.
func reinstallCommand(install *installed.Install) string {
	record := install.Record
	switch {
	case install.State() != installed.Exposed || record == nil || install.HasCompiler:
		return ""
	case record.Builder == installed.EasyBuild:
		// By name, since EasyBuild deletes the install, and with it the copy there and its patches.
		return shell.Join("eb", "--rebuild", filepath.Base(record.File))
	case record.Hash != "":
		return shell.Join("spack", "install", "--overwrite", "--no-cache", "--yes-to-all", "/"+record.Hash)
	}
	return ""
}

// MarshalJSON gives the document that docs/exposure.md describes.
func (e Exposure) MarshalJSON() ([]byte, error) {
	document := exposureDocument{
		Schema:    Schema,
		CheckedAt: e.CheckedAt.UTC().Truncate(time.Second),
		Host:      e.Host,
		JudgedBy:  e.bugIDs(),
	}
	for _, install := range e.Installs {
		item := installItem{
			Path:      install.Path,
			State:     install.State(),
			Compilers: append([]string{}, install.Compilers...),
			Bugs:      append([]registry.ID{}, install.BugIDs()...),
			Binaries:  install.Binaries,
			Rebuild:   reinstallCommand(install),
		}
		for _, id := range item.Bugs {
			item.Evidence = append(item.Evidence, installEvidence{Bug: id, filesItem: filesItem(install.Bugs[id])})
		}
		for _, doubt := range slices.Sorted(maps.Keys(install.Doubts)) {
			files := filesItem(install.Doubts[doubt])
			item.Evidence = append(item.Evidence, installEvidence{Doubt: doubt, filesItem: files})
		}
		document.Installs = append(document.Installs, item)
	}
	return json.Marshal(document)
}

type exposureDocument struct {
	Schema    int           `json:"schema"`
	CheckedAt time.Time     `json:"checked_at"`
	Host      host.Host     `json:"host"`
	JudgedBy  []registry.ID `json:"judged_by"`
	Installs  []installItem `json:"installs"`
}

type installItem struct {
	Path      string            `json:"path"`
	State     installed.State   `json:"state"`
	Compilers []string          `json:"compilers"`
	Bugs      []registry.ID     `json:"bugs"`
	Binaries  int               `json:"binaries"`
	Evidence  []installEvidence `json:"evidence,omitempty"`
	Rebuild   string            `json:"rebuild,omitempty"`
}

type installEvidence struct {
	Bug   registry.ID     `json:"bug,omitempty"`
	Doubt installed.Doubt `json:"doubt,omitempty"`
	filesItem
}

type filesItem struct {
	Count int    `json:"files"`
	First string `json:"first"`
}
