package project

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsAbs reports whether path is absolute on any system.
func IsAbs(path string) bool {
	return HasDrive(path) || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}

// Rebase returns where path is once the folder from has become to, and false if it does not lie at or below from.
// Each of the three can be of any system.
func Rebase(path, from, to string) (string, bool) {
	if path == "" || from == "" {
		return path, false
	}
	want := Key(from)
	for end := 1; end <= len(path); end++ {
		endsFolder := end == len(path) || path[end] == '/' || path[end] == '\\' || path[:end] == "/"
		if !endsFolder || Key(path[:end]) != want {
			continue
		}
		isWindows := !strings.HasPrefix(path, "/")
		rest := strings.FieldsFunc(path[end:], func(r rune) bool { return r == '/' || r == '\\' && isWindows })
		if slices.Contains(rest, "..") {
			break
		}
		return join(to, rest), true
	}
	return path, false
}

// join uses the separator of dir's own system.
func join(dir string, names []string) string {
	if len(names) == 0 {
		return dir
	}
	if filepath.IsAbs(dir) {
		return filepath.Join(append([]string{dir}, names...)...)
	}
	separator := "/"
	if strings.Contains(dir, `\`) {
		separator = `\`
	}
	return strings.TrimRight(dir, `/\`) + separator + strings.Join(names, separator)
}
