package postgres

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// snapshot is what is held in memory. It never changes.
type snapshot struct {
	index.Snapshot
	machines map[int32]machine
	// stored holds the entries as they were pushed, and unreadable the keys of the rest.
	stored     map[int64]*index.Entry
	unreadable map[int64]bool
	// segments holds nil for one that cannot be read.
	segments map[int64]*index.Segment
}

type machine struct {
	name                string
	generation, removal int64
}

// Snapshot implements [index.Records]. It fetches only what changed since the last one.
func (v *Reader) Snapshot() (*index.Snapshot, error) {
	if v.snapshot != nil {
		return &v.snapshot.Snapshot, nil
	}
	h := v.conn.hub
	s, err := v.counters()
	if err != nil {
		return nil, err
	}
	h.mutex.Lock()
	old := h.latest
	h.mutex.Unlock()
	if old != nil && old.Counters == s.Counters {
		s = old
	} else if err := v.load(s, old); err != nil {
		return nil, err
	}
	h.mutex.Lock()
	h.latest = s
	v.snapshot = s
	h.mutex.Unlock()
	return &s.Snapshot, nil
}

// Damaged counts the records that the snapshot leaves out because they cannot be read.
func (v *Reader) Damaged() int {
	return len(v.snapshot.unreadable) + len(v.snapshot.segments) - len(v.snapshot.Segments)
}

func (v *Reader) counters() (*snapshot, error) {
	s := &snapshot{machines: map[int32]machine{}}
	s.Birth = v.birth.UnixMicro()
	var id int32
	var m machine
	const query = `SELECT id, name, generation, removal FROM skein.machines ORDER BY id`
	return s, v.each(query, nil, []any{&id, &m.name, &m.generation, &m.removal}, func() error {
		s.machines[id] = m
		// There is no one counter, for which machines would have to queue. The hash tells equal sums apart.
		s.Generation += m.generation
		s.Removal = int64(wire.Mix(uint64(s.Removal), uint64(id), uint64(m.generation), wire.Hash(m.name)))
		return nil
	})
}

func (v *Reader) load(s, old *snapshot) error {
	if old == nil || old.Birth != s.Birth {
		old = &snapshot{stored: map[int64]*index.Entry{}, unreadable: map[int64]bool{}}
	}
	// known is the generation up to which each machine's rows are in old, if all of them still hold.
	known := map[int32]int64{}
	var ids []int32
	var since []int64
	for id, m := range s.machines {
		if was := old.machines[id]; was.name == m.name && was.removal == m.removal && was.generation <= m.generation {
			known[id] = was.generation
		}
		if known[id] != m.generation {
			ids = append(ids, id)
			since = append(since, known[id])
		}
	}
	if err := v.loadEntries(s, old, known, ids, since); err != nil {
		return err
	}
	if err := v.loadSegments(s, old, ids, since); err != nil {
		return err
	}
	s.Entries = slices.Collect(maps.Values(s.stored))
	return v.poolBills(s)
}

func (v *Reader) loadEntries(s, old *snapshot, known map[int32]int64, machines []int32, since []int64) error {
	s.stored = maps.Clone(old.stored)
	s.unreadable = maps.Clone(old.unreadable)
	maps.DeleteFunc(s.stored, func(id int64, _ *index.Entry) bool { return known[machineOf(id)] == 0 })
	maps.DeleteFunc(s.unreadable, func(id int64, _ bool) bool { return known[machineOf(id)] == 0 })
	const query = `SELECT id, entry
		FROM skein.sessions JOIN unnest($1::int[], $2::bigint[]) AS seen (machine, since) USING (machine) WHERE generation > since`
	var id int64
	var record []byte
	return v.each(query, []any{machines, since}, []any{&id, &record}, func() error {
		if e, err := entryOf(id, record); err == nil && plausible(e) {
			e.Machine = s.machines[machineOf(id)].name
			s.stored[id] = e
			delete(s.unreadable, id)
		} else {
			s.unreadable[id] = true
			delete(s.stored, id)
		}
		return nil
	})
}

// plausible rejects what no index would have written, and the rest of skein relies on not to occur.
func plausible(e *index.Entry) bool {
	const maxMessages = 1 << 30
	isTime := func(millis int64) bool { return millis == wire.Millis(time.UnixMilli(millis)) }
	return e.Agent != "" && e.NativeID != "" && !e.Unfinished && !e.Gone && isTime(e.Created) && isTime(e.Updated) &&
		min(e.Live, e.Turns, e.Inherited) >= 0 && max(e.Live, e.Turns, e.Inherited) <= e.Messages && e.Messages <= maxMessages
}

func (v *Reader) loadSegments(s, old *snapshot, machines []int32, since []int64) error {
	const query = `SELECT id, part, CASE WHEN generation > since THEN docs END
		FROM skein.segments LEFT JOIN unnest($1::int[], $2::bigint[]) AS seen (machine, since) USING (machine)`
	s.segments = map[int64]*index.Segment{}
	var id int64
	var part wire.BodyPart
	var record []byte
	err := v.each(query, []any{machines, since}, []any{&id, &part, &record}, func() error {
		segment := old.segments[id]
		if record != nil {
			segment = segmentOf(id, part, record)
		}
		s.segments[id] = segment
		if segment != nil {
			s.Segments = append(s.Segments, segment)
		}
		return nil
	})
	slices.SortFunc(s.Segments, func(a, b *index.Segment) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

// segmentOf returns nil for a segment that is damaged, or that claims another machine's text.
func segmentOf(id int64, part wire.BodyPart, record []byte) *index.Segment {
	docs, err := wire.DecodeDocs(record)
	foreign := func(d wire.Doc) bool {
		dead := d == wire.Doc{Size: d.Size}
		return d.Size < 0 || !dead && (machineOf(d.Body) != machineOf(id) || machineOf(d.Session) != machineOf(id))
	}
	if err != nil || part != wire.Talk && part != wire.Tools || slices.ContainsFunc(docs, foreign) {
		return nil
	}
	return &index.Segment{ID: id, Part: part, Docs: docs}
}
