package triage

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// llvmOption hands the next word to LLVM itself.
const llvmOption = "-mllvm "

// Clang lists no options, so these are fixed. Those that a release lacks drop out in the first trial.
const (
	clangVectorisers   = `-fno-slp-vectorize -fno-vectorize`
	clangOptimisations = clangVectorisers + ` -fno-strict-aliasing -fno-delete-null-pointer-checks -fno-finite-loops
		-fno-unroll-loops -fno-jump-tables -fno-optimize-sibling-calls -fno-omit-frame-pointer -fno-builtin -fno-inline`
	llvmSwitches = `-disable-vector-combine -disable-loop-idiom-all -disable-licm-promotion -enable-load-pre=false
		-enable-pre=false -enable-nontrivial-unswitch=false -enable-loop-load-elim=false -disable-lsr -disable-cgp
		-disable-constant-hoisting -disable-early-ifcvt -disable-machine-licm -disable-machine-cse -disable-machine-sink
		-disable-peephole -disable-copyprop -disable-branch-fold -disable-tail-duplicate -disable-block-placement
		-enable-shrink-wrap=false -enable-misched=false -disable-post-ra -join-liveintervals=false`
	clangArithmetic = `-ffast-math -fno-fast-math
		-Ofast -fno-fast-math
		-O* -ffp-contract=off`
)

// searchClang also names the pass that brings the failure, if no narrow flag cures it.
func (r *runner) searchClang(ctx context.Context, s *searcher) (cure *Group, pass string, err error) {
	target, err := r.listInstructionSets(ctx)
	if err != nil {
		return nil, "", err
	}
	cure, err = s.search(ctx, r.clangGroups(s.original.Kind, target))
	if cure != nil || err != nil {
		return cure, "", err
	}
	lower, none := r.lowerLevels()
	limit := Group{Change: PassLimit}
	first, err := s.firstFailingPass(ctx)
	if err == nil && first > 0 {
		limit.Flags = []string{passLimit(first - 1)}
		pass, err = r.nameOfPass(ctx, first)
	}
	if err != nil {
		return nil, "", err
	}
	cure, err = s.search(ctx, []Group{lower, limit, none})
	return cure, pass, err
}

func (c *compile) clangGroups(kind FailureKind, target optionList) []Group {
	var switches []string
	for option := range strings.FieldsSeq(llvmSwitches) {
		switches = append(switches, llvmOption+option)
	}
	narrow := []Group{
		{Change: Vectorisers, Flags: strings.Fields(clangVectorisers)},
		{Change: Optimisations, Flags: strings.Fields(clangOptimisations)},
	}
	wide := []Group{
		{Change: UnflaggedPasses, Flags: switches},
		{Change: Extras, Flags: c.undo(extras)},
	}
	return slices.Concat(narrow, ordered(kind, wide, c.undo(clangArithmetic)), []Group{
		c.frontEnd(CXXFrontEnd, registry.CXX, "-fno-elide-constructors"),
		{Change: InstructionSets, Flags: target.switchOff(instructionSets)},
		{Change: Protections, Flags: c.undo(protections)},
	})
}

// listInstructionSets reads the predefined macros: __SSE4_2__ shows that -msse4.2 is on.
func (r *runner) listInstructionSets(ctx context.Context) (optionList, error) {
	answer, err := r.ask(ctx, "-dM", "-E", "-xc", os.DevNull)
	list := optionList{}
	for macro, value := range compiler.ReadMacros(string(answer.Stdout)) {
		if value == "1" && compiler.Match("__*__", macro) {
			set := strings.ToLower(strings.Trim(macro, "_"))
			list["-m"+strings.ReplaceAll(set, "_", ".")] = compiler.Enabled
		}
	}
	return list, err
}

// passLimit lets LLVM run only that many of the passes that it can do without.
func passLimit(count int) string { return fmt.Sprint(llvmOption, "-opt-bisect-limit=", count) }

// firstFailingPass returns the least limit under which the trial fails. That is 0 if no optional pass is to blame.
func (s *searcher) firstFailingPass(ctx context.Context) (int, error) {
	const growth, mostPasses = 16, 1 << 28
	passing, failing := -1, mostPasses
	// The number of passes is not known, so the limit grows until it fails. Then the gap is halved.
	for limit := 0; failing-passing > 1; limit = min(max(passing, 1)*growth, (passing+failing)/2) {
		failure, err := s.result(ctx, []string{passLimit(limit)})
		switch {
		case err != nil:
			return 0, err
		case failure.passed():
			passing = limit
		default:
			failing = limit
		}
	}
	if failing == mostPasses {
		return 0, nil
	}
	return failing, nil
}

// nameOfPass reads LLVM's list of the passes that it runs, which can be far longer than a captured output.
func (r *runner) nameOfPass(ctx context.Context, number int) (string, error) {
	list, err := os.CreateTemp(r.scratch, "")
	if err != nil {
		return "", err
	}
	defer list.Close()
	err = r.inWorkspace(ctx, func(w *workspace) error {
		command := r.command(w, r.own(), slices.Concat(w.args, strings.Fields(passLimit(number))))
		command.Stderr = list
		r.compiles.Add(1)
		_, err := proc.Capture(ctx, command)
		return err
	})
	if err != nil {
		return "", err
	}
	if _, err := list.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	prefix := fmt.Sprintf("BISECT: running pass (%d) ", number)
	for lines := bufio.NewScanner(list); lines.Scan(); {
		if rest, found := strings.CutPrefix(lines.Text(), prefix); found {
			name, _, _ := strings.Cut(rest, " on ")
			return name, nil
		}
	}
	return "", nil
}
