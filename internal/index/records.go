package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

// Records is one consistent state of an index, and all that a query needs from a
// database. It serves one goroutine at a time.
type Records interface {
	// Snapshot returns the sessions and segments.
	Snapshot() (*Snapshot, error)
	// Blocks visits, in every segment, the blocks that can hold the terms from first to last.
	Blocks(first, last string, visit func(segment int64, block []byte) error) error
	// Analyser returns the way to look words up in those blocks.
	Analyser() Analyser
	// Body returns the compressed data of a body.
	Body(id int64) ([]byte, error)
	// NewBodyReader returns the way to unpack that data. Any goroutine may call it.
	NewBodyReader() BodyReader
	// Chunk returns the bodies of the chunk that holds a message.
	Chunk(key int64, index int) ([]Body, error)
	// Detail returns the rest of a session's description.
	Detail(key int64) (*Detail, error)
	// BillPages returns a session's pages from number from on that were written after generation since.
	BillPages(key int64, from int, since int64) ([]wire.BillPage, error)
	Close()
}

// Analyser knows by which terms some segments hold the words of a text. See [wire.Analyser].
type Analyser interface {
	Range(word string, prefix bool) (first, last string)
	Pairs(row wire.Row) []postings.Pair
	SymbolPairs(symbols string) []postings.Pair
	IsGlue(word string) bool
	Scan(block []byte, first, last string, visit func(term []byte, list postings.List)) error
}

// Prefetcher is a [Records] whose reads each cost a round trip.
type Prefetcher interface {
	// Prefetch loads these bodies at once, for the calls of Body that follow.
	Prefetch(bodies []int64) error
}

