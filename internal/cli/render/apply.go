package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/remedy"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Receipt is the document of apply and revert.
type Receipt struct {
	Schema int `json:"schema"`
	*apply.Receipt
}

// Batch is the document of apply and revert on a folder of installs, and of apply --all.
type Batch struct {
	Schema  int              `json:"schema"`
	DryRun  bool             `json:"dry_run"`
	Targets []*apply.Receipt `json:"targets"`
	Errors  []document.Error `json:"errors"`
	// changed holds the targets that change, and remaining those that keep a bug.
	changed, remaining map[string]bool
}

// Conflicts is the document of an apply that was refused because patches do not fit.
type Conflicts struct {
	Schema    int              `json:"schema"`
	Target    string           `json:"target"`
	Conflicts []apply.Conflict `json:"conflicts"`
}

// notNeeded is the result for an entry whose bug the target does not have.
const notNeeded apply.Result = "not-needed"

// ReceiptDocument adds to a job's receipt what was left alone, what was proven, and what remains.
func ReceiptDocument(job *remedy.Job) Receipt {
	receipt := *job.Receipt
	receipt.Repairs = append([]apply.Outcome{}, receipt.Repairs...)
	if job.Build != nil && receipt.DryRun {
		receipt.Repairs = append(receipt.Repairs, plannedBuild(job.Build))
	}
	for _, unneeded := range job.Unneeded {
		receipt.Repairs = append(receipt.Repairs, unneededOutcome(unneeded))
	}
	notes := []string{}
	if job.Changes() && !receipt.DryRun {
		notes = append(notes, notesOnChange(job)...)
	}
	notes = append(notes, receipt.Notes...)
	notes = append(notes, job.Recovered...)
	notes = append(notes, notesOnPlan(job)...)
	receipt.Notes = notes
	return Receipt{Schema: Schema, Receipt: &receipt}
}

func unneededOutcome(unneeded remedy.Unneeded) apply.Outcome {
	finding := unneeded.Finding
	name := string(finding.Entry.ID)
	outcome := apply.Outcome{Name: name, Result: apply.AlreadyApplied, Files: []string{}, Notes: []string{}}
	if !unneeded.Applied {
		outcome.Result = notNeeded
		outcome.Notes = []string{lastEvidence(finding).Says}
	}
	return outcome
}

func lastEvidence(finding diagnose.Finding) document.Evidence {
	return EvidenceDocument(finding, finding.Evidence[len(finding.Evidence)-1])
}

func notesOnChange(job *remedy.Job) []string {
	switch {
	case job.Tree != nil && job.Tree.Kind.Name == registry.GCCTree:
		return []string{"the fix takes effect when GCC is rebuilt from this tree"}
	case job.Compiler == nil:
		return nil
	}
	proven := "ordinary C and C++ still compile, and no known bug has appeared"
	if len(job.Cures) > 0 {
		proven = "the probe or inspection that showed the bug now passes, and ordinary C and C++ still compile"
	}
	notes := []string{"proven on " + job.Compiler.Path + ": " + proven}
	if job.Build != nil {
		notes = append(notes, notesOnBuild(job.Build)...)
	}
	return append(notes, "to undo it: "+shell.Join("fixup", "revert", "--to", job.Compiler.Prefix))
}

func notesOnPlan(job *remedy.Job) []string {
	var notes []string
	for _, passed := range job.PassedOver {
		notes = append(notes, "the preferred remedy, "+passed.Remedy.Name+", was passed over: "+inOneLine(passed.Err))
	}
	for _, flags := range job.Specs {
		if flags.Remedy.Cost != "" {
			const note = "the cost, for everyone who uses this compiler, of %s's flags on every file: %s"
			notes = append(notes, fmt.Sprintf(note, flags.ID, flags.Remedy.Cost))
		}
		if flags.Remedy.Partial() {
			notes = append(notes, fmt.Sprintf("this is only a partial cure of %s. %s", flags.ID, flags.Remedy.Proof))
		}
	}
	for _, finding := range job.Remaining {
		notes = append(notes, remainingNote(finding))
	}
	return notes
}

// inOneLine gives an error's first line, and its first hint.
func inOneLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	if hints := hint.Of(err); len(hints) > 0 && !strings.Contains(hints[0], "\n") {
		return line + "; " + hints[0]
	}
	return line
}

func remainingNote(finding diagnose.Finding) string {
	doc := FindingDocument(finding)
	next := "For its remedies: " + showCommand(doc.ID)
	switch {
	case doc.Verdict == diagnose.Mitigated:
		revert := shell.Join("fixup", "revert", string(doc.ID), "--to", finding.Compiler.InstallTarget())
		next = "To cure it at no cost in speed, take its flags out and apply it again: " + revert
	case doc.Confirm != "":
		next = "To confirm it: " + doc.Confirm
	case len(doc.Remedies) > 0 && doc.Remedies[0].Target != "":
		next = "To repair it: " + doc.Remedies[0].Commands[0]
	}
	return fmt.Sprintf("%s remains %s. %s %s", doc.ID, doc.Verdict, doc.Summary, next)
}

