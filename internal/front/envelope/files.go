package envelope

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skein-cli/skein/session"
)

// FileNow returns where a file that a session changed can be blamed: in the session's folder, or once
// that worktree is gone, in its project. It returns "" for a file that is in neither.
func FileNow(s session.Session, file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Cwd, file)
	}
	places := []string{file}
	if rest, err := filepath.Rel(s.Cwd, file); err == nil && filepath.IsLocal(rest) && s.Project != "" {
		if _, err := stat(s.Cwd); err != nil {
			places = append(places, filepath.Join(s.Project, rest))
		}
	}
	for _, place := range places {
		if info, err := stat(place); err == nil && info.Mode().IsRegular() {
			return place
		}
	}
	return ""
}

// stat leaves alone a path that would have Windows call another machine.
func stat(path string) (os.FileInfo, error) {
	if !filepath.IsAbs(path) || strings.HasPrefix(filepath.ToSlash(path), "//") {
		return nil, os.ErrNotExist
	}
	return os.Stat(path)
}
