package fixed

import (
	"bytes"
	"strings"

	"fixup/internal/sys/lists"
)

// identMark starts the list of fixes in an .ident.
const identMark = " [fixup "

// IdentSuffix is what programs with these fixes add to the .ident of all that they compile.
// Any character of a name that an assembler might misread becomes an underscore.
func IdentSuffix(names []string) string {
	if len(names) == 0 {
		return ""
	}
	words := lists.Map(names, func(name string) string { return strings.Map(identRune, name) })
	return identMark + strings.Join(words, " ") + "]"
}

func identRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '.' {
		return r
	}
	return '_'
}

// ParseIdent splits "GCC: (GNU) 12.2.0 [fixup gcc-107254]" into the builder's own text and the names of the fixes.
func ParseIdent(ident string) (plain string, fixes []string) {
	plain, list, found := strings.Cut(ident, identMark)
	if !found || !strings.HasSuffix(list, "]") {
		return ident, nil
	}
	return plain, strings.Fields(strings.TrimSuffix(list, "]"))
}

// StartUpIdent starts the .ident of a repaired compiler's start-up files, in place of "GCC: ".
//
// A linker keeps each ident only once. If those files had the builder's own, it would be in every program, and could
// not show that a program also has code from before the repair.
const StartUpIdent = "crt: "

// AsStartUp returns an object or archive with [StartUpIdent] in each of GCC's idents. No byte moves.
func AsStartUp(content []byte) []byte {
	return bytes.ReplaceAll(content, []byte("\x00GCC: ("), []byte("\x00"+StartUpIdent+"("))
}
