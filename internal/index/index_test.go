package index_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/session"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.2000s", what, diff)
	}
}

// randomMessages all have the word, and now and then one fills most of a chunk.
func randomMessages(random *rand.Rand, count int, word string) (messages []session.Message) {
	for i := range count {
		m := session.Message{Index: i + 1, Role: session.RoleUser, Kind: session.KindText, Text: fmt.Sprintln(word, random.Int())}
		if random.IntN(4) == 0 {
			m.Text += strings.Repeat(" 9\tline\n10\tline\n", random.IntN(10_000))
		}
		if random.IntN(2) == 0 {
			m.Role = session.RoleTool
			m.Kind = session.KindToolResult
			m.Tool = &session.Tool{Name: "Run", IsError: i%2 == 0}
		}
		messages = append(messages, m)
	}
	return messages
}

func cut(c *index.Chunker, messages []session.Message) (bodies []index.Body) {
	add := func(b index.Body, text []byte) { bodies = append(bodies, b.Filled(text)) }
	for i := range messages {
		if c.Add(&messages[i]) {
			c.Cut(add)
		}
	}
	c.Cut(add)
	return bodies
}

func TestChunksAreTheSameOverAnyCutOfAppends(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		messages := randomMessages(random, 1+random.IntN(40), "word")
		var stored []index.Body
		var c index.Chunker
		for done := 0; done < len(messages); {
			if n := len(stored); n > 0 {
				c.Reset(done, stored[n-1].Digest)
				from := slices.IndexFunc(stored, func(b index.Body) bool { return b.Last == done })
				size := 0
				for _, b := range stored[from:] {
					size += b.Size
				}
				if !index.IsFull(size) {
					check(c.Reopen(stored[from:]))
					stored = stored[:from]
				}
			}
			next := done + 1 + random.IntN(min(6, len(messages)-done))
			stored = append(stored, cut(&c, messages[done:next])...)
			done = next
		}
		equal(t, "bodies", stored, cut(&index.Chunker{}, messages))
	}
}

// put replaces a session as a whole.
func put(tx *index.Tx, e *index.Entry, messages []session.Message) error {
	bodies := cut(&index.Chunker{}, messages)
	document := must(index.Document(index.Detail{}))
	return tx.Put(index.Write{Entry: e, Detail: document, Progress: document, Bodies: func(yield func(index.Body, error) bool) {
		for _, b := range bodies {
			if !yield(b, nil) {
				return
			}
		}
	}})
}

// holders returns the sessions whose documents have a word; 0 stands for dead ones.
func holders(r *index.Reader, word string) []int64 {
	segments := must(r.Snapshot()).Segments
	keys := map[int64]bool{}
	first, last := r.Analyser().Range(word, false)
	check(r.Blocks(first, last, func(id int64, block []byte) error {
		docs := segments[slices.IndexFunc(segments, func(s *index.Segment) bool { return s.ID == id })].Docs
		marks := make([]postings.Fields, len(docs))
		err := r.Analyser().Scan(block, first, last, func(_ []byte, l postings.List) { l.Mark(marks) })
		for doc, fields := range marks {
			if fields != 0 {
				keys[docs[doc].Session] = true
			}
		}
		return err
	}))
	return slices.Sorted(maps.Keys(keys))
}

func TestAnIndexEqualsAMapAfterAnyChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	ctx := t.Context()
	file := must(index.Open(ctx, t.TempDir()))
	defer file.Close()
	entries := map[int64]*index.Entry{}
	texts := map[int64][]session.Message{}
	var dropped []string
	for step := range 60 {
		var key int64
		if keys := slices.Sorted(maps.Keys(entries)); len(keys) > 0 && random.IntN(2) == 0 {
			key = keys[random.IntN(len(keys))]
			dropped = append(dropped, entries[key].Title)
		}
		if key != 0 && random.IntN(2) == 0 {
			check(file.Update(ctx, func(tx *index.Tx) error { return tx.Remove(key) }))
			delete(entries, key)
		} else {
			e := &index.Entry{Key: key, Title: fmt.Sprint("word", step), Messages: 1 + random.IntN(8), Digest: random.Uint64()}
			messages := randomMessages(random, e.Messages, e.Title)
			check(file.Update(ctx, func(tx *index.Tx) error { return put(tx, e, messages) }))
			entries[e.Key] = e
			texts[e.Key] = messages
		}
		for _, part := range []index.Part{index.Talk, index.Tools} {
			check(file.IndexText(ctx, part, func(_, _ int64) {}))
		}
		thorough := step%20 == 19
		check(file.Compact(ctx, thorough))

		r := must(file.Read(ctx))
		equal(t, "entries", must(r.Snapshot()).ByKey(), entries)
		for key, e := range entries {
			equal(t, e.Title, holders(r, e.Title), []int64{key})
		}
		for _, word := range dropped {
			if left := holders(r, word); len(left) > 0 && (thorough || !slices.Equal(left, []int64{0})) {
				t.Fatalf("after step %d, %s is still held by %v", step, word, left)
			}
		}
		r.Close()
	}

	r := must(file.Read(ctx))
	defer r.Close()
	for key, e := range entries {
		from := 1 + random.IntN(e.Messages)
		var around []session.Message
		for m, err := range index.Messages(r, e, &index.Detail{}, from-1, true) {
			around = slices.Insert(around, 0, must(m, err))
		}
		for m, err := range index.Messages(r, e, &index.Detail{}, from, false) {
			around = append(around, must(m, err))
		}
		equal(t, "messages", around, texts[key])
	}
}
