package present

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/session"
)

func TestFormats(t *testing.T) {
	for _, pair := range [][2]string{
		{Safe("a\x1b[31mb\x1b[2J\r\n\tc\rd\u202e\xff"), "ab␛[2J\n\tc␍d��"},
		{Clip("日本語のタイトル", 7), "日本語…"},
		{ClipLeft("/home/日本語/app", 8), "…語/app"},
		{ClipBytes("日本語", 8) + ClipBytes("日本語", 9) + ClipBytes("日本語", 0), "日本…日本語"},
		{ClipMiddle("日本語のタイトル", 16), "日 […] ル"},
		{Pad("日本", -6), "  日本"},
		{Count(999) + " " + Count(999_600) + " " + Count(12_345), "999 1.00M 12.3k"},
		{Cost(new(1234.567), true) + " " + Cost(new(0.0012), false) + " " + Cost(nil, false), "~$1,234.57 $0.0012 -"},
		{Cost(new(-1.0), false) + " " + Cost(new(1e300), false), "- -"},
		{Path("/home/developer", "/home/dev") + " " + Path("/home/dev/x", "/home/dev"), "/home/developer ~/x"},
		{
			shellLine(`C:\it's`, map[string]string{"A": "b"}, []string{"x", "$y"}, true),
			`Set-Location -ErrorAction Stop -LiteralPath 'C:\it''s'; $env:A='b'; & x '$y'`,
		},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}

func TestShellLinePastes(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	args := []string{"a b", "it's", `"$(false)"`, "", "~", "*", "new\nline", "\x1b[2J é", "!!"}
	out, err := exec.Command("bash", "-c", shellLine(t.TempDir(), nil, append([]string{"printf", "%s|"}, args...), false)).Output()
	if want := strings.Join(args, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestLayout(t *testing.T) {
	columns := []Column{
		{Wanted: 8}, {Wanted: 40, Least: 20, Grow: true}, {Wanted: 20, Least: 10, Optional: 1}, {}, {Wanted: 5, Optional: 2},
	}
	for room, want := range map[int][]int{
		100: {8, 61, 20, 0, 5}, // what is left goes to the growing column
		64:  {8, 30, 15, 0, 5}, // cut in proportion
		48:  {8, 24, 12, 0, 0}, // the most optional gives way before any is below its least
		41:  {8, 31, 0, 0, 0},
		15:  {8, 5, 0, 0, 0}, // a column without a least is never cut
		1:   {8, 2, 0, 0, 0},
	} {
		if got := Layout(columns, room, 2); !slices.Equal(got, want) {
			t.Errorf("in %d: got %v, want %v", room, got, want)
		}
	}
}

func TestProjectTellsWorktreesApart(t *testing.T) {
	for cwd, want := range map[string]string{
		"/src/shop": "shop", "/src/shop/web": "shop", "": "shop", "/src/shop-cart": "shop@cart",
		"/src/shop/.claude/worktrees/cart/web": "shop@cart", "/src/shop/.worktrees/cart": "shop@cart",
		"/home/.codex/worktrees/3f2a/shop": "shop@3f2a", "/home/worktrees/shop/cart": "shop@cart", "/trees/cart/shop": "shop@cart",
	} {
		if got := Project(session.Session{Project: "/src/shop", Cwd: cwd}); got != want {
			t.Errorf("%s: %s, want %s", cwd, got, want)
		}
	}
}
