package render

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"fixup/internal/sys/hint"
)

func TestOutsideTextCannotActOnATerminal(t *testing.T) {
	const path = "a\x1b[2J\u009b\u202e\tb"
	if got, want := Defuse(path), `a\x1b[2J\x9b\u202e`+"\tb"; got != want {
		t.Errorf("text: got %q, want %q", got, want)
	}
	var out strings.Builder
	var read string
	if err := JSON(&out, path); err != nil {
		t.Fatal(err)
	}
	err := json.Unmarshal([]byte(out.String()), &read)
	if err != nil || read != path || strings.ContainsAny(out.String(), "\x1b\u009b\u202e") {
		t.Errorf("JSON: %q reads back as %q, %v", out.String(), read, err)
	}
}

func TestAnErrorIsFollowedByEachHintOnce(t *testing.T) {
	var out strings.Builder
	Error(&out, errors.Join(hint.With(errors.New("one"), "mend it"), hint.With(errors.New("two"), "mend it")))
	if want := "error: one\n       two\nhint: mend it\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
