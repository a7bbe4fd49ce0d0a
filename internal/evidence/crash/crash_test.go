package crash

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestAGCCReportIsReadWhole(t *testing.T) {
	const line = "a.cc:3:1: internal compiler error: unexpected 'y' in 'x' in cxx_eval, at cp/constexpr.cc:77"
	got, _ := Parse("during RTL pass: reload\n" + line + "\n    3 | internal compiler error: quoted\n" +
		"0x14 internal_error(char const*, ...)\n\t???:0\n0x15 fancy_abort(char const*)\n0x16 ???\n" +
		"0x17 maybe_constant_value(tree_node*)\n0x18 bool wi::lts_p<int>(int)\n0x19 execute\r\n")
	want := Report{
		Tool: GCC, Line: line, Message: "unexpected 'y' in 'x' in cxx_eval, at cp/constexpr.cc:77",
		Function: "cxx_eval", File: "cp/constexpr.cc", SourceLine: 77, Stage: "RTL", Pass: "reload",
		Frames: []string{"maybe_constant_value", "wi::lts_p", "execute"},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Report{}, "Output")); diff != "" {
		t.Error(diff)
	}
}

func TestSites(t *testing.T) {
	for _, c := range []struct {
		message, site string
		generic       bool
	}{
		{"in lra_assign, at lra-assigns.cc:1649", "in lra_assign, at lra-assigns.cc:1649", false},
		{"tree check: expected a, have b in fold, at fold.cc:3", "in fold, at fold.cc:3", false},
		{"in operator new, at vec.h:9", "in operator new, at vec.h:9", false},
		{"in operator[], at vec.h:9", "in operator[], at vec.h:9", true},
		{"in extract_insn, at recog.cc:2812", "in extract_insn, at recog.cc:2812", true},
		{"Segmentation fault", "", true},
		{"SSA corruption", "", true},
	} {
		got, _ := Parse("a.c:1:1: internal compiler error: " + c.message)
		if got.Site() != c.site || got.Generic() != c.generic {
			t.Errorf("%s: site %q, generic %v", c.message, got.Site(), got.Generic())
		}
	}
}

func TestToolsAndCauses(t *testing.T) {
	for _, c := range []struct {
		output string
		tool   Tool
		cause  Cause
	}{
		{"a.f90: error #5633: **Internal compiler error: segmentation violation signal raised**", Intel, ""},
		{"icpc: error #10106: Fatal error in /x/mcpcom, terminated by segmentation violation", Intel, ""},
		{"F90-S-0000-Internal compiler error. size_of:bad dtype 0 (a.f90: 3)", PGI, ""},
		{"nvc++-Fatal-/x/tools/cpp1 TERMINATED by signal 11", PGI, ""},
		{`  INTERNAL COMPILER ERROR:  "bad" (pdgcs/v.c, line 2)`, Cray, ""},
		{"ftn-2116 ftn: INTERNAL", Cray, ""},
		{"/tmp/parse-41f91c.s:9: Error: branch out of range", Assembler, ""},
		{"nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)", NVCC, ""},
		{"fatal internal error: CHECK(x) failed at lib/Semantics/a.cpp(3)", LLVM, ""},
		{"clang: error: unable to execute command: Illegal instruction", LLVM, ""},
		{"/tmp/ccAb12Cd.s:9: Error: operand mismatch", Assembler, ""},
		{"a.c:1:1: internal compiler error: Illegal instruction", GCC, IllegalInstruction},
		{"lto1: fatal error: bytecode stream in file 'a.o' generated with LTO version 9.0", GCC, LTOMismatch},
		{"*** WARNING *** there are active plugins\na.c:1:1: internal compiler error: x", GCC, Plugin},
		{"a.c:1:1: internal compiler error: x\nThe bug is not reproducible, so", GCC, NotRepeatable},
		{"nvcc error   : 'cicc' died due to signal 9 (Kill signal)", "", ""},
		{"a.c:1:2: error: #error internal compiler error: no", "", ""},
		{"ptxas fatal   : Ptx assembly aborted due to errors", "", ""},
		{"start.s:9: Error: operand mismatch", "", ""},
	} {
		if got, found := Parse(c.output); got.Tool != c.tool || got.Cause != c.cause || found != (c.tool != "") {
			t.Errorf("%s: got %+v", c.output, got)
		}
	}
}

