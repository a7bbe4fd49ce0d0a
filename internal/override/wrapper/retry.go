package wrapper

import (
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"fixup/internal/evidence/logscan"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc/standin"
	"fixup/registry"
)

// maxStdin bounds a source on standard input, which is kept in memory for a second attempt.
const maxStdin = 1 << 30

// attempts are the tries at one job.
type attempts struct {
	wrapper *wrapper
	job
	// stdin is a copy of standard input, if the job reads that.
	stdin *os.File
}

// runAndRetry tries a job again if it fails with a known bug. It shows only the attempt that counts.
func (w *wrapper) runAndRetry(j job) (syscall.WaitStatus, error) {
	a := &attempts{wrapper: w, job: j}
	if j.readsStdin() {
		if err := a.keepStdin(); err != nil {
			return 0, fmt.Errorf("reading the source from standard input: %w", err)
		}
	}
	attempt, err := a.try(nil)
	if err != nil {
		return 0, err
	}
	shown := failuresIn(attempt, j.watched)
	if len(shown) == 0 && failed(attempt) && !j.linksOnly() && !j.readsPipe() {
		shown = defaultsAmong(j.watched)
	}
	switch parts := j.split(); {
	case len(shown) == 0:
	case j.linksOnly():
		a.record(shown[0], AtLink)
	case j.readsPipe():
		a.record(shown[0], Uncured)
	case parts != nil && a.stdin == nil:
		return w.runEach(parts)
	default:
		if attempt, err = a.retry(attempt); err != nil {
			return 0, err
		}
	}
	return attempt.Status, attempt.Show()
}

// retry tries the override of each failure that shows, and returns the attempt that got furthest.
// An override that gets past its failure is kept, since another failure may lie behind it.
func (a *attempts) retry(best *standin.Held) (*standin.Held, error) {
	var kept []Rule
	untried := slices.Clone(a.watched)
	for shown := failuresIn(best, untried); len(shown) > 0; shown = failuresIn(best, untried) {
		rule := shown[0]
		at := slices.IndexFunc(untried, func(other Rule) bool { return other.ID == rule.ID })
		untried = slices.Delete(untried, at, at+1)
		if !a.isNew(rule, kept) {
			continue
		}
		a.removeOutput()
		next, err := a.try(append(kept, rule))
		if err != nil {
			return nil, err
		}
		if len(failuresIn(next, []Rule{rule})) == 0 {
			best = next
			kept = append(kept, rule)
		}
	}
	// A changed default has more messages than any entry lists.
	for _, rule := range defaultsAmong(untried) {
		if !failed(best) || !a.isNew(rule, kept) {
			continue
		}
		next, err := a.try(append(kept, rule))
		if err != nil {
			return nil, err
		}
		if next.Status == 0 {
			best = next
			kept = append(kept, rule)
		}
	}
	if best.Status == 0 {
		for _, rule := range kept {
			a.record(rule, Cured)
		}
	} else if left := failuresIn(best, a.watched); len(left) > 0 {
		a.record(left[0], Uncured)
	}
	return best, nil
}

// isNew reports whether a rule would change a line that has the kept ones.
func (a *attempts) isNew(rule Rule, kept []Rule) bool {
	return rule.changes(applyAll(a.Line, slices.Concat(a.standing, kept)))
}

func defaultsAmong(rules []Rule) []Rule {
	return lists.Filter(rules, func(rule Rule) bool { return rule.Default })
}

func (a *attempts) record(rule Rule, outcome Outcome) {
	a.wrapper.session.record(a.subject(), rule.event(outcome))
}

func (a *attempts) try(more []Rule) (*standin.Held, error) {
	child, err := a.wrapper.child(a.job, more)
	if err != nil {
		return nil, err
	}
	if a.stdin != nil {
		if _, err := a.stdin.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		child.Stdin = a.stdin
	}
	return child.Hold()
}

func (a *attempts) keepStdin() error {
	fd, err := unix.MemfdCreate("source", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	a.stdin = os.NewFile(uintptr(fd), "source")
	size, err := io.Copy(a.stdin, io.LimitReader(os.Stdin, maxStdin+1))
	if size > maxStdin {
		return fmt.Errorf("it is past the limit of %d MiB; put it in a file", maxStdin>>20)
	}
	return err
}

// removeOutput drops what a crashed compiler may have half written.
// The output of a compiler proper is the driver's temporary file, which must stay.
func (a *attempts) removeOutput() {
	info, err := os.Lstat(a.Output)
	if err == nil && info.Mode().IsRegular() && a.Output != "-" && a.wrapper.Hook == nil {
		_ = os.Remove(a.Output) // the compiler reports a file that it cannot replace
	}
}

// failuresIn returns the rules whose failure an attempt ended in.
func failuresIn(attempt *standin.Held, rules []Rule) []Rule {
	if !failed(attempt) {
		return nil
	}
	var entries []*registry.Entry
	for _, rule := range rules {
		entries = append(entries, &registry.Entry{ID: rule.ID, Signatures: rule.Signatures})
	}
	// A generic signature counts here: the compiler is already known to have the bug.
	matched := map[registry.ID]bool{}
	for _, match := range logscan.New(entries).Bytes(attempt.Output()).Matches {
		matched[match.Entry.ID] = true
	}
	return lists.Filter(rules, func(rule Rule) bool { return matched[rule.ID] })
}

// failed reports whether an attempt ended in a way that another may mend.
func failed(attempt *standin.Held) bool {
	return attempt.Status != 0 && !attempt.Spilled() && !interrupted(attempt.Status)
}

// interrupted reports whether a signal from outside ended the compiler, and not a crash of its own.
func interrupted(status syscall.WaitStatus) bool {
	crashes := []syscall.Signal{unix.SIGSEGV, unix.SIGABRT, unix.SIGILL, unix.SIGBUS, unix.SIGFPE, unix.SIGTRAP}
	return status.Signaled() && !slices.Contains(crashes, status.Signal())
}
