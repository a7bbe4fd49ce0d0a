package dejagnu

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// x86 is GCC 14 on a CPU with AVX2 but no AVX-512.
var x86 = Target{
	Triple:  "x86_64-pc-linux-gnu",
	Major:   14,
	Macros:  map[string]string{"__LP64__": "1"},
	Native:  map[string]string{"__AVX2__": "1"},
	Accepts: func(option string) bool { return strings.HasPrefix(option, "-mavx") },
}

// jobsOf reads a test of GCC 14's. files are a name and its content, then those of other files.
func jobsOf(files ...string) ([]Job, error) {
	tree := fstest.MapFS{}
	for file := range slices.Chunk(files, 2) {
		tree[CompilerTests+file[0]] = &fstest.MapFile{Data: []byte(file[1])}
	}
	name := CompilerTests + files[0]
	test, err := Read(tree, name, Languages(name)[0], 14)
	if err != nil {
		return nil, err
	}
	return test.Jobs(x86)
}

func describe(job Job) string {
	action := []string{"compile", "preprocess", "syntax", "assemble", "link", "run"}[job.Action]
	words := append([]string{action}, job.Flags...)
	for mark, isSet := range map[string]bool{"(invalid)": job.Invalid, "(extra)": job.Extra} {
		if isSet {
			words = append(words, mark)
		}
	}
	return strings.Join(words, " ")
}

func TestJobs(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{
			"gcc.dg/defaults.c",
			"",
			[]string{"compile -ansi -pedantic-errors", "compile -O2 -ansi -pedantic-errors (extra)"},
		},
		{
			"gcc.dg/options.c",
			`/* { dg-do run } */
			/* { dg-options "-O3 -DA=1" } */
			/* { dg-additional-options "-mavx2" { target { avx2_runtime && { ! ia32 } } } } */
			/* { dg-additional-options "-mavx512f" { target avx512f_runtime } } */
			/* { dg-additional-options "-mvsx" { target powerpc*-*-* } } */`,
			[]string{"run -O3 -DA=1 -mavx2"},
		},
		{"gcc.dg/crlf.c", "/* { dg-do link } */\r\n/* { dg-options -O1 } */\r\n", []string{"link -O1"}},
		{
			"gcc.dg/second-action.c",
			"// { dg-do run { target avx512f_runtime } }\n// { dg-do assemble }\n// { dg-options -O1 }",
			[]string{"assemble -O1"},
		},
		{"gcc.dg/a.c", "// { dg-do run }\n// { dg-error x }", []string{"compile -ansi -pedantic-errors (invalid)"}},
		{"gcc.dg/a.c", "// { dg-do run }\n// { dg-options -O }\n// { dg-shouldfail x }", []string{"assemble -O"}},
		{
			"gcc.dg/torture/skipped.c",
			`// { dg-skip-if "" { *-*-* } { "*" } { "-O0" "-O2" } }
			// { dg-skip-if "" { *-*-* } { "-flto" } { "" } }`,
			[]string{"compile -O2", "compile -O0"},
		},
		{
			"gcc.dg/torture/expensive.c",
			`// { dg-skip-if "" { ! run_expensive_tests } { "-O0" } { "" } }
			// { dg-skip-if "" { *-*-* } { "*" } { "-O0" } }`,
			[]string{"compile -O0"},
		},
		{
			"g++.dg/standards.C",
			"// { dg-do compile { target c++20 } }\n// { dg-options -O }",
			[]string{"compile -std=gnu++20 -O", "compile -std=gnu++26 -O"},
		},
		{
			"g++.dg/error-in-one-standard.C",
			"// { dg-options -O }\nx; // { dg-error \"x\" \"\" { target c++11_down } }",
			[]string{"compile -std=gnu++17 -O", "compile -std=gnu++98 -O (invalid)", "compile -std=gnu++26 -O"},
		},
		{"gfortran.dg/gomp/plain.f90", "", []string{"compile -O -fopenmp"}},
	} {
		jobs, err := jobsOf(c.name, c.text)
		var got []string
		for _, job := range jobs {
			got = append(got, describe(job))
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestOutputThatCannotBeComparedLeavesAPassPartial(t *testing.T) {
	for pattern, want := range map[string]bool{`a+b`: false, `(?=a)b`: true} {
		jobs, err := jobsOf("gcc.dg/a.c", "// { dg-do run }\n// { dg-output {"+pattern+"} }")
		if err != nil || jobs[0].Unchecked != want {
			t.Errorf("%s: got %+v, %v", pattern, jobs, err)
		}
	}
}

func TestTestsOfSeveralFiles(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"gcc.dg/lto/a_0.c", "", "gcc.dg/lto/a_1.c", "", "gcc.dg/lto/b_2.c", ""}, "a_0.c a_1.c"},
		{[]string{"g++.dg/modules/m_a.H", "", "g++.dg/modules/m_b.C", ""}, "m_a.H m_b.C"},
		{[]string{"gcc.dg/a.c", "// { dg-do run }\n// { dg-additional-sources b.c }", "gcc.dg/b.c", ""}, "a.c b.c"},
		{[]string{"gfortran.dg/a.f90", "! { dg-compile-aux-modules m.f90 }", "gfortran.dg/m.f90", ""}, "m.f90 a.f90"},
	} {
		jobs, err := jobsOf(c.files...)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, unit := range jobs[0].Units {
			names = append(names, unit.Path[strings.LastIndex(unit.Path, "/")+1:])
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s is built from %s, want %s", c.files[0], got, c.want)
		}
	}
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	deep := strings.Repeat("{ ", 40) + "lp64" + strings.Repeat(" }", 40)
	for _, c := range []struct{ name, text, want string }{
		{"gcc.dg/a.c", "// { dg-do run { target ia32 } }", ErrOtherTarget.Error()},
		{"gcc.target/riscv/a.c", "", ErrOtherTarget.Error()},
		{"gcc.dg/a.c", "// { dg-require-effective-target avx512f_runtime }", ErrOtherCPU.Error()},
		{"gcc.dg/a.c", "// { dg-require-effective-target never_heard_of }", "never_heard_of"},
		{"gcc.dg/a.c", "// { dg-something-new x }", "dg-something-new"},
		{"gcc.dg/a.c", `// { dg-options "-I$srcdir" }`, "Tcl"},
		{"gcc.dg/a.c", `// { dg-options "-O2 }`, "unbalanced"},
		{"gcc.dg/a.c", `// { dg-ice "known" }`, "expected to fail"},
		{"gcc.dg/a.c", "// { dg-additional-sources ../../../../etc/passwd }", "missing"},
		{"gcc.dg/plugin/a.c", "", "harness"},
		{"gcc.dg/a.c", "// { dg-do run { target " + deep + " } }", "nested"},
		{"gcc.dg/a.c", strings.Repeat("// { dg-line a }\n", MaxDirectives+1), fmt.Sprint(MaxDirectives)},
		{"gcc.dg/a.c", strings.Repeat("// { dg-final { a } }\n", MaxDirectives+1), fmt.Sprint(MaxDirectives)},
		{"gcc.dg/a.c", `// { dg-options "` + strings.Repeat("-w ", maxOptionBytes) + `" }`, "KB of options"},
		{"gcc.dg/a.c", strings.Repeat(" ", MaxFileSize+1), "16 MB"},
	} {
		if _, err := jobsOf(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.60q: got %v, want %q", c.name, c.text, err, c.want)
		}
	}
}

