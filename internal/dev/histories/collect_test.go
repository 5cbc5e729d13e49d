//go:build linux

package histories

import (
	"maps"
	"slices"
	"strings"
)

// collect has the agent erase all that it has, and then asks skein for what it owes.
func (m *machine) collect(choice int) {
	missing := map[word]bool{}
	for w := range m.kept {
		missing[w] = true
	}
	for w := range m.trashed {
		missing[w] = true
	}
	if len(missing) == 0 {
		return
	}
	m.tally["messages owed"] += len(missing)
	held := wordsOf(m.held)
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(m.kept)), func(w word) bool { return held[w] })
	m.tally["messages kept after they left the store"] += len(lost)
	m.note("the agent erases everything")
	must(m.store.remove(m.held...))

	// A deleted session's kept copy is in the trash too.
	for range len(m.messages) {
		if !m.restoreTrash(missing) {
			break
		}
	}
	if len(lost) > 0 {
		for w := range m.unfound(map[word]bool{lost[choice%len(lost)]: true}) {
			fail("a kept message cannot be found and read", "%s", w)
		}
	}
	m.restoreKept(missing)
	for _, w := range slices.Sorted(maps.Keys(missing)) {
		if m.trashed[w] > 0 {
			fail("a deleted message cannot be restored", "%s", w)
		}
		fail("a kept message cannot be restored", "%s", w)
	}
}

// restore strikes out what comes back to the store, and empties that again.
func (m *machine) restore(id string, missing map[word]bool) bool {
	a := m.skein("restore", id)
	held, err := m.store.read()
	if err != nil {
		fail("the agent cannot read its store", "after restore %s: %v", id, err)
	}
	back := wordsOf(held)
	m.note("$ skein restore %s  # %v; gives %v, which the agent erases", id, a, slices.Sorted(maps.Keys(back)))
	maps.DeleteFunc(missing, func(w word, _ bool) bool { return back[w] })
	must(m.store.remove(held...))
	return a.exit == 0
}

// restoreTrash reports whether it is worth another round: an id can be in the trash more than once.
func (m *machine) restoreTrash(missing map[word]bool) (again bool) {
	done := map[string]bool{}
	for _, s := range m.skein("trash").Result.Sessions {
		if restored, tried := done[s.ID]; tried {
			again = again || restored
			continue
		}
		done[s.ID] = m.restore(s.ID, missing)
	}
	return again
}

func (m *machine) restoreKept(missing map[word]bool) {
	if len(missing) == 0 {
		return
	}
	tried := map[string]bool{}
	try := func(id string) {
		if !tried[id] {
			tried[id] = true
			m.restore(id, missing)
		}
	}
	for _, s := range m.skein("list", "--limit", "0").Result.Sessions {
		if m.awaits(s.ID, missing) {
			try(s.ID)
		}
		if !m.awaits(s.ID, missing) {
			continue
		}
		for _, version := range m.skein("keep", "--list", s.ID).Result.Versions {
			if m.awaits(s.ID, missing) {
				try(version.ID)
			}
		}
	}
	// What is not listed, such as a subagent whose parent is gone, is found by its words.
	for _, w := range slices.Sorted(maps.Keys(missing)) {
		if !missing[w] {
			continue
		}
		for _, id := range m.search(w, "--subagents") {
			try(id)
		}
	}
}

// awaits reports whether a word of the session with this id is missing.
func (m *machine) awaits(id string, missing map[word]bool) bool {
	for w := range missing {
		if strings.HasPrefix(id, m.store.id(m.messages[w].session)) {
			return true
		}
	}
	return false
}

// search returns the ids of the sessions, subagents and versions that a search for a word points to.
func (m *machine) search(w word, flags ...string) (ids []string) {
	for _, s := range m.skein(append([]string{"search", `"` + string(w) + `"`}, flags...)...).Result.Sessions {
		for _, match := range s.Matches {
			ids = append(ids, match.SessionID)
		}
	}
	return slices.Compact(ids)
}

// unfound returns the words that searching and reading do not show.
func (m *machine) unfound(words map[word]bool, flags ...string) map[word]bool {
	missing := maps.Clone(words)
	for _, w := range slices.Sorted(maps.Keys(words)) {
		if !missing[w] {
			continue
		}
		for _, id := range m.search(w, flags...) {
			m.read(id, missing, flags...)
		}
	}
	return missing
}

// read strikes out the words of a session.
func (m *machine) read(id string, missing map[word]bool, flags ...string) {
	for _, message := range m.skein(append([]string{"read", id, "--limit", "0"}, flags...)...).Result.Messages {
		for _, w := range wordsIn(message.Text) {
			delete(missing, w)
		}
	}
}

func (m *machine) collectFromHub() {
	m.tally["messages owed by the hub"] += len(m.pushed)
	for _, w := range slices.Sorted(maps.Keys(m.unfound(m.pushed, "--hub"))) {
		fail("a pushed message cannot be found and read", "%s", w)
	}
}
