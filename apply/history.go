package apply

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fixup/apply/internal/state"
	"fixup/apply/internal/txn"
	"fixup/internal/sys/lists"
)

// StateDir is the folder, at the top of a target, that holds its record. Every change to the target changes it.
const StateDir = ".fixup"

// History is what was applied to one target, oldest first.
type History struct {
	Target  string   `json:"target"`
	Repairs []Record `json:"repairs"`
	Notes   []string `json:"notes"`
	// Unfinished says that a change is under way or was cut short, so the files may be a mixture.
	// Only [ReadHistory] sets it, since [Status] settles such a change.
	Unfinished bool `json:"-"`
}

// Record is one repair that is in place.
type Record struct {
	Name string    `json:"name"`
	By   string    `json:"by"`
	Host string    `json:"host"`
	At   time.Time `json:"at"`
	// Includes names the fixes in a repair that has several.
	Includes []string `json:"includes,omitempty"`
	// Drifted says that one of its files is not as fixup left it.
	Drifted bool              `json:"drifted"`
	Facts   map[string]string `json:"facts"`
	Patches []PatchRecord     `json:"patches"`
	Files   []FileStatus      `json:"files"`
}

// PatchRecord is one of a repair's patches, and how it was applied.
type PatchRecord struct {
	Name    string `json:"name"`
	SHA256  string `json:"sha256"`
	Strip   int    `json:"strip"`
	Dir     string `json:"dir,omitempty"`
	Reverse bool   `json:"reverse,omitempty"`
	// Source is the absolute path of the file that it was read from, if there was one.
	Source string `json:"source,omitempty"`
}

// FileStatus is how one of a repair's files, or folders, stands.
type FileStatus struct {
	// Path is relative to the target.
	Path  string `json:"path"`
	Drift Drift  `json:"drift"`
	// Kept is the absolute path of the program that stood here before the repair, if it replaced one.
	// It can be run, and is there until the repair is reverted.
	Kept string `json:"kept,omitempty"`
}

// Drift is what has happened to a file since fixup left it.
type Drift string

// The kinds of drift.
const (
	Intact    Drift = "intact"
	Edited    Drift = "edited"
	Removed   Drift = "removed"
	Recreated Drift = "recreated"
)

// Drifted reports whether any repair has drifted.
func (h *History) Drifted() bool {
	return slices.ContainsFunc(h.Repairs, func(r Record) bool { return r.Drifted })
}

// ReadHistory returns a target's record as it stands. It takes no lock, writes nothing, and does not
// look at the files, so every [FileStatus.Drift] is empty. A target that was never changed has no repairs.
func ReadHistory(target string) (*History, error) {
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	recorded, err := state.Read(target)
	if err != nil {
		return nil, err
	}
	return newHistory(target, recorded), nil
}

// Status returns a target's repairs, each checked against its files.
func Status(ctx context.Context, target string) (*History, error) {
	var history *History
	_, err := newPlan(ctx, target, func(d *draft) error {
		history = newHistory(d.target, d.base)
		history.Notes = d.receipt.Notes
		for i, repair := range listed(d.base.Repairs) {
			record := &history.Repairs[i]
			for j, file := range repair.Files {
				drift, err := d.driftOf(file)
				if err != nil {
					return err
				}
				record.Files[j].Drift = drift
				record.Drifted = record.Drifted || drift != Intact
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return history, nil
}

// CurrentUser returns the name under which this process's repairs are recorded.
func CurrentUser() string { return txn.UserName(os.Geteuid()) }

func newHistory(target string, recorded *state.State) *History {
	history := &History{Target: target, Repairs: []Record{}, Notes: []string{}, Unfinished: recorded.Unfinished}
	for _, repair := range listed(recorded.Repairs) {
		history.Repairs = append(history.Repairs, newRecord(target, repair))
	}
	return history
}

// listed leaves out the scaffolds, which users do not see.
func listed(repairs []state.Repair) []state.Repair {
	return lists.Without(repairs, func(r state.Repair) bool { return r.Scaffold })
}

func newRecord(target string, repair state.Repair) Record {
	record := Record{
		Name:     repair.Name,
		Includes: repair.Includes,
		By:       repair.By,
		Host:     repair.Host,
		At:       repair.At,
		Facts:    repair.Facts,
		Patches:  []PatchRecord{},
		Files:    []FileStatus{},
	}
	if record.Facts == nil {
		record.Facts = map[string]string{}
	}
	for _, p := range repair.Patches {
		record.Patches = append(record.Patches, PatchRecord(p))
	}
	for _, file := range repair.Files {
		status := FileStatus{Path: string(file.Path)}
		if file.Kept {
			status.Kept = filepath.Join(target, state.Dir, repair.KeptPath(file.Path))
		}
		record.Files = append(record.Files, status)
	}
	return record
}

// driftOf looks at the disk, not at the draft's changes.
func (d *draft) driftOf(file state.Expected) (Drift, error) {
	node, err := d.view.Original(string(file.Path))
	switch {
	case err != nil:
		return "", err
	case node.Digest() == file.Digest:
		return Intact, nil
	case node == nil:
		return Removed, nil
	case file.Digest == "":
		return Recreated, nil
	}
	return Edited, nil
}
