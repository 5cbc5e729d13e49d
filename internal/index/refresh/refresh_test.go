package refresh_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) {
		return // a diff of this much text is slow
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// store is an adapter over sessions in memory. Each reply is billed one token, under its first word.
type store struct {
	random   *rand.Rand
	cursors  bool
	sessions map[string]*log
	clock    int64
}

type log struct {
	messages []session.Message
	// edition grows with any change but an append.
	created, stamp, edition int64
}

func newStore(cursors bool) *store {
	return &store{random: rand.New(rand.NewPCG(1, 1)), cursors: cursors, sessions: map[string]*log{}, clock: 1_772_000_000_000}
}

func (s *store) Info() agent.Info    { return agent.Info{Name: "memory", Version: 1} }
func (s *store) Roots() []agent.Root { return []agent.Root{{Path: "memory"}} }

func (s *store) List(context.Context, agent.Root) (refs []agent.Ref, _ error) {
	for id, l := range s.sessions {
		refs = append(refs, agent.Ref{ID: id, Path: id, Stamp: uint64(l.stamp)})
	}
	return refs, nil
}

func (s *store) Read(_ context.Context, ref agent.Ref, cursor []byte, sink agent.Sink) ([]byte, error) {
	l := s.sessions[ref.ID]
	edition := strconv.AppendInt(nil, l.edition, 10)
	if cursor != nil && string(cursor) != string(edition) {
		return nil, agent.ErrReread
	}
	sink.Header().Created = time.UnixMilli(l.created)
	for _, m := range l.messages[sink.Len():] {
		sink.Add(m)
		if m.IsReply() {
			sink.Bill(agent.Call{ID: callOf(m), Time: m.Time, Model: "model", Usage: session.Usage{Output: 1}})
		}
	}
	if !s.cursors {
		return nil, nil
	}
	return edition, nil
}

func callOf(m session.Message) string { return strings.Fields(m.Text)[0] }

func (s *store) tick() int64 {
	s.clock += 60_000
	return s.clock
}

func (s *store) start(inherited []session.Message) *log {
	l := &log{created: s.tick(), messages: slices.Clone(inherited)}
	s.sessions[fmt.Sprint(l.created)] = l
	return l
}

// grow appends messages. One in eight has up to bulk bytes.
func (s *store) grow(l *log, count, bulk int) {
	for range count {
		m := session.Message{Index: len(l.messages) + 1, Time: time.UnixMilli(s.tick()).UTC(), Kind: session.KindText}
		m.Role = []session.Role{session.RoleUser, session.RoleAssistant, session.RoleTool}[s.random.IntN(3)]
		m.Text = fmt.Sprint("m", s.clock)
		if s.random.IntN(8) == 0 {
			m.Text += strings.Repeat(" bulk", s.random.IntN(bulk/5+1))
		}
		if m.Role == session.RoleTool {
			m.Kind = session.KindToolResult
			m.Tool = &session.Tool{Name: "Run"}
		}
		l.messages = append(l.messages, m)
	}
	l.stamp = s.tick()
}

// change starts, forks, rewinds or continues a session.
func (s *store) change() {
	ids := slices.Sorted(maps.Keys(s.sessions))
	if len(ids) < 2 {
		s.grow(s.start(nil), 3, 0)
		return
	}
	l := s.sessions[ids[s.random.IntN(len(ids))]]
	some := 1 + s.random.IntN(len(l.messages))
	switch s.random.IntN(8) {
	case 0:
		l = s.start(l.messages[:some])
	case 1:
		l.messages = l.messages[:some]
		l.edition++
	}
	count := s.random.IntN(8)
	if s.random.IntN(15) == 0 {
		s.grow(l, 4*wire.PageBills, 0) // a third are replies, so this fills a page of bills
	}
	s.grow(l, count, 200<<10)
}

func (s *store) refresher(t *testing.T) *refresh.Refresher {
	file := must(index.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { file.Close() })
	return &refresh.Refresher{Index: file, Agents: registry.Registry{{Info: s.Info(), Adapter: s}}}
}

// stored is what an index holds of a session, less the numbers that depend on its history.
type stored struct {
	Entry  index.Entry
	Detail *index.Detail
	Bodies []index.Body
	Bills  []wire.BillPage
}

// contents also checks the index against the store itself.
func (s *store) contents(t *testing.T, r *refresh.Refresher) map[string]stored {
	t.Helper()
	reader := must(r.Index.Read(t.Context()))
	defer reader.Close()
	snapshot := must(reader.Snapshot())
	equal(t, "chores", snapshot.Chores, nil)
	indexed := map[int64]int{}
	for _, segment := range snapshot.Segments {
		for _, doc := range segment.Docs {
			indexed[doc.Body]++
		}
	}
	all := map[string]stored{}
	calls := map[string]bool{}
	tokens := 0
	for key, e := range snapshot.ByKey() {
		got := stored{*e, must(reader.Detail(key)), must(reader.Bodies(key)), must(reader.BillPages(key, 0, 0))}
		got.Entry.Key = 0
		got.Entry.Revision = 0
		for i, b := range got.Bodies {
			equal(t, "segments that cover a body", indexed[b.ID], 1)
			got.Bodies[i].ID = 0
		}
		all[e.NativeID] = got

		var digest wire.Digest
		var read []string
		for m, err := range index.Messages(reader, e, got.Detail, 1, false) {
			read = append(read, must(m, err).Text)
		}
		var written []string
		for _, m := range s.sessions[e.NativeID].messages {
			written = append(written, m.Text)
			digest.Append(new(pack.Writer), &m)
			if m.IsReply() {
				calls[callOf(m)] = true
			}
		}
		equal(t, "messages", read, written)
		equal(t, "the digest, which manifests and hubs hold", e.Digest, digest.Sum)
		for tally := range e.Tallies.All() {
			tokens += int(tally.Output)
		}
	}
	equal(t, "sessions", len(all), len(s.sessions))
	equal(t, "tokens, each counted once", tokens, len(calls))
	return all
}

func TestAnIncrementalRefreshEqualsAFreshOne(t *testing.T) {
	for _, cursors := range []bool{true, false} {
		t.Run(fmt.Sprint("cursors=", cursors), func(t *testing.T) {
			s := newStore(cursors)
			incremental := s.refresher(t)
			for step := range 60 {
				s.change()
				equal(t, "warnings", must(incremental.Run(t.Context(), refresh.Options{})).Warnings, nil)
				if step%10 != 9 {
					continue
				}
				fresh := s.refresher(t)
				must(fresh.Run(t.Context(), refresh.Options{}))
				equal(t, fmt.Sprint("after step ", step), s.contents(t, incremental), s.contents(t, fresh))
			}
			before := must(incremental.Index.Snapshot(t.Context())).Counters
			equal(t, "with no change", must(incremental.Run(t.Context(), refresh.Options{})), refresh.Result{})
			equal(t, "commits", must(incremental.Index.Snapshot(t.Context())).Counters, before)
		})
	}
}

func TestAFirstBuildThatIsCutShortIsFinishedByTheNext(t *testing.T) {
	s := newStore(true)
	for range 130 { // enough for the tool text to be put off
		s.grow(s.start(nil), 4, 100)
	}
	whole := s.refresher(t)
	must(whole.Run(t.Context(), refresh.Options{}))
	want := s.contents(t, whole)
	for _, stage := range []refresh.Stage{refresh.Reading, refresh.StoringTools, refresh.IndexingTools} {
		r := s.refresher(t)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := r.Run(ctx, refresh.Options{Progress: func(p refresh.Progress) {
			if p.Stage == stage && (stage != refresh.Reading || p.Done > p.Total*9/10) {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: %v", stage, err)
		}
		must(r.Run(t.Context(), refresh.Options{}))
		equal(t, string(stage), s.contents(t, r), want)
	}
}
