package compiler

import (
	"slices"
	"strings"

	"fixup/internal/sys/dirs"
)

// Arg is one input, or one option with its value.
type Arg struct {
	// Words are the argument as it was written: one word, or two if the value is separate.
	Words []string
	// Name is the option's short spelling without its value, so "--optimize=3" has the name "-O" and the value "3".
	// An input has no name, and its path is the value.
	Name, Value string
	Role        Role
}

// String is the same for every spelling of an argument, as in "-O3", "-DA=1", "-tp=px" and "--param=a=1".
// It is for comparing and showing; give the compiler Words.
func (a Arg) String() string {
	if a.Value == "" || len(a.Name) <= len("-O") || strings.HasSuffix(a.Name, ",") {
		return a.Name + a.Value
	}
	return a.Name + "=" + a.Value
}

// Matches reports whether String fits a pattern of Match.
func (a Arg) Matches(pattern string) bool { return Match(pattern, a.String()) }

// SwitchesOff reports whether the option is a -fno-, -mno- or -Wno- one.
func (a Arg) SwitchesOff() bool { return len(a.Name) > len("-fno-") && a.Name[2:5] == "no-" }

// Setting names what an option sets. Of two options with one setting, such as -fx and -fno-x, the later wins.
func (a Arg) Setting() string {
	if a.SwitchesOff() {
		a.Name = a.Name[:2] + a.Name[len("-fno-"):]
	}
	key, _, _ := strings.Cut(a.Value, "=")
	switch {
	case a.Role == Macro:
		return "-D" + key
	case a.Name == "--param":
		return "--param=" + key
	case a.Role == Input, a.Role == Include, slices.Contains(cumulativeOptions, a.Name):
		return a.String()
	}
	return a.Name
}

// WithValue returns the argument with another value, spelled as before.
func (a Arg) WithValue(value string) Arg {
	last := len(a.Words) - 1
	a.Words = slices.Clone(a.Words)
	a.Words[last] = strings.TrimSuffix(a.Words[last], a.Value) + value
	a.Value = value
	return a
}

// Args are a line's arguments, in order. No method changes them.
type Args []Arg

// Words returns the arguments as they were written.
func (a Args) Words() []string {
	var words []string
	for _, arg := range a {
		words = append(words, arg.Words...)
	}
	return words
}

// Filter returns the arguments that keep accepts.
func (a Args) Filter(keep func(Arg) bool) Args {
	var kept Args
	for _, arg := range a {
		if keep(arg) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// Only returns the arguments that have one of the roles.
func (a Args) Only(roles ...Role) Args {
	return a.Filter(func(arg Arg) bool { return slices.Contains(roles, arg.Role) })
}

// Without returns the arguments that have none of the roles.
func (a Args) Without(roles ...Role) Args {
	return a.Filter(func(arg Arg) bool { return !slices.Contains(roles, arg.Role) })
}

// Last returns the value of the last option of that name.
func (a Args) Last(name string) (value string, ok bool) {
	for _, arg := range slices.Backward(a) {
		if arg.Name == name {
			return arg.Value, true
		}
	}
	return "", false
}

// Matches reports whether any argument fits a pattern of Match.
func (a Args) Matches(pattern string) bool {
	return slices.ContainsFunc(a, func(arg Arg) bool { return arg.Matches(pattern) })
}

// On reports whether a switch such as "-flto" is given, and not taken back by a later "-fno-lto".
func (a Args) On(name string) bool {
	last, ok := a.lastSetting(name)
	return ok && !last.SwitchesOff()
}

func (a Args) lastSetting(setting string) (Arg, bool) {
	for _, arg := range slices.Backward(a) {
		if arg.Setting() == setting {
			return arg, true
		}
	}
	return Arg{}, false
}

// Absolute makes the Include and Toolchain options, written for the folder dir, mean the same in any folder.
// A value that names nothing in dir stays, since the compiler searches for it.
func (a Args) Absolute(dir string) Args {
	moved := slices.Clone(a)
	for i, arg := range a {
		namesPath := (arg.Role == Include || arg.Role == Toolchain) && arg.Value != ""
		if path := dirs.Under(dir, arg.Value); namesPath && path != arg.Value && dirs.Exists(path) {
			moved[i] = arg.WithValue(path)
		}
	}
	return moved
}

// NameHiddenFiles reports whether the arguments bring in files that Compiler.Files does not list.
func (a Args) NameHiddenFiles() bool {
	return slices.ContainsFunc(a, func(arg Arg) bool {
		switch arg.Role {
		case Input:
			return strings.HasPrefix(arg.Value, "@")
		case Include, Toolchain, Linker:
			// nvcc's host is identified in its own right.
			return arg.Value != "" && arg.Name != "-ccbin"
		default:
			return false
		}
	})
}

// WithoutReports drops every Report, and also those passed on to another tool, as in "-Wp,-MD,a.d".
func (a Args) WithoutReports() Args {
	var kept Args
	for _, arg := range a.Without(Report) {
		switch arg.Name {
		case "-Wp,", "-Wa,", "-Wl,":
			if rest := withoutToolReports(strings.Split(arg.Value, ",")); len(rest) > 0 {
				kept = append(kept, arg.WithValue(strings.Join(rest, ",")))
			}
		case "-Xlinker", "-Xassembler":
			if !MatchAny(toolReports, arg.Value) {
				kept = append(kept, arg)
			}
		default:
			kept = append(kept, arg)
		}
	}
	return kept
}

func withoutToolReports(words []string) []string {
	var kept []string
	for i := 0; i < len(words); i++ {
		switch {
		case slices.Contains(toolReportsWithValue, words[i]) && i+1 < len(words):
			i++
		case !MatchAny(toolReports, words[i]):
			kept = append(kept, words[i])
		}
	}
	return kept
}

// Match reports whether text fits a pattern in which * stands for anything, slashes included.
func Match(pattern, text string) bool {
	head, rest, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}

// MatchAny reports whether text fits any of some patterns of Match.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
