// Package quotes knows the marks that programs put round a name in their messages.
package quotes

import "strings"

// Is reports whether a character is a quote: straight, curly or a grave accent.
func Is(r rune) bool {
	switch r {
	case '\'', '"', '`', '‘', '’', '“', '”':
		return true
	}
	return false
}

// Plain makes each quote a straight double one.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if Is(r) {
			return '"'
		}
		return r
	}, text)
}
