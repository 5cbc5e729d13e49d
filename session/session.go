// Package session holds the values that every part of skein exchanges: a
// [Session], its [Message] list and its token [Usage].
//
// In Go an unknown string or time is the zero value and an unknown number is a
// nil pointer. In JSON every unknown value is null and every empty list is [].
package session

import (
	"encoding/json"
	"time"
)

// Session describes one conversation with an agent.
type Session struct {
	// ID is "<agent>:<native id>", with an "@suffix" if an earlier session has the same native id.
	ID string `json:"id"`
	// ShortID is the shortest comfortable prefix that names only this session.
	ShortID  string `json:"short_id"`
	Agent    string `json:"agent"`
	NativeID string `json:"native_id"`
	// Title is the name given by a person, else by the agent, else the first prompt.
	Title string `json:"title"`
	// Cwd is the directory that the agent filed the session under.
	Cwd string `json:"cwd"`
	// LastCwd is the last working directory, if the session moved.
	LastCwd string `json:"last_cwd"`
	// Project is the repository that holds Cwd, the same for all its worktrees; else Cwd.
	Project string `json:"project"`
	Branch  string `json:"branch"`
	// Model is the last model used.
	Model     string    `json:"model"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// MessageCount counts the messages of the live branch.
	MessageCount int `json:"message_count"`
	// AbandonedCount counts the messages that rewinds undid, which a read leaves out unless it asks for branches.
	AbandonedCount int `json:"abandoned_count"`
	// TurnCount counts the prompts that a person typed.
	TurnCount int `json:"turn_count"`
	// ParentID is the ID of the session that started this subagent.
	ParentID string `json:"parent_id"`
	// ForkedFrom is the ID of the session whose history this one continues.
	ForkedFrom string `json:"forked_from"`
	// HandedFrom is the ID of the session that was handed off to this one, and HandedTo that of the latest to take this one over.
	HandedFrom    string   `json:"handed_from"`
	HandedTo      string   `json:"handed_to"`
	SubagentCount int      `json:"subagent_count"`
	Tags          []string `json:"tags"`
	Starred       bool     `json:"starred"`
	// Kept reports that skein holds a copy; Gone, that the agent no longer does.
	Kept     bool `json:"kept"`
	Gone     bool `json:"gone"`
	Archived bool `json:"archived"`
	// Damaged reports that some records could not be read.
	Damaged bool   `json:"damaged"`
	Status  Status `json:"status"`
	// WaitingFor, WaitingSince and Asking describe [StatusWaiting]. Asking is the call, question or notice, on one line and redacted.
	WaitingFor   Wait      `json:"waiting_for"`
	WaitingSince time.Time `json:"waiting_since"`
	Asking       string    `json:"asking"`
	// PID is the process that shows an open session, and Pane its tmux pane, as tmux's -t takes it.
	PID  *int   `json:"pid"`
	Pane string `json:"pane"`
	// Headless reports that a program started the session, with no terminal.
	Headless bool `json:"headless"`
	// Usage is what the session itself was billed: not history copied from
	// another session, and not subagents that have a session of their own.
	Usage *Usage `json:"usage"`
	// CostUSD is nil if nothing was recorded or a model has no known price.
	CostUSD *float64 `json:"cost_usd"`
	// CostEstimated reports that CostUSD comes from list prices, not from the agent.
	CostEstimated bool `json:"cost_estimated"`
	// InclusiveUsage and InclusiveCostUSD add the session's subagents.
	InclusiveUsage   *Usage   `json:"inclusive_usage"`
	InclusiveCostUSD *float64 `json:"inclusive_cost_usd"`
	// ReasoningTokens is the part of Usage.Output spent on reasoning.
	ReasoningTokens *int64   `json:"reasoning_tokens"`
	PremiumRequests *float64 `json:"premium_requests"`
	// ContextTokens is the size of the last request, and ContextWindow the model's limit.
	ContextTokens *int64 `json:"context_tokens"`
	ContextWindow *int64 `json:"context_window"`
	// Path is the file or database that holds the session.
	Path string `json:"path"`
	// Machine names the machine that pushed the session to a hub.
	Machine string `json:"machine"`
	// Matches is set by a search only.
	Matches []Match `json:"matches,omitzero"`
	// Missing is set by a search for the best matches only. It holds the query's words that the session has in no form.
	Missing []string `json:"missing,omitempty"`
}

// MarshalJSON writes unknown values as null.
func (s Session) MarshalJSON() ([]byte, error) {
	type plain Session
	if s.Tags == nil {
		s.Tags = []string{}
	}
	return json.Marshal(struct {
		plain
		Title        *string    `json:"title"`
		Cwd          *string    `json:"cwd"`
		LastCwd      *string    `json:"last_cwd"`
		Project      *string    `json:"project"`
		Branch       *string    `json:"branch"`
		Model        *string    `json:"model"`
		CreatedAt    *time.Time `json:"created_at"`
		UpdatedAt    *time.Time `json:"updated_at"`
		ParentID     *string    `json:"parent_id"`
		ForkedFrom   *string    `json:"forked_from"`
		Path         *string    `json:"path"`
		Machine      *string    `json:"machine"`
		HandedFrom   *string    `json:"handed_from"`
		HandedTo     *string    `json:"handed_to"`
		WaitingFor   *string    `json:"waiting_for"`
		WaitingSince *time.Time `json:"waiting_since"`
		Asking       *string    `json:"asking"`
		Pane         *string    `json:"pane"`
	}{
		plain(s), orNull(s.Title), orNull(s.Cwd), orNull(s.LastCwd), orNull(s.Project), orNull(s.Branch), orNull(s.Model),
		timeOrNull(s.CreatedAt), timeOrNull(s.UpdatedAt), orNull(s.ParentID), orNull(s.ForkedFrom), orNull(s.Path), orNull(s.Machine),
		orNull(s.HandedFrom), orNull(s.HandedTo), orNull(string(s.WaitingFor)), timeOrNull(s.WaitingSince), orNull(s.Asking), orNull(s.Pane),
	})
}

// Status says what a session's agent is doing now.
type Status string

// The states of a session.
const (
	StatusUnknown Status = "unknown" // the agent leaves no sign of running
	StatusIdle    Status = "idle"    // no process has the session open
	StatusWorking Status = "working" // open, and in the middle of a turn
	StatusWaiting Status = "waiting" // open, and waiting for the person
)

// Live reports whether a process has the session open.
func (s Status) Live() bool { return s == StatusWorking || s == StatusWaiting }

// Match is one message that a search found.
type Match struct {
	Index int  `json:"index"`
	Role  Role `json:"role"`
	Kind  Kind `json:"kind"`
	// Snippet is plain text on one line.
	Snippet string `json:"snippet"`
	// Highlights are the matching [start, end) byte ranges of Snippet.
	Highlights [][2]int `json:"highlights"`
	// SessionID names the session that holds the message, which is a subagent's for a hit inside one.
	SessionID string `json:"session_id"`
}

// Usage counts tokens in buckets that never overlap.
type Usage struct {
	Input      int64 `json:"input"`  // not cached
	Output     int64 `json:"output"` // reasoning included
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Prompt returns the tokens sent to the model, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total returns the sum of all buckets.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func timeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
