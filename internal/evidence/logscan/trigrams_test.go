package logscan

import "testing"

func TestTrigramsPassEachPartOfTheTextAndNotOtherWords(t *testing.T) {
	const text = "ld: référence indéfinie"
	set := trigramsOf(text)
	for start := range len(text) {
		for end := start; end <= len(text); end++ {
			if !set.mayHave(text[start:end]) {
				t.Errorf("%q is ruled out", text[start:end])
			}
		}
	}
	if set.mayHave("undefined") || trigramsOf("").mayHave("error") {
		t.Error("a word that is not there passes")
	}
}
