package refresh

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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
	// sessions is written by the one goroutine that commits.
	sessions []unfinished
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
	return &backlog{file: file}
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

// store compresses the bodies on every core and completes their sessions.
func (b *backlog) store(ctx context.Context, db *index.File, progress func(Progress)) error {
	if b == nil {
		return nil
	}
	batches, size, start := make(chan []unfinished, len(b.sessions)), 0, 0
	for i, s := range b.sessions {
		for _, body := range s.bodies {
			size += body.Size
		}
		if size >= backlogBatch || i == len(b.sessions)-1 {
			batches <- b.sessions[start : i+1]
			size, start = 0, i+1
		}
	}
	close(batches)
	state := Progress{Stage: StoringTools, Total: int64(len(batches))}
	progress(state)
	var writing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for range index.Workers() {
		group.Go(func() error {
			for batch := range batches {
				spools, err := b.compress(ctx, batch, db)
				if writing.Lock(); err == nil {
					err = db.Update(ctx, func(t *index.Tx) error { return complete(t, batch, spools) })
					state.Done++
					progress(state)
				}
				writing.Unlock()
				for _, s := range spools {
					s.close()
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *backlog) compress(ctx context.Context, batch []unfinished, db *index.File) (spools []*spool, err error) {
	var text []byte
	for _, session := range batch {
		s := newSpool(db)
		spools = append(spools, s)
		for _, held := range session.bodies {
			text = append(text[:0], make([]byte, held.Size)...)
			if _, err := b.file.ReadAt(text, held.offset); err != nil {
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

func complete(t *index.Tx, batch []unfinished, spools []*spool) error {
	for i := range batch {
		if err := t.Put(index.Write{Entry: &batch[i].entry, Bodies: spools[i].all, KeptPages: -1}); err != nil {
			return err
		}
	}
	return nil
}
