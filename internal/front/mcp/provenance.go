package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/render/present"
)

// Sizes in bytes: of a blame's runs, of each thing that is quoted about one line, and of a log.
const (
	blameSize = 12_000
	saidSize  = 1500
	logSize   = 24_000
)

var blameTool = tool{
	name: "blame_lines", title: "Find the conversation behind lines of a file",
	ranges: map[string]bounds{"first": {1, 1e9}, "last": {1, 1e9}},
	description: `Say which past session, of any agent, wrote each line of a file as it is now, and what had been asked. ` +
		`For one line, also quote what the agent said around the edit. Use it before you change code whose purpose is unclear. ` +
		`Lines are matched by content, through renames and reformatting; those typed by hand have no session.`,
}

type blameInput struct {
	Path  string `json:"path" jsonschema:"The file's absolute path"`
	First int    `json:"first,omitempty" jsonschema:"The first line, from 1"`
	Last  int    `json:"last,omitempty" jsonschema:"The last line (default: the end). Give the same as first for one line"`
}

func (s *server) blame(ctx context.Context, _ *sdk.CallToolRequest, in blameInput) (*answer, error) {
	o := skein.BlameOptions{First: in.First, Last: in.Last, Agents: s.Agents, Redact: true, Confined: true}
	blame, err := s.client.Blame(ctx, in.Path, o)
	if err != nil {
		return nil, err
	}
	a := newAnswer(blame.Meta)
	told := map[[2]string]bool{}
	for _, run := range envelope.Runs(blame) {
		first, last := run.Lines[0].Line, run.Lines[len(run.Lines)-1].Line
		if a.Len() > blameSize {
			a.printf("For more lines, pass first: %d.", first)
			break
		}
		lines := fmt.Sprintf("Lines %d-%d", first, last)
		if first == last {
			lines = fmt.Sprintf("Line %d", first)
		}
		if run.Session == nil {
			a.printf("%s: no session", lines)
			continue
		}
		a.printf("%s: %s #%d, %s", lines, name(run.Session.ID), run.Index, run.Time.Local().Format("2006-01-02 15:04"))
		if request := [2]string{run.Session.ID, run.Prompt}; run.Prompt != "" && !told[request] {
			told[request] = true
			a.WriteString(quote(promptOf(run, blame)))
		}
	}
	for _, m := range blame.Context {
		a.printf("%s", heading(m))
		a.WriteString(quote(present.ClipMiddle(m.Text, saidSize)))
	}
	if len(blame.Sessions) > 0 {
		a.printf("\nThe quote after a session is the prompt behind its edit. To read on, call read_session with its id and around: the number.")
	}
	return a, nil
}

func promptOf(run envelope.Run, blame *skein.Blame) string {
	if len(blame.Lines) == 1 {
		return present.ClipMiddle(run.Prompt, saidSize)
	}
	return present.ClipBytes(present.Line(run.Prompt), excerptSize)
}

var logTool = tool{
	name: "work_log", title: "Sum up what got done",
	description: `Write a stand-up note of a period, by project and for every agent: ` +
		`what was asked, changed, committed and left open, and what it cost.`,
}

type logInput struct {
	Query string `json:"query,omitempty" jsonschema:"Words and filters that choose sessions, such as project:."`
	Since string `json:"since,omitempty" jsonschema:"yesterday (the default), today, 2026-03-02, 2026-03 or an age such as 7d"`
	Until string `json:"until,omitempty" jsonschema:"The last day, inclusive"`
}

func (s *server) log(ctx context.Context, _ *sdk.CallToolRequest, in logInput) (*answer, error) {
	log, err := s.client.WorkLog(ctx, skein.WorkLogOptions{Query: in.Query, Agents: s.Agents, Since: in.Since, Until: in.Until})
	if err != nil {
		return nil, err
	}
	a := newAnswer(log.Meta)
	note := log.Markdown
	if len(note) > logSize {
		note = note[:strings.LastIndexByte(note[:logSize], '\n')]
		a.printf("The note is cut short. Ask for a shorter period, or one project.")
	}
	a.WriteString(quote(note))
	return a, nil
}
