package wire

import "strings"

const (
	handoffOpening = "[skein handed this conversation over from "
	handoffClosing = ". "
)

// HandoffMark begins a line in a session that continues the one with this id.
// The link lies in the agent's own transcript, so it goes wherever that does.
func HandoffMark(id string) string { return handoffOpening + id + handoffClosing }

// HandedFrom returns the id in the last mark of a text, or "".
func HandedFrom(text string) string {
	if !strings.Contains(text, handoffOpening) {
		return ""
	}
	at := strings.LastIndex(text, "\n"+handoffOpening)
	id, _, closed := strings.Cut(text[at+1:], handoffClosing)
	id, opened := strings.CutPrefix(id, handoffOpening)
	if !opened || !closed || strings.Contains(id, "\n") {
		return ""
	}
	return id
}
