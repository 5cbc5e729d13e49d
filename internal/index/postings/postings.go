// Package postings is the inverted index of the local index. A segment covers a batch of documents
// and never changes. It is a sorted run of blocks, each holding some terms and, per field, the
// documents that have them.
//
// Its segments differ from a hub's, which are frozen, only in their pairs. Other terms or another
// encoding go here, as a Builder and an Analyser of this package's own.
package postings

import "github.com/skein-cli/skein/internal/wire"

type (
	// Builder makes segments.
	Builder = wire.Builder
	// Analyser looks words up in the segments of a Builder.
	Analyser = wire.Analyser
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

// Pairing is that of the local index.
var Pairing = wire.Pairing{IsFine: true}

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
