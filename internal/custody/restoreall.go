package custody

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// Restored says which sessions went back to their agents, and which no store can take.
type Restored struct {
	Sessions []session.Session
	Spared   []Spared
	Meta     fault.Meta
}

// RestoreAll gives back every chosen session that only its kept copy has. The trash stays as it is.
// If some fail, the rest are still restored, and the result comes with the first error.
func (k *Keeper) RestoreAll(ctx context.Context, selection source.Selection) (*Restored, error) {
	r := &revival{Keeper: k}
	var gone []*catalog.Row
	_, err := k.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		r.sessions = v.Catalog
		gone, err = v.Billed(selection) // a list would leave out one that has only subagents
		return err
	})
	if err != nil {
		return nil, err
	}
	gone = slices.DeleteFunc(gone, func(row *catalog.Row) bool {
		return !row.Gone || row.Above != nil || row.IsVersion() || row.IsEmpty() && row.Below == nil
	})
	slices.Reverse(gone) // an agent that orders sessions by their files' times then has the latest first
	result := &Restored{Spared: []Spared{}}
	var failures []error
	err = k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		for i, row := range gone {
			k.setup.Progress("restoring", int64(i), int64(len(gone)))
			err := r.through(w).bringBack(ctx, keyOf(row))
			failure := Failure("restore "+row.ID(), err)
			switch {
			case ctx.Err() != nil || errors.Is(err, syscall.ENOSPC):
				return errors.Join(ctx.Err(), err)
			case errors.Is(failure, fault.UnsupportedOperation):
				result.Spared = append(result.Spared, Spared{row.ID(), failure.Error()})
			case err != nil:
				failures = append(failures, failure)
			}
		}
		return nil
	})
	if err != nil {
		return nil, Failure("restore every session", err)
	}
	result.Meta, err = k.local.Look(ctx, source.Settled, func(v *source.View) error {
		result.Sessions = []session.Session{}
		for _, was := range slices.Backward(gone) {
			if row := v.Catalog.Find(was.Identity()); row != nil && !row.Gone {
				result.Sessions = append(result.Sessions, v.Describe(row))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if unlisted := len(gone) - len(result.Sessions) - len(result.Spared) - len(failures); unlisted > 0 {
		result.Meta.Warn(fmt.Sprintf("the files of %d are back, but not under any folder that skein reads", unlisted))
	}
	for _, path := range r.skipped {
		result.Meta.Add(fault.Warning{Path: path, Message: "differs from the copy, and was left as it is"})
	}
	return result, firstOf(failures, len(result.Sessions), "restored")
}

// firstOf returns the first failure, made to tell of the others and of how many did succeed.
func firstOf(failures []error, done int, participle string) error {
	if len(failures) == 0 {
		return nil
	}
	first, hasCode := errors.AsType[*fault.Error](failures[0])
	if !hasCode {
		return failures[0]
	}
	failed := make([]string, len(failures))
	for i, err := range failures {
		failed[i] = err.Error()
	}
	first.Detail = map[string]any{participle: done, "failed": failed}
	if done+len(failures) > 1 {
		first.Message += fmt.Sprintf(" (%d %s, %d not)", done, participle, len(failures))
	}
	return first
}
