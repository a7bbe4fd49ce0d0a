package dirs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRealResolvesWhatExistsOfAPath(t *testing.T) {
	dir := Real(t.TempDir())
	link := filepath.Join(dir, "link")
	if err := os.Symlink(".", link); err != nil {
		t.Fatal(err)
	}
	if got := Real(filepath.Join(link, "absent/file")); got != filepath.Join(dir, "absent/file") {
		t.Errorf("got %s", got)
	}
	if !Same(dir, link) || Same(dir+"/absent", dir+"/absent") {
		t.Error("Same goes by something other than the file")
	}
}

func TestLockWaitsForTheHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	open := func() *os.File {
		file, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	holder, other := open(), open()
	if err := Lock(t.Context(), holder, nil); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := Lock(ctx, other, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("while it was held, got %v", err)
	}
	if err := Lock(t.Context(), other, func() { holder.Close() }); err != nil {
		t.Errorf("once it was free, got %v", err)
	}
}

func TestHoldsGoesByWholeNames(t *testing.T) {
	for _, test := range []struct {
		dir, path string
		want      bool
	}{
		{"/apps/gcc", "/apps/gcc", true},
		{"/apps/gcc/", "/apps/gcc/bin", true},
		{"/", "/apps", true},
		{"/apps/gcc", "/apps/gcc-12", false},
		{"/apps/gcc", "/apps", false},
	} {
		if got := Holds(test.dir, test.path); got != test.want {
			t.Errorf("Holds(%q, %q) = %t", test.dir, test.path, got)
		}
	}
}

func TestReadFileRefusesAPipeAndAFilePastTheLimit(t *testing.T) {
	paths := In(t.TempDir(), "pipe", "file")
	pipe, file := paths[0], paths[1]
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(file, []byte("four"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(file, 4); string(data) != "four" {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	for _, path := range paths {
		if _, err := ReadFile(path, 3); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
