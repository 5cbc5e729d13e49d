package refresh

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// keptPlan is the difference between the kept copies and the index. Versions are always read, and
// a session's own copy only while no store has it. Its jobs have no ref or reader yet.
type keptPlan struct {
	plan
	roster *vault.Roster
}

func (p *keptPlan) isSettled() bool { return len(p.jobs)+len(p.gone) == 0 }

func (r *Refresher) compareKept(snapshot *index.Snapshot, o Options) *keptPlan {
	p := &keptPlan{plan: plan{snapshot: snapshot, moved: map[*index.Entry]bool{}}}
	if r.Vault == nil {
		return p
	}
	p.roster = r.Vault.Roster()
	inStore := stillInStore(p.roster, snapshot.Entries)
	read := map[string]*index.Entry{}
	for _, e := range snapshot.Entries {
		if e.Kind == kindKept && !e.Erased {
			read[e.RefID] = e
		}
	}
	for key, place := range p.roster.Places {
		if inStore[key] || place.Family == 0 {
			continue
		}
		source := index.Source{Agent: place.Agent, Kind: kindKept, RefID: key.String()}
		old := read[source.RefID]
		a := r.Agents.Find(place.Agent)
		delete(read, source.RefID)
		if a == nil || o.Only != nil && !o.Only(source) {
			continue
		}
		if stamp := wire.Mix(place.Stamp, uint64(a.Version)); old == nil || old.Stamp != stamp {
			p.jobs = append(p.jobs, &job{agent: a, source: source, stamp: stamp, old: old})
		}
	}
	for _, e := range read {
		if o.Only == nil {
			p.gone = append(p.gone, e)
			p.moved[e] = inStore[vault.KeyOf(e.Identity())]
		}
	}
	return p
}

// stillInStore returns the sessions that need no copy to stand in for them. A stale twin is only a version of another session.
func stillInStore(roster *vault.Roster, entries []*index.Entry) map[vault.Key]bool {
	if len(roster.Places) == 0 {
		return nil
	}
	inStore := make(map[vault.Key]bool, len(roster.Places))
	stale := index.StaleTwins(entries)
	for _, e := range entries {
		if e.Kind != kindKept && !e.Erased && stale[e] == nil {
			inStore[vault.KeyOf(e.Identity())] = true
		}
	}
	return inStore
}

// readKept lists the sessions that their agents erased, and unlists the copies of those that are back.
func (r *Refresher) readKept(ctx context.Context, o Options, result *Result) error {
	snapshot, err := r.Index.Snapshot(ctx)
	if err != nil {
		return err
	}
	p := r.compareKept(snapshot, o)
	if p.isSettled() {
		return nil
	}
	defer r.clearUnpacked() //nolint:errcheck // the next one tries again
	finder := r.Vault.Finder(p.roster)
	unpacked := map[*vault.Stored]*scratch{}
	for _, j := range p.jobs {
		key, _ := vault.ParseKey(j.source.RefID) // compareKept wrote it
		reader := &keptReader{Adapter: j.agent.Adapter}
		j.ref = agent.Ref{ID: j.source.RefID, Path: r.Vault.Dir}
		if reader.state, reader.err = finder.Find(key); reader.err == nil {
			stored := reader.state.Copy
			j.ref = stored.RefUnder(stored.BaseIn(r.Env.Home), reader.state.Member)
			if unpacked[stored] == nil {
				unpacked[stored] = &scratch{parent: r.unpackedDir(), copies: append(finder.Origins(reader.state.Member), stored)}
			}
			reader.scratch = unpacked[stored]
			reader.scratch.readers++
		}
		if reader.state.IsVersion {
			j.version = &reader.state.Member
		}
		fromCopy := *j.agent
		fromCopy.Adapter = reader
		j.agent = &fromCopy
	}
	// A session and its subagents are read one after the other, so that few copies lie unpacked at once.
	slices.SortFunc(p.jobs, func(a, b *job) int { return cmp.Compare(a.ref.Path, b.ref.Path) })
	defer p.close()
	return r.readAndRemove(ctx, &p.plan, o, result)
}

// unpackedDir is where copies are unpacked; "" for the system's place, if the index has no folder.
func (r *Refresher) unpackedDir() string {
	if r.Index.Path == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(r.Index.Path), "unpacked")
}

func (r *Refresher) clearUnpacked() error { return os.RemoveAll(r.unpackedDir()) }

// scratch is a copy laid out as in its agent's store, for as long as any of its sessions is to be read.
type scratch struct {
	parent string
	copies []*vault.Stored

	mutex   sync.Mutex
	dir     string
	readers int
}

func (s *scratch) open(ctx context.Context) (_ string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.dir != "" {
		return s.dir, nil
	}
	if s.parent != "" {
		if err := os.MkdirAll(s.parent, 0o700); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(s.parent, "skein-")
	if err != nil {
		return "", err
	}
	for _, stored := range s.copies {
		if err := stored.With(func(c *native.Copy) error { return c.Unpack(ctx, dir) }); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	s.dir = dir
	return dir, nil
}

func (s *scratch) release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.readers--
	if s.readers <= 0 {
		os.RemoveAll(s.dir)
		s.dir = ""
	}
}

// keptReader has an adapter read a kept copy.
type keptReader struct {
	agent.Adapter
	state   vault.State
	scratch *scratch
	err     error
}

func (k *keptReader) Read(ctx context.Context, _ agent.Ref, cursor []byte, sink agent.Sink) ([]byte, error) {
	if cursor != nil {
		return nil, agent.ErrReread
	}
	if k.err != nil {
		return nil, errors.New(k.err.Error()) // unwrapped, or a missing file would pass for a session that moved
	}
	defer k.scratch.release()
	dir, err := k.scratch.open(ctx)
	repacked := err != nil && !disk.Exists(k.state.Copy.Path())
	if repacked || errors.Is(err, syscall.ENOSPC) || sqlite.IsFull(err) {
		return nil, passing{err}
	}
	if err != nil {
		warnUnreadable(sink, err)
	} else if _, err := k.Adapter.Read(ctx, k.state.Copy.RefUnder(dir, k.state.Member), nil, sink); err != nil {
		warnUnreadable(sink, err)
	}
	// Part of a header comes from files that sessions share, or from where and when its own were written.
	head := sink.Header()
	was := k.state.Header
	was.Abandoned = head.Abandoned
	was.Created = index.Time(k.state.Created)
	was.Updated = index.Time(k.state.Updated)
	*head = was
	return nil, nil
}

// warnUnreadable leaves the session listed, so that it can be deleted.
func warnUnreadable(sink agent.Sink, err error) {
	sink.Warn("cannot read the kept copy: " + err.Error())
}

// passing is a failure that counts as one of the disk, which the next refresh tries again.
type passing struct{ error }

func (passing) Is(target error) bool { return target == syscall.EIO }
