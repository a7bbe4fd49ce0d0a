package logscan

import (
	"slices"
	"strings"
	"testing"
)

// claims lists the entries that a log shows, with a question mark on each that only generic signatures match.
func claims(log string) string {
	matches := builtIn().Bytes([]byte(log)).Matches
	var found []string
	for _, match := range matches {
		certain := slices.ContainsFunc(matches, func(other *Match) bool {
			return other.Entry == match.Entry && !other.Signature.Generic
		})
		claim := string(match.Entry.ID)
		if !certain {
			claim += "?"
		}
		found = append(found, claim)
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " ")
}

func checkClaims(t *testing.T, samples []sample) {
	t.Helper()
	for _, c := range samples {
		if got := claims(c.text); got != c.want {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}

func TestACrashSiteThatBugsShareIsOnlySuspected(t *testing.T) {
	const crash = "a.c:1:1: internal compiler error: in "
	checkClaims(t, []sample{
		{"loop exits", crash + "compute_live_loop_exits, at tree-ssa-loop-manip.cc:250", "gcc-111478?"},
		{"expansion", crash + "expand_insn, at optabs.cc:8185", "gcc-sve-expand-insn-ice?"},
		{"types", crash + "vect_get_vector_types_for_stmt, at tree-vect-stmts.c:12252", "gcc10-sve-vector-types-ice?"},
	})
}

func TestLookalikesOfFaultyHeaders(t *testing.T) {
	const (
		gnu      = "/usr/include/c++/13/"
		llvm     = "/usr/include/c++/v1/"
		builtin  = "type_traits:90:8: error: '_From' does not refer to a value\n  = __is_convertible(_From, _To);"
		valarray = "valarray:12:5: error: exception specification in declaration does not match"
		rsqrt    = `(9): error: exception specification is incompatible with that of previous function "rsqrt"`
		tile     = `: error: identifier "__builtin_ia32_ldtilecfg" is undefined`
		begin    = gnu + "bits/iterator_concepts.h:9:1: error: no matching function for call to '__begin'\n"
		view     = gnu + "ranges:7:1: note: in instantiation of 'std::ranges::view_interface<V>' requested here"
		locale   = gnu + "bits/locale_facets_nonio.tcc"
		fixed    = "/gcc/include-fixed/"
	)
	checkClaims(t, []sample{
		{"the built-in", gnu + builtin, "gcc-113241"},
		{"the built-in in libc++", llvm + builtin, ""},
		{"a class of its name", "type_traits:80:8: error: expected identifier before '__is_convertible'", ""},
		{"valarray", gnu + valarray, "gcc-103022"},
		{"valarray in libc++", llvm + valarray, ""},
		{"glibc's rsqrt", "bits/mathcalls.h" + rsqrt, "nvcc-glibc-rsqrt"},
		{"the package's rsqrt", "norm.cu" + rsqrt, ""},
		{"AMX in nvcc", "amxtileintrin.h(42)" + tile, "nvcc-amx-builtins"},
		{"AMX in NVHPC", `"amxtileintrin.h", line 42` + tile, ""},
		{"a view", begin + view, "clang-libstdcxx-ranges"},
		{"no range", begin, "clang-libstdcxx-ranges?"},
		{"the cast", locale + ":1477:9: error: invalid type argument of unary '*'", "gcc-104990"},
		{"any error near it", locale + `(1410): error: expected a ";"`, "gcc-104990?"},
		{"a softened guard", "host_config.h:9:2: warning: #warning -- unsupported GNU version!", ""},
		{"a fixed header", fixed + "pthread.h:9:2: error: unknown type name 'x'", "include-fixed-stale?"},
		{"no C library", fixed + "limits.h:9:2: fatal error: limits.h: No such file or directory", ""},
	})
}

func TestLookalikesOfSanitizerFailures(t *testing.T) {
	const (
		file     = "sanitizer_common/sanitizer_platform_limits_posix.cpp:9:1: "
		cyclades = file + "fatal error: linux/cyclades.h: No such file or directory"
		scc      = file + "fatal error: linux/scc.h: No such file or directory"
		termio   = file + "error: invalid application of 'sizeof' to incomplete type '__sanitizer::termio'"
		mount    = file + "error: multiple definition of 'enum fsconfig_command'"
	)
	assertion := func(line, quoted string) string {
		return file + "error: size of array 'assertion_failed__" + line + "' is negative\n" + quoted
	}
	ipcPerm := assertion("1150", "CHECK_SIZE_AND_OFFSET(ipc_perm, mode);")
	checkClaims(t, []sample{
		{"another size", assertion("702", "CHECK_SIZE_AND_OFFSET(passwd, pw_uid);"), ""},
		{"no source quoted", assertion("1150", ""), "gcc-92154?"},
	})
	for log, id := range map[string]string{
		ipcPerm:  "gcc-92154",
		cyclades: "gcc-100379",
		scc:      "libsanitizer-scc",
		termio:   "libsanitizer-glibc-2.42",
		mount:    "libsanitizer-glibc-2.36",
	} {
		checkClaims(t, []sample{{"in GCC", "libsanitizer/" + log, id}, {"in LLVM", "compiler-rt/lib/" + log, id + "?"}})
	}
}

func TestAMissingIncludeIsCertainOnlyWithTheNote(t *testing.T) {
	for _, c := range []struct{ id, header, message string }{
		{"gcc11-limits", "<limits>", "'numeric_limits' is not a member of 'std'"},
		{"gcc12-array", "<array>", "aggregate 'std::array<int, 2> a' has incomplete type"},
		{"gcc12-array", "<array>", "implicit instantiation of undefined template 'std::array<int, 2>'"},
		{"gcc13-cstdint", "<cstdint>", "'int64_t' does not name a type"},
		{"gcc14-algorithm", "<algorithm>", "'sort' is not a member of 'std'"},
		{"gcc14-algorithm", "<algorithm>", "no member named 'sort' in namespace 'std'"},
	} {
		failure := "a.cc:5:1: error: " + c.message + "\n"
		note := "a.cc:1:1: note: 'it' is defined in header '" + c.header + "'"
		quoted := "a.cc:1:10: fatal error: no such file\n    1 | #include " + c.header
		checkClaims(t, []sample{
			{c.message, failure, c.id + "?"},
			{"with the note", failure + note, c.id},
			{"a quoted #include", quoted, ""},
		})
	}
}

func TestLookalikesOfChangedDefaults(t *testing.T) {
	const (
		failure  = "a.c:5:1: error: "
		call     = failure + "implicit declaration of function "
		implicit = " [-Wimplicit-function-declaration]"
		integer  = " without a cast [-Wint-conversion]"
		body     = " [-Wtemplate-body]"
		macro    = failure + "macro 'unreachable' passed 1 arguments, but takes just 0\n"
	)
	checkClaims(t, []sample{
		{"a plain name", "a.c: In function 'runAll':\n" + call + "'step'" + implicit, "gcc14-implicit-function"},
		{"a library's name", call + "'GRID_open'" + implicit, "gcc14-implicit-function?"},
		{"a near miss", call + "'step'; did you mean 'stop'?" + implicit, "gcc14-implicit-function?"},
		{"a pointer", failure + "argument 1 of 'f' makes integer from pointer" + integer, "gcc14-int-conversion"},
		{
			"a result", failure + "assignment to 'char *' from 'int' makes pointer from integer" + integer,
			"gcc14-int-conversion?",
		},
		{"a member", failure + "'class Grid<T>' has no member named 'n'" + body, "gcc15-template-body"},
		{"other errors in a template", failure + "expected ';' before 'n'" + body, "gcc15-template-body?"},
		{"an undeclared name", failure + "'n' was not declared in this scope" + body, ""},
		{"a standard name", failure + "'span' is not a member of 'std'" + body, ""},
		{"C23's macro", macro + "stddef.h:9:9: note: macro 'unreachable' defined here", "gcc15-c23-bool"},
		{"anybody's macro", macro, "gcc15-c23-bool?"},
		{"Clang's count", failure + "too many arguments to function call, expected 2, have 3", ""},
		{"char8_t", failure + "invalid conversion from 'const char8_t*' to 'const char*'", "gcc16-cxx20-default?"},
	})
}

func TestAnArgumentsTypeIsInItsNote(t *testing.T) {
	const call = "a.c:3:1: error: passing argument 1 of 'f' from incompatible pointer type " +
		"[-Wincompatible-pointer-types]\na.h:1:1: note: expected "
	checkClaims(t, []sample{
		{"data", call + "'long *' but argument is of type 'int *'", "gcc14-incompatible-pointer"},
		{
			"a function", call + "'int (*)(void)' but argument is of type 'int (*)(int)'",
			"gcc14-incompatible-pointer? gcc15-c23-empty-parens?",
		},
	})
}
