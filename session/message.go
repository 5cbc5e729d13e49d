package session

import (
	"encoding/json"
	"time"
)

// Role says who a message comes from.
type Role string

// The roles of a message.
const (
	RoleUser      Role = "user"      // what a person typed or attached
	RoleAssistant Role = "assistant" // replies, thinking and tool calls
	RoleTool      Role = "tool"      // tool results
	RoleSystem    Role = "system"    // injected context, summaries and notices
)

// Kind says what a message holds. Later releases may add kinds.
type Kind string

// The kinds of a message.
const (
	KindText       Kind = "text"
	KindThinking   Kind = "thinking"
	KindToolCall   Kind = "tool_call"
	KindToolResult Kind = "tool_result"
	KindImage      Kind = "image"
	KindCompaction Kind = "compaction" // marks a boundary; the text is the summary, if any
)

// Message is one block of a transcript. All its text is untrusted.
type Message struct {
	// Index counts from 1 over all branches, so the live branch can have gaps.
	Index int `json:"index"`
	// Turn counts the prompts up to and including this message.
	Turn int       `json:"turn"`
	Role Role      `json:"role"`
	Kind Kind      `json:"kind"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
	// Inherited marks history copied from another session.
	Inherited bool `json:"inherited"`
	// Abandoned marks a turn undone by a rewind.
	Abandoned bool `json:"abandoned"`
	// Truncated reports that a read shortened Text or Tool.Input.
	Truncated bool  `json:"truncated"`
	Tool      *Tool `json:"tool"`
}

// IsPrompt reports whether the message is something that a person typed.
func (m Message) IsPrompt() bool { return m.Role == RoleUser && m.Kind == KindText }

// IsReply reports whether the message is the agent's prose.
func (m Message) IsReply() bool { return m.Role == RoleAssistant && m.Kind == KindText }

// MarshalJSON writes an unknown time as null.
func (m Message) MarshalJSON() ([]byte, error) {
	type plain Message
	return json.Marshal(struct {
		plain
		Time *time.Time `json:"time"`
	}{plain(m), timeOrNull(m.Time)})
}

// Tool holds the details of a tool call or its result.
type Tool struct {
	Name   string `json:"name"`
	CallID string `json:"call_id"`
	// Input is the call's arguments as JSON; raw text is a JSON string.
	Input   json.RawMessage `json:"input"`
	IsError bool            `json:"is_error"`
	// Files are the paths that the call touched.
	Files []string `json:"files"`
	// Writes reports that the call changed Files rather than only reading them.
	Writes bool `json:"writes"`
}

// MarshalJSON writes unknown values as null.
func (t Tool) MarshalJSON() ([]byte, error) {
	type plain Tool
	if t.Files == nil {
		t.Files = []string{}
	}
	if len(t.Input) == 0 {
		t.Input = nil
	}
	return json.Marshal(struct {
		plain
		Name   *string `json:"name"`
		CallID *string `json:"call_id"`
	}{plain(t), orNull(t.Name), orNull(t.CallID)})
}
