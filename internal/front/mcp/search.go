package mcp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const (
	defaultSessions = 8
	// An excerpt shows about excerptLead bytes before its match and excerptSize in all.
	excerptLead = 60
	excerptSize = 260
)

var listRanges = map[string]bounds{"limit": {1, 30}, "offset": {0, 1e9}}

const includeSelfHelp = `Also search your own session, which is left out where it can be recognised. Useful after a compaction`

var searchTool = tool{
	name: "search_sessions", title: "Search past sessions", ranges: listRanges,
	choices: map[string][]any{"match": {string(skein.MatchBest), string(skein.MatchAll)}},
	explained: map[string]string{
		"query": `A question or words, +required, "a required phrase", -excluded, prefix*, ` +
			`and filters: dir:. (this project) or dir:PATH, agent:NAME, ` +
			`branch:NAME, date:<7d, date:2026-03, in:prompt|reply|tool|title, is:starred, is:live, tag:NAME, ` +
			`commit:HASH, sort:recent`,
		"match":        "best (default) ranks by evidence; all returns only the sessions with every word as typed",
		"include_self": includeSelfHelp,
	},
	description: `Search the prompts, replies, commands and tool output of past sessions ` +
		`of every AI coding agent on this machine, in all projects. ` +
		`Returns the best sessions, with ids and numbered excerpts. ` +
		`Ask in a sentence or with keywords: none is required, other forms of a word count, and rare ones count most. ` +
		`Matching is by words, not meaning. With no words it lists the most recent sessions.`,
}

type searchInput struct {
	Query string `json:"query,omitempty"`
	Match string `json:"match,omitempty"`
	paging
}

// paging is the arguments of a tool that lists sessions.
type paging struct {
	Limit       int    `json:"limit,omitempty" jsonschema:"How many sessions to return (default 8)"`
	Offset      int    `json:"offset,omitempty" jsonschema:"How many sessions to skip"`
	Exclude     string `json:"exclude,omitempty" jsonschema:"Ids of sessions to leave out, separated by commas"`
	IncludeSelf bool   `json:"include_self,omitempty"`
}

// listOptions also returns the caller's own session, if it is left out.
func (s *server) listOptions(ctx context.Context, request *sdk.CallToolRequest, p paging) (o skein.ListOptions, self string) {
	o = skein.ListOptions{Agents: s.Agents, Limit: cmp.Or(p.Limit, defaultSessions), Offset: p.Offset}
	for id := range strings.SplitSeq(p.Exclude, ",") {
		id = strings.TrimSpace(id)
		if id != "" {
			o.Exclude = append(o.Exclude, id)
		}
	}
	if !p.IncludeSelf {
		self = s.caller(ctx, request.Params)
		if self != "" {
			o.Exclude = append(o.Exclude, self)
		}
	}
	return o, self
}

func (a *answer) noteSelf(self string) {
	if self != "" {
		a.printf("Your own session, %s, is left out.", name(self))
	}
}

func (s *server) search(ctx context.Context, request *sdk.CallToolRequest, in searchInput) (*answer, error) {
	o, self := s.listOptions(ctx, request, in.paging)
	o.Query = in.Query
	o.Match = cmp.Or(skein.MatchMode(in.Match), skein.MatchBest)
	list, err := s.client.Search(ctx, o)
	if err != nil {
		return nil, err
	}
	a := newAnswer(list.Meta)
	words := cmp.Or(list.Words, in.Query)
	a.noteSelf(self)
	for _, note := range list.Notes {
		a.printf("%s", visible(present.Line(skein.Redact(note))))
	}
	for _, r := range list.Respelled {
		a.printf("No exact match: these have %s instead of %s.", value(r.To), value(r.From))
		words += " " + r.To
	}
	total := present.Plural(list.Total, "session")
	switch {
	case list.Total == 0 && list.LeftOut > 0:
		a.printf("No sessions match. Filters and exclusions left out %d.", list.LeftOut)
	case list.Total == 0 && o.Match == skein.MatchBest:
		a.printf("No sessions match. Try other words.")
	case list.Total == 0:
		a.printf("No sessions match. Every word must occur: try fewer words, or other ones.")
	case list.TotalEstimated:
		a.printf("Showing %d of about %s.", len(list.Sessions), total)
	default:
		a.printf("Showing %d of %s.", len(list.Sessions), total)
	}
	for _, found := range list.Sessions {
		a.describe(found)
		if len(found.Missing) > 0 {
			a.printf("It lacks the words %s.", value(strings.Join(found.Missing, ", ")))
		}
		for _, match := range found.Matches {
			s.addExcerpt(ctx, a, found.ID, match, words)
		}
	}
	if len(list.Sessions) > 0 {
		a.printf("\nTo read around an excerpt, call read_session with its session's id and around: its number.")
	}
	if next := in.Offset + len(list.Sessions); next < list.Total {
		a.printf("For more sessions, pass offset: %d.", next)
	}
	return a, nil
}

// addExcerpt reads the message again, because a match's own snippet may cut a secret from what gives it away.
func (s *server) addExcerpt(ctx context.Context, a *answer, listed string, match session.Match, words string) {
	m, err := message(ctx, s.client.WithoutRefresh(), match.SessionID, match.Index)
	if err != nil {
		return // it has been rewritten or deleted since the search
	}
	text := textOf(m)
	if m.Tool != nil && len(skein.Highlights(text, words, false)) == 0 {
		text = skein.Redact(strings.Join(m.Tool.Files, " ")) + " " + text
	}
	text = strings.Join(strings.Fields(text), " ")
	text = present.ClipFrom(text, startNear(text, words, excerptSize), excerptSize)
	if match.SessionID != listed {
		a.printf("%s, in the subagent %s", heading(m), name(match.SessionID))
	} else {
		a.printf("%s", heading(m))
	}
	a.WriteString(quote(text))
}

// startNear returns where to start the size bytes of text that show the most different words of a query.
func startNear(text, words string, size int) (start int) {
	if len(text) <= size || words == "" {
		return 0
	}
	const mostTried = 200
	spans := skein.Highlights(text, words, false)
	best := 0
	for i, first := range spans[:min(len(spans), mostTried)] {
		from := max(0, first[0]-excerptLead)
		seen := map[string]bool{}
		for _, span := range spans[i:] {
			if span[0] >= from+size {
				break
			}
			seen[strings.ToLower(text[span[0]:span[1]])] = true
		}
		if len(seen) > best {
			if space := strings.IndexAny(text[from:first[0]], " \n"); from > 0 && space >= 0 {
				from += space + 1
			}
			start = present.RuneStart(text, from)
			best = len(seen)
		}
	}
	return start
}

// message returns one whole message, redacted.
func message(ctx context.Context, c *skein.Client, id string, index int) (session.Message, error) {
	o := skein.ReadOptions{After: strconv.Itoa(index - 1), Before: strconv.Itoa(index + 1), Branches: true, Redact: true}
	page, err := c.Read(ctx, id, o)
	if err != nil {
		return session.Message{}, err
	}
	if len(page.Messages) == 0 {
		return session.Message{}, invalid("the session has no message " + strconv.Itoa(index))
	}
	return page.Messages[0], nil
}
