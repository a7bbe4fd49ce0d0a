package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"fixup/internal/document"
	"fixup/registry"
)

// run calls fixup as a user who has no files of their own.
func run(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("FIXUP_REGISTRY", "")
	t.Setenv("FIXUP_NO_CACHE", "1")
	var out, errs strings.Builder
	status = Main(strings.Fields(line), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func TestMisuseIsAnErrorThatNamesItsCause(t *testing.T) {
	for line, cause := range map[string]string{
		"check --frobnicate":           "see 'fixup check --help'",
		"check --format html":          "use one of: text, json, sarif",
		"list --format sarif":          "use one of: text, json\n",
		"check --lang cobol":           "--lang",
		"check -p build gcc":           "either -p BUILD-DIR or targets",
		"check --ref trunk":            "add --against",
		"apply --all gcc-121027":       "--all takes no entry",
		"impact /apps --test true":     "--test is for a project",
		"clean --all --older-than 3":   "--all removes wrappers of any age",
		"upstream --timeout 0s":        "--timeout must be above zero",
		"waive --reason without-an-id": "no entry is named",
	} {
		status, stdout, stderr := run(t, line)
		if status != exitError || stdout != "" || !strings.Contains(stderr, cause) {
			t.Errorf("%s: status %d, output %q, error %q; want an error with %q", line, status, stdout, stderr, cause)
		}
	}
}

func TestJSONIsOneDocumentWithItsSchema(t *testing.T) {
	status, stdout, stderr := run(t, "show 121027 --format json")
	var shown struct {
		Schema int
		ID     registry.ID
	}
	err := json.Unmarshal([]byte(stdout), &shown)
	if status != 0 || err != nil || shown.Schema != document.Schema || shown.ID != "gcc-121027" {
		t.Errorf("status %d, %+v, %v, %s", status, shown, err, stderr)
	}
}

func TestHelpListsTheFormatsOfEachCommand(t *testing.T) {
	usage := Commands().Flag("format").Usage
	if !strings.HasSuffix(usage, "text or json; check also has sarif; report also has html and markdown") {
		t.Error(usage)
	}
}

func TestEmptyFlagsAreNotUnknownFlags(t *testing.T) {
	scopeOf := func(args ...string) []string {
		var given checkFlags
		flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
		given.add(flags)
		if err := flags.Parse(args); err != nil {
			t.Fatal(err)
		}
		if err := given.complete(flags, nil); err != nil {
			t.Fatal(err)
		}
		return given.scope.Flags
	}
	if unknown, empty := scopeOf(), scopeOf("--flags", ""); unknown != nil || empty == nil {
		t.Errorf("without --flags: %#v; with none in it: %#v", unknown, empty)
	}
	if words := scopeOf("--flags", `-O2 '-DA=b c'`); !slices.Equal(words, []string{"-O2", "-DA=b c"}) {
		t.Errorf("%q", words)
	}
}
