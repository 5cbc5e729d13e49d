package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

const (
	// leastRun is the number of steps in a row from which they are folded together.
	leastRun = 4
	// namedTools bounds the names in the summary of a run.
	namedTools = 5
)

// block is one of an entry, a folded run of steps, or the start of a subagent.
type block struct {
	Entry    *entry
	Run      *run
	Subagent *session.Session
}

type run struct {
	Steps    []*entry
	Summary  string
	Failures int
	Open     bool
}

// blocks lays a page out: results go under their calls, and subagents where they started.
func (p *pages) blocks(g reading, page *skein.Page, subagents []session.Session) []block {
	var blocks []block
	calls := map[string]*entry{}
	replied := false
	for _, m := range page.Messages {
		for len(subagents) > 0 && m.Time.After(subagents[0].CreatedAt) {
			blocks = append(blocks, block{Subagent: &subagents[0]})
			subagents = subagents[1:]
		}
		if m.Kind == session.KindToolResult && m.Tool != nil && calls[m.Tool.CallID] != nil {
			call := calls[m.Tool.CallID]
			call.Results = append(call.Results, p.entryOf(g, m, call))
			call.Open = call.Open || m.Index == g.At
			continue
		}
		e := p.entryOf(g, m, nil)
		if m.Kind == session.KindToolCall && m.Tool != nil && m.Tool.CallID != "" {
			calls[m.Tool.CallID] = e
		}
		e.Continues = m.IsReply() && replied
		if !e.Card.Step {
			replied = m.IsReply()
		}
		blocks = append(blocks, block{Entry: e})
	}
	for i := range subagents {
		blocks = append(blocks, block{Subagent: &subagents[i]})
	}
	return foldRuns(blocks)
}

// foldRuns leaves edits and compactions in sight, since they are what a reader looks for among the steps.
func foldRuns(blocks []block) (folded []block) {
	stands := func(b block) bool {
		return b.Entry == nil || !b.Entry.Card.Step || b.Entry.Card.Edits != nil || b.Entry.Kind == session.KindCompaction
	}
	for len(blocks) > 0 {
		length := slices.IndexFunc(blocks, stands)
		if length < 0 {
			length = len(blocks)
		}
		if length >= leastRun {
			folded = append(folded, block{Run: runOf(blocks[:length])})
		} else {
			length = max(length, 1)
			folded = append(folded, blocks[:length]...)
		}
		blocks = blocks[length:]
	}
	return folded
}

func runOf(blocks []block) *run {
	r, counts := &run{}, map[string]int{}
	var labels []string
	for _, b := range blocks {
		e := b.Entry
		counts[e.Label]++
		if counts[e.Label] == 1 {
			labels = append(labels, e.Label)
		}
		r.Steps = append(r.Steps, e)
		r.Open = r.Open || e.Open
		if e.Failed() {
			r.Failures++
		}
	}
	slices.SortStableFunc(labels, func(a, b string) int { return counts[b] - counts[a] })
	for i, label := range labels {
		if counts[label] > 1 {
			labels[i] = fmt.Sprintf("%s ×%d", label, counts[label])
		}
	}
	if len(labels) > namedTools {
		labels = append(labels[:namedTools], "…")
	}
	r.Summary = strings.Join(labels, ", ")
	return r
}
