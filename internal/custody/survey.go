package custody

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

const secretsNote = "Lines that may hold credentials are not copied to the trash."

// prepare fills in a removal from the store, by the same survey that the copy is made from.
func (k *Keeper) prepare(ctx context.Context, r *removal) error {
	r.Steps = []Step{}
	if err := k.findSteps(ctx, r); err != nil {
		return err
	}
	for _, id := range r.entry.Sessions {
		if size := k.vault.FamilyBytes(vault.KeyOf(id)); size > 0 && !r.sparesKept {
			r.step("remove", "its kept copy", size)
		}
	}
	r.Restorable = r.entry.Restorable && !r.purge
	return nil
}

func (k *Keeper) findSteps(ctx context.Context, r *removal) error {
	switch {
	case r.target == keptState:
		r.step("remove", "its part of the kept copy", 0)
	case r.target == traces:
		r.step("remove", "its token counts and labels", 0)
	case r.target == trashed && r.entry.Unfinished:
		if !r.sparesKept {
			r.Notes = append(r.Notes, "This finishes a delete that was interrupted.")
		}
		stored, err := r.entry.Copy()
		if stored != nil {
			k.describeSteps(r, stored.Manifest)
		}
		return err
	case r.target == trashed:
		r.step("remove", "its copy in the trash", r.entry.Bytes())
	case len(r.Sources) > 0:
		return k.survey(ctx, r)
	default:
		r.entry.Restorable = !r.purge
	}
	return nil
}

func (r *removal) step(action, target string, bytes int64) {
	r.Steps = append(r.Steps, Step{action, target, bytes})
	r.Bytes += bytes
}

func (k *Keeper) survey(ctx context.Context, r *removal) error {
	if err := r.Ask(ctx); err != nil {
		return err
	}
	r.entry.Commands = map[int]agent.Command{}
	for i, s := range r.Sources {
		if s.ReadOnly != nil {
			return s.ReadOnly
		}
		r.request = cmp.Or(r.request, s.Holdings.Request)
		if s.Holdings.Command != nil {
			r.entry.Commands[i] = *s.Holdings.Command
		}
		for _, note := range s.Holdings.Remains {
			if !slices.Contains(r.Notes, note) {
				r.Notes = append(r.Notes, note)
			}
		}
	}
	m, err := r.describeOwn(ctx, k.setup.Env.Home)
	if err != nil {
		return err
	}
	r.surveyed = m
	if m.IsEmpty() && r.request == nil && len(r.entry.Commands) == 0 {
		return native.ErrEmpty
	}
	if err := cmp.Or(m.Check(ctx, m.Origin), k.chooseDeleter(ctx, r, m)); err != nil {
		return err
	}
	r.entry.Restorable = !r.purge && r.request == nil && !m.IsEmpty()
	if !r.entry.Restorable && !r.purge {
		r.Notes = append(r.Notes, r.Agent.Title+" cannot take the session back, so this cannot be undone. A readable copy stays in the trash.")
	}
	if !r.purge && r.Sources[0].Holdings.SecretLine != nil {
		r.Notes = append(r.Notes, secretsNote)
	}
	k.describeSteps(r, m)
	return nil
}

// describeOwn finds what the session holds. An adapter goes by ids, so it can name a folder with the subagents of a namesake.
func (r *removal) describeOwn(ctx context.Context, home string) (*native.Manifest, error) {
	own := map[wire.Identity]bool{}
	for _, s := range r.Sources {
		own[s.Identity] = true
	}
	m, err := native.Capture(ctx, home, r.Sources, nil)
	if err != nil {
		return nil, err
	}
	for _, f := range m.Files {
		rows := r.others()[filepath.Join(m.Origin, f.Path)]
		if len(rows) > 0 && !slices.ContainsFunc(rows, func(row *catalog.Row) bool { return own[row.Identity()] }) {
			return nil, fault.New(fault.UnsupportedOperation, "a folder of "+r.Session.ID+" holds another session too: "+rows[0].ID(),
				"First run: skein delete "+rows[0].Top().ID())
		}
	}
	return m, nil
}

// chooseDeleter falls back on SQL if the agent's program is missing, unless triggers show that the rows are not the whole story.
func (k *Keeper) chooseDeleter(ctx context.Context, r *removal, m *native.Manifest) error {
	installed := k.hasProgram(r.Agent)
	// The agent's own delete takes more than a successor brings back, such as the link that a session is shared by.
	if len(r.entry.Commands) == 0 || installed && !r.entry.AwaitsSuccessor {
		return nil
	}
	tangled, err := m.HasTriggers(ctx, m.Origin)
	if err != nil {
		return err
	}
	if tangled || len(m.Databases) == 0 {
		if installed {
			return nil
		}
		return fault.New(fault.ProgramMissing, "only "+r.Agent.Title+" itself can delete "+r.Session.ID+" safely, and it is not on PATH",
			"Install it, or name it as the agent's command in config.toml.")
	}
	r.entry.Commands = nil
	return nil
}

func (k *Keeper) hasProgram(a *registry.Agent) bool {
	program := k.launcher.Program(a)
	return len(program) > 0 && k.setup.LookPath(program[0]) != ""
}

func (k *Keeper) describeSteps(r *removal, m *native.Manifest) {
	base := m.BaseIn(k.setup.Env.Home)
	if r.request != nil {
		r.step("request", r.request.Method+" "+r.request.URL, 0)
	}
	k.describeCommands(r, m)
	m = m.WithoutRows(r.isLeftToAgent)
	for _, d := range m.Databases {
		var tables []string
		var size int64
		for _, t := range d.Tables {
			size += t.Rows.Size
			if !slices.Contains(tables, t.Name) {
				tables = append(tables, t.Name)
			}
		}
		r.step("sql", fmt.Sprintf("%s: its rows in %s", filepath.Join(base, d.Path), strings.Join(tables, ", ")), size)
	}
	for _, s := range m.Shared {
		var size int64
		for _, part := range s.Parts {
			size += part.Data.Size
		}
		r.step("rewrite", filepath.Join(base, s.Path), size)
	}
	stepOf := map[string]int{} // a folder's step counts all that is in it
	for _, f := range m.Files {
		i, inFolder := stepOf[path.Dir(f.Path)]
		if !inFolder {
			i = len(r.Steps)
			r.step("remove", filepath.Join(base, f.Path), 0)
		}
		stepOf[f.Path] = i
		r.Steps[i].Bytes += f.Size
		r.Bytes += f.Size
	}
}

// isLeftToAgent reports whether a member's rows are removed by the agent's own command.
func (r *removal) isLeftToAgent(member int) bool {
	_, has := r.entry.Commands[member]
	return has
}

func (k *Keeper) describeCommands(r *removal, m *native.Manifest) {
	sizes := map[int]int64{}
	for _, d := range m.Databases {
		for _, t := range d.Tables {
			sizes[t.Member] += t.Rows.Size
		}
	}
	for member := range slices.Backward(m.Sessions) {
		if !r.isLeftToAgent(member) {
			continue
		}
		l, err := k.deleteLaunch(m.Sessions[member], r.entry.Commands[member])
		if err != nil {
			continue // the delete reports it
		}
		for i, word := range l.Argv {
			l.Argv[i] = present.ShellWord(word)
		}
		r.step("command", strings.Join(l.Argv, " "), sizes[member])
	}
}
