package realagents

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/mockmodel"
	"github.com/skein-cli/skein/session"
)

// patience only turns a hang into a failure that shows the agent's output.
const patience = 3 * time.Minute

// eachAgent runs a test for each chosen agent, or for those of them that are named.
func eachAgent(t *testing.T, test func(*testing.T, realAgent), names ...string) {
	list, _ := chosen() // TestMain has checked them
	list = slices.DeleteFunc(slices.Clone(list), func(a realAgent) bool { return len(names) > 0 && !slices.Contains(names, a.name) })
	if len(list) == 0 {
		t.Skip("set " + chooseVariable + " to run against real agents")
	}
	t.Parallel()
	for _, a := range list {
		t.Run(a.id(), func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

// needs returns an agent, and skips the test unless it was chosen.
func needs(t *testing.T, name string) realAgent {
	list, _ := chosen()
	at := slices.IndexFunc(list, func(a realAgent) bool { return a.id() == name })
	if at < 0 {
		t.Skip("add " + name + " to " + chooseVariable + " to run this test")
	}
	return list[at]
}

// machine is a home folder with a project, and a model that its agents talk to.
type machine struct {
	*testing.T
	home, project string
	env           []string
	model         *mockmodel.Model
}

func newMachine(t *testing.T, installed ...realAgent) *machine {
	return newMachineWith(t, "src/shop api", installed...)
}

func newMachineWith(t *testing.T, project string, installed ...realAgent) *machine {
	// It goes with the sandbox: an agent's helpers can still be writing here when a test ends.
	home, err := os.MkdirTemp("/home", "dev")
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{T: t, home: home, project: filepath.Join(home, project), model: new(mockmodel.Model)}
	server := httptest.NewServer(m.model)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.env = []string{"HOME=" + home, "TERM=xterm-256color", "LANG=C.UTF-8", "SHELL=/bin/bash"}
	fill := strings.NewReplacer("$URL", server.URL, "$PROJECT", m.project).Replace
	m.write(project+"/README.md", "A shop.\n")
	m.install(installed...)
	for _, a := range installed {
		for _, pair := range a.env {
			m.env = append(m.env, fill(pair))
		}
		for name, text := range a.files {
			m.write(name, fill(text))
		}
	}
	return m
}

// install leaves just these agents on PATH.
func (m *machine) install(installed ...realAgent) {
	path := os.Getenv("PATH")
	for _, a := range installed {
		path += ":" + a.programs()
	}
	m.env = append(m.env, "PATH="+path)
}

// write makes a file under the home folder.
func (m *machine) write(name, text string) {
	m.Helper()
	path := filepath.Join(m.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		m.Fatal(err)
	}
}

// command returns a program to run in the project.
func (m *machine) command(program string, args ...string) *exec.Cmd {
	ctx, stop := context.WithTimeout(m.Context(), patience+time.Minute)
	m.Cleanup(stop)
	// env looks for the program on the machine's own PATH.
	cmd := exec.CommandContext(ctx, "env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env = m.project, m.env
	return cmd
}

// result has the fields of the commands' results that tests look at.
type result struct {
	Session  session.Session
	Sessions []session.Session
	Messages []session.Message
	Job      skein.Job
	Method   skein.HandoffMethod
	Outcome  string
	Limits   []session.Limit
	Blocks   []session.Block
	Jobs     []skein.Job
	Ended    []skein.Ended
	Changes  []skein.SetupChange
	Pending  []string
	// Warnings are those of the envelope.
	Warnings []skein.Warning
}

// try runs skein with --json.
func (m *machine) try(args ...string) (result, *skein.Error) {
	m.Helper()
	var stderr bytes.Buffer
	cmd := m.command("skein", append([]string{"--json"}, args...)...)
	cmd.Stderr = &stderr
	stdout, runErr := cmd.Output()
	var document struct {
		Result result
		Error  *skein.Error
		Meta   skein.Meta
	}
	if err := json.Unmarshal(stdout, &document); err != nil || (runErr == nil) != (document.Error == nil) {
		m.Fatalf("skein %q: %v, %v\n%s%s", args, runErr, err, stdout, &stderr)
	}
	document.Result.Warnings = document.Meta.Warnings
	return document.Result, document.Error
}

// skein is try for a command that must succeed.
func (m *machine) skein(args ...string) result {
	m.Helper()
	r, err := m.try(args...)
	if err != nil {
		m.Fatalf("skein %q: %s: %s", args, err.Code, err.Message)
	}
	return r
}

// says has the model give one answer to everything.
func (m *machine) says(text string) {
	m.model.Script(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Text: text} })
}

// calls has the model call a tool, and say text once it has a result.
func (m *machine) calls(tool string, input map[string]any, text string) {
	m.model.Script(func(r mockmodel.Request) mockmodel.Reply {
		if len(r.Tools) > 0 && r.Index(session.RoleTool, "") < 0 {
			return mockmodel.Reply{Tool: tool, Input: input}
		}
		return mockmodel.Reply{Text: text}
	})
}

// sendArgs returns the command line that sends a prompt; an empty id starts a session.
func sendArgs(a realAgent, id, prompt string, flags ...string) []string {
	args := []string{"send", id}
	if id == "" {
		args = []string{"send", "--new", "--agent", a.name}
	}
	if a.yolo {
		args = append(args, "--yolo")
	}
	return append(append(args, "--timeout", patience.String(), "-m", prompt), flags...)
}

// send has the model answer a prompt with reply, and checks that skein returns just those two.
func (m *machine) send(a realAgent, id, prompt, reply string, flags ...string) session.Session {
	m.Helper()
	m.says(reply)
	sent := m.skein(sendArgs(a, id, prompt, flags...)...)
	m.wantDialogue(sent.Messages, prompt, reply)
	return sent.Session
}

// wantDialogue checks the prompts and replies among messages.
func (m *machine) wantDialogue(messages []session.Message, want ...string) {
	m.Helper()
	var got []string
	for _, message := range messages {
		if message.IsPrompt() || message.IsReply() {
			got = append(got, strings.TrimSpace(message.Text))
		}
	}
	if !slices.Equal(got, want) {
		m.Fatalf("dialogue:\n got %.400q\nwant %.400q", got, want)
	}
}

// wantHistory checks that one request to the model held these prompts and replies, alternating and in order.
func (m *machine) wantHistory(texts ...string) mockmodel.Request {
	m.Helper()
	requests := m.model.Requests()
	at := slices.IndexFunc(requests, func(r mockmodel.Request) bool {
		last := -1
		for i, text := range texts {
			next := r.Index([]session.Role{session.RoleUser, session.RoleAssistant}[i%2], text)
			if next <= last {
				return false
			}
			last = next
		}
		return len(r.Tools) > 0
	})
	if at < 0 {
		for _, r := range requests {
			m.Logf("request with %d tools:", len(r.Tools))
			for _, message := range r.History {
				m.Logf("  %s: %.200q", message.Role, message.Text)
			}
		}
		m.Fatalf("no request had the history %.200q", texts)
	}
	return requests[at]
}
