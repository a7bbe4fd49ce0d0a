package logscan

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fixup/internal/evidence/crash"
	"fixup/internal/evidence/problem"
)

// problemsIn gives each problem's kind, and the file or package that it is about.
func problemsIn(t *testing.T, log string) string {
	t.Helper()
	var found []string
	for _, seen := range read(t, strings.NewReader(log)).Problems() {
		found = append(found, strings.TrimSpace(string(seen.Kind)+" "+seen.Values["file"]+seen.Values["short"]))
	}
	return strings.Join(found, ", ")
}

// mostCures keeps the advice short enough to read.
const mostCures = 5

// Each row has a log, in which \n ends a line; an arrow; the kind of problem that it shows; and words of the advice.
func TestEachSignAndCaseOfTheCatalogue(t *testing.T) {
	var shown []*Problem
	for _, row := range problemRows(t) {
		log, want, _ := strings.Cut(row, " -> ")
		kind, words, _ := strings.Cut(want, " ")
		found := read(t, strings.NewReader(strings.ReplaceAll(log, `\n`, "\n"))).Problems()
		if len(found) != 1 {
			t.Errorf("%s: got %d problems", log, len(found))
			continue
		}
		seen := found[0]
		shown = append(shown, seen)
		_, isWhole := seen.Says.Fill(seen.Values)
		advice := seen.Advice(seen.Values)
		text := advice.Says + "\n" + strings.Join(advice.Cures, "\n")
		isWorded := isWhole && len(advice.Cures) > 0 && len(advice.Cures) <= mostCures
		if string(seen.Kind) != kind || !isWorded || !strings.Contains(text, words) {
			t.Errorf("%s: want %s, got %s: %s", log, want, seen.Kind, text)
		}
	}
	for _, entry := range problem.Entries() {
		checkIsShown(t, entry, shown)
	}
}

func problemRows(t *testing.T) []string {
	t.Helper()
	tables, err := filepath.Glob("testdata/problems/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, name := range tables {
		rows = append(rows, linesOfFile(t, name)...)
	}
	return rows
}

// checkIsShown also compiles each sign, which otherwise happens only when a log has its words.
func checkIsShown(t *testing.T, entry *problem.Entry, shown []*Problem) {
	t.Helper()
	for _, sign := range entry.Signs {
		pattern := regexp.MustCompile(sign)
		if !slices.ContainsFunc(shown, func(seen *Problem) bool {
			isEntrys := seen.Entry == entry || slices.Contains(entry.Cases, seen.Entry)
			return isEntrys && pattern.MatchString(seen.Values["line"])
		}) {
			t.Errorf("no row shows the sign %s", sign)
		}
	}
	// The cases of a crash are tested beside problem.CrashAdvice.
	if entry.Kind == "unknown-crash" {
		return
	}
	for _, narrower := range entry.Cases {
		if !slices.ContainsFunc(shown, func(seen *Problem) bool { return seen.Entry == narrower }) {
			t.Errorf("no row shows the case %q", narrower.Says)
		}
	}
}

