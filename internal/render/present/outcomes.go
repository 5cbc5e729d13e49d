package present

import (
	"maps"
	"slices"
	"strconv"
)

// Outcomes counts things by what became of each, as in "3 sessions: 1 kept, 2 placed".
func Outcomes(noun string, outcomes []string) string {
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	text := Plural(len(outcomes), noun)
	separator := ": "
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		text += separator + strconv.Itoa(counts[outcome]) + " " + outcome
		separator = ", "
	}
	return text
}
