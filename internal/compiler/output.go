package compiler

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/version"
)

// verboseOutput is what "-v -E" prints.
type verboseOutput struct {
	family        registry.Family
	version       version.Version
	vendor        string
	triple        string
	configuration Configuration

	// driver is the GCC driver that really ran, and options is its whole line.
	driver   string
	options  []string
	frontEnd string
	sysroot  string

	includes, absentIncludes []string
	// linkedDirs are include folders as the compiler spells them, through links that may come to lead elsewhere.
	linkedDirs []string
	// searchDirs are searched for programs and libraries.
	searchDirs []string
	// settingsFiles are GCC's specs files, or Clang's configuration files.
	settingsFiles []string
}

func readVerbose(output string) verboseOutput {
	var v verboseOutput
	inSearchList := false
	for line := range strings.SplitSeq(output, "\n") {
		switch {
		case strings.HasPrefix(line, "#include <...>"):
			inSearchList = true
		case line == "End of search list.":
			inSearchList = false
		case inSearchList:
			v.includes = append(v.includes, v.resolve(strings.TrimPrefix(line, " ")))
		case v.frontEnd == "" && Match(" * -E *", line):
			v.readFrontEndCall(line)
		default:
			v.readLabelled(line)
			if v.version == nil {
				v.readBanner(line)
			}
		}
	}
	return v
}

func (v *verboseOutput) resolve(dir string) string {
	resolved := dirs.Real(dir)
	if resolved != dir {
		v.linkedDirs = append(v.linkedDirs, dir)
	}
	return resolved
}

// readFrontEndCall reads a command line that Clang quotes and GCC does not, though its paths may hold spaces.
func (v *verboseOutput) readFrontEndCall(line string) {
	if words, err := shell.Split(line); err == nil && strings.HasPrefix(line, ` "`) {
		v.frontEnd = words[0]
		return
	}
	v.frontEnd, _, _ = strings.Cut(line[1:], " -E ")
	sysroot := regexp.MustCompile(` -isysroot (.*?) (?:/dev/null|-[DUI] |-isystem |-include )`)
	if found := sysroot.FindStringSubmatch(line); found != nil {
		v.sysroot = dirs.Real(found[1])
	}
}

func (v *verboseOutput) readBanner(line string) {
	if release, ok := strings.CutPrefix(line, "gcc version "); ok {
		v.family = registry.GCC
		v.version = version.Find(release)
		v.vendor = gccVendor(release)
	} else if vendor, release, ok := strings.Cut(line, "clang version "); ok {
		v.family = registry.Clang
		v.version = version.Find(release)
		v.vendor = strings.TrimSpace(vendor)
	} else if strings.Contains(line, "oneAPI") {
		v.family = registry.OneAPI
		v.version = version.Find(line)
	}
}

// gccVendor reads "8.5.0 20210514 (Red Hat 8.5.0-22) (GCC)". A plain "(GCC)" is no vendor.
func gccVendor(release string) string {
	release = strings.TrimSuffix(strings.TrimSpace(release), " (GCC)")
	_, vendor, _ := strings.Cut(release, "(")
	return strings.TrimSuffix(vendor, ")")
}

func (v *verboseOutput) readLabelled(line string) {
	switch label, rest := cutLabel(line); label {
	case "Target":
		v.triple = rest
	case "Configured with":
		v.configuration.Line = rest
		v.configuration.Options = configureOptions(rest)
	case "Supported LTO compression algorithms":
		v.configuration.LTOCompression = strings.Fields(rest)
	case "COLLECT_GCC":
		v.driver = rest
	case "COLLECT_GCC_OPTIONS":
		v.options, _ = shell.Split(rest) // GCC quotes every word
	case "COMPILER_PATH", "LIBRARY_PATH", "Selected GCC installation":
		v.searchDirs = append(v.searchDirs, filepath.SplitList(rest)...)
	case readingSpecs, "Configuration file":
		v.settingsFiles = append(v.settingsFiles, rest)
	case ignoringDir:
		v.absentIncludes = append(v.absentIncludes, v.resolve(strings.Trim(rest, `"`)))
	}
}

// The labels that end in neither a colon nor an equals sign.
const (
	readingSpecs = "Reading specs from "
	ignoringDir  = "ignoring nonexistent directory "
)

func cutLabel(line string) (label, rest string) {
	for _, label := range []string{readingSpecs, ignoringDir} {
		if rest, ok := strings.CutPrefix(line, label); ok {
			return label, rest
		}
	}
	end := strings.IndexAny(line, ":=")
	if end < 0 {
		return "", line
	}
	return line[:end], strings.TrimPrefix(line[end+1:], " ")
}

// configureOptions returns the arguments of the last configure command. GCC lists each one that its tree has seen.
func configureOptions(commands string) []string {
	all := strings.Split(commands, " : (reconfigured) ")
	last := all[len(all)-1]
	words, err := shell.Split(last)
	if err != nil {
		words = strings.Fields(last)
	}
	if len(words) == 0 {
		return nil
	}
	return words[1:]
}

// libDir is above GCC's own headers. CPATH may put another GCC's first, so the version must match too.
func (v *verboseOutput) libDir() string {
	for _, dir := range slices.Backward(v.includes) {
		parent := filepath.Dir(dir)
		ofThisRelease := strings.HasPrefix(v.version.String(), filepath.Base(parent))
		if ofThisRelease && filepath.Base(dir) == "include" && dirs.Exists(filepath.Join(dir, "stdarg.h")) {
			return parent
		}
	}
	return ""
}

// Macros has the value of each predefined macro.
type Macros map[string]string

// ReadMacros reads what "-dM -E" prints. It returns nil if that defines nothing.
func ReadMacros(output string) Macros {
	macros := Macros{}
	for line := range strings.Lines(output) {
		if definition, ok := strings.CutPrefix(line, "#define "); ok {
			name, value, _ := strings.Cut(strings.TrimSpace(definition), " ")
			macros[name] = value
		}
	}
	if len(macros) == 0 {
		return nil
	}
	return macros
}

// IsSet reports whether a macro is defined, and not as 0.
func (m Macros) IsSet(name string) bool {
	value, defined := m[name]
	return defined && value != "0"
}

// The states that [ReadOptionStates] gives a switch.
const (
	Enabled  = "[enabled]"
	Disabled = "[disabled]"
)

// ReadOptionStates reads what GCC prints for "-Q --help=CLASS": each option's state or value, which may be "".
// The name of an option that takes a value ends in "=".
func ReadOptionStates(output string) map[string]string {
	states := map[string]string{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); strings.HasPrefix(line, "  -") && len(words[0]) > len("-O") {
			name := strings.SplitAfter(words[0], "=")[0]
			states[name] = strings.Join(words[1:], " ")
		}
	}
	return states
}
