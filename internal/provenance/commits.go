package provenance

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index/authorship"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
)

const (
	// maxCommits bounds those of one repository that a log looks at, from the latest back.
	maxCommits = 500
	shortHash  = 7
)

// addGitCommits finds the hashes of quiet commits, and the commits made by hand that have lines of the period's sessions.
func (p *Project) addGitCommits(ctx context.Context, v *source.View, period query.Period) error {
	if len(p.rows)+len(p.commits) == 0 || git.Top(p.Project) != p.Project {
		return nil
	}
	repository, err := git.Open(ctx, v.Setup.Env, p.Project)
	if err != nil {
		return err
	}
	commits, err := repository.Between(time.UnixMilli(period.From), time.UnixMilli(period.To), maxCommits)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, item := range p.Changed {
		changed[item.Text] = true
	}
	finder := v.Authorship()
	hasChanged := func(row *catalog.Row) bool { return slices.Contains(p.rows, row) }
	for _, c := range commits {
		if p.hasCommit(c) || !period.Has(c.Authored.UnixMilli()) {
			continue
		}
		c.Changes = slices.DeleteFunc(c.Changes, func(change git.Change) bool { return !changed[change.Path] })
		for row, err := range finder.Writers(repository, v.Setup.Env.Home, c, hasChanged) {
			if err != nil {
				return err
			}
			item := itemOf(v, row, c.Subject, c.Authored)
			item.Hash = c.Hash[:shortHash]
			p.Committed = append(p.Committed, item)
			break
		}
	}
	return nil
}

// hasCommit reports whether a session made a commit, and gives it the hash that it has now.
func (p *Project) hasCommit(c git.Commit) bool {
	for at, step := range p.commits {
		// One step can make several commits.
		item := &p.Committed[at]
		isAlike := item.Text == present.Line(redact.Text(c.Subject)) || item.Hash != "" && strings.HasPrefix(c.Hash, item.Hash)
		if isAlike && authorship.Made(step, c) {
			item.Hash = c.Hash[:shortHash]
			return true
		}
	}
	return false
}
