// Package index stores what was read from the agents: one [Entry] per session,
// its messages in compressed chunks, its billed calls, and the inverted index.
// It is a cache: everything in it can be read again.
//
// [Records] is the narrow interface that queries read through, and [Tx] writes.
// The hub implements Records too, over the frozen records of package wire.
package index

import (
	"cmp"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// Entry is what a list needs to know about a session. All of them are held in
// memory, and they are shared: clone one to change it.
type Entry struct {
	Key int64 // the row

	// Source and Stamp say what was read.
	Source
	Profile string
	Path    string
	Stamp   uint64
	Size    int64
	// Problem is why the last read failed; the rest is from the one before.
	Problem string

	NativeID, Title, Cwd, LastCwd, Project, Branch, Model, Machine string
	// Parent and ForkOf are native ids as the agent gives them; Origin is that of the session that has the inherited messages.
	Parent, ForkOf, Origin string
	// HandedFrom is the id of the session that was handed off to this one.
	HandedFrom string
	// Remote is the URL of the project's repository, and Homeless reports that the project is no folder of this machine.
	Remote   string
	Homeless bool
	// Created, Began and Updated are Unix milliseconds, as in [agent.Header].
	Created, Began, Updated int64

	// Messages counts all branches; Live and Turns count the live one.
	Messages, Live, Turns int
	// Inherited is how many leading messages an older session also has.
	Inherited int
	// Digest covers all messages. Revision grows whenever they change other than by appending.
	Digest   uint64
	Revision int64

	// Largest is the size of the largest prompt that was billed; 0 if unknown.
	Largest int64

	ContextTokens, ContextWindow int64
	Phase                        agent.Phase

	Hidden, Archived, Damaged bool
	// Gone marks a session that its agent no longer has, which was read from skein's own copy.
	Gone bool
	// Erased marks a session that is gone and of which only the token counts remain.
	Erased bool
	// Shares marks a session that shares calls or prompts with another.
	Shares bool
	// Unfinished marks a session whose text is not stored yet, or not all of it.
	Unfinished bool
	// Undated marks a session for which its agent has written no time yet. Its identity changes when one comes.
	Undated bool
	// Headless is that of [agent.Header], and HasLimits reports that the header has Limits.
	Headless, HasLimits bool

	// Tallies sum the session's own calls, and Totals are those of [agent.Header].
	Tallies, Totals wire.Tallies
}

// KindParted is the Kind, on a hub, of a session that went on differently on another machine.
const KindParted = "parted"

// Source names a session by where it was listed.
type Source struct {
	Agent, Root, Kind, RefID string
}

// Identity returns the session's lasting name.
func (e *Entry) Identity() wire.Identity {
	return wire.Identity{Agent: e.Agent, NativeID: e.NativeID, Created: e.Created}
}

// ByRecency puts the most recently active first. It finds no two sessions equal.
func ByRecency(a, b *Entry) int {
	if a.Updated != b.Updated {
		return cmp.Compare(b.Updated, a.Updated)
	}
	return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.NativeID, b.NativeID), cmp.Compare(a.Created, b.Created))
}

// IsFuller reports whether a is the better of two entries of one session, which is the one that is listed.
func IsFuller(a, b *Entry) bool {
	if a.Erased != b.Erased {
		return b.Erased
	}
	if a.Gone != b.Gone {
		return b.Gone
	}
	return cmp.Or(cmp.Compare(a.Updated, b.Updated), cmp.Compare(a.Messages, b.Messages), cmp.Compare(b.Machine, a.Machine),
		cmp.Compare(b.Profile, a.Profile), cmp.Compare(b.Path, a.Path)) > 0
}

// IsVersion reports whether it is an earlier version of the session that is its Parent, with messages which that has lost.
func (e *Entry) IsVersion() bool { return wire.IsVersionID(e.NativeID, e.Parent) }

// MakeVersion turns a session's entry into that of a version, which has its first common messages too.
func (e *Entry) MakeVersion(common int) {
	e.Parent = e.NativeID
	e.NativeID = wire.VersionID(e.NativeID, e.Digest)
	e.Inherited = min(common, e.Messages)
	e.ForkOf = ""
	e.Origin = ""
	e.HandedFrom = ""
	e.Phase = ""
	e.Shares = false
	e.Tallies = ""
}

// Session returns its identity or, for a version, that of its session.
func (e *Entry) Session() wire.Identity {
	id := e.Identity()
	if e.IsVersion() {
		id.NativeID = e.Parent
	}
	return id
}

// CopyStamp changes whenever the session needs copying again.
func (e *Entry) CopyStamp() uint64 { return wire.CopyStamp(e.Stamp, e.Digest) }

// ownTexts are mostly the entry's alone, and commonTexts mostly those of many.
func (e *Entry) ownTexts() [8]*string {
	return [...]*string{&e.RefID, &e.NativeID, &e.Path, &e.Title, &e.Problem, &e.ForkOf, &e.Origin, &e.HandedFrom}
}

func (e *Entry) commonTexts() [13]*string {
	return [...]*string{
		&e.Agent, &e.Root, &e.Kind, &e.Profile, &e.Cwd, &e.LastCwd, &e.Project, &e.Branch, &e.Model, &e.Machine, &e.Parent, &e.Remote,
		(*string)(&e.Phase),
	}
}

func (e *Entry) encode() []byte {
	w := make(pack.Writer, 0, 512)
	for _, text := range e.commonTexts() {
		w.Str(*text)
	}
	e.writeOwn(&w)
	return w.Sealed()
}

func (e *Entry) decode(record []byte) error {
	r := pack.Unseal(record)
	for _, text := range e.commonTexts() {
		*text = r.Str()
	}
	e.readOwn(&r)
	return r.Err()
}

// writeOwn writes all but the common texts.
func (e *Entry) writeOwn(w *pack.Writer) {
	for _, text := range e.ownTexts() {
		w.Str(*text)
	}
	w.Str(string(e.Tallies))
	w.Str(string(e.Totals))
	w.Fixed(e.Stamp)
	w.Fixed(e.Digest)
	for _, n := range []int64{e.Size, e.Created, e.Began, e.Updated, e.Revision, e.Largest, e.ContextTokens, e.ContextWindow} {
		w.Int(n)
	}
	for _, n := range []int{e.Messages, e.Live, e.Turns, e.Inherited} {
		w.Int(int64(n))
	}
	w.Flags(e.Hidden, e.Archived, e.Damaged, e.Gone, e.Erased, e.Shares, e.Unfinished, e.Homeless)
	w.Flags(e.Undated, e.Headless, e.HasLimits)
}

func (e *Entry) readOwn(r *pack.Reader) {
	for _, text := range e.ownTexts() {
		*text = r.Str()
	}
	e.Tallies = wire.Tallies(r.Str())
	e.Totals = wire.Tallies(r.Str())
	e.Stamp = r.Fixed()
	e.Digest = r.Fixed()
	e.Size = r.Int()
	e.Created = r.Int()
	e.Began = r.Int()
	e.Updated = r.Int()
	e.Revision = r.Int()
	e.Largest = r.Int()
	e.ContextTokens = r.Int()
	e.ContextWindow = r.Int()
	e.Messages = int(r.Int())
	e.Live = int(r.Int())
	e.Turns = int(r.Int())
	e.Inherited = int(r.Int())
	r.Flags(&e.Hidden, &e.Archived, &e.Damaged, &e.Gone, &e.Erased, &e.Shares, &e.Unfinished, &e.Homeless)
	r.Flags(&e.Undated, &e.Headless, &e.HasLimits)
}
