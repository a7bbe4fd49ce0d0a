// Package ansi removes terminal escape codes from text that was made for a screen.
package ansi

import (
	"bytes"
	"strings"

	"fixup/internal/sys/lazy"
)

// Escape starts every code.
const Escape = '\x1b'

// codes matches colours and other control sequences, the hyperlinks that GCC puts around option names,
// and the character-set reset of "tput sgr0". No code spans a line.
var codes = lazy.Regexp(`\x1b(\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)`)

// Strip returns text without its escape codes. Text that has none is returned as it is, not copied.
func Strip(text []byte) []byte {
	if bytes.IndexByte(text, Escape) < 0 {
		return text
	}
	return codes().ReplaceAll(text, nil)
}

// StripString is Strip for a string.
func StripString(text string) string {
	if strings.IndexByte(text, Escape) < 0 {
		return text
	}
	return codes().ReplaceAllString(text, "")
}
