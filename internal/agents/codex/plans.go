package codex

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/session"
)

const databaseVariable = "CODEX_SQLITE_HOME"

func (a adapter) profile(root agent.Root) map[string]string {
	return kit.SelectHome(a.env, homeVariable, root.Path, filepath.Join(a.env.Home, ".codex"))
}

// verb returns the subcommand that continues t.
func verb(t agent.Target, fork bool) (string, error) {
	switch {
	case t.Header.Archived:
		return "", &agent.Unsupported{Reason: "Codex does not open an archived session", Suggestion: "Run: codex unarchive " + t.ID}
	case fork:
		return "fork", nil
	}
	return "resume", nil
}

func (a adapter) Resume(t agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	subcommand, err := verb(t, o.Fork)
	if err != nil {
		return agent.Command{}, err
	}
	return agent.Command{Args: kit.AppendIf([]string{subcommand, t.ID}, o.AutoApprove, autoApprove), Env: a.profile(t.Ref.Root)}, nil
}

func (a adapter) Send(r agent.SendRequest) (plan agent.SendPlan, err error) {
	// The person's arguments come before this flag, which ends a list such as that of --image.
	args := []string{"exec", "--skip-git-repo-check"}
	operands := []string{"-"}
	if r.Target != nil {
		subcommand, err := verb(*r.Target, r.Fork)
		if err != nil {
			return plan, err
		}
		args = append(args, subcommand)
		operands = []string{r.Target.ID, "-"}
		r.Root = r.Target.Ref.Root
	}
	if r.Target == nil || r.Fork {
		args = append(args, "--json")
		plan.FindID = kit.IDField("thread_id")
	} else {
		plan.ID = r.Target.ID
	}
	args = kit.AppendIf(args, r.AutoApprove, autoApprove)
	// Some options, such as --sandbox, are known to exec and not to its subcommands.
	plan.Command = agent.Command{Args: append(args, operands...), ExtraAt: 1, Env: a.profile(r.Root), Stdin: r.Prompt}
	return plan, nil
}

func (adapter) Import(r agent.ImportRequest) (agent.ImportPlan, error) {
	provider, err := modelProvider(r.Root.Path)
	if err != nil {
		return agent.ImportPlan{}, err
	}
	id := r.NewID()
	now := kit.Timestamp(r.Now)
	rows := []kit.Object{{"timestamp": now, "type": "session_meta", "payload": kit.Object{
		"id": id, "timestamp": now, "cwd": r.Cwd, "originator": "skein", "cli_version": "0.0.0", "source": "cli", "model_provider": provider,
	}}}
	for _, m := range r.Messages {
		part := "input_text"
		event := "user_message"
		at := kit.Timestamp(m.Time)
		if m.Role == session.RoleAssistant {
			part = "output_text"
			event = "agent_message"
		}
		item := kit.Object{"type": "message", "role": m.Role, "content": []kit.Object{{"type": part, "text": m.Text}}}
		rows = append(rows,
			kit.Object{"timestamp": at, "type": "response_item", "payload": item},
			kit.Object{"timestamp": at, "type": "event_msg", "payload": kit.Object{"type": event, "message": m.Text}})
	}
	name := r.Now.Format("2006/01/02/rollout-2006-01-02T15-04-05-") + id + ".jsonl"
	return agent.ImportPlan{
		ID: id, Files: []agent.File{{Path: filepath.Join(r.Root.Path, "sessions", name), Data: kit.EncodeLines(rows)}},
	}, nil
}

// modelProvider returns the configured provider. Codex refuses a session that names another.
func modelProvider(root string) (string, error) {
	type settings struct {
		Provider string `toml:"model_provider"`
	}
	var config struct {
		settings
		Profile  string              `toml:"profile"`
		Profiles map[string]settings `toml:"profiles"`
	}
	path := filepath.Join(root, "config.toml")
	data, err := disk.ReadFile(path)
	if err != nil && !disk.Missing(err) {
		return "", err
	}
	if err := toml.Unmarshal(data, &config); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return cmp.Or(config.Profiles[config.Profile].Provider, config.Provider, "openai"), nil
}

// Holdings names the rows itself, because "codex delete" cannot be undone and needs the program.
func (a adapter) Holdings(ctx context.Context, t agent.Target) (agent.Holdings, error) {
	var scan kit.Scan
	root := t.Ref.Root.Path
	h := agent.Holdings{Remains: []string{"Prompts typed in the terminal stay in history.jsonl."}}
	files, err := rolloutsOf(ctx, root, t.Ref.ID)
	scan.Fail(err)
	for _, file := range files {
		h.Paths = append(h.Paths, file.Path)
	}
	if index := filepath.Join(root, nameIndex); disk.Exists(index) {
		h.Entries = []agent.Entries{{Path: index, Match: kit.MatchField("id", t.ID)}}
	}
	snapshots, err := kit.InDir(ctx, filepath.Join(root, "shell_snapshots"), t.ID, kit.Before("."))
	scan.Fail(err)
	for _, e := range snapshots {
		// It holds the shell's environment, keys included, so it is never copied.
		h.Remains = append(h.Remains, "The shell snapshot "+e.Path+" stays.")
	}
	if dir := a.databaseDir(root); dir != "" && dir != root {
		h.Remains = append(h.Remains, "Its rows stay in the databases under "+dir+".")
	}
	for _, e := range scan.Dir(root) {
		if kit.HasPrefix(e.Name, "state_", "thread_history_") && strings.HasSuffix(e.Name, ".sqlite") {
			rows, err := kit.OwnRows(ctx, e.Path, t.ID, "threads", "thread_id", "child_thread_id")
			scan.Fail(err)
			h.Rows = append(h.Rows, rows...)
		}
	}
	_, err = scan.Result()
	return h, err
}

func rolloutsOf(ctx context.Context, root, thread string) ([]rollout, error) {
	list := func() ([]rollout, error) {
		var scan kit.Scan
		files := rollouts(&scan, root)
		_, err := scan.Result()
		return files, err
	}
	return kit.Lookup(ctx, "codex rollouts in "+root, thread, list, func(file rollout) string { return file.thread })
}

// databaseDir returns where the databases were moved to, or "". The setting overrules the variable.
func (a adapter) databaseDir(root string) string {
	var config struct {
		Dir string `toml:"sqlite_home"`
	}
	text, err := kit.ReadText(filepath.Join(root, "config.toml"))
	if err != nil || toml.Unmarshal([]byte(text), &config) != nil || config.Dir == "" {
		return a.env.Path(databaseVariable)
	}
	inRoot := a.env
	inRoot.Cwd = root
	return inRoot.Abs(config.Dir)
}
