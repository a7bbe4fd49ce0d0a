package render

import (
	"slices"
	"testing"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

func TestAPathStaysOneWordInEachCommand(t *testing.T) {
	const path = "/apps/it's $(here)/gcc"
	cc := &compiler.Compiler{Path: path, Prefix: "/usr"}
	finding := diagnose.Finding{Entry: &registry.Entry{ID: "gcc-1"}, Target: path, Compiler: cc}
	commands := []string{rebuildCommand("gcc-1", cc), rebuildAllCommand(path), replayCommand(finding, nil)}
	for _, finding.Confirm = range []diagnose.Confirmation{diagnose.ByDryRun, diagnose.ByProbeElsewhere} {
		commands = append(commands, confirmCommand(finding))
	}
	for _, command := range commands {
		if words, err := shell.Split(command); err != nil || !slices.Contains(words, path) {
			t.Errorf("%s reads as %q, %v", command, words, err)
		}
	}
}

func TestRunIsAdvisedOnlyForTheFlagsThatItTakes(t *testing.T) {
	flags := func(name string, onRequest bool) diagnose.Remedy {
		return diagnose.Remedy{Remedy: &registry.Remedy{Name: name}, Action: diagnose.Override, OnRequest: onRequest}
	}
	first, second := flags("first", true), flags("second", false)
	finding := diagnose.Finding{Entry: &registry.Entry{ID: "gcc-1"}, Remedies: []diagnose.Remedy{first, second}}
	if got := runCommands(finding, first); !slices.Equal(got, []string{"fixup run --bug gcc-1 -- BUILD-COMMAND"}) {
		t.Errorf("for flags on request: %q", got)
	}
	if got := runCommands(finding, second); got != nil {
		t.Errorf("for flags that run passes over: %q", got)
	}
}
