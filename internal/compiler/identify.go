package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/sys/cache"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/version"
)

// DefaultTimeout is how long one call of a compiler may take.
const DefaultTimeout = 20 * time.Second

// ErrUnknown marks a working program that is not a compiler that fixup knows.
var ErrUnknown = errors.New("is not a compiler that fixup knows (GCC, Clang, nvcc, NVHPC or oneAPI)")

// Unknown is ErrUnknown for one program.
func Unknown(program string) error {
	return hint.With(fmt.Errorf("%s %w", program, ErrUnknown), "name a compiler, as in: fixup check /path/to/gcc")
}

// Broken is the error for a compiler that fails at something that any working one does.
func Broken(call string, result proc.Result) error {
	message := fmt.Sprintf("the compiler does not work: '%s' %s", call, result.Ending())
	if line := result.ErrorLine(); line != "" {
		message += "\n" + line
	}
	if result.TimedOut {
		return hint.With(errors.New(message), "if it is only slow, raise --timeout")
	}
	return hint.With(errors.New(message), "run that command to see why, or name another compiler")
}

// Finder identifies compilers. Its zero value works, without a cache.
type Finder struct {
	Cache *cache.Cache
	// Timeout of zero means DefaultTimeout.
	Timeout time.Duration
	// Env are NAME=value settings that outrank fixup's own environment, such as those of a module.
	Env []string
}

