// Package standin runs a process in this one's place: it gets this process's open files, process group and signals,
// and this process can end as it did.
package standin

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Child is a process to run, in this process's environment.
type Child struct {
	// Argv starts with the program's path.
	Argv []string
	// Stdin, if set, replaces this process's standard input.
	Stdin *os.File
}

// Exec replaces this process by the child. It returns only if that fails.
func (c Child) Exec() error {
	return c.cannotRun(syscall.Exec(c.Argv[0], c.Argv, os.Environ()))
}

// Run starts the child and waits for it.
func (c Child) Run() (syscall.WaitStatus, error) {
	pid, err := c.start(os.Stdout, os.Stderr)
	if err != nil {
		return 0, err
	}
	defer relayTo(pid)()
	return wait(pid)
}

func (c Child) cannotRun(err error) error { return fmt.Errorf("cannot run %s: %w", c.Argv[0], err) }

func (c Child) start(stdout, stderr *os.File) (int, error) {
	stdin := c.Stdin
	if stdin == nil {
		stdin = os.Stdin
	}
	pid, err := syscall.ForkExec(c.Argv[0], c.Argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{stdin.Fd(), stdout.Fd(), stderr.Fd()},
		// Even a signal that cannot be relayed ends the child.
		Sys: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	})
	if err != nil {
		return 0, c.cannotRun(err)
	}
	return pid, nil
}

func wait(pid int) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
}

// relayTo passes signals on to a child until stop is called.
func relayTo(pid int) (stop func()) {
	ended := make(chan struct{})
	go relay(pid, ended)
	return func() { close(ended) }
}

func relay(pid int, ended <-chan struct{}) {
	received := make(chan os.Signal, 8)
	defer signal.Stop(received)
	relayed := []os.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}
	for _, one := range relayed {
		if !signal.Ignored(one) {
			signal.Notify(received, one)
		}
	}
	for {
		select {
		case <-ended:
			return
		case one := <-received:
			if !fromKeyboard(one) {
				_ = syscall.Kill(pid, one.(syscall.Signal)) // it may have just ended
			}
		}
	}
}

// fromKeyboard reports whether the terminal has sent the signal to the child too.
// A second ^C would cut make's clean-up short.
func fromKeyboard(received os.Signal) bool {
	if received != syscall.SIGINT && received != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(foreground) == syscall.Getpgrp()
}

// EndAs returns a child's exit status, or ends this process by the signal that ended the child.
func EndAs(status syscall.WaitStatus) int {
	if !status.Signaled() {
		return status.ExitStatus()
	}
	// Go's own handler would print a trace, and the core worth having is the child's.
	restoreDefault(status.Signal())
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	_ = syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), status.Signal())
	return 128 + int(status.Signal())
}

// restoreDefault goes to the kernel, since signal.Reset leaves Go's handler in place.
func restoreDefault(number syscall.Signal) {
	const signalSetSize = 8
	var action [4]uint64
	_, _, _ = syscall.RawSyscall6(
		syscall.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&action)), 0, signalSetSize, 0, 0)
}
