package pages

import (
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// nearlyUsed is the percentage from which a limit is shown as a warning.
const nearlyUsed = 80

// board is who needs someone, and what the agents have left to spend.
type board struct {
	Sessions []session.Session
	// Census counts the sessions by state.
	Census     string
	Allowances []allowance
	Meta       skein.Meta
}

// allowance is one agent's limits, and its spending in the five hours that are running.
type allowance struct {
	Agent  string
	Gauges []gauge
	Block  string
}

type gauge struct {
	Text string
	// Length is that of the bar, in percent.
	Length     float64
	NearlyUsed bool
}

func boardOf(r *request) (*board, error) {
	status, err := r.view.Status(r.Context(), skein.StatusOptions{})
	if err != nil {
		return nil, err
	}
	b := &board{Sessions: status.Sessions, Census: strings.Join(present.Census(status.Sessions), present.Dot), Meta: r.view.Meta(status.Meta)}
	for _, known := range present.Allowances(status.Limits, status.Blocks) {
		a := allowance{Agent: known.Agent}
		for _, limit := range known.Limits {
			a.Gauges = append(a.Gauges, gauge{present.LimitInFull(limit, r.now()), min(100, limit.UsedPercent), limit.UsedPercent >= nearlyUsed})
		}
		if known.Block != nil {
			a.Block = present.Block(*known.Block, r.now())
		}
		b.Allowances = append(b.Allowances, a)
	}
	return b, nil
}

func (p *pages) board(r *request) error {
	b, err := boardOf(r)
	if err != nil {
		return err
	}
	return p.render(r, "board", struct {
		frame
		*board
	}{p.frame(r, "board", "Live"), b})
}

// attachCommand returns the command that goes to a session's tmux pane, if it has one.
func attachCommand(s session.Session) string {
	if s.Pane == "" {
		return ""
	}
	return "skein attach " + present.ShellWord(s.ID)
}
