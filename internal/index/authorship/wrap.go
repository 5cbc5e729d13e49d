package authorship

import (
	"slices"
	"strings"
)

const (
	// leadSize is how many bytes two lines must start alike with to be tried as wrappings of each other.
	leadSize = 2
	// maxWrapped bounds the lines that one wrapping spans, and maxTries the places that are tried for a line.
	maxWrapped, maxTries = 80, 200
	// nearStrength is what a wrapping needs where it has stayed in place.
	nearStrength = 8
)

// starts returns the lines that may start a wrapping, by their leads.
func (t *text) starts(may func(j int) bool) map[string][]int {
	starts := map[string][]int{}
	for j := range t.ids {
		if bare := t.form(j).bare; may(j) && len(bare) >= leadSize {
			starts[bare[:leadSize]] = append(starts[bare[:leadSize]], j)
		}
	}
	return starts
}

// pairWrapped pairs lines that hold the same text, broken in other places. starts are those of b.
func (m *alignment) pairWrapped(least int, starts map[string][]int) {
	expected := 0 // the line of b after the last one paired
	for i := range m.inB {
		bare := m.a.form(i).bare
		if m.inB[i] == unpaired && len(bare) >= leadSize {
			m.pairWrapping(i, starts[bare[:leadSize]], expected, least)
		}
		for j := m.inB[i]; j >= 0 && j < len(m.inA) && m.inA[j] == i; j++ {
			expected = j + 1
		}
	}
}

// pairWrapping tries the places from the expected one on, and then those before it.
func (m *alignment) pairWrapping(i int, places []int, expected, least int) {
	first, _ := slices.BinarySearch(places, expected)
	for k := range min(len(places), maxTries) {
		j := places[(first+k)%len(places)]
		endA, endB, weight := m.wrapping(i, j)
		isNear := j >= expected && j <= expected+leeway
		if weight >= least || isNear && weight >= nearStrength {
			m.pairByText(i, endA, j, endB, weight)
			return
		}
	}
}

// wrapping returns where the lines from i and from j end at the same text, and its weight; 0 if they do not, or are one line each.
func (m *alignment) wrapping(i, j int) (endA, endB, weight int) {
	var ahead, behind string // what is left of the latest line of a and of b
	endA, endB = i, j
	for (endA == i || ahead != "" || behind != "") && endA-i+endB-j < maxWrapped {
		if ahead == "" {
			if endA == len(m.inB) || m.inB[endA] != unpaired {
				return 0, 0, 0
			}
			ahead = m.a.form(endA).bare
			weight += m.a.form(endA).weight
			endA++
		}
		if behind == "" {
			if endB == len(m.inA) || m.inA[endB] != unpaired {
				return 0, 0, 0
			}
			behind = m.b.form(endB).bare
			endB++
		}
		size := min(len(ahead), len(behind))
		if !strings.HasPrefix(ahead, behind[:size]) {
			return 0, 0, 0
		}
		ahead, behind = ahead[size:], behind[size:]
	}
	if ahead != "" || behind != "" || endA-i+endB-j == 2 && !m.closesBelow(i, j) {
		return 0, 0, 0
	}
	return endA, endB, weight
}

// closesBelow reports whether two lines differ only by a bracket that one of them has on the next line.
func (m *alignment) closesBelow(i, j int) bool {
	joined := func(t *text, at int) string {
		if at+1 == len(t.ids) {
			return ""
		}
		return t.form(at).key + t.form(at+1).key
	}
	return joined(m.a, i) == m.b.form(j).key || joined(m.b, j) == m.a.form(i).key
}

// pairByText gives each line of b the line of a that holds its middle.
func (m *alignment) pairByText(i, endA, j, endB, strength int) {
	for k := i; k < endA; k++ {
		m.inB[k] = j
	}
	inA, inB := len(m.a.form(i).bare), 0 // the text up to the end of line i, and up to the start of line j
	for previous := unpaired; j < endB; j++ {
		size := len(m.b.form(j).bare)
		for i+1 < endA && inA <= inB+size/2 {
			i++
			inA += len(m.a.form(i).bare)
		}
		if i != previous {
			m.inB[i] = j
		}
		m.inA[j] = i
		m.strength[j] = strength
		previous = i
		inB += size
	}
}
