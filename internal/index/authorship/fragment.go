package authorship

import "strings"

// fragmentWeight is what a part of a line needs to be found by itself, with nothing known of the line before.
const fragmentWeight = 14

// placeFragments claims the lines of which an edit spells only a part. Its old text can begin and end anywhere in a line.
func (g *settling) placeFragments(e *edit, m *alignment, earlier []*edit) {
	if e.Whole || len(e.before.ids) == 0 || e.landed && !g.isTimely(e) {
		return
	}
	last := len(e.after.ids) - 1
	if len(e.before.ids) == 1 && last <= 0 && (e.Everywhere || last < 0 || m.inB[0] < 0) && g.substitute(e, earlier) {
		return
	}
	switch {
	case last == 0:
		g.placeEnd(e, m, 0, 0, strings.Contains)
	case last > 0:
		g.placeEnd(e, m, 0, 1, strings.HasSuffix)
		g.placeEnd(e, m, last, -1, strings.HasPrefix)
	}
}

// substitute carries out an edit within one line on the lines that the file had, and looks for the outcome.
func (g *settling) substitute(e *edit, earlier []*edit) (claimed bool) {
	old, text := e.before.form(0).key, ""
	if len(e.after.ids) > 0 {
		text = e.after.form(0).key
	}
	if old == text {
		return false
	}
	var outcomes []int32
	for id := range g.formsSoFar(e, earlier) {
		if key := g.forms.all[id].key; key != old && strings.Contains(key, old) {
			outcomes = append(outcomes, g.forms.ofKey(keyOf(strings.ReplaceAll(key, old, text))))
			if !e.Everywhere || strings.Count(key, old) == 1 {
				continue
			}
			outcomes = append(outcomes, g.forms.ofKey(keyOf(strings.Replace(key, old, text, 1)))) // as sed does without g
		}
	}
	var lines []int
	for _, id := range outcomes {
		g.known[id] = true
		for _, j := range g.where(id) {
			if g.fresh[j] {
				lines = append(lines, j)
			}
		}
	}
	if len(lines) > 1 && !e.Everywhere {
		return false
	}
	for _, j := range lines {
		g.owners[j] = claim{e, -1, g.form(j).weight}
		e.landed = true
	}
	return len(lines) > 0
}

// formsSoFar returns those that the file may have had when an edit was made.
func (g *settling) formsSoFar(e *edit, earlier []*edit) map[int32]bool {
	add := func(t *text) {
		for _, id := range t.ids {
			g.known[id] = true
		}
	}
	if g.known == nil {
		g.known = map[int32]bool{}
		for _, parent := range g.parents {
			add(parent.text)
		}
	}
	for _, other := range earlier[g.noted:] {
		add(other.after)
	}
	g.noted = len(earlier)
	add(g.forms.text(e.seenLines()))
	return g.known
}

// placeEnd claims the line that holds an edit's first or last: the one beside its neighbour's, or else the only one that does.
func (g *settling) placeEnd(e *edit, m *alignment, i, inwards int, holds func(line, part string) bool) {
	if !e.added[i] || m.inB[i] != unpaired || e.after.form(i).weight == 0 {
		return
	}
	part := e.after.form(i)
	var lines []int
	if neighbour := m.inB[i+inwards]; neighbour >= 0 {
		if j := neighbour - inwards; j >= 0 && j < len(g.ids) && holds(g.form(j).key, part.key) {
			lines = []int{j}
		}
	} else if part.weight >= fragmentWeight && g.isTimely(e) {
		for j := range g.ids {
			if holds(g.form(j).key, part.key) {
				lines = append(lines, j)
			}
		}
	}
	if len(lines) == 1 && g.fresh[lines[0]] && !g.hadWhole(e, inwards) && g.owners[lines[0]].edit != e {
		g.owners[lines[0]] = claim{e, i, part.weight}
		e.landed = true
	}
}

// hadWhole reports whether the old text's line at that end is known to have been a whole line. Then so is
// the new one, and a longer line that holds it was changed by someone else.
func (g *settling) hadWhole(e *edit, inwards int) bool {
	id := e.before.ids[0]
	if inwards < 0 {
		id = e.before.ids[len(e.before.ids)-1]
	}
	for _, parent := range g.parents {
		if parent.where(id) != nil {
			return true
		}
	}
	return g.adds[id] > 0
}
