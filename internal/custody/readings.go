package custody

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// The bounds of a comparison, which holds both sides in memory. A longer text is known by its start and its hash.
const (
	mostCompared = 200_000
	gistLength   = 256
)

// gistSink holds what it takes to compare messages.
type gistSink struct {
	registry.Skimmer
	messages []session.Message
}

func (s *gistSink) Add(m session.Message) {
	s.Skimmer.Add(m)
	if len(s.messages) == mostCompared {
		return
	}
	gist := session.Message{Role: m.Role, Kind: m.Kind, Text: shortened(m.Text)}
	if m.Tool != nil {
		var input bytes.Buffer
		if json.Compact(&input, m.Tool.Input) != nil {
			input.Write(m.Tool.Input)
		}
		gist.Tool = &session.Tool{Input: json.RawMessage(shortened(input.String()))}
	}
	s.messages = append(s.messages, gist)
}

func shortened(text string) string {
	if len(text) <= gistLength {
		return strings.Clone(text)
	}
	sum := sha256.Sum256([]byte(text))
	return text[:gistLength] + string(sum[:])
}

func gistsOf(ctx context.Context, a *registry.Agent, ref agent.Ref) ([]session.Message, error) {
	var sink gistSink
	if _, err := a.Adapter.Read(ctx, ref, nil, &sink); err != nil {
		return nil, err
	}
	if sink.Len() > mostCompared {
		return nil, fmt.Errorf("it has over %d messages, and so cannot be compared", mostCompared)
	}
	return sink.messages, nil
}

// readings compares a bundle's copies with this machine's sessions. It has one adapter read
// both sides, since the other machine's skein may have made other messages of the same bytes.
type readings struct {
	keeper   *Keeper
	agent    *registry.Agent
	scratch  string
	sessions *catalog.Catalog
	finder   *vault.Finder
	// unpacked has the folders of the copies that were laid out.
	unpacked map[any]string
}

func newReadings(k *Keeper, a *registry.Agent, scratch string, sessions *catalog.Catalog, roster *vault.Roster) readings {
	return readings{k, a, scratch, sessions, k.vault.Finder(roster), map[any]string{}}
}

// layOut returns the folder in which unpack has laid out a copy.
func (r readings) layOut(key any, unpack func(dir string) error) (string, error) {
	if r.unpacked[key] == "" {
		r.unpacked[key] = filepath.Join(r.scratch, "read-"+strconv.Itoa(len(r.unpacked)))
		return r.unpacked[key], unpack(r.unpacked[key])
	}
	return r.unpacked[key], nil
}

func (r readings) theirs(ctx context.Context, c *native.Copy, member native.Member) ([]session.Message, error) {
	dir, err := r.layOut(c, func(dir string) error { return c.Unpack(ctx, dir) })
	if err != nil {
		return nil, err
	}
	return gistsOf(ctx, r.agent, c.RefUnder(dir, member))
}

func (r readings) ours(ctx context.Context, row *catalog.Row) ([]session.Message, error) {
	var ref agent.Ref
	if !row.Gone {
		err := r.keeper.lookAgain(ctx, func(v *source.View) error {
			_, target, err := v.Target(row)
			ref = target.Ref
			return err
		})
		if err != nil {
			return nil, err
		}
		return gistsOf(ctx, r.agent, ref)
	}
	return r.kept(ctx, keyOf(row))
}

func (r readings) kept(ctx context.Context, key vault.Key) ([]session.Message, error) {
	state, err := r.finder.Find(key)
	if err != nil {
		return nil, err
	}
	dir, err := r.layOut(state.Copy, func(dir string) error {
		return state.Copy.With(func(c *native.Copy) error { return c.Unpack(ctx, dir) })
	})
	if err != nil {
		return nil, err
	}
	return gistsOf(ctx, r.agent, state.Copy.RefUnder(dir, state.Member))
}

// lead says which sides have messages that the other lacks.
type lead struct{ ours, theirs bool }

// compare goes by the sessions as they are now. A subagent that only this machine has is no lead: it can be kept.
func (r readings) compare(ctx context.Context, c *native.Copy) (l lead, _ error) {
	for _, member := range c.Sessions {
		row := r.sessions.Find(member.Identity)
		if member.Continued || row != nil && row.Digest == member.Digest {
			continue
		}
		if row == nil {
			l.theirs = l.theirs || member.Messages > 0
			continue
		}
		theirs, err := r.theirs(ctx, c, member)
		if err != nil {
			return l, err
		}
		ours, err := r.ours(ctx, row)
		if err != nil {
			return l, err
		}
		l.theirs = l.theirs || native.LossOf(theirs, ours, native.Completes).Lacking > 0
		l.ours = l.ours || native.LossOf(ours, theirs, native.Completes).Lacking > 0
	}
	return l, nil
}

// lacking returns the copies with a message that neither a session here nor a version has. Their other members are marked as continued.
func (r readings) lacking(ctx context.Context, copies ...*native.Copy) (lacking []*native.Copy, _ error) {
	for _, c := range copies {
		marked := slices.Clone(c.Sessions)
		for i := range marked {
			if err := r.mark(ctx, c, &marked[i]); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(marked, func(m native.Member) bool { return !m.Continued }) {
			c.Sessions = marked
			lacking = append(lacking, c)
		}
	}
	return lacking, nil
}

func (r readings) mark(ctx context.Context, c *native.Copy, member *native.Member) error {
	row := r.sessions.Find(member.Identity)
	if member.Continued || row == nil {
		return nil
	}
	states := append([]*catalog.Row{row}, row.Versions...)
	if slices.ContainsFunc(states, func(s *catalog.Row) bool { return s.Digest == member.Digest }) {
		member.Continued = true
		return nil
	}
	theirs, err := r.theirs(ctx, c, *member)
	if err != nil {
		return err
	}
	for _, state := range states {
		ours, err := r.ours(ctx, state)
		if err != nil {
			return err
		}
		loss := native.LossOf(theirs, ours, native.Completes)
		member.Continued = loss.Lacking == 0
		if member.Continued {
			return nil
		}
		if state == row {
			member.Common = loss.Common
		}
	}
	return nil
}
