package report

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
)

// maxProblems bounds the problems that are named for one agent.
const maxProblems = 10

// Checkup is the state of one agent's stores.
type Checkup struct {
	Agent *registry.Agent
	Paths []StorePath
	// Main is the first of Paths that holds sessions or, failing that, exists.
	Main                             StorePath
	Sessions, Subagents, Empty, Gone int
	AtRisk                           *custody.Expiry
	UnknownRecords                   map[string]int
	DamagedRecords                   int
	Problems                         []fault.Warning
	Program, ProgramPath             *string
	Advice                           []string
}

// StorePath converts to the public type of that name.
type StorePath struct {
	Path     string
	Exists   bool
	Override *string
	Sessions int
}

// Examine looks over one agent's stores.
func Examine(ctx context.Context, v *source.View, a *registry.Agent) (*Checkup, error) {
	c := &Checkup{Agent: a, UnknownRecords: map[string]int{}, Problems: []fault.Warning{}, AtRisk: custody.ExpiryOf(v, a)}
	for _, root := range a.Roots() {
		c.path(root)
	}
	for _, w := range v.Refreshed.Warnings {
		if w.Agent == a.Name {
			c.problem(w)
		}
	}
	for _, row := range v.Catalog.Rows {
		if row.Agent != a.Name {
			continue
		}
		if err := c.count(v, row); err != nil {
			return nil, err
		}
	}
	c.Main = mainPath(c.Paths)
	launcher := launch.Launcher{Setup: v.Setup}
	if program := launcher.Program(a); len(program) > 0 {
		c.Program = &program[0]
		if path := launcher.Setup.LookPath(program[0]); path != "" {
			c.ProgramPath = &path
		}
	}
	c.advise()
	if !slices.ContainsFunc(c.Paths, func(p StorePath) bool { return p.Exists }) {
		return c, nil
	}
	if notice := unread(ctx, v, a); notice != "" {
		c.Advice = append(c.Advice, notice)
	}
	return c, nil
}

func mainPath(paths []StorePath) StorePath {
	for _, suits := range []func(StorePath) bool{
		func(p StorePath) bool { return p.Sessions > 0 },
		func(p StorePath) bool { return p.Exists },
		func(StorePath) bool { return true },
	} {
		if i := slices.IndexFunc(paths, suits); i >= 0 {
			return paths[i]
		}
	}
	return StorePath{}
}

// path returns the entry for a root, adding it if it is new.
func (c *Checkup) path(root agent.Root) *StorePath {
	if i := slices.IndexFunc(c.Paths, func(p StorePath) bool { return p.Path == root.Path }); i >= 0 {
		return &c.Paths[i]
	}
	_, err := os.Stat(root.Path)
	p := StorePath{Path: root.Path, Exists: err == nil}
	if root.Override != "" {
		p.Override = &root.Override
	}
	c.Paths = append(c.Paths, p)
	return &c.Paths[len(c.Paths)-1]
}

func (c *Checkup) problem(w fault.Warning) {
	if len(c.Problems) < maxProblems && !slices.Contains(c.Problems, w) {
		c.Problems = append(c.Problems, w)
	}
}

func (c *Checkup) count(v *source.View, row *catalog.Row) error {
	switch {
	case row.IsVersion():
	case row.IsEmpty():
		c.Empty++
	case row.Above != nil || row.Hidden:
		c.Subagents++
	case row.Gone:
		c.Sessions++
		c.Gone++
	default:
		c.Sessions++
		c.path(agent.Root{Path: row.Root}).Sessions++
	}
	detail, err := v.Records.Detail(row.Key)
	if err != nil {
		return err
	}
	for kind, n := range detail.Unknown {
		c.UnknownRecords[kind] += n
	}
	for _, problem := range detail.Warnings {
		c.problem(source.WarningOf(row, problem))
	}
	c.DamagedRecords += detail.WarningCount
	return nil
}

func (c *Checkup) advise() {
	a := c.Agent
	c.Advice = []string{}
	advise := func(when bool, format string, args ...any) {
		if when {
			c.Advice = append(c.Advice, fmt.Sprintf(format, args...))
		}
	}
	advise(c.AtRisk != nil, "%s", c.AtRisk)
	move := "add roots under [agents." + a.Name + "] in config.toml"
	if len(a.Variables) > 0 {
		move = "set " + a.Variables[0] + " or " + move
	}
	for _, p := range c.Paths {
		if p.Override != nil && c.Sessions == 0 {
			advise(!p.Exists, "%s points to %s, which does not exist.", *p.Override, p.Path)
		}
	}
	advise(!c.Main.Exists && c.Sessions == 0, "No store was found. If it is elsewhere, %s.", move)
	advise(c.Main.Exists && c.Sessions == 0 && len(c.Problems) == 0, "The store holds no sessions. If they are elsewhere, %s.", move)
	advise(c.Sessions == 0 && c.Subagents > 0, "Only subagents were found; list them with --subagents.")
	advise(len(c.Problems) > 0, "Check that the files named here can be read; all other records were read.")
	advise(len(c.UnknownRecords) > 0, "Records of unknown kinds were skipped. If text is missing, a newer skein may know them.")
	advise(c.Sessions > 0 && c.Program != nil && c.ProgramPath == nil,
		"To resume these sessions, install %s or set command under [agents.%s].", cmp.Or(a.Config.Format, a.Title), a.Name)
}

// FolderBytes returns the room that the files directly in a folder take; none if it does not exist.
func FolderBytes(dir string) (size int64) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
