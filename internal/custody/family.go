package custody

import (
	"context"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// Family is a session and its subagents as their agent has them: what one native copy holds.
type Family struct {
	Agent *registry.Agent
	// Sources have parents first. Their holdings are empty until [Family.Ask].
	Sources []native.Source
	// top is the session that they are under, even if its agent has erased it.
	top wire.Identity
	// twins are, by the number of a source, the other files that have its id.
	twins map[int][]agent.Target
}

// InStore returns a session and its subagents, less those that only a kept copy has.
func InStore(top *catalog.Row) []*catalog.Row {
	return slices.DeleteFunc(top.Family(), func(row *catalog.Row) bool { return row.Gone })
}

// FamilyOf describes the part of a session that is in its agent's store.
func FamilyOf(v *source.View, top *catalog.Row) (f Family, err error) {
	f.top = top.Identity()
	f.twins = map[int][]agent.Target{}
	if f.Agent, err = v.Setup.Agent(top.Agent); err != nil {
		return f, err
	}
	for _, row := range InStore(top) {
		_, target, err := v.Target(row)
		if err != nil {
			return f, err
		}
		member := native.Member{
			Identity: row.Identity(), Ref: target.Ref, Header: target.Header,
			Updated: row.Updated, Messages: row.Messages, Digest: row.Digest, Stamp: row.CopyStamp(), Damaged: row.Damaged,
		}
		if origin := v.Catalog.Relative(row, row.ForkOf); origin != nil && target.Header.NeedsOrigin {
			member.Origin = new(origin.Identity())
		}
		for _, twin := range row.Twins() {
			detail, err := v.Records.Detail(twin.Key)
			if err != nil {
				return f, err
			}
			other := agent.Target{ID: twin.NativeID, Ref: detail.Ref, Header: detail.Header}
			f.twins[len(f.Sources)] = append(f.twins[len(f.Sources)], other)
		}
		f.Sources = append(f.Sources, native.Source{Member: member})
	}
	return f, nil
}

// Ask has the adapter say what each session holds.
func (f Family) Ask(ctx context.Context) (err error) {
	owner, ok := f.Agent.Adapter.(agent.Owner)
	if !ok {
		return &agent.Unsupported{Reason: "skein cannot tell which files belong to a session of " + f.Agent.Title}
	}
	for i := range f.Sources {
		s := &f.Sources[i]
		if s.Holdings, err = owner.Holdings(ctx, s.Target()); err != nil {
			return err
		}
		s.ReadOnly = s.Holdings.ReadOnly
		for _, twin := range f.twins[i] {
			held, err := owner.Holdings(ctx, twin)
			if err != nil {
				return err
			}
			if held.Base == s.Holdings.Base {
				s.Holdings.Paths = slices.Concat(s.Holdings.Paths, held.Paths)
			}
		}
	}
	return nil
}

// AskPortable is [Family.Ask] for a copy that passes between machines.
func (f Family) AskPortable(ctx context.Context) error {
	if err := f.Ask(ctx); err != nil {
		return err
	}
	for i := range f.Sources {
		held := &f.Sources[i].Holdings
		held.Paths = slices.DeleteFunc(slices.Clone(held.Paths), func(path string) bool { return slices.Contains(held.Private, path) })
		held.Rows = slices.DeleteFunc(slices.Clone(held.Rows), func(rows agent.Rows) bool { return rows.Private })
	}
	return nil
}

// messages is the [vault.Reader] of the family's agent.
func (f Family) messages(ctx context.Context, ref agent.Ref) ([]session.Message, error) {
	var sink messageSink
	err := registry.Guard(func() error {
		_, err := f.Agent.Adapter.Read(ctx, ref, nil, &sink)
		return err
	})
	return sink.messages, err
}

type messageSink struct {
	registry.Skimmer
	messages []session.Message
}

func (s *messageSink) Add(m session.Message) {
	s.Skimmer.Add(m)
	s.messages = append(s.messages, m)
}

func identitiesOf(rows []*catalog.Row) []wire.Identity {
	ids := make([]wire.Identity, len(rows))
	for i, row := range rows {
		ids[i] = row.Identity()
	}
	return ids
}

// dependents returns the forks that cannot be opened without a session.
func dependents(v *source.View, origin *catalog.Row) []*catalog.Row {
	return slices.DeleteFunc(slices.Clone(origin.Forks), func(fork *catalog.Row) bool {
		detail, err := v.Records.Detail(fork.Key)
		return err == nil && !detail.Header.NeedsOrigin
	})
}

// keyOf returns a row's key in the roster. One that is read from a copy may be a version, or not know its own identity.
func keyOf(row *catalog.Row) vault.Key {
	if key, ok := vault.ParseKey(row.RefID); ok && row.Gone {
		return key
	}
	return vault.KeyOf(row.Identity())
}
