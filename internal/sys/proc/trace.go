package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"fixup/internal/sys/hint"
)

// Exec is a program that a traced command has just started. A script shows as its interpreter.
type Exec struct {
	Args []string
	Dir  string
	Env  []string
}

// Watcher is told of a program before it runs. To claim the program it returns a function, which is called when
// the process has ended but before its parent learns that. A claimed process's own programs are not shown.
// Calls come one at a time.
type Watcher func(Exec) (ended func(succeeded bool))

// Trace is [Capture] in the user's locale, showing watch, if any, every program that the command starts,
// at any depth and by any path. Those programs run as usual, but a debugger cannot attach to them.
func Trace(ctx context.Context, command Command, watch Watcher) (Result, error) {
	// The kernel takes a tracer's requests only from the thread that started the command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	limited, cancel := command.limit(ctx)
	defer cancel()
	var stdout, stderr cappedBuffer
	command.Env = append([]string{"LC_ALL=" + os.Getenv("LC_ALL"), "LANGUAGE=" + os.Getenv("LANGUAGE")}, command.Env...)
	process := command.prepare(limited)
	command.connect(process, &stdout, &stderr)
	process.SysProcAttr.Ptrace = true
	if err := process.Start(); errors.Is(err, syscall.EPERM) {
		return Result{}, hint.With(fmt.Errorf("cannot follow the programs that %s starts: %w", command.Path, err),
			"this needs ptrace, which a container's rules or kernel.yama.ptrace_scope above 1 can forbid")
	} else if err != nil {
		return Result{}, err
	}

	tracer := tracer{root: process.Process.Pid, watch: watch, alive: map[int]bool{}, claimed: map[int]func(bool){}}
	status := tracer.follow()
	_ = process.Wait() // the tracer has its status; this finishes copying its output
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result := Result{Stdout: stdout.kept, Stderr: stderr.kept, ExitCode: status.ExitStatus()}
	if status.Signaled() {
		result.Signal = status.Signal()
		result.TimedOut = limited.Err() != nil
	}
	return result, nil
}

const traceOptions = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE |
	unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL

// ownTracees chooses the threads and processes that this thread traces, and no other goroutine's children.
const ownTracees = unix.WALL | unix.WNOTHREAD

// A tracer ignores the errors of its requests: a tracee can be killed at any time, and its end is then the next event.
type tracer struct {
	root  int
	watch Watcher
	// alive has each thread that has been seen and has not ended.
	alive   map[int]bool
	claimed map[int]func(succeeded bool)
}

// follow handles events until no tracee is left, and returns how the root ended.
func (t *tracer) follow() (rootStatus unix.WaitStatus) {
	rootEnded := false
	for {
		event, err := peek()
		if err != nil {
			return rootStatus
		}
		pid := int(event.pid)
		if ended := t.claimed[pid]; ended != nil && event.code != childTrapped {
			delete(t.claimed, pid)
			ended(event.code == childExited && event.status == 0)
		}

		var status unix.WaitStatus
		// A stop is withdrawn if another thread ends the process meanwhile. To wait for this one then would
		// never end, since its end is held back until those of the other threads have been taken.
		if taken, err := unix.Wait4(pid, &status, ownTracees|unix.WNOHANG, nil); err != nil || taken == 0 {
			continue
		}
		if ended := t.claimed[pid]; ended != nil && !status.Stopped() {
			delete(t.claimed, pid)
			ended(false) // it was killed in its stop
		}
		switch {
		case status.Stopped() && rootEnded:
			_ = unix.Kill(pid, unix.SIGKILL)
		case status.Stopped():
			_ = unix.PtraceCont(pid, int(t.stopped(pid, status)))
		case pid == t.root:
			rootStatus = status
			rootEnded = true
			t.killLeftovers()
		default:
			delete(t.alive, pid)
		}
	}
}

func (t *tracer) killLeftovers() {
	delete(t.alive, t.root)
	for pid := range t.alive {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

// stopped handles a stop, and returns the signal that the tracee is to get.
func (t *tracer) stopped(pid int, status unix.WaitStatus) syscall.Signal {
	isFirst := !t.alive[pid]
	t.alive[pid] = true
	switch {
	case isFirst && pid == t.root:
		_ = unix.PtraceSetOptions(pid, traceOptions)
		t.show(pid)
	case status.TrapCause() == unix.PTRACE_EVENT_EXEC:
		// A thread that starts a program takes its process's id, and its own id ends unreported.
		if former, err := unix.PtraceGetEventMsg(pid); err == nil && int(former) != pid {
			delete(t.alive, int(former))
		}
		t.show(pid)
	case !isFirst && status.TrapCause() <= 0:
		return status.StopSignal()
	}
	return 0
}

func (t *tracer) show(pid int) {
	if t.watch == nil {
		return
	}
	for ancestor := pid; len(t.claimed) > 0 && t.alive[ancestor]; ancestor = parentOf(ancestor) {
		if t.claimed[ancestor] != nil {
			return
		}
	}
	dir, _ := os.Readlink(procFile(pid, "cwd"))
	started := Exec{Args: readList(pid, "cmdline"), Dir: dir, Env: readList(pid, "environ")}
	if len(started.Args) == 0 {
		return
	}
	if ended := t.watch(started); ended != nil {
		t.claimed[pid] = ended
	}
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func readList(pid int, name string) []string {
	content, _ := os.ReadFile(procFile(pid, name))
	if len(content) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

// parentOf returns 0 for a process that has gone.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(procFile(pid, "stat"))
	_, afterName, _ := strings.CutLast(string(stat), ")")
	var state string
	_, _ = fmt.Sscan(afterName, &state, &parent)
	return parent
}

// childEvent is the start of the kernel's siginfo_t for a child, whose fields package unix does not name.
type childEvent struct {
	_, _, code, _ int32
	pid, _        int32
	status        int32
}

// The values of childEvent.code: CLD_EXITED and CLD_TRAPPED.
const (
	childExited  = 1
	childTrapped = 4
)

// peek waits for the next event and leaves it pending, so that the parent of a process that has ended still waits.
func peek() (childEvent, error) {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOWAIT|ownTracees, nil)
		if !errors.Is(err, unix.EINTR) {
			return *(*childEvent)(unsafe.Pointer(&info)), err
		}
	}
}
