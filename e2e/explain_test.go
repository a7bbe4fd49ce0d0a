package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/testbed"
)

func explained(o outcome) []string {
	o.t.Helper()
	var found []string
	for _, finding := range decode[document.Report](o).Findings {
		found = append(found, string(finding.ID)+" "+string(finding.Verdict))
	}
	return found
}

// expectations returns the rows of a folder's table of logs, without the heading.
func expectations(t *testing.T, logs place) [][]string {
	t.Helper()
	var rows [][]string
	for _, row := range strings.Split(strings.TrimSpace(logs.contentOf(t, "expected.tsv")), "\n")[1:] {
		rows = append(rows, strings.Split(row, "\t"))
	}
	return rows
}

func TestExplainSampleLogs(t *testing.T) {
	t.Parallel()
	logs := place{dir: inCheckout("fixtures/logs")}
	for _, fields := range expectations(t, logs) {
		want, status := []string{fields[1] + " affected"}, 1
		if fields[1] == "none" {
			want, status = nil, 0
		}
		got := explained(logs.run(t, "fixup", "explain", "--format=json", fields[0]).exits(status))
		if !slices.Equal(got, want) {
			t.Errorf("%s: found %q, want %q", fields[0], got, want)
		}
	}
}

// Each column of the table asks something of a log's result, unless it is empty.
func TestExplainHarderLogs(t *testing.T) {
	t.Parallel()
	logs := place{dir: inCheckout("fixtures/logs/more")}
	for _, cells := range expectations(t, logs) {
		log, bug, never, hintKind, candidate, cure := cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
		report := decode[document.Report](logs.run(t, "fixup", "explain", "--format=json", log))
		var bugs, hints, named, advice []string
		for _, finding := range report.Findings {
			bugs = append(bugs, string(finding.ID))
			if string(finding.ID) == never && finding.Verdict == diagnose.Affected {
				t.Errorf("%s: %s is affected", log, never)
			}
			for _, remedy := range finding.Remedies {
				advice = append(advice, remedy.Does)
			}
		}
		named = slices.Clone(bugs)
		for _, hint := range report.Hints {
			hints = append(hints, string(hint.Kind))
			advice = append(advice, hint.Says, hint.Next)
			for _, candidate := range hint.Candidates {
				named = append(named, string(candidate.ID))
			}
		}
		switch {
		case bug == "none" && len(bugs) > 0, bug != "none" && bug != "" && !slices.Contains(bugs, bug):
			t.Errorf("%s: found %q, want %s", log, bugs, bug)
		case hintKind != "" && !slices.Equal(hints, []string{hintKind}):
			t.Errorf("%s: the hints are %q, want %s", log, hints, hintKind)
		case candidate != "" && slices.Index(named, candidate) != 0:
			t.Errorf("%s: named %q, want %s first", log, named, candidate)
		case !regexp.MustCompile(cure).MatchString(strings.Join(advice, "\n")):
			t.Errorf("%s: nothing like %s in %q", log, cure, advice)
		}
	}
}

func TestExplainRealColouredOutputInEachCompression(t *testing.T) {
	t.Parallel()
	compiler := conda(t, "gcc-15.2", "gcc")
	source := place{stdin: "typedef int bool;\nint f(void) { return g() + h(); }\n"}
	coloured := []string{"-fdiagnostics-color=always", "-fdiagnostics-urls=always", "-fsyntax-only", "-xc", "-"}
	build := source.run(t, compiler, coloured...).exits(1).says("\x1b[")
	log := place{stdin: build.stderr}
	for _, packer := range []string{"cat", "gzip", "xz", "bzip2"} {
		log.bash(t, testbed.Program(t, packer)+" | fixup explain -").exits(1).
			says("gcc15-c23-bool", "gcc14-implicit-function", "2 times", "stdin:1: <stdin>:1:13: error: ").
			omits(`\x1b`)
	}
}

func TestExplainPutsASuspicionToTheNamedCompiler(t *testing.T) {
	t.Parallel()
	log := place{stdin: "configure: WARNING: nvcc -ccbin mpicxx compilation failed. Disabling CUDA support.\n"}
	for compiler, want := range map[string]string{
		"": "suspected",
		filepath.Join(testbed.Toolchain(t, "site"), "software", "GCCcore", "13.2.0", "bin", "g++"): "affected",
		testbed.Program(t, "/usr/bin/g++"): "clear",
	} {
		got := explained(log.run(t, "fixup", "explain", "-", "--format=json", "--compiler="+compiler))
		if !slices.Equal(got, []string{"include-fixed-missing " + want}) {
			t.Errorf("with %q: found %q, want it %s", compiler, got, want)
		}
	}
}

func TestExplainWhereTheLogsReleaseRulesOutTheFirstFlags(t *testing.T) {
	t.Parallel()
	const signature = "log.crash = { all = ['strange trouble here'], generic = true }"
	const later = "remedy.later = { kind = 'flags', flags = '-fnew', cost = 'It costs.', proof = 'None.' }\n"
	p := siteWith(t, siteBug("site", "ice", "flags = '-fold', versions = '8'", signature)+later)
	log := p.write(t, "build.log", "gcc version 12.2.0 (x)\na.c:1: error: strange trouble here\n")
	p.run(t, "fixup", "explain", log).exits(1).says("suspected", "-fnew", "fixup run --only site").omits("-fold")
}
