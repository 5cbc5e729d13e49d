//go:build unix

package process

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLookPathTakesTheFirstProgramInAnAbsoluteFolder(t *testing.T) {
	here, data, first, second := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	for dir, mode := range map[string]os.FileMode{here: 0o700, data: 0o600, first: 0o700, second: 0o700} {
		if err := os.WriteFile(filepath.Join(dir, "tool"), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(here)
	passedOver := ":.:../" + filepath.Base(second) + ":" + data
	for path, want := range map[string]string{"": "", passedOver: "", passedOver + ":" + first + ":" + second: first + "/tool"} {
		if got := LookPath(path, "tool"); got != want {
			t.Errorf("on %q: got %q, want %q", path, got, want)
		}
	}
}
