//go:build unix

package realagents

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/mockmodel"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

// watching runs skein watch, and returns what tells its events so far: a state's by its name, the others by their type.
func (m *machine) watching() func() []string {
	cmd := m.command("skein", "watch", "--json")
	out, err := cmd.StdoutPipe()
	testhome.Check(m, err)
	testhome.Check(m, cmd.Start())
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 1<<24)
	lines.Scan() // ready
	var mutex sync.Mutex
	var told []string
	go func() {
		for lines.Scan() {
			var e skein.Event
			_ = json.Unmarshal(lines.Bytes(), &e) // it then has no type, which a test sees
			word := string(e.Type)
			if e.Type == skein.EventState {
				word = cmp.Or(string(e.Session.WaitingFor), string(e.Session.Status))
			}
			mutex.Lock()
			told = append(told, word)
			mutex.Unlock()
		}
		_ = cmd.Wait()
	}()
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.DeleteFunc(slices.Clone(told), func(word string) bool { return word == "appended" })
	}
}

func TestEachStateInTmux(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		resets, release := m.acting()
		m.startTmux()
		events := m.watching()
		p := m.window(asksFirst[a.name]...)
		reaches := func(status session.Status, wait session.Wait, asking string) session.Session {
			t.Helper()
			p.reaches(status, wait)
			p.until("the event", func() bool {
				told := events()
				return len(told) > 0 && told[len(told)-1] == cmp.Or(string(wait), string(status))
			})
			s := p.reaches(status, wait)
			if !strings.Contains(s.Asking, asking) || s.WaitingSince.IsZero() != (wait == "") || s.PID == nil {
				t.Errorf("waiting for %q: asking %q since %v in process %v", wait, s.Asking, s.WaitingSince, s.PID)
			}
			return s
		}

		p.submit("Think " + mockmodel.CueSlow + " about the cart.")
		s := reaches(session.StatusWorking, "", "")
		testhome.Equal(t, "is:working", len(m.skein("list", "is:working").Sessions), 1)
		release()
		testhome.Equal(t, "after a wait", m.skein("wait", s.ID).Ended[0].Session.WaitingFor, session.WaitPrompt)
		reaches(session.StatusWaiting, session.WaitPrompt, "")

		p.submit("Do something " + mockmodel.CueApproval + " now.")
		reaches(session.StatusWaiting, session.WaitApproval, mockmodel.RiskyCommand)
		p.press("Escape")
		reaches(session.StatusWaiting, session.WaitPrompt, "")

		if a.name == "codex" { // it asks only while planning
			p.press("BTab")
		}
		p.submit("This is " + mockmodel.CueQuestion + " to me.")
		reaches(session.StatusWaiting, session.WaitQuestion, mockmodel.Question)
		p.press("Escape")
		reaches(session.StatusWaiting, session.WaitPrompt, "")

		m.model.Script(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Status: 400, Text: "No such model."} })
		p.submit("Try it again.")
		p.until("the error", func() bool {
			return strings.Contains(p.reaches(session.StatusWaiting, session.WaitPrompt).Asking, "No such model.")
		})
		m.model.Script(mockmodel.Acting(resets, nil))

		p.submit("Now something " + mockmodel.CueLimit + " please.")
		reaches(session.StatusWaiting, session.WaitLimit, "limit")
		if a.name == "codex" {
			limit := m.skein("status").Limits[0]
			testhome.Equal(t, "limit", []any{limit.WindowMinutes, limit.UsedPercent, limit.ResetsAt.Unix()}, []any{300, 100, resets.Unix()})
		}

		m.tmux("kill-pane", "-t", p.id)
		p.id = "%0"
		p.until("the end", func() bool { return slices.Contains(events(), "idle") })
		testhome.Equal(t, "running", len(m.skein("status").Sessions), 0)
		if told := events(); slices.Contains(told, "gone") || slices.Index(told, "created") != 0 || slices.Contains(told[1:], "created") {
			t.Errorf("events: %q", told)
		}
	}, "claude", "codex")
}

// asksFirst starts an agent so that it asks before a risky command.
var asksFirst = map[string][]string{
	"claude": {"claude", "--permission-mode", "default"},
	"codex":  {"codex"},
}

