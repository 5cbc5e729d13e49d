package present

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/session"
)

// Fact is one labelled line of a session's description. Its value is [Safe].
type Fact struct{ Label, Value string }

// Facts describes a session, leaving out what is not known.
func Facts(s session.Session, home string, now time.Time) (facts []Fact) {
	add := func(label, value string) {
		if value != "" && value != Unknown {
			facts = append(facts, Fact{label, strings.ReplaceAll(Safe(value), "\n", " ")})
		}
	}
	add("ID", s.ID)
	add("Machine", s.Machine)
	add("Directory", Path(s.Cwd, home))
	add("Last directory", Path(s.LastCwd, home))
	if s.Project != s.Cwd {
		add("Repository", Path(s.Project, home))
	}
	add("Branch", s.Branch)
	add("Model", s.Model)
	add("Created", When(s.CreatedAt, now))
	add("Updated", When(s.UpdatedAt, now))
	add("State", strings.Join(states(s), ", "))
	add("Asking", s.Asking)
	add("Runs in", Place(s))
	add("Tags", strings.Join(s.Tags, ", "))
	add("Messages", Exact(int64(s.MessageCount))+" in "+Plural(s.TurnCount, "turn"))
	add("Rewound", Undone(s))
	if strings.HasPrefix(s.ID, s.ParentID+"~") {
		add("Version of", s.ParentID)
	} else {
		add("Subagent of", s.ParentID)
	}
	add("Forked from", s.ForkedFrom)
	add("Handed from", s.HandedFrom)
	add("Handed to", s.HandedTo)
	if s.ContextTokens != nil && s.ContextWindow != nil && *s.ContextTokens <= *s.ContextWindow {
		add("Context", fmt.Sprintf("%s of %s (%s)", Count(*s.ContextTokens), Count(*s.ContextWindow), Context(s)))
	} else {
		add("Context", Context(s))
	}
	if u := s.Usage; u != nil {
		cache := fmt.Sprintf("%s cache read, %s cache write", Count(u.CacheRead), Count(u.CacheWrite))
		add("Tokens", fmt.Sprintf("%s input, %s output, %s", Count(u.Input), Count(u.Output), cache))
	}
	if s.ReasoningTokens != nil {
		add("Reasoning", Count(*s.ReasoningTokens)+" of the output")
	}
	if s.PremiumRequests != nil {
		add("Premium requests", strconv.FormatFloat(*s.PremiumRequests, 'f', -1, 64))
	}
	switch {
	case s.CostUSD != nil && s.CostEstimated:
		add("Cost", Cost(s.CostUSD, true)+" (estimated from list prices)")
	case s.CostUSD != nil:
		add("Cost", Cost(s.CostUSD, false))
	case s.Usage != nil:
		add("Cost", "unpriced")
	}
	if s.SubagentCount > 0 && s.InclusiveUsage != nil {
		add("With subagents", Tokens(s.InclusiveUsage)+" tokens, "+Cost(s.InclusiveCostUSD, s.CostEstimated))
	}
	add("Stored in", Path(s.Path, home))
	return facts
}

// Undone says how much of a session rewinds have undone, or is empty.
func Undone(s session.Session) string {
	if s.AbandonedCount == 0 {
		return ""
	}
	return Plural(s.AbandonedCount, "message") + " undone by a rewind"
}

func states(s session.Session) (list []string) {
	for _, state := range []struct {
		name string
		set  bool
	}{
		{StateInFull(s), s.Status != session.StatusUnknown}, {"headless", s.Headless}, {"starred", s.Starred}, {"kept", s.Kept},
		{"gone from the agent", s.Gone}, {"archived", s.Archived}, {"damaged", s.Damaged},
	} {
		if state.set {
			list = append(list, state.name)
		}
	}
	return list
}

// Speaker names who or what a message comes from, in a word.
func Speaker(role session.Role, kind session.Kind) string {
	switch kind {
	case session.KindToolCall:
		return "call"
	case session.KindToolResult:
		return "result"
	case session.KindThinking, session.KindCompaction:
		return string(kind)
	}
	return string(role)
}
