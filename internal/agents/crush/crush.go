// Package crush reads the sessions of Crush, which keeps one database in each project.
package crush

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/livedb"
)

const (
	dataVariable = "CRUSH_GLOBAL_DATA"
	databaseName = "crush.db"
	projectsName = "projects.json"
	dataFolder   = ".crush"
)

type adapter struct{ env agent.Env }

// New returns the adapter.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "crush", Title: "Crush", Mark: "Cr", Version: 2, Programs: []string{"crush"}, AutoApprove: "--yolo",
		Variables: []string{dataVariable, "XDG_DATA_HOME"}, Markers: []string{"CRUSH"}, Recorded: "0.46.1",
		Notes: "It records cost but no token totals. Resuming needs 0.51 or later. " +
			"Headless runs approve every tool call, so sending needs --yolo.",
	}
}

// Roots returns the list of projects, and the project around the working directory, which the list may lack.
func (a adapter) Roots() []agent.Root {
	global := agent.Root{Path: filepath.Join(a.env.DataHome(), "crush")}
	if path := a.env.Path(dataVariable); path != "" {
		global = agent.Root{Path: path, Override: dataVariable}
	} else if a.env.OS == "windows" && a.env.Vars["XDG_DATA_HOME"] == "" {
		global.Path = filepath.Join(a.env.AppData(), "crush")
	}
	for dir := a.env.Cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if data := filepath.Join(dir, dataFolder); disk.Exists(filepath.Join(data, databaseName)) {
			return []agent.Root{global, {Path: data, Kind: dataFolder}}
		}
	}
	return []agent.Root{global}
}

// ProjectStore returns where a project's database is by default.
func (adapter) ProjectStore(dir string) string { return filepath.Join(dir, dataFolder, databaseName) }

type project struct{ cwd, database string }

// projects returns each database once. A root is a folder with the list of projects, or with a database.
func projects(scan *kit.Scan, root agent.Root) (found []project) {
	add := func(cwd, data string) {
		if filepath.Base(data) == dataFolder {
			cwd = filepath.Dir(data) // the entry may be for a subfolder
		}
		path := filepath.Join(data, databaseName)
		if filepath.IsAbs(data) && !slices.ContainsFunc(found, func(p project) bool { return p.database == path }) {
			found = append(found, project{cwd, path})
		}
	}
	list, err := kit.Document(filepath.Join(root.Path, projectsName))
	scan.Fail(err)
	for entry := range list.Items("projects") {
		cwd := entry.Str("path")
		data := entry.Str("data_dir")
		if !filepath.IsAbs(data) {
			data = filepath.Join(cwd, cmp.Or(data, dataFolder))
		}
		add(cwd, data)
	}
	add("", root.Path)
	return found
}

func (adapter) Witness(root agent.Root) []string {
	files := []string{filepath.Join(root.Path, projectsName)}
	for _, p := range projects(new(kit.Scan), root) {
		files = append(files, livedb.Files(p.database)...)
	}
	return files
}

func (adapter) List(ctx context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	for _, p := range projects(&scan, root) {
		scan.Fail(livedb.Read(ctx, p.database, func(db *livedb.DB) error { return listDatabase(&scan, db, p) }))
	}
	return scan.Result()
}

func (adapter) Read(ctx context.Context, ref agent.Ref, _ []byte, sink agent.Sink) ([]byte, error) {
	return nil, livedb.Read(ctx, ref.Path, func(db *livedb.DB) error { return readDatabase(db, ref, sink) })
}