func TestOnlyTheMostTellingProblemsAreGiven(t *testing.T) {
	const (
		syntax    = "a.c:1:1: error: expected ';'\n"
		header    = "b.c:1:10: fatal error: b.h: No such file or directory\n"
		stop      = "make: *** [Makefile:3: all] Error 2\n"
		passedBy  = "configure:9: checking for b.h\n" + header + "configure:9: result: no\n"
		lastCheck = "configure:20: checking for f\nconfigure:21: gcc conftest.c -lf >&5\nld: cannot find -lf\n"
		optional  = "CMake Warning at CMakeLists.txt:2 (find_package):\n" +
			"  Could not find a package configuration file provided by \"Extra\"\n\n-- Could NOT find Doxygen\n"
		unlinked = "ld: a.o: undefined reference to symbol 'f@@GLIBC_2.2.5'\n" +
			"ld: /lib/libf.so.1: error adding symbols: DSO missing from command line\n"
		required = "CMake Error at CMakeLists.txt:3 (find_package):\n" +
			"  Could not find a package configuration file provided by\n  \"Grid\" with any of the following names:\n"
		failedTest = "conftest.c:1:10: fatal error: none.h: No such file or directory\n"
	)
	more := strings.Repeat("checking for g... yes\n", longestPaste)
	for name, c := range map[string]struct{ log, want string }{
		"a cause before an error":  {syntax + header + stop, "missing-header b.h"},
		"two causes":               {header + "ld: cannot find -lf\n", "missing-header b.h, missing-library -lf"},
		"the first of some errors": {syntax + "a.c:2:1: error: 'n' undeclared\n" + stop, "source-error"},
		"an error before noise":    {"sh: 1: git: not found\n" + syntax + stop, "source-error"},
		"a cause out of reach":     {header + strings.Repeat(otherWarning, 2000) + stop, "step-failed"},
		"configure's last test":    {passedBy + lastCheck + "configure:22: error: no f\n", "missing-library -lf"},
		"a part of config.log":     {passedBy + lastCheck, "missing-library -lf"},
		"a library left out":       {unlinked, "unlinked-library f"},
		"configure went on":        {passedBy + lastCheck + "configure: exit 0\n", ""},
		"CMake's required package": {optional + required, "missing-package Grid"},
		"CMake's optional ones":    {optional, ""},
		"a test's command":         {"configure:31: gcc -V >&5\ngcc: error: unrecognized option '-V'\n" + more, ""},
		"a test's source":          {failedTest + more, ""},
		"a wrapped option":         {"a.c:1:1: error: odd thing in\nthis line [-Werror=odd]", "warning-as-error"},
		"the next line's option":   {syntax + "a.c:2:1: warning: odd [-Wodd]", "source-error"},
		"a pasted test":            {failedTest, "missing-header none.h"},
		"a pasted message":         {"no member named 'span' in namespace 'std'", "standard-name"},
		"those words in a log":     {"no member named 'span' in namespace 'std'\n" + more, ""},
		"a pasted line of make's":  {"make: Entering directory '/src/OpenMP'", ""},
		"an indented BitBake log":  {"  | ld: cannot find -lf\n" + more, "missing-library -lf"},
		"a warning":                {"a.c:1:1: warning: only available with '-std=c++20'", ""},
		"quoted source":            {"    3 | puts(\"undefined reference to 'f'\");", ""},
		"a command's options":      {"gcc -Werror=undeclared-selector -c a.m", ""},
		"a healthy build":          {"gcc -Werror=format -c error.c\n-- Looking for x - not found", ""},
	} {
		if got := problemsIn(t, c.log); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACrashWithoutItsAnnouncementIsReadFromTheLinesRoundIt(t *testing.T) {
	log := "g++ -fopenmp -c a.cc\n" + strings.Repeat(otherWarning, 30) +
		"1.\tsrc/grid.h:12:7: current parser token ')'\n#4 0x1 clang::Sema::BuildLambdaExpr()\n"
	result := read(t, strings.NewReader(log))
	got := result.CrashShownBy(result.Problems()[0])
	if got.Area() != crash.FrontEnd || got.Place() != "grid.h:12" {
		t.Errorf("got %s at %s", got.Area(), got.Place())
	}
	if cures := problem.CrashAdvice(got.Report).Cures; !strings.Contains(cures[0], "release of Clang") {
		t.Errorf("got %q for a crash of Clang", cures)
	}
	if options := got.RiskyOptions(); options != nil {
		t.Errorf("got %q from a command that is far away", options)
	}
}

func TestAProblemKeepsItsLineNumberInALongLog(t *testing.T) {
	const before = 50_000
	log := strings.Repeat(otherWarning, before) + "ld: cannot find -lf\n"
	if got := read(t, strings.NewReader(log)).Problems()[0].Lines[0].Number; got != before+1 {
		t.Errorf("got line %d", got)
	}
}

const otherWarning = "c.c:3:1: warning: unused variable 'n' [-Wunused-variable]\n"

func TestAPackagesNameInAPathNamesNoCause(t *testing.T) {
	const packages = "OpenMPI OpenMP OpenACC CUDA Python Boost GCCcore LLVM binutils CMake Autoconf libtool LTO plugin"
	for _, form := range []string{
		"a.c:3:1: error: odd thing in /apps/%s/1.0/x.h",
		"ld: error: odd thing in /apps/%s/1.0/lib/libx.so",
		"make[2]: *** [src/%s/all] Error 1",
	} {
		want := problemsIn(t, fmt.Sprintf(form, "other"))
		for name := range strings.FieldsSeq(packages) {
			if got := problemsIn(t, fmt.Sprintf(form, name)); got != want {
				t.Errorf("%s, with %s: got %q, want %q", form, name, got, want)
			}
		}
	}
}
