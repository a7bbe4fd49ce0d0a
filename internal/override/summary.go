package override

import (
	"maps"
	"slices"
	"syscall"

	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Summary is what came of a build.
type Summary struct {
	Notice
	// Unannounced is the part of the Notice that is about compilers which the build was not expected to call.
	Unannounced Notice             `json:"-"`
	Status      syscall.WaitStatus `json:"-"`
	// Calls counts the compiles and links that went through a wrapper.
	Calls int `json:"calls"`
	// Used are the compilers that they were for.
	Used    []string `json:"used"`
	Changes []Tally  `json:"changes"`
	// Stale are compilers that went through an earlier run's wrapper, with that run's overrides.
	Stale []string `json:"stale"`
	// Unexamined are GCCs that the build called, and that the run knew nothing of.
	Unexamined []string `json:"unexamined"`
	// OldObjects were compiled without the overrides, and the build has not replaced them.
	OldObjects []string `json:"old_objects"`
}

// Tally is how often one thing happened.
type Tally struct {
	ID      registry.ID     `json:"id"`
	Outcome wrapper.Outcome `json:"outcome"`
	Change  string          `json:"change"`
	Count   int             `json:"count"`
	Files   []string        `json:"files"`
}

// summarise reads what the wrappers recorded.
func (s *Setup) summarise(session wrapper.Session) *Summary {
	summary := &Summary{
		Notice:     s.Notice,
		Used:       []string{},
		Stale:      []string{},
		Unexamined: []string{},
		OldObjects: []string{},
	}
	var changes tallies
	var unhooked []string
	for event := range session.Events() {
		switch event.Outcome {
		case wrapper.Seen:
			summary.Calls++
			if event.Compiler != "" { // release 0.1.0's wrappers do not say
				summary.Used = lists.AppendNew(summary.Used, event.Compiler)
			}
		case wrapper.Stale:
			summary.Calls++
			summary.Stale = lists.AppendNew(summary.Stale, event.Program)
		case wrapper.Unhooked:
			unhooked = lists.AppendNew(unhooked, event.Program)
		default:
			changes.count(event)
		}
	}
	summary.Changes = changes.list()
	for _, driver := range unhooked {
		if need := s.needWithoutHooks(driver); need != nil {
			summary.Used = lists.AppendNew(summary.Used, need.driver())
		} else {
			summary.Unexamined = append(summary.Unexamined, driver)
		}
	}
	for _, need := range s.Needs {
		if !need.expected && slices.Contains(summary.Used, need.driver()) {
			summary.add(need, s.Needs)
			summary.Unannounced.add(need, s.Needs)
		}
	}
	return summary
}

// needWithoutHooks returns the need of a driver that was examined and has no use for hooks, or nil.
func (s *Setup) needWithoutHooks(driver string) *Need {
	for _, found := range s.programs.sorted() {
		if dirs.Same(driver, found.compiler.Inner) && !found.need.wantsHooks() {
			return found.need
		}
	}
	return nil
}

// tallies count events, in the order in which each kind first came.
type tallies struct {
	all   []Tally
	files []map[string]bool
}

func (t *tallies) count(event wrapper.Event) {
	at := slices.IndexFunc(t.all, func(tally Tally) bool {
		return tally.ID == event.ID && tally.Outcome == event.Outcome && tally.Change == event.Change
	})
	if at < 0 {
		at = len(t.all)
		t.all = append(t.all, Tally{ID: event.ID, Outcome: event.Outcome, Change: event.Change})
		t.files = append(t.files, map[string]bool{})
	}
	t.all[at].Count++
	t.files[at][event.File] = true
}

func (t *tallies) list() []Tally {
	list := []Tally{}
	for i, tally := range t.all {
		tally.Files = slices.Sorted(maps.Keys(t.files[i]))
		list = append(list, tally)
	}
	return list
}
