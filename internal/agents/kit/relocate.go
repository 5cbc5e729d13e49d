package kit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/jsonv"
)

// SetField returns a line of JSON with another value at keys, and every other byte as it was. A missing field stays missing.
func SetField(line, value []byte, keys ...string) []byte {
	old := jsonv.Of(line).Get(keys...)
	if !old.Has() {
		return line
	}
	start, end := old.Range()
	return slices.Concat(line[:start], value, line[end:])
}

// MoveField returns a line of JSON in which the paths at or below keys have moved with their session.
func MoveField(r agent.RelocateRequest, line []byte, keys ...string) (edited []byte) {
	if r.From == r.To {
		return line
	}
	done := 0
	var walk func(jsonv.Value)
	walk = func(v jsonv.Value) {
		if dir := v.Str(); v.IsString() && Moved(r, dir) != dir {
			start, end := v.Range()
			edited = slices.Concat(edited, line[done:start], jsonv.Quote(Moved(r, dir)))
			done = end
		}
		for item := range v.Items() {
			walk(item)
		}
		for _, field := range v.Fields() {
			walk(field)
		}
	}
	walk(jsonv.Of(line).Get(keys...))
	return append(edited, line[done:]...)
}

// Moved returns where a path is once its session has moved. One outside the session's stays.
func Moved(r agent.RelocateRequest, dir string) string {
	rest, ok := strings.CutPrefix(dir, r.From)
	if !ok || r.From == "" || r.From == r.To || rest != "" && rest[0] != '/' && rest[0] != '\\' {
		return dir
	}
	return filepath.Join(r.To, strings.ReplaceAll(rest, `\`, "/"))
}
