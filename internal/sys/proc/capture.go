// Package proc is the only code in fixup that starts processes.
package proc

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxOutput is how much of each of a process's streams Capture keeps.
const maxOutput = 4 << 20

// Command describes one process.
type Command struct {
	Path string
	Args []string
	Dir  string
	// Env is added to fixup's own environment, and wins over it.
	Env []string
	// Hidden are variables of fixup's own that the process does not inherit.
	Hidden []string
	Stdin  io.Reader
	// Stdout and Stderr, if set, get those streams as they are written, and the Result does not.
	Stdout, Stderr io.Writer
	// Files stay open in the process and its children, as a lock must if they can outlive fixup.
	Files []*os.File
	// Timeout of zero means no limit.
	Timeout time.Duration
	// User, if set, is who the process runs as.
	User *syscall.Credential
	// UserNamespace starts it in a new user namespace, as the same user, but able to mount.
	UserNamespace bool
}

// LookPath finds a program as a shell would.
func LookPath(name string) (string, error) { return exec.LookPath(name) }

// Capture runs a command in the C locale and waits for it. Nothing that it started outlives the call.
// The error is for a process that could not start or a cancelled context; a failure is in the Result.
func Capture(ctx context.Context, command Command) (Result, error) {
	limited, cancel := command.limit(ctx)
	defer cancel()
	var stdout, stderr cappedBuffer
	process := command.prepare(limited)
	command.connect(process, &stdout, &stderr)
	if err := process.Start(); err != nil {
		return Result{}, err
	}
	_ = process.Wait()             // the outcome is in ProcessState
	_ = killGroup(process.Process) // it may have left children behind
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result := Result{Stdout: stdout.kept, Stderr: stderr.kept, ExitCode: process.ProcessState.ExitCode()}
	if status, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal = status.Signal()
		result.TimedOut = limited.Err() != nil
	}
	return result, nil
}

func (c Command) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Timeout > 0 {
		return context.WithTimeout(ctx, c.Timeout)
	}
	return ctx, func() {}
}

// connect gives the process its files, and a group of its own, so that cc1 and as die with the driver.
func (c Command) connect(process *exec.Cmd, stdout, stderr io.Writer) {
	process.Stdout = cmp.Or(c.Stdout, stdout)
	process.Stderr = cmp.Or(c.Stderr, stderr)
	process.ExtraFiles = c.Files
	process.SysProcAttr.Setpgid = true
}

// prepare leaves it to the caller to make the process lead a group, all of which is killed when ctx ends.
func (c Command) prepare(ctx context.Context) *exec.Cmd {
	process := exec.CommandContext(ctx, c.Path, c.Args...)
	process.Dir, process.Stdin = c.Dir, c.Stdin
	inherited := slices.DeleteFunc(process.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(c.Hidden, name)
	})
	process.Env = slices.Concat(inherited, []string{"LC_ALL=C", "LANGUAGE=C"}, c.Env)
	process.SysProcAttr = &syscall.SysProcAttr{Credential: c.User}
	if c.UserNamespace {
		enterUserNamespace(process.SysProcAttr)
	}
	process.Cancel = func() error { return killGroup(process.Process) }
	process.WaitDelay = time.Second
	return process
}

func enterUserNamespace(attributes *syscall.SysProcAttr) {
	attributes.Cloneflags = syscall.CLONE_NEWUSER
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// An overlay does its own work with the rights of the process that mounted it.
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
}

func killGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

type cappedBuffer struct{ kept []byte }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), maxOutput-len(b.kept))]...)
	return len(p), nil
}

// Process is a running command whose output is read as it comes, with no cap.
type Process struct {
	// Stdin is nil if the Command gave the input.
	Stdin  io.WriteCloser
	Stdout io.Reader
	cmd    *exec.Cmd
}

// Start starts a command in the C locale and with no terminal, so that it cannot stop at a prompt.
// It runs until ctx ends, whatever the command's Timeout. The caller must call Finish.
func Start(ctx context.Context, command Command, stderr io.Writer) (*Process, error) {
	cmd := command.prepare(ctx)
	cmd.Stderr = stderr
	cmd.SysProcAttr.Setsid = true
	process := &Process{cmd: cmd}
	var err error
	process.Stdout, err = cmd.StdoutPipe()
	if err == nil && command.Stdin == nil {
		process.Stdin, err = cmd.StdinPipe()
	}
	if err != nil {
		return nil, err
	}
	return process, cmd.Start()
}

// Finish closes the process's input, and returns the rest of its output and its exit status.
func (p *Process) Finish() (rest []byte, status int) {
	if p.Stdin != nil {
		_ = p.Stdin.Close()
	}
	rest, _ = io.ReadAll(p.Stdout) // a broken pipe shows in the status
	_ = p.cmd.Wait()
	return rest, p.cmd.ProcessState.ExitCode()
}
