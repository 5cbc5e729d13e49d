// Package custody is everything that copies, removes or puts back a session, and the labels that a person gives one.
package custody

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// vaultPatience is how long a change waits for another process that is copying or deleting.
const vaultPatience = 10 * time.Minute

// Keeper looks after this machine's sessions. Its callers refuse changes in read-only mode.
type Keeper struct {
	setup    *setup.Setup
	local    *source.Local
	vault    *vault.Vault
	launcher launch.Launcher
	// storesMade holds, by agent, the one try to have it make its database.
	storesMade sync.Map
}

// New returns a keeper, which from now on brings kept copies up to date after each refresh.
func New(s *setup.Setup, local *source.Local) *Keeper {
	k := &Keeper{setup: s, local: local, vault: s.Vault(), launcher: launch.Launcher{Setup: s}}
	local.AfterRefresh = k.tend
	return k
}

// Info describes a session as a change has left it.
func (k *Keeper) Info(ctx context.Context, id wire.Identity) (info source.Info, meta fault.Meta, err error) {
	meta, err = k.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		row := v.Catalog.Find(id)
		if row == nil {
			return fault.New(fault.NotFound, id.ID()+" is not listed", "See where skein looks with: skein doctor "+id.Agent)
		}
		info, err = v.Info(row)
		return err
	})
	return info, meta, err
}

// lookAgain is for a change under way, which has checked the stores already. It waits for an index that
// has been begun anew since, in which every session would seem to be missing.
func (k *Keeper) lookAgain(ctx context.Context, fn func(*source.View) error) error {
	var isBuilding bool
	_, err := k.local.Look(ctx, source.AsIs, func(v *source.View) error {
		if isBuilding = v.Catalog.Snapshot.Building(); isBuilding {
			return nil
		}
		return fn(v)
	})
	if err == nil && isBuilding {
		_, err = k.local.Look(ctx, source.Settled, fn)
	}
	return err
}

// Failure gives an error from changing a store or the data folder its code and the next thing to try.
func Failure(action string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if known, ok := errors.AsType[*fault.Error](fault.OfAdapter(err)); ok {
		return known
	}
	message := "cannot " + action + ": " + err.Error()
	switch {
	case errors.Is(err, native.ErrChanged):
		return fault.New(fault.SessionOpen, message, "Close the session in its agent and try again.")
	case errors.Is(err, native.ErrEmpty):
		return fault.New(fault.UnsupportedOperation, message, "Save its text with: skein export ID")
	case errors.Is(err, native.ErrOccupied):
		return fault.New(fault.Occupied, message, "skein never overwrites. Move or delete what is there, and try again.")
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Failed, message, "Check who owns that path, and run the same command again.")
	}
	return fault.New(fault.Failed, message, "Deal with the cause and run the same command again.")
}
