package skein

import (
	"context"
	"io"

	"github.com/skein-cli/skein/internal/custody"
)

// BundleOptions choose sessions in one of three ways.
type BundleOptions struct {
	IDs []string
	All bool
	// Query is as in [ListOptions]. Agents narrows it, or All.
	Query  string
	Agents []string
}

// BundleResult says what a bundle holds.
type BundleResult struct {
	// Sessions counts those with a copy, without their subagents, and Erased those of which it has only the usage.
	Sessions int   `json:"sessions"`
	Erased   int   `json:"erased"`
	Bytes    int64 `json:"bytes"`
	// Spared are the sessions that could not be copied. For one that was named, that is an error.
	Spared []Spared `json:"spared"`
	Meta   Meta     `json:"-"`
}

// Bundle streams sessions to w as one file for [Client.Import]: their agents' own files and rows, with subagents, versions,
// the origins that forks need, names, tags, stars and usage. It is not redacted.
//
// If some sessions cannot be read, the bundle is whole without them, and the result comes
// with the first error. Without a result, what was written is refused as cut short.
func (c *Client) Bundle(ctx context.Context, w io.Writer, o BundleOptions) (_ *BundleResult, err error) {
	defer publish(&err)
	if err := c.mayPlan(); err != nil {
		return nil, err
	}
	selection := c.selection(ListOptions{Query: o.Query, Agents: o.Agents})
	done, err := c.keeper.Bundle(ctx, w, custody.BundleRequest{IDs: o.IDs, All: o.All, Selection: selection})
	if done == nil {
		return nil, err
	}
	return &BundleResult{
		Sessions: done.Sessions, Erased: done.Erased, Bytes: done.Bytes, Spared: convert(done.Spared, sparedOf), Meta: metaOf(done.Meta),
	}, err
}

// BundleFile is [Client.Bundle] into a file that only its owner can read. One that exists stays as it is unless the new one is whole.
func (c *Client) BundleFile(ctx context.Context, path string, o BundleOptions) (result *BundleResult, err error) {
	defer publish(&err)
	var failure error
	err = custody.WriteFile(c.setup.Env.Abs(path), func(w io.Writer) error {
		if result, failure = c.Bundle(ctx, w, o); result == nil {
			return failure
		}
		return nil
	})
	if err != nil && (result != nil || failure == nil) {
		return nil, err
	}
	return result, failure
}

func sparedOf(s custody.Spared) Spared { return Spared(s) }

// ImportOptions say where a bundle's sessions go. Without them, one that is here stays in its directory. A new one goes to the first that
// exists of: its place under this home folder, its old path, and the only project here that has its project's name. Else to the first.
type ImportOptions struct {
	// Map gives directories of the other machine, and all below them, their places on this one.
	Map map[string]string
	// Cwd is the directory for every session that Map leaves.
	Cwd    string
	DryRun bool
}

// ImportResult says what an import did, or would do.
type ImportResult struct {
	Sessions []Imported `json:"sessions"`
	// Erased counts the sessions of which only the usage was added.
	Erased int  `json:"erased"`
	Meta   Meta `json:"-"`
}

// Imported is what became of one session and its subagents.
type Imported struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Cwd   string `json:"cwd"`
	// Outcome is "placed" in its agent's store, "updated" there, "unchanged", only "kept" since no store here
	// can take it, or "diverged": it has gone on in both places, and the bundle's side is now a version.
	Outcome string `json:"outcome"`
	// Reason says more, if there is more to say.
	Reason string `json:"reason"`
}

// Import gives the sessions of a bundle to their agents. It changes nothing before it has read and checked all of r, and
// fails with [CodeBadBundle] otherwise. No message on this machine is lost, and importing twice changes nothing.
// If some sessions fail, the rest are still imported, and the result comes with the first error.
func (c *Client) Import(ctx context.Context, r io.Reader, o ImportOptions) (_ *ImportResult, err error) {
	defer publish(&err)
	if err := c.mayCarryOut("import sessions", o.DryRun); err != nil {
		return nil, err
	}
	done, err := c.keeper.Import(ctx, r, custody.ImportRequest(o))
	if done == nil {
		return nil, err
	}
	sessions := convert(done.Sessions, func(a custody.Arrival) Imported { return Imported(a) })
	return &ImportResult{Sessions: sessions, Erased: done.Erased, Meta: metaOf(done.Meta)}, err
}

func (c *Client) mayCarryOut(action string, dryRun bool) error {
	if dryRun {
		return c.mayPlan()
	}
	return c.source.MayChange(action)
}
