package refresh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// Bounds on what is remembered about one session.
const (
	maxTitle     = 200 // runes
	maxOpenings  = 4
	maxOpenCalls = 256
	maxWarnings  = 10
	maxKinds     = 100 // of tools, and of unknown records
)

// progress is what the next read of a session continues from.
type progress struct {
	Version int
	Cursor  []byte
	// Undone are the prompts that the detail lacks since they are abandoned, and Openings the messages that could title the session.
	Undone   index.Indexes
	Openings []opening
	// Marked are the messages that the adapter gave as abandoned.
	Marked []agent.Span
	// OpenCalls names the tools that have not answered yet, by call id.
	OpenCalls   map[string]string
	First, Last int64 // message times
	Bills       int
	Largest     int64 // prompt
	HandedFrom  string
}

// opening is a message as a title. One of a higher Rank makes a better title.
type opening struct {
	At, Rank int
	Title    string
}

// recorder is the [agent.Sink] that turns a session into an [index.Write].
type recorder struct {
	job      *job
	detail   index.Detail
	progress progress
	chunker  index.Chunker
	bills    billBook
	spool    *spool
	held     []heldBody

	// stored holds the digests of the old reading's full chunks by their last message.
	// Leading chunks that come out the same, up to message unchanged, are not written again.
	stored    map[int]uint64
	unchanged int
	// extends reports that the old reading's messages all came again unchanged.
	extends     bool
	resumed     bool
	oldWarnings int
	oldSpans    []agent.Span
}

