package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"fixup/internal/evidence/upstream"
	"fixup/internal/gitrepo"
	"fixup/internal/patch"
)

// Upstream is the result of "fixup upstream".
type Upstream struct {
	upstream.Report
	// Brief leaves the evidence out of the text.
	Brief bool
}

// Upstream prints each entry or patch by release line, newest first, and then what to do about it.
func (p *Printer) Upstream(result Upstream) {
	for _, outage := range result.Outages {
		p.outage(outage)
	}
	var droppable []string
	for i, subject := range result.Subjects {
		if i > 0 {
			p.Line()
		}
		p.upstreamSubject(subject, result.Brief)
		var ranges []string
		for _, r := range subject.Droppable() {
			ranges = append(ranges, fromTo(r.From, r.To))
		}
		if ranges != nil {
			droppable = append(droppable, strings.Join(subject.Patches, ", ")+": at "+strings.Join(ranges, ", "))
		}
	}
	if droppable != nil {
		p.Line()
		p.heading(Bold, "Can be dropped")
	}
	for _, line := range droppable {
		p.Line("  ", line)
	}
	if len(result.Audit) > 0 {
		p.Line()
		p.heading(Red, "Upstream contradicts the registry")
	}
	for _, found := range result.Audit {
		p.Line("  ", joinNonEmpty(": ", string(found.ID), contradictionText(found), strings.Join(found.Refs, ", ")))
	}
}

func (p *Printer) outage(outage gitrepo.Outage) {
	p.Styled(Yellow, "offline: ")
	p.Line(outage.Err.Error())
	if at := outage.CachedAt; !at.IsZero() {
		age := elapsed(time.Since(at))
		p.Line("This answer is from the cache, which is ", age, " old (", at.Format("2006-01-02 15:04"), ").")
	}
	p.Line()
}

// refSpan is neighbouring refs of one release line that have the same state.
type refSpan []upstream.Result

// releaseLines groups results into lines, and each line into spans, all oldest first.
func releaseLines(results []upstream.Result) [][]refSpan {
	var lines [][]refSpan
	for i, result := range results {
		startsLine := i == 0 || result.Ref.Version == nil || result.Ref.Line() != results[i-1].Ref.Line()
		if startsLine {
			lines = append(lines, nil)
		}
		line := lines[len(lines)-1]
		if startsLine || result.State != results[i-1].State {
			line = append(line, nil)
		}
		line[len(line)-1] = append(line[len(line)-1], result)
		lines[len(lines)-1] = line
	}
	return lines
}

func (p *Printer) upstreamSubject(subject upstream.Subject, brief bool) {
	p.Styled(Bold, subject.ID)
	p.Line(strings.TrimRight("  "+subject.Summary, " "))
	width := 0
	for _, result := range subject.Results {
		width = max(width, len(result.Ref.Line()))
	}
	// Each reason is given once, under the newest line that has it.
	given := map[string]bool{}
	for _, line := range slices.Backward(releaseLines(subject.Results)) {
		p.releaseLine(line, width)
		if brief {
			continue
		}
		for i, span := range slices.Backward(line) {
			// Of the conflicts that a line starts with, the last is the nearest to fitting.
			example := span[0]
			if i == 0 && example.State == upstream.Conflicts {
				example = span[len(span)-1]
			}
			for _, evidence := range example.Evidence {
				text := historyText(evidence)
				if !given[text] {
					p.heading(Dim, strings.Repeat(" ", width+6)+refLabel(example.Ref)+": "+text)
				}
				given[text] = true
			}
		}
	}
}

