package patch

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomLines returns whole lines, some of them longer than a leaf.
func randomLines(random *rand.Rand, count int) [][]byte {
	lines := make([][]byte, count)
	for i := range lines {
		size := random.IntN(60)
		if random.IntN(50) == 0 {
			size = random.IntN(2 * leafSize)
		}
		lines[i] = []byte(strings.Repeat(string(rune('a'+random.IntN(26))), size) + "\n")
	}
	return lines
}

func TestSkipLinesStopsAtTheStartOfALine(t *testing.T) {
	lines := randomLines(rand.New(rand.NewPCG(1, 1)), 300)
	all := bytes.Join(lines, nil)
	for count := range len(lines) + 2 {
		want := bytes.Join(lines[min(count, len(lines)):], nil)
		if got := skipLines(all, count); !bytes.Equal(got, want) {
			t.Fatalf("skipping %d lines leaves %d bytes, want %d", count, len(got), len(want))
		}
	}
}

func TestAnEditedFileAndItsTraceHaveTheSameLines(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		lines := randomLines(random, 400)
		file := NewFile(bytes.Join(lines, nil), 0)
		applied := Tags{}
		for tag := Tag(1); tag <= 20; tag++ {
			at := random.IntN(len(lines) + 1)
			removed := random.IntN(min(len(lines)-at, 90) + 1)
			added := randomLines(random, 1+random.IntN(60))
			file = file.edited([]edit{{at, removed, bytes.Join(added, nil)}}, tag)
			lines = slices.Replace(lines, at, at+removed, added...)
			applied[tag] = true
		}
		want := bytes.Join(lines, nil)
		var written bytes.Buffer
		if _, err := file.WriteTo(&written); err != nil || !bytes.Equal(written.Bytes(), want) {
			t.Fatalf("seed %d: the content differs, with error %v", seed, err)
		}
		if !slices.Equal(file.Trace().Version(applied).lines, NewFile(want, 0).Version().lines) {
			t.Fatalf("seed %d: the trace has the checksums of other lines", seed)
		}
	}
}
