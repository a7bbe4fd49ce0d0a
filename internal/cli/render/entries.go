package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fixup/registry"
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
	for _, waiver := range page.Waivers {
		p.Field("waived", waiverSentence(waiver)+" ("+waiver.Layer+")")
	}
	p.Field("upstream", strings.Join(slices.Concat(page.Upstream.Commits, page.Upstream.Backports), "\n"))
	p.Field("notes", page.Notes)
	p.Field("related", commas(page.Related))
	p.Field("see", strings.Join(page.References, "\n"))
	if page.Layer != registry.BuiltIn {
		p.Field("from", page.Layer)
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
