// Package postings is the inverted index of the local index. A segment covers a batch of documents
// and never changes. It is a sorted run of blocks, each holding some terms and, per field, the
// documents that have them.
//
// Its segments differ from a hub's, which are frozen, only in their pairs.
package postings

import "github.com/skein-cli/skein/internal/wire"

type (
	// Builder makes segments.
	Builder = wire.Builder
	// Block is a sorted run of terms.
	Block = wire.Block
	// List is the documents that have one term in one field.
	List = wire.List
	// Pair is a hash of two neighbouring words.
	Pair = wire.Pair
	// Field says where in a session a term stood.
	Field = wire.Field
	// Fields is a set of fields.
	Fields = wire.Fields
)

// NewBuilder returns a builder of the local index's segments.
func NewBuilder() *Builder { return &Builder{Pairer: &pairer{}} }

// Analyser looks words up in those segments.
type Analyser struct{ wire.Analyser }

// The fields.
const (
	Prompt   = wire.FieldPrompt
	Reply    = wire.FieldReply
	Thinking = wire.FieldThinking
	System   = wire.FieldSystem
	Tool     = wire.FieldTool
	File     = wire.FieldFile
	Title    = wire.FieldTitle
	Place    = wire.FieldPlace
)

// AllFields is every field.
const AllFields = wire.AllFields

// MaxDocs is the most documents that one segment can cover.
const MaxDocs = wire.MaxDocs
