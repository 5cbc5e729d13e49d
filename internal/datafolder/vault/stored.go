package vault

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// The files of one copy. The manifests of earlier copies of the same data are named by their time.
const (
	manifestFile = "manifest.json"
	dataFile     = "data.zst"
)

// Stored is a copy in a folder.
type Stored struct {
	*native.Manifest
	Dir string
	// name is that of its manifest.
	name string
}

func load(dir, name string) (*Stored, error) {
	s := &Stored{&native.Manifest{}, dir, name}
	if err := durable.LoadJSON(s.Path(), wire.ForeignManifestVersion, s.Manifest); err != nil {
		return nil, err
	}
	if err := s.Valid(); err != nil {
		return nil, fmt.Errorf("%s is damaged, and is left as it is: %w", s.Path(), err)
	}
	return s, nil
}

// Path returns where its manifest lies.
func (s *Stored) Path() string { return filepath.Join(s.Dir, s.name) }

func (s *Stored) save() error { return durable.SaveJSON(s.Path(), s.Manifest) }

// Select returns the part of the copy that holds some of its sessions, or nil.
func (s *Stored) Select(chosen func(native.Member) bool) *Stored {
	part := s.Manifest.Select(chosen)
	if part == nil {
		return nil
	}
	return &Stored{part, s.Dir, s.name}
}

// With opens the copy's data for use.
func (s *Stored) With(use func(*native.Copy) error) error {
	data, err := os.Open(filepath.Join(s.Dir, dataFile))
	if err != nil {
		return err
	}
	defer data.Close()
	return use(&native.Copy{Manifest: *s.Manifest, Data: data})
}

// IsWhole reports whether the data is as long as the manifest says.
func (s *Stored) IsWhole() bool {
	info, err := os.Stat(filepath.Join(s.Dir, dataFile))
	return err == nil && info.Size() >= s.DataSize
}

// appendData has write add to the data in dir from an offset, which drops whatever a killed writer left there.
func appendData(dir string, offset int64, write func(w io.Writer, data io.ReaderAt) error) error {
	if err := durable.Step("write " + dataFile); err != nil {
		return err
	}
	data, err := os.OpenFile(filepath.Join(dir, dataFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer data.Close()
	if err := data.Truncate(offset); err != nil {
		return err
	}
	if err := write(io.NewOffsetWriter(data, offset), data); err != nil {
		return err
	}
	return errors.Join(data.Sync(), data.Close())
}
