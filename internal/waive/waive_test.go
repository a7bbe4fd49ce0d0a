package waive

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fixup/internal/sys/dirs"
	"fixup/registry"
)

// load reads the built-in registry, with the waivers in a folder.
func load(t *testing.T, dir string) *registry.Registry {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*.toml"))
	known, err := registry.Load(files...)
	if err != nil {
		t.Fatal(err)
	}
	return known
}

func TestAWaiverCanBeTakenBackOnceItsTargetIsGone(t *testing.T) {
	dir, target := t.TempDir(), dirs.Real(t.TempDir())
	request := Request{Args: []string{"gcc-55522,107254", "PR107254", target}, Reason: "retired", Dir: dir}
	if _, err := Save(t.Context(), load(t, dir), request); err != nil {
		t.Fatal(err)
	}
	known := load(t, dir)
	if len(known.Waivers) != 2 || known.Waivers[0].Target != target || len(Idle(known)) != 0 {
		t.Fatalf("it has %+v, and %+v are idle", known.Waivers, Idle(known))
	}
	if err := os.Remove(target); err != nil {
		t.Fatal(err)
	}
	if _, err := Remove(t.Context(), known, request); err != nil {
		t.Fatal(err)
	}
	if left := load(t, dir).Waivers; len(left) != 0 {
		t.Errorf("%+v remain", left)
	}
}

func TestAFaultyRequestWritesNothing(t *testing.T) {
	dir := t.TempDir()
	known := load(t, dir)
	for cause, request := range map[string]Request{
		"needs a reason": {Args: []string{"gcc-55522"}, Reason: " "},
		"has passed":     {Args: []string{"gcc-55522"}, Reason: "old", Until: "2001-01-01"},
		"no-such-bug":    {Args: []string{"gcc-55522,no-such-bug"}, Reason: "typo"},
		"does not exist": {Args: []string{"gcc-55522", filepath.Join(dir, "gcc")}, Reason: "typo"},
	} {
		request.Dir = dir
		_, err := Save(t.Context(), known, request)
		written, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), cause) || len(written) > 0 {
			t.Errorf("want %q: got %v, and it wrote %v", cause, err, written)
		}
	}
}

func TestIdleWaiversHaveExpiredOrNameNoBug(t *testing.T) {
	known := load(t, t.TempDir())
	known.Waivers = []registry.Waiver{{ID: "gcc-55522", Until: "2001-01-01"}, {ID: "gone"}, {ID: "gcc-115426"}}
	if idle := Idle(known); len(idle) != 2 || idle[1].ID != "gone" {
		t.Errorf("%+v", idle)
	}
}