func TestAttachLandsOnThePane(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		m.acting()
		m.startTmux()
		first := m.window(asksFirst[a.name]...)
		first.submit("Do something " + mockmodel.CueApproval + " now.")
		asking := first.reaches(session.StatusWaiting, session.WaitApproval)
		second := m.window(asksFirst[a.name]...)
		second.submit("Speed up the blog.")
		done := second.reaches(session.StatusWaiting, session.WaitPrompt)
		testhome.Equal(t, "first on the board", m.skein("status").Sessions[0].ID, asking.ID)

		outside := m.open("attach", asking.ShortID)
		outside.await(mockmodel.RiskyCommand)
		testhome.Equal(t, "from outside", m.tmux("display-message", "-p", "#{pane_id}"), first.id)
		m.tmux("new-window", "-d", "skein", "attach", done.ShortID)
		outside.await("Speed up the blog.")
		testhome.Equal(t, "from inside", m.tmux("display-message", "-p", "#{pane_id}"), second.id)
	}, "claude", "codex")
}

func TestSendReachesAnOpenCodex(t *testing.T) {
	a := needs(t, "codex")
	t.Parallel()
	m := newMachine(t, a)
	m.acting()
	m.startTmux()
	p := m.window("codex")
	p.submit("Speed up the checkout.")
	s := p.reaches(session.StatusWaiting, session.WaitPrompt)

	m.wantDialogue(m.skein(sendArgs(a, s.ID, "-Load it once.")...).Messages, "-Load it once.", "Done.")
	p.await("Load it once.")
	first := m.skein(sendArgs(a, s.ID, "Cache it.", "--async")...).Job
	second := m.skein(sendArgs(a, s.ID, "Test it.", "--async")...).Job
	m.wantDialogue(m.skein("wait", second.ID).Messages, "Test it.", "Done.")
	m.wantDialogue(m.skein("wait", first.ID).Messages, "Cache it.", "Done.")
	sent := m.skein(sendArgs(a, s.ID, "Do something "+mockmodel.CueApproval)...)
	if sent.Session.WaitingFor != session.WaitApproval || !strings.Contains(fmt.Sprint(sent.Warnings), "skein attach") {
		t.Errorf("a turn that needs approval: %q, %v", sent.Session.WaitingFor, sent.Warnings)
	}
	p.press("Escape")
	p.reaches(session.StatusWaiting, session.WaitPrompt)
	if held := m.skein(sendArgs(a, s.ID, "Ship it.")...); !strings.Contains(fmt.Sprint(held.Warnings), "It stays queued") {
		t.Errorf("after an interrupt: %v", held.Warnings)
	}
	p.submit("Go on.")
	p.await("› Ship it.")
	p.reaches(session.StatusWaiting, session.WaitPrompt)

	m.tmux("kill-pane", "-t", p.id)
	p.id = "%0"
	p.until("the session to be left", func() bool { return len(m.skein("status").Sessions) == 0 })
	again := m.window("skein", "resume", "--last")
	again.await("Ship it.")
	again.submit("And the blog.")
	m.wantHistory("Speed up the checkout.", "Done.", "Load it once.")
}

func TestCodexSessionsOfOneDirectory(t *testing.T) {
	a := needs(t, "codex")
	t.Parallel()
	m := newMachine(t, a)
	m.acting()
	m.startTmux()
	quit := m.window("codex")
	quit.submit("Speed up the checkout.")
	quit.reaches(session.StatusWaiting, session.WaitPrompt)
	m.tmux("kill-pane", "-t", quit.id)
	done := m.window("codex")
	testhome.Equal(t, "running beside a new terminal", len(m.skein("status").Sessions), 0)

	done.submit("Carry on")
	done.reaches(session.StatusWaiting, session.WaitPrompt)
	asking := m.window("codex")
	asking.press("-l", "Carry on") // submit would take the first one's request for this one's
	asking.await("Carry on")
	asking.until("a second answer", func() bool {
		time.Sleep(time.Second)
		asking.press("Enter")
		return strings.Contains(asking.screen(), "Done.")
	})
	asking.submit("Do something " + mockmodel.CueApproval + " now.")
	twin := asking.reaches(session.StatusWaiting, session.WaitApproval)
	testhome.Equal(t, "names", done.reaches(session.StatusWaiting, session.WaitPrompt).Title, twin.Title)

	m.tmux("kill-pane", "-t", asking.id)
	m.tmux("kill-pane", "-t", done.id)
	done.id = "%0"
	done.until("the approval that was left open", func() bool {
		first := m.skein("status").Sessions[0]
		return first.ID == twin.ID && first.WaitingFor == session.WaitApproval && first.PID == nil
	})

	// A session that a script started has no name for the title.
	scripted := m.skein(sendArgs(a, "", "Why is the blog slow?")...).Session
	resumed := m.window("skein", "resume", scripted.ID)
	testhome.Equal(t, "resumed", resumed.reaches(session.StatusWaiting, session.WaitPrompt).ID, scripted.ID)
}

