// Package skein finds, reads, continues and looks after the sessions of every AI
// coding agent on a machine.
//
// Open a [Client] and ask it. Each call sees the agents' stores as they are at
// that moment: it first brings a private index up to date, which costs a few
// milliseconds when little has changed. Reading never changes a store.
//
// Wherever a method takes an id, it accepts "<agent>:<native id>", a bare native
// id, or an unambiguous prefix of either. Failures that a caller can act on are
// of type [*Error]. Problems that cost only part of an answer are in its [Meta].
package skein

import (
	"os"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/hub"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/source/price"
	"github.com/skein-cli/skein/internal/turn"
)

// Options configure a [Client]. The zero value serves the current user.
type Options struct {
	// Environ replaces the process's environment, as "KEY=value" strings. It
	// decides the home folder, every store's place, and what started agents inherit.
	Environ []string
	// Dir replaces the current directory.
	Dir string
	// Adapters are agents of the program's own, added to the built-in ones.
	Adapters []agent.Adapter
	// ReadOnly refuses everything that would change a store or skein's data folder, or start an agent.
	ReadOnly bool
	// Hub answers from the configured hub instead of this machine's stores. Such a client
	// is read-only, but for the methods whose names start with Hub, which work on any client.
	Hub bool
	// Progress is told how a refresh advances. It must not call the client.
	Progress func(Progress)
}

// Client answers questions about sessions. It is safe for concurrent use, also by several processes.
type Client struct {
	*rooms
	turns     *turn.Runner
	freshness source.Freshness
	// zone is nil for the machine's.
	zone *time.Location
}

// rooms do the work of a client and of those derived from it.
type rooms struct {
	setup *setup.Setup
	// source is what the client answers from: local, or the hub's.
	source source.Source
	local  *source.Local
	keeper *custody.Keeper
	hub    *hub.Hub
	prices *price.Table
}

// Open reads the configuration and returns a client. It touches no store yet.
func Open(o Options) (_ *Client, err error) {
	defer publish(&err)
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	progress := func(stage string, done, total int64) {
		if o.Progress != nil {
			o.Progress(Progress{stage, done, total})
		}
	}
	s, err := setup.Load(setup.Options{Environ: o.Environ, Dir: o.Dir, Adapters: o.Adapters, ReadOnly: o.ReadOnly, Progress: progress})
	if err != nil {
		return nil, err
	}
	prices, err := price.New(s.Config, s.Dirs.Data)
	if err != nil {
		return nil, fault.BadConfig(err)
	}
	r := &rooms{setup: s, prices: prices, local: source.NewLocal(s, prices)}
	r.keeper = custody.New(s, r.local)
	r.hub = hub.New(s, prices, r.local, r.keeper)
	r.source = r.local
	if o.Hub {
		r.source = r.hub.Source()
	}
	return &Client{rooms: r, turns: turn.New(s, r.source, r.keeper), freshness: source.Fresh}, nil
}

// WithoutRefresh returns a client that answers from the index as it is, for a program
// that keeps the index fresh by itself. It shares everything with c, and needs no Close.
func (c *Client) WithoutRefresh() *Client {
	derived := *c
	derived.freshness = source.AsIs
	return &derived
}

// In returns a client whose days, in date: filters and in reports, are those of a time
// zone other than the machine's. It shares everything with c, and needs no Close.
func (c *Client) In(zone *time.Location) *Client {
	derived := *c
	derived.zone = zone
	return &derived
}

// WithAgentArgs returns a client that gives an agent these arguments too, when it resumes, sends or hands off.
// It shares everything with c, and needs no Close.
func (c *Client) WithAgentArgs(args ...string) *Client {
	derived := *c
	derived.turns = c.turns.WithAgentArgs(args)
	return &derived
}

// OnHub reports whether the client answers from the hub; see [Options.Hub].
func (c *Client) OnHub() bool { return c.source != source.Source(c.local) }

// ReadOnly reports whether the options or the configuration forbid changes.
func (c *Client) ReadOnly() bool { return c.source.MayChange("change anything") != nil }

// Close releases the index.
func (c *Client) Close() (err error) {
	defer publish(&err)
	c.hub.Close()
	return c.local.Close()
}

// convert returns a room's values as public ones. It is never nil, so that JSON shows an empty list.
func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = one(value)
	}
	return converted
}
