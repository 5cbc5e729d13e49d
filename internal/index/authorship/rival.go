package authorship

import "github.com/skein-cli/skein/internal/index/catalog"

// attempt is what one session added before a version. Sessions that try the same task, on
// branches or in worktrees, have lines in common, and only their other lines tell whose work was kept.
type attempt struct {
	// kept are the forms that are new in the version, and lost reports that it lacks some which no edit removed.
	kept map[int32]bool
	lost bool
}

// verdict says who has a line that two sessions claim.
type verdict int

const (
	noRivals verdict = iota
	earlierWins
	laterWins
	neitherWins
)

// attemptsOf needs the removals of all the edits.
func (g *settling) attemptsOf(edits []*edit) map[*catalog.Row]*attempt {
	attempts := map[*catalog.Row]*attempt{}
	for _, e := range edits {
		if e.landed {
			continue
		}
		if attempts[e.Row] == nil {
			attempts[e.Row] = &attempt{kept: map[int32]bool{}}
		}
		a := attempts[e.Row]
		for i, id := range e.after.ids {
			if !e.added[i] || e.after.form(i).weight == 0 {
				continue
			}
			a.lost = a.lost || g.where(id) == nil && g.removals[id] == 0
			for _, j := range g.where(id) {
				if g.fresh[j] {
					a.kept[id] = true
				}
			}
		}
	}
	return attempts
}

// exceeds reports whether the version has a line of a's that other did not write.
func (a *attempt) exceeds(other *attempt) bool {
	for id := range a.kept {
		if !other.kept[id] {
			return true
		}
	}
	return false
}

// beats reports whether the version is a's work, with nothing to show for other's.
func (a *attempt) beats(other *attempt) bool {
	return other.lost && !other.exceeds(a) && (!a.lost || a.exceeds(other))
}

// judge compares the sessions of a line's owner and of a later edit that is known to have added the line too.
func (g *settling) judge(j int, later *edit) verdict {
	earlier := g.owners[j].edit
	if earlier == nil || earlier.Row == later.Row || later.isBlind() || g.isTimely(earlier) != g.isTimely(later) {
		return noRivals
	}
	first, second := g.attempts[earlier.Row], g.attempts[later.Row]
	switch {
	case first == nil || second == nil:
		return noRivals
	case first.beats(second):
		return earlierWins
	case second.beats(first):
		return laterWins
	case earlier.checkout == later.checkout || len(g.where(g.ids[j])) > 1 || second.exceeds(first):
		return noRivals // in one checkout, the line must have been gone for the later edit to add it
	case first.exceeds(second):
		return earlierWins
	}
	return neitherWins
}

// contest gives a fresh line to a claim, unless its owner's is better.
func (g *settling) contest(j int, c claim, isIntact bool) {
	v := g.judge(j, c.edit)
	if v == laterWins || v == noRivals && g.yields(j, c, isIntact) {
		g.owners[j] = c
	}
	if v == neitherWins {
		g.tied[j] = g.owners[j].edit
	}
}
