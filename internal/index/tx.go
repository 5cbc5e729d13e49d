package index

import (
	"iter"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/wire"
)

// Tx changes an index. Only one may be open at a time, across all processes.
type Tx struct {
	Reader
	counters Counters
	// Chores is the unfinished work that the commit will record, a word each.
	Chores []string
	lastID int64
	dead   map[int64][]int64 // bodies by segment
}

// Write replaces a session from some point on.
type Write struct {
	// Entry gets a Key if it has none.
	Entry *Entry
	// Detail and Progress are made by [Document]. With a nil Detail both stay, and Bodies are only added.
	Detail, Progress []byte
	// Bodies replace the stored chunks that start after message After.
	After  int
	Bodies iter.Seq2[Body, error]
	// Bills replace the stored pages from FromPage on; a negative FromPage leaves them all.
	FromPage int
	Bills    []wire.BillPage
}

func (t *Tx) exec(query string, args ...any) error {
	stmt, err := t.statement(query)
	if err != nil {
		return err
	}
	_, err = stmt.Exec(args...)
	return err
}

// newID never repeats, so a stale reference cannot come to mean another row.
func (t *Tx) newID() int64 {
	t.lastID++
	return t.lastID
}

// Generation returns the number that this change will commit as.
func (t *Tx) Generation() int64 { return t.counters.Generation }

// Entries returns the sessions as this change has left them so far, in a map of the caller's own.
func (t *Tx) Entries() (map[int64]*Entry, error) {
	s := &Snapshot{Counters: t.counters}
	old := t.db.latest.Load()
	if old == nil {
		old = &Snapshot{}
	}
	err := t.loadEntries(s, old)
	return s.ByKey(), err
}

// AddChore records unfinished work.
func (t *Tx) AddChore(chore string) {
	if !slices.Contains(t.Chores, chore) {
		t.Chores = append(t.Chores, chore)
	}
}

// Put stores a session.
func (t *Tx) Put(w Write) error {
	e := w.Entry
	isNew := e.Key == 0
	if isNew {
		e.Key = t.newID()
	}
	err := t.exec(`INSERT INTO sessions (id, generation, entry) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET generation = excluded.generation, entry = excluded.entry`, e.Key, t.counters.Generation, e.encode())
	if err != nil {
		return err
	}
	if w.Detail != nil {
		if err := t.putDetail(w, isNew); err != nil {
			return err
		}
	}
	if w.Bodies != nil {
		if err := t.addBodies(e.Key, w.Bodies); err != nil {
			return err
		}
	}
	return t.putBills(w, isNew)
}

// putDetail also drops the bodies that the write replaces.
func (t *Tx) putDetail(w Write, isNew bool) error {
	err := t.exec(`INSERT INTO details (session, detail, progress) VALUES ($1, $2, $3)
		ON CONFLICT (session) DO UPDATE SET detail = excluded.detail, progress = excluded.progress`, w.Entry.Key, w.Detail, w.Progress)
	if err != nil || isNew {
		return err
	}
	return t.dropBodies(w.Entry.Key, w.After)
}

