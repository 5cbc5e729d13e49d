package vault

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// Reader has a session's adapter read its messages.
type Reader func(context.Context, agent.Ref) ([]session.Message, error)

// judge returns the old copy as it would be set aside, with each session marked by what the next copy has of it,
// and marks in that one the sessions that are only a remnant. It goes by what the two copies read as.
func (w *Writer) judge(ctx context.Context, reader Reader, old, next *Stored, doubtful []wire.Identity) (*Stored, error) {
	earlier := &Stored{new(*old.Manifest), old.Dir, newName() + ".json"}
	earlier.Version = wire.SharingManifestVersion
	earlier.Sessions = slices.Clone(old.Sessions)
	inDoubt := map[wire.Identity]bool{}
	for _, id := range doubtful {
		inDoubt[id] = true
	}
	numbers := map[wire.Identity]int{}
	for i, member := range next.Sessions {
		numbers[member.Identity] = i
	}
	before := w.layOut(old, reader)
	defer before.close()
	after := w.layOut(next, reader)
	defer after.close()
	for i := range earlier.Sessions {
		was := &earlier.Sessions[i]
		number, listed := numbers[was.Identity]
		if !listed {
			continue
		}
		now := &next.Sessions[number]
		if !inDoubt[was.Identity] && !was.Lesser {
			was.Continued = true
			continue
		}
		had, oldErr := before.read(ctx, *was)
		has, newErr := after.read(ctx, *now)
		if err := passingOf(ctx, oldErr, newErr); err != nil {
			return nil, err
		}
		loss := native.LossOf(had, has, native.Completes)
		adds := native.LossOf(has, had, native.Completes).Lacking > 0
		// If the old copy cannot be read, only bytes that are there still can show that nothing is lost.
		was.Continued = oldErr == nil && loss.Lacking == 0 || !inDoubt[was.Identity]
		was.Common = loss.Common
		now.Lesser = !adds && (was.Lesser || oldErr == nil && !was.Continued)
	}
	return earlier, nil
}

// passingOf returns a failure that says nothing about a copy.
func passingOf(ctx context.Context, errs ...error) error {
	if err := errors.Join(errs...); errors.Is(err, syscall.ENOSPC) || sqlite.IsFull(err) {
		return err
	}
	return ctx.Err()
}

// reconcile compares the last version, or if thorough each, with the latest copy. One whose messages are all there again is
// no longer listed. One that the first release set aside is made to stand in, if the latest has nothing more.
func (w *Writer) reconcile(ctx context.Context, h *History, r KeepRequest) error {
	latest := h.latest()
	if latest == nil {
		return nil
	}
	after := w.layOut(latest, r.Reader)
	defer after.close()
	bySession := h.bySession()
	for _, version := range h.Versions() {
		states := bySession[version.Identity]
		now := states[len(states)-1]
		if now.Copy != latest || now.Lesser || version.Copy == latest {
			continue
		}
		isLast := states[len(states)-2].Copy == version.Copy
		if !isLast && !r.Thorough {
			continue
		}
		before := w.layOut(version.Copy, r.Reader)
		had, oldErr := before.read(ctx, version.Member)
		before.close()
		has, newErr := after.read(ctx, now.Member)
		var marked *Stored
		switch {
		case oldErr != nil || newErr != nil:
			continue
		case native.LossOf(had, has, native.Completes).Lacking == 0:
			marked = version.Copy
			marked.Sessions[version.number].Continued = true
		case isLast && native.LossOf(has, had, native.Completes).Lacking == 0:
			marked = latest
			marked.Sessions[now.number].Lesser = true
		default:
			continue
		}
		if err := errors.Join(w.dropRoster(), marked.save()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// layout is a copy that is unpacked when it is first read.
type layout struct {
	writer *Writer
	stored *Stored
	reader Reader
	dir    string
	err    error
}

func (w *Writer) layOut(s *Stored, reader Reader) *layout {
	return &layout{writer: w, stored: s, reader: reader}
}

func (l *layout) read(ctx context.Context, member native.Member) ([]session.Message, error) {
	if l.dir == "" && l.err == nil {
		l.err = l.unpack(ctx)
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.reader(ctx, l.stored.RefUnder(l.dir, member))
}

func (l *layout) unpack(ctx context.Context) (err error) {
	if l.dir, err = l.writer.workDir(); err != nil {
		return err
	}
	return l.stored.With(func(c *native.Copy) error { return c.Unpack(ctx, l.dir) })
}

func (l *layout) close() {
	if l.dir != "" {
		os.RemoveAll(l.dir)
	}
}
