package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/fleet"
	"fixup/internal/impact/installed"
	"fixup/registry"
)

// Survey is the result of report.
type Survey struct {
	Schema int `json:"schema"`
	*fleet.Survey
	// Changes is nil without --since.
	Changes []fleet.Change `json:"changes,omitzero"`
}

const (
	notChecked = "not checked"
	notThere   = "absent or not scanned"
	minuteUTC  = "2006-01-02 15:04 UTC"
)

// surveyView is what the text, the Markdown and the page all show.
type surveyView struct {
	fleet.Matrix
	Headline string
	// Urgent lists come before the table of toolchains, and the Others after it.
	Urgent, Others []nodeList
}

// nodeList is lines of text, each of which holds for some nodes.
type nodeList struct {
	Title, Column string
	// IsCommands says that the lines are to be pasted.
	IsCommands bool
	Lines      []nodeLine
}

type nodeLine struct {
	fleet.Nodes
	Text string
}

// nodesByText gathers the nodes of each line, in order of appearance.
type nodesByText struct {
	texts []string
	names map[string][]string
}

func (n *nodesByText) add(text string, names []string) {
	if n.names == nil {
		n.names = map[string][]string{}
	}
	if n.names[text] == nil {
		n.texts = append(n.texts, text)
	}
	n.names[text] = append(n.names[text], names...)
}

func (n *nodesByText) lines() []nodeLine {
	var lines []nodeLine
	for _, text := range n.texts {
		lines = append(lines, nodeLine{Nodes: fleet.Fold(n.names[text]), Text: text})
	}
	return lines
}

func newSurveyView(survey Survey) surveyView {
	view := surveyView{Matrix: survey.Matrix()}
	view.Headline = surveyHeadline(survey, view.Matrix)
	var commands, repairs, waivers, software, machines, hints nodesByText
	for _, toolchain := range view.Toolchains {
		for _, row := range toolchain.Rows {
			addRowLines(row, &commands, &repairs, &waivers)
		}
	}
	for _, group := range survey.Groups {
		machines.add(joinNonEmpty("; ", string(group.Host.Arch), group.Host.CPU, group.Host.OS), group.Names)
		for _, advice := range group.Hints {
			hints.add(advice.Says, group.Names)
		}
		for _, install := range group.Installs {
			if install.State != installed.Clear {
				text := joinNonEmpty(": ", install.Path, string(install.State), commas(install.Bugs))
				software.add(text, group.Names)
			}
		}
	}
	view.Urgent = nonEmptyLists(
		nodeList{Title: "No result", Column: "What happened", Lines: gapLines(survey.Missing)},
		nodeList{Title: "New", Column: "Finding", Lines: changeLines(survey.Changes, fleet.New)},
		nodeList{Title: "Gone", Column: "Finding", Lines: changeLines(survey.Changes, fleet.Gone)},
	)
	view.Others = nonEmptyLists(
		nodeList{Title: "Repair now", Column: "Command", IsCommands: true, Lines: commands.lines()},
		nodeList{Title: "Software in doubt", Column: "Install", Lines: software.lines()},
		nodeList{Title: "Repairs in place", Column: "Repair", Lines: repairs.lines()},
		nodeList{Title: "Waivers", Column: "Waiver", Lines: waivers.lines()},
		nodeList{Title: "Nodes", Column: "CPU and OS", Lines: machines.lines()},
		nodeList{Title: "Scanned", Column: "When", Lines: scanLines(survey.Scans)},
		nodeList{Title: "Hints", Column: "Hint", Lines: hints.lines()},
	)
	return view
}

func nonEmptyLists(lists ...nodeList) []nodeList {
	return slices.DeleteFunc(lists, func(list nodeList) bool { return len(list.Lines) == 0 })
}

func addRowLines(row *fleet.Row, commands, repairs, waivers *nodesByText) {
	for _, repair := range row.Repairs {
		when := repair.At.UTC().Format(minuteUTC)
		repairs.add(fmt.Sprintf("%s in %s, by %s, %s", repair.Name, row.Path, repair.By, when), row.Names)
	}
	for _, finding := range row.Findings {
		if waiver := finding.Waiver; waiver != nil {
			accepted := registry.Waiver{Target: row.Path, Reason: waiver.Reason, By: waiver.By, Until: waiver.Until}
			waivers.add(string(finding.ID)+" in "+waiverSentence(accepted), row.Names)
		}
		inPlace := slices.IndexFunc(finding.Remedies, func(cure document.Remedy) bool {
			return cure.Target != "" && (cure.Kind == registry.HeadersRemedy || cure.Kind == registry.PatchRemedy)
		})
		if finding.Verdict == diagnose.Affected && inPlace >= 0 {
			target := finding.Remedies[inPlace].Target
			commands.add(applyCommand(finding.ID, target), row.Names)
		}
	}
}

