package claude

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/settings"
)

// Offers has no hook, since the agent's marker tells every state.
func (a adapter) Offers(root agent.Root, self settings.Self) []settings.Offer {
	state := filepath.Join(root.Path, ".claude.json")
	if root.Override == "" && root.Path == filepath.Join(a.env.Home, ".claude") {
		state = filepath.Join(a.env.Home, ".claude.json")
	}
	command := self.ShellWord + " statusline"
	if self.AgentName != a.Info().Name {
		command += " --agent " + self.AgentName
	}
	return []settings.Offer{
		settings.Server(state, "mcpServers", kit.Object{"type": "stdio", "command": self.Program, "args": []string{"mcp"}}),
		self.SkillIn(root.Path),
		{
			Part: settings.StatusLine,
			Edit: settings.Edit{
				Path: filepath.Join(root.Path, "settings.json"), Keys: []string{"statusLine"},
				Value: settings.JSON(kit.Object{"type": "command", "command": command}),
			},
			IfTaken: "For skein to learn the limits, have yours pass its input on to: " + command + " >/dev/null",
		},
	}
}
