package logscan

import (
	"bytes"
	"slices"
	"strings"

	"fixup/internal/evidence/crash"
	"fixup/internal/sys/lazy"
	"fixup/registry/version"
)

const (
	// failureReach is how many lines apart, with other jobs' output between, the parts of one failure can be.
	failureReach = 100
	// preambleReach is how many lines GCC prints of a crash before it announces it.
	preambleReach = 20
	endOfCrash    = "Please submit a full bug report"
)

// complete returns the lead followed by a passage for each of the rule's companions, or nil if the rule fails.
func (p *page) complete(rule *rule, lead *passage) []*passage {
	for _, veto := range rule.vetoes {
		if veto.regexp().MatchString(p.context(lead)) {
			return nil
		}
	}
	passages := []*passage{lead}
	for _, pattern := range rule.companions {
		found := p.companion(pattern, lead)
		if found == nil {
			return nil
		}
		passages = append(passages, found)
	}
	return passages
}

// companion returns the nearest match of a pattern in the same failure as the lead, or nil.
func (p *page) companion(pattern *pattern, lead *passage) *passage {
	for _, line := range lead.lines {
		if found := p.match(pattern, line); found != nil {
			return found
		}
	}
	// Looking back only as far as the match ahead keeps a long run of failures linear.
	ahead, distance := p.search(pattern, lead, forwards, failureReach)
	if behind, _ := p.search(pattern, lead, backwards, distance); behind != nil {
		return behind
	}
	return ahead
}

// search goes as far as the end of a crash report, or a second crash, and passes over other files' warnings.
func (p *page) search(pattern *pattern, lead *passage, way direction, limit int) (found *passage, distance int) {
	from := lead.first()
	if way == forwards {
		from = lead.last()
	}
	crashes := strings.Count(lead.text(), crash.GCCSign)
	for line := range p.walk(from, way, limit) {
		crashes += strings.Count(line.text, crash.GCCSign)
		pastMargin := max(line.start-from.end, from.start-line.end) > margin-reach
		if crashes > 1 || pastMargin || strings.Contains(line.text, endOfCrash) {
			break
		}
		distance++
		if found := p.match(pattern, line); found != nil && !p.isWarning(found.first()) {
			return found, distance
		}
	}
	return nil, limit
}

// isWarning reports whether a line is a warning, or the source that one quotes.
func (p *page) isWarning(at line) bool {
	for earlier := range p.walk(at, backwards, wrapReach) {
		if !sourceQuote().MatchString(at.text) {
			break
		}
		at = earlier
	}
	// A compiler puts a place before the word. At the start of a line it is Cargo's, which relays errors so too.
	return strings.LastIndex(at.text, warningWord) > 0
}

// context is the lead's text with the line before it, which names the function or shows the command.
func (p *page) context(lead *passage) string {
	return joined(slices.Collect(p.walk(lead.first(), backwards, 1))) + "\n" + lead.text()
}

func (p *page) inConfigureTest(lead *passage) bool {
	return containsAny(p.context(lead), "conftest.", " >&5", "/CMakeScratch/", "/CMakeTmp/", "/meson-private/")
}

// failure describes a failure by its passages, of which the first is the lead.
func (p *page) failure(passages ...*passage) Failure {
	lead := passages[0].first()
	// Any number of rules can match one line.
	failure := p.failures.get(lead.span, func() Failure {
		return Failure{GCC: p.releasesNear(lead.start), Step: p.step(lead)}
	})
	failure.Lines = p.quote(passages...)
	return failure
}

// A release of GCC follows each of the prefixes, in a path after the target's name.
var (
	releasePrefixes = []string{
		"/include/c++/", "/gcc/", "/gcc-cross/", "gcc version ", "identification is GNU ", "/doc/gcc-",
	}
	releaseNumber = lazy.Regexp(`^(?:\w+-[\w-]+/)?(\d+(?:\.\d+)*)[/\s]`)
)

// releasesNear returns the releases of GCC that the log names round a place.
func (p *page) releasesNear(at int) []version.Version {
	near := p.data[max(at-reach, 0):min(at+reach, len(p.data))]
	var releases []version.Version
	for _, prefix := range releasePrefixes {
		for _, rest := range bytes.Split(near, []byte(prefix))[1:] {
			found := releaseNumber().FindSubmatch(rest[:min(len(rest), longestPrefix)])
			if found == nil {
				continue
			}
			release, err := version.Parse(string(found[1]))
			repeated := slices.ContainsFunc(releases, func(v version.Version) bool { return slices.Equal(v, release) })
			if err == nil && !repeated {
				releases = append(releases, release)
			}
		}
	}
	return releases
}

// Of two crashes in a row, the first one's text ends before a preamble, and the second one's starts after a postscript.
var (
	crashPreamble   = lazy.Regexp(`^(during \w+ pass:|\*\*\* WARNING \*\*\*)`)
	crashPostscript = lazy.Regexp(endOfCrash + `|The bug is not reproducible`)
)

// crashText is what the compiler printed of the crash that a passage announces, as it would be with no log tool.
func (p *page) crashText(announcement *passage, anyCrash *pattern) string {
	var lines []string
	for line := range p.walk(announcement.first(), backwards, preambleReach) {
		if announcesCrash(line, anyCrash) || crashPostscript().MatchString(line.text) {
			break
		}
		lines = append(lines, line.text)
	}
	slices.Reverse(lines)
	lines = append(lines, p.unwrappedAnnouncement(announcement))
	for line := range p.walk(announcement.last(), forwards, failureReach) {
		if strings.Contains(line.text, crash.GCCSign) || crashPreamble().MatchString(line.text) {
			break
		}
		lines = append(lines, line.text)
	}
	return strings.Join(lines, "\n")
}

func announcesCrash(at line, anyCrash *pattern) bool {
	if !anyCrash.hasWordsIn(at.text) {
		return false
	}
	_, found := crash.Parse(at.text)
	return found
}

// CrashShownBy describes the crash of which one of the log's [Result.Problems] is a remnant.
func (r Result) CrashShownBy(remnant *Problem) *Crash {
	lines := r.tail.decisiveLines()
	first := remnant.Lines[0]
	at := max(slices.IndexFunc(lines, func(at line) bool { return r.tail.number(at.start) == first.Number }), 0)
	near := textsOf(lines[max(at-preambleReach, 0):min(at+failureReach, len(lines))])
	failure := Failure{Lines: remnant.Lines, Count: 1, Step: remnant.Step}
	return &Crash{failure, crash.ParseRemnant(lines[at].text, strings.Join(near, "\n"))}
}

// unwrappedAnnouncement adds the lines that follow, if the place of the crash needs them.
func (p *page) unwrappedAnnouncement(announcement *passage) string {
	text := announcement.text()
	// A line may have been wrapped at a space, or inside a word.
	glued, spaced := text, text
	candidates := []string{text}
	for _, line := range p.wrappedAfter(announcement.last()) {
		glued += line.text
		spaced += " " + line.text
		candidates = append(candidates, glued, spaced)
	}
	for _, candidate := range candidates {
		if report, _ := crash.Parse(candidate); report.Site() != "" {
			return candidate
		}
	}
	return text
}
