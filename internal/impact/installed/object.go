package installed

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"path"
	"slices"
	"sort"
	"strings"

	"fixup/internal/fixed"
	"fixup/registry"
)

const (
	// maxCompilers is the limit for the different idents, and producers, in one binary.
	maxCompilers = 1000
	// maxRanges is the limit in bytes for its table of the addresses that have debug information.
	maxRanges = 8 << 20
)

// object is a program, a shared library or an object file, with what it says of how it was compiled.
type object struct {
	elfFile
	comment
	// producers are those that have been read from its DWARF so far.
	producers       []producer
	hasAllProducers bool
	// hasSplitUnits says that some units keep their strings in another file.
	hasSplitUnits bool
}

// comment is what a .comment section says.
type comment struct {
	// marks are the compilers that it names, in the order of the link.
	marks []mark
	// hasRepairedStartUp says that the start-up files have an ident of their own, which is not among the marks.
	hasRepairedStartUp bool
}

// open returns the judge's one object, which is valid until the next call. Its err is set if it is damaged.
func (j *judge) open(content region) *object {
	o := &j.object
	*o = object{}
	o.open(content)
	s := o.commentSection
	if s.size == 0 || s.size > maxView || s.flags&elf.SHF_COMPRESSED != 0 {
		o.readComment()
		return o
	}
	// A site has only a few different ones.
	text := o.view(s.offset, s.size)
	var known bool
	if o.comment, known = j.comments[string(text)]; !known {
		o.readComment()
		if o.err == nil && len(j.comments) < maxCompilers {
			j.comments[string(text)] = o.comment
		}
	}
	return o
}

func (o *object) readComment() {
	isInLinkOrder := true
	for text := range o.strings(o.commentSection) {
		ident := string(text)
		switch m, isCompiler := parseIdent(ident); {
		case strings.HasPrefix(ident, fixed.StartUpIdent):
			o.hasRepairedStartUp = true
		case strings.HasPrefix(ident, "Linker: ") || strings.HasPrefix(ident, "mold "):
			isInLinkOrder = false
		case isCompiler && !slices.ContainsFunc(o.marks, func(seen mark) bool { return seen.ident == ident }):
			o.marks = append(o.marks, m)
		}
		if len(o.marks) > maxCompilers {
			o.fail(errDamaged)
			return
		}
	}
	if !isInLinkOrder {
		slices.SortStableFunc(o.marks, func(x, y mark) int { return cmp.Compare(x.linkOrder(), y.linkOrder()) })
	}
}

// shows reports whether the file has signs of a language: in the names of its sources, its symbols or its libraries.
func (o *object) shows(language registry.Language) bool {
	var signs []string
	switch language {
	case registry.CXX:
		if o.hasExceptions {
			return true
		}
		signs = []string{"_Z", "__gxx_", "libstdc++"}
	case registry.Fortran:
		signs = []string{"_gfortran_", "libgfortran"}
	default:
	}
	for _, table := range []section{o.dynstr, o.strtab} {
		for text := range o.strings(table) {
			hasSign := slices.ContainsFunc(signs, func(sign string) bool { return bytes.HasPrefix(text, []byte(sign)) })
			if hasSign || bytes.IndexByte(text, '.') > 0 && registry.LanguageOf(string(text)) == language {
				return true
			}
		}
	}
	return false
}

// mayHave is false only where the file would show the language if it had any.
func (o *object) mayHave(language registry.Language) bool {
	if language == registry.C || o.shows(language) {
		return true
	}
	// Even a file that keeps its symbols loses the names of its sources to "strip -g", and to LTO.
	canShow := language == registry.CXX && o.dynstr.size > 0 || o.countSources(1) > 0
	return !canShow
}

// countSources counts, up to enough, the files that the symbol table says were compiled into it.
// It leaves out those of the start-up files and of the compiler's own library.
func (o *object) countSources(enough int) (count int) {
	for s := range o.symbols() {
		if s.kind != elf.STT_FILE {
			continue
		}
		if name := path.Base(o.nameOf(s)); registry.LanguageOf(name) != "" && !matchesAny(runtimeSources, name) {
			count++
		}
		if count == enough {
			break
		}
	}
	return count
}

