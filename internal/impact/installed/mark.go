package installed

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"fixup/internal/fixed"
	"fixup/registry"
	"fixup/registry/version"
)

// mark is a compiler, as an .ident names it.
type mark struct {
	ident string
	// family is "" for a compiler that the registry knows nothing of.
	family  registry.Family
	version version.Version
	// plain is the ident without the fixes that a rebuild has added to it.
	plain string
	fixes []string
}

const clangBanner = "clang version "

// parseIdent reads a string of .comment, such as "GCC: (Debian 12.2.0-14) 12.2.0". Not every one is a compiler's.
func parseIdent(ident string) (mark, bool) {
	m := mark{ident: ident}
	m.plain, m.fixes = fixed.ParseIdent(ident)
	var release string
	switch {
	case strings.HasPrefix(ident, "GCC: "):
		m.family = registry.GCC
		release = afterBrackets(strings.TrimPrefix(m.plain, "GCC: "))
	case strings.Contains(ident, "oneAPI"):
		m.family = registry.OneAPI
		release = ident
	case strings.Contains(ident, clangBanner):
		m.family = registry.Clang
		_, release, _ = strings.Cut(ident, clangBanner)
	default:
		others := []string{"rustc ", "flang", "Intel(R) ", "GHC ", "Cray ", "NVIDIA ", "PGI ", "NAG "}
		return m, slices.ContainsFunc(others, func(name string) bool { return strings.Contains(ident, name) })
	}
	m.version = version.Find(release)
	return m, true
}

// afterBrackets drops the builder's label, which may itself hold brackets and numbers, from the start of text.
func afterBrackets(text string) string {
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth <= 0 {
			return text[i:]
		}
	}
	return ""
}

func (m mark) sameRelease(other mark) bool {
	return m.family == other.family && m.version.Compare(other.version) == 0
}

// isRebuiltAs reports whether the other is the same compiler, with fixes.
func (m mark) isRebuiltAs(other mark) bool { return other.plain == m.ident && other.fixes != nil }

func (m mark) isGCC() bool { return m.family == registry.GCC }

// marksCLibrary reports whether it is the GCC of a system whose C library leaves its ident in what links to it.
// Debian and Ubuntu strip theirs.
func (m mark) marksCLibrary() bool {
	systems := []string{"(Red Hat ", "(SUSE ", "(Gentoo ", "(Alpine "}
	isNamed := func(system string) bool { return strings.Contains(m.ident, system) }
	return m.isGCC() && m.fixes == nil && slices.ContainsFunc(systems, isNamed)
}

// linkOrder is where GNU ld would have put the ident, for the linkers that do not keep the order of their inputs.
func (m mark) linkOrder() int {
	switch {
	case m.marksCLibrary():
		return 0
	case m.isGCC() && m.fixes == nil:
		return 1
	}
	return 2
}

// producer is a compiler with its options, as a unit of debug information names it.
type producer struct {
	mark
	// language is "" where the producer does not say, as for code that is made at the link.
	language registry.Language
	options  string
}

// parseProducer reads a string such as "GNU C17 12.2.0 -mtune=generic -g -O2". It refuses those of the assembler,
// and those of the start-up files and libgcc.
func parseProducer(text string) (producer, bool) {
	title, _, _ := strings.Cut(text, " -")
	p := producer{options: text[len(title):]}
	if words := strings.Fields(title); len(words) >= 3 && words[0] == "GNU" {
		p.mark = mark{ident: "GCC " + words[2], family: registry.GCC, version: version.Find(words[2])}
		switch frontEnd := strings.TrimRight(words[1], "0123456789"); frontEnd {
		case "C", "C++", "Fortran":
			p.language = registry.Language(strings.ToLower(frontEnd))
		case "AS":
			return p, false
		}
	} else {
		p.mark, _ = parseIdent(title)
	}
	return p, p.version != nil && !strings.Contains(p.options, " -fbuilding-libgcc")
}