// releaseLine prints a line such as "gcc-14  fixed from 14.4; applies to 14.1 to 14.3; conflicts before".
func (p *Printer) releaseLine(line []refSpan, width int) {
	styles := map[upstream.State]Style{upstream.Fixed: Green, upstream.Conflicts: Red, upstream.Unknown: Yellow}
	p.Styled(Plain, fmt.Sprintf("  %-*s  ", width, line[0][0].Ref.Line()))
	for i, span := range slices.Backward(line) {
		isNewest := i == len(line)-1
		if !isNewest {
			p.Styled(Plain, "; ")
		}
		state := span[0].State
		p.Styled(styles[state], string(state))
		from, to := refLabel(span[0].Ref), refLabel(span[len(span)-1].Ref)
		switch {
		case span[0].Ref.Version == nil:
		case state == upstream.Applies:
			p.Styled(Plain, " to "+fromTo(from, to))
		case isNewest && state == upstream.Fixed && (i > 0 || from != to):
			p.Styled(Plain, " from "+from)
		case i == 0 && !isNewest:
			p.Styled(Plain, " before")
		default:
			p.Styled(Plain, " in "+fromTo(from, to))
		}
	}
	p.Line()
}

// refLabel is a ref's name without what its whole line shares.
func refLabel(ref upstream.Release) string { return strings.TrimPrefix(ref.Name, ref.Prefix) }

func fromTo(from, to string) string {
	if from == to {
		return from
	}
	return from + " to " + to
}

func elapsed(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age >= 2*day:
		return Count(int(age/day), "day", "days")
	case age >= 2*time.Hour:
		return Count(int(age/time.Hour), "hour", "hours")
	case age >= 2*time.Minute:
		return Count(int(age/time.Minute), "minute", "minutes")
	}
	return Count(int(age/time.Second), "second", "seconds")
}

func contradictionText(c upstream.Contradiction) string {
	switch {
	case c.Commit != "":
		return fmt.Sprintf("it names commit %s, which does not exist in this repository", c.Commit)
	case c.State == upstream.Fixed:
		return fmt.Sprintf("its affected range, %s, takes in releases that have the fix", c.Affects)
	}
	return fmt.Sprintf("its affected range, %s, leaves out later releases that lack the fix", c.Affects)
}

// historyText is the sentence for one piece of evidence from a repository.
func historyText(e upstream.Evidence) string {
	_, text := describeHistory(e)
	return text
}

// describeHistory also gives the kind that the evidence has in JSON.
func describeHistory(e upstream.Evidence) (kind, text string) {
	change := cmp.Or(e.Change.Patch, "the patch")
	if e.Change.Commit != "" {
		change = "commit " + e.Change.Commit.Short()
	}
	var commit, conflict string
	if e.Commit != nil {
		commit = e.Commit.ID.Short() + " (" + e.Commit.Subject + ")"
	}
	if e.Conflict != nil {
		conflict = joinNonEmpty(": ", e.Conflict.Path, e.Conflict.Reason)
	}

	switch e.Fact {
	case upstream.InFiles:
		return "content", "the files already have " + change
	case upstream.UnderLater:
		return "content", "the files already have " + change + ", under the patches after it"
	case upstream.WasInRelease:
		return "content", "the files had " + change + " at " + e.Release
	case upstream.HasFixedText:
		return "content", fmt.Sprintf("%s has the text of upstream's fix: %q", e.Path, e.Text)
	case upstream.LookAlike:
		return "content", "the lines that " + change + " leaves are there, but may be other code that looks the same"
	case upstream.AppliesAlone:
		return "content", change + " applies"
	case upstream.AppliesOnTop:
		return "content", change + " applies after the patches before it"
	case upstream.AppliesWithFuzz:
		return "content", fmt.Sprintf("%s applies with 'fixup apply --fuzz %d'", change, patch.UsualFuzz)
	case upstream.ConflictsAlone:
		return "content", change + " conflicts: " + conflict
	case upstream.ConflictsOnTop:
		return "content", change + " conflicts with the patches before it: " + conflict
	case upstream.AppearedWith:
		return "content", change + " was made by " + commit
	case upstream.Renamed:
		return "rename", e.Path + " is called " + e.NewPath + " here"
	case upstream.InHistory:
		return "ancestry", "the history has " + commit
	case upstream.NotInHistory:
		return "absent", "the history lacks " + commit
	case upstream.PickedAs:
		return "cherry-pick", change + " was cherry-picked as " + commit
	case upstream.MadeBy:
		return "patch-id", change + " was made by " + commit
	case upstream.RewrittenBy:
		return "rewrite", "its lines were later rewritten by " + commit + ", which may or may not keep the fix"
	case upstream.UndoneBy:
		return "revert", "it was made, and then all or part of it was undone by " + commit
	case upstream.Gone:
		return "revert", "but the files no longer have what it changed"
	case upstream.FilesMissing:
		return "gap", "the files that " + change + " changes are not in this clone"
	case upstream.HistoryMissing:
		return "gap", "the clone has too little history to show whether it was made earlier"
	case upstream.CommitMissing:
		return "gap", change + " is not in this repository"
	case upstream.NoCommitForBug:
		return "absent", "no commit here or on the trunk names the bug"
	case upstream.NoLines:
		return "gap", change + " has no lines to look for, or too many"
	case upstream.PatchNotFetched:
		return "gap", change + " could not be downloaded"
	}
	return "", ""
}

