package index

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// Detail is the rest of what is known about a session, loaded when it is opened.
type Detail struct {
	Ref    agent.Ref
	Header agent.Header
	// Abandoned joins the header's spans and the messages that the adapter marked itself, in order.
	Abandoned []agent.Span `json:",omitempty"`
	// Prompts are the indexes of the live branch's prompts.
	Prompts Indexes              `json:",omitempty"`
	Tools   map[string]ToolCount `json:",omitempty"`
	Unknown map[string]int       `json:",omitempty"`
	// Visited are the directories that it has worked in besides its own.
	Visited []string `json:",omitempty"`
	// Warnings are the first few of WarningCount.
	Warnings     []string `json:",omitempty"`
	WarningCount int      `json:",omitempty"`
}

// ToolCount counts the uses of one tool.
type ToolCount = wire.ToolCount

// IsAbandoned reports whether a rewind undid the message with this index.
func (d *Detail) IsAbandoned(index int) bool {
	i, _ := slices.BinarySearchFunc(d.Abandoned, index, func(s agent.Span, index int) int { return s.Last - index })
	return i < len(d.Abandoned) && d.Abandoned[i].First <= index
}

// Turn returns the number of live prompts up to and including this index.
func (d *Detail) Turn(index int) int {
	turn, _ := slices.BinarySearch(d.Prompts, index+1)
	return turn
}

// Indexes are those of some messages, in order. They are stored as their gaps, since every append rewrites them all.
type Indexes []int

// MarshalText implements [encoding.TextMarshaler].
func (x Indexes) MarshalText() ([]byte, error) {
	w := make(pack.Writer, 0, len(x))
	last := 0
	for _, index := range x {
		w.Int(int64(index - last))
		last = index
	}
	return base64.StdEncoding.AppendEncode(nil, w), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (x *Indexes) UnmarshalText(text []byte) error {
	gaps, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(gaps) == 0 {
		return err
	}
	*x = make(Indexes, 0, len(gaps)+1)
	r := pack.Read(pack.String(gaps))
	for last := 0; r.More(); {
		last += int(r.Int())
		*x = append(*x, last)
	}
	return r.Err()
}

// Document encodes a value for [Write.Detail] or [Write.Progress].
func Document(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return pack.Quick.Compress(data), nil
}
