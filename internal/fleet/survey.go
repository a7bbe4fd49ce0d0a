// Package fleet merges the results that many nodes printed, accounts for the nodes that printed none,
// and says what has changed since an earlier scan.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"fixup/internal/fleet/nodeset"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

// Survey is the merged results of one scan.
type Survey struct {
	// Complete is false if a result is missing, or a target could not be checked.
	Complete bool `json:"complete"`
	// Nodes are those that gave a whole result.
	Nodes
	Groups  []*Group `json:"groups"`
	Missing []Gap    `json:"missing"`
	// Scans say when the nodes were scanned, oldest first. A result with no time is left out.
	Scans []Scan `json:"scans"`
}

// Nodes is a set of nodes, folded as in n[01-04,07].
type Nodes struct {
	Set   string `json:"nodes"`
	Count int    `json:"count"`
}

// Fold makes a set of names, which may repeat.
func Fold(names []string) Nodes {
	names = lists.Distinct(names)
	return Nodes{Set: nodeset.Fold(names), Count: len(names)}
}

// Group is the nodes whose results differ only in the node's name and the time.
type Group struct {
	Nodes
	*Result
	Names []string `json:"-"`
}

// Scan is the nodes that were scanned in one minute.
type Scan struct {
	Nodes
	At time.Time `json:"at"`
}

// Fails reports whether any node's result does.
func (s *Survey) Fails() bool {
	return slices.ContainsFunc(s.Groups, (*Group).Fails)
}

// Incomplete says why the survey is not complete, or is nil.
func (s *Survey) Incomplete() error {
	switch {
	case len(s.Missing) > 0:
		return hint.With(errors.New("the report is incomplete: some results are missing"),
			"the report names them and says why; scan again once that is mended")
	case !s.Complete:
		return hint.With(errors.New("the report is incomplete: some toolchains could not be checked"),
			"the report gives each one's error")
	}
	return nil
}

const howToScan = "name files that hold the output of 'fixup check --format json', " +
	"plain or from 'srun --label', clush or pdsh"

// Merge reads the files, where "-" is stdin. Each node in the set expected, if any, must have a result.
// It fails if the files show neither a result nor a node that should have given one.
func Merge(ctx context.Context, files []string, stdin io.Reader, expected string) (*Survey, error) {
	wanted, err := nodeset.Expand(expected)
	if err != nil && expected != "" {
		err = fmt.Errorf("cannot read the node set %q: %w", expected, err)
		return nil, hint.With(err, "write it like n[01-16,20],gpu1")
	}
	groups := newGrouper()
	var outputs []*output
	launcherSpoke := false
	for _, name := range files {
		read, err := readFile(ctx, name, stdin, groups)
		if err != nil {
			return nil, hint.With(err, howToScan)
		}
		outputs = append(outputs, read)
		launcherSpoke = launcherSpoke || len(read.launcher.messages) > 0
	}
	survey := newSurvey(groups, outputs, wanted)
	if len(survey.Groups) > 0 || launcherSpoke {
		return survey, nil
	}
	err = errors.New("there is no result of check to merge")
	if len(survey.Missing) > 0 {
		err = fmt.Errorf("%w (%s: %s)", err, survey.Missing[0].Name(), survey.Missing[0].Says)
	}
	return nil, hint.With(err, howToScan)
}

func readFile(ctx context.Context, name string, stdin io.Reader, groups *grouper) (*output, error) {
	if name == "-" {
		return readOutput(ctx, "standard input", stdin, groups)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readOutput(ctx, name, file, groups)
}

func newSurvey(groups *grouper, outputs []*output, wanted []string) *Survey {
	var answered []string
	scanned := map[time.Time][]string{}
	for _, file := range outputs {
		for answer, nodes := range file.answers() {
			answer.group.Names = append(answer.group.Names, nodes...)
			answered = append(answered, nodes...)
			minute := answer.at.UTC().Truncate(time.Minute)
			scanned[minute] = append(scanned[minute], nodes...)
		}
	}
	survey := &Survey{
		Nodes:   Fold(answered),
		Groups:  groups.all,
		Missing: findGaps(outputs, answered, wanted),
		Scans:   []Scan{},
	}
	survey.Complete = len(survey.Missing) == 0
	for _, group := range survey.Groups {
		group.Nodes = Fold(group.Names)
		survey.Complete = survey.Complete && len(group.Errors) == 0
	}
	slices.SortStableFunc(survey.Groups, func(a, b *Group) int { return cmp.Compare(a.Set, b.Set) })
	delete(scanned, time.Time{})
	for _, minute := range slices.SortedFunc(maps.Keys(scanned), time.Time.Compare) {
		survey.Scans = append(survey.Scans, Scan{Nodes: Fold(scanned[minute]), At: minute})
	}
	return survey
}