// MarshalJSON gives the document that docs/upstream.md describes.
func (u Upstream) MarshalJSON() ([]byte, error) {
	document := upstreamDocument{
		Schema:    Schema,
		Results:   []refResult{},
		Droppable: []droppablePatches{},
		Audit:     []auditItem{},
		Outages:   []outageItem{},
	}
	for _, subject := range u.Subjects {
		for _, result := range subject.Results {
			document.Results = append(document.Results, newRefResult(subject.ID, result))
		}
		droppable := droppablePatches{ID: subject.ID, Patches: subject.Patches}
		for _, r := range subject.Droppable() {
			droppable.Ranges = append(droppable.Ranges, refRange(r))
		}
		if droppable.Ranges != nil {
			document.Droppable = append(document.Droppable, droppable)
		}
	}
	for _, c := range u.Audit {
		refs := append([]string{}, c.Refs...)
		document.Audit = append(document.Audit, auditItem{string(c.ID), contradictionText(c), refs, c.Commit})
	}
	for _, outage := range u.Outages {
		document.Outages = append(document.Outages, outageItem{outage.Err.Error(), outage.CachedAt})
	}
	return json.Marshal(document)
}

type upstreamDocument struct {
	Schema    int                `json:"schema"`
	Results   []refResult        `json:"results"`
	Droppable []droppablePatches `json:"droppable"`
	Audit     []auditItem        `json:"audit"`
	Outages   []outageItem       `json:"outages"`
}

type refResult struct {
	ID       string         `json:"id"`
	Ref      string         `json:"ref"`
	State    upstream.State `json:"state"`
	Evidence []refEvidence  `json:"evidence"`
}

type refEvidence struct {
	Kind   string     `json:"kind"`
	Text   string     `json:"text"`
	Commit gitrepo.ID `json:"commit,omitempty"`
}

func newRefResult(id string, result upstream.Result) refResult {
	converted := refResult{ID: id, Ref: result.Ref.Name, State: result.State, Evidence: []refEvidence{}}
	for _, e := range result.Evidence {
		var item refEvidence
		item.Kind, item.Text = describeHistory(e)
		if e.Commit != nil {
			item.Commit = e.Commit.ID
		}
		converted.Evidence = append(converted.Evidence, item)
	}
	return converted
}

type droppablePatches struct {
	ID      string     `json:"id"`
	Patches []string   `json:"patches"`
	Ranges  []refRange `json:"ranges"`
}

type refRange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type auditItem struct {
	ID     string     `json:"id"`
	Text   string     `json:"text"`
	Refs   []string   `json:"refs"`
	Commit gitrepo.ID `json:"commit,omitempty"`
}

type outageItem struct {
	Error    string    `json:"error"`
	CachedAt time.Time `json:"cached_at,omitzero"`
}

// Omitted warns of the items in an easyconfig that are left out.
func Omitted(out io.Writer, easyconfig string, names []string) {
	const why = " also has files that EasyBuild copies, or applies outside the source. These are left out: "
	warn(out, "warning:", easyconfig+why+strings.Join(names, ", "))
}
