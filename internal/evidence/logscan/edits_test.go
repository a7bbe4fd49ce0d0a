package logscan

import (
	"os"
	"strings"
	"testing"
)

// The messages are in the order of the table's rows. One fails if an earlier row or another problem takes it, or if a
// cell is so long that the advice cuts it short.
func TestEachEditIsGivenInFullForItsDiagnostic(t *testing.T) {
	rows := linesOfFile(t, "../problem/catalogue/edits.tsv")[1:]
	messages := linesOfFile(t, "testdata/edits.txt")
	if len(messages) != len(rows) {
		t.Fatalf("got %d messages for %d rows", len(messages), len(rows))
	}
	for i, message := range messages {
		seen := read(t, strings.NewReader("grid.cc:3:1: error: "+message)).Problems()[0]
		cures := strings.Join(seen.Advice(seen.Values).Cures, "\n")
		for _, cell := range strings.Split(rows[i], "\t")[1:] {
			if cell != "-" && !strings.Contains(cures, cell) {
				t.Errorf("%s: want %q, got:\n%s", message, cell, cures)
			}
		}
	}
}

func linesOfFile(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}
