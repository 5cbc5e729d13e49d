package hub

import (
	"cmp"
	"slices"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/source"
)

// directoryFor returns the directory on this machine that stands for a hub session's.
func directoryFor(ours *source.View, top *catalog.Row, asked string) (string, error) {
	env := ours.Setup.Env
	if asked != "" {
		dir := env.Abs(asked)
		if !launch.IsDir(dir) {
			return "", noDirectory(dir, dir+" is not a directory", "Name the project's directory on this machine.")
		}
		return disk.RealPath(dir), nil
	}
	var candidates []string
	if here := ours.Catalog.Find(top.Identity()); here != nil {
		candidates = append(candidates, here.Cwd)
	}
	candidates = append(candidates, cmp.Or(top.Cwd, env.Cwd))
	candidates = append(candidates, custody.InNamesake(ours, top.Cwd, top.Project)...)
	if i := slices.IndexFunc(candidates, launch.IsDir); i >= 0 {
		return disk.RealPath(candidates[i]), nil
	}
	return "", noDirectory(top.Cwd, "this machine has no directory "+top.Cwd, "Say where the project is with --cwd DIR.")
}

func noDirectory(dir, message, suggestion string) error {
	e := fault.New(fault.DirectoryMissing, message, suggestion)
	e.Detail = map[string]any{"cwd": dir}
	return e
}
