// Package card describes a message once, for everything that shows one. A renderer
// draws a [Card] and works nothing out for itself, so that all of them agree.
//
// It goes by the shape of a tool's input and output, never by who wrote them.
package card

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// Sizes in bytes.
const (
	// CondensedSize is how much of a step a condensed transcript shows.
	CondensedSize = 600
	summarySize   = 400
)

// Card is what there is to show of a message. Its text is untrusted, and only Tool and Summary are [present.Safe].
type Card struct {
	// Speaker is who or what the message comes from, in a word. Tool names the tool of a call or result.
	Speaker, Tool string
	// Step marks the agent's work, which is folded, as opposed to the conversation.
	Step bool
	// Summary is the line that stands for the message while it is folded.
	Summary string
	State

	// Command is the script of a shell call.
	Command string
	// Edits are what a call changes in files. Diff shows them, and Added and Removed count its lines.
	Edits          []Edit
	Diff           []Line
	Added, Removed int
	// Fields are the other arguments of a call, in their order.
	Fields []Field

	// Text is prose, or what a tool put out. Markdown reports that it is an agent's prose,
	// and Typed that a person wrote it, whose stars, underscores and spaces are meant as they are.
	Text            string
	Markdown, Typed bool
	// Remarks is what the agent wrote around a command's output, on one line.
	Remarks string
}

// Field is a labelled argument. Its value can have many lines.
type Field struct{ Label, Value string }

// State is what befell a message.
type State struct {
	Failed, Inherited, Undone, Shortened bool
	// ExitCode is that of a failed command, or 0 if its result does not say.
	ExitCode int
}

// Notes names the states that hold.
func (s State) Notes() (notes []string) {
	add := func(holds bool, note string) {
		if holds {
			notes = append(notes, note)
		}
	}
	add(s.Failed, "failed")
	add(s.ExitCode != 0, "exit "+strconv.Itoa(s.ExitCode))
	add(s.Inherited, "inherited")
	add(s.Undone, "undone")
	add(s.Shortened, "shortened")
	return notes
}

// Of describes a message. Files within dir, which may be empty, are named from there in Summary and Diff.
// A call that a read has shortened has lost its input, and is only Text.
func Of(m session.Message, dir string) Card {
	c := Card{
		Speaker:  present.Speaker(m.Role, m.Kind),
		Step:     IsStep(m),
		State:    State{Inherited: m.Inherited, Undone: m.Abandoned, Shortened: m.Truncated},
		Text:     m.Text,
		Typed:    m.IsPrompt(),
		Markdown: m.Tool == nil && !m.IsPrompt() && (m.Role != session.RoleSystem || m.Kind == session.KindCompaction),
	}
	if m.Tool != nil {
		c.Tool = present.Line(m.Tool.Name)
		c.Failed = m.Tool.IsError
	}
	var summary string
	switch {
	case m.Kind == session.KindToolCall && m.Tool != nil:
		summary = c.describeCall(m.Tool, dir)
	case m.Kind == session.KindToolResult:
		c.describeResult()
		summary = cmp.Or(firstLine(c.Text), "(no output)")
	default:
		summary = firstLine(c.Text)
	}
	c.Summary = present.Line(present.ClipBytes(summary, summarySize))
	return c
}

// IsStep reports whether a message is part of the agent's work rather than of the conversation.
func IsStep(m session.Message) bool {
	return !m.IsPrompt() && !m.IsReply() && m.Kind != session.KindImage
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Changes is Diff for under the summary: without a heading that would repeat it.
func (c Card) Changes() []Line {
	if len(c.Diff) > 1 && c.Diff[0].Text == c.Summary {
		return c.Diff[1:]
	}
	return c.Diff
}

// Part is the kind of a piece of a card's plain text.
type Part int

// The parts, in the order in which they are shown.
const (
	CommandPart Part = iota
	DiffPart
	FieldsPart
	TextPart
	RemarksPart
)

// Parts yields the card's content as plain text, leaving out what it does not have.
func (c Card) Parts() iter.Seq2[Part, string] {
	return func(yield func(Part, string) bool) {
		for part, text := range []string{c.Command, Unified(c.Diff), labelled(c.Fields), c.Text, c.Remarks} {
			if text != "" && !yield(Part(part), text) {
				return
			}
		}
	}
}

// String returns all the parts as one text.
func (c Card) String() string {
	var parts []string
	for _, text := range c.Parts() {
		if last := len(parts) - 1; last >= 0 {
			parts[last] = strings.TrimSuffix(parts[last], "\n")
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n")
}

// Reduced returns the card with text in the place of all its parts.
func (c Card) Reduced(text string) Card {
	c.Command = ""
	c.Diff = nil
	c.Fields = nil
	c.Text = text
	c.Remarks = ""
	return c
}

// labelled indents a value of many lines below its label.
func labelled(fields []Field) string {
	lines := make([]string, len(fields))
	for i, f := range fields {
		if strings.Contains(f.Value, "\n") {
			lines[i] = f.Label + ":\n  " + strings.ReplaceAll(f.Value, "\n", "\n  ")
		} else {
			lines[i] = f.Label + ": " + f.Value
		}
	}
	return strings.Join(lines, "\n")
}
