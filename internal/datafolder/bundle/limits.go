package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// The limits of a bundle. Those of one copy are in package native.
const (
	// MaxSessions also bounds those of which only the usage is left.
	MaxSessions = 200_000
	maxCopies   = 1000
	maxFiles    = 1_000_000
	maxDocument = 16 << 20
	// maxItems bounds a document's lists, in which two bytes can ask for a kilobyte of memory.
	maxItems = 100_000
	// All copies together unpack to at most freeSize, and maxRatio times the bundle's own size.
	freeSize = 1 << 30
	maxRatio = 1000
)

// ErrTooLarge refuses what is beyond a limit.
var ErrTooLarge = errors.New("it is beyond the limits of a bundle")

func checkDocument(text []byte) error {
	if len(text) > maxDocument {
		return fmt.Errorf("%w: a document has over %d MB", ErrTooLarge, maxDocument>>20)
	}
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("[")) > maxItems && countItems(text) > maxItems {
		return fmt.Errorf("%w: a document lists over %d things", ErrTooLarge, maxItems)
	}
	return nil
}

// countItems counts the members of all arrays, as far as the text is JSON and as far as it matters.
func countItems(text []byte) (count int) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	var inArray []bool
	for count <= maxItems {
		token, err := d.Token()
		if err != nil {
			break
		}
		if token == json.Delim(']') || token == json.Delim('}') {
			inArray = inArray[:len(inArray)-1]
			continue
		}
		if len(inArray) > 0 && inArray[len(inArray)-1] {
			count++
		}
		if token == json.Delim('[') || token == json.Delim('{') {
			inArray = append(inArray, token == json.Delim('['))
		}
	}
	return count
}

// checkSession refuses a document whose copies lead outside themselves or contradict it, and returns what they unpack to.
func checkSession(s *wire.BundledSession, dataFiles int) (size int64, _ error) {
	if len(s.Copies) == 0 || len(s.Copies) > maxCopies {
		return 0, fmt.Errorf("a session has %d copies", len(s.Copies))
	}
	for i := range s.Copies {
		c := &s.Copies[i]
		m, err := (*native.Manifest)(&c.Manifest).Confined("")
		if err != nil {
			return 0, err
		}
		if c.Data < 0 || c.Data >= dataFiles || i == 0 && m.Sessions[0].Identity != s.Identity {
			return 0, errors.New("a copy is not its session's")
		}
		for _, member := range m.Sessions {
			if member.Agent != s.Agent {
				return 0, errors.New("a copy has another agent's session")
			}
		}
		size += m.UnpackedSize()
	}
	return size, nil
}
