package realagents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/dev/chromium"
)

const (
	chooseVariable = "SKEIN_REAL_AGENTS"
	cacheVariable  = "SKEIN_REAL_AGENTS_CACHE"
	// tools is where the sandbox has skein and this test.
	tools = "/opt/suite"
)

// TestMain prepares everything that needs the network, then runs this test binary again inside the sandbox.
func TestMain(m *testing.M) {
	if os.Getenv(chooseVariable) == "" || filepath.Dir(os.Args[0]) == tools {
		os.Exit(m.Run())
	}
	if err := runSandboxed(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func chosen() (list []realAgent, err error) {
	if os.Getenv(chooseVariable) == "all" {
		return agents, nil
	}
	for name := range strings.FieldsFuncSeq(os.Getenv(chooseVariable), func(r rune) bool { return r == ',' }) {
		at := slices.IndexFunc(agents, func(a realAgent) bool { return a.id() == name })
		if at < 0 {
			return nil, fmt.Errorf("%s: the suite has no agent %q", chooseVariable, name)
		}
		list = append(list, agents[at])
	}
	return list, nil
}

func runSandboxed() error {
	list, err := chosen()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "skein-real-agents")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	box, err := newSandbox(scratch)
	if err != nil {
		return err
	}
	userCache, _ := os.UserCacheDir()
	cache, err := filepath.Abs(cmp.Or(os.Getenv(cacheVariable), filepath.Join(cmp.Or(userCache, os.TempDir()), "skein-real-agents")))
	if err != nil {
		return err
	}
	for _, a := range list {
		dir := filepath.Join(cache, strings.ReplaceAll(a.npm, "/", "+"))
		if err := box.install(a, dir); err != nil {
			return fmt.Errorf("install %s: %w", a.npm, err)
		}
		box.mounts = append(box.mounts, "--ro-bind", dir, "/opt/agents/"+a.id())
	}
	box.withPostgres()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	skein := filepath.Join(scratch, "skein")
	if err := run(exec.Command("go", "build", "-o", skein, "github.com/skein-cli/skein/cmd/skein")); err != nil {
		return err
	}
	// The go command's own files are out of the sandbox's reach.
	flags := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(flag string) bool {
		return strings.HasPrefix(flag,
			"-test.testlogfile") || strings.HasPrefix(flag, "-test.gocoverdir") || strings.HasPrefix(flag, "-test.coverprofile")
	})
	return run(box.command([]string{
		"--ro-bind", self, tools + "/test", "--ro-bind", skein, tools + "/skein",
	}, append([]string{tools + "/test"}, flags...)...))
}

// sandbox holds the system's programs and Node, and no network or home folder.
type sandbox struct{ mounts, path []string }

func newSandbox(scratch string) (*sandbox, error) {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return nil, errors.New("the suite needs bubblewrap")
	}
	node, err := exec.Command("node", "-p", "parseInt(process.versions.node) >= 24 ? process.execPath : ''").Output()
	if err != nil || strings.TrimSpace(string(node)) == "" {
		return nil, errors.New("the suite needs Node 24 or later on PATH")
	}
	nodeBin := filepath.Dir(strings.TrimSpace(string(node)))
	homes := filepath.Join(scratch, "home")
	// Some agents refuse to skip approvals for root, and some need their user to have a name.
	passwd := filepath.Join(scratch, "passwd")
	if err := errors.Join(os.WriteFile(passwd, []byte("dev:x:1000:1000::/tmp:/bin/bash\n"), 0o600), os.Mkdir(homes, 0o700)); err != nil {
		return nil, err
	}
	box := &sandbox{
		path:   []string{tools, nodeBin, "/usr/bin", "/bin"},
		mounts: []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", homes, "/home", "--ro-bind", passwd, "/etc/passwd"},
	}
	system := []string{
		"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/hosts",
		"/etc/ld.so.cache", "/etc/ssl/certs", "/etc/chromium.d", "/etc/fonts", nodeBin, nodeBin + "/../lib",
	}
	for _, path := range system {
		box.mounts = append(box.mounts, "--ro-bind-try", filepath.Clean(path), filepath.Clean(path))
	}
	return box, nil
}

func (s *sandbox) command(options []string, argv ...string) *exec.Cmd {
	cmd := exec.Command("bwrap", slices.Concat(
		[]string{"--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--die-with-parent", "--chdir", "/tmp"},
		s.mounts, options, argv)...)
	cmd.Env = []string{"HOME=/tmp", "PATH=" + strings.Join(s.path, ":"), chooseVariable + "=" + os.Getenv(chooseVariable)}
	cmd.Env = append(cmd.Env, chromium.Required+"="+os.Getenv(chromium.Required))
	return cmd
}

// install fetches a package outside the sandbox, and runs its install script inside.
func (s *sandbox) install(a realAgent, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	install := exec.Command("npm", "install",
		"--prefix", partial, "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel", "error", a.npm)
	if err := run(install); err != nil {
		return err
	}
	name := a.npm[:strings.LastIndex(a.npm, "@")]
	rebuild := s.command([]string{"--bind", partial, "/opt/install"}, "npm",
		"rebuild", "--prefix", "/opt/install", "--offline", "--loglevel", "error", name)
	if err := run(rebuild); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func run(cmd *exec.Cmd) error {
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
