package wire

import (
	"slices"
	"strings"
	"testing"
)

func FuzzWordsAreTheSameInBatches(f *testing.F) {
	for _, seed := range []string{"a", "@AZ[`az{/09:", "café → 数据x\xff y\u0301", strings.Repeat("long", 40) + "é", "if err != nil {\n\t"} {
		f.Add(seed, uint8(1))
		f.Add(seed, uint8(150))
	}
	f.Fuzz(func(t *testing.T, part string, times uint8) {
		text := strings.Repeat(part, int(times))
		var want, got []int
		for start, end := NextWord(text, 0); start < len(text); start, end = NextWord(text, end) {
			want = append(want, start, end)
		}
		for at := 0; at < len(text); {
			var bounds []int
			bounds, at = appendWords(make([]int, 0, 2*stride), text, at)
			got = append(got, bounds...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
