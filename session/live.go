package session

import "time"

// Wait says what an open session is waiting for. Empty means that it is not waiting, or that its agent does not tell.
type Wait string

// What a session can wait for. Later releases may add more.
const (
	WaitApproval Wait = "approval" // a tool call or a plan needs the person's consent
	WaitQuestion Wait = "question" // the agent has asked something, and stands still until it is answered
	WaitLimit    Wait = "limit"    // the turn ended at a usage limit
	WaitPrompt   Wait = "prompt"   // the turn is done
)

// Blocks reports whether work has stopped short, as opposed to being done.
func (w Wait) Blocks() bool { return w != "" && w != WaitPrompt }

// Limit is how much of a usage limit was used, by the agent's own word.
type Limit struct {
	Agent         string    `json:"agent"`
	WindowMinutes int       `json:"window_minutes"`
	UsedPercent   float64   `json:"used_percent"`
	ResetsAt      time.Time `json:"resets_at"`
	ObservedAt    time.Time `json:"observed_at"`
}

// Block is an agent's spending in the five hours that are running, which is the span of its plan's shortest limit.
type Block struct {
	Agent    string    `json:"agent"`
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at"`
	Usage    Usage     `json:"usage"`
	// CostUSD and CostPerHourUSD are nil if a model has no known price.
	CostUSD       *float64 `json:"cost_usd"`
	CostEstimated bool     `json:"cost_estimated"`
	// The rates are those from the block's first call to its latest.
	TokensPerMinute int64    `json:"tokens_per_minute"`
	CostPerHourUSD  *float64 `json:"cost_per_hour_usd"`
}
