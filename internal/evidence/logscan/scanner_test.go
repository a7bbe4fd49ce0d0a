package logscan

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"fixup/internal/sys/cache"
	"fixup/registry"
)

var builtIn = sync.OnceValue(func() *Scanner {
	known, err := registry.Load()
	if err != nil {
		panic(err)
	}
	return New(known.Entries)
})

func ids(result Result) string {
	var found []string
	for _, match := range result.Matches {
		found = append(found, string(match.Entry.ID))
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " ")
}

func read(t *testing.T, log io.Reader) Result {
	t.Helper()
	result, err := builtIn().Read(t.Context(), log)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

type sample struct{ name, text, want string }

func samples(t *testing.T) []sample {
	t.Helper()
	load := func(name string) string {
		content, err := os.ReadFile(filepath.Join("..", "..", "..", "fixtures", "logs", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	var all []sample
	for _, row := range strings.Split(strings.TrimSpace(load("expected.tsv")), "\n")[1:] {
		fields := strings.Split(row, "\t")
		all = append(all, sample{fields[0], load(fields[0]), strings.TrimSuffix(fields[1], "none")})
	}
	return all
}

func eachLine(text string, change func(number int, line string) string) string {
	var changed strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		changed.WriteString(change(i+1, line) + "\n")
	}
	return changed.String()
}

func TestSamplesInEveryShape(t *testing.T) {
	prefixed := func(prefix string) func(string) string {
		return func(text string) string {
			return eachLine(text, func(_ int, line string) string { return prefix + line })
		}
	}
	inLocale := func(crash, errorWord, fault string) func(string) string {
		return strings.NewReplacer(
			"internal compiler error: ", crash, ": error: ", ": "+errorWord, "Segmentation fault", fault,
		).Replace
	}
	const inRed = "\x1b[01;31m\x1b[K$0\x1b[m\x1b[K"
	coloured := regexp.MustCompile(`(internal compiler error|fatal error|error|note): |-W[\w=-]+|\w+_t\b`)
	shapes := map[string]func(string) string{
		"as it is":   func(text string) string { return text },
		"no last LF": strings.TrimSpace,
		"CRLF":       strings.NewReplacer("\n", "\r\n").Replace,
		"CR":         strings.NewReplacer("\n", "\r").Replace,
		"web page":   strings.NewReplacer(" ", noBreakSpace).Replace,
		"curly":      strings.NewReplacer(" '", " ‘", "' ", "’ ").Replace,
		"mojibake":   strings.NewReplacer("‘", "â€˜", "’", "â€™", " '", " â€˜", "' ", "â€™ ").Replace,
		"German":     inLocale("interner Compiler-Fehler: ", "Fehler: ", "Speicherzugriffsfehler"),
		"Chinese":    inLocale("编译器内部错误：", "错误：", "段错误"),
		"colour":     func(text string) string { return coloured.ReplaceAllString(text, inRed) },
		"GitHub":     prefixed("build\tRun make\t2026-03-01T10:00:00.1234567Z "),
		"Docker":     prefixed("#12 34.56 "),
		"junk":       func(text string) string { return "\x00\xff\xfe\x80\x1b[\n\n" + text + "\n\x00\x00\xc3" },
		"UTF-16": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return wide
		},
	}
	for _, sample := range samples(t) {
		for shape, change := range shapes {
			if got := ids(read(t, strings.NewReader(change(sample.text)))); got != sample.want {
				t.Errorf("%s, %s: found %q, want %q", sample.name, shape, got, sample.want)
			}
		}
	}
}

func TestANoBreakSpaceThatIsSplitBetweenReads(t *testing.T) {
	log := strings.ReplaceAll("a.c:1:1: internal compiler error: Aborted", " ", noBreakSpace)
	if got := read(t, iotest.OneByteReader(strings.NewReader(log))).Crashes; len(got) != 1 {
		t.Errorf("got %d crashes", len(got))
	}
}

func TestLinesWrappedAtAnyWidth(t *testing.T) {
	leads := map[string][2]string{"terminal": {"", ""}, "Spack": {"  >> 41    ", "           "}}
	for _, sample := range samples(t) {
		if containsAny(sample.name, "spack", "reflow", "-ci") {
			continue // they are wrapped or prefixed already
		}
		for width := 50; width <= 120; width++ {
			for tool, lead := range leads {
				wrapped := eachLine(sample.text, func(_ int, line string) string {
					var parts []string
					for part := range slices.Chunk([]rune(line), width) {
						parts = append(parts, string(part))
					}
					return lead[0] + strings.Join(parts, "\n"+lead[1])
				})
				if got := ids(builtIn().Bytes([]byte(wrapped))); got != sample.want {
					t.Errorf("%s, by %s at %d: found %q, want %q", sample.name, tool, width, got, sample.want)
				}
			}
		}
	}
}

const (
	otherJobs = "[ 41%] Building C object x.o\nb.c:3:1: warning: unused variable 'n' [-Wunused-variable]\n" +
		"make[2]: *** [c.o] Error 1\n"
	farewell = "Please submit a full bug report, with preprocessed source.\n"
	segfault = "a.c:1:1: internal compiler error: Segmentation fault\n"
	sveCrash = "a.c:6:1: error: unrecognizable insn:\n(insn 9 8 10 2 (set (reg:VNx8BF 95)\n    ] UNSPEC_IORF)) -1\n" +
		"during RTL pass: vregs\na.c:6:1: internal compiler error: in extract_insn, at recog.cc:2812\n" + farewell
)

func TestPatternsMeetOnlyInOneFailure(t *testing.T) {
	const (
		inICF       = "during IPA pass: icf\n"
		inExpand    = "during RTL pass: expand\n"
		ltoCrash    = "lto1: internal compiler error: Segmentation fault\n"
		quoted      = "    3 | svget_neonq_u8(v);\n"
		syntaxError = "a.c:1:1: error: expected ';' before '}' token\n"
		conversion  = "a.c:9:2: warning: makes pointer from integer [-Wint-conversion]\n"
		duplicate   = "ld: b.o: in function `f':\nb.c:3: multiple definition of `f'; a.o:a.c:3: first defined here\n"
		command     = "gcc -Werror=implicit-function-declaration -Wint-conversion -c a.c\n"
	)
	interleaved := eachLine(sveCrash, func(_ int, line string) string { return strings.Repeat(otherJobs, 10) + line })
	twoCrashes := strings.ReplaceAll(sveCrash, "IORF", "TRN1_CONV") + strings.ReplaceAll(sveCrash, "VNx8BF", "VNx4SF")
	for _, c := range []sample{
		{"interleaved", interleaved, "gcc-121027"},
		{"two crashes", twoCrashes, "gcc-121118"},
		{"far apart", inICF + strings.Repeat(otherJobs, 50) + ltoCrash, ""},
		{"another crash between", inICF + "lto1: internal compiler error: in f, at g.c:1\n" + ltoCrash, ""},
		{"a warning's source", "b.c:3:1: warning: unused\n" + quoted + inExpand + segfault, ""},
		{"after the report", inExpand + segfault + farewell + quoted, ""},
		{"an error, then a warning", "some/long/path/" + syntaxError + conversion, ""},
		{"a duplicate function", duplicate, ""},
		{"a flag on a command", command + syntaxError, ""},
	} {
		if got := ids(builtIn().Bytes([]byte(c.text))); got != c.want {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFailuresThatAreNoEntry(t *testing.T) {
	const clang = "PLEASE submit a bug report to https://example.org/\nStack dump:\n" +
		"clang: error: unable to execute command: Segmentation fault\n" +
		"clang: error: clang frontend command failed due to signal\n"
	for log, want := range map[string]map[string]int{
		sveCrash:                       {},
		sveCrash + segfault + sveCrash: {"gcc": 1},
		segfault + segfault:            {"gcc": 2},
		clang:                          {"llvm": 1},
		clang + clang:                  {"llvm": 2},
		"g++: internal compiler error: Killed (program cc1plus)\n":          {"out-of-memory": 1},
		"a.c:9:1: fatal error: error writing to x: No space left on device": {"disk-full": 1},
	} {
		result, got := builtIn().Bytes([]byte(log)), map[string]int{}
		for shortage, sighting := range result.Shortages {
			got[string(shortage)] = sighting.Count
		}
		for _, crash := range result.Crashes {
			got[string(crash.Tool)] += crash.Count
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", log, diff)
		}
	}
}

func TestAFailureAcrossPagesCountsOnce(t *testing.T) {
	filler := strings.Repeat("-", 99) + "\n"
	for shift := 0; shift < len(sveCrash)+8; shift += 7 {
		lines, rest := (pageSize-margin-shift)/len(filler), (pageSize-margin-shift)%len(filler)
		lead := strings.Repeat("-", rest) + strings.Repeat(filler, lines)
		log := lead + sveCrash + strings.Repeat(filler, 2000) + sveCrash
		result := read(t, iotest.HalfReader(strings.NewReader(log)))
		if len(result.Matches) != 1 || len(result.Crashes) != 0 || result.Size != int64(len(log)) {
			t.Fatalf("shifted by %d: %+v", shift, result)
		}
		if match := result.Matches[0]; match.Count != 2 || match.Lead != lines+3 || match.Lines[0].Number != lines+1 {
			t.Fatalf("shifted by %d, after %d lines: %+v", shift, lines, match)
		}
	}
}

func TestARunOfFailuresStaysLinear(t *testing.T) {
	manyErrors := strings.Repeat("error: ", 2000) + "[-Wint-conversion]\n"
	// Each takes minutes if every line sends the search over its neighbours afresh.
	for log, want := range map[string]string{
		strings.Repeat("  ] UNSPEC_IORF)) \"some/long/path/to/a/source/file.c\":1:1 -1\n", 5000): "",
		strings.Repeat(manyErrors, 50): "gcc14-int-conversion",
	} {
		if got := ids(builtIn().Bytes([]byte(log))); got != want {
			t.Errorf("found %q, want %q", got, want)
		}
	}
}

func TestALineOfManyMegabytes(t *testing.T) {
	padding := strings.Repeat("-I/some/path ", 1<<19)
	const message = "a.c:1:1: error: 'bool' cannot be defined via 'typedef' "
	result := read(t, strings.NewReader("first\n"+padding+message+padding))
	if ids(result) != "gcc15-c23-bool" {
		t.Fatalf("found %q", ids(result))
	}
	line := result.Matches[0].Lines[0]
	if line.Number != 2 || len(line.Text) > 2*longestShown || !strings.Contains(line.Text, "typedef") {
		t.Errorf("quoted %+v", line)
	}
}

func TestATruncatedArchiveKeepsWhatItShowed(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := fmt.Fprint(writer, sveCrash); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	result, err := builtIn().Read(t.Context(), bytes.NewReader(packed.Bytes()[:packed.Len()-4]))
	if !errors.Is(err, io.ErrUnexpectedEOF) || ids(result) != "gcc-121027" {
		t.Errorf("found %q, with error %v", ids(result), err)
	}
}

func TestASiteSignatureNeedsNoPlainWords(t *testing.T) {
	for _, source := range []string{`(?i)widget \d+ BROKE`, `^W\w+ \d+`, `t 42|nothing like it`} {
		entry := &registry.Entry{ID: "site", Signatures: []*registry.Signature{{All: []string{source}}}}
		if got := Known([]byte("fine\n\nWidget 42 broke\n"), []*registry.Entry{entry}); len(got) != 1 {
			t.Errorf("%s did not match", source)
		}
	}
}

func TestEveryBuiltInSignatureIsIndexed(t *testing.T) {
	for _, rule := range builtIn().index.unanchored {
		t.Errorf("%+v would be tried on every line", *rule)
	}
}

func TestLogsThatOtherToolsRelay(t *testing.T) {
	const (
		cargo = "warning: a-sys@0.1.0: during IPA pass: icf\n" +
			"warning: a-sys@0.1.0: lto1: internal compiler error: Segmentation fault\n"
		nvhpc = `"/gcc/include/c++/13.2.0/type_traits", line 1417: error: identifier "__is_convertible" is undefined`
		spack = "  >> 100    /opt/bin/x86_64-conda-linux-gnu-as: unrecognized option `--gd\n            warf-4'\n"
	)
	for log, want := range map[string]string{
		cargo: "gcc-lto-icf-ice",
		nvhpc: "gcc-113241",
		spack: "as-gdwarf-5",
	} {
		if got := ids(read(t, strings.NewReader(log))); got != want {
			t.Errorf("%s: got %q", log, got)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(sveCrash)
	f.Add("FAILED: a.o\ncd /x && gcc -c a.c -o a.o\n" + segfault + "make[1]: *** [Makefile:1: a.o] Error 1\n")
	f.Fuzz(func(t *testing.T, log string) {
		lines := strings.Count(log, "\n") + strings.Count(log, "\r") + 1
		result, _ := builtIn().Read(t.Context(), strings.NewReader(log)) // it may pass for a damaged archive
		for _, problem := range result.Problems() {
			if problem.Lines[0].Number > lines {
				t.Errorf("got %+v", problem)
			}
		}
		for _, crash := range result.Crashes {
			if crash.Count < 1 || crash.Lines[0].Number > lines {
				t.Errorf("got %+v", crash)
			}
		}
	})
}

func TestACachedIndexIsThatOfItsOwnSignatures(t *testing.T) {
	t.Setenv("FIXUP_CACHE", t.TempDir())
	t.Setenv("FIXUP_NO_CACHE", "")
	results := cache.Open("any")
	if results == nil {
		t.Fatal("there is no cache")
	}
	for _, message := range []string{"the first failure", "quite another fault", "the first failure"} {
		entry := &registry.Entry{ID: "site", Signatures: []*registry.Signature{{All: []string{message}}}}
		scanner := NewCached([]*registry.Entry{entry}, results)
		if got := ids(scanner.Bytes([]byte("a.c:1:1: " + message + "\n"))); got != "site" {
			t.Errorf("%s: got %q", message, got)
		}
	}
}
