package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fixup/internal/cli/render"
	"fixup/internal/sys/hint"
)

// format is a value of --format.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatSARIF    format = "sarif"
	formatMarkdown format = "markdown"
	formatHTML     format = "html"
)

// formats are the ways in which a command writes its result. JSON is always among them, and needs no item.
// To give a command another format, add an item: --format, its help and the shell's completion follow from it.
type formats[Document any] map[format]func(io.Writer, Document) error

// extraFormats is the annotation in which a command lists its formats beyond text and JSON.
const extraFormats = "formats"

func (f formats[Document]) annotations() map[string]string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if name != formatText {
			names = append(names, string(name))
		}
	}
	return map[string]string{extraFormats: strings.Join(names, " ")}
}

// write puts the result on stdout, in the format that was asked for.
func (f formats[Document]) write(a *app, document Document) error {
	if a.format == formatJSON {
		return render.JSON(a.stdout, document)
	}
	return f[a.format](a.stdout, document)
}

// printed makes a format of one of the printer's methods.
func printed[Document any](method func(*render.Printer, Document)) func(io.Writer, Document) error {
	return func(out io.Writer, document Document) error {
		printer := render.NewPrinter(out)
		method(printer, document)
		return printer.Flush()
	}
}

// emit writes the result of a command that has only text and JSON.
func emit[Document any](a *app, document Document, text func(*render.Printer, Document)) error {
	return formats[Document]{formatText: printed(text)}.write(a, document)
}

func formatsOf(command *cobra.Command) []string {
	extra := strings.Fields(command.Annotations[extraFormats])
	return append([]string{string(formatText), string(formatJSON)}, extra...)
}

func (f format) validFor(command *cobra.Command) error {
	offered := formatsOf(command)
	if slices.Contains(offered, string(f)) {
		return nil
	}
	err := fmt.Errorf("%s has no format %q", command.CommandPath(), f)
	return hint.With(err, "use one of: "+strings.Join(offered, ", "))
}

func completeFormats(command *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return formatsOf(command), cobra.ShellCompDirectiveNoFileComp
}

// formatUsage is the help for --format.
func formatUsage(root *cobra.Command) string {
	usage := "output `format`: text or json"
	for _, command := range root.Commands() {
		if extra := strings.Fields(command.Annotations[extraFormats]); len(extra) > 0 {
			usage += "; " + command.Name() + " also has " + strings.Join(extra, " and ")
		}
	}
	return usage
}
