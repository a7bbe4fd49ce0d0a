package spack

import (
	"fmt"
	"strings"
	"testing"

	"fixup/internal/testbed"
)

const record = `{"spec": {"nodes": [
  {"name": "app", "hash": "aa", "dependencies": [{"hash": "gg", "parameters": {"virtuals": ["c"]}}]},
  {"name": "gcc", "version": "12.2.0", "hash": "gg", "patches": ["1"], "parameters": {"patches": ["1"]}}
]}}`

func TestReadsARecordHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{record, "\uFEFF" + strings.ReplaceAll(record, "\n", "\r\n")} {
		nodes, err := Read(testbed.Write(t, SpecIn(t.TempDir()), text, 0o644))
		if err != nil || len(nodes) != 2 || nodes[0].Dependencies[0].Hash != nodes[1].Hash {
			t.Errorf("got %+v, %v", nodes, err)
		}
	}
}

func TestRefusesARecordThatIsEmptyOrTooLarge(t *testing.T) {
	for nodes, want := range map[string]string{"": "no package", strings.Repeat("{},", maxValues+1) + "{}": "limit"} {
		if _, err := Parse(`{"spec": {"nodes": [` + nodes + `]}}`); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(record)
	f.Fuzz(func(t *testing.T, text string) {
		if nodes, err := Parse(text); (err == nil) == (len(nodes) == 0) {
			t.Errorf("%d nodes, and the error %v", len(nodes), err)
		}
	})
}
