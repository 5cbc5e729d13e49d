package codex

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/settings"
)

// hookSeconds is how long Codex may wait for the hook.
const hookSeconds = 2

func (a adapter) Offers(root agent.Root, self settings.Self) []settings.Offer {
	server := kit.Object{"command": self.Program, "args": []string{"mcp"}}
	if len(self.Variables) > 0 { // Codex passes on only those that are named
		server["env_vars"] = self.Variables
	}
	command := self.ShellWord + " hook " + self.AgentName
	if a.env.OS != "windows" {
		command += " >/dev/null 2>&1 || true" // even if skein has been removed
	}
	return []settings.Offer{
		settings.Server(filepath.Join(root.Path, "config.toml"), "mcp_servers", server),
		self.SkillIn(root.Path),
		{
			Part: settings.Hook,
			Edit: settings.Edit{
				Path: filepath.Join(root.Path, "hooks.json"), Keys: []string{"hooks", "PermissionRequest"}, InList: true,
				Value: settings.JSON(kit.Object{"hooks": []kit.Object{{"type": "command", "command": command, "timeout": hookSeconds}}}),
			},
			Note: "It tells of approvals outside tmux. Codex asks once whether to trust it.",
		},
	}
}
