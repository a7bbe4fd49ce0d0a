package fleet

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/fleet/nodeset"
	"fixup/internal/sys/lists"
)

// State is what became of a result.
type State string

// The ways to lack a result.
const (
	Absent     State = "missing"
	CutShort   State = "cut short"
	Unreadable State = "unreadable"
)

// Gap is the nodes that gave no whole result, for one reason.
type Gap struct {
	// Nodes is empty when nothing names them.
	Nodes
	// From is the file, and the tasks in it, of a gap whose nodes are unknown.
	From  string `json:"from,omitempty"`
	State State  `json:"state"`
	// Says is the error, with what the node and the launcher printed.
	Says string `json:"says"`
}

// Name says whose result it is.
func (g Gap) Name() string { return cmp.Or(g.Set, g.From) }

func newGap(state State, says string) Gap { return Gap{State: state, Says: says} }

func noResult() Gap { return newGap(Absent, "no result of check") }

// quoting adds a message, which may be empty.
func (g Gap) quoting(message string) Gap {
	if message != "" {
		g.Says += "; " + message
	}
	return g
}

// gapFinder gives each node or task the first reason that is found for it.
type gapFinder struct {
	byNode map[string]Gap
	// unnamed lists the tasks, if any, of each gap whose node is unknown.
	unnamed map[Gap][]string
}

func findGaps(outputs []*output, answered, wanted []string) []Gap {
	finder := gapFinder{byNode: map[string]Gap{}, unnamed: map[Gap][]string{}}
	answeredAnywhere := newHostNames(answered)
	for _, o := range outputs {
		finder.badResults(o)
		finder.silentTasks(o)
		finder.silentNodes(o, answeredAnywhere)
	}
	accounted := newHostNames(slices.AppendSeq(slices.Clone(answered), maps.Keys(finder.byNode)))
	for _, node := range wanted {
		if !accounted.has(node) {
			finder.addNode(node, newGap(Absent, "expected, but there is no output from it"))
		}
	}
	return finder.folded()
}

func (f gapFinder) addNode(node string, gap Gap) {
	if _, known := f.byNode[node]; !known {
		f.byNode[node] = gap
	}
}

// add blames the nodes if there are any, else the task or the file.
func (f gapFinder) add(o *output, task string, nodes []string, gap Gap) {
	for _, node := range nodes {
		f.addNode(node, gap.quoting(o.launcher.messages[node]))
	}
	if len(nodes) == 0 {
		gap.From = o.name
		f.unnamed[gap] = append(f.unnamed[gap], task)
	}
}

func (f gapFinder) badResults(o *output) {
	for _, s := range o.streams {
		for _, given := range s.answers {
			nodes := o.nodesOf(s, given.host)
			if errors.Is(given.err, io.ErrUnexpectedEOF) {
				f.add(o, s.label, nodes, newGap(CutShort, "the result stops before its end").quoting(s.message))
			} else if given.err != nil {
				f.add(o, s.label, nodes, newGap(Unreadable, "the result cannot be read: "+given.err.Error()))
			}
		}
	}
	unlabelled := o.streams[0]
	empty := len(o.streams) == 1 && len(unlabelled.answers) == 0 && len(o.launcher.messages) == 0
	// In a loop over hosts, a check that fails outright leaves only its error.
	accountsForError := func(given answer) bool { return given.err != nil || len(given.group.Errors) > 0 }
	strayError := len(unlabelled.answers) > 0 && unlabelled.printedError() &&
		!slices.ContainsFunc(unlabelled.answers, accountsForError)
	if empty || strayError {
		f.add(o, "", nil, noResult().quoting(unlabelled.message))
	}
}

// silentTasks finds the tasks with no result, up to the highest number that srun showed.
func (f gapFinder) silentTasks(o *output) {
	tasks := slices.Collect(maps.Keys(o.launcher.tasks))
	messages := map[string]string{}
	answered := map[string]bool{}
	for _, s := range o.streams {
		if !s.isTask {
			continue
		}
		tasks = append(tasks, s.label)
		messages[s.label] = s.message
		if len(s.answers) > 0 {
			answered[s.label] = true
		}
	}
	if len(answered) == 0 {
		return
	}
	highest, _ := strconv.Atoi(slices.MaxFunc(tasks, byNumber)) // they are numbers
	for number := range min(highest+1, nodeset.MaxNodes) {
		if task := strconv.Itoa(number); !answered[task] {
			f.add(o, task, o.launcher.nodeOfTask(task), noResult().quoting(messages[task]))
		}
	}
}

func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// silentNodes finds the nodes that a label or a message names, and that have no result.
func (f gapFinder) silentNodes(o *output, answeredAnywhere hostNames) {
	var answeredHere []string
	for _, nodes := range o.answers() {
		answeredHere = append(answeredHere, nodes...)
	}
	// A file with no results is a launcher's stderr, which speaks of the results in other files.
	answered, labelsAreNodes := answeredAnywhere, true
	if len(answeredHere) > 0 {
		answered = newHostNames(answeredHere)
		// Beside results that have no names for labels, "word: text" is just a message.
		labelsAreNodes = slices.ContainsFunc(o.streams, func(s *stream) bool {
			return s.nodes != nil && len(s.answers) > 0
		})
	}
	for _, s := range o.streams[1:] {
		if !labelsAreNodes || len(s.answers) > 0 {
			continue
		}
		nodes := o.nodesOf(s, "")
		silent := lists.Without(nodes, answered.has)
		if len(nodes) == 0 || len(silent) > 0 {
			f.add(o, s.label, silent, noResult().quoting(s.message))
		}
	}
	for node, message := range o.launcher.messages {
		if !answered.has(node) {
			f.addNode(node, noResult().quoting(message))
		}
	}
}

func (f gapFinder) folded() []Gap {
	nodesOf := map[Gap][]string{}
	for node, gap := range f.byNode {
		nodesOf[gap] = append(nodesOf[gap], node)
	}
	gaps := []Gap{}
	for gap, nodes := range nodesOf {
		gap.Nodes = Fold(nodes)
		gaps = append(gaps, gap)
	}
	for gap, tasks := range f.unnamed {
		slices.SortFunc(tasks, byNumber)
		if ranges := strings.Trim(nodeset.Ranges(slices.Compact(tasks)), ","); ranges != "" {
			gap.From = "task " + ranges + " in " + gap.From
		}
		gaps = append(gaps, gap)
	}
	slices.SortFunc(gaps, func(a, b Gap) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Set, b.Set), cmp.Compare(a.Says, b.Says))
	})
	return gaps
}

// hostNames is a set in which n1 also answers to n1.example.org, and the other way round.
type hostNames struct{ full, short map[string]bool }

func newHostNames(names []string) hostNames {
	set := hostNames{full: map[string]bool{}, short: map[string]bool{}}
	for _, name := range names {
		set.full[name] = true
		set.short[shortName(name)] = true
	}
	return set
}

func (h hostNames) has(name string) bool {
	return h.full[name] || h.short[name] || h.full[shortName(name)]
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}
