package skein

import (
	"context"
	_ "embed"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/install"
)

//go:embed skills/skein/SKILL.md
var skill string

// SetupOptions choose what [Client.Setup] does.
type SetupOptions struct {
	// Agents narrows it to these, and leaves out the daily keep unless Parts names that.
	Agents []string
	// Parts are some of "mcp", "skill", "hook", "statusline" and "keep"; none means all.
	Parts []string
	// Undo takes back what earlier calls have made.
	Undo bool
	// DryRun changes nothing.
	DryRun bool
}

// SetupChange is one change to an agent's settings or to the system's scheduler.
type SetupChange struct {
	// Agent is empty for the daily keep, and Path for what is done by a command.
	Agent string `json:"agent"`
	Part  string `json:"part"`
	Path  string `json:"path"`
	// Action is "add", "update" or "remove"; or else "in_place", "theirs" if the place has something that is not skein's, or "failed".
	Action string `json:"action"`
	// Text is what is added or removed, or the command. Note is for the person, and says why a change failed.
	Text string `json:"text"`
	Note string `json:"note"`
}

// SetupResult lists the changes.
type SetupResult struct {
	Changes []SetupChange `json:"changes"`
	Meta    Meta          `json:"-"`
}

// Setup gives the agents on this machine skein's MCP server, skill, hook and status line, and schedules a daily keep.
// It leaves every other setting and comment as it is, and replaces nothing that is not its own.
func (c *Client) Setup(ctx context.Context, o SetupOptions) (_ *SetupResult, err error) {
	defer publish(&err)
	if err := c.source.MayChange("change settings"); err != nil && !o.DryRun {
		return nil, err
	}
	changes, err := install.Installer{Setup: c.setup, Keeper: c.keeper, Skill: skill}.Run(ctx, install.Options(o))
	if err != nil {
		return nil, err
	}
	public := convert(changes, func(change install.Change) SetupChange { return SetupChange(change) })
	return &SetupResult{Changes: public, Meta: metaOf(fault.Meta{})}, nil
}
