package standin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxHeld is how much of a stream is kept back. Past it, the output flows on.
const maxHeld = 64 << 20

// Held is a child that has ended, and whose output has been kept back.
type Held struct {
	Status  syscall.WaitStatus
	streams []*stream
}

// stream is output that is meant for one of this process's own streams.
type stream struct {
	from, to *os.File
	text     []byte
	spilled  bool
}

// collect reads until the child, and all that it started, have closed the stream.
func (s *stream) collect() {
	defer s.from.Close()
	_, _ = io.Copy(s, s.from) // an error is how a pseudo-terminal ends
}

func (s *stream) Write(text []byte) (int, error) {
	s.text = append(s.text, text...)
	if s.spilled || len(s.text) > maxHeld {
		s.spilled = true
		return len(text), s.show()
	}
	return len(text), nil
}

func (s *stream) show() error {
	for len(s.text) > 0 {
		written, err := s.to.Write(s.text)
		s.text = s.text[written:]
		if errors.Is(err, syscall.EAGAIN) {
			// Another process has made the stream non-blocking.
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s.to.Fd()), Events: unix.POLLOUT}}, -1) // the next write tells
		} else if err != nil {
			return fmt.Errorf("cannot write the compiler's output: %w", err)
		}
	}
	return nil
}

// Hold runs the child and keeps its output back. A stream that would have been a terminal still is one.
func (c Child) Hold() (*Held, error) {
	held := &Held{streams: []*stream{{to: os.Stdout}, {to: os.Stderr}}}
	if sameFile(os.Stdout, os.Stderr) {
		held.streams = held.streams[1:] // one channel keeps the order of the two
	}
	var inputs []*os.File
	for _, s := range held.streams {
		output, input, err := channelLike(s.to)
		if err != nil {
			return nil, fmt.Errorf("cannot keep the output of %s: %w", c.Argv[0], err)
		}
		s.from = output
		inputs = append(inputs, input)
	}
	pid, err := c.start(inputs[0], inputs[len(inputs)-1])
	for _, input := range inputs {
		input.Close()
	}
	if err != nil {
		return nil, err
	}
	defer relayTo(pid)()
	// This goroutine takes one stream itself, since a short compile would feel the wait for another thread.
	var others sync.WaitGroup
	for _, s := range held.streams[1:] {
		others.Go(s.collect)
	}
	held.streams[0].collect()
	others.Wait()
	held.Status, err = wait(pid)
	return held, err
}

// Spilled reports whether the output was too large to hold, and has been shown.
func (h *Held) Spilled() bool {
	return slices.ContainsFunc(h.streams, func(s *stream) bool { return s.spilled })
}

// Output is all that the child printed.
func (h *Held) Output() []byte {
	var text []byte
	for _, s := range h.streams {
		text = append(text, s.text...)
		text = append(text, '\n')
	}
	return text
}

// Show writes the output where it would have gone.
func (h *Held) Show() error {
	for _, s := range h.streams {
		if err := s.show(); err != nil {
			return err
		}
	}
	return nil
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// channelLike returns the two ends of a pipe or, to stand for a terminal, of a pseudo-terminal.
func channelLike(file *os.File) (output, input *os.File, err error) {
	ends, err := terminalLike(int(file.Fd()))
	if err != nil {
		// Unlike os.Pipe, this does not start Go's poller, which a short compile would feel.
		err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	}
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "output"), os.NewFile(uintptr(ends[1]), "input"), nil
}

// terminalLike opens a pseudo-terminal of the size of the terminal fd. It fails if fd is not one.
func terminalLike(fd int) (ends [2]int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	size, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
	if err != nil {
		return ends, err
	}
	master, err := unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		return ends, err
	}
	_ = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0) // if it stays locked, the next call fails
	peer, _, failure := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if failure != 0 {
		return ends, errors.Join(failure, unix.Close(master))
	}
	// The rest is only for looks.
	if modes, err := unix.IoctlGetTermios(int(peer), unix.TCGETS); err == nil {
		modes.Oflag &^= unix.OPOST // the real terminal adds its own carriage returns
		_ = unix.IoctlSetTermios(int(peer), unix.TCSETS, modes)
	}
	_ = unix.IoctlSetWinsize(int(peer), unix.TIOCSWINSZ, size)
	return [2]int{master, int(peer)}, nil
}
