package authorship

import (
	"slices"

	"github.com/skein-cli/skein/internal/index/catalog"
)

// The strength that a run of an edit's lines needs in a version. Time never makes a claim; it only asks for more text, or rules one out.
const (
	// timelyStrength holds for an edit that was made between a version and its parent.
	timelyStrength = 8
	// delayedStrength holds for one that reached it by another branch, a stash or an amended commit.
	delayedStrength = 20
	// remnantStrength holds where most of the edit is missing, as when it was undone and the work done again by hand.
	remnantStrength = 45
	// revivedStrength holds for lines that an earlier version had already.
	revivedStrength = 120
)

// maxLate is in how many later versions an edit that has not landed is looked for without a whole line to show for it.
const maxLate = 4

// settling is the edits' claims to the fresh lines of one version.
type settling struct {
	*state
	// adds counts how often edits have added each form so far, and removals how often the remaining ones remove it.
	adds, removals map[int32]int
	// known are the forms that the file may have had, up to the edit numbered noted.
	known map[int32]bool
	noted int

	freshStarts map[string][]int
	attempts    map[*catalog.Row]*attempt
	// tied holds the lines that another session has as good a claim to as the owner, with that owner.
	tied map[int]*edit
}

// settle lets the edits claim lines in order of time. next is the following version's text, if there is one.
func (t *trace) settle(s *state, next *text) {
	g := &settling{state: s, adds: map[int32]int{}, removals: map[int32]int{}, tied: map[int]*edit{}}
	g.freshStarts = s.starts(func(j int) bool { return s.fresh[j] })
	var fresh []int32
	for j, id := range s.ids {
		if s.fresh[j] {
			fresh = append(fresh, id)
		}
	}
	slices.Sort(fresh)
	fresh = slices.Compact(fresh)
	var edits []*edit
	for _, e := range t.edits {
		if e.earliest <= g.committed && g.isWorthTrying(e, fresh) && g.admits(e, edits, next) {
			edits = append(edits, e)
			for _, id := range e.removed {
				g.removals[id]++
			}
		}
	}
	g.attempts = g.attemptsOf(edits)
	for k, e := range edits {
		g.remove(e)
		found := g.place(e)
		g.placeFragments(e, found, edits[:k])
		for i, id := range e.after.ids {
			if e.added[i] {
				g.adds[id]++
			}
		}
	}
	for j, owner := range g.tied {
		if g.owners[j].edit == owner {
			g.owners[j] = claim{}
		}
	}
}

func (g *settling) isTimely(e *edit) bool {
	return e.latest >= g.since-second && e.earliest <= g.authored
}

// second is by how much a commit's time is rounded up.
const second = 1000

// isWorthTrying keeps most edits from being aligned with every later version.
func (g *settling) isWorthTrying(e *edit, fresh []int32) bool {
	switch {
	case g.isTimely(e):
		return true
	case e.landed:
		return e.weightOf(fresh) >= delayedStrength
	}
	e.late++
	return !e.Whole && e.late <= maxLate || e.weightOf(fresh) > 0
}

// admits reports whether an edit can have written any line of the version.
func (g *settling) admits(e *edit, earlier []*edit, next *text) bool {
	if !e.Whole || e.Created {
		return true
	}
	// A file that is written whole repeats the lines that it had. Unless they are known, they must not be taken for new.
	hasPast := len(g.parents) > 0 || slices.ContainsFunc(earlier, func(other *edit) bool { return other.Whole })
	if len(e.seen) == 0 && (e.earliest > g.authored || e.Replaced && !hasPast) {
		return false
	}
	return next == nil || e.landed || e.after.distance(g.text) <= e.after.distance(next)
}

