package logscan

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fixup/internal/evidence/problem"
	"fixup/internal/sys/lazy"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/internal/sys/quotes"
)

// Problem is a failure near the end of a log that is no bug of the compiler's.
type Problem struct {
	*problem.Entry
	Sighting
	Values problem.Values
	// Step is the compile that printed it.
	Step Step
}

const (
	// problemReach is how much of a log's end is read for problems. What stopped the build is there.
	problemReach = 64 << 10
	maxCauses    = 3
	// messageLines is how many lines of one message are read, and placeReach how far above it its place can be.
	messageLines = 6
	placeReach   = 6
)

// problemRule is a sign made ready for use.
type problemRule struct {
	entry *problem.Entry
	// words spare nearly every line the regexp, and most logs the time to compile it.
	words      *pattern
	regexp     func() *regexp.Regexp
	ofWarnings bool
}

var problemRules = sync.OnceValue(func() []problemRule {
	var rules []problemRule
	patterns := patternSet{}
	for _, entry := range problem.Entries() {
		for _, sign := range entry.Signs {
			ofWarnings := strings.HasPrefix(sign, "warning")
			rules = append(rules, problemRule{entry, patterns.get(sign), lazy.Regexp(sign), ofWarnings})
		}
	}
	// Every sign's words are needed at once, and finding them is most of the work.
	parallel.Each(len(rules), parallel.Processors(), func(i int) { rules[i].words.spellings() })
	return rules
})

// Problems reads the log's end, and returns the [MostTelling] of its problems. It is not safe for concurrent use.
func (r Result) Problems() []*Problem {
	if r.tail == nil {
		return nil
	}
	if found := r.tail.problemsIn(r.tail.decisiveLines()); found != nil {
		return found
	}
	// A line that has been made to look like an error would fit the vague signs too easily.
	return lists.Filter(r.tail.problemsIn(r.tail.pastedLines()), (*Problem).IsParticular)
}

func (p *page) problemsIn(lines []line) []*Problem {
	inText := trigramsOf(joined(lines))
	rules := lists.Filter(problemRules(), func(rule problemRule) bool { return rule.words.hasWords(inText.mayHave) })
	clues := sync.OnceValue(func() problem.Values {
		return problem.CluesIn(quotes.Plain(strings.Join(textsOf(lines), "\n")))
	})
	var found []*Problem
	startOf := map[*Problem]line{}
	for i := range lines {
		if seen, message := problemAt(lines, i, rules); seen != nil {
			seen.narrow(clues())
			seen.Sighting = Sighting{Lines: p.quote(&passage{lines: message}), Count: 1}
			found = append(found, seen)
			startOf[seen] = message[0]
			// From here on only a cause, or a sign that tells more, can be among the most telling.
			rules = slices.DeleteFunc(rules, func(rule problemRule) bool {
				return rule.entry.Vagueness >= max(seen.Vagueness, problem.Cause+1)
			})
		}
	}
	found = MostTelling(found)
	for _, seen := range found {
		seen.Step = p.step(startOf[seen])
	}
	return found
}

// narrow completes the values, and takes the case that they meet.
func (p *Problem) narrow(clues problem.Values) {
	for name, value := range clues {
		p.Values.Set(name, value)
	}
	p.Values.LookUp()
	p.Entry = p.Narrowed(p.Values)
}

// MostTelling returns the first problem of each kind that gives a cause, up to three, with the counts of the rest
// added to it. If none gives a cause it returns one, the first of the least vague: later errors often follow from it.
func MostTelling(problems []*Problem) []*Problem {
	problems = slices.Clone(problems)
	slices.SortStableFunc(problems, func(a, b *Problem) int { return cmp.Compare(a.Vagueness, b.Vagueness) })
	var kept []*Problem
	for _, next := range problems {
		isCause := next.Vagueness == problem.Cause
		earlier := slices.IndexFunc(kept, func(other *Problem) bool { return other.Kind == next.Kind })
		switch {
		case earlier >= 0 && isCause:
			kept[earlier].Count += next.Count
		case len(kept) == 0, isCause && len(kept) < maxCauses:
			kept = append(kept, next)
		}
	}
	return kept
}

