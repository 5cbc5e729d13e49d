package copilot

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/settings"
)

func (adapter) Offers(root agent.Root, self settings.Self) []settings.Offer {
	server := kit.Object{"type": "local", "command": self.Program, "args": []string{"mcp"}, "tools": []string{"*"}}
	return []settings.Offer{settings.Server(filepath.Join(root.Path, "mcp-config.json"), "mcpServers", server), self.SkillIn(root.Path)}
}
