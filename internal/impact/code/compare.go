package code

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"fixup/internal/sys/lists"
)

type digest [sha256.Size]byte

// Symbol is a function or a variable.
type Symbol struct {
	// Name is demangled.
	Name       string
	IsFunction bool
	// File and Line are where a function starts, if the assembly has debug information.
	File string
	Line int
	// Files are all those that its instructions come from.
	Files []string
}

// Equal reports whether two assemblies have the same statements in the same order, but for the names of local labels.
func Equal(a, b *Assembly) bool { return a.digest() == b.digest() }

func (a *Assembly) digest() digest {
	hash := sha256.New()
	number := numberer()
	section := ""
	for _, s := range a.statements {
		if s.section != section {
			section = s.section
			_, _ = fmt.Fprintln(hash, ".section", a.renameSection(section, number))
		}
		_, _ = fmt.Fprintln(hash, a.rename(s.text, number))
	}
	return digest(hash.Sum(nil))
}

// numberer names labels by the order in which it meets them.
func numberer() func(string) string {
	names := map[string]string{}
	return func(label string) string {
		if names[label] == "" {
			names[label] = "\x00" + strconv.Itoa(len(names))
		}
		return names[label]
	}
}

// renameSection handles a section that is named after its one symbol, as .bss.count.3 is.
func (a *Assembly) renameSection(section string, newName func(string) string) string {
	name, flags, _ := strings.Cut(section, ",")
	for i := range len(name) {
		if _, isLocal := a.local[name[i+1:]]; isLocal && name[i] == '.' {
			return name[:i+1] + newName(name[i+1:]) + "," + flags
		}
	}
	return section
}

// Differing returns the symbols that are not the same in both lists of assemblies, in the order of the source.
// A function's constants, jump tables and cold parts count as its own. Places are those in the first list, if it has
// the symbol. Assemblies that are not [Equal] may differ in no symbol: in their order, say, or their alignment.
func Differing(first, second []*Assembly) []Symbol {
	ours, theirs := definitions(first), definitions(second)
	either := maps.Clone(theirs)
	maps.Copy(either, ours)
	var symbols []Symbol
	for name, found := range either {
		if !slices.Equal(ours[name].digests, theirs[name].digests) {
			symbols = append(symbols, found.Symbol)
		}
	}
	slices.SortFunc(symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return symbols
}

// definition is all that the compiler made of one name in the source, its clones included.
type definition struct {
	Symbol
	digests []string
}

func definitions(assemblies []*Assembly) map[string]definition {
	found := map[string]definition{}
	for _, a := range assemblies {
		blocks := a.blocks()
		for _, label := range blocks.order {
			if strings.HasPrefix(label, ".L") {
				continue
			}
			name := sourceName(label)
			defined := found[name]
			defined.Name = readable(name)
			defined.digests = append(defined.digests, blocks.digest(label))
			slices.Sort(defined.digests)
			if body := blocks.byLabel[label]; isCode(body[0]) {
				defined.addCode(body, a.files)
			}
			found[name] = defined
		}
	}
	return found
}

func (s *Symbol) addCode(body []statement, files map[int]string) {
	s.IsFunction = true
	for _, instruction := range body {
		file := files[instruction.file]
		if _, isLabel := instruction.label(); file == "" || isLabel || instruction.text[0] == '.' {
			continue
		}
		s.Files = lists.AppendNew(s.Files, file)
	}
	// The label itself still has the place of the function before.
	if at := slices.IndexFunc(body, startsBody); s.File == "" && at >= 0 {
		s.File = files[body[at].file]
		s.Line = body[at].line
	}
}

func startsBody(s statement) bool {
	_, isLabel := s.label()
	return s.text == ".cfi_startproc" || !isLabel && s.text[0] != '.'
}

func isCode(s statement) bool {
	return strings.HasPrefix(s.sectionName(), ".text") || strings.Contains(s.section, `"ax`)
}

// sourceName drops what the compiler adds to a name, as in solve.constprop.0.cold.
func sourceName(label string) string {
	name, _, _ := strings.Cut(label, ".")
	return cmp.Or(name, label)
}

// readable demangles a C++ name, or gfortran's for a member of a module.
func readable(symbol string) string {
	if module, member, ok := strings.Cut(symbol, "_MOD_"); ok && strings.HasPrefix(module, "__") {
		return module[len("__"):] + "::" + member
	}
	const longestInBits = 12
	return demangle.Filter(symbol, demangle.MaxLength(longestInBits))
}

// blocks are an assembly cut at each symbol, and in data at each local label too.
type blocks struct {
	*Assembly
	byLabel map[string][]statement
	order   []string
}

func (a *Assembly) blocks() blocks {
	b := blocks{Assembly: a, byLabel: map[string][]statement{}}
	open := map[string]string{}
	for _, s := range a.statements {
		label, isLabel := s.label()
		directive, operands := splitStatement(s.text)
		name, value, _ := strings.Cut(operands, ",")
		isJumpTarget := isNumber(label) || isCode(s) && strings.HasPrefix(label, ".L")
		switch {
		case isLabel && !isJumpTarget:
			open[s.section] = label
			b.order = append(b.order, label)
			b.byLabel[label] = append(b.byLabel[label], s)
		case directive == ".set" && strings.HasPrefix(name, ".LC"):
			// GCC merges equal constants by making one another's alias.
			s.text = value
			b.byLabel[name] = []statement{s}
		case open[s.section] != "" && !isAboutNextSymbol(directive):
			b.byLabel[open[s.section]] = append(b.byLabel[open[s.section]], s)
		}
	}
	return b
}

// isAboutNextSymbol reports whether a directive comes before the label that it belongs to.
func isAboutNextSymbol(directive string) bool {
	return slices.Contains([]string{
		".globl", ".global", ".weak", ".local", ".hidden", ".protected", ".internal", ".type", ".size", ".set", ".comm",
		".align", ".p2align", ".balign",
	}, directive)
}

// digest covers a block and the unnamed data that it refers to.
func (b blocks) digest(label string) string {
	hash := sha256.New()
	number := numberer()
	pending := []string{label}
	seen := map[string]bool{label: true}
	rename := func(local string) string {
		if !strings.HasPrefix(local, ".L") {
			return sourceName(local)
		}
		if !seen[local] {
			seen[local] = true
			pending = append(pending, local)
		}
		return number(local)
	}
	for i := 0; i < len(pending); i++ {
		for _, s := range b.byLabel[pending[i]] {
			_, _ = io.WriteString(hash, b.rename(s.text, rename)+"\n")
		}
	}
	return string(hash.Sum(nil))
}
