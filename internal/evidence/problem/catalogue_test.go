package problem

import (
	"fmt"
	"os"
	"regexp"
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
		"{file=a.h?}this":            "this",
		"{!file=a.h?}that":           "",
		"{@none}":                    "",
		"{lto?}drop":                 "",
		"{name}":                     strings.Repeat("é", longestValue/2) + "...",
	} {
		if got, applies := text.Fill(values); applies != (want != "") || applies && got != want {
			t.Errorf("%s: got %q, %v", text, got, applies)
		}
	}
}

func TestSharedCuresAreGivenOnceAndPastTheLimit(t *testing.T) {
	entry := Entry{Next: []Text{"{oldgcc?}{@newer}", "a", "{none?}x", "b", "c", "d", "{@newer}"}}
	values := Values{"oldgcc": "7", "gcc": "cc1: "}
	values.LookUp()
	cures := entry.Advice(values).Cures
	if len(cures) != 4 || !strings.Contains(cures[0], "shows GCC 7") || cures[3] != "c" {
		t.Errorf("got %q", cures)
	}
	delete(values, "oldgcc")
	if cures := entry.Advice(values).Cures; len(cures) != 4 || !strings.Contains(cures[3], "newer") {
		t.Errorf("got %q", cures)
	}
}

// A misspelt name would only leave its cure out.
func TestEachSharedCureExistsAndAlwaysApplies(t *testing.T) {
	asked := regexp.MustCompile(`\{@\w*\}`)
	for _, entry := range Entries() {
		for _, each := range append([]*Entry{entry}, entry.Cases...) {
			for _, field := range asked.FindAllString(fmt.Sprint(each.Next), -1) {
				values := Values{}
				values.LookUp()
				if _, applies := Text(field).Fill(values); !applies {
					t.Errorf("%s does not apply", field)
				}
			}
		}
	}
}

// The reader of a log passes over signs that cannot tell more than one which it has seen.
func TestNoCaseTellsMoreThanItsProblem(t *testing.T) {
	for _, entry := range Entries() {
		for _, narrower := range entry.Cases {
			if narrower.Vagueness < entry.Vagueness {
				t.Errorf("%q does", narrower.Says)
			}
		}
	}
}

func TestEachMakerHasItsWords(t *testing.T) {
	for _, rule := range makerRules() {
		values := Values{"maker": rule.Maker}
		values.LookUp()
		if rule.If.hold(Values{}) || values["compiler"] == "" || values["instead"] == "" {
			t.Errorf("%s: got %q", rule.Maker, values)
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
