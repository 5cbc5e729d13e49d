package settings

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
)

const byteOrderMark = "\ufeff"

// Made is an edit with what adding it creates besides, which goes with it if nothing else has come to be there.
type Made struct {
	Edit
	// Containers counts objects and lists. Folders counts those above a File that did not exist.
	Containers int  `json:"containers,omitempty"`
	File       bool `json:"file,omitempty"`
	Folders    int  `json:"folders,omitempty"`
}

// file is one as it was read.
type file struct {
	// path is beyond any link, which must stay one.
	path       string
	mark, text []byte
	mode       fs.FileMode
	exists     bool
}

func read(path string) (*file, error) {
	f := &file{path: disk.RealPath(path), mode: 0o600}
	opened, err := disk.Open(f.path)
	if _, linkErr := os.Readlink(path); disk.Missing(err) && linkErr != nil {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data, err := io.ReadAll(opened) // as it is, since it will be written back
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	f.text = bytes.TrimPrefix(data, []byte(byteOrderMark))
	f.mark = data[:len(data)-len(f.text)]
	f.mode = info.Mode().Perm()
	f.exists = true
	return f, nil
}

var errReadOnly = errors.New("it is read-only")

func (f *file) isReadOnly() bool { return f.mode&0o200 == 0 }

func (f *file) write(text []byte) error {
	dir, name := filepath.Split(f.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return durable.Write(root, name, f.mode, durable.Bytes(slices.Concat(f.mark, text)), func(temp string) error {
		// A running agent writes its own settings.
		if now, err := read(f.path); err != nil || !bytes.Equal(now.text, f.text) {
			return cmp.Or(err, errors.New("it changed meanwhile; try again"))
		}
		return root.Rename(temp, name)
	})
}

// Look says what the file has in the edit's place. It fails for one that could not be changed.
func (e Edit) Look() (Presence, error) {
	f, err := read(e.Path)
	if err != nil {
		return Free, err
	}
	presence, err := e.format().look(f.text, e)
	if err != nil || presence != Free {
		return presence, err
	}
	if f.isReadOnly() {
		return Free, errReadOnly
	}
	_, _, err = e.format().add(f.text, e)
	return Free, err
}

// Add makes the edit if its place is free. It first calls announce, so that a kill leaves no edit that nobody knows of.
func (e Edit) Add(announce func(Made) error) error {
	f, err := read(e.Path)
	if err != nil {
		return err
	}
	if presence, err := e.format().look(f.text, e); err != nil || presence != Free {
		return err
	}
	made := Made{Edit: e, File: !f.exists}
	for dir := filepath.Dir(e.Path); !disk.Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		made.Folders++
	}
	var text []byte
	if text, made.Containers, err = e.format().add(f.text, e); err != nil {
		return err
	}
	if err := announce(made); err != nil {
		return err
	}
	return f.write(text)
}

// Remove takes the edit out, if the file still has it as it was made.
func (m Made) Remove() error {
	f, err := read(m.Path)
	if err != nil {
		return err
	}
	if presence, err := m.format().look(f.text, m.Edit); err != nil || presence != Same {
		return err
	}
	if f.isReadOnly() {
		return errReadOnly
	}
	text, err := m.format().remove(f.text, m.Edit, m.Containers)
	if err != nil {
		return err
	}
	if _, linkErr := os.Readlink(m.Path); !m.File || !m.format().isBlank(text) || linkErr == nil {
		return f.write(text)
	}
	if err := os.Remove(m.Path); err != nil {
		return err
	}
	dir := m.Path
	for range m.Folders {
		dir = filepath.Dir(dir)
		_ = os.Remove(dir) // it stays if it holds anything
	}
	return nil
}
