package claude

import (
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
)

// RetentionDays reads the user's settings; a project's or an administrator's can still overrule them.
func (adapter) RetentionDays(root agent.Root) (days int, set bool) {
	days = int(kit.Sidecar(filepath.Join(root.Path, "settings.json")).Int("cleanupPeriodDays"))
	return days, days > 0
}
