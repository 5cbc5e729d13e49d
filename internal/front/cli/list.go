package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const defaultLimit = 20

const (
	allHelp  = `All words must occur somewhere in a session, in any order.`
	bestHelp = `Ask as you remember it: only "phrases" and +words are required, other forms and
near spellings of a word count, and "in March" or "last week" is a hint. With
--match all, the default for JSON, every word must occur as it is typed.`
)

const queryHelp = `
Case and accents are ignored, and parts of identifiers and paths count as words.

  "a phrase"  -excluded  prefix*
  agent:NAME  dir:PATH  project:NAME  branch:NAME  model:NAME  tag:NAME
  date:<7d  date:>30d  date:2026-03  date:2026-03-02      machine:NAME (with --hub)
  is:live|waiting|working|headless   is:starred|kept|gone|subagent
  file:PATH (touched by a tool call)
  in:title|prompt|reply|tool         sort:relevance|recent|oldest|messages|cost|size|title
  commit:HASH (made it or wrote its lines, in the current repository)

Quote the query for your shell if it holds quotes, < or >.`

func (a *app) listCommand() *cobra.Command {
	var o skein.ListOptions
	cmd := &cobra.Command{
		Use:     "list [query]",
		Aliases: []string{"ls"},
		Short:   "List sessions, the most recent first",
		Long:    "List the sessions of every agent and project, or those that match a query.\n\n" + allHelp + queryHelp,
		Example: "  skein list\n  skein list dir:. 'date:<7d' --limit 0 --json",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			return a.list(ctx, c, (*skein.Client).List, o, args)
		}),
	}
	a.queryFlags(cmd, &o)
	return cmd
}

func (a *app) searchCommand() *cobra.Command {
	var o skein.ListOptions
	var notSelf bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find sessions by anything said or done in them",
		Long:  "Search prompts, replies, commands and their output, and show the messages that match.\n\n" + bestHelp + queryHelp,
		Example: `  skein search why did we drop the refresh token last month
  skein search '"connection refused" in:tool'
  skein search file:auth/token.go`,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if strings.TrimSpace(queryOf(args)) == "" {
				return usageError("nothing to search for", "Give some words, or see all sessions with: skein list")
			}
			if notSelf {
				o.Exclude = append(o.Exclude, c.CallerID())
			}
			if o.Match == "" && !a.wantsJSON() {
				o.Match = skein.MatchBest
			}
			return a.list(ctx, c, (*skein.Client).Search, o, args)
		}),
	}
	a.queryFlags(cmd, &o)
	a.matchFlag(cmd, &o.Match, "`mode`: best ranks by evidence, all needs every word (default best; all for JSON)")
	cmd.Flags().StringArrayVar(&o.Exclude, "exclude", nil, "leave out the session with this `id`")
	cmd.Flags().BoolVar(&notSelf, "exclude-self", false, "leave out the session of the agent that runs this command")
	return cmd
}

func (a *app) matchFlag(cmd *cobra.Command, mode *skein.MatchMode, usage string) {
	cmd.Flags().Func("match", usage, func(text string) error {
		*mode = skein.MatchMode(text)
		if *mode != skein.MatchBest && *mode != skein.MatchAll {
			return errors.New("it must be best or all")
		}
		return nil
	})
	a.completeFlag(cmd, "match", choices(string(skein.MatchBest), string(skein.MatchAll)))
}

// takesQuery marks a command whose arguments are a query.
func (a *app) takesQuery(cmd *cobra.Command) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[takesQuery] = "yes"
	cmd.Args = cobra.ArbitraryArgs
	cmd.ValidArgsFunction = a.completeQuery
}

// queryFlags gives a command a query and the flags that page through its results.
func (a *app) queryFlags(cmd *cobra.Command, o *skein.ListOptions) {
	a.takesQuery(cmd)
	cmd.Flags().IntVarP(&o.Limit, "limit", "n", defaultLimit, "show at most `n` sessions; 0 means all")
	cmd.Flags().IntVar(&o.Offset, "offset", 0, "skip the first `n` sessions")
	cmd.Flags().BoolVar(&o.Subagents, "subagents", false, "list subagents as sessions of their own")
	cwdFlag(cmd, &o.Query)
}

// finder is the library's List or Search.
type finder func(*skein.Client, context.Context, skein.ListOptions) (*skein.SessionList, error)

func (a *app) list(ctx context.Context, c *skein.Client, find finder, o skein.ListOptions, args []string) error {
	o.Query += queryOf(args)
	o.Agents = a.agents
	list, err := find(c, ctx, o)
	if err != nil {
		return err
	}
	return answerRows(a, list, list.Sessions, list.Meta, func() {
		for _, note := range list.Notes {
			a.notef("%s", present.Line(note))
		}
		var near []string
		for _, r := range list.Respelled {
			near = append(near, a.errStyle(bold, present.Line(r.To))+" for "+present.Line(r.From))
		}
		if near != nil {
			a.notef("No exact match. Showing the near spelling %s.", strings.Join(near, ", "))
		}
		switch shown := len(list.Sessions); {
		case list.Total == 0 && list.LeftOut > 0:
			a.explainLeftOut(ctx, find, o, list.LeftOut)
		case list.Total == 0:
			a.explainEmpty(ctx)
		case shown == 0:
			a.hintf("The offset is past the last of %s.", present.Plural(list.Total, "session"))
		default:
			a.printSessions(list.Sessions)
			if next := o.Offset + shown; next < list.Total {
				total := either(list.TotalEstimated, "about ", "") + present.Plural(list.Total, "session")
				a.hintf("%d of %s. For more, add --offset %d or --limit 0.", shown, total, next)
			}
		}
	})
}

