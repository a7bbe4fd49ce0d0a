package document

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"fixup/internal/diagnose"
	"fixup/internal/evidence/replay"
	"fixup/registry"
)

func TestReportReadsBackWhatCheckWrote(t *testing.T) {
	release := registry.Version{14, 2, 0}
	written := Report{
		Scope: Scope{Flags: []string{}},
		Findings: []Finding{
			{ID: "gcc-107254", Verdict: diagnose.Waived, Waiver: &Waiver{Reason: "retired", Until: "2027-06-30"}},
			{ID: "gcc-115426", Verdict: diagnose.Affected, Fix: &Fix{FixedIn: []registry.Version{release}}},
		},
		Targets: []Target{{
			Version:  release,
			Upstream: &Upstream{Measured: true, Tally: &Tally{Bugs: map[registry.Kind]int{registry.Crash: 2}}},
			Replay:   &Replay{Version: release, NotTried: map[replay.Reason]int{replay.NoTest: 1}},
		}},
	}
	text, err := json.Marshal(written)
	if err != nil {
		t.Fatal(err)
	}
	var read Report
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(written, read); diff != "" {
		t.Error(diff)
	}
}

func TestTheVerdictOutranksTheKind(t *testing.T) {
	findings := []Finding{
		{ID: "third", Verdict: diagnose.Suspected, Kind: registry.WrongCode},
		{ID: "second", Verdict: diagnose.Affected, Kind: registry.Crash},
		{ID: "first", Verdict: diagnose.Affected, Kind: registry.WrongCode},
	}
	slices.SortFunc(findings, WorstFirst)
	if findings[0].ID != "first" || findings[1].ID != "second" {
		t.Errorf("%+v", findings)
	}
}
