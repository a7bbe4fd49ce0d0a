// Package changelog reads GCC's ChangeLog files: which bugs each commit names, which files it touched,
// and where the releases fall between the commits.
package changelog

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/sys/lazy"
	"fixup/registry/version"
)

// MaxBugs is how many of an entry's bugs are read. Each is linked to all its files, and real entries name a few.
const MaxBugs = 64

// Entry is the record of one commit, or of one release.
type Entry struct {
	// Date is the day of the commit, as in 2024-08-01.
	Date string
	// Released is set on the entry that marks a release. The entries below it are in that release.
	Released version.Version
	Bugs     []Bug
	// Files are relative to the log's folder. Added are those of them that the entry calls new.
	Files, Added []string
	// Reverts is set if the commit takes back an earlier one, whose bugs and files it repeats.
	Reverts bool
}

// Bug is a report in GCC's Bugzilla.
type Bug struct {
	Number int
	// Component is empty if the entry gives only the number.
	Component string
}

var bugPattern = lazy.Regexp(`PR ?(?:([\w+-]+)/)?([1-9]\d{2,6})\b`)

// Entries yields a log's entries in the order written, which is newest first. It passes over what it cannot read.
func Entries(log string) iter.Seq[Entry] {
	if !strings.Contains(log, "\n") {
		log = strings.ReplaceAll(log, "\r", "\n")
	}
	return func(yield func(Entry) bool) {
		var current reader
		for line := range strings.Lines(strings.TrimPrefix(log, "\uFEFF")) {
			if !startsWithDate(line) {
				current.read(strings.TrimSpace(line))
				continue
			}
			if current.Date != "" && !yield(current.Entry) {
				return
			}
			current = reader{Date: line[:len(dateShape)]}
		}
		if current.Date != "" {
			yield(current.Entry)
		}
	}
}

const dateShape = "0000-00-00"

func startsWithDate(line string) bool {
	if len(line) < len(dateShape) {
		return false
	}
	for i, shape := range []byte(dateShape) {
		isDigit := '0' <= line[i] && line[i] <= '9'
		if shape == '0' && !isDigit || shape == '-' && line[i] != '-' {
			return false
		}
	}
	return true
}

// reader collects one entry.
type reader struct {
	Entry
	// item are the files of the latest "* " item. inFileList is set while their list runs on to the next line.
	item       []string
	inFileList bool
	// undescribed is set until the item's description has begun. isNew is what the latest description said.
	undescribed, isNew bool
}

func (r *reader) read(line string) {
	switch {
	case strings.HasPrefix(line, "* GCC ") && strings.Contains(line, " released"):
		r.Released = version.Find(line)
	case strings.HasPrefix(line, "* "):
		r.item = nil
		r.readFiles(line[len("* "):])
	case r.inFileList:
		r.readFiles(line)
	case r.undescribed:
		r.describe(line)
	case len(r.Files) > 0:
		// A description, which may mention bugs that the commit did not fix.
	case strings.HasPrefix(line, "PR"):
		r.readBugs(line)
	case strings.HasPrefix(line, "Revert"):
		r.Reverts = true
	}
}

func (r *reader) readFiles(text string) {
	names, description, _ := strings.Cut(text, ":")
	if end := strings.IndexAny(names, "(["); end >= 0 {
		names = names[:end]
	}
	r.inFileList = strings.HasSuffix(names, ",")
	files := strings.Fields(strings.ReplaceAll(names, ",", " "))
	r.item = append(r.item, files...)
	r.Files = append(r.Files, files...)
	r.describe(strings.TrimSpace(description))
}

// describe reads the first words about the latest item.
func (r *reader) describe(text string) {
	r.undescribed = text == ""
	if r.undescribed {
		return
	}
	firstWord, _, _ := strings.Cut(strings.ToLower(text), " ")
	firstWord = strings.TrimRight(firstWord, ".,")
	if !slices.Contains([]string{"likewise", "ditto", "same"}, firstWord) {
		r.isNew = firstWord == "new"
	}
	if r.isNew {
		r.Added = append(r.Added, r.item...)
	}
	r.item = nil
}

func (r *reader) readBugs(line string) {
	for _, match := range bugPattern().FindAllStringSubmatch(line, -1) {
		number, _ := strconv.Atoi(match[2]) // the pattern allows only a few digits
		isListed := slices.ContainsFunc(r.Bugs, func(bug Bug) bool { return bug.Number == number })
		if !isListed && len(r.Bugs) < MaxBugs {
			r.Bugs = append(r.Bugs, Bug{Number: number, Component: match[1]})
		}
	}
}
