package source

import (
	"context"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/signs"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/session"
)

// HeedHook remembers what an agent has told its hook.
func (l *Local) HeedHook(ctx context.Context, a *registry.Agent, input []byte) error {
	hooked, ok := a.Adapter.(registry.Hooked)
	if !ok {
		return fault.New(fault.UnsupportedSource, a.Title+" has no hook that skein reads", "")
	}
	id := hooked.ReadHook(input)
	if id == "" {
		return nil
	}
	return signs.Update(ctx, l.setup.Dirs.Cache, func(s *signs.Signs) { s.Asked[a.Name+":"+id] = time.Now() })
}

// HeedStatusLine returns what an agent has told its status-line command of a session, and remembers the limits in that.
// If they cannot be remembered, it returns the session all the same.
func (l *Local) HeedStatusLine(ctx context.Context, agents []string, input []byte) (session.Session, []session.Limit, error) {
	for _, a := range l.setup.Agents {
		liner, ok := a.Adapter.(registry.StatusLiner)
		if !ok || agents != nil && !slices.Contains(agents, a.Name) {
			continue
		}
		s, limits := liner.ReadStatusLine(input)
		if s.NativeID == "" {
			continue
		}
		s.Agent = a.Name
		s.ID = a.Name + ":" + s.NativeID
		for i := range limits {
			limits[i].Agent = a.Name
			limits[i].ObservedAt = time.Now()
		}
		return s, limits, signs.Report(ctx, l.setup.Dirs.Cache, limits)
	}
	return session.Session{}, nil, fault.New(fault.InvalidArgument, "the input is not that of an agent's status line",
		"An agent runs this command itself; skein setup makes it do so. For tmux or a shell, use: skein status --output line")
}
