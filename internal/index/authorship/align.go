package authorship

import (
	"cmp"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// movedStrength is what lines need to count as the same ones in another place.
	movedStrength = 30
	// maxRepeats is how often a line can occur and still start a run.
	maxRepeats = 48
	// rounds bounds how often the pieces that heavier runs leave are looked at again.
	rounds = 4
	// leeway is how many lines longer than in an edit a gap can be in a file.
	leeway = 3
)

// alignment pairs the lines of a with those of b. Unlike a diff it follows lines that were moved or wrapped.
type alignment struct {
	a, b *text
	// inB and inA hold each line's partner, or one of the constants below.
	inB, inA []int
	// strength is, by line of b, that of the run which paired it; 0 if only its neighbours did.
	strength []int
}

const (
	unpaired = -1
	// withheld marks a line that no run may take.
	withheld = -2
)

func newAlignment(a, b *text) *alignment {
	return &alignment{
		a: a, b: b, strength: make([]int, len(b.ids)),
		inB: slices.Repeat([]int{unpaired}, len(a.ids)), inA: slices.Repeat([]int{unpaired}, len(b.ids)),
	}
}

// compare aligns two states of the same text.
func compare(a, b *text) *alignment {
	m := newAlignment(a, b)
	shorter := min(len(a.ids), len(b.ids))
	head, tail := 0, 0
	for head < shorter && m.fits(head, head) {
		m.pair(head, head, 0)
		head++
	}
	for head+tail < shorter && m.fits(len(a.ids)-1-tail, len(b.ids)-1-tail) {
		m.pair(len(a.ids)-1-tail, len(b.ids)-1-tail, 0)
		tail++
	}
	m.pairRuns(func(r run) bool { return r.strength >= movedStrength }, nil)
	m.pairWrapped(movedStrength, b.starts(func(j int) bool { return m.inA[j] == unpaired }))
	m.fillGaps(true)
	return m
}

func (m *alignment) pair(i, j, strength int) {
	m.inB[i] = j
	m.inA[j] = i
	m.strength[j] = strength
}

func (m *alignment) fits(i, j int) bool {
	return i >= 0 && j >= 0 && i < len(m.inB) && j < len(m.inA) && m.a.ids[i] == m.b.ids[j] && m.inB[i] == unpaired && m.inA[j] == unpaired
}

// run is n lines in a row that both texts have, from i in a and from j in b.
type run struct {
	i, j, n int
	// weight is that of its lines, and strength counts each for less the more often b has it.
	weight, strength int
	favour           int
}

// runAround returns the longest run through two lines that fit.
func (m *alignment) runAround(i, j int) run {
	for m.fits(i-1, j-1) {
		i--
		j--
	}
	r := run{i: i, j: j}
	for ; m.fits(i+r.n, j+r.n); r.n++ {
		weight := m.a.form(i + r.n).weight
		r.weight += weight
		r.strength += weight / len(m.b.where(m.a.ids[i+r.n]))
	}
	return r
}

func (m *alignment) runs() (runs []run) {
	reached := map[int]int{} // in a, by the offset between the texts
	for i, id := range m.a.ids {
		if m.inB[i] != unpaired || m.a.form(i).weight == 0 || len(m.b.where(id)) > maxRepeats {
			continue
		}
		for _, j := range m.b.where(id) {
			if m.fits(i, j) && reached[j-i] <= i {
				r := m.runAround(i, j)
				reached[j-i] = r.i + r.n
				runs = append(runs, r)
			}
		}
	}
	return runs
}

// pairRuns takes the heaviest runs first. favour, if given, chooses between equal places, and lines that it leaves a choice for get none.
func (m *alignment) pairRuns(accept func(run) bool, favour func(run) int) {
	for range rounds {
		runs := m.runs()
		for k := 0; favour != nil && k < len(runs); k++ {
			runs[k].favour = favour(runs[k])
		}
		slices.SortStableFunc(runs, func(x, y run) int { return cmp.Or(y.weight-x.weight, x.i-y.i, y.favour-x.favour) })
		taken := false
		for k, r := range runs {
			rest := m.restOf(r)
			if 2*rest.weight <= r.weight || !accept(rest) {
				continue
			}
			taken = true
			isTied := favour != nil && k+1 < len(runs) && runs[k+1].i == r.i && runs[k+1].n == r.n &&
				runs[k+1].favour == r.favour && m.restOf(runs[k+1]).weight == rest.weight
			for n := range rest.n {
				if isTied {
					m.inB[rest.i+n] = withheld
				} else {
					m.pair(rest.i+n, rest.j+n, rest.strength)
				}
			}
		}
		if !taken {
			return
		}
	}
}

// restOf returns the heaviest piece of a run that is still free.
func (m *alignment) restOf(r run) (best run) {
	for n := 0; n < r.n; n++ {
		if !m.fits(r.i+n, r.j+n) {
			continue
		}
		piece := m.runAround(r.i+n, r.j+n)
		if piece.weight > best.weight {
			best = piece
		}
		n += piece.n
	}
	return best
}

// fillGaps pairs the equal lines that lie next to pairs, in their order. With whole, a is all of a file and not a part.
func (m *alignment) fillGaps(whole bool) {
	for j := 0; j < len(m.inA); j++ {
		from := j
		for j < len(m.inA) && m.inA[j] == unpaired {
			j++
		}
		if j == from {
			continue
		}
		if from > 0 && m.inA[from-1] >= 0 {
			m.fillAfter(m.inA[from-1], from, j, whole)
		} else if from == 0 && whole {
			m.fillAfter(-1, from, j, whole)
		}
		if j < len(m.inA) && m.inA[j] >= 0 {
			m.fillBefore(m.inA[j], from, j, whole)
		} else if j == len(m.inA) && whole {
			m.fillBefore(len(m.inB), from, j, whole)
		}
	}
}

// fillAfter compares the free lines of a after a paired one with a gap in b.
func (m *alignment) fillAfter(paired, from, to int, whole bool) {
	end := paired + 1
	for end < len(m.inB) && m.inB[end] < 0 {
		end++
	}
	if !whole {
		to = min(to, from+end-paired-1+leeway)
	}
	m.fill(paired+1, end, from, to)
}

// fillBefore is fillAfter from the other side, for what that has left.
func (m *alignment) fillBefore(paired, from, to int, whole bool) {
	start := paired
	for start > 0 && m.inB[start-1] < 0 {
		start--
	}
	free := to
	for free > from && m.inA[free-1] == unpaired {
		free--
	}
	if !whole {
		free = max(free, to-(paired-start)-leeway)
	}
	m.fill(start, paired, free, to)
}

func (m *alignment) fill(i, endA, j, endB int) {
	if i >= endA || j >= endB {
		return
	}
	at := 0
	end := lcs.Diff{Start: endA - i, End: endA - i, ReplStart: endB - j}
	for _, d := range append(lcs.DiffRunes(m.a.ids[i:endA], m.b.ids[j:endB]), end) {
		for ; at < d.Start; at++ {
			m.pair(i+at, j+d.ReplStart-d.Start+at, 0)
		}
		at = d.End
	}
}
