// Package postings builds and reads the inverted index. A segment covers a
// batch of documents and never changes. It is a sorted run of blocks, each
// holding some terms and, per field, the documents that have them.
//
// There are no positions. Instead every two neighbouring words add a [Pair]
// term, which rules out most documents for a phrase before their text is read.
package postings

import (
	"math/bits"

	"github.com/skein-cli/skein/internal/pack"
)

// Field says where in a session a term stood.
type Field uint8

// The fields. They are stored in three bits.
const (
	Prompt Field = iota
	Reply
	Thinking
	System
	Tool
	File  // the path of a touched file
	Title // not stored in segments
	Place // the project and branch; not stored in segments
)

// Fields is a set of fields.
type Fields uint8

// AllFields is every field.
const AllFields Fields = 0xff

// Set returns the set that holds only f.
func (f Field) Set() Fields { return 1 << f }

// blockSize is the size at which a block is closed. Two then fill a database page.
const blockSize = 1960

// Block is a sorted run of terms, of which Last is the greatest.
type Block struct {
	Last []byte
	Data []byte
}

// blockWriter packs terms, given in order, into blocks.
type blockWriter struct {
	docs   int
	blocks []Block
	data   pack.Writer
	last   []byte
	list   pack.Writer
}

// The forms of a list of documents.
const (
	oneDoc = iota
	gapList
	bitmap
)

const nibble = 15

// add writes an entry: the sizes of what is shared with the last term and of the rest, that rest,
// a number holding the field, the form and the document or length, then the list.
func (w *blockWriter) add(term []byte, field Field, docs []uint16) {
	if len(w.data)+min(len(docs), w.docs/8)+len(term) >= blockSize && string(term) != string(w.last) {
		w.flush()
	}
	shared := 0
	for shared < min(len(term), len(w.last)) && term[shared] == w.last[shared] {
		shared++
	}
	shared = min(shared, nibble)
	if w.data = append(w.data, byte(shared<<4|min(len(term)-shared, nibble))); len(term)-shared >= nibble {
		w.data.Int(int64(len(term) - shared))
	}
	w.data = append(w.data, term[shared:]...)
	w.last = append(w.last[:0], term...)

	form, size := oneDoc, int(docs[0])
	w.list = w.list[:0]
	if bytes := (w.docs + 7) / 8; len(docs) > bytes {
		w.list = append(w.list, make([]byte, bytes)...)
		for _, doc := range docs {
			w.list[doc/8] |= 1 << (doc % 8)
		}
		form, size = bitmap, bytes
	} else if len(docs) > 1 {
		var previous uint16
		for _, doc := range docs {
			w.list.Int(int64(doc - previous))
			previous = doc
		}
		form, size = gapList, len(w.list)
	}
	w.data.Int(int64(size<<5 | form<<3 | int(field)))
	w.data = append(w.data, w.list...)
}

func (w *blockWriter) flush() {
	if len(w.data) > 0 {
		w.blocks = append(w.blocks, Block{Last: w.last, Data: w.data.Sealed()})
		w.data, w.last = make(pack.Writer, 0, blockSize+128), nil
	}
}

// List is the documents that have one term in one field.
type List struct {
	Field Field
	form  int64
	doc   int
	data  string
}

// Mark adds fields to marks[doc] for each document in the list.
func (l List) Mark(marks []Fields, fields Fields) {
	set := func(doc int) {
		if uint(doc) < uint(len(marks)) {
			marks[doc] |= fields
		}
	}
	switch l.form {
	case oneDoc:
		set(l.doc)
	case gapList:
		for r, doc := pack.Read(l.data), 0; r.More(); set(doc) {
			doc += int(r.Int())
		}
	case bitmap:
		for i := range len(l.data) {
			for b := l.data[i]; b != 0; b &= b - 1 {
				set(i*8 + bits.TrailingZeros8(b))
			}
		}
	}
}

// Weight grows with the number of documents in the list.
func (l List) Weight() int { return max(1, len(l.data)) }

// Scan calls visit for each term of a block from first to last, inclusive.
func Scan(block []byte, first, last string, visit func(term []byte, list List)) error {
	r := pack.Unseal(block)
	term := make([]byte, 0, 64)
	for r.More() {
		sizes := r.Take(1)[0]
		shared, rest := int(sizes>>4), int64(sizes&nibble)
		if rest == nibble {
			rest = r.Int()
		}
		if shared > len(term) {
			return pack.ErrCorrupt
		}
		term = append(term[:shared], r.Take(rest)...)
		head := r.Int()
		list := List{Field: Field(head & 7), form: head >> 3 & 3, doc: int(head >> 5)}
		if list.form != oneDoc {
			list.data = r.Take(head >> 5)
		}
		if string(term) > last {
			break
		}
		if string(term) >= first {
			visit(term, list)
		}
	}
	return r.Err()
}