func TestAnOlderCompilerReadsATestInItsOwnDialect(t *testing.T) {
	tree := fstest.MapFS{CompilerTests + "gcc.dg/a.c": {Data: []byte("// { dg-options -O2 }")}}
	test, err := Read(tree, CompilerTests+"gcc.dg/a.c", "c", 15)
	older := x86
	older.Major = 12
	job, jobErr := test.Job(older, "")
	if err := errors.Join(err, jobErr); err != nil || describe(job) != "compile -std=gnu2x -O2" {
		t.Errorf("got %q, %v", describe(job), err)
	}
}

func FuzzJobs(f *testing.F) {
	f.Add("// { dg-do run { target { c++11 && { ! ia32 } } xfail *-*-* } }\n// { dg-options \"-O2 \\\"a\\\"\" }")
	f.Add(`// { dg-skip-if "" { *-*-* } { "-O0" } { "" } }` + "\n// { dg-lto-options { { -flto } } }")
	f.Add("// { dg-timeout-factor 1e99 }\n// { dg-output {a\\} }\n// { dg-error \"\" \"\" { target c++ } .-1 }")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"gcc.dg/torture/a.c", "g++.dg/a.C", "gfortran.dg/a.f90", "gcc.dg/lto/a_0.c"} {
			jobs, err := jobsOf(name, text)
			if (err == nil) == (len(jobs) == 0) || len(jobs) > maxOptionSets+1 {
				t.Fatalf("%s: %d jobs, and the error %v", name, len(jobs), err)
			}
			for _, job := range jobs {
				if len(job.Units) == 0 || job.TimeFactor < 1 || job.TimeFactor > maxTimeFactor {
					t.Errorf("%s: %+v", name, job)
				}
			}
		}
	})
}
