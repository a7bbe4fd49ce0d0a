// Package crash reads what compilers print when they crash.
package crash

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/sys/lazy"
)

// Report is what a compiler said of one crash.
type Report struct {
	// Tool is the program that crashed, as far as the wording shows.
	Tool Tool
	// Line is the line that announces the crash, and Message what follows the announcement on it.
	Line, Message string
	// Function, File and SourceLine place a failed assertion in GCC's own source, if the message does.
	Function, File string
	SourceLine     int
	// Pass is the pass that was running. Stage is its kind in GCC: GIMPLE, RTL or IPA.
	Stage, Pass string
	// Frames are the functions in GCC's backtrace, innermost first, without those that only report the crash.
	Frames []string
	// Cause is set when the output blames something other than the compiler's code.
	Cause Cause
	// Output is all that was read, without quoted source.
	Output string
}

var (
	sourceQuote = lazy.Regexp(`(?m)^ *\d* \|.*$`)
	// GCC names a function of its own after the last "in" that has no other before ", at".
	assertion = lazy.Regexp(`(?:^|.* )in ([\w:~<>()\[\]=!+*&|,-]+(?: [\w:~<>()\[\]=!+*&|-]+)*?), at ([\w./+-]+):(\d+)`)
	gccPass   = lazy.Regexp(`(?m)^during (GIMPLE|RTL|IPA) pass: (\S.*?)\s*$`)
	llvmPass  = lazy.Regexp(`Running pass ['"]([^'"]+)['"] on`)
	frame     = lazy.Regexp(`(?m)^0x[0-9a-f]+ (?:[\w:<>*&]+ )*?([A-Za-z_][\w:~]*)(?:[(<].*)?\s*$`)
	reporting = lazy.Regexp(`^(diagnostic_|internal_error|fancy_abort|crash_signal|_fatal_insn|__libc_|` +
		`gfc_internal_error|` +
		`gfc_report_diagnostic|\w+_check_failed)`)
)

// Parse reads the first crash in a compiler's output, which must be in English and have no colour codes.
// A compiler that ran out of memory or disk space may claim to have crashed: rule that out first.
func Parse(output string) (Report, bool) {
	output = WithoutSource(output)
	report, found := announcement(output)
	if !found {
		return Report{}, false
	}
	return withDetails(report, output), true
}

// ParseRemnant reads output that lacks the announcement of a crash, given the line of it that shows there was one.
func ParseRemnant(line, output string) Report {
	return withDetails(Report{Tool: Other, Line: line, Message: line}, WithoutSource(output))
}

func withDetails(report Report, output string) Report {
	report.Output = output
	if match := assertion().FindStringSubmatch(report.Message); match != nil {
		report.Function, report.File = match[1], match[2]
		report.SourceLine, _ = strconv.Atoi(match[3])
	}
	if match := gccPass().FindStringSubmatch(output); match != nil {
		report.Stage, report.Pass = match[1], match[2]
	}
	// LLVM lists the pass managers first, and the pass itself last.
	for _, match := range llvmPass().FindAllStringSubmatch(output, -1) {
		report.Pass = match[1]
	}
	for _, match := range frame().FindAllStringSubmatch(output, -1) {
		if !reporting().MatchString(match[1]) {
			report.Frames = append(report.Frames, match[1])
		}
	}
	report.Cause = causeSigns.firstIn(output)
	return report
}

// WithoutSource blanks the lines of source that a compiler quotes, which could pass for its own words.
func WithoutSource(output string) string { return sourceQuote().ReplaceAllString(output, "") }

// announcement finds the first line that has one of the signs.
func announcement(output string) (Report, bool) {
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		for _, sign := range compiledSigns() {
			span := sign.regexp.FindStringIndex(line)
			if span == nil || strings.Contains(line[:span[0]], "#error") {
				continue
			}
			report := Report{Tool: sign.Tool, Line: line, Message: line[span[0]:]}
			if strings.HasSuffix(line[:span[1]], ":") {
				report.Message = strings.TrimSpace(line[span[1]:])
			}
			return report, true
		}
	}
	return Report{}, false
}

// Site is "in FUNCTION, at FILE:LINE", or "" if the message names no place in the compiler.
func (r Report) Site() string {
	if r.Function == "" {
		return ""
	}
	return fmt.Sprintf("in %s, at %s:%d", r.Function, r.File, r.SourceLine)
}

// Repeats reports whether two crashes are worth only one mention.
func (r Report) Repeats(other Report) bool {
	return r.Message == other.Message && r.Cause == other.Cause
}

// Generic reports whether the message is one that unrelated bugs share: it names no place,
// or only one where GCC notices damage that was done elsewhere.
func (r Report) Generic() bool {
	shared := []string{
		"extract_insn", "extract_constrain_insn", "final_scan_insn_1", "as_a", "operator[]", "tree_to_uhwi",
		"tree_to_shwi", "to_constant", "decompose", "execute_todo", "execute_function_todo",
	}
	return r.Function == "" || slices.Contains(shared, r.Function) || strings.HasPrefix(r.Function, "verify_")
}
