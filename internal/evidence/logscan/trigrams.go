package logscan

// trigrams is a set of the runs of three bytes in a text. It rules a word out without reading the text again.
type trigrams [1 << 16]bool

func trigramsOf(text string) *trigrams {
	var set trigrams
	for i := range len(text) - 2 {
		set[trigramAt(text, i)] = true
	}
	return &set
}

// trigramAt gives different runs one number now and then, which only lets more words through.
func trigramAt(text string, i int) uint16 {
	return uint16(text[i])<<10 ^ uint16(text[i+1])<<5 ^ uint16(text[i+2])
}

// mayHave is true of every word in the text, and of few others.
func (t *trigrams) mayHave(word string) bool {
	for i := range len(word) - 2 {
		if !t[trigramAt(word, i)] {
			return false
		}
	}
	return true
}
