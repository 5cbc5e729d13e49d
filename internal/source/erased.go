package source

import (
	"context"

	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/wire"
)

// EnterErased counts, from the next refresh on, the calls of the sessions that each passes to enter.
func (l *Local) EnterErased(ctx context.Context, each func(enter func(ledger.Account, []wire.BillPage) error) error) error {
	_, err := l.write(ctx, forever, func(r *refresh.Refresher) (refresh.Result, error) {
		return refresh.Result{}, r.EnterErased(ctx, forever, each)
	})
	return err
}
