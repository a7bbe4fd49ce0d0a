package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/fetch"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/fixes"
)

// EntryList is the result of list.
type EntryList struct {
	Schema  int               `json:"schema"`
	Entries []*registry.Entry `json:"entries"`
	// Fixes stand in for the bugs in the table of upstream's fixes that have no entry.
	Fixes []*registry.Entry `json:"fixes,omitempty"`
}

// EntryList prints a line for each entry.
func (p *Printer) EntryList(list EntryList) {
	list.Entries = slices.Concat(list.Entries, list.Fixes)
	width := 0
	for _, entry := range list.Entries {
		width = max(width, len(entry.ID))
	}
	for _, entry := range list.Entries {
		p.Styled(Bold, fmt.Sprintf("%-*s", width, entry.ID))
		p.Line(fmt.Sprintf("  %-15s  %-10s  ", entry.Kind, entry.Evidence), entry.Summary)
	}
	if len(list.Entries) == 0 {
		p.Line("No entry mentions all of those words.")
	}
}

// EntryPage is the result of show.
type EntryPage struct {
	Schema int `json:"schema"`
	*registry.Entry
	Waivers []registry.Waiver `json:"waivers,omitempty"`
}

// EntryPage prints all that is known of one entry.
func (p *Printer) EntryPage(page EntryPage) {
	p.Styled(Bold, string(page.ID))
	p.Line("  ", string(page.Kind), ", ", string(page.Evidence))
	p.Line(page.Summary)
	p.Line()
	p.Field("affects", page.Affects.String())
	p.Field("with", page.With.String())
	p.Field("on", commas(page.Arch))
	p.Field("in", commas(page.Languages))
	p.Field("needs", page.Trigger.Says)
	p.Detail("because", page.Trigger.Why)
	for _, probe := range page.Probes {
		p.Field("probe", fmt.Sprintf("%s: %s %s %s", probe.Name, probe.Mode, probe.File.Path, probe.Flags))
		p.Detail("seen to fire on", probe.FiresOn.String())
	}
	for _, signature := range page.Signatures {
		p.Field("in logs", strings.Join(signature.All, "  and  "))
	}
	for _, remedy := range page.Remedies {
		p.remedyEntry(remedy)
	}
	for _, workaround := range slices.Sorted(maps.Keys(page.Refuted)) {
		p.Field("refuted", workaround+": "+page.Refuted[workaround])
	}
	p.waivers(page.Waivers)
	p.Field("upstream", strings.Join(slices.Concat(page.Upstream.Commits, page.Upstream.Backports), "\n"))
	p.Field("notes", page.Notes)
	p.Field("related", commas(page.Related))
	p.Field("see", strings.Join(page.References, "\n"))
	if page.Layer != registry.BuiltIn {
		p.Field("from", page.Layer)
	}
}

func (p *Printer) waivers(waivers []registry.Waiver) {
	for _, waiver := range waivers {
		p.Field("waived", waiverSentence(waiver)+" ("+waiver.Layer+")")
	}
}

func (p *Printer) remedyEntry(remedy *registry.Remedy) {
	p.Field("remedy", remedy.Name+": "+remedy.Describe())
	p.Detail("for", strings.TrimSpace(cmp.Or(string(remedy.Tree), remedy.Family.Title())+" "+remedy.Versions.String()))
	p.Detail("cost", remedy.Cost)
	p.Detail("only on request", remedy.OptIn)
	p.Detail("silences only", strings.Join(remedy.Cures, ", "))
	p.Detail("proof", remedy.Proof)
	for _, releases := range slices.Sorted(maps.Keys(remedy.ProofOn)) {
		p.Detail("proof on "+releases, remedy.ProofOn[releases])
	}
}

// Lint is the result of a lint that found nothing wrong.
type Lint struct {
	Schema  int      `json:"schema"`
	Layers  []string `json:"layers"`
	Entries int      `json:"entries"`
	Waivers int      `json:"waivers"`
	// IdleWaivers have expired, or name no entry.
	IdleWaivers []registry.Waiver `json:"idle_waivers"`
}

