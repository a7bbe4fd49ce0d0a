package quotes

import "testing"

func TestEachKindOfQuoteIsMadePlain(t *testing.T) {
	if got := Plain("`a' ‘b’ “é” <c>"); got != `"a" "b" "é" <c>` {
		t.Errorf("got %s", got)
	}
}
