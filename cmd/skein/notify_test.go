//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/tui/tuitest"
)

func TestWatchTellsThePersonAndAProgram(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	program := func(name, script string) string {
		path := h.Write(name, "#!/bin/sh\n"+script+"\n")
		testhome.Check(t, os.Chmod(path, 0o700))
		return path
	}
	log := h.Session("s").Prompt("Deploy").Call("Bash", map[string]any{"command": "deploy <b> \x1b]0;x"}).Mark("busy", "")
	cmd := process(h, "watch", "--notify", "--exec", program("a pager", `read -r event; echo "$event" >>"$HOME/events"; echo paged`))
	cmd.Env = append(cmd.Env, "TERM=xterm", "PATH="+filepath.Join(h.Dir, "bin"))
	terminal, err := tuitest.Start(cmd, 140, 30, false)
	testhome.Check(t, err)
	defer terminal.Close()
	testhome.Check(t, terminal.Await("Watching"))

	log.Mark("waiting", "permission prompt")
	const sequence = "\x1b]9;claude in shop is waiting for approval: $ deploy <b> ␛]0;x\a"
	testhome.Check(t, terminal.Until(func(string) bool { return strings.Contains(terminal.Written(), sequence) }))
	testhome.Check(t, terminal.Await("approval", "paged"))
	events, err := os.ReadFile(filepath.Join(h.Dir, "events"))
	if err != nil || !strings.Contains(string(events), `"waiting_for":"approval"`) {
		t.Errorf("the program got %s, %v", events, err)
	}

	program("bin/notify-send", `echo "$@" >/dev/tty`)
	log.Title("a <b>").Reply("Deployed.").Mark("idle", "")
	testhome.Check(t, terminal.Await("-- claude in shop is done a &lt;b&gt;"))

	log.Prompt("Again").Raw(`{"type":"assistant","uuid":"error","isApiErrorMessage":true,` +
		`"message":{"model":"<synthetic>","content":[{"type":"text","text":"API Error: 500"}]}}` + "\n" +
		`{"type":"system","subtype":"turn_duration","uuid":"end"}` + "\n")
	testhome.Check(t, terminal.Await("-- claude in shop is stopped by an error API Error: 500", "failed"))
}
