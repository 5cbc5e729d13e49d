// Package catalog turns an index's entries into the sessions that a person
// sees: each once, under an id of its own, with subagents below their parents.
package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/index"
)

// Row is one session.
type Row struct {
	*index.Entry
	// N is the row's place in [Catalog.Rows].
	N int
	// Above is the parent of a subagent, and Below holds a session's own subagents, newest first.
	Above *Row
	Below []*Row
	// Versions are the earlier ones that have messages which it has lost, newest first. It is Above them, but they are not Below it.
	Versions []*Row
	// Forks are the sessions that name it as their origin.
	Forks []*Row
	// Taker is the latest session that it was handed off to.
	Taker *Row

	suffix      string
	hasNamesake bool
	// next is the next younger session, of any agent, with the same native id.
	next *Row
	// others are the session's lesser entries.
	others []*index.Entry
}

// Entries returns every entry of the session, the fullest first.
func (r *Row) Entries() []*index.Entry { return append([]*index.Entry{r.Entry}, r.others...) }

// Machines names those that have pushed the session to a hub, the one with the fullest entry first.
func (r *Row) Machines() (names []string) {
	for _, e := range r.Entries() {
		if e.Machine != "" && e.Erased == r.Erased {
			names = append(names, e.Machine)
		}
	}
	return names
}

// ID returns the session's unique id.
func (r *Row) ID() string { return r.Agent + ":" + r.ownID() }

// Top returns the session that r is a subagent of, at any remove, or r itself.
func (r *Row) Top() *Row {
	for r.Above != nil {
		r = r.Above
	}
	return r
}

// Family returns r and all the subagents below it.
func (r *Row) Family() []*Row {
	rows := []*Row{r}
	for _, child := range r.Below {
		rows = append(rows, child.Family()...)
	}
	return rows
}

// StoreBytes returns the room that the transcripts of a session and its subagents take in their agent's store.
func (r *Row) StoreBytes() (size int64) {
	if !r.Gone {
		size = r.Size
	}
	for _, child := range r.Below {
		size += child.StoreBytes()
	}
	return size
}

// IsEmpty reports whether the session has nothing to show.
func (r *Row) IsEmpty() bool { return r.Messages == 0 && r.Title == "" && r.Versions == nil }

// Twins returns the entries of the other files that its store has under its id.
func (r *Row) Twins() (twins []*index.Entry) {
	for _, e := range r.others {
		if !e.Erased && (e.IsTwin() || r.IsTwin()) && e.Root == r.Root {
			twins = append(twins, e)
		}
	}
	return twins
}

// CopyStamp changes whenever the session or a twin needs copying again.
func (r *Row) CopyStamp() uint64 {
	stamp := r.Entry.CopyStamp()
	for _, twin := range r.Twins() {
		stamp += twin.CopyStamp()
	}
	return stamp
}

// Catalog is the sessions of one snapshot. It never changes.
type Catalog struct {
	Snapshot *index.Snapshot
	// Rows are the sessions, most recently active first.
	Rows []*Row
	// Erased are the sessions of which only token counts remain.
	Erased []*Row

	byNativeID map[string]*Row // the oldest
	byKey      func() map[int64]*Row
	lots       func() *idLots
}