// problemAt returns the problem, if any, in the message that starts at lines[at], and that message.
func problemAt(lines []line, at int, rules []problemRule) (*Problem, []line) {
	message := messageAt(lines[at:])
	text := quotes.Plain(strings.Join(textsOf(message), " "))
	if isRemark(text) {
		return nil, nil
	}
	isWarning := containsAny(text, warningWord, "WARNING", "warning #", "remark #", "CMake Warning") &&
		!containsAny(text, errorWord, cmakeError)
	for _, rule := range rules {
		if isWarning && !rule.ofWarnings || !rule.words.hasWordsIn(text) {
			continue
		}
		groups := rule.regexp().FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		values := problem.Values{"line": text}
		for i, name := range rule.regexp().SubexpNames() {
			if name != "" {
				values.Set(name, groups[i])
			}
		}
		below := lines[at+1 : min(at+1+messageLines, len(lines))]
		values.Set("below", quotes.Plain(strings.Join(textsOf(below), "\n")))
		addPlace(values, lines[max(at-placeReach, 0):at+1])
		return &Problem{Entry: rule.entry, Values: values}, message
	}
	return nil, nil
}

func textsOf(lines []line) []string {
	return lists.Map(lines, func(each line) string { return each.text })
}

const cmakeError = "CMake Error"

var (
	// After these, the rest of the message is on the next line.
	heading = lazy.Regexp(`(?:error(?: #\d+)?:|\(\d+\):|\.so[\d.]*:|undefined(?: reference(?: to)?)?|` +
		`Assembler messages:|: ERROR .*Column = \d+)$`)
	endOfCMake = lazy.Regexp(`^(?:CMake (?:Error|Warning|Deprecation)|Call Stack|-- )|error:`)
)

func isHeading(text string) bool {
	// This spares most lines the regular expression.
	mayBe := strings.HasSuffix(text, ":") || containsAny(text, "ERROR", "undefined")
	return mayBe && heading().MatchString(text) && !strings.Contains(text, "included from")
}

// isWrappedBeforeOption reports whether the option that ends an error, such as [-Werror=format], is on the next line.
func isWrappedBeforeOption(text, next string) bool {
	endsInOption := strings.HasSuffix(next, "]") && containsAny(next, "[-W", "[-fpermissive")
	return endsInOption && strings.Contains(text, errorWord) && !severity().MatchString(next)
}

// messageAt is the first of the lines, with the text below it if that line is only a heading, or was wrapped.
func messageAt(lines []line) []line {
	first := lines[0].text
	isCMakes := strings.Contains(first, cmakeError)
	size := 1
	if isCMakes {
		size = messageLines
	} else if isHeading(first) || len(lines) > 1 && isWrappedBeforeOption(first, lines[1].text) {
		size = 2
	}
	message := lines[:1:1]
	for _, next := range lines[1:] {
		if len(message) == size || isCMakes && endOfCMake().MatchString(next.text) {
			break
		}
		if next.text != "" {
			message = append(message, next)
		}
	}
	return message
}

var (
	errorPlace = lazy.Regexp(`([\w./+-]*[./][\w+-]+)(?::| ?\(|"?, line |: |, Line = )(\d+)`)
	// gfortran gives the place on a line of its own, then the source, then the message.
	placeHeading = lazy.Regexp(`^(\S+\.\w+):(\d+)[:.]([\d-]+):$`)
)

// addPlace adds the place in the source that the last of the lines is about.
func addPlace(values problem.Values, lines []line) {
	found := errorPlace().FindStringSubmatch(values["line"])
	if found == nil && strings.Contains(values["line"], "(1)") {
		if above := lastMatch(lines, placeHeading()); above >= 0 {
			found = placeHeading().FindStringSubmatch(lines[above].text)
			values.Set("column", found[3])
		}
	}
	if found == nil {
		return
	}
	values.Set("path", path.Clean(found[1]))
	// Installed headers are no place to mend.
	if !containsAny(found[1], "/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/gcc/", "/opt/spack/") {
		values.Set("place", path.Base(found[1])+":"+found[2])
	}
}