// attribution is which compilers made a binary's own code.
type attribution struct {
	compilers []mark
	// presumed is the compiler of another system's C library, which is taken to have given nothing else.
	presumed []mark
	// startUp are the GCCs that gave it start-up files, and of which it may have other code under the same ident.
	startUp []mark
}

// attribute sets aside the compilers of the start-up files. In a linked file, .comment has first the compiler of the
// C library, then the GCC whose crtbegin.o was used, and then any others, each only once.
func (j *judge) attribute(o *object, record *Record) attribution {
	marks := o.marks
	if len(marks) == 0 {
		for _, p := range o.allProducers() {
			marks = append(marks, p.mark)
		}
		return attribution{compilers: marks}
	}
	if !o.isLinked() || len(marks) == 1 {
		return attribution{compilers: marks}
	}

	var made attribution
	if at := cLibraryMark(o); at >= 0 && !record.names(marks[at]) {
		others := without(marks, at)
		switch {
		case len(j.bugsOf(marks[at])) == 0: // only a faulty compiler is worth a search of the file
			marks = others
		case producedAUnit(o, marks[at]):
		case othersMadeAll(o, others):
			marks = others
		case j.isSystems(marks[at]):
			made.startUp = []mark{marks[at]}
			marks = others
		default:
			made.presumed = []mark{marks[at]}
			marks = others
		}
	}
	made.compilers = marks
	first, rest := marks[0], marks[1:]
	switch {
	case len(rest) == 0 || !first.isGCC() || first.fixes != nil:
	case o.hasRepairedStartUp && !first.marksCLibrary():
	case slices.ContainsFunc(rest, first.isRebuiltAs):
		made.compilers = rest
		made.startUp = append(made.startUp, first)
	case producedAUnit(o, first):
	case othersMadeAll(o, rest):
		made.compilers = rest
	case slices.ContainsFunc(rest, mark.isGCC) || record.names(first) || o.shows(registry.Fortran):
		// Other compilers borrow GCC's start-up files, but a GCC has its own.
	default:
		made.compilers = rest
		made.startUp = append(made.startUp, first)
	}
	return made
}

// isSystems reports whether a C library's compiler is of the same line as this system's, which any build could call.
func (j *judge) isSystems(m mark) bool {
	return slices.ContainsFunc(j.system, func(own mark) bool {
		return own.marksCLibrary() && own.version != nil && m.version != nil && own.version[0] == m.version[0]
	})
}

// marksIn returns the compilers that some ELF files name. A file that cannot be read names none.
func marksIn(paths ...string) []mark {
	var marks []mark
	j := newJudge(nil, nil)
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		j.reader.start(bytes.NewReader(content))
		marks = append(marks, j.open(region{&j.reader, 0, uint64(len(content))}).marks...)
	}
	return marks
}

// without leaves the list as it is, and copies nothing in the usual case.
func without(marks []mark, at int) []mark {
	if at == 0 {
		return marks[1:]
	}
	return slices.Concat(marks[:at], marks[at+1:])
}

// cLibraryMark returns the index of the C library's compiler among several, or -1.
// A shared library has no start-up file of the C library's, but may get a function such as atexit from it.
func cLibraryMark(o *object) int {
	first := o.marks[0]
	if o.isProgram() {
		if first.marksCLibrary() && !slices.ContainsFunc(o.marks, first.isRebuiltAs) {
			return 0
		}
		return -1
	}
	return slices.IndexFunc(o.marks, func(m mark) bool {
		return m.marksCLibrary() && first.isGCC() && (!first.marksCLibrary() || m.version.Compare(first.version) < 0)
	})
}

func producedAUnit(o *object, m mark) bool {
	return o.hasProducer(func(p producer) bool { return p.sameRelease(m) })
}

// othersMadeAll reports whether some compilers account for all of a file's code, given that no other produced a unit.
func othersMadeAll(o *object, others []mark) bool {
	sources := o.countSources(len(others) + 1)
	// An object that went through "strip -g" names no source, so the functions are counted too.
	isOneEach := sources > 0 && sources <= len(others) && o.countFunctions(len(others)+1) <= len(others)
	return isOneEach || o.isAllDescribed()
}
