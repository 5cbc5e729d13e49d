package kit

import (
	"encoding/json"

	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

// Edit is a change in the shape that most agents' tools take, for an agent that records it in another way.
type Edit struct {
	Path string `json:"path,omitempty"`
	// New takes the place of Old. Content instead is all of the file.
	Old     string  `json:"old,omitempty"`
	New     *string `json:"new,omitempty"`
	Content string  `json:"content,omitempty"`
}

// Edits returns the input of a call that makes them.
func Edits(edits []Edit) jsonv.Value {
	text, _ := json.Marshal(map[string][]Edit{"edits": edits}) // strings always encode
	return jsonv.Of(text)
}

// Applied adds the outcome of edits to one file that the agent made without a tool call.
func (e Emitter) Applied(text, file string, edits []Edit) {
	tool := &session.Tool{Files: []string{file}, Writes: true}
	if len(edits) > 0 {
		tool.Input = Edits(edits).JSON()
	}
	e.add(session.RoleTool, session.KindToolResult, text, tool)
}
