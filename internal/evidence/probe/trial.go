package probe

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

type source struct {
	name    string
	content []byte
}

// trial is one build, and perhaps one run, in a folder of its own.
type trial struct {
	compiler *compiler.Compiler
	mode     registry.Mode
	flags    []string
	sources  []source
	library  *source

	// call and last are the last step's command and result; output is every step's.
	call     string
	last     proc.Result
	output   string
	headers  []string
	executed bool
	// refusal is why the system would not start the built program.
	refusal error
}

func newTrial(cc *compiler.Compiler, job Job) (*trial, error) {
	t := &trial{compiler: cc, mode: job.Probe.Mode, flags: job.Flags}
	// Under LTO a compile generates no code, and a link sees through the probe's disguises.
	if usesLTO(slices.Concat(cc.Implied, job.Flags)) && !usesLTO(job.Probe.Flags) && cc.Family != registry.NVCC {
		t.flags = append(slices.Clone(job.Flags), "-fno-lto")
		if cc.Family == registry.GCC {
			t.flags = append(t.flags, "-ffat-lto-objects") // in case a specs file or a script has the last word
		}
	}
	for _, file := range job.Probe.Sources() {
		content, err := file.Read()
		if err != nil {
			return nil, fmt.Errorf("reading a probe: %w", err)
		}
		read := source{path.Base(file.Path), content}
		if file == job.Probe.Library {
			t.library = &read
		} else {
			t.sources = append(t.sources, read)
		}
	}
	return t, nil
}

func usesLTO(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-flto") })
}

func controlTrial(cc *compiler.Compiler) *trial {
	simplest := source{"simplest.c", []byte("int answer(void) { return 1; }\n")}
	return &trial{compiler: cc, mode: registry.Compile, sources: []source{simplest}}
}

func (t *trial) all() []source {
	if t.library == nil {
		return t.sources
	}
	return append(slices.Clone(t.sources), *t.library)
}

func (t *trial) key() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%s %q %t", t.mode, t.flags, t.library != nil)
	for _, source := range t.all() {
		fmt.Fprintf(&key, " %s %q", path.Ext(source.name), source.content)
	}
	return key.String()
}

// weight guesses the relative cost, which comes mostly from big headers.
func (t *trial) weight() int {
	main := t.sources[0]
	weight := len(t.all())
	weight += 8 * bytes.Count(main.content, []byte("intrin.h"))
	weight += 8 * bytes.Count(main.content, []byte("immintrin.h"))
	if t.mode != registry.Compile {
		weight++
	}
	switch registry.LanguageOf(main.name) {
	case registry.CUDA:
		weight += 20
	case registry.CXX:
		weight += 2 + 5*bytes.Count(main.content, []byte("#include"))
	default:
	}
	return weight
}

const program = "./probe"

func (t *trial) steps() [][]string {
	if t.mode == registry.Compile {
		return [][]string{t.build(t.sources, t.flags, "-c")}
	}
	steps := [][]string{t.build(t.sources, t.flags, "-o", program, "-lm")}
	if t.library != nil {
		const library = "./libprobe.so"
		steps = [][]string{
			t.build([]source{*t.library}, t.flags, "-shared", "-fPIC", "-o", library, "-lm"),
			t.build(t.sources, nil, library, "-o", program, "-lm"),
		}
	}
	if t.mode == registry.Run {
		steps = append(steps, []string{program})
	}
	return steps
}

func (t *trial) build(sources []source, flags []string, rest ...string) []string {
	language := registry.LanguageOf(sources[0].name)
	_, ownDriver := t.compiler.Drivers[language]
	inputs := lists.Map(sources, func(one source) string { return one.name })
	switch {
	case ownDriver:
	case language == registry.C:
		inputs = slices.Concat([]string{"-x", "c"}, inputs, []string{"-x", "none"})
	case t.mode == registry.Compile:
	case language == registry.CXX:
		rest = append(rest, "-lstdc++")
	case language == registry.Fortran:
		rest = append(rest, "-lgfortran")
	}
	return slices.Concat(t.compiler.Driver(language), flags, inputs, rest)
}

// listHeaders makes the compiler name each header as it opens it, which works even if it then crashes.
func (t *trial) listHeaders() []string {
	switch {
	case t.compiler.Family == registry.NVCC:
		return []string{"-Xcompiler", "-H"}
	case t.compiler.Family == registry.NVHPC || registry.LanguageOf(t.sources[0].name) == registry.Fortran:
		return nil
	}
	return []string{"-H"}
}

func (t *trial) perform(ctx context.Context, runner *Runner) error {
	dir, err := proc.Scratch("", t.compiler.Owner)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, source := range t.all() {
		if err := proc.Place(dir, source.name, source.content, t.compiler.Owner); err != nil {
			return err
		}
	}
	for _, step := range t.steps() {
		t.call = shell.Join(step...)
		t.executed = step[0] == program
		if !t.executed {
			step = append(step, t.listHeaders()...)
		}
		t.last, err = runner.capture(ctx, t.compiler, dir, step)
		switch {
		case err != nil && t.executed && ctx.Err() == nil:
			t.refusal = err
			return nil
		case err != nil:
			return fmt.Errorf("cannot run the compiler: %w", err)
		}
		t.last.Stderr = t.takeHeaders(t.last.Stderr, dir)
		t.output += t.last.Output()
		if !t.last.OK() {
			break
		}
	}
	return nil
}

// takeHeaders moves what -H printed out of the diagnostics.
func (t *trial) takeHeaders(stderr []byte, dir string) []byte {
	var rest []byte
	inGuardAdvice := false
	for line := range bytes.Lines(stderr) {
		text := strings.TrimSuffix(string(line), "\n")
		header, listed := strings.CutPrefix(strings.TrimLeft(text, "."), " ")
		switch {
		case listed && text[0] == '.':
			t.headers = append(t.headers, header)
		case strings.HasPrefix(text, "Multiple include guards"):
			inGuardAdvice = true
		case !inGuardAdvice || !slices.Contains(t.headers, text):
			rest = append(rest, bytes.ReplaceAll(line, []byte(dir+string(filepath.Separator)), nil)...)
		}
	}
	return rest
}
