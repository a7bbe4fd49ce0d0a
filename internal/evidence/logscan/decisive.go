package logscan

import (
	"regexp"
	"slices"
	"strings"

	"fixup/internal/sys/lazy"
	"fixup/internal/sys/quotes"
)

// This file chooses the lines of a log's end that can show what stopped the build.

// longestPaste is the most lines of a log that is taken for a piece which someone has cut out.
const longestPaste = 20

var (
	// These are lines of config.log, and not of configure's output.
	configLogExit  = lazy.Regexp(`^configure: exit `)
	configLogCheck = lazy.Regexp(`^configure:\d+: checking `)
	configLogError = lazy.Regexp(`^configure:\d+: error: `)
)

// decisiveLines are a page's lines, without the tests after which configure went on: those are meant to fail.
func (p *page) decisiveLines() []line {
	lines := p.unsettledLines()
	// Configure gave up at this test, or the log was cut after it.
	if start := lastMatch(lines, configLogCheck()); start >= 0 {
		return lines[start:]
	}
	// CMake shows a test's output only when it gives up.
	if strings.Contains(joined(lines), cmakeError) {
		return lines
	}
	return slices.DeleteFunc(lines, func(at line) bool { return p.inConfigureTest(onOneLine(at)) })
}

// unsettledLines are those after the last configure that finished, up to the error of one that did not.
func (p *page) unsettledLines() []line {
	var lines []line
	for at := 0; at < p.to; at = lines[len(lines)-1].end + 1 {
		lines = append(lines, p.lineAt(at))
	}
	if end := lastMatch(lines, configLogError()); end >= 0 {
		lines = lines[:end+1]
	}
	return lines[lastMatch(lines, configLogExit())+1:]
}

var soundsLikeError = lazy.Regexp(`"|\b(?:requires|cannot|unable|invalid|unknown|undefined|unsupported|expected)\b`)

// pastedLines are those of a very short log, with any that sounds like an error made one. Someone chose them as the
// failure, though they may be a configure test's, and people leave out the start of a message.
func (p *page) pastedLines() []line {
	lines := p.unsettledLines()
	if len(lines) > longestPaste || p.offset > 0 {
		return nil
	}
	for i, at := range lines {
		isBare := !severity().MatchString(at.text) && !isRemark(at.text)
		if isBare && soundsLikeError().MatchString(quotes.Plain(at.text)) {
			lines[i].text = errorWord + " " + at.text
		}
	}
	return lines
}

// isRemark reports whether a line is no message, whatever its words: a builder's status, a command, or quoted source.
func isRemark(text string) bool {
	// The "error" in a command's options is none.
	isCommand := strings.Contains(text, " -Werror") && !strings.Contains(text, ": ")
	isStatus := strings.HasPrefix(text, "-- ") || containsAny(text, ": Entering directory ", ": Leaving directory ")
	return isCommand || isStatus || sourceQuote().MatchString(text)
}

func lastMatch(lines []line, pattern *regexp.Regexp) int {
	for i, line := range slices.Backward(lines) {
		if pattern.MatchString(line.text) {
			return i
		}
	}
	return -1
}
