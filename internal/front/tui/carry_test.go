//go:build unix

package tui_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/skein-cli/skein/internal/front/tui/tuitest"
)

func TestArchiveBundleImportAndMove(t *testing.T) {
	home := newHome(t, talk("alpha", "", 0), talk("beta", "", time.Hour))
	u := open(t, home)
	u.press(Esc+"A", "Archive 1 session")
	u.press("y", "Archived 1 session", "[gone] alpha")
	u.press("A", "Already out")

	u.press("B", "not redacted")
	u.press(CtrlU+"~/alpha.tar"+Enter, "Bundled 1 session")
	u.press("D", "Delete 1 session")
	u.press("y", "Deleted 1 session", "!alpha")
	u.press("I", "Import a bundle")
	u.press("~/alpha.tar"+Enter, "Import 1 session: 1 placed")
	u.press("y", "Imported 1 session", "alpha", "![gone]")

	must(t, os.Mkdir(home.Path("renamed"), 0o700))
	u.press("M", "Where is")
	u.press("~/renamed"+Enter, "Move 2 sessions")
	u.press("y", "Moved 2 sessions")
	if logs, _ := filepath.Glob(home.Path(".claude", "projects", "*-renamed", "*.jsonl")); len(logs) != 2 {
		t.Errorf("the new project has %q", logs)
	}
}