func (t *Tx) putBills(w Write, isNew bool) error {
	if w.FromPage >= 0 && !isNew {
		if err := t.exec(`DELETE FROM bills WHERE session = $1 AND page >= $2`, w.Entry.Key, w.FromPage); err != nil {
			return err
		}
	}
	const insert = `INSERT INTO bills (session, page, generation, ids, data) VALUES ($1, $2, $3, $4, $5)`
	for _, p := range w.Bills {
		if err := t.exec(insert, w.Entry.Key, p.Number, t.counters.Generation, p.IDs, p.Data); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) addBodies(key int64, bodies iter.Seq2[Body, error]) error {
	const insert = `INSERT INTO bodies (id, session, first, last, part, size, digest, segment) VALUES ($1, $2, $3, $4, $5, $6, $7, 0)`
	for b, err := range bodies {
		if err != nil {
			return err
		}
		id := t.newID()
		if err := t.exec(insert, id, key, b.First, b.Last, int(b.Part), b.Size, int64(b.Digest)); err != nil {
			return err
		}
		if err := t.exec(`INSERT INTO texts (id, data) VALUES ($1, $2)`, id, b.Data); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) dropBodies(key int64, after int) error {
	const where = ` FROM bodies WHERE session = $1 AND first > $2`
	var id, segment int64
	err := t.each(`SELECT id, segment`+where, []any{key, after}, []any{&id, &segment}, func() error {
		t.dead[segment] = append(t.dead[segment], id)
		return nil
	})
	if err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM texts WHERE id IN (SELECT id`+where+`)`, key, after); err != nil {
		return err
	}
	return t.exec(`DELETE`+where, key, after)
}

// Remove deletes a session. Its terms stay in their segments until those are rebuilt.
func (t *Tx) Remove(key int64) error {
	t.counters.Removal = t.counters.Generation
	if err := t.dropBodies(key, 0); err != nil {
		return err
	}
	for _, from := range []string{`sessions WHERE id`, `details WHERE session`, `bills WHERE session`} {
		if err := t.exec(`DELETE FROM `+from+` = $1`, key); err != nil {
			return err
		}
	}
	return nil
}

// PutSegment stores a segment.
func (t *Tx) PutSegment(part Part, docs []Doc, blocks []postings.Block) error {
	id := t.newID()
	const insert = `INSERT INTO segments (id, part, generation, docs) VALUES ($1, $2, $3, $4)`
	if err := t.exec(insert, id, int(part), t.counters.Generation, wire.EncodeDocs(docs)); err != nil {
		return err
	}
	for _, b := range blocks {
		if err := t.exec(`INSERT INTO blocks (segment, last, data) VALUES ($1, $2, $3)`, id, append([]byte{}, b.Last...), b.Data); err != nil {
			return err
		}
	}
	for _, d := range docs {
		if err := t.exec(`UPDATE bodies SET segment = $1 WHERE id = $2`, id, d.Body); err != nil {
			return err
		}
	}
	return nil
}

// RemoveSegment deletes a segment whose live documents other segments cover.
func (t *Tx) RemoveSegment(id int64) error {
	if err := t.exec(`DELETE FROM blocks WHERE segment = $1`, id); err != nil {
		return err
	}
	return t.exec(`DELETE FROM segments WHERE id = $1`, id)
}

// SetNote stores a value under a name; nil removes it.
func (t *Tx) SetNote(name string, value any) error {
	if value == nil {
		return t.exec(`DELETE FROM notes WHERE name = $1`, name)
	}
	data, err := Document(value)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO notes (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, data)
}

// Commit makes the changes visible together.
func (t *Tx) Commit() error {
	delete(t.dead, 0)
	for segment, bodies := range t.dead {
		if err := t.markDead(segment, bodies); err != nil {
			return err
		}
	}
	err := t.exec(`UPDATE state SET generation = $1, removal = $2, last_id = $3, chores = $4`,
		t.counters.Generation, t.counters.Removal, t.lastID, strings.Join(t.Chores, " "))
	if err != nil {
		return err
	}
	return t.tx.Commit()
}

func (t *Tx) markDead(segment int64, bodies []int64) error {
	var record []byte
	if err := t.one(`SELECT docs FROM segments WHERE id = $1`, []any{segment}, blob{&record}); err != nil {
		return err
	}
	docs, err := wire.DecodeDocs(record)
	if err != nil {
		return err
	}
	slices.Sort(bodies)
	for i, d := range docs {
		if _, dead := slices.BinarySearch(bodies, d.Body); dead {
			docs[i] = Doc{Size: d.Size}
		}
	}
	return t.exec(`UPDATE segments SET generation = $1, docs = $2 WHERE id = $3`, t.counters.Generation, wire.EncodeDocs(docs), segment)
}