func gapLines(gaps []fleet.Gap) []nodeLine {
	var lines []nodeLine
	for _, gap := range gaps {
		nodes := fleet.Nodes{Set: gap.Name(), Count: gap.Count}
		lines = append(lines, nodeLine{Nodes: nodes, Text: string(gap.State) + ": " + gap.Says})
	}
	return lines
}

func changeLines(changes []fleet.Change, direction fleet.Direction) []nodeLine {
	var lines []nodeLine
	for _, change := range changes {
		if change.Change == direction {
			what := cmp.Or(string(change.ID), "an unknown compiler")
			lines = append(lines, nodeLine{Nodes: change.Nodes, Text: what + " in " + change.Target})
		}
	}
	return lines
}

func scanLines(scans []fleet.Scan) []nodeLine {
	var lines []nodeLine
	for _, scan := range scans {
		lines = append(lines, nodeLine{Nodes: scan.Nodes, Text: scan.At.Format(minuteUTC)})
	}
	return lines
}

// surveyHeadline is the answer in a sentence or two. It is never reassuring about an incomplete survey.
func surveyHeadline(survey Survey, matrix fleet.Matrix) string {
	tally := matrix.Tally()
	found := foundSentence(survey, matrix)
	if survey.Changes != nil {
		added, gone := len(changeLines(survey.Changes, fleet.New)), len(changeLines(survey.Changes, fleet.Gone))
		found = fmt.Sprintf("%d new and %d gone since the earlier scan. %s", added, gone, found)
	}
	var lacks []string
	if len(survey.Missing) > 0 {
		var names []string
		for _, gap := range survey.Missing {
			names = append(names, gap.Name())
		}
		lacks = append(lacks, "no whole result from "+abridge(strings.Join(names, ", ")))
	}
	if tally.Unchecked > 0 {
		lacks = append(lacks, Count(tally.Unchecked, "toolchain", "toolchains")+" could not be checked")
	}
	switch {
	case len(lacks) == 0:
		return found
	case survey.Fails():
		return "Incomplete: " + strings.Join(lacks, "; ") + ". So far: " + found
	}
	return "Incomplete: " + strings.Join(lacks, "; ") + "."
}

func foundSentence(survey Survey, matrix fleet.Matrix) string {
	tally := matrix.Tally()
	toolchains := Count(len(matrix.Toolchains), "toolchain", "toolchains")
	nodes := Count(survey.Count, "node", "nodes")
	bugs := ""
	if tally.Bugs > 0 {
		bugs = fmt.Sprintf("%s in %d of %s on %s.", Count(tally.Bugs, "bug", "bugs"), tally.Failing, toolchains, nodes)
	}
	if !survey.Fails() && len(matrix.Toolchains) > 0 {
		bugs = "Nothing to do for " + toolchains + " on " + nodes + "."
	}
	return cmp.Or(joinNonEmpty(" ", bugs, softwareSentence(survey.Groups)), "Nothing to do on "+nodes+".")
}

// softwareSentence is empty unless the survey holds results of impact.
func softwareSentence(groups []*fleet.Group) string {
	all, inDoubt := map[string]bool{}, map[string]bool{}
	for _, group := range groups {
		for _, install := range group.Installs {
			all[install.Path] = true
			if install.State != installed.Clear {
				inDoubt[install.Path] = true
			}
		}
	}
	if len(all) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s exposed or unknown.", len(inDoubt), Count(len(all), "install", "installs"))
}

// abridge shortens a long list at one of its commas.
func abridge(list string) string {
	const room = 60
	cut := strings.LastIndex(list[:min(len(list), room)], ",")
	if len(list) <= room || cut <= 0 {
		return list
	}
	return list[:cut] + ",…"
}

// lackingNodes names the nodes that lack a toolchain, or counts them if they are too many.
func lackingNodes(toolchain *fleet.Toolchain) fleet.Nodes {
	nodes := toolchain.Lacking
	nodes.Set = cmp.Or(nodes.Set, fmt.Sprintf("the other %d nodes", nodes.Count))
	return nodes
}

// verdictList is the ids that have one verdict in a row.
type verdictList struct {
	style       Style
	label, text string
}

// verdictLists sums up a row: the ids under each verdict, or that it is clear, or its error.
func verdictLists(row *fleet.Row) []verdictList {
	if row.Error != nil {
		return []verdictList{{Red, notChecked, row.Error.Message}}
	}
	if len(row.Findings) == 0 {
		ruledOut := Count(row.Checked, "known bug", "known bugs") + " ruled out"
		return []verdictList{{Green, string(diagnose.Clear), ruledOut}}
	}
	ids := map[diagnose.Verdict][]registry.ID{}
	for _, finding := range row.Findings {
		ids[finding.Verdict] = append(ids[finding.Verdict], finding.ID)
	}
	var lists []verdictList
	for _, verdict := range diagnose.Verdicts() {
		if len(ids[verdict]) > 0 {
			lists = append(lists, verdictList{alarm(verdict), string(verdict), commas(ids[verdict])})
		}
	}
	return lists
}
