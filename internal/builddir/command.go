package builddir

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/shell"
	"fixup/internal/sys/unpack"
)

// maxRecord bounds a file that records compilers.
const maxRecord = 16 << 20

// Of returns the folder in which a command has make, ninja, CMake or Meson build, also within "sh -c LINE".
// It is nil for any other command, and for a folder that is not configured yet.
func Of(command []string) *Folder {
	dir := "."
	for _, words := range simpleCommands(command) {
		if len(words) == 2 && words[0] == "cd" {
			dir = dirs.Under(dir, words[1])
		}
		within, builds := folderOption(words)
		if folder, ok := At(dirs.Under(dir, within)); builds && ok {
			return &folder
		}
	}
	return nil
}

// simpleCommands splits the line of a shell at its ;, && and ||. Any other command is one.
func simpleCommands(command []string) [][]string {
	runsLine := len(command) > 2 && strings.HasSuffix(command[0], "sh") && compiler.Match("-*c", command[1])
	if !runsLine {
		return [][]string{command}
	}
	var commands [][]string
	for _, line := range strings.FieldsFunc(command[2], func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		words, _ := shell.Split(line) // what cannot be split is passed over
		commands = append(commands, words)
	}
	return commands
}

// folderOption reports whether words start a build, after any launcher such as nice, and in which folder.
func folderOption(words []string) (dir string, builds bool) {
	dir = "."
	for i, word := range words {
		var next string
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch tool := filepath.Base(word); {
		case tool == "cmake" && next == "--build" && i+2 < len(words):
			return words[i+2], true
		case !builds:
			isMeson := tool == "meson" && slices.Contains([]string{"compile", "test", "install"}, next)
			builds = isMeson || slices.Contains([]string{"make", "gmake", "ninja", "ninja-build"}, tool)
		case word == "-C" || word == "--directory":
			dir = dirs.Under(dir, next)
		case strings.HasPrefix(word, "-C"):
			dir = dirs.Under(dir, word[len("-C"):])
		case strings.HasPrefix(word, "--directory="):
			dir = dirs.Under(dir, word[len("--directory="):])
		}
	}
	return dir, builds
}

// Recorded is a compiler as a folder has recorded it.
type Recorded struct {
	// Variable is the name under which a makefile has it.
	Variable string   `json:"variable,omitempty"`
	Command  []string `json:"command"`
}

// Compilers returns the compilers that the folder's build will call, as far as its files spell them out.
func (f *Folder) Compilers() []Recorded {
	var all []Recorded
	switch f.System {
	case CMake:
		// The cache lacks a compiler that a toolchain file chose.
		names, _ := fs.Glob(os.DirFS(f.Path), "CMakeFiles/*/CMake*Compiler.cmake") // the pattern is sound
		for _, name := range names {
			all = append(all, inCMake(f.read(name))...)
		}
	case Ninja:
		all = inDatabase(filepath.Join(f.Path, compiler.DatabaseName))
	default:
		for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
			all = append(all, inMakefile(f.read(name))...)
		}
	}
	return all
}

// read gives nothing for a file that is absent, or past the limit.
func (f *Folder) read(name string) string {
	text, _ := unpack.ReadText(filepath.Join(f.Path, name), maxRecord)
	return text
}

// inCMake reads the file that describes one language's compiler. CUDA's names its host compiler too.
func inCMake(text string) []Recorded {
	const most = 2
	var all []Recorded
	setting := regexp.MustCompile(`(?m)^set\(CMAKE_\w+_COMPILER "(.+)"\)`)
	for _, match := range setting.FindAllStringSubmatch(text, most) {
		all = append(all, Recorded{Command: match[1:]})
	}
	return all
}

func inDatabase(path string) []Recorded {
	var all []Recorded
	seen := map[string]bool{}
	for command, err := range compiler.ReadDatabase(path) {
		if err != nil {
			break // the build does not need the file
		}
		if at := slices.IndexFunc(command.Words, compiler.IsDriver); at >= 0 && !seen[command.Words[at]] {
			seen[command.Words[at]] = true
			all = append(all, Recorded{Command: command.Words[:at+1]})
		}
	}
	return all
}

func inMakefile(text string) []Recorded {
	var all []Recorded
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		variable, value, _ := strings.Cut(line, "=")
		variable = strings.Trim(strings.TrimPrefix(variable, "export "), " \t:?")
		if !slices.Contains(compiler.Variables(), variable) || seen[line] {
			continue
		}
		seen[line] = true
		value, _, _ = strings.Cut(value, "#")
		words, _ := shell.Split(strings.TrimSpace(value)) // what cannot be split is passed over
		if slices.ContainsFunc(words, compiler.IsDriver) {
			all = append(all, Recorded{Variable: variable, Command: words})
		}
	}
	return all
}