func TestAreas(t *testing.T) {
	const crash = "a.c:1:1: internal compiler error: "
	const llvm = "PLEASE submit a bug report to x\n"
	for output, want := range map[string]Area{
		"lto1: internal compiler error: in f, at g.cc:1":                          LTO,
		crash + "in add_die, at dwarf2out.cc:1":                                   DebugInfo,
		crash + "in scan, at omp-low.cc:1":                                        OpenMP,
		"during GIMPLE pass: vect\n" + crash + "Aborted":                          Vectoriser,
		crash + "in f, at asan.cc:1":                                              Sanitizer,
		crash + "in f, at cp/module.cc:1":                                         SavedState,
		crash + "Segmentation fault\n0x1 gfc_code_walker(int)":                    FortranOpt,
		crash + "Segmentation fault":                                              Signal,
		crash + "in related_vector_mode, at stor-layout.cc:581":                   "",
		crash + "in tsubst_copy, at cp/pt.cc:1":                                   FrontEnd,
		"asan_omp_lto_x.cc:1:1: internal compiler error: in f, at cp/call.cc:1":   FrontEnd,
		"a.cc:2:1: required from here\n" + crash + "Segmentation fault":           FrontEnd,
		"a.f90:3:9:\ninternal compiler error: in gimplify_expr, at gimplify.cc:1": FortranFrontEnd,
		"f951: internal compiler error: Aborted":                                  FortranFrontEnd,
		"during GIMPLE pass: fre\n" + crash + "Segmentation fault":                Optimiser,
		"during IPA pass: profile\n" + crash + "in f, at g.cc:1":                  Instrumentation,
		"during RTL pass: reload\n" + crash + "in f, at g.cc:1":                   Registers,
		"during RTL pass: final\n" + crash + "in f, at g.cc:1":                    BackEnd,
		"(asm_operands)\n" + crash + "in f, at recog.cc:1":                        InlineAssembly,
		crash + "\nin vect_f, at tree-vect-loop.cc:1":                             Vectoriser,
		"cc: internal compiler error: Bus error signal terminated program cc1":    Unhandled,
		"nvcc error : 'cudafe++' died due to signal 11":                           FrontEnd,
		"nvcc error : 'ptxas' died due to signal 11":                              Device,
		"nvfortran-Fatal-/x/tools/fort1 TERMINATED by signal 11":                  FortranFrontEnd,
		"error: loc(x): not yet implemented: a\nLLVM ERROR: aborting":             Unimplemented,
		llvm + "#4 0x1 clang::Sema::f()\n#5 0x2 clang::ParseAST()":                FrontEnd,
		llvm + "#4 0x1 llvm::PassManager::run()\n#5 0x2 clang::ParseAST()":        Optimiser,
		llvm + "clang: error: linker command failed due to signal":                Linker,
		"/tmp/ccAb12Cd.s:9: Error: branch out of range":                           Range,
		"/tmp/ccAb12Cd.s:9: Error: file number less than one":                     DebugInfo,
		"/tmp/ccAb12Cd.s:9: Error: operand type mismatch for `shr'":               Operand,
		"/tmp/ccAb12Cd.s:9: Error: no such instruction: `vpdpbusd'":               Instruction,
		llvm + "#4 0x1 llvm::PassManager::run() (ld.lld+0x1)":                     LTO,
		"/tmp/ccAb12Cd.s:9: Error: selected processor does not support `sdot'":    Extension,
		"{standard input}:9: Error: end of file in string":                        Truncated,
	} {
		if report, _ := Parse(output); report.Area() != want {
			t.Errorf("%s: got %q, want %q", output, report.Area(), want)
		}
	}
}

func TestThePlaceIsInTheUsersSource(t *testing.T) {
	for output, want := range map[string]string{
		"src/a.cc:3:1: internal compiler error: in f, at cp/pt.cc:9":                "a.cc:3",
		"lto1: internal compiler error: in f, at ipa.cc:9":                          "",
		"/usr/include/c++/12/tuple:3:1: internal compiler error: Aborted":           "",
		"b.f90:7:2:\n\ninternal compiler error: in f, at fortran/expr.cc:9":         "b.f90:7",
		"c.cpp(12): internal error: assertion failed at: \"il.c\", line 5":          "c.cpp:12",
		"NVFORTRAN-S-0000-Internal compiler error. bad type 0 (/src/d.F90: 48)":     "d.F90:48",
		"PLEASE submit a bug report to x\n1. src/e.h:5:9: current parser token ';'": "e.h:5",
		"ftn-7991 ftn: INTERNAL SOLVE, File = src/f.F90, Line = 28":                 "f.F90:28",
	} {
		if report, _ := Parse(output); report.Place() != want {
			t.Errorf("%s: got %q, want %q", output, report.Place(), want)
		}
	}
}

func TestTheOptionsAreTheUsersAndTheRarestComeFirst(t *testing.T) {
	for _, c := range []struct{ command, risky, level string }{
		{"cc -O2 -g -march=native -fopenmp -fipa-pta -Os", "-fipa-pta -fopenmp -march=native -g", "-Os"},
		{"cc -g -mthumb -ffast-math -fanalyzer -fopenmp", "-fanalyzer -fopenmp -mthumb -ffast-math", ""},
		{"clang -cc1 -mllvm -x -fcoverage-compilation-dir=/src -O3", "", "-O3"},
		{"clang -mllvm -x -checksum -Output", "-mllvm", ""},
		{"/sdk/bin/llc a.ll -mcpu=native -O2", "", ""},
		{"cc -flto -fipa-pta\nlto-wrapper: failed", "-fipa-pta", ""},
	} {
		report, _ := Parse(c.command + "\na.c:1:1: internal compiler error: Aborted")
		if risky := strings.Join(report.RiskyOptions(), " "); risky != c.risky || report.Level() != c.level {
			t.Errorf("%s: got %q and %q", c.command, risky, report.Level())
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("during RTL pass: x\na.c:1:1: internal compiler error: in f, at g.cc:1\n0x1 h(int)\n")
	f.Fuzz(func(t *testing.T, output string) {
		report, found := Parse(output)
		if place := report.Place(); strings.ContainsAny(place+string(report.Area()), " \n") {
			t.Errorf("the place is %q", place)
		}
		if found && !strings.Contains(report.Line, report.Message) {
			t.Errorf("the message is not from its line: %+v", report)
		}
	})
}
