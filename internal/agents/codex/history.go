package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
)

// maxAncestors bounds a chain of forks.
const maxAncestors = 64

// replay adds the history that a fork refers to instead of copying it.
func (r *reader) replay(base jsonv.Value) error {
	id := base.Str("thread_id")
	end := base.Int("end_ordinal_exclusive")
	if id == "" || id == r.ref.ID || slices.Contains(r.ancestors, id) || len(r.ancestors) == maxAncestors {
		return nil
	}
	all := rollouts(new(kit.Scan), r.ref.Root.Path)
	i := slices.IndexFunc(all, func(file rollout) bool { return file.id == id })
	if i < 0 {
		r.Warn("the history before the fork is in session " + id + ", which is gone")
		return nil
	}
	r.ancestors = append(r.ancestors, id)
	var count int64
	err := kit.Records(r.ctx, all[i].Path, nil, func(row jsonv.Value) error {
		count++
		if cmp.Or(row.Int("ordinal"), count-1) >= end {
			return kit.Stop
		}
		return r.markedRow(id, row)
	})
	r.release()
	r.ancestors = r.ancestors[:len(r.ancestors)-1]
	if err != nil {
		r.Warn("cannot read the history before the fork: " + err.Error())
	}
	return r.ctx.Err()
}

// earlierFiles returns those that a reverted session wrote before its current one.
func earlierFiles(ref agent.Ref) []string {
	return strings.FieldsFunc(ref.Data[keyEarlier], func(r rune) bool { return r == 0 })
}

func (r *reader) earlierSegments() error {
	if r.resumed || r.ref.Data[keyEarlier] == "" {
		return nil
	}
	r.segments = new(kit.Tree)
	r.Earlier = disk.StampFiles(earlierFiles(r.ref)...)
	for _, path := range earlierFiles(r.ref) {
		id := rolloutOf(kit.Entry{Name: filepath.Base(path)}).id
		if err := kit.Records(r.ctx, path, r.Warn, func(row jsonv.Value) error { return r.markedRow(id, row) }); err != nil {
			return err
		}
	}
	return nil
}

// markedRow reads a row of another file than the current one, and notes it as a place to revert to.
func (r *reader) markedRow(rolloutID string, row jsonv.Value) error {
	err := r.row(row)
	if r.segments != nil {
		r.segments.Add(r.Sink, position(rolloutID, row.Int("ordinal")))
	}
	return err
}

func position(rolloutID string, ordinal int64) string { return fmt.Sprint(rolloutID, "/", ordinal) }

// revert abandons what a session's next file does not keep, which is everything if it has no base.
func (r *reader) revert(base jsonv.Value) error {
	if r.segments == nil {
		return agent.ErrReread
	}
	r.modelOutput()
	if !base.Has() {
		r.segments.RewindTo(r.Sink, 0)
		return nil
	}
	return r.segments.Rewind(r.Sink, position(base.Str("thread_id"), base.Int("end_ordinal_exclusive")-1))
}

// rollBack abandons the last count turns.
func (r *reader) rollBack(count int64) error {
	if r.resumed {
		return agent.ErrReread
	}
	if count <= 0 || len(r.turns) == 0 {
		return nil
	}
	r.release()
	keep := len(r.turns) - int(min(count, int64(len(r.turns))))
	undone := agent.Span{First: r.turns[keep] + 1, Last: r.Len()}
	earlier := slices.DeleteFunc(r.head.Abandoned, func(s agent.Span) bool { return s.First >= undone.First })
	r.turns = r.turns[:keep]
	r.head.Abandoned = append(earlier, undone)
	return nil
}
