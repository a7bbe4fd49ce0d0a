// Package shell writes and reads POSIX shell words.
package shell

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"fixup/internal/sys/lists"
)

// Quote returns word in a form that a shell reads back as exactly that word.
func Quote(word string) string {
	if word != "" && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func needsQuotes(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune("_-+=/.,:@%", r)
}

// Join returns a command line that can be pasted into a shell.
func Join(words ...string) string { return strings.Join(lists.Map(words, Quote), " ") }

// Split breaks a line into words as a shell would, without expanding anything.
func Split(line string) ([]string, error) { return shellquote.Split(line) }
