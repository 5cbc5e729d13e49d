package custody

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/launch/act"
)

// carryFolders takes along what agents have of the directories themselves, such as their memory of a project.
func (m *moving) carryFolders() error {
	pairs := map[string]string{}
	for _, from := range m.from {
		pairs[from] = m.to
		for row, to := range m.targets {
			pairs[row.Cwd] = to
			if dir, below := project.Rebase(row.Project, from, m.to); below && row.Cwd != to {
				pairs[row.Project] = dir
			}
		}
	}
	if m.undo && len(m.targets) == 0 {
		return nil
	}
	for _, a := range m.setup.Agents {
		owner, ok := a.Adapter.(agent.ProjectOwner)
		if !ok {
			continue
		}
		for _, root := range a.Roots() {
			for _, from := range slices.Sorted(maps.Keys(pairs)) {
				targets := owner.ProjectFolders(root, pairs[from])
				for i, folder := range owner.ProjectFolders(root, from) {
					if err := m.carry(folder, targets[i], m.staying[from]); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// carry renames a folder. If it is still in use, or its new place is taken, it stays, and the files that are missing there are copied.
func (m *moving) carry(from, to string, inUse bool) error {
	isTaken := disk.Exists(to)
	// What was joined to the new place's own cannot be told from that, and the old folder never left.
	if from == to || !disk.Exists(from) || isTaken && m.undo || slices.Contains(m.result.Folders, to) {
		return nil
	}
	if !isTaken && !inUse {
		m.result.Folders = append(m.result.Folders, to)
		if m.dryRun {
			return nil
		}
		return durable.Move(from, to)
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := disk.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		path := filepath.Join(to, name)
		if disk.Exists(path) {
			if there, _ := disk.ReadFile(path); !bytes.Equal(there, data) {
				m.result.Meta.Add(fault.Warning{Path: filepath.Join(from, name), Message: "differs from " + path + ", and both were left as they are"})
			}
			return nil
		}
		if !slices.Contains(m.result.Folders, to) {
			m.result.Folders = append(m.result.Folders, to)
		}
		if m.dryRun {
			return nil
		}
		_, err = act.Create([]agent.File{{Path: path, Data: data}})
		return err
	})
}
