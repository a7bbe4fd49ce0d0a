package builddir

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fixup/internal/testbed"
)

func TestNinjaVouchesOnlyForWhatItMadeByTodaysCommands(t *testing.T) {
	testbed.Program(t, "ninja")
	for script, want := range map[string]bool{
		"ninja":                                  true,
		"touch a.o":                              false,
		"ninja; touch -d '1 second' a.o":         false,
		"ninja; touch -d '1 second' build.ninja": false,
		"ninja; touch -d '1 second' compile_commands.json": false,
	} {
		dir := t.TempDir()
		testbed.Write(t, dir+"/build.ninja", "rule make\n  command = touch $out\nbuild a.o: make\n", 0o644)
		command := exec.Command("sh", "-ec", "touch -d yesterday build.ninja compile_commands.json; "+script)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if got := ReadNinjaLog(dir + "/compile_commands.json").Made(dir + "/a.o"); got != want {
			t.Errorf("after %q, Made is %t", script, got)
		}
	}
}

const laterNinjaLog = "# ninja log v7\n100\t2100\t50000000000\ta.o\tbeef\n"

func TestALaterNinjaLogsWhenTheCommandStarted(t *testing.T) {
	dir := t.TempDir()
	object := filepath.Join(dir, "a.o")
	testbed.Write(t, object, "", 0o644)
	log := parseNinjaLog(strings.NewReader(laterNinjaLog), dir, time.Unix(1, 0))
	for second, want := range map[int64]bool{49: false, 51: true, 52: true, 53: false} {
		if err := os.Chtimes(object, time.Time{}, time.Unix(second, 0)); err != nil {
			t.Fatal(err)
		}
		if got := log.Made(object); got != want {
			t.Errorf("written at %d s, Made is %t", second, got)
		}
	}
}

func FuzzNinjaLog(f *testing.F) {
	f.Add(laterNinjaLog)
	f.Fuzz(func(t *testing.T, text string) {
		since := time.Unix(1, 0)
		for path, written := range parseNinjaLog(strings.NewReader(text), "/b", since) {
			if !filepath.IsAbs(path) || !written.from.After(since) {
				t.Errorf("it vouches for %q at %v", path, written)
			}
		}
	})
}
