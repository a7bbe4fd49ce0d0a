package standin

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func script(text string) Child { return Child{Argv: []string{"/bin/sh", "-c", text}} }

func TestRunTellsAStatusFromASignal(t *testing.T) {
	if status, err := script("exit 7").Run(); err != nil || EndAs(status) != 7 {
		t.Errorf("%v, %v", status, err)
	}
	if status, err := script("kill -KILL $$").Run(); err != nil || status.Signal() != syscall.SIGKILL {
		t.Errorf("%v, %v", status, err)
	}
	absent := filepath.Join(t.TempDir(), "cc")
	if _, err := (Child{Argv: []string{absent}}).Run(); err == nil || !strings.Contains(err.Error(), absent) {
		t.Errorf("a program that is not there: %v", err)
	}
}

func TestHeldOutputAppearsOnlyWhenShown(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = log, log
	held, err := script("echo one; echo two >&2; echo three").Hold()
	os.Stdout, os.Stderr = stdout, stderr
	if err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	if err := held.Show(); err != nil {
		t.Fatal(err)
	}
	after, _ := os.ReadFile(path)
	if len(before) > 0 || string(after) != "one\ntwo\nthree\n" {
		t.Errorf("before: %q; after: %q", before, after)
	}
}