// remove takes a line from the earlier edit that added it, if this one removed it: whoever wrote it again has it.
func (g *settling) remove(e *edit) {
	for _, id := range e.removed {
		g.removals[id]--
		places := g.where(id)
		wasAlone := g.adds[id] == 1 && !slices.ContainsFunc(g.parents, func(p *state) bool { return p.where(id) != nil })
		if len(places) == 1 && wasAlone && g.isTimely(e) {
			g.disown(places[0], e)
		}
	}
}

func (g *settling) disown(j int, by *edit) {
	if owner := g.owners[j].edit; g.fresh[j] && owner != nil && owner.checkout == by.checkout {
		g.owners[j] = claim{}
	}
}

// place finds an edit's text in the version, and claims the lines that it added. It returns the first place.
func (g *settling) place(e *edit) *alignment {
	first := g.align(e, nil)
	taken := slices.Clone(first.inA)
	for m := first; g.take(e, m) && e.Everywhere; {
		m = g.align(e, taken)
		for j, i := range m.inA {
			taken[j] = max(taken[j], i)
		}
	}
	if common, all := e.after.shared(g.text); e.Whole && g.isTimely(e) && 2*common > all {
		for j, id := range g.ids {
			if first.inA[j] == unpaired && e.after.where(id) == nil {
				g.disown(j, e)
			}
		}
	}
	return first
}

// align leaves out the lines that have a partner in taken.
func (g *settling) align(e *edit, taken []int) *alignment {
	m := newAlignment(e.after, g.text)
	for j, i := range taken {
		if i >= 0 {
			m.inA[j] = withheld
		}
	}
	isTimely := g.isTimely(e)
	least := delayedStrength
	if isTimely {
		least = timelyStrength
	}
	accept := func(r run) bool {
		isAll := r.n == len(e.after.ids)
		return isAll && (isTimely || r.weight >= timelyStrength) || !e.Everywhere && r.strength >= least
	}
	m.pairRuns(accept, func(r run) (favour int) {
		for n := range r.n {
			// An older edit's text is more likely the one that was there already, and the new one a copy.
			if isOpen := g.fresh[r.j+n] && g.owners[r.j+n].edit == nil; e.added[r.i+n] && isOpen == (isTimely || e.Everywhere) {
				favour++
			}
		}
		if e.Everywhere {
			return favour*len(g.ids) - r.j // it has them all in turn
		}
		return favour
	})
	m.pairWrapped(max(least, 2*timelyStrength), g.freshStarts)
	m.fillGaps(false)
	return m
}

// take makes the claims of one alignment, and reports whether it found any of the edit's lines.
func (g *settling) take(e *edit, m *alignment) bool {
	var found, expected int
	isIntact := true
	for i, j := range m.inB {
		isIntact = isIntact && j >= 0
		weight := e.after.form(i).weight
		if e.added[i] && j >= 0 {
			found += weight
			expected += weight
		} else if e.added[i] && g.removals[e.after.ids[i]] <= 0 {
			expected += weight
		}
	}
	least := 0
	if 3*found < expected || e.landed && !e.Everywhere {
		least = remnantStrength
	}
	landed := false
	for j, i := range m.inA {
		if i < 0 || !e.added[i] || m.strength[j] < least || e.spent[i] && e.landed && !e.Everywhere && m.strength[j] < revivedStrength {
			continue
		}
		landed = landed || e.after.form(i).weight > 0
		if g.fresh[j] {
			g.contest(j, claim{e, i, m.strength[j]}, isIntact)
		}
	}
	for i, j := range m.inB {
		e.spent[i] = e.spent[i] || j >= 0
	}
	e.landed = e.landed || landed
	return found > 0
}

// yields reports whether a line goes to a later claim: one that is known to have added it, and is found as surely.
func (g *settling) yields(j int, c claim, isIntact bool) bool {
	owner := g.owners[j]
	if owner.edit == nil || !g.isTimely(owner.edit) && g.isTimely(c.edit) && isIntact {
		return true
	}
	return !c.edit.isBlind() && (isIntact || c.strength >= owner.strength)
}
