package compiler

import (
	"fmt"
	"os"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// The limits on the response files of one line. GCC itself gives up after 2,000 files,
// and the longest link lines take a few MiB.
const (
	maxResponseFiles = 2000
	maxResponseBytes = 16 << 20
)

// Expand replaces each @FILE, and each --options-file of nvcc, by the arguments in that file, relative to dir.
// As in GCC, a file that is not there stays an ordinary argument.
func Expand(family registry.Family, words []string, dir string) ([]string, error) {
	expander := expander{family: family, dir: dir}
	return expander.expand(words)
}

type expander struct {
	family registry.Family
	dir    string
	// files and bytes count what has been read, against the limits.
	files, bytes int64
}

func (e *expander) expand(words []string) ([]string, error) {
	words, err := e.expandAtFiles(words)
	if err != nil || e.family != registry.NVCC {
		return words, err
	}
	var expanded []string
	for _, arg := range Parse(e.family, words).Args {
		if arg.Name != "-optf" {
			expanded = append(expanded, arg.Words...)
			continue
		}
		for name := range strings.SplitSeq(arg.Value, ",") {
			inner, err := e.read(name, arg.WithValue(name).Words)
			if err != nil {
				return nil, err
			}
			expanded = append(expanded, inner...)
		}
	}
	return expanded, nil
}

func (e *expander) expandAtFiles(words []string) ([]string, error) {
	expanded := make([]string, 0, len(words))
	for _, word := range words {
		name, isFile := strings.CutPrefix(word, "@")
		if !isFile {
			expanded = append(expanded, word)
			continue
		}
		inner, err := e.read(name, []string{word})
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

// read returns the expanded arguments in a file, or ifAbsent if there is no such file.
func (e *expander) read(name string, ifAbsent []string) ([]string, error) {
	path := dirs.Under(e.dir, name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ifAbsent, nil //nolint:nilerr // as for GCC, a name that leads to no file is an ordinary argument
	}
	e.files++
	e.bytes += info.Size()
	if e.files > maxResponseFiles || e.bytes > maxResponseBytes {
		err := fmt.Errorf("@%s: response files go past the limit of %d files or %d MiB",
			name, maxResponseFiles, maxResponseBytes>>20)
		return nil, hint.With(err, "see whether one of them names itself")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return e.expand(splitResponse(content))
}

// splitResponse follows GCC's rules, not the shell's: a backslash escapes inside single quotes too.
func splitResponse(content []byte) []string {
	var (
		words           []string
		word            []byte
		quote           byte
		inWord, escaped bool
	)
	for _, c := range content {
		if !escaped && quote == 0 && strings.IndexByte(" \t\r\n\f\v", c) >= 0 {
			if inWord {
				words = append(words, string(word))
			}
			word = word[:0]
			inWord = false
			continue
		}
		inWord = true
		switch {
		case escaped:
			word = append(word, c)
			escaped = false
		case c == '\\':
			escaped = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		default:
			word = append(word, c)
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words
}

// ResponseFile returns the content of a response file that holds exactly these arguments.
func ResponseFile(words []string) []byte {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var content []byte
	for _, word := range words {
		content = append(content, `"`+escape.Replace(word)+"\"\n"...)
	}
	return content
}
