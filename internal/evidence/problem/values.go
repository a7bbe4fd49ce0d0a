package problem

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fixup/internal/sys/lazy"
)

// Values are what a log shows of one problem, by the names that the catalogue uses. None is empty.
type Values map[string]string

// Set gives a name its value, unless that is empty or it has one.
func (v Values) Set(name, value string) {
	if value != "" && v[name] == "" {
		v[name] = value
	}
}

var stem = lazy.Regexp(`^(?:-l|lib)?([^./]+)`)

// LookUp adds what the catalogue knows of the values, such as whose compiler failed and which library has a symbol.
func (v Values) LookUp() {
	v.Set("maker", v.maker())
	if found := stem().FindStringSubmatch(strings.ToLower(v["file"])); found != nil {
		v.Set("stem", found[1])
	}
	// A member goes by its class or namespace, and a missing file by its own name, not by the file that wants it.
	keys := maps.Clone(v)
	if v["owner"] != "" {
		keys["name"] = v["owner"]
		keys["member"] = v["owner"] + "::" + v["name"]
	}
	if v["file"] != "" {
		delete(keys, "path")
	}
	for _, table := range tables() {
		first := slices.IndexFunc(table, func(row row) bool { return row.matches(keys) })
		if first < 0 {
			continue
		}
		for name, value := range table[first].gives {
			v.Set(name, value)
		}
	}
}

// makerRule tells whose compiler failed.
type makerRule struct {
	Maker string
	If    conditions
}

var makerRules = sync.OnceValue(func() []makerRule {
	var file struct{ Rules []makerRule }
	decode("makers", &file)
	return file.Rules
})

func (v Values) maker() string {
	for _, rule := range makerRules() {
		if rule.If.hold(v) {
			return rule.Maker
		}
	}
	return "unknown"
}

// row is a line of a table. It gives its values if one of its patterns matches.
type row struct {
	patterns map[string]func() *regexp.Regexp
	gives    Values
}

func (r row) matches(keys Values) bool {
	for name, pattern := range r.patterns {
		if keys[name] != "" && pattern().MatchString(keys[name]) {
			return true
		}
	}
	return false
}

var tables = sync.OnceValue(func() [][]row {
	var tables [][]row
	names := []string{
		"edits", "runtimes", "libraries", "programs", "standard", "posix", "releases",
		"intrinsics", "warnings", "gpus", "options", "compilers",
	}
	for _, name := range names {
		tables = append(tables, readTable(name))
	}
	return tables
})

func readTable(name string) []row {
	text, err := catalogue.ReadFile("catalogue/" + name + ".tsv")
	if err != nil {
		panic(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	headings := strings.Split(lines[0], "\t")
	var table []row
	for _, line := range lines[1:] {
		row := row{patterns: map[string]func() *regexp.Regexp{}, gives: Values{}}
		for i, cell := range strings.Split(line, "\t") {
			name, isPattern := strings.CutPrefix(headings[i], "~")
			switch {
			case cell == "-":
			case isPattern:
				row.patterns[name] = lazy.Regexp("^(?:" + cell + ")$")
			default:
				row.gives[name] = cell
			}
		}
		table = append(table, row)
	}
	return table
}

var clues = sync.OnceValue(func() map[string][]*condition {
	var clues map[string][]*condition
	decode("clues", &clues)
	return clues
})

// CluesIn returns what the end of a log shows of the build as a whole, such as that conda has a part in it.
func CluesIn(log string) Values {
	values := Values{}
	for name, signs := range clues() {
		for _, sign := range signs {
			if found := sign.regexp().FindStringSubmatch(log); found != nil {
				values.Set(name, found[len(found)-1])
				break
			}
		}
	}
	return values
}
