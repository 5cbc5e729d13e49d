package custody

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
)

// Deleted says what was deleted.
type Deleted struct {
	Deleted []Deletion
	Bytes   int64
	Meta    fault.Meta
}

// Delete carries out a plan. Each session is copied to the trash, read back, and only then
// removed; one that has changed or started since the plan is left alone. If some fail, the rest
// are still deleted, and the result comes with the first error. Planning again finishes the job.
func (k *Keeper) Delete(ctx context.Context, plan *Plan) (*Deleted, error) {
	return k.carryOut(ctx, plan, deleteWords, k.remove)
}

// words are the forms of the verb by which a removal is reported.
type words struct{ do, doing, done string }

var (
	deleteWords  = words{"delete", "deleting", "deleted"}
	archiveWords = words{"archive", "archiving", "archived"}
)

// remover takes one session out of its store.
type remover func(context.Context, *vault.Writer, *removal) error

func (k *Keeper) carryOut(ctx context.Context, plan *Plan, verb words, remove remover) (*Deleted, error) {
	if _, err := k.local.Look(ctx, source.Settled, func(*source.View) error { return nil }); err != nil {
		return nil, err
	}
	// What has gone must be told, whatever comes next.
	finishing := context.WithoutCancel(ctx)
	var done []*removal
	var failures []error
	err := k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		done, failures = k.removeAll(ctx, w, plan.removals, verb, remove)
		return k.purge(finishing, w, done)
	})
	if err != nil && done == nil {
		return nil, Failure(verb.do, err)
	}
	if err != nil {
		failures = append(failures, Failure("finish purging", err))
	}
	result := &Deleted{}
	var undone []error
	result.Meta, err = k.local.Look(finishing, source.Settled, func(v *source.View) error {
		undone = confirm(v, done, result)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, summarise(append(failures, undone...), result, len(plan.removals), verb)
}

// removeAll goes on past a failure. An interruption is the first of the failures.
func (k *Keeper) removeAll(
	ctx context.Context, w *vault.Writer, planned []*removal, verb words, remove remover,
) (done []*removal, failures []error) {
	for i, original := range planned {
		r := new(*original)
		r.entry = new(*r.entry)
		k.setup.Progress(verb.doing, int64(i), int64(len(planned)))
		err := ctx.Err()
		if err == nil {
			err = remove(ctx, w, r)
		}
		switch {
		case err == nil:
			done = append(done, r)
		case ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return done, slices.Insert(failures, 0, ctx.Err())
		default:
			failures = append(failures, Failure(verb.do+" "+r.Session.ID, err))
		}
	}
	return done, failures
}

// confirm counts as deleted only what a fresh listing no longer has in its old place.
func confirm(v *source.View, done []*removal, result *Deleted) (undone []error) {
	result.Deleted = []Deletion{}
	result.Bytes = 0
	for _, r := range done {
		switch row := v.Catalog.Find(r.entry.Sessions[0]); {
		case row == nil || row.Gone && r.sparesKept:
		case row.Path == r.Session.Path:
			undone = append(undone, fault.New(fault.Failed, row.ID()+" is still in "+row.Path,
				"Close its agent and try again."))
			continue
		default:
			message := "another copy of " + row.ID() + " is now listed in its place; delete that too if it should go"
			v.Meta.Add(fault.Warning{Agent: row.Agent, Path: row.Path, Message: message})
		}
		result.Deleted = append(result.Deleted, r.Deletion)
		result.Bytes += r.Bytes
	}
	return undone
}

// summarise returns the first failure, made to tell of the others and of what did succeed.
func summarise(failures []error, result *Deleted, planned int, verb words) error {
	if len(failures) == 0 {
		return nil
	}
	first, hasCode := errors.AsType[*fault.Error](failures[0])
	if !hasCode {
		first = fault.New(fault.Failed, "interrupted", "Run the same command again to go on.")
	}
	deleted := []string{}
	failed := []string{}
	for _, d := range result.Deleted {
		deleted = append(deleted, d.Session.ID)
	}
	for _, err := range failures {
		failed = append(failed, err.Error())
	}
	first.Detail = map[string]any{verb.done: deleted, "failed": failed}
	if planned > 1 {
		first.Message += fmt.Sprintf(" (%d %s, %d not)", len(deleted), verb.done, planned-len(deleted))
	}
	if !hasCode {
		return interruption{first, failures[0]}
	}
	return first
}

// interruption is a context's error that also says what was done before it.
type interruption struct {
	told  *fault.Error
	cause error
}

func (i interruption) Error() string { return i.told.Error() }

func (i interruption) Unwrap() []error { return []error{i.told, i.cause} }

// remove is the one way by which a session leaves its store.
func (k *Keeper) remove(ctx context.Context, w *vault.Writer, r *removal) error {
	release, err := k.holdTurn(r)
	if err != nil {
		return err
	}
	defer release()
	if err := k.lookAgain(ctx, func(v *source.View) error { return recheck(v, w, r) }); err != nil {
		return err
	}
	switch r.target {
	case keptState:
		return w.DropState(r.family, r.state)
	case traces:
		return nil
	case trashed:
		if err := r.reload(); err != nil || !r.entry.Unfinished {
			return err
		}
	default:
		if err := k.begin(ctx, w, r); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // stopping halfway would help nobody
	stored, err := r.entry.Copy()
	if err != nil {
		return err
	}
	if stored != nil {
		t := &taking{Keeper: k, writer: w, removal: r, stored: stored}
		if err := t.take(ctx); err != nil {
			return t.undo(ctx, err)
		}
	}
	switch {
	case r.purge:
		return nil
	case r.sparesKept:
		return w.Abandon(r.entry)
	}
	return w.Finish(r.entry)
}

// holdTurn keeps skein from sending to a session, and refuses one that it is sending to. It never waits.
func (k *Keeper) holdTurn(r *removal) (release func(), _ error) {
	if r.turn == "" {
		return func() {}, nil
	}
	lock, err := k.setup.Jobs().TurnLock(r.Session.Agent, r.turn)
	if err != nil {
		return nil, err
	}
	free, err := lock.TryLock()
	if err == nil && !free {
		err = fault.New(fault.SessionOpen, "skein is sending a message to "+r.Session.ID, "Wait for that, or cancel it; see: skein jobs")
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil // it ends with the process anyway
}

func notListed(id string) error {
	return fault.New(fault.NotFound, id+" is no longer listed", "Look for it with: skein trash")
}

// recheck refuses a session that is no longer the one that the person agreed to delete.
// Its bytes are compared with the plan's when they are copied.
func recheck(v *source.View, w *vault.Writer, r *removal) error {
	id := r.entry.Sessions[0]
	row := v.Catalog.Find(id)
	switch {
	case r.target == keptState:
		return nil
	case row == nil && r.target != listed:
		return nil
	case row == nil || row.Gone && r.target == listed && w.PlaceOf(id).Family == 0:
		return notListed(r.Session.ID)
	case r.target == trashed && r.entry.Unfinished:
		return refuseLive(v, row)
	case r.target != listed:
		return native.ErrChanged // it is back
	}
	unchanged := len(InStore(row)) == len(r.Sources) && !slices.ContainsFunc(r.Sources, func(s native.Source) bool {
		row := v.Catalog.Find(s.Identity)
		return row == nil || row.Digest != s.Digest || row.Path != s.Ref.Path
	})
	if !unchanged {
		return native.ErrChanged
	}
	return refuseLive(v, row)
}

// reload sees what another process has done with the entry since the plan.
func (r *removal) reload() error {
	now, err := r.entry.Reload()
	if err != nil {
		return err
	}
	if now == nil {
		return notListed(r.Session.ID)
	}
	r.entry = now
	return nil
}

// begin puts the copy in the trash.
func (k *Keeper) begin(ctx context.Context, w *vault.Writer, r *removal) (err error) {
	var transcript []byte
	if !r.entry.Restorable && !r.purge {
		if transcript, err = r.transcript(ctx); err != nil {
			return fmt.Errorf("saving a readable copy: %w", err)
		}
	}
	err = w.Begin(ctx, r.entry, r.Sources, r.surveyed, transcript)
	if errors.Is(err, native.ErrEmpty) {
		return notListed(r.Session.ID)
	}
	if err != nil {
		return err
	}
	for _, e := range r.superseded {
		if err := w.Drop(e); err != nil {
			return err
		}
	}
	return nil
}

func (f Family) transcript(ctx context.Context) ([]byte, error) {
	var text bytes.Buffer
	for _, s := range f.Sources {
		var read agent.Transcript
		if _, err := f.Agent.Adapter.Read(ctx, s.Ref, nil, &read); err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "%s %s\n", present.Line(s.ID()), present.Line(read.Head.Title+" "+read.Head.AutoTitle))
		for _, m := range read.Messages {
			if m.Text == "" && m.Tool != nil {
				m.Text = m.Tool.Name + " " + string(m.Tool.Input)
			}
			fmt.Fprintf(&text, "\n[%s]\n%s\n", present.Speaker(m.Role, m.Kind), present.Safe(m.Text))
		}
	}
	return text.Bytes(), nil
}
