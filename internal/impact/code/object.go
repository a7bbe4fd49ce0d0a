package code

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// Object sums up a relocatable ELF file. Two with equal sums put the same bytes into any program.
type Object struct {
	// Sum covers everything that is loaded, with its relocations and symbols.
	Sum digest
	// InstructionSum covers only the bytes of the instructions.
	InstructionSum digest
	// Ident is what the compiler wrote about itself, or "".
	Ident string
	// Options are those that GCC recorded in the debug information, if there is any.
	Options []string
}

var errNotObject = errors.New("it is not a 64-bit relocatable object")

// ReadObject reads the output of "cc -c".
func ReadObject(path string) (*Object, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	file, err := elf.NewFile(content)
	if err != nil {
		return nil, err
	}
	if file.Type != elf.ET_REL || file.Class != elf.ELFCLASS64 {
		return nil, errNotObject
	}
	symbols, err := readSymbols(file)
	if err != nil {
		return nil, err
	}

	var object Object
	all, instructions := sha256.New(), sha256.New()
	for _, section := range file.Sections {
		switch {
		case section.Name == ".comment":
			comment, _ := section.Data() // without it the object has no known maker
			object.Ident = strings.Trim(string(comment), "\x00")
		case section.Name == ".debug_str":
			object.Options, err = recordedOptions(section)
		case section.Type == elf.SHT_RELA && isLoaded(file, elf.SectionIndex(section.Info)):
			err = hashRelocations(all, section, file.ByteOrder, symbols)
		case section.Flags&elf.SHF_EXECINSTR != 0:
			err = hashSection(io.MultiWriter(all, instructions), section)
		case section.Flags&elf.SHF_ALLOC != 0:
			err = hashSection(all, section)
		}
		if err != nil {
			return nil, err
		}
	}
	hashSymbols(all, symbols)
	object.Sum = digest(all.Sum(nil))
	object.InstructionSum = digest(instructions.Sum(nil))
	return &object, nil
}

func recordedOptions(debugStr *elf.Section) ([]string, error) {
	data, err := debugStr.Data()
	var options []string
	for text := range bytes.SplitSeq(data, []byte{0}) {
		if bytes.HasPrefix(text, []byte("GNU ")) {
			options = append(options, strings.Fields(string(text))...)
		}
	}
	// The words before the first option name the compiler.
	first := slices.IndexFunc(options, func(word string) bool { return strings.HasPrefix(word, "-") })
	if first < 0 {
		return nil, err
	}
	// gfortran's -cpp= names a temporary file.
	return slices.DeleteFunc(options[first:], func(word string) bool { return strings.HasPrefix(word, "-cpp=") }), err
}

func isLoaded(file *elf.File, index elf.SectionIndex) bool {
	return int(index) < len(file.Sections) && file.Sections[index].Flags&elf.SHF_ALLOC != 0
}

// symbol is an ELF symbol that names its section, since debug information changes their numbers.
type symbol struct {
	name, section string
	info, other   byte
	value, size   uint64
}

// readSymbols returns the symbols as relocations number them. One that is in no loaded section has no name.
func readSymbols(file *elf.File) ([]symbol, error) {
	listed, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	if len(file.Sections) >= int(elf.SHN_LORESERVE) {
		return nil, errors.New("it has more sections than its symbols can number")
	}
	symbols := make([]symbol, 1+len(listed))
	for i, s := range listed {
		isInSection := s.Section != elf.SHN_UNDEF && s.Section < elf.SHN_LORESERVE
		switch {
		case isLoaded(file, s.Section):
			symbols[1+i] = symbol{s.Name, file.Sections[s.Section].Name, s.Info, s.Other, s.Value, s.Size}
		case !isInSection && elf.ST_TYPE(s.Info) != elf.STT_FILE:
			symbols[1+i] = symbol{s.Name, s.Section.String(), s.Info, s.Other, s.Value, s.Size}
		}
	}
	return symbols, nil
}

// hashSymbols leaves out the order of the symbols and those with no name, which debug information changes.
func hashSymbols(sum io.Writer, symbols []symbol) {
	var named []string
	for _, s := range symbols {
		if s.name != "" {
			named = append(named, fmt.Sprint(s))
		}
	}
	slices.Sort(named)
	_, _ = fmt.Fprintln(sum, named)
}

func hashSection(sum io.Writer, section *elf.Section) error {
	_, _ = fmt.Fprintln(sum, section.Name, section.Type, section.Flags, section.Addralign, section.Size)
	if section.Type == elf.SHT_NOBITS {
		return nil
	}
	_, err := io.Copy(sum, section.Open())
	return err
}

func hashRelocations(sum io.Writer, section *elf.Section, order binary.ByteOrder, symbols []symbol) error {
	data, err := section.Data()
	if err != nil {
		return err
	}
	relocations := make([]elf.Rela64, len(data)/binary.Size(elf.Rela64{}))
	if _, err := binary.Decode(data, order, relocations); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(sum, section.Name)
	for _, r := range relocations {
		index := int(elf.R_SYM64(r.Info))
		if index >= len(symbols) {
			return errors.New("a relocation names no symbol")
		}
		target := symbols[index]
		_, _ = fmt.Fprintln(sum, r.Off, elf.R_TYPE64(r.Info), r.Addend, target.name, target.section, target.value)
	}
	return nil
}
