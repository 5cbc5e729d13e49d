//go:build linux

package histories

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ledger is the model: the words that skein must be able to give back on one machine.
//
// It takes skein at its word. A message is owed once a command has vouched for its copy or has taken it from the store.
// Where it cannot be told whether an upset command got as far as dropping something that it was told to drop, the debt is forgiven.
type ledger struct {
	// held is the store as it was last seen.
	held []transcript
	// kept and trashed hold the number of the step that made each word owed.
	kept, trashed map[word]int
	// deleted is the last step that may have moved a session's kept copy to the trash.
	deleted  map[session]int
	keepsAll bool
	// harmed is the worst that has befallen the kept copies.
	harmed harm
}

func newLedger() ledger {
	return ledger{kept: map[word]int{}, trashed: map[word]int{}, deleted: map[session]int{}}
}

func wordsOf(transcripts []transcript) map[word]bool {
	words := map[word]bool{}
	for _, t := range transcripts {
		for _, w := range t.words {
			words[w] = true
		}
	}
	return words
}

// shown returns the words that skein lists whichever twin of a session it prefers. A subagent is listed under its parent alone.
func shown(transcripts []transcript) map[word]bool {
	words := wordsOf(transcripts)
	for _, t := range transcripts {
		isParent := func(o transcript) bool { return o.session == t.session && o.subagent == 0 }
		parents := slices.DeleteFunc(slices.Clone(transcripts), func(o transcript) bool { return !isParent(o) })
		for _, w := range t.words {
			isHidden := slices.ContainsFunc(parents, func(p transcript) bool {
				return isParent(t) && !slices.Contains(p.words, w) || !isParent(t) && (p.place != t.place || len(p.words) == 0)
			})
			if isHidden || len(parents) == 0 {
				delete(words, w)
			}
		}
	}
	return words
}

// effects are what a command was seen to do.
type effects struct {
	answer
	// before is the store at the start. steady are the words that skein could list from start to end.
	before []transcript
	steady map[word]bool
	// seen were in the store at some time, taken left it by skein's hand, and newer were written after the start.
	seen, taken, newer map[word]bool
}

// command runs a step's command, checks what it took from the store, and enters what it now owes.
func (m *machine) command(s step) {
	args := m.arguments(s)
	if args == nil {
		return
	}
	line := m.note("$ %s", s.describe())
	e := &effects{before: m.held, steady: shown(m.held), seen: wordsOf(m.held), taken: map[word]bool{}}
	e.answer = m.run(s, args, func() {
		// An agent that finds its database locked writes nothing.
		if m.observe(s, e) != nil {
			return
		}
		old := wordsOf(m.held)
		if m.agentActs(s, "    ") != nil {
			return
		}
		e.newer = wordsOf(m.held)
		maps.Copy(e.seen, e.newer)
		maps.DeleteFunc(e.newer, func(w word, _ bool) bool { return old[w] })
	})
	m.script[line] += fmt.Sprint("  # ", e.answer)
	if err := m.observe(s, e); err != nil {
		fail("the agent cannot read its store", "%v", err)
	}
	if e.exit == 0 {
		m.tally["ok: "+strings.Fields(strings.TrimPrefix(s.command, "hub "))[0]]++
	}
	m.checkTaken(s, e)
	m.forgive(s, e)
	m.enter(s, e)
	m.checkCarried(s, e)
}

// checkCarried holds the commands that are meant to lose nothing, even to the trash, to that.
func (m *machine) checkCarried(s step, e *effects) {
	if !e.vouches() || s.upset == actMeanwhile {
		return
	}
	var owed map[word]bool
	switch {
	case s.is("import"):
		owed = maps.Clone(m.bundled)
	case s.is("archive") || s.is("move"):
		owed = map[word]bool{}
	default:
		return
	}
	if s.upset != actAtQuestion && owed != nil {
		maps.Copy(owed, shown(e.before))
	}
	m.tally["messages carried"] += len(owed)
	for _, w := range slices.Sorted(maps.Keys(m.unfound(owed))) {
		fail("a carried message cannot be found and read", "%s", w)
	}
	held := wordsOf(m.held)
	for w := range owed {
		if !held[w] {
			m.kept[w] = s.number
		}
	}
}

