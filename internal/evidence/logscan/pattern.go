package logscan

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"fixup/internal/sys/ansi"
	"fixup/internal/sys/quotes"
)

// pattern is one regular expression of a rule. Most are never needed, so each part is made at its first use.
type pattern struct {
	source    string
	spellings func() []spelling
	regexp    func() *regexp.Regexp
}

// patternSet shares one pattern among the rules that have the same source.
type patternSet map[string]*pattern

func (set patternSet) get(source string) *pattern {
	if set[source] == nil {
		set[source] = &pattern{
			source:    source,
			spellings: sync.OnceValue(func() []spelling { return spellingsOf(parse(source)) }),
			regexp: sync.OnceValue(func() *regexp.Regexp {
				return regexp.MustCompile(loosen(parse(source)).String())
			}),
		}
	}
	return set[source]
}

func (set patternSet) getAll(sources []string) []*pattern {
	var patterns []*pattern
	for _, source := range sources {
		patterns = append(patterns, set.get(source))
	}
	return patterns
}

func parse(source string) *syntax.Regexp {
	// Lines are translated before they are matched, and so must the pattern be.
	source = strings.ReplaceAll(source, "Error:", errorWord)
	source = strings.ReplaceAll(source, "Warning:", warningWord)
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return &syntax.Regexp{Op: syntax.OpNoMatch} // the registry refuses such a pattern
	}
	return tree
}

// loosen lets a space be lost to a wrapped line, and a quote be curly, garbled or gone.
// It also makes repeats take as little as they can, so that a match stays inside one diagnostic.
func loosen(tree *syntax.Regexp) *syntax.Regexp {
	for i, sub := range tree.Sub {
		tree.Sub[i] = loosen(sub)
	}
	if tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus {
		tree.Flags |= syntax.NonGreedy
	}
	if tree.Op != syntax.OpLiteral {
		return tree
	}
	var source strings.Builder
	for _, r := range tree.Rune {
		switch {
		case r == ' ':
			source.WriteString(`\s*`)
		case quotes.Is(r):
			source.WriteString(`(?:\s?[^\w\s]{1,4}?\s??)??`)
		default:
			source.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	loose, _ := syntax.Parse(source.String(), syntax.Perl|tree.Flags&syntax.FoldCase) // it is all quoted
	return loose
}

// find returns where the pattern matches, within one diagnostic, some of text[from:to].
func (p *pattern) find(text string, from, to int) (start, end int, found bool) {
	if !p.hasWordsIn(text) {
		return 0, 0, false
	}
	for next := 0; next < to; {
		span := p.regexp().FindStringIndex(text[next:])
		if span == nil {
			break
		}
		start, end = next+span[0], next+span[1]
		next = start + 1
		if diagnostics := severity().FindAllStringIndex(text[start:end], -1); len(diagnostics) > 1 {
			next += diagnostics[len(diagnostics)-2][0]
		} else if start < to && end > from {
			return start, end, true
		}
	}
	return 0, 0, false
}

// hasWordsIn is a quick test that every cleaned text passes in which the pattern matches.
func (p *pattern) hasWordsIn(text string) bool {
	return p.hasWords(func(word string) bool { return strings.Contains(text, word) })
}

// hasWords reports whether each word of some spelling passes a test.
func (p *pattern) hasWords(isThere func(word string) bool) bool {
	return slices.ContainsFunc(p.spellings(), func(s spelling) bool { return s.eachWord(isThere) })
}

// mayMatch rules out, without cleaning anything, most lines that merely share an anchor with the pattern.
func (p *pattern) mayMatch(in *page, start, end int) bool {
	raw := ansi.Strip(in.surroundings(start, end))
	return slices.ContainsFunc(p.spellings(), func(s spelling) bool { return s.mayBeIn(raw) })
}

func (p *pattern) matchesOnlyErrors() bool {
	return !slices.ContainsFunc(p.spellings(), func(s spelling) bool { return !strings.Contains(s.text, errorWord) })
}

// spelling is the plain text in one of a pattern's alternatives.
type spelling struct {
	// text has a gap in place of whatever is not plain.
	text string
	// fragments are the parts of the text that no colour code breaks.
	fragments []string
}

const (
	gap = '\x00'
	// maxSpellings and shortestChoice keep alternatives such as (8|16|32) from multiplying.
	maxSpellings   = 32
	shortestChoice = 6
)

func spellingsOf(tree *syntax.Regexp) []spelling {
	// Compilers change colour at quotes, at brackets, and after a location or a severity.
	isBreak := func(r rune) bool { return r == gap || r == '[' || r == ']' || quotes.Is(r) }
	var spellings []spelling
	for _, text := range expand(tree) {
		fragments := strings.FieldsFunc(strings.ReplaceAll(text+" ", ": ", string(gap)), isBreak)
		for i := range fragments {
			fragments[i] = strings.TrimSpace(fragments[i])
		}
		spellings = append(spellings, spelling{text, fragments})
	}
	return spellings
}

// expand writes out a pattern's alternatives.
func expand(tree *syntax.Regexp) []string {
	switch {
	case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0:
		return []string{string(tree.Rune)}
	case tree.Op == syntax.OpCapture:
		return expand(tree.Sub[0])
	case tree.Op == syntax.OpAlternate:
		var texts []string
		for _, sub := range tree.Sub {
			texts = append(texts, expand(sub)...)
		}
		return texts
	case tree.Op == syntax.OpConcat:
		texts := []string{""}
		for _, sub := range tree.Sub {
			texts = extend(texts, expand(sub))
		}
		return texts
	}
	return []string{string(gap)}
}

func extend(starts, endings []string) []string {
	short := slices.ContainsFunc(endings, func(ending string) bool { return len(ending) < shortestChoice })
	if len(endings) > 1 && (short || len(starts)*len(endings) > maxSpellings) {
		endings = []string{string(gap)}
	}
	var texts []string
	for _, start := range starts {
		for _, ending := range endings {
			texts = append(texts, start+ending)
		}
	}
	return texts
}

func (s spelling) eachWord(isThere func(word string) bool) bool {
	isBreak := func(r rune) bool { return r == gap || r == ' ' || quotes.Is(r) }
	for word := range strings.FieldsFuncSeq(s.text, isBreak) {
		if !isThere(word) {
			return false
		}
	}
	return true
}

// mayBeIn looks for the words in text that has lost only its colour codes: one may be wrapped, or translated.
func (s spelling) mayBeIn(raw []byte) bool {
	isBreak := func(r rune) bool { return r == ' ' || r == ':' }
	for _, fragment := range s.fragments {
		for word := range strings.FieldsFuncSeq(fragment, isBreak) {
			if !bytes.Contains(raw, []byte(word)) && !translatedWords()[word] && !mayBeWrappedIn(raw, []byte(word)) {
				return false
			}
		}
	}
	return true
}

// mayBeWrappedIn reports whether a line ends with the start of a word, and the word goes on somewhere below.
func mayBeWrappedIn(raw, word []byte) bool {
	// A long word can be broken twice, but not within this many bytes.
	const sample = 8
	for line := range bytes.Lines(raw) {
		raw = raw[len(line):]
		line = bytes.TrimRight(line, " \t\r\n")
		for cut := 1; cut < len(word); cut++ {
			rest := word[cut:min(cut+sample, len(word))]
			if bytes.HasSuffix(line, word[:cut]) && bytes.Contains(raw, rest) {
				return true
			}
		}
	}
	return false
}