// BatchDocument collects the jobs' receipts and failures.
func BatchDocument(batch *remedy.Batch, dryRun bool) Batch {
	doc := Batch{
		Schema: Schema, DryRun: dryRun, Targets: []*apply.Receipt{}, Errors: []document.Error{},
		changed: map[string]bool{}, remaining: map[string]bool{},
	}
	for _, job := range batch.Jobs {
		if job.Err != nil {
			doc.Errors = append(doc.Errors, document.NewError(job.Target, Advised(job.Err)))
			continue
		}
		receipt := ReceiptDocument(job).Receipt
		if job.Changes() {
			doc.changed[receipt.Target] = true
		}
		if len(job.Remaining) > 0 {
			doc.remaining[receipt.Target] = true
		}
		doc.add(receipt)
	}
	return doc
}

// add gives an install one receipt, though its rebuild is a job of its own.
func (b *Batch) add(receipt *apply.Receipt) {
	if len(b.Targets) == 0 || b.Targets[len(b.Targets)-1].Target != receipt.Target {
		b.Targets = append(b.Targets, receipt)
		return
	}
	earlier := b.Targets[len(b.Targets)-1]
	earlier.Repairs = append(earlier.Repairs, receipt.Repairs...)
	earlier.Diff += receipt.Diff
	for _, note := range receipt.Notes {
		earlier.Notes = lists.AppendNew(earlier.Notes, note)
	}
}

// Receipt writes a line for each repair and, for a dry run, the diff.
func (p *Printer) Receipt(receipt Receipt) {
	if len(receipt.Repairs) == 0 {
		p.Line("nothing to do in ", receipt.Target)
	}
	p.receiptLines(receipt.Receipt)
}

func (p *Printer) receiptLines(receipt *apply.Receipt) {
	for _, outcome := range receipt.Repairs {
		p.Styled(Green, resultVerb(outcome.Result, receipt.DryRun))
		p.Line(" ", joinNonEmpty(": ", outcome.Name, fileList(outcome.Files)))
		p.repairFacts(outcome.Facts)
		for _, path := range outcome.Refreshed {
			p.Line("  ", refreshVerb(receipt.DryRun), " ", path)
		}
		p.notes("  ", outcome.Notes)
	}
	p.notes("", receipt.Notes)
	if receipt.Diff != "" {
		p.Line()
		p.diff(receipt.Diff)
	}
}

func resultVerb(result apply.Result, dryRun bool) string {
	switch {
	case dryRun && result == apply.Applied:
		return "would apply"
	case dryRun && result == apply.Reverted:
		return "would revert"
	}
	return strings.ReplaceAll(string(result), "-", " ")
}

func refreshVerb(dryRun bool) string {
	if dryRun {
		return "would refresh"
	}
	return "refreshed"
}

func fileList(paths []string) string {
	const mostNamed = 3
	if len(paths) > mostNamed {
		return Count(len(paths), "file", "files")
	}
	return strings.Join(paths, ", ")
}

func (p *Printer) repairFacts(facts map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		p.Line("  ", name, ": ", facts[name])
	}
}

func (p *Printer) notes(indent string, notes []string) {
	for _, note := range notes {
		p.Styled(Yellow, indent+"note:")
		p.Line(" ", note)
	}
}

// diff keeps carriage returns at the ends of lines, and form feeds, so that the output still applies.
func (p *Printer) diff(text string) {
	styles := map[byte]Style{'+': Green, '-': Red, '@': Dim, 'd': Bold}
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\f\r\n")
		p.Styled(styles[line[0]], body)
		_, _ = p.out.WriteString(line[len(body):]) // Flush reports it
	}
}

// Batch prints what changes or remains in each install, and a summary that counts each install once.
func (p *Printer) Batch(batch Batch) {
	failed := map[string]bool{}
	for _, failure := range batch.Errors {
		failed[failure.Target] = true
	}
	var changed, unrepaired, healthy int
	for _, receipt := range batch.Targets {
		switch {
		case failed[receipt.Target]:
		case batch.changed[receipt.Target]:
			changed++
		case batch.remaining[receipt.Target]:
			unrepaired++
		default:
			healthy++
		}
		if batch.changed[receipt.Target] || batch.remaining[receipt.Target] {
			p.heading(Bold, receipt.Target)
			p.receiptLines(receipt)
			p.Line()
		}
	}
	for _, target := range slices.Sorted(maps.Keys(failed)) {
		p.Styled(Red, "failed")
		p.Line(" ", target)
	}
	verb := "changed"
	if batch.DryRun {
		verb = "would change"
	}
	installs := Count(changed+unrepaired+healthy+len(failed), "install", "installs")
	summary := fmt.Sprintf("%s: %d %s, %d needed nothing, %d failed", installs, changed, verb, healthy, len(failed))
	if unrepaired > 0 {
		summary += fmt.Sprintf(", %d with only bugs that remain", unrepaired)
	}
	p.Line(summary, ".")
}

// Question shows a plan, without its diffs, and asks whether to carry it out.
func (p *Printer) Question(plan Batch) {
	for _, receipt := range plan.Targets {
		receipt.Diff = ""
	}
	p.Batch(plan)
	p.Styled(Bold, "Change "+Count(len(plan.changed), "install", "installs")+"? [y/N] ")
}

// Repairing shows what apply or revert is busy with.
func (p *Progress) Repairing(step remedy.Step) {
	doing := map[remedy.Stage]string{
		remedy.Searching:     "finding compilers in",
		remedy.Examining:     "examining",
		remedy.Fetching:      "getting",
		remedy.MakingHeaders: "making fixed headers for",
		remedy.Proving:       "proving the repair of",
	}
	p.Show(doing[step.Stage] + " " + step.Subject)
}
