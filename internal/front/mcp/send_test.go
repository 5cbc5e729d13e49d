package mcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

// standIn plays the agent. It adds a turn to $LOG, and for the prompt "slow" only once $LOG.go exists.
func standIn() {
	data, _ := io.ReadAll(os.Stdin)
	prompt := string(data)
	path := os.Getenv("LOG")
	if prompt == "fail" {
		fmt.Fprintln(os.Stderr, "out of credit")
		os.Exit(1)
	}
	for _, err := os.Stat(path + ".go"); err != nil && prompt == "slow"; _, err = os.Stat(path + ".go") {
		time.Sleep(10 * time.Millisecond)
	}
	log, _ := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	for _, turn := range [][2]string{{"user", prompt}, {"assistant", "I was started with " + strings.Join(os.Args[1:], " ")}} {
		_ = json.NewEncoder(log).Encode(args{
			"type": turn[0], "message": args{"role": turn[0], "content": []args{{"type": "text", "text": turn[1]}}},
		})
	}
}

func sendable(t *testing.T) (*testhome.Home, *testhome.Log) {
	h := testhome.New(t)
	log := h.Session("work")
	log.Cwd = h.Dir
	h.Vars = []string{"LOG=" + log.Path}
	return h, log.Prompt("hello").Reply("hi")
}

func TestNothingIsSentByDefault(t *testing.T) {
	h, _ := sendable(t)
	c := connect(t, h)
	testhome.Equal(t, "tools", c.toolNames(), "[blame_lines file_history read_session search_sessions session_brief work_log]")
	send := &sdk.CallToolParams{Name: "send_prompt", Arguments: args{"id": "work", "prompt": "go"}}
	if _, err := c.CallTool(t.Context(), send); err == nil {
		t.Error("send_prompt was accepted")
	}
	c.call("read_session", args{"id": "work"}, "2 messages")

	h.Write("config/config.toml", "read_only = true\n")
	h.Vars = append(h.Vars, "SKEIN_CONFIG_DIR="+filepath.Join(h.Dir, "config"))
	if out, err := command(h, "--allow-write").CombinedOutput(); err == nil || !strings.Contains(string(out), "read-only mode") {
		t.Errorf("with read_only: %v: %s", err, out)
	}
}

func TestAllowWrite(t *testing.T) {
	h, log := sendable(t)
	c := connect(t, h, "--allow-write")
	testhome.Equal(t, "tools", c.toolNames(),
		"[blame_lines file_history read_session search_sessions send_prompt session_brief wait_for_reply work_log]")
	again := args{"id": "work", "prompt": "--again\nplease"}
	c.call("send_prompt", again, "> --again\n> please", "> I was started with ", "!skip-permissions", "!> hi")
	c.fails("send_prompt", args{"id": "work", "prompt": "fail"}, "AGENT_FAILED", "out of credit")
	c.fails("send_prompt", args{"prompt": "to whom?"}, "either id or agent")
	c.fails("send_prompt", args{"id": "work", "prompt": "go", "yolo": true}, "yolo")
	c.fails("wait_for_reply", args{"job": "none"}, "JOB_NOT_FOUND")

	waiting := c.call("send_prompt", args{"id": "work", "prompt": "slow", "wait_seconds": 1}, "still at work")
	testhome.Check(t, os.WriteFile(log.Path+".go", nil, 0o600))
	job := regexp.MustCompile(`job: (\S+)`).FindStringSubmatch(waiting)[1]
	connect(t, h, "--allow-write").call("wait_for_reply", args{"job": job}, "> slow\n", "> I was started with ")
}
