package triage

import (
	"maps"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/lists"
)

// Change is a kind of change to a compile line.
type Change int

// The changes, roughly from the narrowest to the widest.
const (
	Vectorisers Change = iota
	Optimisations
	FortranFrontEnd
	Tuning
	// UnflaggedPasses are those that only -fdisable or -mllvm switches off.
	UnflaggedPasses
	PassFamilies
	AllPasses
	// Extras are debugging information, analysis and link-time optimisation.
	Extras
	Arithmetic
	CXXFrontEnd
	InstructionSets
	SVE
	// Protections are hardening, sanitisers and OpenMP.
	Protections
	LowerLevel
	// LowerFromFast is LowerLevel from -Ofast, which changes the arithmetic too.
	LowerFromFast
	// PassLimit stops LLVM's optimiser just before the pass that brings the failure.
	PassLimit
	NoOptimisation
)

// OptIn reports whether the change can alter what a correct program does, or what it needs to build.
func (c Change) OptIn() bool {
	return slices.Contains([]Change{Arithmetic, CXXFrontEnd, InstructionSets, SVE, Protections, LowerFromFast}, c)
}

// exclusive reports whether the change's flags are alternatives, which cannot be given together.
func (c Change) exclusive() bool { return c == SVE || c >= LowerLevel }

// ChangesArithmetic reports whether floating-point results can differ with the group's flags.
func (g Group) ChangesArithmetic() bool {
	// Each of these also stops multiplications and additions from being fused.
	unfuses := slices.Contains(g.Flags, "-fno-expensive-optimizations") ||
		slices.Contains(g.Flags, "-fdisable-tree-widening_mul")
	return unfuses || g.Change == Arithmetic || g.Change == LowerFromFast
}

// ordered puts stricter arithmetic among the wide changes. A test that minds rounding is also cured
// by whatever happens to stop the rounding, which would hide the cause.
func ordered(kind FailureKind, wide []Group, arithmetic []string) []Group {
	strict := Group{Change: Arithmetic, Flags: arithmetic}
	if kind == TestFails {
		return slices.Insert(wide, 0, strict)
	}
	return append(wide, strict)
}

// lowerLevels returns the -O levels below the line's, in one group, and then -O0.
func (c *compile) lowerLevels() (lower, none Group) {
	lower, none = Group{Change: LowerLevel}, Group{Change: NoOptimisation, Flags: []string{"-O0"}}
	switch c.level() {
	case "-O0":
		none.Flags = nil
	case "-O", "-O1", "-Og":
	case "-O2", "-Os", "-Oz":
		lower.Flags = []string{"-O1"}
	case "-Ofast":
		return Group{Change: LowerFromFast, Flags: []string{"-O3", "-O2", "-O1", "-O0"}}, Group{}
	default:
		lower.Flags = []string{"-O2", "-O1"}
	}
	return lower, none
}

// instructionSets has each set before those that it builds on, whose removal takes it along.
const instructionSets = `-mapx* -mamx-* -mgfni -mvaes -mvpclmulqdq -mbmi2 -mbmi -mtbm -mlzcnt -mmovbe -madx -mpopcnt
	-mavxvnni* -mavxifma -mavxneconvert -mavx512fp16 -mavx512bf16 -mavx512bitalg -mavx512ifma -mavx512vb* -mavx512vn*
	-mavx512vp* -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mavx512f -mxop -mfma4 -mfma -mf16c -mavx2 -mavx
	-msse4a -msse4.2 -msse4.1 -mssse3 -msse3 -mmma -mpcrel -mvsx -maltivec`

// Each line is a pattern for a flag of the user's, and the flags that undo it.
const (
	extras = `-g* -fno-var-tracking-assignments -fno-var-tracking -g0
		-flto* -fno-lto
		-fanalyzer -fno-analyzer`
	protections = `-fstack-clash-protection -fno-stack-clash-protection
		-fstack-protector* -fno-stack-protector
		-fcf-protection* -fcf-protection=none
		-ftrivial-auto-var-init=* -ftrivial-auto-var-init=uninitialized
		-fzero-call-used-regs=* -fzero-call-used-regs=skip
		-fharden-compares -fno-harden-compares
		-fharden-conditional-branches -fno-harden-conditional-branches
		-fnon-call-exceptions -fno-non-call-exceptions
		-ftrapv -fno-trapv
		-fsanitize=* -fno-sanitize=all
		-fopenmp-simd -fno-openmp-simd
		-fopenmp -fno-openmp
		-fopenacc -fno-openacc`
)

// undo returns the flags of a table that undo some of the user's.
func (c *compile) undo(table string) []string {
	var flags []string
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); c.Args.Matches(words[0]) {
			flags = append(flags, words[1:]...)
		}
	}
	return flags
}

// optionList gives each option's state or value, in the words of GCC's -Q --help.
type optionList map[string]string

func (l optionList) on(name string) bool { return l[name] == compiler.Enabled }

// switchOff negates the options that are on and fit the patterns, in the patterns' order.
func (l optionList) switchOff(patterns string) []string {
	var flags []string
	names := slices.Sorted(maps.Keys(l))
	for pattern := range strings.FieldsSeq(patterns) {
		for _, name := range names {
			// GCC leaves blank the state of an option that it settles later.
			on := l.on(name) || name == pattern && l[name] == ""
			negatable := !strings.HasSuffix(name, "=") && !strings.HasPrefix(name[2:], "no-")
			if !on || !negatable || !compiler.Match(pattern, name) {
				continue
			}
			flags = lists.AppendNew(flags, name[:2]+"no-"+name[2:])
		}
	}
	return flags
}