// explainLeftOut suggests --subagents only where that would find something.
func (a *app) explainLeftOut(ctx context.Context, find finder, o skein.ListOptions, leftOut int) {
	if !o.Subagents {
		o.Subagents = true
		o.Offset = 0
		o.Limit = 1
		if list, err := find(a.opened.WithoutRefresh(), ctx, o); err == nil && list.Total > 0 {
			a.notef("Only subagents match. To list them, add --subagents.")
			return
		}
	}
	a.notef("No sessions match. The filters left out %s, counting subagents.", present.Plural(leftOut, "session"))
}

func (a *app) explainEmpty(ctx context.Context) {
	c := a.opened.WithoutRefresh()
	if all, err := c.List(ctx, skein.ListOptions{Limit: 1, Subagents: true}); err == nil && all.Total > 0 {
		a.notef("No sessions match.")
		return
	}
	if c.OnHub() {
		a.notef("The hub has no sessions yet. Send this machine's with: skein hub push")
		return
	}
	a.notef("No sessions found. skein looked in:")
	if report, err := c.Doctor(ctx, a.agents...); err == nil {
		for _, source := range report.Sources {
			if source.DataDir != "" {
				a.notef("  %-12s %s", source.Name, present.Path(source.DataDir, a.home))
			}
		}
	}
	a.notef("For every path and how to change it, run: skein doctor")
}

// printSessions prints a table, with each session's matches below its row.
func (a *app) printSessions(sessions []session.Session) {
	t := table{columns: []column{
		{title: "ID", style: yellow}, {title: "AGENT", style: magenta}, {title: "TITLE", least: 30},
		{title: "PROJECT", style: blue, least: 12, optional: 1, path: true}, {title: "BRANCH", style: green, least: 10, optional: 4},
		{title: "MACHINE", least: 8, optional: 2}, {title: "AGE", right: true, style: dim},
		{title: "MSGS", right: true, style: dim, optional: 3}, {title: "TOKENS", right: true, style: dim, optional: 6},
		{title: "COST", right: true, style: dim, optional: 5},
	}}
	now := time.Now()
	machines := false
	for _, s := range sessions {
		t.add(present.Line(s.ShortID), present.Line(s.Agent), titleOf(s),
			present.Project(s), present.Line(s.Branch), present.Line(s.Machine),
			present.Age(s.UpdatedAt, now), strconv.Itoa(s.MessageCount), present.Tokens(s.Usage), present.Cost(s.CostUSD, s.CostEstimated))
		machines = machines || s.Machine != ""
	}
	if !machines {
		t.drop("MACHINE")
	}
	for i, line := range t.lines(&a.console) {
		a.printf("%s", line)
		if i > 0 {
			a.printMatches(sessions[i-1])
		}
	}
}

// titleOf puts a session's marks before its title.
func titleOf(s session.Session) string {
	title := present.Line(s.Title)
	for _, mark := range []struct {
		text string
		set  bool
	}{{"↳", s.ParentID != ""}, {"★", s.Starred}, {"[gone]", s.Gone}, {"●", s.Status.Live()}} {
		if mark.set {
			title = mark.text + " " + title
		}
	}
	return title
}

func (a *app) printMatches(s session.Session) {
	for _, m := range s.Matches {
		label := fmt.Sprintf("  %5s %-9s ", "#"+strconv.Itoa(m.Index), present.Line(present.Speaker(m.Role, m.Kind)))
		if suffix, isVersion := strings.CutPrefix(m.SessionID, s.ID+"~"); isVersion {
			label += "(version " + present.Line(s.ShortID+"~"+suffix) + ") "
		} else if m.SessionID != s.ID {
			label += "(subagent) "
		}
		room := a.width - present.Width(label)
		at := 0
		var line strings.Builder
		write := func(style string, end int) {
			text := present.Safe(m.Snippet[at:end])
			at = end
			if a.width > 0 {
				width := present.Width(text)
				text = present.Clip(text, room)
				room -= width
			}
			line.WriteString(a.style(style, text))
		}
		for _, span := range m.Highlights {
			write("", span[0])
			write(highlight, span[1])
		}
		write("", len(m.Snippet))
		a.printf("%s%s", a.style(dim, label), line.String())
	}
	if len(s.Missing) > 0 {
		line := fmt.Sprintf("  %5s %-9s %s", "", "lacks", present.Line(strings.Join(s.Missing, ", ")))
		if a.width > 0 {
			line = present.Clip(line, a.width)
		}
		a.printf("%s", a.style(dim, line))
	}
}
