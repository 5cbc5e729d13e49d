package kit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/jsonv"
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

// MoveField returns a line of JSON in which the directory at keys has moved with its session.
func MoveField(r agent.RelocateRequest, line []byte, keys ...string) []byte {
	dir := jsonv.Of(line).Str(keys...)
	if moved := Moved(r, dir); moved != dir {
		return SetField(line, jsonv.Quote(moved), keys...)
	}
	return line
}

// Moved returns where a directory is once its session has moved. One outside the session's stays.
func Moved(r agent.RelocateRequest, dir string) string {
	rest, ok := strings.CutPrefix(dir, r.From)
	if !ok || r.From == "" || r.From == r.To || rest != "" && rest[0] != '/' && rest[0] != '\\' {
		return dir
	}
	return filepath.Join(r.To, strings.ReplaceAll(rest, `\`, "/"))
}