// New builds the catalog of the entries that are in scope.
func New(s *index.Snapshot, inScope func(*index.Entry) bool) *Catalog {
	c := &Catalog{Snapshot: s, byNativeID: make(map[string]*Row, len(s.Entries)), Rows: make([]*Row, 0, len(s.Entries))}
	rows := make([]Row, 0, len(s.Entries))
	stale := index.StaleTwins(s.Entries)
	for _, e := range s.Entries {
		if !e.Erased && !inScope(e) || stale[e] != nil && inScope(stale[e]) {
			continue
		}
		rows = append(rows, Row{Entry: e})
		r := c.enter(&rows[len(rows)-1])
		if r == nil {
			continue
		}
		rows = rows[:len(rows)-1]
		if index.IsFuller(e, r.Entry) {
			r.Entry, e = e, r.Entry
		}
		r.others = append(r.others, e)
	}
	for e, live := range stale {
		if row := c.Find(live.Identity()); row != nil && inScope(e) {
			row.others = append(row.others, e)
		}
	}
	for i := range rows {
		switch r := &rows[i]; {
		case r.Erased:
			c.Erased = append(c.Erased, r)
		case r.IsVersion() && c.isCurrent(r):
			c.leave(r)
		default:
			c.Rows = append(c.Rows, r)
			c.addPartings(r)
		}
	}
	slices.SortFunc(c.Rows, byRecency)
	slices.SortFunc(c.Erased, byRecency)
	uniteProjects(c.Rows, c.Erased)
	for n, r := range c.Rows {
		r.N = n
		c.link(r)
	}
	for _, r := range c.Erased {
		c.link(r)
	}
	c.linkHandoffs()
	c.byKey = sync.OnceValue(c.mapKeys)
	c.lots = sync.OnceValue(c.dealIDs)
	return c
}

func byRecency(a, b *Row) int { return index.ByRecency(a.Entry, b.Entry) }

// link gives a row its suffix and its parent. An orphan stays at the top, and no link may close a circle.
func (c *Catalog) link(r *Row) {
	if r.hasNamesake && c.needsSuffix(r) {
		r.suffix = r.Identity().Suffix()
	}
	if r.IsVersion() {
		if r.Above = c.Find(r.Session()); r.Above != nil {
			r.Above.Versions = append(r.Above.Versions, r)
		}
		return
	}
	if origin := c.Relative(r, r.ForkOf); origin != nil && !r.Erased {
		origin.Forks = append(origin.Forks, r)
	}
	if parent := c.Relative(r, r.Parent); parent != nil && !r.Erased && parent.Top() != r {
		r.Above = parent
		parent.Below = append(parent.Below, r)
	}
}

// linkHandoffs passes over forks and subagents, which have the mark only as copied history.
func (c *Catalog) linkHandoffs() {
	for _, r := range c.Rows {
		if r.HandedFrom == "" || r.ForkOf != "" || r.Above != nil {
			continue
		}
		agentName, id, _ := strings.Cut(r.HandedFrom, ":")
		nativeID, _, _ := strings.Cut(id, "@")
		for _, giver := range slices.AppendSeq(slices.Collect(c.Namesakes(agentName, id)), c.Namesakes(agentName, nativeID)) {
			if giver == r || giver.Erased || giver.ID() != r.HandedFrom {
				continue
			}
			if giver.Taker == nil || giver.Taker.Created < r.Created {
				giver.Taker = r
			}
		}
	}
}

// ByKey returns the session in an index row, or nil if the catalog leaves that row out.
func (c *Catalog) ByKey(key int64) *Row { return c.byKey()[key] }

func (c *Catalog) mapKeys() map[int64]*Row {
	byKey := make(map[int64]*Row, len(c.Rows))
	for _, r := range c.Rows {
		byKey[r.Key] = r
	}
	return byKey
}

// Resolve returns the sessions that text may mean: those it names exactly, else
// those it is a prefix of. agents, if not nil, are the agents to look in, the one that was named first.
func (c *Catalog) Resolve(agents []string, text string) []*Row {
	var exact, prefixed []*Row
	for _, r := range c.Rows {
		if text == "" || agents != nil && !slices.Contains(agents, r.Agent) {
			continue
		}
		if id := r.ownID(); id == text {
			if agents != nil && r.Agent == agents[0] {
				return []*Row{r}
			}
			exact = append(exact, r)
		} else if r.isNamedBy(id, text) {
			prefixed = append(prefixed, r)
		}
	}
	if exact != nil {
		return exact
	}
	// A subagent's id can be made from its parent's, and must not make that one ambiguous.
	if len(prefixed) > 1 {
		top := prefixed[0].Top()
		unrelated := func(r *Row) bool { return r.Top() != top || !strings.HasPrefix(r.NativeID, top.NativeID) }
		if slices.Contains(prefixed, top) && !slices.ContainsFunc(prefixed, unrelated) {
			return []*Row{top}
		}
	}
	return prefixed
}
