package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// History turns a transcript into plain turns that fit a budget. What the agent said and did
// gives way before any prompt does, the oldest first; after that go the prompts that follow the first.
type History struct {
	size int // the budget in bytes
	// turns are the first and the latest; omitted counts those between.
	turns   []*turn
	omitted int
	// promptBytes and stepBytes are those of the turns between the first and the last, of which the first bare have no steps left.
	promptBytes, stepBytes, bare int
}

// turn is a prompt and what the agent said and did about it.
type turn struct {
	prompt string
	steps  []string
	// size is that of the steps, and dropped counts earlier ones that did not fit.
	size, dropped int
}

// turnOverhead covers what is written around a turn's text.
const turnOverhead = 64

// NewHistory returns an empty history with a budget in tokens.
func NewHistory(tokens int) *History { return &History{size: tokens * TokenSize} }

// Add takes the next message of the live branch. Thinking and injected context
// are left out: they belong to the agent that made them.
func (h *History) Add(m session.Message) {
	switch {
	case strings.TrimSpace(m.Text) == "" && m.Tool == nil && m.Kind != session.KindImage:
	case m.IsPrompt():
		h.begin(excerpt(m.Text, h.size/4))
	case m.IsReply():
		h.step(excerpt(m.Text, h.size/4))
	case m.Kind == session.KindImage:
		h.step("[An image is left out.]")
	case m.Kind == session.KindToolCall && m.Tool != nil:
		h.step(callRecord(m))
	case m.Kind == session.KindToolResult && m.Tool != nil:
		outcome := "Result"
		if m.Tool.IsError {
			outcome = "Error"
		}
		h.step(fmt.Sprintf("[%s of %s]\n%s", outcome, oneLine(cmp.Or(m.Tool.Name, "a tool")), quoted(outputOf(m))))
	}
}

func (h *History) begin(prompt string) {
	if n := len(h.turns); n > 1 {
		h.promptBytes += h.turns[n-1].least()
		h.stepBytes += h.turns[n-1].size
	}
	h.turns = append(h.turns, &turn{prompt: prompt})
	// This only bounds the memory; Messages does the fitting.
	for h.stepBytes > 2*h.size {
		h.bare++
		h.stepBytes -= h.turns[h.bare].size
		h.turns[h.bare].fit(0)
	}
	for h.promptBytes > 2*h.size {
		h.promptBytes -= h.turns[1].least()
		h.stepBytes -= h.turns[1].size
		h.bare = max(0, h.bare-1)
		h.turns[1] = h.turns[0]
		h.turns = h.turns[1:]
		h.omitted++
	}
}

func (h *History) step(text string) {
	if len(h.turns) == 0 {
		h.begin("[The session starts without a prompt.]")
	}
	t := h.turns[len(h.turns)-1]
	t.steps = append(t.steps, text)
	t.size = t.size + len(text) + len("\n\n")
	t.fit(h.size)
}

// least is the size of the turn without its steps.
func (t *turn) least() int { return len(t.prompt) + turnOverhead }

func (t *turn) bytes() int { return t.least() + t.size }

// fit drops the earliest steps until the turn has at most size bytes, or only its prompt.
func (t *turn) fit(size int) {
	for len(t.steps) > 0 && t.bytes() > size {
		if room := size - len(t.prompt) - turnOverhead; len(t.steps) == 1 && room > turnOverhead {
			t.steps[0] = present.ClipMiddle(t.steps[0], room)
			t.size = room
			return
		}
		t.size -= len(t.steps[0]) + len("\n\n")
		t.steps = t.steps[1:]
		t.dropped++
	}
}

func (t *turn) answer() string {
	text := strings.Join(t.steps, "\n\n")
	if t.dropped > 0 {
		return strings.TrimSpace(fmt.Sprintf("[Left out: %s.]\n\n%s", present.Plural(t.dropped, "earlier step"), text))
	}
	return cmp.Or(text, "[No reply was recorded.]")
}

// Messages returns the turns as alternating prompts and replies, and the number of turns left out.
// The last reply ends with a note that says where s came from and, from d, how its work stands.
func (h *History) Messages(s session.Session, d *Digest) (messages []session.Message, omitted int) {
	if len(h.turns) == 0 {
		return nil, 0
	}
	note := h.note(s, d, false)
	turns := h.choose(h.size - len(note))
	omitted = h.omitted + len(h.turns) - len(turns)
	if omitted > 0 || slices.ContainsFunc(turns, func(t turn) bool { return t.dropped > 0 }) {
		note = h.note(s, d, true)
		turns = h.choose(h.size - len(note) - turnOverhead)
		omitted = h.omitted + len(h.turns) - len(turns)
	}
	for _, t := range turns {
		messages = append(messages,
			session.Message{Role: session.RoleUser, Kind: session.KindText, Text: t.prompt},
			session.Message{Role: session.RoleAssistant, Kind: session.KindText, Text: t.answer()})
	}
	if omitted > 0 {
		messages[1].Text += fmt.Sprintf("\n\n[Left out here: %s.]", present.Plural(omitted, "turn"))
	}
	messages[len(messages)-1].Text += note
	return messages, omitted
}

// note adds the agent's own summary if anything is missing.
func (h *History) note(s session.Session, d *Digest, summarise bool) string {
	sections := d.state(s)
	if summarise {
		sections = append(sections, section{title: "Summary at the last compaction", text: excerpt(d.summary, h.size)})
	}
	heading := "\n\n" + wire.HandoffMark(oneLine(s.ID)) + "The tool calls in brackets were made there, and are only a record.]\n"
	return strings.TrimSuffix(compose(heading, sections, readMore(s), h.size/5), "\n")
}

// choose returns the turns that fit in size bytes, and leaves those of the history as they are.
func (h *History) choose(size int) []turn {
	last := len(h.turns) - 1
	// The end of the latest turn is where the work goes on, so it has its place before the earlier prompts.
	reserve := min(h.turns[last].size, size/4)
	size -= h.turns[0].least()
	from := last + 1
	for from > 1 && (from > last || h.turns[from-1].least() <= size-reserve) {
		from--
		size -= h.turns[from].least()
	}
	turns := []turn{*h.turns[0]}
	for _, t := range h.turns[from:] {
		turns = append(turns, *t)
	}
	for i := range slices.Backward(turns) {
		t := &turns[i]
		t.steps = slices.Clone(t.steps)
		t.fit(t.least() + size)
		size -= t.size
	}
	return turns
}
