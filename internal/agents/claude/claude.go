// Package claude reads and drives Claude Code.
//
// A session is projects/<folder>/<id>.jsonl, a log whose rows name their parent.
// The folder <id> beside it holds its subagents' logs, large tool output and its name.
package claude

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
)

const (
	homeVariable = "CLAUDE_CONFIG_DIR"
	autoApprove  = "--dangerously-skip-permissions"
	agentPrefix  = "agent-"
)

// The keys of a ref's Data.
const (
	keyParent  = "parent"  // the session in whose folder a subagent's log lies
	keyFolder  = "folder"  // that folder
	keySidecar = "sidecar" // the file that names the session
)

type adapter struct {
	env      agent.Env
	projects *kit.Memo[neighbours]
}

// New returns the adapter for Claude Code.
func New(env agent.Env) agent.Adapter { return adapter{env, new(kit.Memo[neighbours])} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "claude", Title: "Claude Code", Aliases: []string{"cc"}, Mark: "Ca", Version: 5,
		Programs: []string{"claude"}, AutoApprove: autoApprove, Variables: []string{homeVariable},
		Markers: []string{
			"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
			"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SSE_PORT",
		},
		SessionVariable: "CLAUDE_CODE_SESSION_ID",
		Retention:       &agent.Retention{Days: 30, Setting: "cleanupPeriodDays in ~/.claude/settings.json"},
		Recorded:        "2.1.358",
		Notes: "Calls that write titles and compaction summaries leave no usage in the transcript, so they are not counted. " +
			"A session's directory comes from its records, since its folder's name cannot be decoded. " +
			"The sessions of Xcode and Claude Desktop are found too; a task in the latter's virtual machine cannot be resumed or deleted.",
	}
}

func (a adapter) Roots() []agent.Root {
	roots := []agent.Root{a.env.Root(homeVariable, ".claude")}
	if roots[0].Override == "" {
		roots = append(roots, agent.Root{Path: filepath.Join(a.env.ConfigHome(), "claude")})
	}
	if tasks := a.desktopDir(taskFolder); disk.Exists(tasks) {
		roots = append(roots, agent.Root{Path: tasks, Kind: kindDesktop})
	}
	return append(roots, kit.XcodeRoots(a.env, "ClaudeAgentConfig")...)
}

func (a adapter) List(_ context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	if root.Kind == kindDesktop {
		listTasks(&scan, root.Path)
	} else {
		listProjects(&scan, root.Path)
		a.attachDescriptions(scan.Refs)
	}
	return scan.Result()
}

func listProjects(scan *kit.Scan, home string) {
	scan.Fork(scan.Subdirs(filepath.Join(home, "projects")), func(part *kit.Scan, project kit.Entry) {
		part.Within(project.Path, func(entries []kit.Entry) { listProject(part, entries) })
	})
}

func listProject(scan *kit.Scan, entries []kit.Entry) {
	scan.Refs = slices.Grow(scan.Refs, len(entries))
	titleFiles := map[string]string{}
	for _, e := range entries { // a session's folder sorts before its log
		if id, isLog := strings.CutSuffix(e.Name, ".jsonl"); isLog && !e.IsDir {
			addLog(scan, id, e.Path, titleFiles[id])
		} else if e.IsDir && e.Name != "memory" {
			titleFiles[e.Name] = listFolder(scan, e)
		}
	}
}

// listFolder lists the subagents in a session's folder, and returns the file with its name if there is one.
func listFolder(scan *kit.Scan, folder kit.Entry) (titleFile string) {
	for _, e := range scan.Dir(folder.Path) {
		switch e.Name {
		case "custom-title.json":
			titleFile = e.Path
		case "subagents":
			var files []kit.Entry
			present := map[string]string{}
			scan.Walk(e.Path, 2, func(f kit.Entry) {
				files = append(files, f)
				present[f.Path] = f.Path
			})
			for _, f := range files {
				name, isLog := strings.CutSuffix(f.Name, ".jsonl")
				if !isLog || !strings.HasPrefix(name, agentPrefix) {
					continue
				}
				meta := present[metaFile(f.Path)]
				// Older subagent ids are short enough to repeat under another parent.
				if ref := addLog(scan, folder.Name+"/"+name, f.Path, meta); ref != nil {
					ref.Data = map[string]string{keyParent: folder.Name, keyFolder: folder.Path, keySidecar: meta}
				}
			}
		}
	}
	return titleFile
}

func addLog(scan *kit.Scan, id, path, sidecar string) *agent.Ref {
	if sidecar == "" {
		return scan.Add(id, path)
	}
	ref := scan.Add(id, path, sidecar)
	if ref != nil {
		ref.Data = map[string]string{keySidecar: sidecar}
	}
	return ref
}

func stem(log string) string     { return strings.TrimSuffix(log, ".jsonl") }
func metaFile(log string) string { return stem(log) + ".meta.json" }
func isSubagent(log string) bool { return strings.HasPrefix(filepath.Base(log), agentPrefix) }
