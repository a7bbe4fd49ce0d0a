package crash

import (
	"regexp"
	"strings"
	"sync"
)

// Tool is a program, or a family of them, that can crash.
type Tool string

// The tools.
const (
	GCC Tool = "gcc"
	// LLVM is Clang, Flang and the vendors' compilers that are built on them.
	LLVM  Tool = "llvm"
	Intel Tool = "intel"
	// PGI is NVHPC, and the classic Flang in AOCC and Arm's compilers.
	PGI  Tool = "pgi"
	Cray Tool = "cray"
	NVCC Tool = "nvcc"
	// Assembler has not crashed itself: it rejects what a compiler wrote.
	Assembler Tool = "assembler"
	// Other is any compiler whose wording does not tell.
	Other Tool = "other"
)

// GCCSign is how GCC announces a crash.
const GCCSign = "internal compiler error:"

// AssemblerHeading comes before the assembler's sign, which has too little plain text for an index.
const AssemblerHeading = "Assembler messages:"

// Sign is text that announces a crash.
type Sign struct {
	Tool Tool
	// Pattern is a regular expression. Each alternative holds a run of plain text, except for the Assembler.
	Pattern string
}

// Signs lists the signs. Where two match one line, the earlier names the tool.
func Signs() []Sign {
	return []Sign{
		{GCC, GCCSign},
		{GCC, `(Segmentation fault|Illegal instruction|Bus error|Aborted) signal terminated program`},
		{GCC, `generated with (LTO version|GCC compiler older)|fail to initialize plugin|cannot load plugin`},
		{GCC, `incompatible gcc/plugin versions`},
		{Intel, `\*\*Internal compiler error|terminated by (segmentation violation|illegal instruction)`},
		{Intel, `internal error: (\*\* )?(\d+_\d+|The compiler has encountered|segmentation violation|backend sig)`},
		{PGI, `-Internal compiler error|TERMINATED by signal (4|6|7|8|11)\b`},
		{Cray, `INTERNAL COMPILER ERROR: +"|(crayftn|craycc|crayc\+\+|ftn): INTERNAL\b`},
		{Cray, `terminated due to receipt of signal 0(4|6|7|10|13)\b`},
		{NVCC, `died due to signal (4|6|7|8|11)\b|died with status 0x[0-9A-F]+|Internal Compiler Error \(`},
		{NVCC, `ptxas fatal +: .*nternal (compiler )?error|fatbinary fatal +: .*nternal (compiler )?error`},
		{NVCC, `nvlink fatal +: Internal error`},
		{LLVM, `LLVM ERROR:|error in backend:|fatal internal error:|PLEASE submit a bug report to`},
		{LLVM, `frontend command failed|command failed due to signal|UNREACHABLE executed`},
		{LLVM, `unable to execute command: (Segmentation fault|Illegal instruction|Bus error|Aborted)`},
		{Assembler, `(cc\w{6}\.s|-[0-9a-f]{6}\.s|ltrans\.s|\{standard input\}):\d+: (Error|error):`},
		{Other, `\d\): internal error ?:|Internal error loop`},
		{Other, `Segmentation fault +(\(core dumped\) +)?\S*(ifort|ifx|icp?[cx]|nvfortran|nvcc|flang|ftn) `},
		{Other, `nternal error: assertion failed|Internal compiler error|Internal Compiler [Ee]rror`},
		{Other, `INTERNAL COMPILER ERROR:`},
		// SDCC, MSVC, Free Pascal and GNAT; then Arm, TI and Open64; then Oracle and IBM.
		{Other, `FATAL Compiler Internal Error|fatal error C1001|Fatal: Internal error \d|GNAT BUG DETECTED`},
		{Other, `Internal fault: \[|INTERNAL ERROR: (\S+ experienced a|\S+ returned non-zero|no match for)`},
		{Other, `: Fatal error in \S+ ?: (Segmentation|Bus|Abort)|fatal error in \S+: signal (4|6|10|11) rec`},
	}
}

type compiledSign struct {
	Sign
	regexp *regexp.Regexp
}

var compiledSigns = sync.OnceValue(func() []compiledSign {
	var signs []compiledSign
	for _, sign := range Signs() {
		signs = append(signs, compiledSign{sign, regexp.MustCompile(sign.Pattern)})
	}
	return signs
})

// Cause is a reason for a crash that no fix to the compiler would remove.
type Cause string

// The causes.
const (
	// IllegalInstruction is a compiler, or a library of its, that was built for another processor.
	IllegalInstruction Cause = "illegal-instruction"
	// LTOMismatch is an object whose LTO bytecode comes from another build of GCC.
	LTOMismatch Cause = "lto-mismatch"
	Plugin      Cause = "plugin"
	// NotRepeatable is a crash that GCC tried again, and did not meet again.
	NotRepeatable Cause = "not-repeatable"
)

var causeSigns = phrases[Cause]{
	{NotRepeatable, "The bug is not reproducible"},
	{Plugin, "there are active plugins|fail to initialize plugin|cannot load plugin|incompatible gcc/plugin"},
	{LTOMismatch, "not compressed with zstd|compressed stream: data error|does not support ZSTD LTO|" +
		"generated with LTO version|generated with GCC compiler older"},
	// LLVM traps on purpose where it cannot go on, so there the signal says nothing of the processor.
	{IllegalInstruction, "compiler error: Illegal instruction|Illegal instruction signal terminated"},
}

// phrases pairs meanings with the plain texts that show them, which "|" separates. The most telling come first.
type phrases[Meaning ~string] []struct {
	meaning Meaning
	texts   string
}

// firstIn returns "" if the text has none of the phrases.
func (all phrases[Meaning]) firstIn(text string) Meaning {
	for _, row := range all {
		if hasAny(text, row.texts) {
			return row.meaning
		}
	}
	return ""
}

// hasAny takes plain texts that "|" separates. A regular expression would cost more to compile than they do to find.
func hasAny(text, texts string) bool {
	for phrase := range strings.SplitSeq(texts, "|") {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
