package custody

import (
	"context"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
)

// Place puts a hub's copy of a session into its agent's store, filed under cwd, instead of the
// session here if there is one. It returns the lesser paths that it left as they were.
func (k *Keeper) Place(
	ctx context.Context, top *index.Entry, foreign *native.Copy, cwd string, here *catalog.Row,
) (skipped []string, _ error) {
	a, err := k.setup.Agent(top.Agent)
	if err != nil {
		return nil, err
	}
	if !canRelocate(a) && top.Cwd != "" && disk.RealPath(top.Cwd) != cwd {
		return nil, &agent.Unsupported{Reason: "a session of " + a.Title + " cannot be moved to another directory"}
	}
	err = k.vault.Receive(ctx, vaultPatience, func(dir string) error {
		p, err := stage(ctx, dir, stageRequest{agent: a, copy: foreign, top: top.Session().NativeID, from: top.Cwd, to: cwd})
		if err != nil {
			return err
		}
		return k.Replace(ctx, here, func(*vault.Writer) error {
			known, _ := moves.Load(k.setup.Dirs.Data) // every refresh warns of it
			err := k.settle(ctx, p, known)
			if err != nil {
				return err
			}
			skipped, err = p.write(ctx, native.RestoreOptions{Renewer: RenewerFor(a, p.store.Path, top.Updated)})
			return err
		})
	})
	return skipped, err
}
