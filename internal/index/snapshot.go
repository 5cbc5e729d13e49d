package index

import (
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/wire"
)

// Snapshot is the part of an index that is held in memory. It never changes.
type Snapshot struct {
	Counters
	// Entries are in no promised order, but mostly in that of [ByRecency].
	Entries []*Entry
	// Chores is the work that a refresh has yet to finish.
	Chores []string
	// Unindexed reports that some text is stored but cannot be searched yet.
	Unindexed bool
	// Segments are in order of their ids.
	Segments []*Segment

	// unpacked counts the entries that the catalog file does not have as they are, and packedRemoval is the last that it knows of.
	unpacked      int
	packedRemoval int64
}

// ByKey returns the entries in a map of the caller's own.
func (s *Snapshot) ByKey() map[int64]*Entry {
	byKey := make(map[int64]*Entry, len(s.Entries))
	for _, e := range s.Entries {
		byKey[e.Key] = e
	}
	return byKey
}

// ChoreBuild is the chore of a new index, until every store has been read once.
const ChoreBuild = "build"

// Building reports whether the index has yet to see all the stores.
func (s *Snapshot) Building() bool { return slices.Contains(s.Chores, ChoreBuild) }

// ChoreText is the chore of an index that has read some sessions without storing their text.
const ChoreText = "text"

// LacksText reports whether the index has that chore.
func (s *Snapshot) LacksText() bool { return slices.Contains(s.Chores, ChoreText) }

// Counters tell states of an index apart.
type Counters struct {
	// Birth differs between an index and the one that replaced it.
	Birth int64
	// Generation counts commits; Removal is the last that removed a session.
	Generation, Removal int64
}

// Segment describes one batch of the inverted index.
type Segment struct {
	ID   int64
	Part Part
	Docs []Doc

	generation int64
}

// Doc is one document of a segment. It is dead, with a zero Body, once its text was replaced or removed.
type Doc = wire.Doc

// Snapshot implements [Records]. It reads only what changed since the last one.
func (r *Reader) Snapshot() (*Snapshot, error) {
	var now Counters
	var chores string
	var packed int64
	const query = `SELECT birth, generation, removal, chores, packed FROM state`
	err := r.one(query, nil, &now.Birth, &now.Generation, &now.Removal, &chores, &packed)
	if err != nil {
		return nil, err
	}
	if old := r.db.latest.Load(); old != nil && old.Counters == now {
		return old, nil
	}
	r.db.loading.Lock()
	defer r.db.loading.Unlock()
	old := r.db.latest.Load()
	if old != nil && old.Counters == now {
		return old, nil
	}
	isOlder := old != nil && old.Birth == now.Birth && old.Generation > now.Generation
	if isOlder { // this reader began just before a commit that another has seen
		if old = r.db.previous; old != nil && old.Counters == now {
			return old, nil
		}
	}
	if old == nil || old.Birth != now.Birth || old.Generation > now.Generation {
		old = &Snapshot{}
	}
	s := &Snapshot{Counters: now, Chores: strings.Fields(chores)}
	entries := old
	if old.Entries == nil || old.Removal != s.Removal {
		entries = r.db.loadCatalog(packed)
	}
	if err := r.loadEntries(s, entries); err != nil {
		return nil, err
	}
	if err := r.loadSegments(s, old); err != nil {
		return nil, err
	}
	if !isOlder {
		r.db.previous = r.db.latest.Swap(s)
	}
	return s, nil
}

// loadEntries reads only those that have changed since old, unless one was removed.
func (r *Reader) loadEntries(s, old *Snapshot) error {
	query := `SELECT id, entry FROM sessions WHERE generation > $1`
	args := []any{old.Generation}
	if old.Entries == nil || old.Removal != s.Removal {
		query = `SELECT id, entry FROM sessions`
		args = nil
		old = &Snapshot{}
	}
	s.Entries = []*Entry{}
	changed := map[int64]bool{}
	var key int64
	var record []byte
	err := r.each(query, args, []any{&key, blob{&record}}, func() error {
		e := &Entry{Key: key}
		s.Entries = append(s.Entries, e)
		changed[key] = true
		return e.decode(record)
	})
	s.packedRemoval = old.packedRemoval
	s.unpacked = old.unpacked + len(changed)
	if len(changed) == 0 && old.Entries != nil {
		s.Entries = old.Entries
		return err
	}
	slices.SortFunc(s.Entries, ByRecency)
	s.Entries = slices.Grow(s.Entries, len(old.Entries))
	for _, e := range old.Entries {
		if !changed[e.Key] {
			s.Entries = append(s.Entries, e)
		}
	}
	return err
}

func (r *Reader) loadSegments(s, old *Snapshot) error {
	known := map[int64]*Segment{}
	for _, segment := range old.Segments {
		known[segment.ID] = segment
	}
	var row Segment
	var record []byte
	const query = `SELECT id, part, generation, CASE WHEN generation > $1 THEN docs END FROM segments ORDER BY id`
	err := r.each(query, []any{old.Generation}, []any{&row.ID, &row.Part, &row.generation, blob{&record}}, func() (err error) {
		segment := known[row.ID]
		if segment == nil || segment.generation != row.generation {
			segment = new(row)
			segment.Docs, err = wire.DecodeDocs(record)
		}
		s.Segments = append(s.Segments, segment)
		return err
	})
	if err != nil {
		return err
	}
	return r.one(`SELECT EXISTS (SELECT 1 FROM bodies WHERE segment = 0)`, nil, &s.Unindexed)
}

// Unindexed returns the bodies of one part that no segment covers, oldest row first.
func (r *Reader) Unindexed(part Part) (docs []Doc, err error) {
	var d Doc
	const query = `SELECT id, session, size FROM bodies WHERE segment = 0 AND part = $1 ORDER BY id`
	err = r.each(query, []any{int(part)}, []any{&d.Body, &d.Session, &d.Size}, func() error {
		docs = append(docs, d)
		return nil
	})
	return docs, err
}
