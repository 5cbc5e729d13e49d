package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// Bundle is a file that has been read to its end and found whole. Documents stay in it until they are asked for.
type Bundle struct {
	wire.BundleHeader
	sessions [][]*io.SectionReader // each one's data, and then its document
	accounts []*io.SectionReader
}

// Session is a session whose copies are confined: see [native.Manifest.Confined].
type Session struct {
	wire.BundledSession
	// Now is the session as it is, and Earlier has its versions and erased subagents.
	Now     *native.Copy
	Earlier []*native.Copy
}

// Len returns the number of sessions.
func (b *Bundle) Len() int { return len(b.sessions) }

// Session returns a session as it would lie under this home folder.
func (b *Bundle) Session(number int, home string) (*Session, error) {
	files := b.sessions[number]
	s := &Session{}
	if err := decode(files[len(files)-1], &s.BundledSession); err != nil {
		return nil, err
	}
	if _, err := checkSession(&s.BundledSession, len(files)-1); err != nil {
		return nil, err
	}
	var copies []*native.Copy
	for _, c := range s.Copies {
		m, err := (*native.Manifest)(&c.Manifest).Confined(home)
		if err != nil {
			return nil, err
		}
		m.DataSize = files[c.Data].Size()
		copies = append(copies, &native.Copy{Manifest: *m, Data: files[c.Data]})
	}
	s.Now = copies[0]
	s.Earlier = copies[1:]
	return s, nil
}

// EachUsage visits the sessions of which only the calls are left.
func (b *Bundle) EachUsage(visit func(*wire.BundledUsage, []wire.BillPage) error) error {
	for _, file := range b.accounts {
		var u wire.BundledUsage
		if err := decode(file, &u); err != nil {
			return err
		}
		pages := make([]wire.BillPage, len(u.Pages))
		for i, p := range u.Pages {
			pages[i] = wire.BillPage{Number: i, IDs: p.IDs, Data: p.Data}
			if len(p.IDs) > 16*wire.PageBills {
				return ErrTooLarge
			}
			if _, err := pages[i].Bills(); err != nil {
				return err
			}
		}
		if err := visit(&u, pages); err != nil {
			return err
		}
	}
	return nil
}

func decode(file *io.SectionReader, document any) error {
	text, err := io.ReadAll(io.NewSectionReader(file, 0, maxDocument+1))
	if err != nil {
		return err
	}
	if err := checkDocument(text); err != nil {
		return err
	}
	return json.Unmarshal(text, document)
}

// Open reads a bundle to its end and checks all of it. Unless it is a file, it is first saved in spool, which is empty.
func Open(ctx context.Context, in io.Reader, spool *os.File) (*Bundle, error) {
	r := &reading{Bundle: &Bundle{}, file: spool, read: counter{Writer: spool}, sums: sha256.New()}
	if file, ok := in.(*os.File); ok && isAtStart(file) {
		r.file = file
		r.read.Writer = io.Discard
	}
	r.tar = tar.NewReader(io.TeeReader(in, &r.read))
	if err := r.header(); err != nil {
		return nil, err
	}
	if err := r.files(ctx); err != nil {
		return nil, explain(err)
	}
	if Begins(in) { // a tar reader stops at the first end
		return nil, refusal("a second bundle follows the first", "Import each by itself.")
	}
	return r.Bundle, explain(r.checkDocuments(ctx))
}

// Begins reports whether in starts as a bundle does.
func Begins(in io.Reader) bool {
	name := make([]byte, len(wire.BundleHeaderName))
	_, err := io.ReadFull(in, name)
	return err == nil && string(name) == wire.BundleHeaderName
}

func isAtStart(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	at, err := file.Seek(0, io.SeekCurrent)
	return err == nil && at == 0
}

// reading is the one pass over a bundle.
type reading struct {
	*Bundle
	tar  *tar.Reader
	file io.ReaderAt
	read counter
	// sums hashes the text that the last file must have.
	sums hash.Hash
}

func refusal(message, suggestion string) error {
	return fault.New(fault.BadBundle, message+", so nothing was imported", suggestion)
}

// explain names what is wrong with a bundle, and leaves a failure of this machine as it is.
func explain(err error) error {
	_, ofDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || ofDisk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return refusal("the bundle is cut short", "Copy it again, or make it again and see that this ends well.")
	case errors.Is(err, ErrTooLarge):
		return refusal("the bundle is refused ("+err.Error()+")", "Make several smaller ones with --query.")
	}
	return refusal("the bundle is damaged ("+err.Error()+")", "Copy it again, or make it again.")
}

