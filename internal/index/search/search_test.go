package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/internal/wire"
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

var vocabulary = strings.Fields(`the of a in cart carts test testing token refresh get user id field http header x1 42 c++ 3f9a1c07b2
	getRefreshToken refreshToken userID parseHTTPHeader HTTP x1ID Straße strasse café cafe 数据 据库 zebra`)

func phrase(random *rand.Rand, count int) string {
	var text string
	for range count {
		text += vocabulary[random.IntN(len(vocabulary))] + []string{" ", " ", "_", ", ", " → "}[random.IntN(5)]
	}
	return strings.TrimSpace(text)
}

// said is a session with one message in each of three fields.
type said struct {
	entry    *index.Entry
	messages []session.Message
}

var fieldsOfMessages = []postings.Field{postings.Prompt, postings.Reply, postings.Tool}

func randomSessions(random *rand.Rand) (sessions []said) {
	for i := range 80 {
		text := func() string { return phrase(random, 1+random.IntN(8)) }
		e := &index.Entry{NativeID: fmt.Sprint(i), Title: phrase(random, 1), Messages: 3, Updated: int64(i)}
		sessions = append(sessions, said{e, []session.Message{
			{Index: 1, Role: session.RoleUser, Kind: session.KindText, Text: text()},
			{Index: 2, Role: session.RoleAssistant, Kind: session.KindText, Text: text()},
			{Index: 3, Role: session.RoleTool, Kind: session.KindToolResult, Text: text(), Tool: &session.Tool{}},
		}})
	}
	return sessions
}

func randomQuery(random *rand.Rand, sessions []said) string {
	var terms []string
	for range 1 + random.IntN(2) {
		word := vocabulary[random.IntN(len(vocabulary))]
		text := strings.Fields(sessions[random.IntN(len(sessions))].messages[random.IntN(3)].Text)
		text = text[random.IntN(len(text)):]
		terms = append(terms, []string{
			word,
			"-" + word,
			`"` + []string{"→", "++", ","}[random.IntN(3)] + `"`,
			string([]rune(word)[:1+random.IntN(len([]rune(word)))]) + "*",
			`"` + phrase(random, 2) + `"`,
			`-"` + phrase(random, 2) + `"`,
			`"` + strings.Join(text[:min(len(text), 2+random.IntN(3))], " ") + `"`,
		}[random.IntN(7)])
	}
	return strings.Join(terms, " ") + []string{"", "", " in:prompt", " in:tool,title"}[random.IntN(4)]
}

// scan reads every text of a session.
func (s said) scan(q query.Query) bool {
	var finder words.Finder
	for _, term := range q.Terms {
		has := func(field postings.Field, text string) bool {
			finder.Reset(text)
			return term.Fields&field.Set() != 0 && finder.Has(&term.Pattern)
		}
		found := has(postings.Title, s.entry.Title)
		for i, m := range s.messages {
			found = found || has(fieldsOfMessages[i], m.Text)
		}
		if found == term.Exclude {
			return false
		}
	}
	return true
}

// localIndex stores the sessions in several segments.
func localIndex(t *testing.T, sessions []said) index.Records {
	file := must(index.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { file.Close() })
	for batch := range slices.Chunk(sessions, 30) {
		for _, s := range batch {
			bodies := func(yield func(index.Body, error) bool) {
				var c index.Chunker
				for i := range s.messages {
					c.Add(&s.messages[i])
				}
				more := true
				c.Cut(func(b index.Body, text []byte) { more = more && yield(b.Filled(text), nil) })
			}
			check(file.Update(t.Context(), func(tx *index.Tx) error { return tx.Put(index.Write{Entry: s.entry, Bodies: bodies}) }))
		}
		for _, part := range []index.Part{index.Talk, index.Tools} {
			check(file.IndexText(t.Context(), part, func(_, _ int64) {}))
		}
	}
	reader := must(file.Read(t.Context()))
	t.Cleanup(reader.Close)
	return reader
}

// frozen holds sessions as a hub does, in the encodings of package wire alone.
type frozen struct {
	index.Records
	snapshot index.Snapshot
	bodies   map[int64][]byte
	blocks   [2][]wire.Block // by part
}

func frozenIndex(_ *testing.T, sessions []said) index.Records {
	f := &frozen{bodies: map[int64][]byte{}}
	for i, s := range sessions {
		s.entry.Key = int64(i + 1)
		f.snapshot.Entries = append(f.snapshot.Entries, s.entry)
	}
	for _, part := range []index.Part{index.Talk, index.Tools} {
		segment := &index.Segment{ID: int64(part), Part: part}
		var builder wire.Builder
		for _, s := range sessions {
			messages := slices.DeleteFunc(slices.Clone(s.messages), func(m session.Message) bool { return wire.PartOf(&m) != part })
			body := int64(len(f.bodies) + 1)
			f.bodies[body], _ = wire.EncodeBody(messages)
			segment.Docs = append(segment.Docs, wire.Doc{Body: body, Session: s.entry.Key})
			builder.AddBody(messages)
		}
		f.snapshot.Segments = append(f.snapshot.Segments, segment)
		f.blocks[part] = builder.Finish()
	}
	return f
}

func (f *frozen) Snapshot() (*index.Snapshot, error) { return &f.snapshot, nil }
func (f *frozen) Body(id int64) ([]byte, error)      { return f.bodies[id], nil }
func (f *frozen) NewBodyReader() index.BodyReader    { return &wire.BodyReader{} }
func (f *frozen) Analyser() index.Analyser           { return wire.Analyser{} }

func (f *frozen) Blocks(_, _ string, visit func(int64, []byte) error) error {
	for segment, blocks := range f.blocks {
		for _, b := range blocks {
			if err := visit(int64(segment), b.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

type noFacts struct{ search.Facts }

func (noFacts) Title(row *catalog.Row) string { return row.Title }
func (noFacts) Renamed() []*catalog.Row       { return nil }

// If only the frozen case fails, queries are no longer analysed as the terms on people's hubs were.
func TestResultsEqualAScanOfEveryText(t *testing.T) {
	for name, open := range map[string]func(*testing.T, []said) index.Records{"local": localIndex, "frozen": frozenIndex} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 1))
			sessions := randomSessions(random)
			from := open(t, sessions)
			engine := engineOf(from)
			find := func(q query.Query, offset, limit int) (ids []string) {
				request := search.Request{Query: q, Offset: offset, Limit: limit, Facts: noFacts{}}
				request.Keep = func(*catalog.Row) bool { return true }
				for _, hit := range must(engine.Search(from, request)).Hits {
					ids = append(ids, hit.Row.NativeID)
				}
				return ids
			}
			const queries = 600
			telling := 0
			for range queries {
				text := randomQuery(random, sessions)
				q := query.Parse(text, false)
				var want []string
				for _, s := range sessions {
					if s.scan(q) {
						want = append(want, s.entry.NativeID)
					}
				}
				got := find(q, 0, 0)
				if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
					t.Fatalf("%s:\n got %v\nwant %v", text, got, want)
				}
				if page := find(q, 2, 3); !slices.Equal(page, got[min(2, len(got)):min(5, len(got))]) {
					t.Fatalf("%s: the page %v is not a part of %v", text, page, got)
				}
				if len(want) > 0 && len(want) < len(sessions) {
					telling++
				}
			}
			if telling < queries/2 {
				t.Errorf("only %d queries told sessions apart", telling)
			}
		})
	}
}
