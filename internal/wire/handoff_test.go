package wire

import (
	"strings"
	"testing"
)

// FuzzHandoffMark holds that a mark is found after any text, even one with marks of its own, and that none is made up.
func FuzzHandoffMark(f *testing.F) {
	f.Add("", "claude:a")
	f.Add("a\n"+HandoffMark("codex:b")+"c", "aider:x.y")
	f.Add("see "+HandoffMark("codex:b"), "goose:1.")
	f.Fuzz(func(t *testing.T, text, id string) {
		if found := HandedFrom(text); found != "" && !strings.Contains("\n"+text, "\n"+HandoffMark(found)) {
			t.Errorf("%q has no mark of %q", text, found)
		}
		if strings.Contains(id, "\n") || strings.Contains(id, handoffClosing) {
			return // the format cannot hold these
		}
		if got := HandedFrom(text + "\n" + HandoffMark(id) + "The rest. Of it.]\n"); got != id {
			t.Errorf("after %q: got %q, want %q", text, got, id)
		}
	})
}
