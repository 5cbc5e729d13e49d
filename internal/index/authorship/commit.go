package authorship

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

const (
	// shortHash is the least that git prints of a hash.
	shortHash = 7
	// maxMerged bounds the commits that a merge stands for.
	maxMerged = 100
)

// OfCommit returns the sessions that made a commit of the current repository, or wrote lines that it adds.
func (f *Finder) OfCommit(ctx context.Context, env agent.Env, name string) ([]*catalog.Row, error) {
	top := git.Top(disk.RealPath(env.Cwd))
	if top == "" {
		problem := fmt.Sprintf("commit:%s needs a git repository, and %s is in none", name, env.Cwd)
		return f.orPrinted(name, fault.New(fault.InvalidArgument, problem, "Run it in a checkout that has the commit."))
	}
	repository, err := git.Open(ctx, env, top)
	if err != nil {
		return nil, err
	}
	hash, err := repository.Resolve(name)
	if err != nil {
		return nil, err
	}
	if hash == "" {
		problem := fmt.Sprintf("there is no commit %s in %s", name, top)
		return f.orPrinted(name, fault.New(fault.InvalidArgument, problem, "Check the hash, or fetch the branch that has it."))
	}
	commit, err := repository.Show(hash)
	if err != nil {
		return nil, err
	}
	rows, err := f.Makers(commit)
	if err != nil {
		return nil, err
	}
	merged, err := repository.Merged(hash, maxMerged)
	if err != nil {
		return nil, err
	}
	isNews := func(row *catalog.Row) bool { return !slices.Contains(rows, row) }
	for _, c := range append(merged, commit) {
		for row, err := range f.Writers(repository, env.Home, c, isNews) {
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// orPrinted answers for a commit that is gone, as after a rebase, if a session was told its hash.
func (f *Finder) orPrinted(name string, refusal error) ([]*catalog.Row, error) {
	if len(name) < shortHash {
		return nil, refusal
	}
	makers, err := f.Makers(git.Commit{Hash: strings.ToLower(name)})
	if err == nil && makers == nil {
		return nil, refusal
	}
	return makers, err
}

// Makers returns the sessions whose git commit printed its hash, or gave its subject at the moment that it was made.
func (f *Finder) Makers(c git.Commit) (rows []*catalog.Row, err error) {
	bodies, err := f.Engine.Bodies(f.Records, c.Hash[:shortHash], true, postings.Tool.Set()|postings.System.Set())
	if err != nil {
		return nil, err
	}
	if c.Subject != "" {
		more, err := f.Engine.Bodies(f.Records, c.Subject, false, postings.Tool.Set())
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, slices.DeleteFunc(more, func(b search.Body) bool {
			return b.Row.Created > c.Authored.UnixMilli()+second || b.Row.Updated < c.Authored.UnixMilli()-second
		})...)
	}
	found, err := f.scan(bodies, func(m *session.Message) bool { return strings.Contains(m.Text, "ommit") })
	for _, s := range found {
		if slices.ContainsFunc(s.steps, func(step card.Step) bool { return Made(step, c) }) {
			rows = append(rows, s.row)
		}
	}
	return rows, err
}

// Made reports whether a step made a commit. A rebase changes the hash, but neither the subject nor when it was written.
func Made(step card.Step, c git.Commit) bool {
	const patience = 2 * time.Second
	wasThen := c.Authored.After(step.Call.Time.Add(-patience)) && c.Authored.Before(step.Result.Time.Add(patience))
	return slices.ContainsFunc(card.Commits(step.Call, step.Result), func(made card.Commit) bool {
		isPrinted := made.Hash != "" && (strings.HasPrefix(c.Hash, made.Hash) || strings.HasPrefix(made.Hash, c.Hash))
		return isPrinted || made.Subject == c.Subject && wasThen && !step.Call.Time.IsZero()
	})
}

// Writers yields, once each, the wanted sessions that wrote lines which a commit adds. It follows only as many files as that takes.
func (f *Finder) Writers(r *git.Repository, home string, c git.Commit, wanted func(*catalog.Row) bool) iter.Seq2[*catalog.Row, error] {
	return func(yield func(*catalog.Row, error) bool) {
		t := newTree(r.Top, home, r)
		found := map[*catalog.Row]bool{}
		isNews := func(row *catalog.Row) bool { return !found[row] && wanted(row) }
		for _, change := range c.Changes {
			writers, err := f.writersOf(t, c, change, isNews)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, row := range writers {
				found[row] = true
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

func (f *Finder) writersOf(t *tree, c git.Commit, change git.Change, wanted func(*catalog.Row) bool) (rows []*catalog.Row, err error) {
	if change.After == "" || change.After == change.Before {
		return nil, nil
	}
	// Most of the cost is the walk through a file's history, which is needless if nobody wanted can be found.
	g := f.gathering(t)
	err = cmp.Or(g.add(alias{change.Path, uncommitted}), g.add(alias{change.From, uncommitted}))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(g.edits, func(e *edit) bool { return e.earliest <= c.Committed.UnixMilli()+second && wanted(e.Row) }) {
		return nil, nil
	}
	versions, err := versionsOf(t.repository, c.Hash, change.Path)
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	if v := versions[len(versions)-1]; v.blob != change.After || v.parent != change.Before {
		return nil, nil // without both sides, the commit's own lines are not known
	}
	last, err := f.gathering(t).follow(versions)
	if last == nil {
		return nil, err
	}
	for j, owner := range last.owners {
		isAdded := last.fresh[j] && owner.edit != nil && last.form(j).weight > 0
		if isAdded && wanted(owner.edit.Row) && !slices.Contains(rows, owner.edit.Row) {
			rows = append(rows, owner.edit.Row)
		}
	}
	return rows, nil
}
