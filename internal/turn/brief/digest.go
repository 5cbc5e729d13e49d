// Package brief condenses a transcript, offline and in bounded memory, for whoever
// continues it: a [Digest] of where the work stands, and a [History] to resume with.
// Both redact a text before they shorten it.
package brief

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// mostFailures bounds the failures that are remembered.
const mostFailures = 10

// failureTurns is for how many turns a failure bears on where the work stands.
const failureTurns = 3

// Digest gathers where a session's work stands from the messages of its live branch.
type Digest struct {
	// Stop and Git are set for a handoff: why the session stopped, and how its working tree stands.
	Stop, Git []string

	goal, reply, summary string
	// request is the latest prompt of substance after the goal, and aside a later one such as "ok".
	request, aside string
	prompts        int
	answered       bool
	// changed holds each written file's place in the order of last writes.
	changed  map[string]int
	writes   int
	failures []failure
	tasks    taskList
	// summaryNext reports a compaction that came without its summary, which is then the next message.
	summaryNext bool
	pending     []session.Message // the latest turn's calls that have no result
}

type failure struct {
	call, output string
	turn         int
}

// Add takes the session's next message.
func (d *Digest) Add(m session.Message) {
	if d.summaryNext && m.Role == session.RoleSystem {
		d.summary = cmp.Or(m.Text, d.summary)
	}
	d.summaryNext = m.Kind == session.KindCompaction && m.Text == ""
	switch {
	case m.IsPrompt():
		d.settle()
		d.addPrompt(m.Text)
		d.answered = false
		d.prompts++
		d.failures = slices.DeleteFunc(d.failures, func(f failure) bool { return d.prompts-f.turn >= failureTurns })
	case m.IsReply() && strings.TrimSpace(m.Text) != "":
		d.reply, d.answered = m.Text, true
	case m.Kind == session.KindCompaction:
		d.summary = cmp.Or(m.Text, d.summary)
	case m.Kind == session.KindToolCall && m.Tool != nil:
		d.pending = append(d.pending, card.WithScripted(m))
		d.tasks.called(m.Tool)
	case m.Kind == session.KindToolResult && m.Tool != nil:
		d.addResult(m)
	}
}

func (d *Digest) addPrompt(text string) {
	d.aside = ""
	switch {
	case d.goal == "":
		d.goal = text
	case present.IsSlight(text):
		d.aside = text
	case present.IsSlight(d.goal):
		d.goal = text
	default:
		d.request = text
	}
}

// AddSubagent counts the files that a subagent changed as the session's own.
func (d *Digest) AddSubagent(sub *Digest) {
	for _, file := range slices.Backward(sub.files()) {
		d.wrote(file)
	}
}

func (d *Digest) addResult(result session.Message) {
	at := slices.IndexFunc(d.pending, func(call session.Message) bool { return call.Tool.CallID == result.Tool.CallID })
	if at < 0 {
		if !result.Tool.IsError { // an agent that edits without tools records only the outcome
			d.noteWrites(result)
		}
		return
	}
	call := d.pending[at]
	d.pending = slices.Delete(d.pending, at, at+1)
	if !result.Tool.IsError {
		d.noteWrites(call)
		d.tasks.answered(call.Tool, result.Text)
	}
	d.noteWrites(result)
	if !result.Tool.IsError && len(d.failures) == 0 {
		return
	}
	// Only a call's latest outcome matters.
	name := callLine(call)
	d.failures = slices.DeleteFunc(d.failures, func(f failure) bool { return f.call == name })
	if result.Tool.IsError {
		d.failures = append(d.failures[max(0, len(d.failures)+1-mostFailures):], failure{name, outputOf(result), d.prompts})
	}
}

// settle takes the calls that got no result as carried out: some agents record none.
func (d *Digest) settle() {
	for _, call := range d.pending {
		d.noteWrites(call)
	}
	d.pending = nil
}

func (d *Digest) noteWrites(m session.Message) {
	if m.Tool.Writes {
		for _, file := range m.Tool.Files {
			d.wrote(file)
		}
	}
}

func (d *Digest) wrote(file string) {
	if d.changed == nil {
		d.changed = map[string]int{}
	}
	d.writes++
	d.changed[strings.Clone(file)] = d.writes
}

// files returns the changed files, latest first.
func (d *Digest) files() (files []string) {
	for _, call := range d.pending {
		d.noteWrites(call)
	}
	for file := range d.changed {
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b string) int { return d.changed[b] - d.changed[a] })
	return files
}
