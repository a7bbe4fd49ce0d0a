package render

import (
	"strings"
	"testing"

	"fixup/internal/evidence/crash"
)

func TestTheCuresOfACrashAreRankedByWhereItHappened(t *testing.T) {
	const gcc = "src/a.cc:7:1: internal compiler error: "
	for _, c := range []struct{ output, first, second, third string }{
		{gcc + "in tsubst_lambda_expr, at cp/pt.cc:1", "release of GCC", "the lambda at a.cc:7", "-std"},
		{"during RTL pass: sched2\n" + gcc + "Aborted", "-fno-schedule-insns2,", "release", "a.cc:7"},
		{"during GIMPLE pass: dom3\n" + gcc + "Aborted", "-fno-tree-dominator-opts", "release", "reword"},
		{"g++ -O0 -fopenmp -c a.cc\n" + gcc + "in f, at tree.cc:1", "release", "-O0; or without -fopenmp.", "reword"},
		{"k.cu:7:1: internal compiler error: in f, at cp/decl.cc:1", "-ccbin", "k.cu:7", "-std"},
		{"lto1: internal compiler error: Aborted", "-fno-lto", "release", "-O1"},
		{"during IPA pass: pta\nlto1: internal compiler error: Aborted", "-fno-lto", "release", "-fno-ipa-pta"},
		{gcc + "in f, at graphite-poly.c:1", "-fgraphite-identity", "release", "reword"},
		{"k.fatbin.c:9: internal compiler error: Aborted", "your own GPU", "-G", "release"},
		{"m.f90:9:1: internal compiler error: in f, at fortran/trans.cc:1", "release", "associate", ".mod"},
		{"m.cppm:2:8: internal compiler error: Aborted", "C++ modules", "release", "reword"},
		{gcc + "Aborted\nlto-wrapper: g++ returned 1 exit status", "-fno-lto", "release", "-O1"},
		{gcc + "in f, at dwarf2out.cc:1", "without -g", "release", "reword"},
		{"g++: internal compiler error: Bus error (program cc1)", "ulimit -s", "QEMU", "release"},
		{"a.cpp(3) (col. 1): internal error: 0101_22", "Intel's", "-no-ip", "a.cpp:3"},
		{"nvcc error : 'cicc' died due to signal 11", "release of CUDA", "-lineinfo", "reword"},
		{"/tmp/ccAb12Cd.s:9: Error: no such instruction: `x'", "binutils", "-march", "release"},
		{"/tmp/ccAb12Cd.s:9: Error: branch out of range", "release", "-O level", "Split"},
	} {
		output, want := c.output, []string{c.first, c.second, c.third}
		report, _ := crash.Parse(output)
		_, cures := crashAdvice(report)
		if len(cures) != len(want) {
			t.Fatalf("%s: got %q", output, cures)
		}
		for i, words := range want {
			if !strings.Contains(cures[i], words) {
				t.Errorf("%s: cure %d lacks %q: %s", output, i+1, words, cures[i])
			}
		}
	}
}
