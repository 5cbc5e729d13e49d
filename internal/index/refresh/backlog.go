package refresh

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync/atomic"

	"github.com/skein-cli/skein/internal/index"
)

const (
	// backlogSize bounds the temporary file. Tool text beyond it is compressed as it is read.
	backlogSize = 512 << 20
	// backlogBatch is the text that is stored in one commit.
	backlogBatch = 8 << 20
)

// backlog holds the tool text of a first build in a temporary file. Compressing it is half
// the work of reading, and putting that off makes every conversation searchable sooner.
// Its sessions are stored as unfinished meanwhile, so after a kill they are simply read again.
type backlog struct {
	file *os.File
	size atomic.Int64
	// sessions and stored, which is by the bodies' ids, are written by the one goroutine that commits.
	sessions []unfinished
	stored   map[int64]heldBody
}

// unfinished is a session's final entry, and the bodies that it still lacks.
type unfinished struct {
	entry  index.Entry
	bodies []heldBody
}

type heldBody struct {
	index.Body
	offset int64
}

// newBacklog returns nil if there is no room for one.
func newBacklog(dir string) *backlog {
	file, err := tempFile(dir)
	if err != nil {
		return nil
	}
	return &backlog{file: file, stored: map[int64]heldBody{}}
}

func (b *backlog) close() {
	if b != nil {
		removeTemp(b.file)
	}
}

// hold takes a body's text, unless the file is full or cannot be written.
func (b *backlog) hold(body index.Body, text []byte) (heldBody, bool) {
	end := b.size.Add(int64(len(text)))
	if end > backlogSize {
		return heldBody{}, false
	}
	held := heldBody{body, end - int64(len(text))}
	_, err := b.file.WriteAt(text, held.offset)
	return held, err == nil
}

// store compresses the bodies on every core, and completes their sessions.
func (b *backlog) store(ctx context.Context, db *index.File, progress func(Progress)) error {
	if b == nil {
		return nil
	}
	var batches [][]unfinished
	size, start := 0, 0
	for i, s := range b.sessions {
		for _, body := range s.bodies {
			size += body.Size
		}
		if size >= backlogBatch || i == len(b.sessions)-1 {
			batches = append(batches, b.sessions[start:i+1])
			size = 0
			start = i + 1
		}
	}
	spools := make([][]*spool, len(batches))
	release := func(n int) {
		for _, s := range spools[n] {
			s.close()
		}
		spools[n] = nil
	}
	err := db.UpdateAll(ctx, len(batches), func() index.Preparer {
		return func(ctx context.Context, n int) (_ func(*index.Tx) error, err error) {
			spools[n], err = b.compress(ctx, batches[n], db)
			return func(t *index.Tx) error {
				defer release(n)
				return b.complete(t, batches[n], spools[n])
			}, err
		}
	}, func(done, total int64) { progress(Progress{StoringTools, done, total}) })
	for n := range spools {
		release(n)
	}
	return err
}

func (b *backlog) read(room []byte, held heldBody) ([]byte, error) {
	text := slices.Grow(room[:0], held.Size)[:held.Size]
	_, err := b.file.ReadAt(text, held.offset)
	return text, err
}

func (b *backlog) textOf(room []byte, body int64) []byte {
	if held, ok := b.stored[body]; ok {
		if text, err := b.read(room, held); err == nil {
			return text
		}
	}
	return nil
}

func (b *backlog) compress(ctx context.Context, batch []unfinished, db *index.File) (spools []*spool, err error) {
	var text []byte
	for _, session := range batch {
		s := newSpool(db)
		spools = append(spools, s)
		for _, held := range session.bodies {
			if text, err = b.read(text, held); err != nil {
				return spools, err
			}
			s.add(held.Filled(text))
		}
		if s.err != nil || ctx.Err() != nil {
			return spools, cmp.Or(s.err, ctx.Err())
		}
	}
	return spools, nil
}

func (b *backlog) complete(t *index.Tx, batch []unfinished, spools []*spool) error {
	for i := range batch {
		if err := t.Put(index.Write{Entry: &batch[i].entry, Bodies: spools[i].all, FromPage: -1}); err != nil {
			return err
		}
		bodies, err := t.Bodies(batch[i].entry.Key)
		if err != nil {
			return err
		}
		held := batch[i].bodies
		for _, body := range bodies {
			if len(held) > 0 && body.Part == held[0].Part && body.First == held[0].First {
				b.stored[body.ID] = held[0]
				held = held[1:]
			}
		}
	}
	return nil
}
