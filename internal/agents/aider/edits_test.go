package aider

import (
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/agents/kit"
)

func TestEditsInAReply(t *testing.T) {
	const block = "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"
	const replaced = `{"old":"a","new":"b"}`
	for reply, want := range map[string]string{
		"src/f.py\n~python\n" + block + "~":                                    replaced,
		"~\nsrc/f.py\n" + block + "~":                                          replaced,
		"**f.py**\n~\n" + block + "~\n\n~\n" + block + "~":                     replaced + "," + replaced,
		"g.py\n~\n" + block + "~\nRun it:\n~sh\npython src/f.py\n~":            "",
		"~diff\n--- g.py\n+++ g.py\n@@\n+c\n--- f.py\n+++ f.py\n@@\n-a\n+b\n~": replaced,
		"src/f.py\n~\na\nb\n~\ndone":                                           `{"content":"a\nb"}`,
		"f.py\n~\n<<<<<<< SEARCH\n=======\n~\n>>>>>>> REPLACE\n~":              "{\"new\":\"```\"}",
	} {
		edits := append([]kit.Edit{}, editsIn(strings.ReplaceAll(reply, "~", "```"), "src/f.py")...)
		if got := string(kit.Edits(edits).Raw()); got != `{"edits":[`+want+`]}` {
			t.Errorf("%q: got %s, want %s", reply, got, want)
		}
	}
}
