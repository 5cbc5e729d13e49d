// Package signs remembers what agents tell only their hooks and status lines. It is soon out of date, so it lies in the cache folder.
package signs

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/session"
)

const (
	// patience is short, because an agent is waiting.
	patience = 200 * time.Millisecond
	// askLife is how long a request for approval is remembered.
	askLife = 7 * 24 * time.Hour
)

// Signs are the latest reports.
type Signs struct {
	// Asked says when each session last asked for approval, by "agent:native id".
	Asked  map[string]time.Time `json:"asked"`
	Limits []session.Limit      `json:"limits"`
}

// Path returns the file in a cache folder.
func Path(dir string) string { return filepath.Join(dir, "signs.json") }

// Load returns no signs if the file is missing or damaged.
func Load(dir string) Signs {
	var s Signs
	data, _ := os.ReadFile(Path(dir))
	if json.Unmarshal(data, &s) != nil || s.Asked == nil {
		return Signs{Asked: map[string]time.Time{}}
	}
	return s
}

// Update changes the signs.
func Update(ctx context.Context, dir string, change func(*Signs)) error {
	return durable.Lock(ctx, filepath.Join(dir, "signs.lock"), patience, func() error {
		s := Load(dir)
		change(&s)
		maps.DeleteFunc(s.Asked, func(_ string, at time.Time) bool { return time.Since(at) > askLife })
		data, err := json.Marshal(s)
		if err != nil {
			return err
		}
		// No sync: it would slow the agent, and a loss costs nothing.
		temp := Path(dir) + ".tmp"
		if err := os.WriteFile(temp, data, 0o600); err != nil {
			return err
		}
		return durable.Rename(temp, Path(dir))
	})
}

// Report remembers limits. A session that has been idle repeats what it last heard, so only a later window
// or a higher figure replaces what is known.
func Report(ctx context.Context, dir string, limits []session.Limit) error {
	if !Load(dir).learns(limits) {
		return nil
	}
	return Update(ctx, dir, func(s *Signs) { *s = s.with(limits) })
}

func (s Signs) learns(limits []session.Limit) bool {
	return !slices.Equal(s.Limits, s.with(limits).Limits)
}

func (s Signs) with(limits []session.Limit) Signs {
	s.Limits = slices.Clone(s.Limits)
	for _, report := range limits {
		at := slices.IndexFunc(s.Limits, func(l session.Limit) bool { return l.Agent == report.Agent && l.WindowMinutes == report.WindowMinutes })
		switch {
		case at < 0:
			s.Limits = append(s.Limits, report)
		case cmp.Or(report.ResetsAt.Compare(s.Limits[at].ResetsAt), cmp.Compare(report.UsedPercent, s.Limits[at].UsedPercent)) > 0:
			s.Limits[at] = report
		}
	}
	return s
}
