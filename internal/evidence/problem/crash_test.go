package problem

import (
	"os"
	"strings"
	"testing"

	"fixup/internal/evidence/crash"
)

// Each row of the table has a compiler's output, in which \n ends a line; an arrow; and words of its first cures.
func TestEachCaseOfACrashRanksItsCures(t *testing.T) {
	table, err := os.ReadFile("testdata/crashes.txt")
	if err != nil {
		t.Fatal(err)
	}
	shown := map[*Entry]bool{}
	for row := range strings.Lines(string(table)) {
		output, want, _ := strings.Cut(strings.TrimSpace(row), " -> ")
		output = strings.ReplaceAll(output, `\n`, "\n")
		report, isAnnounced := crash.Parse(output)
		if !isAnnounced {
			report = crash.ParseRemnant(output, output)
		}
		cures := CrashAdvice(report).Cures
		if len(cures) > 5 {
			t.Errorf("%s: got %d cures", output, len(cures))
		}
		for i, words := range strings.Split(want, " | ") {
			if i >= len(cures) || !strings.Contains(cures[i], words) {
				t.Errorf("%s: cure %d lacks %q: %q", output, i+1, words, cures)
			}
		}
		shown[anyCrash().Narrowed(crashValues(report))] = true
	}
	for _, narrower := range anyCrash().Cases {
		if !shown[narrower] {
			t.Errorf("no row shows the case %q", narrower.Says)
		}
	}
}