func (f Finder) getenv(name string) string {
	for _, setting := range slices.Backward(f.Env) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Within returns a finder that identifies programs in a compiler's environment.
func (f Finder) Within(cc *Compiler) Finder {
	f.Env = cc.Env
	return f
}

// Identify says what compiler a command such as {"ccache", "gcc", "-m32"} really runs.
// It goes by what the program says, not by its name.
func (f Finder) Identify(ctx context.Context, command ...string) (*Compiler, error) {
	command, err := f.Unwrap(ctx, command)
	if err != nil {
		return nil, err
	}
	slot := cache.For[*Compiler](f.Cache, slices.Concat(command, f.Env)...)
	if cc, ok := slot.Get(); ok {
		return cc, nil
	}

	program := command[0]
	cc := &Compiler{
		Path:    program,
		Inner:   program,
		Args:    command[1:],
		Env:     f.Env,
		Owner:   ownerOf(program),
		Wrapped: isScript(program),
	}
	if err := f.describe(ctx, cc); err != nil {
		return nil, err
	}
	cc.Files = append(cc.Files, cc.Path)
	for _, driver := range cc.Drivers {
		cc.Files = append(cc.Files, driver)
	}
	if cc.Cacheable() {
		slot.Put(cc, cc.Files)
	}
	return cc, nil
}

// NVCCWith returns the nvcc on PATH with host as its host compiler, or nil if there is none that works.
func (f Finder) NVCCWith(ctx context.Context, host *Compiler) *Compiler {
	nvcc, _ := f.Identify(ctx, "nvcc", "-ccbin", host.Driver(registry.CXX)[0])
	return nvcc
}

// ask runs a query that any working compiler answers. A hang or a crash is an error; an exit status is not.
func (f Finder) ask(ctx context.Context, command ...string) (proc.Result, error) {
	result, err := proc.Capture(ctx, proc.Command{
		Path:    command[0],
		Args:    command[1:],
		Dir:     "/",
		Env:     append([]string{"CCACHE_DISABLE=1"}, f.Env...),
		Timeout: cmp.Or(f.Timeout, DefaultTimeout),
		User:    ownerOf(command[0]),
	})
	switch {
	case err != nil:
		return result, fmt.Errorf("cannot run the compiler: %w", err)
	case result.ExitCode < 0:
		return result, Broken(shell.Join(command...), result)
	}
	return result, nil
}

// Ask returns what the compiler prints for a query such as -dumpspecs. Any failure means that it is [Broken].
func (c *Compiler) Ask(ctx context.Context, query ...string) ([]byte, error) {
	command := append([]string{c.Path}, query...)
	answer, err := Finder{Env: c.Env}.ask(ctx, command...)
	if err == nil && !answer.OK() {
		err = Broken(shell.Join(command...), answer)
	}
	return answer.Stdout, err
}

// describe fills in a compiler that has only its Path and Args.
func (f Finder) describe(ctx context.Context, cc *Compiler) error {
	answer, err := f.ask(ctx, cc.Path, "--version")
	if err != nil {
		return err
	}
	banner := strings.TrimSpace(answer.Output())
	says := func(patterns ...string) bool { return MatchAny(patterns, banner) }
	switch {
	case says("*Cuda compilation tools*"):
		return f.describeNVCC(ctx, cc, banner)
	case says("*NVIDIA Compilers and Tools*", "*PGI Compilers and Tools*", "nv*target on *"):
		return describeNVHPC(cc, banner)
	case says("*Free Software Foundation*", "*clang version*", "*oneAPI*"):
		return f.describeGNULike(ctx, cc)
	case !answer.OK():
		return Broken(shell.Join(cc.Path, "--version"), answer)
	}
	return Unknown(cc.Path)
}

func nvhpcArch(platform string) registry.Arch {
	switch platform {
	case "x86-64":
		return "x86_64"
	case "linuxarm64", "aarch64":
		return "aarch64"
	case "Linuxpower":
		return "ppc64le"
	}
	return ""
}

// describeNVHPC reads a banner such as "nvc 26.3-0 64-bit target on x86-64 Linux -tp znver3".
func describeNVHPC(cc *Compiler, banner string) error {
	_, platform, _ := strings.Cut(banner, "target on ")
	platform, _, _ = strings.Cut(platform, " ")
	cc.Family = registry.NVHPC
	cc.Version = version.Find(banner)
	cc.Arch = nvhpcArch(platform)
	if cc.Version == nil || cc.Arch == "" {
		return Unknown(cc.Path)
	}
	cc.Drivers = siblings(cc.Path, cc.Family)
	cc.Implied = cc.Args
	cc.ToolDir = filepath.Dir(dirs.Real(cc.Path))
	cc.Prefix = filepath.Dir(cc.ToolDir)
	cc.Files = dirs.In(cc.ToolDir, ".", "localrc", "siterc")
	return nil
}

// describeNVCC finds nvcc's folder and host compiler in the steps that it would take to preprocess nothing.
func (f Finder) describeNVCC(ctx context.Context, cc *Compiler, banner string) error {
	query := slices.Concat([]string{cc.Path}, cc.Args, []string{"--dryrun", "-E", "-x", "cu", os.DevNull})
	plan, err := f.ask(ctx, query...)
	if err != nil {
		return err
	}
	toolDir, hostProgram := readDryRun(plan.Output())
	_, release, _ := strings.Cut(banner, ", V")
	cc.Version = version.Find(release)
	if hostProgram == "" || cc.Version == nil {
		return Broken(shell.Join(query...), plan)
	}
	host, err := f.Identify(ctx, hostProgram)
	if err != nil {
		return fmt.Errorf("the host compiler of %s: %w", cc.Path, err)
	}

	cc.Family = registry.NVCC
	cc.Drivers = map[registry.Language]string{registry.CUDA: cc.Path}
	cc.ToolDir = dirs.Real(toolDir)
	cc.Prefix = filepath.Dir(cc.ToolDir)
	cc.Host = host
	cc.Triple = host.Triple
	cc.Arch = host.Arch
	cc.Includes = host.Includes
	cc.AbsentIncludes = host.AbsentIncludes
	own := dirs.In(cc.ToolDir, ".", "nvcc.profile", "cudafe++", "ptxas", "../nvvm/bin/cicc")
	cc.Files = slices.Concat(host.Files, own)
	return nil
}

func readDryRun(output string) (toolDir, host string) {
	for line := range strings.Lines(output) {
		step := strings.TrimPrefix(strings.TrimSpace(line), "#$ ")
		if here, ok := strings.CutPrefix(step, "_HERE_="); ok {
			toolDir = here
			continue
		}
		words, _ := shell.Split(step) // not every line is a command
		if host == "" && slices.Contains(words, "-E") {
			host = words[0]
		}
	}
	return toolDir, host
}
