package act

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
)

// Created lists the files and folders that [Create] made, in order.
type Created []string

// Create writes new owner-only files. Each appears whole, none replaces another, and if one fails all are taken back.
func Create(files []agent.File) (Created, error) {
	var made Created
	for _, file := range files {
		err := made.folder(filepath.Dir(file.Path))
		if err == nil {
			err = place(file)
		}
		if err != nil {
			made.Undo()
			return nil, err
		}
		made = append(made, file.Path)
	}
	return made, nil
}

// Undo removes what was created. A folder that others have used since stays.
func (c Created) Undo() {
	for _, path := range slices.Backward(c) {
		os.Remove(path)
	}
}

func (c *Created) folder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := c.folder(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o700)
	if err == nil {
		*c = append(*c, dir)
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func place(file agent.File) error {
	if _, err := os.Lstat(file.Path); err == nil {
		return &fs.PathError{Op: "create", Path: file.Path, Err: fs.ErrExist}
	}
	return Replace(file)
}

// Replace writes an owner-only file so that a reader sees all of it or what was there before.
func Replace(file agent.File) error {
	temp, err := os.CreateTemp(filepath.Dir(file.Path), ".skein-*.tmp")
	if err != nil {
		return err
	}
	_, err = temp.Write(file.Data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), file.Path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}
