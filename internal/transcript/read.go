// Package transcript hands out a session's messages: as pages, as a stream, as an export, and as a feed of changes.
package transcript

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// The levels of detail.
const (
	Full      = "full"
	Condensed = "condensed"
	Skeleton  = "skeleton"
	NoText    = "meta"
)

// The anchors of a page.
const (
	Head      = "head"
	Tail      = "tail"
	BestMatch = "search"
)

// streamTokens is the size of the pages that [Reader.Messages] holds.
const streamTokens = 500_000

// Request chooses messages, as the public ReadOptions do.
type Request struct {
	After, Before         string
	Anchor                string
	Search                string
	Roles                 []session.Role
	FirstTurn, LastTurn   int
	Branches              bool
	Detail                string
	Limit, Offset, Tokens int
	IfChanged             string
	Redact                bool
	Around                int
	Measure               func(session.Message) int
}

// Page is a run of a session's messages, in order.
type Page struct {
	Session              session.Session
	Messages             []session.Message
	Next, Previous       string
	HasNext, HasPrevious bool
	ETag                 string
	Unchanged            bool
	Meta                 fault.Meta
}

// Reader reads the transcripts of one source.
type Reader struct {
	Source    source.Source
	Freshness source.Freshness
}

// after returns the reader for the rest of an answer.
func (r Reader) after(last fault.Meta) Reader { return Reader{r.Source, r.Freshness.After(last)} }

// Info describes the session that id names.
func (r Reader) Info(ctx context.Context, id string) (info source.Info, meta fault.Meta, err error) {
	meta, err = r.Source.LookUp(ctx, r.Freshness.For(source.Selection{}), id, func(v *source.View, row *catalog.Row) (err error) {
		info, err = v.Info(row)
		return err
	})
	return info, meta, err
}

// Read returns one page.
func (r Reader) Read(ctx context.Context, id string, request Request) (*Page, error) {
	if err := request.complete(); err != nil {
		return nil, err
	}
	var page *Page
	meta, err := r.Source.LookUp(ctx, r.Freshness.For(source.Selection{}), id, func(v *source.View, row *catalog.Row) (err error) {
		page, err = read(v, row, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	page.Meta = meta
	return page, nil
}

func read(v *source.View, row *catalog.Row, request Request) (*Page, error) {
	detail, err := v.Detail(row)
	if err != nil {
		return nil, err
	}
	etag := wire.Mix(row.Digest, wire.Hash(v.Title(row), fmt.Sprint(detail.Abandoned)), uint64(row.Inherited))
	page := &Page{
		Session: v.Describe(row), Messages: []session.Message{},
		Next: request.After, Previous: request.Before, ETag: fmt.Sprintf("%016x", etag),
	}
	if request.Redact {
		page.Session.Title = redact.Text(page.Session.Title)
	}
	if page.ETag == request.IfChanged {
		page.Unchanged = true
		return page, nil
	}
	p := pager{Request: request, view: v, row: row, detail: detail, terms: query.Parse(request.Search, false).Terms}
	return page, p.fill(page)
}

// Messages yields the chosen messages, in flat memory however long the session is.
func (r Reader) Messages(ctx context.Context, id string, request Request) iter.Seq2[session.Message, error] {
	return func(yield func(session.Message, error) bool) {
		if err := r.stream(ctx, id, request, func(m session.Message) bool { return yield(m, nil) }); err != nil {
			yield(session.Message{}, err)
		}
	}
}

func (r Reader) stream(ctx context.Context, id string, request Request, emit func(session.Message) bool) error {
	bounded := request.Limit > 0 || request.Tokens > 0
	if request.Around > 0 {
		bounded = true // by the size of a page around a message
	}
	if !bounded && request.Anchor != BestMatch {
		request.Anchor = Head
		request.Tokens = streamTokens
	}
	for {
		page, err := r.Read(ctx, id, request)
		if err != nil {
			return err
		}
		for _, m := range page.Messages {
			if !emit(m) {
				return nil
			}
		}
		if bounded || !page.HasNext {
			return nil
		}
		id = page.Session.ID
		request.After = page.Next
		request.Offset = 0
		r = r.after(page.Meta)
	}
}

// complete fills in the defaults, and refuses what makes no sense.
func (r *Request) complete() error {
	if r.Anchor == "" && r.Before != "" && r.After == "" {
		r.Anchor = Tail
	}
	r.Anchor = cmp.Or(r.Anchor, Head)
	r.Detail = cmp.Or(r.Detail, Full)
	if err := fault.CheckChoice("anchor", r.Anchor, Head, Tail, BestMatch); err != nil {
		return err
	}
	if err := fault.CheckChoice("detail", r.Detail, Full, Condensed, Skeleton, NoText); err != nil {
		return err
	}
	for _, role := range r.Roles {
		if err := fault.CheckChoice("role", role, session.RoleUser, session.RoleAssistant, session.RoleTool, session.RoleSystem); err != nil {
			return err
		}
	}
	if r.Limit < 0 || r.Offset < 0 || r.Tokens < 0 {
		return fault.Invalid("limit, offset and tokens cannot be negative")
	}
	if r.Anchor == BestMatch && r.Search == "" {
		return fault.Invalid("the search anchor needs words to search for")
	}
	return nil
}
