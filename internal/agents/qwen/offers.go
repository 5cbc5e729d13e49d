package qwen

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/settings"
)

func (adapter) Offers(root agent.Root, self settings.Self) []settings.Offer {
	server := kit.Object{"command": self.Program, "args": []string{"mcp"}}
	return []settings.Offer{settings.Server(filepath.Join(root.Path, "settings.json"), "mcpServers", server), self.SkillIn(root.Path)}
}
