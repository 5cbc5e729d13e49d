package catalog

import (
	"iter"
	"slices"

	"github.com/skein-cli/skein/internal/wire"
)

// Namesakes yields an agent's sessions that have a native id, oldest first.
func (c *Catalog) Namesakes(agentName, nativeID string) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for r := c.byNativeID[nativeID]; r != nil; r = r.next {
			if r.Agent == agentName && !yield(r) {
				return
			}
		}
	}
}

// enter makes a row known by its name, unless one with its identity is, which it then returns.
func (c *Catalog) enter(added *Row) (known *Row) {
	var before *Row
	first := c.byNativeID[added.NativeID]
	for r := first; r != nil; r = r.next {
		if r.Identity() == added.Identity() {
			return r
		}
		if r.Created <= added.Created {
			before = r
		}
	}
	for r := first; r != nil; r = r.next {
		r.hasNamesake = r.hasNamesake || r.Agent == added.Agent
		added.hasNamesake = added.hasNamesake || r.Agent == added.Agent
	}
	if before == nil {
		added.next = first
		c.byNativeID[added.NativeID] = added
		return nil
	}
	added.next = before.next
	before.next = added
	return nil
}

// leave undoes enter.
func (c *Catalog) leave(gone *Row) {
	if c.byNativeID[gone.NativeID] == gone {
		c.byNativeID[gone.NativeID] = gone.next
	}
	for r := c.byNativeID[gone.NativeID]; r != nil; r = r.next {
		if r.next == gone {
			r.next = gone.next
		}
	}
}

func (c *Catalog) needsSuffix(r *Row) bool {
	namesakes := slices.Collect(c.Namesakes(r.Agent, r.NativeID))
	return len(namesakes) > 1 && r != plainOf(namesakes)
}

// plainOf returns the namesake that needs no suffix: the oldest that has messages.
func plainOf(namesakes []*Row) *Row {
	if at := slices.IndexFunc(namesakes, func(r *Row) bool { return !r.Erased && r.Messages > 0 }); at >= 0 {
		return namesakes[at]
	}
	return namesakes[max(0, slices.IndexFunc(namesakes, func(r *Row) bool { return !r.Erased }))]
}

// Relative returns the session of r's agent that r means by a native id, or nil.
func (c *Catalog) Relative(r *Row, nativeID string) (found *Row) {
	if nativeID == "" {
		return nil
	}
	for other := range c.Namesakes(r.Agent, nativeID) {
		better := found == nil || other.Profile == r.Profile && (found.Profile != r.Profile || other.Created <= r.Created)
		if other != r && !other.Erased && better {
			found = other
		}
	}
	return found
}

// Find returns the session with this identity, or nil.
func (c *Catalog) Find(id wire.Identity) *Row {
	for r := range c.Namesakes(id.Agent, id.NativeID) {
		if r.Created == id.Created && !r.Erased {
			return r
		}
	}
	return nil
}

// Successor returns the session that once had this identity, or nil.
// A session can learn its creation time late, or have it changed by a rewrite.
func (c *Catalog) Successor(id wire.Identity) *Row {
	if row := c.Find(id); row != nil {
		return row
	}
	namesakes := slices.DeleteFunc(slices.Collect(c.Namesakes(id.Agent, id.NativeID)), func(r *Row) bool { return r.Erased })
	if len(namesakes) != 1 {
		return nil
	}
	return namesakes[0]
}
