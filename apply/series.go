package apply

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"fixup/internal/patch"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/unpack"
)

// ReadSeries makes a repair of each patch in a quilt series file. The patches are beside the file
// or in a folder "patches" beside it. Strip is for those that give no -pN; nil means that it is inferred.
func ReadSeries(path string, strip *int) ([]Repair, error) {
	text, err := unpack.ReadText(path, patch.MaxPatchSize)
	if err != nil {
		err = fmt.Errorf("cannot read the series: %w", err)
		return nil, hint.With(err, "a series is a text file that names one patch on each line")
	}
	var repairs []Repair
	var faults []error
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		entry, err := readSeriesLine(filepath.Dir(path), line, strip)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", path, i+1, err))
		} else if entry.Name != "" {
			repairs = append(repairs, Repair{Name: entry.Name, Patches: []Patch{entry}})
		}
	}
	return repairs, errors.Join(faults[:min(len(faults), maxReported)]...)
}

func readSeriesLine(dir, line string, strip *int) (Patch, error) {
	entry, err := parseSeriesLine(line, strip)
	if err != nil || entry.Name == "" {
		return entry, err
	}
	file, err := ReadPatch(findInSeries(dir, entry.Name), nil)
	if err != nil {
		return entry, err
	}
	entry.Data, entry.Source = file.Patches[0].Data, file.Patches[0].Source
	return entry, nil
}

// parseSeriesLine gives a patch with no name for a blank line or a comment.
func parseSeriesLine(line string, strip *int) (Patch, error) {
	entry := Patch{Strip: strip}
	var name []string
	for words := strings.Fields(line); len(words) > 0 && words[0][0] != '#'; words = words[1:] {
		switch word := words[0]; {
		case len(name) == 0 || word[0] != '-':
			name = append(name, word)
		case word == "-R":
			entry.Reverse = true
		case word == "-p" && len(words) > 1:
			words[1] = word + words[1]
		default:
			level, err := strconv.ParseUint(strings.TrimPrefix(word, "-p"), 10, 16)
			if err != nil {
				err = fmt.Errorf("unknown option %q", word)
				return entry, hint.With(err, "a patch in a series may be followed by -pN and -R")
			}
			entry.Strip = new(int(level))
		}
	}
	entry.Name = strings.Join(name, " ")
	return entry, nil
}

func findInSeries(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	beside, under := filepath.Join(dir, name), filepath.Join(dir, "patches", name)
	if _, err := os.Stat(beside); err != nil {
		if _, err := os.Stat(under); err == nil {
			return under
		}
	}
	return beside
}
