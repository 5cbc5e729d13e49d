package kit

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// SideFile returns the text of a file to which an agent moved a tool's output.
// recorded is its path as the transcript has it, which is untrusted and may come from another
// machine: only its last element is used, inside subdir, and links cannot lead out of dir.
func SideFile(dir, subdir, recorded string) (string, bool) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", false
	}
	defer root.Close()
	name := filepath.Join(subdir, recorded[strings.LastIndexAny(recorded, `/\`)+1:])
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := root.Open(name)
	if err != nil {
		return "", false
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxLine))
	if len(data) == MaxLine {
		data = append(data, "\n[the rest is in "+name+"]"...)
	}
	return strings.ToValidUTF8(string(data), "\uFFFD"), err == nil
}