func TestAScriptHandsOffAtAUsageLimit(t *testing.T) {
	for from, to := range map[string]string{"claude": "codex", "codex": "claude"} {
		t.Run(from, func(t *testing.T) {
			from := needs(t, from)
			to := needs(t, to)
			t.Parallel()
			m := newMachine(t, from, to)
			resets, _ := m.acting()
			testhome.Check(t, m.command("git", "init", "--quiet", "--initial-branch", "cart").Run())
			s := m.skein(sendArgs(from, "", "Why is the checkout slow?")...).Session

			_, err := m.try(sendArgs(from, s.ID, "Something "+mockmodel.CueLimit)...)
			if err == nil || err.Code != skein.CodeAgentFailed || err.Detail["reason"] != "usage_limit" {
				t.Fatalf("at the limit: %+v", err)
			}
			at, _ := time.Parse(time.RFC3339, fmt.Sprint(err.Detail["resets_at"]))
			testhome.Equal(t, "resets", at.Unix(), resets.Unix())

			m.says("It now loads once.")
			taker := m.skein("handoff", fmt.Sprint(err.Detail["session"]), "--to", to.name, "-m", "Carry on.").Session
			history := fmt.Sprint(m.wantHistory("Why is the checkout slow?", "It reached its usage limit", "Carry on.").History)
			if !strings.Contains(history, "Branch: cart") || !strings.Contains(history, "?? README.md") {
				t.Errorf("the note lacks the state of git:\n%s", history)
			}
			testhome.Equal(t, "links", []string{taker.HandedFrom, m.skein("show", s.ID).Session.HandedTo}, []string{s.ID, taker.ID})
		})
	}
}

func TestASendWithSomeRights(t *testing.T) {
	some := map[string][]string{
		"claude": {"--permission-mode", "default", "--model", "claude-opus-4-5"},
		"codex":  {"--sandbox", "read-only", "--model", "gpt-5-mini", "--image", "README.md"},
	}
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		m.acting()
		s := m.skein(sendArgs(a, "", "Why is the checkout slow?")...).Session
		sent := m.skein(append(sendArgs(a, s.ID, "Do something "+mockmodel.CueApproval, "--"), some[a.name]...)...)
		if warnings := fmt.Sprint(sent.Warnings); !strings.Contains(warnings, "denied") || !strings.Contains(warnings, mockmodel.RiskyCommand) {
			t.Errorf("warnings: %s\nmessages: %v", warnings, sent.Messages)
		}
		testhome.Equal(t, "model", sent.Session.Model, some[a.name][3])
		testhome.Equal(t, "is:headless", len(m.skein("list", "is:headless").Sessions), 1)
		testhome.Equal(t, "the next turn's warnings", len(m.skein(sendArgs(a, s.ID, "Thanks.")...).Warnings), 0)
	}, "claude", "codex")
}

func TestAJobKnowsItsSessionAtOnce(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		_, release := m.acting()
		slow := m.skein(sendArgs(a, "", "Think "+mockmodel.CueSlow, "--async")...).Job
		quick := m.skein(sendArgs(a, "", "Why is the blog slow?", "--async")...).Job
		first := m.skein("wait", "--any", slow.ID, quick.ID)
		testhome.Equal(t, "ended and pending", []any{first.Ended[0].ID, first.Pending}, []any{quick.ID, []string{slow.ID}})

		for deadline := time.Now().Add(patience); slow.SessionID == nil; time.Sleep(200 * time.Millisecond) {
			slow = m.skein("jobs").Jobs[1]
			if time.Now().After(deadline) {
				t.Fatal("the running job has no session")
			}
		}
		next := m.skein(sendArgs(a, *slow.SessionID, "And then?", "--async")...).Job
		release()
		all := m.skein("wait", slow.ID, next.ID, *slow.SessionID)
		testhome.Equal(t, "ended", len(all.Ended), 3)
		m.wantHistory("Think "+mockmodel.CueSlow, "Done.", "And then?")
	}, "claude", "codex")
}
