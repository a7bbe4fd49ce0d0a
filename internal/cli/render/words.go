package render

import (
	"fmt"
	"strings"

	"fixup/internal/sys/lists"
)

// Count gives "1 file" or "2 files".
func Count(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", n, plural)
}

// joinNonEmpty joins the parts that are not empty.
func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(lists.Without(parts, func(part string) bool { return part == "" }), separator)
}

// commas lists words or releases.
func commas[Item any](items []Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// firstFew lists up to most names, and counts the rest.
func firstFew(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", commas(names[:most]), len(names)-most)
	}
	return commas(names)
}
