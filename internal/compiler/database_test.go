package compiler

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"fixup/internal/testbed"
)

const twoCommands = `[
  {"directory": "/b", "command": "ccache gcc -DA=\"a b\" -o sub/a.o -c ../a.c", "file": "../a.c", "output": "x/a.o"},
  {"directory": "/b", "arguments": ["g++", "-c", "/s/b.cpp"], "file": "/s/b.cpp"}
]
`

func readAll(t *testing.T, content string) ([]Command, error) {
	t.Helper()
	var commands []Command
	for command, err := range ReadDatabase(testbed.Write(t, filepath.Join(t.TempDir(), DatabaseName), content, 0o644)) {
		if err != nil {
			return commands, err
		}
		commands = append(commands, command)
	}
	return commands, nil
}

func TestDatabaseReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []Command{
		{"/b", []string{"ccache", "gcc", "-DA=a b", "-o", "sub/a.o", "-c", "../a.c"}, "/a.c", "/b/sub/a.o"},
		{"/b", []string{"g++", "-c", "/s/b.cpp"}, "/s/b.cpp", ""},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoCommands)
	for name, content := range map[string]string{
		"plain":           twoCommands,
		"CRLF":            strings.ReplaceAll(twoCommands, "\n", "\r\n"),
		"one line":        strings.ReplaceAll(twoCommands, "\n", ""),
		"byte-order mark": "\uFEFF" + twoCommands,
		"UTF-16":          utf16,
	} {
		got, err := readAll(t, content)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestDamagedDatabaseIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		"":                                      "not a JSON list",
		`{"file": "a.c"}`:                       "not a JSON list",
		twoCommands[:len(twoCommands)-3]:        "cut short",
		twoCommands[:len(twoCommands)-20]:       "entry 2",
		twoCommands + twoCommands:               "more after",
		`[{"file": "a.c"}]`:                     "it needs",
		`[{"file": "a.c", "command": "cc 'a"}]`: "the command for a.c",
	} {
		if _, err := readAll(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e[i%len(e)]
	}
	return len(p), nil
}

func TestEndlessDatabaseEntryIsRefused(t *testing.T) {
	file := io.MultiReader(strings.NewReader(`[{"command": "`), endless("a"))
	err := decodeDatabase(file, "/", func(Command) bool { return true })
	if err == nil || !strings.Contains(err.Error(), "limit of 2 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzDatabase(f *testing.F) {
	f.Add(twoCommands)
	f.Fuzz(func(t *testing.T, content string) {
		_ = decodeDatabase(strings.NewReader(content), "/b", func(command Command) bool {
			if len(command.Words) == 0 || !filepath.IsAbs(command.Dir) || !filepath.IsAbs(command.File) {
				t.Fatalf("got %+v", command)
			}
			return true
		})
	})
}