// start prepares to read j, from where the last read ended if resume is set and that is possible.
func (r *recorder) start(ctx context.Context, file *index.File, j *job, resume bool) error {
	*r = recorder{job: j, chunker: r.chunker, spool: newSpool(file), extends: j.old == nil || j.old.Messages == 0}
	r.chunker.Reset(0, 0)
	r.bills.reset()
	if j.old == nil {
		return nil
	}
	reader, err := file.Read(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	var saved progress
	detail, err := reader.Detail(j.old.Key)
	if err = errors.Join(err, reader.Progress(j.old.Key, &saved)); err != nil {
		return err
	}
	r.oldSpans = detail.Abandoned
	r.oldWarnings = detail.WarningCount
	if j.old.Unfinished {
		return nil
	}
	if resume && saved.Cursor != nil && saved.Version == j.agent.Version && detail.Ref.Path == j.ref.Path {
		r.detail, r.progress = *detail, saved
		return r.resume(reader, j.old)
	}
	bodies, err := reader.Bodies(j.old.Key)
	r.stored = map[int]uint64{}
	for _, b := range bodies {
		r.stored[b.Last] = b.Digest
	}
	return err
}

func (r *recorder) resume(reader *index.Reader, old *index.Entry) error {
	r.resumed = true
	r.extends = true
	r.unchanged = old.Messages
	r.chunker.Reset(old.Messages, old.Digest)
	tail, err := reader.Chunk(old.Key, old.Messages)
	if err != nil {
		return err
	}
	size := 0
	for _, b := range tail {
		size += b.Size
	}
	if len(tail) > 0 && !index.IsFull(size) {
		r.unchanged = tail[0].First - 1
		r.stored = map[int]uint64{old.Messages: old.Digest}
		if err := r.chunker.Reopen(tail); err != nil {
			return err
		}
	}
	return r.bills.resume(reader, old, r.progress.Bills)
}

func (r *recorder) Header() *agent.Header { return &r.detail.Header }

func (r *recorder) Len() int { return r.chunker.Count }

func (r *recorder) Attach(string, func() string) {}

func (r *recorder) Add(m session.Message) {
	p := &r.progress
	at := r.Len() + 1
	if millis := index.Millis(m.Time); millis != 0 {
		p.First = cmp.Or(p.First, millis)
		p.Last = max(p.Last, millis)
	}
	if m.IsPrompt() {
		r.detail.Prompts = append(r.detail.Prompts, at)
	}
	p.offer(m, at)
	if m.IsReply() || at == 1 { // the note of an import, or a brief
		p.HandedFrom = cmp.Or(wire.HandedFrom(m.Text), p.HandedFrom)
	}
	r.visit(r.detail.Header.LastCwd)
	if m.Abandoned {
		p.Marked = append(p.Marked, agent.Span{First: at, Last: at})
	}
	if m.Kind == session.KindToolCall && m.Tool != nil {
		r.visit(commandDirectory(m.Tool.Input))
	}
	if m.Tool != nil {
		m.Tool = r.followTool(m.Kind, *m.Tool)
	}
	if r.chunker.Add(&m) {
		r.cut()
	}
	if old := r.job.old; old != nil && at == old.Messages {
		r.extends = r.chunker.Sum == old.Digest
	}
}

// followTool counts a call or its failure, and gives a result the name of its call.
func (r *recorder) followTool(kind session.Kind, tool session.Tool) *session.Tool {
	open := &r.progress.OpenCalls
	if kind != session.KindToolCall {
		tool.Name = cmp.Or(tool.Name, (*open)[tool.CallID])
		delete(*open, tool.CallID)
	} else if *open == nil || len(*open) >= maxOpenCalls {
		*open = map[string]string{tool.CallID: tool.Name}
	} else {
		(*open)[tool.CallID] = tool.Name
	}
	count, known := r.detail.Tools[tool.Name]
	if kind == session.KindToolCall {
		count.Calls++
	} else if tool.IsError {
		count.Failures++
	}
	if r.detail.Tools == nil {
		r.detail.Tools = map[string]index.ToolCount{}
	}
	if tool.Name != "" && (known || len(r.detail.Tools) < maxKinds) {
		r.detail.Tools[tool.Name] = count
	}
	return &tool
}

func (r *recorder) cut() {
	if r.job.isOutline {
		r.chunker.Drop()
		return
	}
	if digest, ok := r.stored[r.Len()]; ok && digest == r.chunker.Sum && len(r.spool.bodies) == 0 {
		r.unchanged = r.Len()
		r.chunker.Drop()
		return
	}
	r.chunker.Cut(func(b index.Body, text []byte) {
		if b.Part == index.Tools && r.job.backlog != nil {
			if held, ok := r.job.backlog.hold(b, text); ok {
				r.held = append(r.held, held)
				return
			}
		}
		r.spool.add(b.Filled(text))
	})
}

func (r *recorder) Bill(c agent.Call) {
	if r.job.version != nil {
		return // it would count most of its session's calls again
	}
	millis := index.Millis(c.Time)
	r.progress.Last = max(r.progress.Last, millis)
	r.progress.Largest = max(r.progress.Largest, c.Usage.Prompt())
	r.bills.add(billOf(c, cmp.Or(millis, r.progress.Last), r.Len()))
}

func (r *recorder) Claim(id string) {
	if id != "" && r.job.version == nil {
		r.bills.add(index.Bill{ID: wire.CallID(id), Position: r.Len(), Time: r.progress.Last})
	}
}

func (r *recorder) Unknown(kind string) {
	if r.detail.Unknown == nil {
		r.detail.Unknown = map[string]int{}
	}
	if kind = oneLine(kind); r.detail.Unknown[kind] == 0 && len(r.detail.Unknown) >= maxKinds {
		kind = "other"
	}
	r.detail.Unknown[kind]++
}

func (r *recorder) Warn(problem string) {
	r.detail.WarningCount++
	if len(r.detail.Warnings) < maxWarnings {
		r.detail.Warnings = append(r.detail.Warnings, oneLine(problem))
	}
}

// finish derives the session's entry from what was recorded.
func (r *recorder) finish() (outcome, error) {
	r.cut()
	r.visit(r.detail.Header.LastCwd)
	j := r.job
	d := &r.detail
	p := &r.progress
	h := &r.detail.Header
	p.Version = j.agent.Version
	oldBills := p.Bills
	p.Bills = r.bills.count()
	p.Marked = mergeSpans(p.Marked, r.Len())
	d.Ref = j.ref
	d.Abandoned = mergeSpans(slices.Concat(h.Abandoned, p.Marked), r.Len())
	r.sortOutPrompts()

	e := &index.Entry{
		Source: j.source, Profile: j.ref.Root.Profile, Path: j.ref.Path, Stamp: j.stamp, Size: j.ref.Size,
		NativeID: cmp.Or(h.ID, j.ref.ID), Title: cmp.Or(oneLine(h.Title), oneLine(h.AutoTitle), r.opening()),
		Cwd: h.Cwd, Remote: h.Remote, Branch: h.Branch, Model: cmp.Or(h.Model, r.bills.lastModel()), Parent: h.Parent, ForkOf: h.ForkOf,
		Created: cmp.Or(index.Millis(h.Created), p.First), Messages: r.Len(), Live: r.Len(), Turns: len(d.Prompts), Digest: r.chunker.Sum,
		Began: index.Millis(h.Began), ContextTokens: h.ContextTokens, ContextWindow: h.ContextWindow, Phase: h.Phase,
		Gone: j.source.Kind == kindKept, Hidden: h.Hidden, Archived: h.Archived, Damaged: d.WarningCount > 0, Tallies: r.bills.tallies(),
	}
	e.Updated = max(e.Created, cmp.Or(max(index.Millis(h.Updated), p.Last), index.Millis(j.ref.Modified)))
	e.Undated = e.Created == 0 && h.Updated.IsZero()
	e.Unfinished = j.isOutline && e.Messages > 0
	e.Largest = p.Largest
	e.HandedFrom = p.HandedFrom
	e.Headless = h.Headless
	e.HasLimits = len(h.Limits) > 0
	e.Totals = totalsOf(h.Totals)
	if h.LastCwd != h.Cwd {
		e.LastCwd = h.LastCwd
	}
	for _, span := range d.Abandoned {
		e.Live -= span.Last - span.First + 1
	}
	if j.version != nil {
		e.MakeVersion(j.version.Common)
	}
	if old := j.old; old != nil {
		e.Key = old.Key
		e.Revision = old.Revision
		if !r.extends || !slices.Equal(r.oldSpans, d.Abandoned) {
			e.Revision++
		}
		if r.resumed && !strings.HasPrefix(old.Origin, index.TwinOrigin) {
			e.Inherited = old.Inherited
			e.Origin = old.Origin
			e.Shares = old.Shares
		}
	}

	out := outcome{job: j, spool: r.spool, held: r.held, write: index.Write{Entry: e, After: r.unchanged, Bodies: r.spool.all}}
	out.write.FromPage, out.write.Bills = r.bills.pages()
	out.restarted = p.Bills > 0 && (!r.resumed || r.bills.wasEmpty) || j.old != nil && j.old.Shares && !e.Shares
	out.isAppend = r.resumed && j.old.Identity() == e.Identity() && j.old.ForkOf == e.ForkOf && j.old.Parent == e.Parent
	out.oldBills = oldBills
	if fresh := d.WarningCount - r.oldWarnings; fresh > 0 {
		message := d.Warnings[min(r.oldWarnings, len(d.Warnings)-1)]
		if fresh > 1 {
			message += fmt.Sprintf(" (and %d more)", fresh-1)
		}
		out.warnings = []Warning{{Agent: j.source.Agent, Path: j.ref.Path, Message: message}}
	}
	var detailErr, progressErr error
	out.write.Detail, detailErr = index.Document(d)
	out.write.Progress, progressErr = index.Document(p)
	return out, errors.Join(detailErr, progressErr, r.spool.err)
}

// sortOutPrompts leaves the detail those of the live branch. A later rewind can bring the others back.
func (r *recorder) sortOutPrompts() {
	d := &r.detail
	if len(d.Abandoned)+len(r.progress.Undone) == 0 {
		return
	}
	all := slices.Concat(d.Prompts, r.progress.Undone)
	slices.Sort(all)
	d.Prompts = d.Prompts[:0]
	r.progress.Undone = nil
	for _, prompt := range all {
		if d.IsAbandoned(prompt) {
			r.progress.Undone = append(r.progress.Undone, prompt)
		} else {
			d.Prompts = append(d.Prompts, prompt)
		}
	}
}

// offer remembers the first few messages of each rank: replies, slight prompts, and prompts of substance.
func (p *progress) offer(m session.Message, at int) {
	var rank, held int
	switch {
	case m.IsPrompt() && present.IsSlight(m.Text):
		rank = 1
	case m.IsPrompt():
		rank = 2
	case !m.IsReply() || len(p.Openings) > 0:
		return
	}
	for _, o := range p.Openings {
		if o.Rank == rank {
			held++
		}
	}
	if held < maxOpenings {
		p.Openings = append(p.Openings, opening{at, rank, oneLine(m.Text)})
	}
}

// opening returns the first prompt of substance, on the live branch if that has one.
func (r *recorder) opening() (title string) {
	best := -1
	for _, o := range r.progress.Openings {
		score := 2 * o.Rank
		if !r.detail.IsAbandoned(o.At) {
			score++
		}
		if score > best {
			title = o.Title
			best = score
		}
	}
	return title
}

// mergeSpans sorts spans, joins those that touch, and keeps them within count messages.
func mergeSpans(spans []agent.Span, count int) (merged []agent.Span) {
	slices.SortFunc(spans, func(a, b agent.Span) int { return cmp.Compare(a.First, b.First) })
	for _, s := range spans {
		s.First = max(s.First, 1)
		s.Last = min(s.Last, count)
		if n := len(merged) - 1; n >= 0 && s.First <= merged[n].Last+1 {
			merged[n].Last = max(merged[n].Last, s.Last)
		} else if s.First <= s.Last {
			merged = append(merged, s)
		}
	}
	return merged
}

// oneLine returns the start of text with its white space collapsed.
func oneLine(text string) string {
	text = strings.TrimSpace(text)
	text = text[:min(len(text), 16*maxTitle)]
	runes := collapse(text)
	if len(runes) > maxTitle {
		runes = collapse(redact.Text(text)) // half a secret can no longer be recognised
	}
	if len(runes) > maxTitle {
		return string(runes[:maxTitle-1]) + "…"
	}
	return string(runes)
}

func collapse(text string) []rune { return []rune(strings.Join(strings.Fields(text), " ")) }
