package skein

import (
	"github.com/skein-cli/skein/internal/catalog"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/session"
)

func (v *view) Cost(*catalog.Row) float64 { return 0 }

func (v *view) describeSpending(s *session.Session, row *catalog.Row) {
	var own index.Amount
	for tally := range row.Tallies.All() {
		own.AddTimes(tally.Amount, 1)
	}
	if own.Total() > 0 {
		s.Usage = &own.Usage
	}
}
