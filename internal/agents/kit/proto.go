package kit

import (
	"iter"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Proto is a protocol buffer message read without its schema. Damage ends it early.
type Proto []byte

// fields yields each occurrence of a field that has this wire type, still encoded.
func (p Proto) fields(number protowire.Number, wire protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := []byte(p); len(rest) > 0; {
			got, kind, n := protowire.ConsumeTag(rest)
			if n < 0 {
				return
			}
			size := protowire.ConsumeFieldValue(got, kind, rest[n:])
			if size < 0 || got == number && kind == wire && !yield(rest[n:n+size]) {
				return
			}
			rest = rest[n+size:]
		}
	}
}

// All returns the values of a repeated field of messages, strings or bytes.
func (p Proto) All(number protowire.Number) (values []Proto) {
	for field := range p.fields(number, protowire.BytesType) {
		value, _ := protowire.ConsumeBytes(field)
		values = append(values, value)
	}
	return values
}

// Get follows field numbers down nested messages, taking the first of a repeated field.
func (p Proto) Get(path ...protowire.Number) Proto {
	for _, number := range path {
		values := p.All(number)
		if len(values) == 0 {
			return nil
		}
		p = values[0]
	}
	return p
}

// Str returns a nested string as valid UTF-8.
func (p Proto) Str(path ...protowire.Number) string {
	return strings.ToValidUTF8(string(p.Get(path...)), "\uFFFD")
}

// Int returns a count, or 0.
func (p Proto) Int(number protowire.Number) int64 {
	for field := range p.fields(number, protowire.VarintType) {
		n, _ := protowire.ConsumeVarint(field)
		return max(0, int64(n))
	}
	return 0
}
