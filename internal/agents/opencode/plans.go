package opencode

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/base/process"
)

// command runs the agent on the database at path, or on its own choice if path is empty.
func (a Adapter) command(path string, args ...string) agent.Command {
	c := agent.Command{Args: args}
	if path != "" && (path != filepath.Join(a.dataDir(), a.mainDB()) || a.env.Vars[a.dbVariable()] != "") {
		c.Env = map[string]string{a.dbVariable(): path}
	}
	return c
}

func (a Adapter) databaseIn(root agent.Root) string {
	if isDatabase(root) {
		return root.Path
	}
	return filepath.Join(root.Path, a.mainDB())
}

// standalone keeps OpenCode 2 from starting its service, which would resume every unfinished
// session at the person's expense, go on with a turn that was stopped, and ignore OPENCODE_DB.
const standalone = "--standalone"

// isV2 reports whether the program is OpenCode 2, without starting it: by the package that it
// was installed from, else by whether that version has used the database.
func (a Adapter) isV2(database string) (v2 bool) {
	program := process.LookPath(a.env.Vars["PATH"], a.name)
	switch installed := filepath.ToSlash(disk.RealPath(program)); {
	case program == "":
	case strings.Contains(installed, "/opencode-ai/"):
		return false
	case strings.Contains(installed, "/@opencode/cli") || process.LookPath(filepath.Dir(program), a.name+"2") != "":
		return true
	}
	_ = livedb.Read(context.Background(), database, func(db *livedb.DB) error { // without a database, neither version has run
		v2 = hasTable(db, tableV2)
		return nil
	})
	return v2
}

const importHint = "hand it off to the same agent, which imports it as a new session"

// opening builds a command that continues t.
func (a Adapter) opening(t agent.Target, fork bool, args ...string) (agent.Command, error) {
	database := t.Ref.Path
	_, inTree := treeOf(t.Ref)
	if inTree {
		database = ""
	}
	v2 := a.isV2(database)
	switch version := t.Ref.Data[keyVersion]; {
	case inTree && (v2 || t.Ref.Root.Path != a.dataDir() || disk.Exists(a.databaseIn(t.Ref.Root))):
		return agent.Command{}, &agent.Unsupported{
			Reason: "the session is only in JSON files that the agent no longer reads", Suggestion: importHint,
		}
	case v2 && version == "1": // it would start an empty session with that id
		return agent.Command{}, &agent.Unsupported{Reason: "OpenCode 2 does not see this session of OpenCode 1", Suggestion: importHint}
	case !v2 && version == "2":
		return agent.Command{}, &agent.Unsupported{
			Reason: "the session belongs to OpenCode 2, but the program on PATH is OpenCode 1", Suggestion: "put OpenCode 2 first on PATH",
		}
	case v2 && fork && len(args) == 0:
		return agent.Command{}, &agent.Unsupported{
			Reason: "OpenCode 2 cannot open a terminal in a fork", Suggestion: "start the fork with: skein send ID --fork",
		}
	}
	args = append(kit.AppendIf(args, v2, standalone), "--session", t.ID)
	c := a.command(database, kit.AppendIf(args, fork, "--fork")...)
	if v2 && !fork && t.Header.Phase == agent.PhaseWorking {
		c.Note = "The last turn is unfinished. If OpenCode's service is running, it may still be at work on it."
	}
	return c, nil
}

// Resume implements [agent.Resumer].
func (a Adapter) Resume(t agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	c, err := a.opening(t, o.Fork)
	c.Args = kit.AppendIf(c.Args, o.AutoApprove, "--auto")
	return c, err
}

// Send implements [agent.Sender].
func (a Adapter) Send(r agent.SendRequest) (plan agent.SendPlan, err error) {
	run := []string{"run", "--format", "json"}
	if r.Target == nil {
		database := a.databaseIn(r.Root)
		plan.Command = a.command(database, kit.AppendIf(run, a.isV2(database), standalone)...)
	} else {
		plan.Command, err = a.opening(*r.Target, r.Fork, run...)
		if !r.Fork {
			plan.ID = r.Target.ID
		}
	}
	plan.Command.Args = kit.AppendIf(plan.Command.Args, r.AutoApprove, "--auto")
	// A prompt given as an argument would reach the model inside quotes.
	plan.Command.Stdin = r.Prompt
	plan.FindID = kit.IDField("sessionID")
	return plan, err
}
