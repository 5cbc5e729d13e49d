package process

import (
	"os/exec"
	"path/filepath"
)

// LookPath finds a program in the folders of a PATH, or returns "". It passes over the relative ones,
// in which a repository could have put a program of that name.
func LookPath(path, name string) string {
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program
		}
	}
	return ""
}
