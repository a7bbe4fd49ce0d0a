package installed

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"strings"

	"fixup/internal/sys/unpack"
	"fixup/registry"
)

const (
	// headerSize is that of a 64-bit file's header, which is the longer.
	headerSize = 64
	// maxSections is the limit for the sections of one file, and maxSection for one of them, once unpacked.
	maxSections = 1 << 18
	maxSection  = 4 << 30
	// maxComment is the limit for .comment, which has a few dozen bytes for each object at most.
	maxComment = 16 << 20
	// maxString is how much of one string in a section is looked at.
	maxString = 16 << 10
)

// elfFile is the little of an ELF file that a scan needs. Sections are streamed, and only when a question needs them.
// debug/elf would make an object of every section and every symbol, which takes most of a scan's time and memory.
type elfFile struct {
	content region
	encoding
	kind    elf.Type
	machine elf.Machine
	// err is the first fault that reading met. The answers given since cannot be trusted.
	err error

	// A section that is not there has no size.
	commentSection, symtab, strtab, dynstr, debugStr, debugAranges section
	// hasCode is false for data, for a file of debug information, for a core dump, and for what a GPU runs.
	hasCode                                   bool
	hasInterpreter, hasExceptions, hasAltLink bool
}

type section struct {
	nameAt, link uint32
	kind         elf.SectionType
	flags        elf.SectionFlag
	offset, size uint64
}

// encoding is how a file writes its numbers.
type encoding struct {
	isBigEndian bool
	// wordSize is 4 or 8.
	wordSize int
}

func (e encoding) uint16(data []byte) uint16 {
	if e.isBigEndian {
		return binary.BigEndian.Uint16(data)
	}
	return binary.LittleEndian.Uint16(data)
}

func (e encoding) uint32(data []byte) uint32 {
	if e.isBigEndian {
		return binary.BigEndian.Uint32(data)
	}
	return binary.LittleEndian.Uint32(data)
}

func (e encoding) word(data []byte) uint64 {
	switch {
	case e.wordSize == 4:
		return uint64(e.uint32(data))
	case e.isBigEndian:
		return binary.BigEndian.Uint64(data)
	}
	return binary.LittleEndian.Uint64(data)
}

// view is [region.view], but also fails the file where it returns nil.
func (e *elfFile) view(offset, size uint64) []byte {
	data := e.content.view(offset, size)
	if data == nil {
		e.fail(errDamaged)
	}
	return data
}

// fail keeps the first error, unless it is only the end of a section.
func (e *elfFile) fail(err error) {
	if e.err == nil && !errors.Is(err, io.EOF) {
		e.err = err
	}
}

// open reads the headers. If it fails, it sets err.
func (e *elfFile) open(content region) {
	*e = elfFile{content: content, wordSize: 8}
	header := e.view(0, headerSize)
	if header == nil {
		return
	}
	e.isBigEndian = elf.Data(header[elf.EI_DATA]) == elf.ELFDATA2MSB
	if elf.Class(header[elf.EI_CLASS]) == elf.ELFCLASS32 {
		e.wordSize = 4
	}
	// The offsets here and below are those of elf.Header64 and its like, for either size of word.
	e.kind = elf.Type(e.uint16(header[16:]))
	e.machine = elf.Machine(e.uint16(header[18:]))
	tableAt := e.word(header[24+2*e.wordSize:])
	count := e.uint16(header[36+3*e.wordSize:])
	namesIndex := e.uint16(header[38+3*e.wordSize:])

	switch {
	case e.kind == elf.ET_CORE || e.machine == elf.EM_CUDA || e.machine == elf.EM_AMDGPU || e.machine == elf.EM_BPF:
	case tableAt == 0:
		e.hasCode = true // for all that can be told
	default:
		e.readSections(tableAt, uint64(count), uint64(namesIndex))
	}
}

func (e *elfFile) readSections(tableAt, count, namesIndex uint64) {
	// Numbers that do not fit in the file's header are in the first section's.
	first := e.section(tableAt, 0)
	if count == 0 {
		count = first.size
	}
	if namesIndex == uint64(elf.SHN_XINDEX) {
		namesIndex = uint64(first.link)
	}
	if count > maxSections || namesIndex >= count {
		e.fail(errDamaged)
		return
	}
	// Names are read after the whole table, so that the reader does not go to and fro.
	named := make([]section, 0, 32)
	var names section
	for index := uint64(1); index < count && e.err == nil; index++ {
		s := e.section(tableAt, index)
		switch {
		case s.kind == elf.SHT_NOBITS || s.size == 0:
		case !e.content.holds(s.offset, s.size):
			e.fail(errDamaged)
		case s.flags&elf.SHF_EXECINSTR != 0:
			e.hasCode = true
		case s.kind == elf.SHT_SYMTAB:
			e.symtab = s
		case s.flags&elf.SHF_GROUP == 0 && (s.kind == elf.SHT_PROGBITS || s.kind == elf.SHT_STRTAB):
			named = append(named, s)
		}
		if index == namesIndex {
			names = s
		}
	}
	if names.kind != elf.SHT_STRTAB {
		e.fail(errDamaged)
		return
	}
	for _, s := range named {
		e.note(e.stringAt(names, s.nameAt, uint64(len(".gcc_except_table\x00"))), s)
	}
}

