package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fixup/registry"
)

// logFailure ends each log: a known bug, and a crash that must be looked up in the table of upstream fixes.
const logFailure = "src/table.c:35:3: error: implicit declaration of function ‘open’ " +
	"[-Wimplicit-function-declaration]\n" +
	"src/grid.f90:9:1: internal compiler error: in gfc_trans_create_temp_array, at fortran/trans-array.cc:1509\n"

// benchExplain times a generated log of two sizes, and any real one that FIXUP_BENCH_LOG names, repeated up to 1 GB.
func benchExplain(l lab) error {
	if err := writeSignatures(filepath.Join(l.dir, "signatures")); err != nil {
		return err
	}
	if err := explainWithManyEntries(l); err != nil {
		return err
	}
	type input struct {
		title string
		size  int
		next  func() string
		goal  float64
	}
	inputs := []input{{"1 MB of a noisy build", 1e6, noisyBuild(), 0}, {"1 GB of a noisy build", 1e9, noisyBuild(), 4}}
	if name := os.Getenv("FIXUP_BENCH_LOG"); name != "" {
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		next := func() string { return string(content) }
		inputs = append(inputs, input{"1 GB of " + filepath.Base(name), 1e9, next, 4})
	}
	for _, in := range inputs {
		if err := writeLog(filepath.Join(l.dir, "build.log"), in.size, in.next); err != nil {
			return err
		}
		ways := []struct {
			title, script string
			goal          float64
		}{
			{"from a file", `exec "$@" build.log`, in.goal},
			{"from a pipe", `cat build.log | "$@" -`, 0},
		}
		for _, way := range ways {
			through := func(argv ...string) []string { return append([]string{"sh", "-c", way.script, "sh"}, argv...) }
			fixup := contender{name: "fixup explain", dir: l.dir, status: 1, argv: through(l.fixup, "explain")}
			rg := contender{name: "rg --no-unicode", dir: l.dir, goal: way.goal}
			rg.argv = through("rg", "--no-unicode", "-n", "-f", "signatures")
			onlyRead := contender{name: "wc -l, which only reads it", dir: l.dir, argv: through("wc", "-l")}
			title := "explain: " + in.title + ", " + way.title
			if _, err := (contest{title, 5, []contender{fixup, rg, onlyRead}}).run(); err != nil {
				return err
			}
			peak, err := fixup.peakMegabytes()
			if err != nil {
				return err
			}
			fmt.Printf("  fixup's peak memory: %.0f MB (goal: under 100)\n", peak)
		}
	}
	return nil
}

// explainWithManyEntries adds a layer in which each entry has a crash site of its own, and one in ten a generic line.
func explainWithManyEntries(l lab) error {
	const entries, goal = 5000, 100 * time.Millisecond
	var layer strings.Builder
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("vect gfc tsubst expand fold gimplify simplify lower build get expr stmt decl type loop")
	word := func() string { return words[random.IntN(len(words))] }
	for i := range entries {
		fmt.Fprintf(&layer, "[bug.site-%d]\nsummary = 'A crash.'\nkind = 'ice'\n"+
			"evidence = 'read'\naffects = { gcc = '14' }\n", i)
		fmt.Fprintf(&layer, "log.site.all = ['in %s_%s_%s, at %s-%s\\.cc:%d\\b']\n",
			word(), word(), word(), word(), word(), i)
		if i%10 == 0 {
			layer.WriteString("log.any = { all = ['internal compiler error: in '], generic = true }\n")
		}
	}
	if err := os.WriteFile(filepath.Join(l.dir, "many.toml"), []byte(layer.String()), 0o644); err != nil {
		return err
	}
	if err := writeLog(filepath.Join(l.dir, "build.log"), 1e6, noisyBuild()); err != nil {
		return err
	}
	fixup := contender{name: "fixup explain", dir: l.dir, status: 1}
	fixup.argv = []string{l.fixup, "explain", "--registry", "many.toml", "build.log"}
	times, err := contest{"explain: 1 MB, with 5,000 entries", 9, []contender{fixup}}.run()
	if err != nil {
		return err
	}
	output, _ := fixup.command(fixup.argv...).Output() // its status is 1, as was just checked
	fmt.Printf("  goal %v met: %t; suspected: %d\n", goal, times[0] <= goal, strings.Count(string(output), "suspected"))
	return nil
}

// writeSignatures gives rg only each signature's first pattern, which is the least that it could search for.
func writeSignatures(path string) error {
	known, err := registry.Load()
	if err != nil {
		return err
	}
	anyQuote := strings.NewReplacer("[^']", "[^']", "'", ".{1,3}", `"`, ".{1,3}")
	var patterns strings.Builder
	for _, entry := range known.Entries {
		for _, signature := range entry.Signatures {
			patterns.WriteString(anyQuote.Replace(signature.All[0]) + "\n")
		}
	}
	return os.WriteFile(path, []byte(patterns.String()), 0o644)
}

func writeLog(path string, size int, next func() string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<20)
	for size > 0 {
		written, err := out.WriteString(next())
		if err != nil {
			return err
		}
		size -= written
	}
	_, _ = out.WriteString(logFailure) // Flush reports it
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

// noisyBuild returns one compile after another: a long command, and warnings
// of which some are a signature's but for their severity.
func noisyBuild() func() string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	word := func() string {
		return pick("mesh", "solver", "tensor", "kernel", "field", "io", "grid", "sparse", "fft", "comm") +
			pick("", "_ops", "_impl", "3d", "_base")
	}
	return func() string {
		var text strings.Builder
		file := fmt.Sprintf("/scratch/build/%s/src/%s/%s%d.cpp", word(), word(), word(), random.IntN(900))
		fmt.Fprintf(&text, "[%3d%%] Building CXX object %s.o\n/apps/software/GCCcore/13.2.0/bin/g++",
			random.IntN(100), file)
		for range 5 + random.IntN(25) {
			fmt.Fprintf(&text, " -DUSE_%s=1 -I/apps/software/%s/%d.%d-GCCcore-13.2.0/include",
				strings.ToUpper(word()), word(), random.IntN(9), random.IntN(20))
		}
		fmt.Fprintf(&text, " -O2 -ftree-vectorize -march=native -Wall -Werror=implicit-function-declaration "+
			"-Werror=format -std=gnu++17 -o %s.o -c %[1]s\n", file)
		for range random.IntN(6) {
			line := random.IntN(3000)
			fmt.Fprintf(&text, "%s: In member function ‘void %s::%s(std::vector<double>&, std::size_t) const’:\n",
				file, word(), word())
			fmt.Fprintf(&text, "%s:%d:%d: warning: %s\n", file, line, random.IntN(80), strings.ReplaceAll(pick(
				"unused variable ‘@’ [-Wunused-variable]",
				"unused parameter ‘@’ [-Wunused-parameter]",
				"comparison of integer expressions of different signedness: "+
					"‘int’ and ‘std::size_t’ {aka ‘long unsigned int’} [-Wsign-compare]",
				"‘@’ may be used uninitialized [-Wmaybe-uninitialized]",
				"‘template<class _Arg, class _Result> struct std::unary_function’ "+
					"is deprecated [-Wdeprecated-declarations]",
				"implicit declaration of function ‘@’ [-Wimplicit-function-declaration]",
				"passing argument 1 of ‘@’ from incompatible pointer type [-Wincompatible-pointer-types]",
			), "@", word()))
			fmt.Fprintf(&text, "%5d |   for (int i = 0; i < %s.size(); ++i) %s(i);\n", line, word(), word())
			text.WriteString("      |                   ~~^~~~~~~~~\n")
		}
		return text.String()
	}
}
