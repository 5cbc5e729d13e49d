//go:build unix

package tui_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/skein-cli/skein/internal/front/tui/tuitest"
)

func TestTheBoardOnASmallScreen(t *testing.T) {
	sessions := []Session{talk("aging", "ok", 28*24*time.Hour)}
	for i := range 10 {
		sessions = append(sessions, talk(fmt.Sprint("task ", i), "ok", time.Duration(i+1)*time.Minute))
	}
	home := newHome(t, sessions...)
	mark := func(s Session, status, dialog string) {
		id := strings.TrimPrefix(s.ID(), "claude:")
		const marker = `{"pid":%d,"sessionId":%q,"status":%q,"waitingFor":%q}`
		must(t, home.WriteFile(".claude/sessions/"+id+".json", fmt.Sprintf(marker, os.Getpid(), id, status, dialog)))
	}
	for _, s := range sessions[1:] {
		mark(s, "busy", "")
	}
	u := sit(t, command(t, home, "--live"), 80, 24)
	u.press("", "10 working", "task 0", "task 9", " ! claude may erase 1 session soon. Run skein keep --all.", "claude  block ~$")
	u.selects("task 0")

	mark(sessions[6], "waiting", "permission prompt")
	u.press("", "1 approval · 9 working")
	u.selects("task 0")
	u.press("g", "◆ approval")
	u.selects("task 5")
	u.press("\r", "It is running", "runs outside tmux", "fork")
}
