package problem

import (
	"os"
	"strings"
	"testing"
)

func TestFields(t *testing.T) {
	values := Values{"file": "a.h", "conda": "conda3", "name": strings.Repeat("é", longestValue)}
	values["path"] = "/top" + strings.Repeat("/d", longestValue)
	for text, want := range map[Text]string{
		"no {file}":                  "no a.h",
		"no {library}":               "",
		"no {library|file|it}":       "no a.h",
		"no {library|such thing}":    "no such thing",
		"a{conda: and b}{lto: or c}": "a and b",
		"a{!conda: b}{!lto: c}":      "a c",
		"{path}":                     "..." + strings.Repeat("/d", longestValue/2),
		"{conda?}leave":              "leave",
		"{!conda?}stay":              "",
		"{lto?}drop":                 "",
		"{name}":                     strings.Repeat("é", longestValue/2) + "...",
	} {
		if got, applies := text.Fill(values); applies != (want != "") || applies && got != want {
			t.Errorf("%s: got %q, %v", text, got, applies)
		}
	}
}

// They are otherwise compiled only when a log leads to them.
func TestEveryPatternOfTheTablesCompiles(t *testing.T) {
	for _, table := range tables() {
		for _, row := range table {
			for _, pattern := range row.patterns {
				if pattern().MatchString("") {
					t.Errorf("%s matches an empty value", pattern())
				}
			}
		}
	}
}

func TestTheManualListsEachKind(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/explain.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range Entries() {
		for _, each := range append([]*Entry{entry}, entry.Cases...) {
			if !strings.Contains(string(manual), "`"+string(each.Kind)+"`") {
				t.Errorf("it lacks %s", each.Kind)
			}
		}
	}
}
