package opencode

import (
	"context"
	"path/filepath"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/base/project"
)

// Relocate implements [agent.Relocator].
func (a Adapter) Relocate(r agent.RelocateRequest) (plan agent.Relocation, _ error) {
	ref := r.Target.Ref
	if r.From == r.To {
		return plan, nil
	}
	if _, inTree := treeOf(ref); inTree || filepath.Ext(ref.Path) != ".db" {
		return plan, nil // the agent no longer reads it, wherever it is filed
	}
	dir := kit.Moved(r, r.Target.Header.Cwd)
	set := map[string]any{"directory": dir}
	if id, inside := a.projectOf(filepath.Join(filepath.Dir(a.databaseIn(r.Store)), filepath.Base(ref.Path)), dir); id != "" {
		set["project_id"] = id
		set["path"] = inside
	}
	err := livedb.Read(context.Background(), ref.Path, func(db *livedb.DB) error {
		for _, rows := range db.Owned(ref.ID, tableV2+".id", tableV1+".id") {
			u := agent.Update{Rows: rows, Set: map[string]any{}}
			for column, value := range set {
				if db.Columns(rows.Table)[column] {
					u.Set[column] = value
				}
			}
			plan.Updates = append(plan.Updates, u)
		}
		return nil
	})
	return plan, err
}

// projectOf returns the project that the agent knows a directory by, if any, and the directory's path in it.
// Otherwise the session's own stays right: a repository's id is its first commit, which every clone has.
func (a Adapter) projectOf(database, dir string) (id, inside string) {
	worktree := project.Of(dir, a.env.Home)
	_ = livedb.Read(context.Background(), database, func(db *livedb.DB) error { // without one, it knows none
		row, err := db.One("SELECT id FROM project WHERE worktree = ? ORDER BY time_updated DESC", worktree)
		id = row.Str("id")
		return err
	})
	if name, err := filepath.Rel(worktree, dir); err == nil && name != "." && filepath.IsLocal(name) {
		inside = filepath.ToSlash(name)
	}
	return id, inside
}

// MakeStore implements [agent.StoreMaker].
func (a Adapter) MakeStore(root agent.Root) agent.Command {
	database := a.databaseIn(root)
	return a.command(database, kit.AppendIf([]string{"session", "list"}, a.isV2(database), standalone)...)
}
