package agent

import (
	"slices"
	"time"

	"github.com/skein-cli/skein/session"
)

// Sink receives one session. Only skein implements it, and it may gain methods.
type Sink interface {
	// Header returns the session's description, for the adapter to fill in.
	Header() *Header
	// Add appends a message. skein sets Index and Turn, gives a tool call with
	// no Text the values of its input, and gives a result its call's name.
	Add(m session.Message)
	// Len returns the number of messages so far, earlier reads included.
	Len() int
	// Bill records a model call. Call it after adding the call's messages.
	// A later call with the same ID replaces the earlier one, unless it has less output.
	Bill(c Call)
	// Claim gives the agent's own globally unique id for the last message added.
	// If an older session claims it too, all messages up to here are inherited.
	// It is needed only for prompts, and only where a fork does not name its origin.
	Claim(id string)
	// Attach offers the base64 data of the last message added, an image. Most sinks never ask for it.
	Attach(mediaType string, data func() string)
	// Unknown counts a kind of record that the adapter does not know.
	Unknown(kind string)
	// Warn reports a damaged record.
	Warn(problem string)
}

// Header is what an adapter knows about a session as a whole. Leave unknown fields empty.
type Header struct {
	// ID replaces [Ref.ID] as the native id.
	ID string `json:",omitempty"`
	// Title was given by a person and AutoTitle by the agent. The first prompt is the fallback.
	Title     string `json:",omitempty"`
	AutoTitle string `json:",omitempty"`
	// Cwd is where the session is filed and must be resumed; LastCwd is where it was last.
	Cwd     string `json:",omitempty"`
	LastCwd string `json:",omitempty"`
	Branch  string `json:",omitempty"`
	Model   string `json:",omitempty"`
	// Created is part of the session's identity, and of two sessions that hold one call the older
	// session keeps it. It defaults to the first message's time. Updated is raised to the last one's.
	Created time.Time `json:",omitzero"`
	Updated time.Time `json:",omitzero"`
	// Began is shown in place of Created, for a session whose first record is older than the session.
	Began time.Time `json:",omitzero"`
	// Remote is the URL of the repository. It finds the project of a session whose worktree has been removed.
	Remote string `json:",omitempty"`
	// Parent is the native id of the session that started this subagent.
	Parent string `json:",omitempty"`
	// Hidden leaves a session that has no parent out of lists, as subagents are.
	Hidden bool `json:",omitempty"`
	// ForkOf is the native id of the session whose history this one continues.
	ForkOf string `json:",omitempty"`
	// NeedsOrigin reports that the agent cannot open this fork without the ForkOf session.
	NeedsOrigin bool `json:",omitempty"`
	Archived    bool `json:",omitempty"`
	// ContextTokens is the size of the latest request, never a sum.
	ContextTokens int64 `json:",omitempty"`
	ContextWindow int64 `json:",omitempty"`
	// Totals are the agent's own sums, by model, for the session and its subagents. They
	// price a model that skein has no price for, if their Usage covers all of its calls.
	Totals []Call `json:",omitempty"`
	// Phase is what the last record says about the turn.
	Phase Phase `json:",omitempty"`
	// ResetsAt is when the limit of [PhaseLimited] ends.
	ResetsAt time.Time `json:",omitzero"`
	// Limits are the account's, as the agent last recorded them. skein fills in their Agent.
	Limits []session.Limit `json:",omitempty"`
	// Denied lists the results, in the latest turn, of the calls that were not allowed to run.
	Denied []int `json:",omitempty"`
	// Headless reports that a program started the session, with no terminal.
	Headless bool `json:",omitempty"`
	// Abandoned lists the messages undone by rewinds.
	Abandoned []Span `json:",omitempty"`
	// Data carries whatever else Read learnt to the plans.
	Data map[string]string `json:",omitempty"`
}

// Span is the messages with an index from First to Last, inclusive.
type Span struct{ First, Last int }

// Phase says how far the latest turn has come.
type Phase string

// The phases of a turn. Empty means unknown.
const (
	PhaseWorking Phase = "working"
	PhaseDone    Phase = "done"
	PhaseLimited Phase = "limited" // ended by a usage limit
	PhaseFailed  Phase = "failed"  // ended by another error
)

// Call is one billed model call, or a whole session's total where the agent records no more.
type Call struct {
	// ID is the agent's own id for the call. Calls of one agent with equal IDs count
	// once across all its sessions, so it must be globally unique, or empty.
	ID string
	// Lineage narrows that: ID is compared only with the session's ancestors
	// ([Header.ForkOf], [Header.Parent]). It suits ids made up from running totals.
	Lineage bool
	Time    time.Time
	Model   string
	Usage   session.Usage
	// Reasoning is the part of Usage.Output spent on reasoning.
	Reasoning int64
	// CacheWrite1h is the part of Usage.CacheWrite that is cached for an hour.
	CacheWrite1h int64
	// Summed marks a total of many requests, whose size says nothing about a price tier.
	Summed bool
	// Tier names a way of serving that has a price of its own, such as "fast", "priority" or "flex"; empty for the standard one.
	Tier string `json:",omitempty"`
	// Region is "us" for a call that had to be served there, at a surcharge.
	Region string `json:",omitempty"`
	// WebSearches counts those that the provider ran and billed.
	WebSearches int64 `json:",omitempty"`
	// CostUSD is the agent's own figure; 0 if it has none.
	CostUSD         float64
	PremiumRequests float64
}

// Transcript is a [Sink] that keeps everything in memory, as the adapter gave it.
type Transcript struct {
	Head     Header
	Messages []session.Message
	Calls    []Call
	Claims   map[int]string // by message index
	Images   map[int]Image  // by message index
	Unknowns map[string]int
	Warnings []string
}

// Image is a picture in a transcript.
type Image struct {
	MediaType string
	Base64    string
}

// Header implements [Sink].
func (t *Transcript) Header() *Header { return &t.Head }

// Add implements [Sink].
func (t *Transcript) Add(m session.Message) {
	m.Index = len(t.Messages) + 1
	t.Messages = append(t.Messages, m)
}

// Len implements [Sink].
func (t *Transcript) Len() int { return len(t.Messages) }

// Bill implements [Sink].
func (t *Transcript) Bill(c Call) {
	i := slices.IndexFunc(t.Calls, func(old Call) bool { return c.ID != "" && old.ID == c.ID })
	if i < 0 {
		t.Calls = append(t.Calls, c)
	} else if c.Usage.Output >= t.Calls[i].Usage.Output {
		t.Calls[i] = c
	}
}

// Claim implements [Sink].
func (t *Transcript) Claim(id string) { put(&t.Claims, t.Len(), id) }

// Attach implements [Sink].
func (t *Transcript) Attach(mediaType string, data func() string) {
	put(&t.Images, t.Len(), Image{mediaType, data()})
}

// Unknown implements [Sink].
func (t *Transcript) Unknown(kind string) { put(&t.Unknowns, kind, t.Unknowns[kind]+1) }

// Warn implements [Sink].
func (t *Transcript) Warn(problem string) { t.Warnings = append(t.Warnings, problem) }

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
