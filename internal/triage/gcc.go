package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/evidence/crash"
	"fixup/registry"
)

// Patterns for the options in GCC's lists.
const (
	// vectorisers are behind most failures that name no pass of their own, so they are tried first.
	vectorisers = `-ftree-slp-vectorize -ftree-loop-vectorize`
	// meaningOptions are listed as optimisations, but change the ABI, the language, the arithmetic or the hardening.
	meaningOptions = `-f*exceptions -f*unwind-tables -f*struct* -fshort-* -frtti -fthreadsafe-statics -fplt
		-fsemantic-interposition -fwrapv* -ftrapv -f*math* -fsigned-zeros -fsignaling-nans -ffp-* -ffloat-store -fcx-*
		-fsingle-precision-constant -fprotect-parens -fstack-* -fharden* -fstrict-volatile-bitfields -fopt-info
		-fsave-optimization-record -fkeep-*`
	// familyOptions each govern many passes.
	familyOptions = `-ftree-vectorize -ftree-loop-optimize -fguess-branch-probability -fexpensive-optimizations
		-ftoplevel-reorder -finline`
	// assumptionOptions let the compiler rely on the program having no undefined behaviour.
	assumptionOptions = `-fstrict-aliasing -faggressive-loop-optimizations -flifetime-dse -fdelete-null-pointer-checks
		-ffinite-loops`
	loopOptions     = `-f*loop* -ftree-loop-if-convert -fpredictive-commoning`
	fastMathOptions = `-fassociative-math -freciprocal-math -ffinite-math-only -fcx-limited-range
		-funsafe-math-optimizations`
	tuningOptions = `-mstv -mvzeroupper -m*-fusion -mavx256-split-* -mred-zone`
)

// Flags for what GCC does not list. Those that a release lacks drop out in the first trial.
const (
	fortranFlags = `-fno-inline-arg-packing -fno-frontend-loop-interchange -finline-matmul-limit=0
		-fno-inline-intrinsics -fno-frontend-optimize`
	cxxFlags = `-fno-fold-simple-inlines -fno-elide-constructors`
	// This list is fixed because GCC also lets a pass be disabled that it needs, and then writes nonsense.
	unflaggedPasses = `-fdisable-tree-cunrolli -fdisable-tree-cunroll -fdisable-tree-ifcombine -fdisable-tree-bswap
		-fdisable-tree-laddress -fdisable-tree-widening_mul -fdisable-rtl-cse2 -fdisable-rtl-cse1 -fdisable-rtl-combine`
)

// searchGCC serves any compiler but Clang: one that has no lists of options gets little but lower -O levels.
func (r *runner) searchGCC(ctx context.Context, s *searcher) (*Group, error) {
	optimisers, err := r.listOptions(ctx, "optimizers")
	if err != nil {
		return nil, err
	}
	target, err := r.listOptions(ctx, "target")
	if err != nil {
		return nil, err
	}
	options := gccOptions{r.compile, optimisers, target}
	cure, err := s.followPasses(ctx, options.switchesFor)
	if cure != nil || err != nil {
		return cure, err
	}
	return s.search(ctx, options.groups(s.original.Kind))
}

func (r *runner) listOptions(ctx context.Context, class string) (optionList, error) {
	answer, err := r.ask(ctx, "-Q", "--help="+class)
	return compiler.ReadOptionStates(string(answer.Stdout)), err
}

// gccOptions knows what can be changed on one compile line.
type gccOptions struct {
	*compile
	optimisers, target optionList
}

// groups lists the changes, narrowest first.
func (c gccOptions) groups(kind FailureKind) []Group {
	families := c.optimisers.switchOff(familyOptions)
	passes := c.optimisers.switchOff(vectorisers + " " + assumptionOptions + " " + loopOptions + " -f*")
	passes = without(passes, slices.Concat(families, c.optimisers.switchOff(meaningOptions)))
	var unflagged []string
	if len(c.optimisers) > 0 && c.level() != "-O0" {
		unflagged = strings.Fields(unflaggedPasses)
	}
	narrow := []Group{
		{Change: Vectorisers, Flags: c.optimisers.switchOff(vectorisers)},
		{Change: Optimisations, Flags: passes},
		c.frontEnd(FortranFrontEnd, registry.Fortran, fortranFlags),
		{Change: Tuning, Flags: c.tuning()},
	}
	wide := []Group{
		{Change: UnflaggedPasses, Flags: unflagged},
		{Change: PassFamilies, Flags: families},
		{Change: AllPasses, Flags: slices.Concat(passes, families, unflagged)},
		{Change: Extras, Flags: c.undo(extras)},
	}
	lower, none := c.lowerLevels()
	return slices.Concat(narrow, ordered(kind, wide, c.strictArithmetic()), []Group{
		c.frontEnd(CXXFrontEnd, registry.CXX, cxxFlags),
		{Change: InstructionSets, Flags: c.target.switchOff(instructionSets)},
		{Change: SVE, Flags: c.lessSVE()},
		{Change: Protections, Flags: c.undo(protections)},
		lower,
		none,
	})
}

func (c *compile) frontEnd(change Change, language registry.Language, flags string) Group {
	if !c.reads(language) {
		return Group{}
	}
	return Group{Change: change, Flags: strings.Fields(flags), Language: language}
}

func (c gccOptions) tuning() []string {
	flags := c.target.switchOff(tuningOptions)
	if _, listed := c.target["-mprefer-vector-width="]; listed && c.target.on("-mavx") {
		flags = append(flags, "-mprefer-vector-width=128")
	}
	if c.Args.Matches("-mcpu=*") || !slices.Contains([]string{"", "generic"}, c.target["-mtune="]) {
		flags = append(flags, "-mtune=generic")
	}
	return flags
}

func (c gccOptions) strictArithmetic() []string {
	var flags []string
	if c.optimisers["-ffp-contract="] == "fast" {
		flags = append(flags, "-ffp-contract=off")
	}
	flags = append(flags, c.optimisers.switchOff(fastMathOptions)...)
	for _, name := range []string{"-fsigned-zeros", "-ftrapping-math"} {
		if c.optimisers[name] == compiler.Disabled {
			flags = append(flags, name)
		}
	}
	return flags
}

// lessSVE is for AArch64, which names its features inside -march or -mcpu.
func (c gccOptions) lessSVE() []string {
	bits, listed := c.target["-msve-vector-bits="]
	if !listed {
		return nil
	}
	var flags []string
	if bits != "scalable" {
		flags = append(flags, "-msve-vector-bits=scalable")
	}
	if chosen := cmp.Or(c.last("-march=*"), c.last("-mcpu=*")); chosen != "" {
		// "native" takes no suffix, and the list says what it stands for.
		if name, value, _ := strings.Cut(chosen, "="); value == "native" {
			chosen = name + "=" + c.target[name+"="]
		}
		flags = append(flags, chosen+"+nosve2", chosen+"+nosve")
	}
	return flags
}

// switchesFor returns the documented flags that switch a pass off.
func (c gccOptions) switchesFor(pass string) []string {
	pass = strings.TrimRight(pass, "0123456789")
	if pass == "" {
		return nil
	}
	if options := crash.PassOptions(pass); options != nil {
		return c.optimisers.switchOff(strings.Join(options, " "))
	}
	name := strings.ReplaceAll(pass, "_", "-")
	named := c.optimisers.switchOff("-ftree-" + name + " -fipa-" + name + " -fssa-" + name + " -f" + name)
	return slices.Concat(without(named, c.optimisers.switchOff(meaningOptions)), c.target.switchOff("-m"+name))
}
