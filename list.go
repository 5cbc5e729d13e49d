package skein

import (
	"context"
	"fmt"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// ListOptions choose sessions.
type ListOptions struct {
	// Query is words, "phrases", -excluded words, prefix* and filters such as
	// agent:NAME, dir:PATH, date:<7d and sort:cost. Empty means every session.
	Query string
	// Agents adds an agent: filter.
	Agents []string
	// Subagents lists subagents as sessions of their own. Otherwise a hit inside one is its parent's.
	Subagents bool
	// Typing takes the query's last word as a prefix.
	Typing bool
	// Exclude leaves out the sessions with these ids.
	Exclude []string
	// Limit of 0 means all.
	Limit, Offset int
	// Match says how [Client.Search] takes the words. Everything else needs all of them.
	Match MatchMode
	// Quick lets [Client.Search] leave out the matching messages of a session that it need not read to rank it.
	Quick bool
}

// MatchMode says which sessions a search returns.
type MatchMode string

// The ways to match. The default is MatchAll.
const (
	// MatchAll returns the sessions that have every word as it was typed.
	MatchAll MatchMode = "all"
	// MatchBest ranks by evidence. Only "phrases" and +words are required, other forms and near
	// spellings of a word count, a named time is a hint, and weak matches are left out.
	MatchBest MatchMode = "best"
)

func (c *Client) selection(o ListOptions) source.Selection {
	return source.Selection{
		Query: o.Query, Agents: o.Agents, Subagents: o.Subagents, Typing: o.Typing, Exclude: o.Exclude,
		Limit: o.Limit, Offset: o.Offset, Zone: c.zone,
	}
}

// SessionList is one page of sessions.
type SessionList struct {
	Sessions []session.Session `json:"sessions"`
	// Total counts the sessions on all pages.
	Total int `json:"total"`
	// TotalEstimated reports that a phrase was so common that not every session
	// beyond this page was checked for it. With no Limit the total is exact.
	TotalEstimated bool `json:"total_estimated"`
	// Respelled is set when nothing has a word as it was typed, and the sessions are those of near spellings.
	Respelled []Respelling `json:"respelled"`
	// LeftOut counts, for an empty list, the sessions that only the filters or the hiding of subagents kept out.
	LeftOut int `json:"left_out"`
	// Words is set by [MatchBest] if it took the query loosely. It is the query to pass to [Highlights], with
	// typing, in place of the one asked: it has the other forms that were found, and no question words.
	Words string `json:"words,omitempty"`
	// Notes say which parts of the query look like a mistyped filter, and were taken as text.
	Notes []string `json:"notes,omitempty"`
	Meta  Meta     `json:"-"`
}

// Respelling is a word of the query, and the word or prefix* that was searched instead.
type Respelling struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// List returns the sessions that match: the best first if the query has words, else the most recent.
func (c *Client) List(ctx context.Context, o ListOptions) (_ *SessionList, err error) {
	defer publish(&err)
	return c.list(ctx, o, (*source.View).List)
}

// Search is [Client.List] with each session's matching messages, and with near spellings if nothing matches exactly.
// With [MatchBest] it finds a session from a question or a half-remembered description.
func (c *Client) Search(ctx context.Context, o ListOptions) (_ *SessionList, err error) {
	defer publish(&err)
	if o.Match != "" && o.Match != MatchAll && o.Match != MatchBest {
		return nil, fault.New(fault.InvalidArgument, fmt.Sprintf("unknown way to match %q", o.Match), "Use best or all.")
	}
	how := source.Searching{Snippets: !o.Quick, Forgiving: o.Match == MatchBest}
	return c.list(ctx, o, func(v *source.View, s source.Selection) (source.List, error) { return v.Search(s, how) })
}

type finder func(*source.View, source.Selection) (source.List, error)

func (c *Client) list(ctx context.Context, o ListOptions, find finder) (*SessionList, error) {
	selection := c.selection(o)
	if _, err := selection.Parse(c.setup); err != nil {
		return nil, err
	}
	var list source.List
	meta, err := c.source.Look(ctx, c.freshness.For(selection), func(v *source.View) (err error) {
		v.NeedsNoText(selection)
		list, err = find(v, selection)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &SessionList{
		Sessions: list.Sessions, Total: list.Total, TotalEstimated: list.Estimated, LeftOut: list.LeftOut, Words: list.Words,
		Notes: query.Notes(o.Query, o.Typing), Meta: metaOf(meta),
		Respelled: convert(list.Respelled, func(c search.Correction) Respelling { return Respelling(c) }),
	}, nil
}

// SessionInfo is one session and those of its subagents.
type SessionInfo struct {
	Session   session.Session   `json:"session"`
	Subagents []session.Session `json:"subagents"`
	// Versions are earlier states of the session or its subagents, with messages that have been lost since.
	// They are read like any session, and [Client.Restore] takes their ids.
	Versions []session.Session `json:"versions"`
	Meta     Meta              `json:"-"`
}

func infoOf(info source.Info, meta fault.Meta, err error) (*SessionInfo, error) {
	if err != nil {
		return nil, err
	}
	return &SessionInfo{Session: info.Session, Subagents: info.Subagents, Versions: info.Versions, Meta: metaOf(meta)}, nil
}

// Get returns the session that id names.
func (c *Client) Get(ctx context.Context, id string) (_ *SessionInfo, err error) {
	defer publish(&err)
	return infoOf(c.reader().Info(ctx, id))
}

// GetNative returns a session by its agent, or an alias, and the agent's own id for it.
func (c *Client) GetNative(ctx context.Context, agentName, nativeID string) (_ *SessionInfo, err error) {
	defer publish(&err)
	if _, err := c.setup.Agent(agentName); err != nil {
		return nil, err
	}
	return c.Get(ctx, agentName+":"+nativeID)
}

// Complete returns the filters that a query's last word could become: "ag" gives
// "agent:", and "branch:f" the branches that start with f, the most recently used first.
func (c *Client) Complete(ctx context.Context, word string) (_ []string, err error) {
	defer publish(&err)
	return source.Complete(ctx, c.source, c.freshness, word)
}

// Highlights returns where the words of a query occur in text, as ordered
// [start, end) byte ranges that do not overlap. typing is as in [ListOptions].
func Highlights(text, queryText string, typing bool) [][2]int {
	return query.Parse(queryText, typing).Highlights(text)
}
