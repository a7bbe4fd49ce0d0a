package compiler

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/registry"
)

// Stage is the last thing that a compiler call does.
type Stage int

// The stages, earliest first.
const (
	// Query only asks something, as --version does.
	Query Stage = iota
	Preprocess
	Compile
	Link
)

// Source is an input that the compiler will compile.
type Source struct {
	Path     string
	Language registry.Language
	// Forced is the value of the -x that holds for it, if any.
	Forced string
}

// IsHeader reports whether compiling it makes a precompiled header.
func (s Source) IsHeader() bool {
	if s.Forced != "" {
		return strings.HasSuffix(s.Forced, "-header")
	}
	return headerLanguage(s.Path) != ""
}

// IsAssembly goes by a file's ending. Such a file is never a Source, since no compiler makes its code.
func IsAssembly(file string) bool {
	return slices.Contains([]string{".s", ".S", ".sx", ".asm"}, path.Ext(file))
}

// Line is what a compiler's arguments ask for.
type Line struct {
	Family  registry.Family
	Args    Args
	Stage   Stage
	Sources []Source
	// Output is the value of -o, if any.
	Output string
}

// Parse reads a driver's arguments as that family does; an empty family does much as GCC.
// It accepts any words, and Args.Words gives them back unchanged.
// Call Expand first if they may name response files.
func Parse(family registry.Family, words []string) Line {
	line := Line{Family: family, Stage: Link}
	reader := argReader{family: family, tables: optionTables(family)}
	for len(words) > 0 {
		arg := reader.read(words)
		line.Args = append(line.Args, arg)
		line.Stage = min(line.Stage, stageOf(arg))
		words = words[len(arg.Words):]
	}
	line.Output, _ = line.Args.Last("-o")
	line.Sources = line.sources()
	if !slices.ContainsFunc(line.Args, func(arg Arg) bool { return arg.Role == Input || arg.Name == "-l" }) {
		line.Stage = Query
	}
	return line
}

// GivenTo returns the line as the named driver reads it: g++ takes a .c file for C++.
func (l Line) GivenTo(program string) Line {
	if driver, _ := DriverOf(program); driver.Language != registry.CXX {
		return l
	}
	l.Sources = slices.Clone(l.Sources)
	for i, source := range l.Sources {
		if source.Language == registry.C && source.Forced == "" {
			l.Sources[i].Language = registry.CXX
		}
	}
	return l
}

func stageOf(arg Arg) Stage {
	switch {
	case arg.Role != Mode:
		return Link
	case slices.Contains(compileModes, arg.Name):
		return Compile
	case slices.Contains(preprocessModes, arg.Name):
		return Preprocess
	case MatchAny(queryModes, arg.Name):
		return Query
	}
	return Link
}

func (l Line) sources() []Source {
	var sources []Source
	var forced string
	if l.Family == registry.NVCC {
		// nvcc's -x holds for the inputs before it too.
		forced, _ = l.Args.Last("-x")
	}
	for _, arg := range l.Args {
		switch {
		case arg.Name == "-x" && l.Family != registry.NVCC:
			forced = strings.TrimPrefix(arg.Value, "none")
		case arg.Role == Input:
			if language := languageOf(arg.Value, forced); language != "" {
				sources = append(sources, Source{Path: arg.Value, Language: language, Forced: forced})
			}
		}
	}
	return sources
}

// languageOf goes by the value of -x if there is one, and else by the file's ending.
func languageOf(file, forced string) registry.Language {
	switch forced {
	case "":
		return languageByEnding(file)
	case "c", "c-header", "cpp-output":
		return registry.C
	case "c++", "c++-header", "c++-system-header", "c++-user-header", "c++-cpp-output", "c++-module":
		return registry.CXX
	case "f77", "f77-cpp-input", "f95", "f95-cpp-input":
		return registry.Fortran
	case "cu", "cuda":
		return registry.CUDA
	}
	return ""
}

// languageByEnding counts headers too, since a precompiled one is of use only under the flags of its users.
func languageByEnding(file string) registry.Language {
	switch path.Ext(file) {
	case ".cppm":
		return registry.CXX
	case ".cuf", ".CUF":
		return registry.Fortran
	}
	return cmp.Or(headerLanguage(file), registry.LanguageOf(file))
}

func headerLanguage(file string) registry.Language {
	switch path.Ext(file) {
	case ".h":
		return registry.C
	case ".hh", ".H", ".hp", ".hxx", ".hpp", ".HPP", ".h++", ".tcc":
		return registry.CXX
	}
	return ""
}

