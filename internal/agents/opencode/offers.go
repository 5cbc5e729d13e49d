package opencode

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/settings"
)

// Offers implements registry.Configurable.
func (a Adapter) Offers(_ agent.Root, self settings.Self) []settings.Offer {
	dir := filepath.Join(a.env.ConfigHome(), a.name)
	path := filepath.Join(dir, a.name+".json")
	if !disk.Exists(path) && disk.Exists(path+"c") {
		path += "c"
	}
	server := kit.Object{"type": "local", "command": []string{self.Program, "mcp"}}
	return []settings.Offer{settings.Server(path, "mcp", server), self.SkillIn(dir)}
}
