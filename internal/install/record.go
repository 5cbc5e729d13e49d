package install

import (
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/settings"
)

const recordVersion = 1

// record is what skein has changed outside its own folders. It holds nothing of what was there before.
type record struct {
	durable.Format
	Edits []entry `json:"edits"`
	// Schedule is set while the daily keep is.
	Schedule *schedule `json:"schedule,omitempty"`
	// KeepsAll reports that it was the set-up that turned on the keeping of every session.
	KeepsAll bool `json:"keeps_all,omitempty"`

	path string
}

type entry struct {
	Agent string `json:"agent"`
	Part  string `json:"part"`
	settings.Made
}

func loadRecord(dir string) (*record, error) {
	r := &record{path: filepath.Join(dir, "setup.json")}
	if err := durable.LoadJSON(r.path, recordVersion, r); err != nil && !disk.Missing(err) {
		return nil, err
	}
	return r, nil
}

func (r *record) save() error {
	r.Version = recordVersion
	return durable.SaveJSON(r.path, r)
}

func (e entry) isAt(place settings.Edit) bool {
	return e.Path == place.Path && slices.Equal(e.Keys, place.Keys)
}

func (r *record) find(place settings.Edit) *entry {
	if at := slices.IndexFunc(r.Edits, func(e entry) bool { return e.isAt(place) }); at >= 0 {
		return new(r.Edits[at])
	}
	return nil
}

// note keeps the place of an entry that is made again, and what that had created, so that an undo goes as it would have.
func (r *record) note(made entry) error {
	at := slices.IndexFunc(r.Edits, func(e entry) bool { return e.isAt(made.Edit) })
	if at < 0 {
		r.Edits = append(r.Edits, made)
		return r.save()
	}
	old := r.Edits[at]
	made.Containers = max(made.Containers, old.Containers)
	made.Folders = max(made.Folders, old.Folders)
	made.File = made.File || old.File
	r.Edits[at] = made
	return r.save()
}

func (r *record) forget(place settings.Edit) error {
	r.Edits = slices.DeleteFunc(r.Edits, func(e entry) bool { return e.isAt(place) })
	return r.save()
}