// Links reports whether the line makes a program or a library. One that has only headers for inputs does not.
func (l Line) Links() bool {
	onlyHeaders := len(l.Sources) == len(l.Args.Only(Input)) &&
		!slices.ContainsFunc(l.Sources, func(source Source) bool { return !source.IsHeader() })
	return l.Stage == Link && (len(l.Sources) == 0 || !onlyHeaders)
}

// OutputFor returns the file that the line makes of a source, which for a line that links is the program.
func (l Line) OutputFor(source Source) string {
	stem := dirs.Stem(source.Path)
	switch {
	case l.Output != "":
		return l.Output
	case l.Links():
		return "a.out"
	case source.IsHeader():
		return source.Path + ".gch"
	case l.Args.On("-S"):
		return stem + ".s"
	}
	return stem + ".o"
}

// Rewrite returns the line with an override applied. Its flags go last, where they win.
func (l Line) Rewrite(override registry.Override) Line {
	kept := l.Args.Filter(func(arg Arg) bool {
		return !slices.ContainsFunc(override.Remove, arg.Matches) && !slices.Contains(override.Replace, arg.Name)
	})
	return Parse(l.Family, append(kept.Words(), override.Flags...))
}

// InForce reports whether the line already has an override's flags, with nothing after them that undoes one,
// and nothing that it removes or is beaten by. An override that adds no flags is never in force.
func (l Line) InForce(override registry.Override) bool {
	unwanted := slices.Concat(override.Remove, override.BeatenBy)
	if len(override.Flags) == 0 || slices.ContainsFunc(unwanted, l.Args.Matches) {
		return false
	}
	for _, wanted := range Parse(l.Family, override.Flags).Args {
		last, ok := l.Args.lastSetting(wanted.Setting())
		if !ok || last.String() != wanted.String() {
			return false
		}
	}
	return true
}

// argReader reads arguments by one family's tables.
type argReader struct {
	family registry.Family
	tables [][]option
}

// read returns the argument that starts words.
func (r argReader) read(words []string) Arg {
	word := words[0]
	if word == "-" || !strings.HasPrefix(word, "-") {
		return Arg{Words: words[:1:1], Value: word, Role: Input}
	}
	size := 1
	if word == "--machine" && len(words) > 1 && r.isGCC() {
		word += "=" + words[1]
		size++
	}

	row, value, ok := r.lookUp(word)
	if !ok {
		word = r.shorten(word)
		row, value, ok = r.lookUp(word)
	}
	if !ok {
		name, value, _ := strings.Cut(word, "=")
		return Arg{Words: words[:size:size], Name: name, Value: value, Role: roleByPattern(name)}
	}
	if row.form&separate != 0 && row.isNamed(word) && len(words) > size {
		value = words[size]
		size++
	}
	return Arg{Words: words[:size:size], Name: row.name, Value: value, Role: row.role}
}

func (r argReader) isGCC() bool { return r.family == registry.GCC || r.family == "" }

// lookUp finds the row for a word, and any value within the word.
// A whole name outranks a name with a joined value, and of those the longest wins.
func (r argReader) lookUp(word string) (found option, value string, ok bool) {
	beforeEquals, afterEquals, _ := strings.Cut(word, "=")
	for _, table := range r.tables {
		for _, row := range table {
			isJoined := row.form&joined != 0
			// To GCC the "=" in -I=dir is part of the value. nvcc drops it.
			keepsEquals := isJoined && beforeEquals == row.name && r.family != registry.NVCC
			if row.isNamed(beforeEquals) && !keepsEquals {
				return row, afterEquals, true
			}
			if isJoined && len(row.name) > len(found.name) && strings.HasPrefix(word, row.name) {
				found = row
			}
		}
	}
	return found, word[len(found.name):], found.name != ""
}

func (o option) isNamed(word string) bool { return word == o.name || word == o.longName }

// shorten respells a long option that has no row.
func (r argReader) shorten(word string) string {
	switch {
	case !strings.HasPrefix(word, "--") || word == "--":
		return word
	case r.family == registry.NVCC, strings.HasPrefix(word, "--print-"):
		return word[1:]
	case !r.isGCC():
		return word
	}
	if name, ok := abbreviated(word); ok {
		return name
	}
	for _, prefix := range gccLongPrefixes {
		if rest, ok := strings.CutPrefix(word, prefix.long); ok {
			return prefix.short + rest
		}
	}
	return word
}

// abbreviated finds the only option whose long name starts with word, as GCC does for "--lang".
func abbreviated(word string) (name string, ok bool) {
	matches := 0
	for _, row := range gccOptions {
		if strings.HasPrefix(row.longName, word) {
			name = row.name
			matches++
		}
	}
	return name, matches == 1
}

func roleByPattern(name string) Role {
	for _, group := range rolePatterns {
		if MatchAny(group.patterns, name) {
			return group.role
		}
	}
	return Other
}
