package realagents

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein"
)

func (m *machine) git(args ...string) string {
	m.Helper()
	out, err := m.command("git", append([]string{"-c", "user.name=Dev", "-c", "user.email=dev@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		m.Fatalf("git %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestBlameTellsTwoAgentsAndAPersonApart(t *testing.T) {
	claude, codex := needs(t, "claude"), needs(t, "codex")
	t.Parallel()
	m := newMachine(t, claude, codex)
	m.git("init", "--quiet")
	m.git("add", ".")
	m.git("commit", "--message", "Start")
	file := filepath.Join(m.project, "pay.py")

	m.calls("Write", map[string]any{"file_path": file, "content": "cart = load_cart(customer)\ncharge(cart.total)\n"}, "Written.")
	first := m.skein(sendArgs(claude, "", "Take payments", "--yolo")...).Session.ID
	const hunk = "@@\n cart = load_cart(customer)\n+cart.add_tax(region)\n charge(cart.total)\n"
	const patch = "*** Begin Patch\n*** Update File: pay.py\n" + hunk + "*** End Patch"
	m.calls(codex.shell, map[string]any{codex.command: "apply_patch <<'EOF'\n" + patch + "\nEOF"}, "Patched.")
	second := m.skein(sendArgs(codex, "", "Charge tax", "--yolo")...).Session.ID
	// Without --yolo the agent is denied this, and the person types it.
	const typed = "send_receipt(customer.address)"
	m.calls(claude.shell, map[string]any{claude.command: "echo '" + typed + "' >> pay.py"}, "I may not.")
	m.skein(sendArgs(claude, "", "Send receipts")...)
	text, err := os.ReadFile(file)
	if err != nil || strings.Contains(string(text), typed) {
		t.Fatalf("%v: %s", err, text)
	}
	m.write("src/shop api/pay.py", string(text)+typed+"\n")

	want := []string{first + " Take payments", second + " Charge tax", first + " Take payments", "nobody"}
	if got := m.blame("pay.py"); !slices.Equal(got, want) {
		t.Errorf("before the commit:\n got %q\nwant %q", got, want)
	}
	m.git("add", ".")
	m.git("commit", "--message", "Take payments")
	if got := m.blame("pay.py"); !slices.Equal(got, want) {
		t.Errorf("after the commit:\n got %q\nwant %q", got, want)
	}
	found := m.skein("list", "commit:"+m.git("rev-parse", "--short", "HEAD")).Sessions
	if len(found) != 2 || found[0].ID != second || found[1].ID != first {
		t.Errorf("the commit's sessions are %v", found)
	}
}

// blame returns the session and the prompt of each line.
func (m *machine) blame(file string) (lines []string) {
	out, err := m.command("skein", "blame", file, "--json").Output()
	var document struct{ Result skein.Blame }
	if err != nil || json.Unmarshal(out, &document) != nil {
		m.Fatalf("%v: %s", err, out)
	}
	for _, line := range document.Result.Lines {
		if line.SessionID == nil {
			lines = append(lines, "nobody")
		} else {
			lines = append(lines, *line.SessionID+" "+*line.Prompt)
		}
	}
	return lines
}
