package wire

import "github.com/skein-cli/skein/internal/wire/pack"

// A segment of the inverted index covers a batch of documents and never changes. It is a sorted run
// of blocks, each holding some terms and, per field, the documents that have them.

// Field says where in a session a term stood.
type Field uint8

// The fields. They are stored in three bits.
const (
	FieldPrompt Field = iota
	FieldReply
	FieldThinking
	FieldSystem
	FieldTool
	FieldFile  // the path of a touched file
	FieldTitle // not stored in segments
	FieldPlace // the project and branch; not stored in segments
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
	blocks []Block
	data   pack.Writer
	last   []byte
	list   []byte
}

// manyDocs marks an entry whose number is the length of a list, not its only document.
const manyDocs = 1 << 3

const nibble = 15

// add writes an entry: the sizes of what is shared with the last term and of the rest, that rest,
// a number holding the field and the document or length, then the list.
func (w *blockWriter) add(term []byte, field Field, docs []uint16) {
	head := int(docs[0]) << 4
	w.list = w.list[:0]
	if len(docs) > 1 {
		w.list = appendRice(w.list, docs)
		head = len(w.list)<<4 | manyDocs
	}
	if len(w.data)+len(w.list)+len(term) >= blockSize && string(term) != string(w.last) {
		w.flush()
	}
	shared := 0
	for shared < min(len(term), len(w.last)) && term[shared] == w.last[shared] {
		shared++
	}
	shared = min(shared, nibble)
	w.data = append(w.data, byte(shared<<4|min(len(term)-shared, nibble)))
	if len(term)-shared >= nibble {
		w.data.Int(int64(len(term) - shared))
	}
	w.data = append(w.data, term[shared:]...)
	w.last = append(w.last[:0], term...)

	w.data.Int(int64(head | int(field)))
	w.data = append(w.data, w.list...)
}

func (w *blockWriter) flush() {
	if len(w.data) > 0 {
		w.blocks = append(w.blocks, Block{Last: w.last, Data: w.data.Sealed()})
		w.data = make(pack.Writer, 0, blockSize+128)
		w.last = nil
	}
}

// List is the documents that have one term in one field.
type List struct {
	Field Field
	doc   int // if data is empty
	data  string
}

func (l List) each(visit func(int)) {
	if l.data == "" {
		visit(l.doc)
	} else {
		eachRice(l.data, visit)
	}
}

// Mark adds the list's field to marks[doc] for each of its documents.
func (l List) Mark(marks []Fields) {
	l.each(func(doc int) {
		if uint(doc) < uint(len(marks)) {
			marks[doc] |= l.Field.Set()
		}
	})
}

// Weight grows with the number of documents in the list.
func (l List) Weight() int { return max(1, len(l.data)) }

// FirstTerm returns the least term of a block, in the block's memory. It does not check for damage.
func FirstTerm(block []byte) string {
	r := pack.Read(pack.String(block[min(1, len(block)):]))
	if len(block) == 0 || block[0]&nibble == nibble {
		return r.Str()
	}
	return r.Take(int64(block[0] & nibble))
}

// Scan calls visit for each term of a block from first to last, inclusive.
func (Analyser) Scan(block []byte, first, last string, visit func(term []byte, list List)) error {
	r := pack.Unseal(block)
	term := make([]byte, 0, 64)
	for r.More() {
		sizes := r.Take(1)[0]
		shared := int(sizes >> 4)
		rest := int64(sizes & nibble)
		if rest == nibble {
			rest = r.Int()
		}
		if shared > len(term) {
			return pack.ErrCorrupt
		}
		term = append(term[:shared], r.Take(rest)...)
		head := r.Int()
		list := List{Field: Field(head & 7), doc: int(head >> 4)}
		if head&manyDocs != 0 {
			list.data = r.Take(head >> 4)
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