func (r *reading) header() error {
	h, err := r.tar.Next()
	_, ofDisk := errors.AsType[*fs.PathError](err)
	switch {
	case ofDisk || errors.Is(err, context.Canceled):
		return err
	case r.read.size == 0:
		return refusal("the bundle is empty", "If it comes from another command, see what that has said.")
	case err != nil || h.Name != wire.BundleHeaderName:
		return refusal("this does not start as a bundle does", "Make one with: skein bundle. If it was compressed, unpack that first.")
	}
	file, err := r.next(h)
	if err != nil {
		return explain(err)
	}
	err = decode(file, &r.BundleHeader)
	if r.Version > wire.BundleVersion {
		return refusal(fmt.Sprintf("the bundle was written by a newer skein (format %d)", r.Version), "Upgrade skein on this machine.")
	}
	if err == nil && r.Version < 1 {
		err = errors.New("it names no format version")
	}
	return explain(err)
}

// files takes only the names that a writer gives, in its order. None is ever used as a path.
func (r *reading) files(ctx context.Context) error {
	var data []*io.SectionReader
	for count := 0; ; count++ {
		h, err := r.tar.Next()
		if err := errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		if h.Name == wire.BundleSumsName && data == nil {
			return r.checkSums()
		}
		if count == maxFiles || len(r.sessions) > MaxSessions || len(r.accounts) > MaxSessions {
			return fmt.Errorf("%w: it has over %d sessions or %d files", ErrTooLarge, MaxSessions, maxFiles)
		}
		file, err := r.next(h)
		if err != nil {
			return err
		}
		switch h.Name {
		case fmt.Sprintf(wire.BundleDataName, len(r.sessions)+1, len(data)):
			data = append(data, file)
		case fmt.Sprintf(wire.BundleSessionName, len(r.sessions)+1):
			r.sessions = append(r.sessions, append(data, file))
			data = nil
		case fmt.Sprintf(wire.BundleUsageName, len(r.accounts)+1):
			r.accounts = append(r.accounts, file)
		default:
			return fmt.Errorf("it has a file %.80q out of place", h.Name)
		}
	}
}

// next reads past a file, and returns where it lies.
func (r *reading) next(h *tar.Header) (*io.SectionReader, error) {
	// The other records of a long header describe sparse files, which are not where they seem to be.
	_, isLarge := h.PAXRecords["size"]
	if h.Typeflag != tar.TypeReg || len(h.PAXRecords) > 1 || len(h.PAXRecords) == 1 && !isLarge {
		return nil, fmt.Errorf("%.80q is not a plain file", h.Name)
	}
	start := r.read.size
	hash := sha256.New()
	if _, err := io.Copy(hash, r.tar); err != nil {
		return nil, err
	}
	writeSum(r.sums, hash.Sum(nil), h.Name)
	return io.NewSectionReader(r.file, start, h.Size), nil
}

func (r *reading) checkSums() error {
	listed := sha256.New()
	if _, err := io.Copy(listed, io.LimitReader(r.tar, maxFiles<<8)); err != nil {
		return err
	}
	if !bytes.Equal(listed.Sum(nil), r.sums.Sum(nil)) {
		return errors.New("a checksum does not match")
	}
	switch _, err := r.tar.Next(); {
	case err == nil:
		return errors.New("it goes on after its checksums")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (r *reading) checkDocuments(ctx context.Context) error {
	seen := map[wire.HubKey]bool{}
	var unpacked int64
	for _, files := range r.sessions {
		var s wire.BundledSession
		if err := errors.Join(ctx.Err(), decode(files[len(files)-1], &s)); err != nil {
			return err
		}
		size, err := checkSession(&s, len(files)-1)
		if err != nil {
			return err
		}
		if seen[wire.HubKeyOf(s.Identity)] {
			return errors.New("it has a session twice")
		}
		seen[wire.HubKeyOf(s.Identity)] = true
		unpacked += size
		if unpacked > freeSize+maxRatio*r.read.size {
			return fmt.Errorf("%w: it unpacks to over %d times its size", ErrTooLarge, maxRatio)
		}
	}
	return r.EachUsage(func(*wire.BundledUsage, []wire.BillPage) error { return ctx.Err() })
}
