// Package document is the JSON that check and explain write, as plain types. render fills them in,
// and report reads them back. docs/json.md describes each field.
package document

import (
	"cmp"
	"slices"
	"time"

	"fixup/internal/diagnose"
	"fixup/internal/evidence/host"
	"fixup/internal/evidence/replay"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// Schema is the version of every JSON document that fixup prints.
const Schema = 1

// Report is the result of check, and of explain.
type Report struct {
	Findings []Finding `json:"findings"`
	Hints    []Hint    `json:"hints"`
	// CheckedAt, Host and Scope are given only by check.
	CheckedAt time.Time `json:"checked_at,omitzero"`
	Host      host.Host `json:"host,omitzero"`
	Scope     Scope     `json:"scope,omitzero"`
	Targets   []Target  `json:"targets,omitempty"`
	Errors    []Error   `json:"errors,omitempty"`
	// Next has the command that repairs each folder of installs that needs it.
	Next []string `json:"next,omitempty"`
}

// Fails reports whether any finding does.
func (r *Report) Fails() bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.Verdict.Fails() })
}

// Scope is what a check was asked to look at.
type Scope struct {
	Bugs []string `json:"bugs,omitempty"`
	All  bool     `json:"all,omitempty"`
	// Flags is nil if the build's flags were not given.
	Flags     []string            `json:"flags,omitzero"`
	Languages []registry.Language `json:"languages,omitempty"`
	// Database is the build folder or compile_commands.json that gave the compilers and their flags.
	Database string `json:"database,omitempty"`
}

// Finding is the verdict on one bug for one target.
type Finding struct {
	ID      registry.ID      `json:"id"`
	Target  string           `json:"target"`
	Verdict diagnose.Verdict `json:"verdict"`
	Kind    registry.Kind    `json:"kind,omitempty"`
	Summary string           `json:"summary"`
	// URL is where to read of the bug.
	URL      string     `json:"url,omitempty"`
	Evidence []Evidence `json:"evidence"`
	// Confirm is the command that would settle a suspicion.
	Confirm  string    `json:"confirm,omitempty"`
	Remedies []Remedy  `json:"remedies"`
	Refuted  []Refuted `json:"refuted"`
	// Waiver is given for a waived finding.
	Waiver *Waiver `json:"waiver,omitempty"`
	// Count is how often a log shows the failure.
	Count int `json:"count,omitempty"`
	// Fix is nil unless upstream's record is among the evidence.
	*Fix
}

// WorstFirst orders findings by verdict, then by the harm that the kind of bug does.
func WorstFirst(a, b Finding) int {
	return cmp.Or(a.Verdict.Compare(b.Verdict), a.Kind.Compare(b.Kind))
}

// Source is where a piece of evidence comes from.
type Source string

// The sources of evidence.
const (
	FromProbe   Source = "probe"
	FromTest    Source = "test"
	FromVersion Source = "version"
	FromCode    Source = "source"
	FromHistory Source = "history"
	FromHeaders Source = "headers"
	FromFlags   Source = "flags"
	FromLog     Source = "log"
	FromWaiver  Source = "waiver"
)