// countFunctions counts, up to enough, those in the symbol table that are not the start-up files' or libgcc's.
func (o *object) countFunctions(enough int) (count int) {
	for s := range o.symbols() {
		if s.isFunction() && !matchesAny(runtimeFunctions, o.nameOf(s)) {
			count++
		}
		if count == enough {
			break
		}
	}
	return count
}

// These are patterns for what the C library's start-up files and libgcc bring into a program.
var (
	runtimeSources = []string{
		"crt*.c", "init.c", "elf-init.c", "abi-note.c", "static-reloc.c", "libgcc2.c", "cpuinfo.c", "lse-init.c",
		"sfp-exceptions.c", "*tf[23].c", "*tf[sdt][if].c", "*tf[sdx]f2.c", "float*tf.c",
	}
	runtimeFunctions = []string{
		"_start", "_init", "_fini", "_dl_relocate_static_pie", "__libc_csu_*", "call_weak_fn", "__wrap_main",
		"*register_tm_clones", "__do_global_dtors_aux", "frame_dummy", "atexit", "at_quick_exit", "*pthread_atfork",
		"__*[sdtx][icf][234]", "__cpu_indicator_init", "__aarch64_*",
	}
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are valid
		return matches
	})
}

// hasProducer reports whether some unit's DWARF producer is as wanted. It reads no further than it must.
// It takes them from the table of strings, which spares the reading of the units themselves.
func (o *object) hasProducer(wanted func(producer) bool) bool {
	if found := slices.ContainsFunc(o.producers, wanted); found || o.hasAllProducers || o.debugStr.size == 0 {
		return found
	}
	o.producers = nil
	for text := range o.strings(o.debugStr) {
		o.hasSplitUnits = o.hasSplitUnits || bytes.HasSuffix(text, []byte(".dwo"))
		if !bytes.HasPrefix(text, []byte("GNU ")) && !bytes.Contains(text, []byte(clangBanner)) {
			continue
		}
		p, ok := parseProducer(string(text))
		if !ok {
			continue
		}
		o.producers = append(o.producers, p)
		if wanted(p) {
			return true
		}
		if len(o.producers) > maxCompilers {
			o.fail(errDamaged)
			break
		}
	}
	o.hasAllProducers = true
	return false
}

func (o *object) allProducers() []producer {
	o.hasProducer(func(producer) bool { return false })
	return o.producers
}

// isAllDescribed reports whether every function in the file comes from a unit whose producer is known.
func (o *object) isAllDescribed() bool {
	if o.isStripped() || o.hasAltLink || len(o.allProducers()) == 0 || o.hasSplitUnits {
		return false
	}
	if !o.isLinked() {
		return o.countSources(2) < 2
	}
	ranges := o.describedRanges()
	for s := range o.symbols() {
		if !s.isFunction() {
			continue
		}
		next := sort.Search(len(ranges), func(i int) bool { return ranges[i].start > s.address })
		isDescribed := next > 0 && s.address < ranges[next-1].end
		if !isDescribed && !matchesAny(runtimeFunctions, o.nameOf(s)) {
			return false
		}
	}
	return len(ranges) > 0
}

type addressRange struct{ start, end uint64 }

// describedRanges reads .debug_aranges of a 64-bit file, sorted. It returns none if that is in any other form.
func (o *object) describedRanges() []addressRange {
	const headerSize, addressSizeAt, pairSize = 16, 10, 16
	var data []byte
	o.stream(o.debugAranges, func(reader *bufio.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(reader, maxRanges))
		return err
	})
	var ranges []addressRange
	for len(data) >= headerSize {
		size := 4 + int64(o.uint32(data))
		if size < headerSize || size > int64(len(data)) || data[addressSizeAt] != pairSize/2 {
			return nil
		}
		for pairs := data[headerSize:size]; len(pairs) >= pairSize; pairs = pairs[pairSize:] {
			start, length := o.word(pairs), o.word(pairs[pairSize/2:])
			// The linker gives the address 0 or 1 to code that it has dropped.
			if start > 1 && length > 0 {
				ranges = append(ranges, addressRange{start, start + length})
			}
		}
		data = data[size:]
	}
	slices.SortFunc(ranges, func(x, y addressRange) int { return cmp.Compare(x.start, y.start) })
	return ranges
}