// LintDocument sums up a valid registry, which was read from files.
func LintDocument(known *registry.Registry, files []string, idle []registry.Waiver) Lint {
	return Lint{
		Schema:      Schema,
		Layers:      append([]string{registry.BuiltIn}, files...),
		Entries:     len(known.Entries),
		Waivers:     len(known.Waivers),
		IdleWaivers: idle,
	}
}

// Lint prints the all-clear.
func (p *Printer) Lint(lint Lint) {
	for _, waiver := range lint.IdleWaivers {
		p.Line(waiver.Layer, ": the waiver of ", string(waiver.ID), " has expired or names no entry")
	}
	p.Line("Valid: ", Count(lint.Entries, "entry", "entries"), " and ", Count(lint.Waivers, "waiver", "waivers"),
		" in ", Count(len(lint.Layers), "file", "files"), ".")
}

// FixPage is the result of show, for a bug that has no written entry.
type FixPage struct {
	Schema  int               `json:"schema"`
	ID      registry.ID       `json:"id"`
	Summary string            `json:"summary"`
	Kind    registry.Kind     `json:"kind,omitempty"`
	URL     string            `json:"url"`
	Waivers []registry.Waiver `json:"waivers,omitempty"`
	*fixes.Bug
}

// FixPageDocument describes a bug in the table.
func FixPageDocument(bug *fixes.Bug, waivers []registry.Waiver) FixPage {
	entry := standIn(bug)
	return FixPage{
		Schema:  Schema,
		ID:      entry.ID,
		Summary: entry.Summary,
		Kind:    entry.Kind,
		URL:     bug.URL(),
		Waivers: waivers,
		Bug:     bug,
	}
}

// FixPage prints all that the table knows of one bug.
func (p *Printer) FixPage(page FixPage) {
	p.Styled(Bold, string(page.ID))
	p.Line("  ", joinNonEmpty(", ", string(page.Kind), "from upstream's record"))
	p.Line(page.Summary)
	p.Line()
	p.Field("tests in", languageTitles(page.Languages))
	for _, seen := range page.Sightings {
		sentence := fmt.Sprintf("GCC %s for %s: %s", commas(seen.Releases), seen.Arch, kindTitle(seen.Kind))
		if site := seen.Site; site.Function != "" {
			sentence += fmt.Sprintf(" in %s, at %s:%d", site.Function, site.File, site.Line)
		}
		p.Field("seen on", sentence)
	}
	if len(page.Sightings) == 0 {
		p.Field("seen on", "no release that was measured, which does not rule any out")
	}
	p.waivers(page.Waivers)
	p.Field("see", page.URL)
	p.Field("next", checkCommand("COMPILER", page.ID)+" --against NEWER-GCC-SOURCE")
}

// standIn is the entry of a bug that has no written one.
func standIn(bug *fixes.Bug) *registry.Entry {
	entry := bug.Entry()
	entry.Summary = fixSummary(bug, entry.Kind)
	return entry
}

// StandIns returns entries that list can print for bugs in the table.
func StandIns(bugs []*fixes.Bug) []*registry.Entry { return lists.Map(bugs, standIn) }

// Fetched is the document of "fixup fetch".
type Fetched struct {
	Schema  int            `json:"schema"`
	Mirror  string         `json:"mirror,omitempty"`
	Patches []fetch.Result `json:"patches"`
}

// Fetched writes a line for each file, and how to use a mirror.
func (p *Printer) Fetched(fetched Fetched) {
	if len(fetched.Patches) == 0 {
		p.Line("nothing to fetch: no patch is given by reference")
		return
	}
	for _, result := range fetched.Patches {
		p.Line(result.ID, ": ", result.Name, ": ", fetchOutcome(result.Origin))
	}
	if mirror, err := filepath.Abs(fetched.Mirror); err == nil && fetched.Mirror != "" {
		p.Line()
		p.Line("On hosts with no network: export ", fetch.MirrorVariable, "=", shell.Quote(mirror))
	}
}

func fetchOutcome(origin fetch.Origin) string {
	switch origin {
	case fetch.Downloaded:
		return "downloaded"
	case fetch.Cache:
		return "in the cache"
	case fetch.Mirror:
		return "in the mirror"
	}
	return "failed"
}