// Evidence is one observation.
type Evidence struct {
	Source Source `json:"source"`
	Says   string `json:"says"`
	// Output is the line of a compiler's output that shows it.
	Output string `json:"output,omitempty"`
	// File and Line place it in a log.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Remedy is one of an entry's remedies, as it applies to a target.
type Remedy struct {
	Kind registry.RemedyKind `json:"kind"`
	Name string              `json:"name"`
	Does string              `json:"does"`
	// Target is what apply takes with --to, where one command repairs the finding's target as it stands.
	Target string `json:"target,omitempty"`
	// Commands carry it out, in order. Words in capitals are for the user to fill in.
	Commands []string `json:"commands,omitempty"`
	Flags    []string `json:"flags,omitempty"`
	Remove   []string `json:"remove,omitempty"`
	Replace  []string `json:"replace,omitempty"`
	Cost     string   `json:"cost,omitempty"`
	OptIn    string   `json:"opt_in,omitempty"`
	// Partial marks flags that avoid only some of the ways into the bug.
	Partial bool `json:"partial,omitempty"`
	// Unproven marks flags that no probe has shown to work.
	Unproven bool   `json:"unproven,omitempty"`
	Proof    string `json:"proof,omitempty"`
}

// Refuted is a workaround that is known not to work.
type Refuted struct {
	Workaround string `json:"workaround"`
	Reason     string `json:"reason"`
}

// Waiver says who accepted a finding, why, and for how long.
type Waiver struct {
	Reason string       `json:"reason"`
	By     string       `json:"by,omitempty"`
	Until  registry.Day `json:"until,omitempty"`
}

// Hint is advice that is not a known bug.
type Hint struct {
	Kind HintKind `json:"kind"`
	Says string   `json:"says"`
	// Cures are given for an unknown crash, likeliest first. Next is then the command that tests them.
	Cures    []string   `json:"cures,omitempty"`
	Next     string     `json:"next,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
	Count    int        `json:"count,omitempty"`
	// Candidates are given for an unknown crash, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// HintKind names a hint for scripts. The page of each command lists its own.
type HintKind string

// Candidate is an upstream bug that crashes where an unknown crash does.
type Candidate struct {
	ID      registry.ID        `json:"id"`
	Match   Match              `json:"match"`
	FixedIn []registry.Version `json:"fixed_in"`
	URL     string             `json:"url"`
	// Standing and Says are what triage learnt of it from other compilers.
	Standing Standing `json:"standing,omitempty"`
	Says     string   `json:"says,omitempty"`
}

// Match is how near a candidate crashes to the crash in hand.
type Match string

// The matches.
const (
	SameLine     Match = "line"
	SameFunction Match = "function"
)

// Standing is what other releases of GCC show of a candidate.
type Standing string

// The standings, best first.
const (
	Supported Standing = "supported"
	Open      Standing = "open"
	Doubtful  Standing = "doubtful"
	RuledOut  Standing = "ruled-out"
)

// Target is a compiler, tree or log that was examined.
type Target struct {
	Path    string           `json:"path"`
	Title   string           `json:"title"`
	Family  registry.Family  `json:"family,omitempty"`
	Version registry.Version `json:"version"`
	// Module names the modules in whose environment a compiler was judged.
	Module string `json:"module,omitempty"`
	// Checked is how many entries could concern it.
	Checked int `json:"checked"`
	// Repairs are those that fixup has recorded in it.
	Repairs []Repair `json:"repairs,omitempty"`
	// Upstream is given for a GCC, and Replay too under --against.
	Upstream *Upstream `json:"upstream,omitempty"`
	Replay   *Replay   `json:"replay,omitempty"`
}

// Repair is a change that fixup made to a target.
type Repair struct {
	Name string    `json:"name"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
}

// Error is a target that could not be examined.
type Error struct {
	Target  string   `json:"target"`
	Message string   `json:"message"`
	Hints   []string `json:"hints,omitempty"`
}

// NewError records err, with its hints.
func NewError(target string, err error) Error {
	return Error{Target: target, Message: err.Error(), Hints: hint.Of(err)}
}

// Upstream is what the table of upstream's fixes says of a GCC's release and architecture.
type Upstream struct {
	// Measured is false if the table cannot say. The rest is then left out.
	Measured bool `json:"measured"`
	// Tally counts the bugs that later releases of the same branch fix.
	*Tally
	// Beyond counts those that only a newer major release fixes. It is left out if they were not measured.
	Beyond *Tally `json:"beyond_branch,omitempty"`
}

// Tally counts the bugs that are known to show on a release.
type Tally struct {
	Bugs map[registry.Kind]int `json:"bugs"`
	// FixedIn is the first release that has all their fixes.
	FixedIn registry.Version `json:"fixed_in,omitempty"`
}

// Total is the number of bugs of all kinds. A nil Tally has none.
func (t *Tally) Total() int {
	total := 0
	if t != nil {
		for _, count := range t.Bugs {
			total += count
		}
	}
	return total
}

// Replay sums up check --against on one compiler. Each bug is counted once.
type Replay struct {
	// Source is as the user named it, and Version its release.
	Source    string           `json:"source"`
	Ref       string           `json:"ref,omitempty"`
	Version   registry.Version `json:"version"`
	Reference string           `json:"reference,omitempty"`
	// Bugs is how many were chosen. Failed, Passed and NotTried add up to it.
	Bugs     int                                         `json:"bugs"`
	Failed   map[registry.Kind]map[registry.Language]int `json:"failed"`
	Passed   int                                         `json:"passed"`
	NotTried map[replay.Reason]int                       `json:"not_tried"`
}

// Fix is the part of a finding that comes from upstream's record.
type Fix struct {
	// FixedIn is the first release with the fix on each branch that has it.
	FixedIn   []registry.Version `json:"fixed_in"`
	Component string             `json:"component,omitempty"`
	// Written is set if the registry has an entry for the bug.
	Written bool `json:"written,omitempty"`
	// The rest is given if a test was replayed: its path in the source and, if it failed, how to see that again.
	Test     string            `json:"test,omitempty"`
	Language registry.Language `json:"language,omitempty"`
	Flags    []string          `json:"flags,omitzero"`
	Repeat   string            `json:"repeat,omitempty"`
}