// section reads one entry of the table of sections. It is zero if that fails.
func (e *elfFile) section(tableAt, index uint64) section {
	entrySize := uint64(16 + 6*e.wordSize)
	entry := e.view(tableAt+index*entrySize, entrySize)
	if entry == nil {
		return section{}
	}
	return section{
		nameAt: e.uint32(entry),
		kind:   elf.SectionType(e.uint32(entry[4:])),
		flags:  elf.SectionFlag(e.word(entry[8:])),
		offset: e.word(entry[8+2*e.wordSize:]),
		size:   e.word(entry[8+3*e.wordSize:]),
		link:   e.uint32(entry[8+4*e.wordSize:]),
	}
}

func (e *elfFile) note(name []byte, s section) {
	switch string(name) {
	case ".comment":
		e.commentSection = s
	case ".strtab":
		e.strtab = s
	case ".dynstr":
		e.dynstr = s
	case ".debug_str":
		e.debugStr = s
	case ".debug_aranges":
		e.debugAranges = s
	case ".interp":
		e.hasInterpreter = true
	case ".gcc_except_table":
		e.hasExceptions = true
	case ".gnu_debugaltlink":
		e.hasAltLink = true
	default:
		e.hasCode = e.hasCode || bytes.HasPrefix(name, []byte(".gnu.lto_"))
	}
}

// stringAt returns a view of one string in a table, cut to a length.
func (e *elfFile) stringAt(table section, at uint32, longest uint64) []byte {
	if uint64(at) >= table.size {
		e.fail(errDamaged)
		return nil
	}
	text := e.view(table.offset+uint64(at), min(longest, table.size-uint64(at)))
	if end := bytes.IndexByte(text, 0); end >= 0 {
		return text[:end]
	}
	return text
}

// unpacked returns a section's content, with its size. The caller closes it.
func (e *elfFile) unpacked(s section) (io.ReadCloser, uint64, error) {
	raw := e.content.stream(s.offset, s.size)
	if s.flags&elf.SHF_COMPRESSED == 0 {
		return io.NopCloser(raw), s.size, nil
	}
	header := make([]byte, 3*e.wordSize)
	if _, err := io.ReadFull(raw, header); err != nil {
		return nil, 0, errDamaged
	}
	open := unpack.NewReader
	if elf.CompressionType(e.uint32(header)) == elf.COMPRESS_ZLIB {
		open = zlib.NewReader
	}
	content, err := open(raw)
	return content, e.word(header[e.wordSize:]), err
}

// stream calls read with a section's content, unless there is no such section.
func (e *elfFile) stream(s section, read func(*bufio.Reader) error) {
	if s.size == 0 {
		return
	}
	content, size, err := e.unpacked(s)
	if err != nil {
		e.fail(errDamaged)
		return
	}
	defer content.Close()
	if size > maxSection || s == e.commentSection && size > maxComment {
		e.fail(errDamaged)
		return
	}
	e.fail(read(bufio.NewReaderSize(io.LimitReader(content, int64(size)), int(min(size+1, maxString)))))
}

// strings yields the strings of a section, each valid until the next.
func (e *elfFile) strings(s section) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		e.stream(s, func(reader *bufio.Reader) error {
			for isStart := true; ; {
				text, err := reader.ReadSlice(0)
				text = bytes.TrimSuffix(text, []byte{0})
				if isStart && len(text) > 0 && !yield(text) {
					return nil
				}
				isStart = err == nil
				if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
					return err
				}
			}
		})
	}
}

type symbol struct {
	nameAt        uint32
	kind          elf.SymType
	address, size uint64
}

// isFunction reports whether it is a function whose code is in a linked file.
func (s symbol) isFunction() bool { return s.kind == elf.STT_FUNC && s.size > 0 && s.address > 0 }

func (e *elfFile) symbols() iter.Seq[symbol] {
	return func(yield func(symbol) bool) {
		e.stream(e.symtab, func(reader *bufio.Reader) error {
			data := make([]byte, 8+2*e.wordSize)
			for {
				if _, err := io.ReadFull(reader, data); err != nil || !yield(e.parseSymbol(data)) {
					return err
				}
			}
		})
	}
}

func (e *elfFile) parseSymbol(entry []byte) symbol {
	infoAt := 4
	if e.wordSize == 4 {
		infoAt = 12
	}
	return symbol{
		nameAt:  e.uint32(entry),
		kind:    elf.ST_TYPE(entry[infoAt]),
		address: e.word(entry[e.wordSize:]),
		size:    e.word(entry[2*e.wordSize:]),
	}
}

// nameOf returns the start of a symbol's name.
func (e *elfFile) nameOf(s symbol) string {
	return string(e.stringAt(e.strtab, s.nameAt, 256))
}

func (e *elfFile) isLinked() bool   { return e.kind != elf.ET_REL }
func (e *elfFile) isProgram() bool  { return e.kind == elf.ET_EXEC || e.hasInterpreter }
func (e *elfFile) isStripped() bool { return e.symtab.size == 0 }

func (e *elfFile) arch() registry.Arch {
	switch e.machine {
	case elf.EM_X86_64:
		return "x86_64"
	case elf.EM_386:
		return "i686"
	case elf.EM_PPC64:
		return "ppc64le"
	case elf.EM_RISCV:
		return "riscv64"
	case elf.EM_LOONGARCH:
		return "loongarch64"
	case elf.EM_S390:
		return "s390x"
	default:
		return registry.Arch(strings.ToLower(strings.TrimPrefix(e.machine.String(), "EM_")))
	}
}
