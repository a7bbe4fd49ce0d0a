package cli

import (
	"cmp"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Version is the release that this source is.
const Version = "0.5.0"

// commit is set by the linker in a release.
var commit string

// setVersion gives the root command its --version.
func setVersion(root *cobra.Command) {
	root.Version = Version
	if revision := cmp.Or(commit, recordedCommit()); revision != "" {
		root.Version += " (commit " + revision + ")"
	}
	// Cobra's own flag would also take -v.
	root.Flags().Bool("version", false, "print the version and the commit")
}

func recordedCommit() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var revision, modified string
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value[:min(len(setting.Value), 12)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			modified = "-modified"
		}
	}
	return revision + modified
}

// Commands returns the command tree, from which the manual and the shell completion are made.
func Commands() *cobra.Command {
	return (&app{stdout: io.Discard, stderr: io.Discard}).rootCommand()
}
