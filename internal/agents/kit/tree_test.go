package kit

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
)

// grow adds rows written as "id<parent". One whose id starts with a dot has no message.
func grow(tree *Tree, s *agenttest.Session, rows string) error {
	for row := range strings.FieldsSeq(rows) {
		id, parent, _ := strings.Cut(row, "<")
		if err := tree.Rewind(s, parent); err != nil {
			return err
		}
		if id[0] != '.' {
			Emitter{Sink: s}.Prompt(id)
		}
		tree.Add(s, id)
	}
	return nil
}

func TestTreeFindsTheLiveBranch(t *testing.T) {
	for rows, want := range map[string]string{
		"a b<a c<b":                 "abc",
		"a b<a c<a":                 "ac",
		"a b<never c<b":             "abc",
		"a b<a c<a d<b":             "abd",
		"a b<a c<b d<b e<a":         "ae",
		"a b<a .r<a c<.r d<.r":      "ad",
		"a b<a c<a d<c e<b f<d":     "acdf",
		"a b<a c<a d<c e<c f<e g<c": "acg",
	} {
		var s agenttest.Session
		agenttest.Equal(t, grow(new(Tree), &s, rows), nil)
		live := ""
		for _, m := range s.Live() {
			live += m.Text
		}
		if live != want {
			t.Errorf("%s: live %q, want %q", rows, live, want)
		}
	}
}

func TestRestoredTreeRereadsOnlyForABranch(t *testing.T) {
	var s agenttest.Session
	var first, second Tree
	agenttest.Equal(t, grow(&first, &s, "a b<a"), nil)
	saved, _ := json.Marshal(first)
	agenttest.Equal(t, json.Unmarshal(saved, &second), nil)
	agenttest.Equal(t, grow(&second, &s, "c<b"), nil)
	agenttest.Equal(t, errors.Is(grow(&second, &s, "d<a"), agent.ErrReread), true)
	agenttest.Equal(t, second.RewindTo(&s, 0), false)
}
