// Package tmux lists the panes of the person's tmux servers, and says how to go to one. It never starts a server or types into a pane.
package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/process"
)

// patience bounds the wait for a server that has hung.
const patience = time.Second

// fields are what is asked of each pane.
var fields = []string{"#{pane_id}", "#{pane_pid}", "#{session_name}:#{window_index}", "#{pane_current_path}", "#{pane_title}"}

// Pane is one pane of a server.
type Pane struct {
	Socket string
	// ID is such as %3, and Window such as work:2.
	ID, Window string
	// PID is that of the pane's first process, and Dir the directory of the one in the foreground.
	PID        int
	Dir, Title string
}

// Target names the pane as tmux's -t takes it.
func (p Pane) Target() string { return p.Window + "." + p.ID }

// Panes are those of all servers.
type Panes []Pane

// Holding returns the pane that a process runs in, or nil.
func (panes Panes) Holding(pid int) *Pane {
	for _, ancestor := range process.Ancestry(pid) {
		if at := slices.IndexFunc(panes, func(p Pane) bool { return p.PID == ancestor }); at >= 0 {
			return &panes[at]
		}
	}
	return nil
}

// Client runs tmux in one environment.
type Client struct {
	// Program is its path, or "" if it is not installed.
	Program string
	Vars    map[string]string
}

// ownSocket is that of the server inside which the caller runs, or "".
func (c Client) ownSocket() string {
	socket, _, _ := strings.Cut(c.Vars["TMUX"], ",")
	return socket
}

func (c Client) sockets() (sockets []string) {
	if own := c.ownSocket(); own != "" {
		sockets = append(sockets, own)
	}
	dir := disk.RealPath(filepath.Join(cmp.Or(c.Vars["TMUX_TMPDIR"], "/tmp"), "tmux-"+strconv.Itoa(os.Getuid())))
	entries, _ := os.ReadDir(dir) // without the folder, no server has run
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); e.Type()&os.ModeSocket != 0 && path != c.ownSocket() {
			sockets = append(sockets, path)
		}
	}
	return sockets
}

// Panes asks each server. One that does not answer has none.
func (c Client) Panes(ctx context.Context) (panes Panes) {
	if c.Program == "" {
		return nil
	}
	for _, socket := range c.sockets() {
		panes = append(panes, c.panesOf(ctx, socket)...)
	}
	return panes
}

func (c Client) panesOf(ctx context.Context, socket string) (panes Panes) {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// A folder's name can hold any fixed separator, even a line end.
	separator := rand.Text()
	format := separator + strings.Join(fields, separator)
	// Without -u, tmux replaces all that is not ASCII.
	cmd := exec.CommandContext(ctx, c.Program, "-u", "-S", socket, "list-panes", "-a", "-F", format)
	cmd.Env = []string{"LC_CTYPE=" + cmp.Or(c.Vars["LC_ALL"], c.Vars["LC_CTYPE"], c.Vars["LANG"])}
	cmd.WaitDelay = patience  // the server is handed the output's pipe
	output, _ := cmd.Output() // a socket outlives its server
	for f := range slices.Chunk(strings.Split(string(output), separator)[1:], len(fields)) {
		// A window that several sessions share is listed for each.
		if len(f) < len(fields) || slices.ContainsFunc(panes, func(p Pane) bool { return p.ID == f[0] }) {
			continue
		}
		pid, _ := strconv.Atoi(f[1])
		panes = append(panes, Pane{Socket: socket, ID: f[0], PID: pid, Window: f[2], Dir: f[3], Title: strings.TrimSuffix(f[4], "\n")})
	}
	return panes
}

// Visit returns the arguments that bring a pane before the person, and what to add to the environment.
func (c Client) Visit(p Pane) (args []string, env map[string]string) {
	args = []string{"-S", p.Socket, "select-window", "-t", p.ID, ";", "select-pane", "-t", p.ID, ";"}
	if p.Socket == c.ownSocket() {
		return append(args, "switch-client", "-t", p.ID), map[string]string{}
	}
	// tmux refuses to attach from inside another server's pane while this is set.
	return append(args, "attach-session", "-t", p.ID), map[string]string{"TMUX": ""}
}