// observe looks at what skein has done to the store since it was last seen.
func (m *machine) observe(s step, e *effects) error {
	held, err := m.store.read()
	if err != nil {
		return err
	}
	was, is := wordsOf(m.held), wordsOf(held)
	for w := range was {
		if !is[w] {
			e.taken[w] = true
			m.trashed[w] = s.number
		}
	}
	for w := range is {
		e.seen[w] = true
		if !was[w] { // it is the agent's again
			delete(e.taken, w)
			delete(m.trashed, w)
		}
	}
	still := shown(held)
	maps.DeleteFunc(e.steady, func(w word, _ bool) bool { return !still[w] })
	m.held = held
	return nil
}

func (m *machine) isInUse(name session, transcripts []transcript) bool {
	for w := range wordsOf(transcripts) {
		if m.messages[w].session == name && m.messages[w].recent {
			return true
		}
	}
	return false
}

// mayTake reports whether a command was asked to take a session.
func (m *machine) mayTake(s step, e *effects, name session) bool {
	if s.has("--older-than") {
		return !m.isInUse(name, e.before)
	}
	return s.is("import") || s.is("move") || name == s.session && (s.is("archive") || s.is("delete") || s.is("hub pull") || s.is("restore"))
}

func (m *machine) checkTaken(s step, e *effects) {
	for _, w := range slices.Sorted(maps.Keys(e.taken)) {
		name := m.messages[w].session
		switch {
		case e.newer[w] && s.asks():
			fail("a plan took what is newer", "%s left the store", w)
		case s.has("--older-than") && !m.mayTake(s, e, name):
			fail("a prune took a session in use", "%s left the store", w)
		case !m.mayTake(s, e, name):
			fail("a command took what it was not asked to", "%s left the store", w)
		}
	}
}

// forgive strikes out what a command was told to drop.
func (m *machine) forgive(s step, e *effects) {
	mayHaveActed := e.exit == 0 || s.upset == killed || s.upset == interrupted || s.upset == actMeanwhile
	for w, message := range m.messages {
		name := message.session
		switch {
		case s.deletes() && m.mayTake(s, e, name):
			m.deleted[name] = s.number
			wasTaken := slices.ContainsFunc(slices.Collect(maps.Keys(e.taken)), func(w word) bool { return m.messages[w].session == name })
			if s.has("--purge") && (wasTaken || mayHaveActed && (s.is("delete") || s.upset != undisturbed)) {
				delete(m.kept, w)
				delete(m.trashed, w)
			}
		case s.is("trash empty") && (!e.vouches() || s.upset != undisturbed || m.lists(e.answer, name, func(listed) bool { return true })):
			delete(m.trashed, w)
			if m.kept[w] < m.deleted[name] {
				delete(m.kept, w)
			}
		case s.is("keep ID --off") && name == s.session && mayHaveActed && e.seen[w]:
			delete(m.kept, w)
		}
	}
}

func (m *machine) lists(a answer, name session, is func(listed) bool) bool {
	return slices.ContainsFunc(a.Result.Sessions, func(l listed) bool { return strings.HasPrefix(l.ID, m.store.id(name)) && is(l) })
}

// enter notes what a command has vouched for.
func (m *machine) enter(s step, e *effects) {
	if s.is("keep --all") {
		m.keepsAll = !s.has("--off") && (e.exit == 0 || m.keepsAll)
	}
	if !e.vouches() {
		return
	}
	listing := e.answer
	if s.is("keep --verify") {
		listing = m.skein("list")
	}
	// Only these commands promise to notice a harm.
	notices := m.harmed == "" || s.is("keep --verify") || s.command == "keep ID" || s.command == "keep --all" && m.harmed != corruptCopies
	for w := range e.steady {
		name := m.messages[w].session
		var isKept bool
		switch s.command {
		case "keep ID", "star ID":
			// The plain id can name an erased session, of which the one in the store is only a namesake.
			isKept = name == s.session && !e.Result.Session.Gone
		case "keep --all", "index":
			isKept = m.keepsAll
		case "list", "keep --verify":
			isKept = m.keepsAll || m.lists(listing, name, func(l listed) bool { return l.Kept && !l.Gone })
		}
		if isKept && notices {
			m.kept[w] = s.number
		}
		if s.is("hub push") {
			m.pushed[w] = true
		}
	}
}

func (m *machine) forgetCopies(h harm) {
	clear(m.kept)
	if m.harmed != corruptCopies {
		m.harmed = h
	}
}
