// Package setup is what one client knows before it touches a store: its environment, configuration, folders and agents.
package setup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/uuid"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/internal/base/tmux"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/setup/config"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// Options are what a program can choose.
type Options struct {
	Environ  []string
	Dir      string
	Adapters []agent.Adapter
	ReadOnly bool
	Progress func(stage string, done, total int64)
}

// Setup never changes once it is loaded.
type Setup struct {
	// Environ is what started programs inherit.
	Environ  []string
	Env      agent.Env
	Dirs     config.Dirs
	Config   *config.Config
	Agents   registry.Registry
	ReadOnly bool
	// Progress is told how long work advances.
	Progress func(stage string, done, total int64)
}

// Load reads the configuration.
func Load(o Options) (*Setup, error) {
	env, err := newEnv(o)
	if err != nil {
		return nil, err
	}
	s := &Setup{Environ: o.Environ, Env: env, Dirs: config.FindDirs(env), Progress: o.Progress}
	if s.Config, err = config.Load(s.Dirs.Config); err != nil {
		return nil, fault.BadConfig(err)
	}
	if s.Agents, err = registry.New(env, agents.All, o.Adapters, s.Config); err != nil {
		return nil, fault.BadConfig(err)
	}
	s.ReadOnly = o.ReadOnly || s.Config.ReadOnly
	return s, nil
}

func newEnv(o Options) (agent.Env, error) {
	env := agent.Env{Cwd: o.Dir, OS: runtime.GOOS, Vars: make(map[string]string, len(o.Environ))}
	for _, pair := range o.Environ {
		name, value, _ := strings.Cut(pair, "=")
		if env.OS == "windows" {
			name = strings.ToUpper(name)
		}
		env.Vars[name] = value
	}
	if env.Cwd == "" {
		env.Cwd, _ = os.Getwd() // a removed directory only costs the "this project" ranking
	}
	env.Home = env.Vars["HOME"]
	if env.OS == "windows" {
		env.Home = cmp.Or(env.Vars["USERPROFILE"], env.Home)
	}
	if env.Home == "" {
		return env, fault.New(fault.InvalidConfig, "HOME is not set", "Set it to the folder that holds the agents' stores.")
	}
	env.Home = env.Abs(env.Home)
	return env, nil
}

// MayChange refuses an action in read-only mode.
func (s *Setup) MayChange(action string) error {
	if !s.ReadOnly {
		return nil
	}
	return fault.New(fault.ReadOnly, "cannot "+action+" in read-only mode", "Remove read_only from config.toml, or the option that set it.")
}

// Agent resolves a name or alias.
func (s *Setup) Agent(name string) (*registry.Agent, error) {
	if a := s.Agents.Find(name); a != nil {
		return a, nil
	}
	return nil, fault.Unknown(fault.InvalidSource, "agent", name, s.Agents.Names())
}

// Answering returns the names of all the agents that answer to any of these.
func (s *Setup) Answering(names []string) ([]string, error) {
	var all []string
	for _, name := range names {
		if _, err := s.Agent(name); err != nil {
			return nil, err
		}
		all = append(all, s.Agents.Answering(name)...)
	}
	return all, nil
}

// SplitID takes an agent's name off the front of an id. Native ids can hold colons of their own.
func (s *Setup) SplitID(id string) (agentNames []string, native string) {
	id = strings.TrimSpace(id)
	if name, rest, ok := strings.Cut(id, ":"); ok {
		if agentNames = s.Agents.Answering(name); agentNames != nil {
			return agentNames, rest
		}
	}
	return nil, id
}

// ConfigFile returns the path of config.toml, which need not exist.
func (s *Setup) ConfigFile() string { return filepath.Join(s.Dirs.Config, "config.toml") }

// Vault returns the copies in the data folder.
func (s *Setup) Vault() *vault.Vault { return &vault.Vault{Dir: s.Dirs.Data, Home: s.Env.Home} }

// Jobs returns the jobs in the data folder.
func (s *Setup) Jobs() jobs.Store { return jobs.Store(s.Dirs.Data) }

// TempPath returns a fresh name in the folder for temporary files.
func (s *Setup) TempPath(purpose string) string {
	return filepath.Join(cmp.Or(s.Env.Path("TMPDIR"), os.TempDir()), "skein-"+purpose+"-"+uuid.NewString())
}

// LookPath finds a program on the client's own PATH, never in a relative folder. It returns "" if there is none.
func (s *Setup) LookPath(name string) string {
	if !strings.ContainsAny(name, `/\`) {
		return process.LookPath(s.Env.Vars["PATH"], name)
	}
	path := s.Env.Abs(name)
	if program, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
		return program
	}
	return ""
}

// Tmux returns the person's tmux, which need not be installed.
func (s *Setup) Tmux() tmux.Client { return tmux.Client{Program: s.LookPath("tmux"), Vars: s.Env.Vars} }
