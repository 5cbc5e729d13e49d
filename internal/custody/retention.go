package custody

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
)

// noticeDays is how long before an agent's clean-up a session counts as near it.
const noticeDays = 7

// Expiry warns that an agent is about to erase sessions that are not kept.
type Expiry struct {
	Agent string
	// Sessions counts those that reach the age of Days within a week, or are past it.
	Sessions int
	Days     int
	// Setting is the agent's own setting for that age.
	Setting string
}

// String returns the warning with both remedies.
func (e Expiry) String() string {
	return fmt.Sprintf("%s may erase %s within a week (it keeps %d days). Run skein keep --all, or change %s.",
		e.Agent, present.Plural(e.Sessions, "session"), e.Days, e.Setting)
}

// retentionDays returns the age at which an agent erases the sessions under a root; 0 for never.
func retentionDays(a *registry.Agent, root string) int {
	if a.Retention == nil {
		return 0
	}
	if reader, ok := a.Adapter.(agent.RetentionReader); ok {
		if days, set := reader.RetentionDays(agent.Root{Path: root}); set {
			return days
		}
	}
	return a.Retention.Days
}

// RenewerFor returns what keeps a session that is put back under root from being erased again at once, or nil if it is in no danger.
func RenewerFor(a *registry.Agent, root string, updated int64) agent.Adapter {
	if nearCleanUp(updated, retentionDays(a, root), time.Now()) {
		return a.Adapter
	}
	return nil
}

func nearCleanUp(updated int64, days int, now time.Time) bool {
	return days > 0 && now.Sub(index.Time(updated)).Hours()/24 > float64(days-noticeDays)
}

// ExpiryOf returns nil if none of an agent's sessions is in danger.
func ExpiryOf(v *source.View, a *registry.Agent) *Expiry {
	if a.Retention == nil {
		return nil
	}
	expiry := &Expiry{Agent: a.Name}
	days := map[string]int{}
	for _, row := range v.Catalog.Rows {
		if row.Agent != a.Name || row.Above != nil || row.Hidden || row.IsEmpty() || v.IsKept(row) {
			continue
		}
		if _, known := days[row.Root]; !known {
			days[row.Root] = retentionDays(a, row.Root)
		}
		if nearCleanUp(row.Updated, days[row.Root], v.Now) {
			expiry.Sessions++
			expiry.Days = days[row.Root]
			expiry.Setting = settingOf(a, row.Root, v.Setup.Env)
		}
	}
	if expiry.Sessions == 0 {
		return nil
	}
	return expiry
}

// settingOf names a profile's own file, where the agent names that of its usual store.
func settingOf(a *registry.Agent, root string, env agent.Env) string {
	key, file, _ := strings.Cut(a.Retention.Setting, " in ")
	if a.Config.Format == "" || !strings.HasPrefix(file, "~/") || filepath.Dir(env.Abs(file)) == root {
		return a.Retention.Setting
	}
	return key + " in " + filepath.Join(root, filepath.Base(file))
}