// Messages yields a session's messages from index from, forwards or backwards.
func Messages(v Records, e *Entry, d *Detail, from int, backwards bool) iter.Seq2[session.Message, error] {
	return func(yield func(session.Message, error) bool) {
		if e.Unfinished {
			yield(session.Message{}, errors.New("the session is still being indexed; try again"))
			return
		}
		for at := from; at >= 1 && at <= e.Messages; {
			messages, err := ChunkMessages(v, e.Key, at)
			if err != nil {
				yield(session.Message{}, err)
				return
			}
			step := 1
			if backwards {
				step = -1
			}
			for i := at - messages[0].Index; i >= 0 && i < len(messages); i, at = i+step, at+step {
				m := messages[i]
				m.Turn = d.Turn(m.Index)
				m.Abandoned = d.IsAbandoned(m.Index)
				m.Inherited = m.Inherited || m.Index <= e.Inherited
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// ChunkMessages returns, in order, the messages of the chunk that holds one.
func ChunkMessages(v Records, key int64, index int) (messages []session.Message, err error) {
	bodies, err := v.Chunk(key, index)
	if err != nil {
		return nil, err
	}
	for _, b := range bodies {
		part, err := v.NewBodyReader().Read(b.Data)
		if err != nil {
			return nil, err
		}
		messages = append(messages, part...)
	}
	slices.SortFunc(messages, func(a, b session.Message) int { return cmp.Compare(a.Index, b.Index) })
	if len(messages) == 0 || index < messages[0].Index || index-messages[0].Index >= len(messages) {
		return nil, fmt.Errorf("%w: message %d is missing", pack.ErrCorrupt, index)
	}
	return messages, nil
}

// Reader is a [Records] over a transaction, with the further reads that a refresh needs.
type Reader struct {
	ctx      context.Context
	db       *DB
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

var _ Records = (*Reader)(nil)

// Close ends the transaction, undoing any writes that were not committed.
func (r *Reader) Close() { _ = r.tx.Rollback() } // an error leaves nothing to do

// statement prepares each query once per transaction. Statements run without the
// context, whose watching costs a goroutine each; it is checked between them.
func (r *Reader) statement(query string) (*sql.Stmt, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if stmt := r.prepared[query]; stmt != nil {
		return stmt, nil
	}
	stmt, err := r.tx.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	r.prepared[query] = stmt
	return stmt, nil
}

// each runs a query, scanning every row into columns and then calling visit.
func (r *Reader) each(query string, args, columns []any, visit func() error) error {
	stmt, err := r.statement(query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return fmt.Errorf("%w: %w", pack.ErrCorrupt, err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// one reads a row that must exist.
func (r *Reader) one(query string, args []any, columns ...any) error {
	missing := fmt.Errorf("%w: %w", pack.ErrCorrupt, sql.ErrNoRows)
	err := r.each(query, args, columns, func() error {
		missing = nil
		return nil
	})
	return cmp.Or(err, missing)
}

// blob scans a column without the copy that database/sql makes: the driver hands over memory of its own.
type blob struct{ to *[]byte }

func (b blob) Scan(value any) error {
	data, ok := value.([]byte)
	*b.to = data
	if !ok && value != nil {
		return errors.New("not a blob")
	}
	return nil
}

// Blocks implements [Records].
func (r *Reader) Blocks(first, last string, visit func(segment int64, block []byte) error) error {
	query := `SELECT s.id, b.data FROM segments s CROSS JOIN blocks b WHERE b.segment = s.id AND b.last >= $1
		AND b.last <= coalesce((SELECT min(n.last) FROM blocks n WHERE n.segment = s.id AND n.last >= $2), $2)`
	args := []any{[]byte(first), []byte(last)}
	if first == last {
		query = `SELECT s.id, (SELECT data FROM blocks WHERE segment = s.id AND last >= $1 ORDER BY last LIMIT 1) FROM segments s`
		args = args[:1]
	}
	var segment int64
	var data []byte
	return r.each(query, args, []any{&segment, blob{&data}}, func() error {
		if data == nil {
			return nil
		}
		return visit(segment, data)
	})
}

// Analyser implements [Records].
func (r *Reader) Analyser() Analyser { return postings.Analyser{} }

// Body implements [Records].
func (r *Reader) Body(id int64) (data []byte, err error) {
	err = r.one(`SELECT data FROM texts WHERE id = $1`, []any{id}, blob{&data})
	return data, err
}

// Chunk implements [Records].
func (r *Reader) Chunk(key int64, index int) ([]Body, error) {
	bodies, err := r.bodies(`session = $1 AND first = (SELECT max(first) FROM bodies WHERE session = $1 AND first <= $2)`, key, index)
	if err != nil {
		return nil, err
	}
	for i := range bodies {
		if bodies[i].Data, err = r.Body(bodies[i].ID); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

// Bodies lists a session's bodies in order, without their data.
func (r *Reader) Bodies(key int64) ([]Body, error) { return r.bodies(`session = $1`, key) }

func (r *Reader) bodies(where string, args ...any) (bodies []Body, err error) {
	var b Body
	var digest int64
	err = r.each(`SELECT id, part, first, last, size, digest FROM bodies WHERE `+where+` ORDER BY first, part`, args,
		[]any{&b.ID, &b.Part, &b.First, &b.Last, &b.Size, &digest}, func() error {
			b.Digest = uint64(digest)
			bodies = append(bodies, b)
			return nil
		})
	return bodies, err
}

// Detail implements [Records].
func (r *Reader) Detail(key int64) (*Detail, error) {
	var d Detail
	return &d, r.document(`SELECT detail FROM details WHERE session = $1`, key, &d)
}

// Progress decodes into state what [Write.Progress] stored.
func (r *Reader) Progress(key int64, state any) error {
	return r.document(`SELECT progress FROM details WHERE session = $1`, key, state)
}

func (r *Reader) document(query string, key int64, into any) error {
	var data []byte
	if err := r.one(query, []any{key}, blob{&data}); err != nil {
		return err
	}
	return wire.ParseDocument(data, into)
}

// BillPages implements [Records].
func (r *Reader) BillPages(key int64, from int, since int64) (pages []wire.BillPage, err error) {
	var p wire.BillPage
	err = r.each(`SELECT page, ids, data FROM bills WHERE session = $1 AND page >= $2 AND generation > $3 ORDER BY page`,
		[]any{key, from, since}, []any{&p.Number, blob{&p.IDs}, blob{&p.Data}}, func() error {
			pages = append(pages, p)
			return nil
		})
	return pages, err
}

// BillIDs visits the id of every bill that has one, of the sessions that want accepts.
func (r *Reader) BillIDs(want func(key int64) bool, visit func(key int64, id uint64)) error {
	var key int64
	var data []byte
	return r.each(`SELECT session, ids FROM bills`, nil, []any{&key, blob{&data}}, func() error {
		if !want(key) {
			return nil
		}
		return eachID(data, func(id uint64) { visit(key, id) })
	})
}

// BillIDsOf is [Reader.BillIDs] for one session.
func (r *Reader) BillIDsOf(key int64, visit func(id uint64)) error {
	var data []byte
	return r.each(`SELECT ids FROM bills WHERE session = $1`, []any{key}, []any{blob{&data}}, func() error { return eachID(data, visit) })
}

func eachID(data []byte, visit func(id uint64)) error {
	ids := pack.Unseal(data)
	for ids.More() {
		if id := ids.Fixed(); id != 0 {
			visit(id)
		}
	}
	return ids.Err()
}

// Note returns what [Tx.SetNote] stored, or nil.
func (r *Reader) Note(name string) (value []byte, err error) {
	err = r.each(`SELECT value FROM notes WHERE name = $1`, []any{name}, []any{blob{&value}}, func() error { return nil })
	if err != nil || value == nil {
		return nil, err
	}
	return pack.Expand(nil, value)
}

// Changed returns the keys of the sessions written after a generation.
func (r *Reader) Changed(since int64) (keys []int64, err error) {
	var key int64
	err = r.each(`SELECT id FROM sessions WHERE generation > $1`, []any{since}, []any{&key}, func() error {
		keys = append(keys, key)
		return nil
	})
	return keys, err
}
