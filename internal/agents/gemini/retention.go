package gemini

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// RenewFile moves lastUpdated, by which the clean-up at each start judges a session, to now.
func (adapter) RenewFile(name string, data []byte) []byte {
	field := `"lastUpdated":"` + time.Now().UTC().Format("2006-01-02T15:04:05.000Z") + `"`
	if filepath.Ext(name) == ".jsonl" {
		if !bytes.HasSuffix(data, []byte("\n")) {
			data = append(data, '\n')
		}
		return append(data, `{"$set":{`+field+"}}\n"...)
	}
	// The header's fields come before the messages.
	if at := regexp.MustCompile(`"lastUpdated"\s*:\s*"[^"]*"`).FindIndex(data); at != nil {
		return slices.Concat(data[:at[0]], []byte(field), data[at[1]:])
	}
	return data
}
