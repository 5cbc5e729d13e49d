package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/session"
)

// Dot stands between the parts of a line.
const Dot = " · "

// State says in a word what a session is doing.
func State(s session.Session) string {
	if HasFailed(s) {
		return "failed"
	}
	if s.WaitingFor == session.WaitPrompt {
		return "done"
	}
	return Line(cmp.Or(string(s.WaitingFor), string(s.Status)))
}

// HasFailed reports that an open session's last turn ended with an error.
func HasFailed(s session.Session) bool { return s.WaitingFor == session.WaitPrompt && s.Asking != "" }

// IsStuck reports that an open session has stopped short, and needs someone.
func IsStuck(s session.Session) bool { return s.WaitingFor.Blocks() || HasFailed(s) }

// StateInFull says what a session is doing, as the end of a sentence about it.
func StateInFull(s session.Session) string {
	if HasFailed(s) {
		return "stopped by an error"
	}
	return cmp.Or(map[session.Wait]string{
		session.WaitApproval: "waiting for approval",
		session.WaitQuestion: "waiting for an answer",
		session.WaitLimit:    "at its usage limit",
		session.WaitPrompt:   "waiting for a prompt",
	}[s.WaitingFor], string(s.Status))
}

// Waited returns how long a session has been waiting, or "".
func Waited(s session.Session, now time.Time) string {
	switch waited := max(0, now.Sub(s.WaitingSince)); {
	case s.WaitingSince.IsZero():
		return ""
	case waited < time.Minute:
		return fmt.Sprintf("%ds", waited/time.Second)
	}
	return Age(s.WaitingSince, now)
}

// Pane returns the tmux window of a session's pane, which is what a person knows it by, or "".
func Pane(s session.Session) string { return Line(s.Pane[:max(0, strings.LastIndex(s.Pane, ".%"))]) }

// Place says where a session is open, or is empty.
func Place(s session.Session) string {
	var parts []string
	if s.Pane != "" {
		parts = append(parts, "tmux pane "+s.Pane)
	}
	if s.PID != nil {
		parts = append(parts, fmt.Sprint("process ", *s.PID))
	}
	return Line(strings.Join(parts, ", "))
}

// Census counts open sessions by state, those that need someone first: "1 approval", "3 working".
func Census(sessions []session.Session) (parts []string) {
	counts := map[string]int{}
	for _, s := range sessions {
		counts[State(s)]++
	}
	for _, state := range []string{"approval", "question", "limit", "failed", "waiting", "done", "working"} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return parts
}

// Span returns a length of time in its two largest units: 45m, 2h10m, 7d.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(0, d).Round(time.Minute); {
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return strings.TrimSuffix(fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute), "00m")
	case d%day < time.Hour:
		return fmt.Sprintf("%dd", d/day)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// Limit returns a limit's window and how much of it is used: "5h 42%".
func Limit(l session.Limit) string {
	return fmt.Sprintf("%s %d%%", Span(time.Duration(l.WindowMinutes)*time.Minute), int(l.UsedPercent))
}

// LimitInFull adds when the limit resets and, if the figure is not new, how old it is.
func LimitInFull(l session.Limit, now time.Time) string {
	const stale = 15 * time.Minute
	text := Limit(l) + ", resets in " + Span(l.ResetsAt.Sub(now))
	if now.Sub(l.ObservedAt) > stale {
		text += " (as of " + Age(l.ObservedAt, now) + " ago)"
	}
	return text
}

// Block returns what a block has cost, how fast, and how long it has left.
func Block(b session.Block, now time.Time) string {
	spent := Count(b.Usage.Total()) + " tokens at " + Count(b.TokensPerMinute) + "/min"
	if b.CostUSD != nil {
		spent = Cost(b.CostUSD, b.CostEstimated) + " at " + Cost(b.CostPerHourUSD, false) + "/h"
	}
	return "block " + spent + ", " + Span(b.EndsAt.Sub(now)) + " left"
}

// Allowance is what is known of one agent's limits and its running block.
type Allowance struct {
	Agent  string
	Limits []session.Limit
	Block  *session.Block
}

// Allowances groups limits and blocks by agent.
func Allowances(limits []session.Limit, blocks []session.Block) (all []*Allowance) {
	of := func(agent string) *Allowance {
		for _, a := range all {
			if a.Agent == agent {
				return a
			}
		}
		all = append(all, &Allowance{Agent: agent})
		return all[len(all)-1]
	}
	for _, b := range blocks {
		of(b.Agent).Block = &b
	}
	for _, l := range limits {
		a := of(l.Agent)
		a.Limits = append(a.Limits, l)
	}
	slices.SortFunc(all, func(a, b *Allowance) int { return strings.Compare(a.Agent, b.Agent) })
	return all
}

// Parts describes an allowance, its limits first.
func (a *Allowance) Parts(now time.Time) (parts []string) {
	for _, l := range a.Limits {
		parts = append(parts, LimitInFull(l, now))
	}
	if a.Block != nil {
		parts = append(parts, Block(*a.Block, now))
	}
	return parts
}
