package compiler

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/internal/sys/unpack"
)

// DatabaseName is what a compilation database is called.
const DatabaseName = "compile_commands.json"

// The limits of a compilation database. The kernel allows a command about 2 MiB.
const (
	maxDatabaseEntries    = 1_000_000
	maxDatabaseEntryBytes = 2 << 20
)

// ErrNoDatabase marks a place that has no compile_commands.json.
var ErrNoDatabase = errors.New("there is no compilation database")

// Command is one call of a compiler in a build. Its paths are absolute.
type Command struct {
	// Dir is the folder that it runs in.
	Dir string
	// Words are the whole command, with the compiler and any launcher.
	Words []string
	// File is the source that it compiles.
	File string
	// Output is what it makes, or "" if neither the database nor an -o says.
	Output string
}

// FindDatabase returns the absolute path of a compile_commands.json, given that file or its folder.
// Given "", it tries the current folder and then "build".
func FindDatabase(given string) (string, error) {
	places := []string{filepath.Join(given, DatabaseName), given}
	if given == "" {
		places = []string{DatabaseName, filepath.Join("build", DatabaseName)}
	}
	for _, place := range places {
		if dirs.IsFile(place) {
			return filepath.Abs(place)
		}
	}
	return "", hint.With(fmt.Errorf("%w at %s", ErrNoDatabase, strings.Join(places, " or ")),
		"CMake writes one under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and Meson always does")
}

// ReadDatabase yields the commands of a compile_commands.json in order, holding only one in memory.
// If the file is damaged, the last thing yielded is the error.
func ReadDatabase(path string) iter.Seq2[Command, error] {
	return func(yield func(Command, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(Command{}, err)
			return
		}
		defer file.Close()
		dir, err := filepath.Abs(filepath.Dir(path))
		if err == nil {
			err = decodeDatabase(file, dir, func(command Command) bool { return yield(command, nil) })
		}
		if err != nil {
			err = fmt.Errorf("%s is not a compilation database: %w", path, err)
			yield(Command{}, hint.With(err, "generate it again"))
		}
	}
}

func decodeDatabase(file io.Reader, dir string, yield func(Command) bool) error {
	unpacked, err := unpack.NewTextReader(file)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	text := &io.LimitedReader{R: unpacked, N: maxDatabaseEntryBytes}
	// A path need not be UTF-8.
	decoder := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '[' {
		return errors.New("it is not a JSON list")
	}
	for number := 1; decoder.PeekKind() != ']'; number++ {
		if number > maxDatabaseEntries {
			return fmt.Errorf("it is past the limit of %d entries", maxDatabaseEntries)
		}
		text.N = maxDatabaseEntryBytes
		var entry databaseEntry
		err := json.UnmarshalDecode(decoder, &entry, json.MatchCaseInsensitiveNames(true))
		switch {
		case err != nil && text.N == 0:
			return fmt.Errorf("entry %d is past the limit of %d MiB", number, maxDatabaseEntryBytes>>20)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("it is cut short at entry %d", number)
		case err != nil:
			return fmt.Errorf("entry %d: %s", number, proc.Shorten(err.Error()))
		}
		command, err := entry.command(dir)
		if err != nil {
			return fmt.Errorf("entry %d: %w", number, err)
		}
		if !yield(command) {
			return nil
		}
	}
	_, _ = decoder.ReadToken() // it is the bracket that was seen
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after its list")
	}
	return nil
}

type databaseEntry struct {
	Directory string   `json:"directory"`
	Arguments []string `json:"arguments"`
	Command   string   `json:"command"`
	File      string   `json:"file"`
	Output    string   `json:"output"`
}

func (e databaseEntry) command(databaseDir string) (Command, error) {
	words := e.Arguments
	if len(words) == 0 {
		var err error
		if words, err = shell.Split(e.Command); err != nil {
			return Command{}, fmt.Errorf("the command for %s: %w", e.File, err)
		}
	}
	if len(words) == 0 || e.File == "" {
		return Command{}, errors.New(`it needs "file", and "arguments" or "command"`)
	}

	dir := dirs.Under(databaseDir, e.Directory)
	command := Command{Dir: dir, Words: words, File: dirs.Under(dir, e.File)}
	// The line outranks "output", which CMake writes relative to another folder.
	driver, _ := DriverOf(words[DriverIndex(words)])
	if output := cmp.Or(Parse(driver.Family, words).Output, e.Output); output != "" {
		command.Output = dirs.Under(dir, output)
	}
	return command, nil
}
