package mcp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// mostTouches bounds the message numbers shown for one file in one session.
const mostTouches = 6

var fileTool = tool{
	name: "file_history", title: "Find the sessions that touched a file", ranges: listRanges,
	explained: map[string]string{"include_self": includeSelfHelp},
	description: `List the past sessions, of any agent, whose tool calls changed or read a file: ` +
		`the most recent first, with the numbers of those calls ` +
		`and the prompt that led to the last change. Use it to learn why a file is as it is. ` +
		`Shell commands count where they plainly wrote it; search_sessions finds the others.`,
}

type fileInput struct {
	Path        string `json:"path" jsonschema:"An absolute path, or the end of one such as auth/token.go, which matches in every project"`
	ChangesOnly bool   `json:"changes_only,omitempty" jsonschema:"Leave out the sessions that only read the file"`
	paging
}

// touches is what one session did to a file.
type touches struct {
	session session.Session
	// path is the file of the last call, and turn that of the last change.
	path          string
	turn          int
	changes, read []int
}

func (s *server) fileHistory(ctx context.Context, request *sdk.CallToolRequest, in fileInput) (*answer, error) {
	file := slashed(in.Path)
	if strings.Trim(file, "./ ") == "" || strings.Contains(file, `"`) {
		return nil, invalid("path must name a file, and cannot hold a double quote")
	}
	o, self := s.listOptions(ctx, request, in.paging)
	candidates, err := s.mayHaveTouched(ctx, o, file)
	if err != nil {
		return nil, err
	}
	a := newAnswer(candidates.Meta)
	c := s.client.WithoutRefresh()
	count := 0
	a.noteSelf(self)
	for _, candidate := range candidates.Sessions {
		t, err := touchesOf(ctx, c, candidate, file)
		if err != nil {
			return nil, err
		}
		if len(t.changes) == 0 && (in.ChangesOnly || len(t.read) == 0) {
			continue
		}
		if count == o.Offset+o.Limit {
			a.printf("\nFor more sessions, pass offset: %d.", count)
			break
		}
		count++
		if count > o.Offset {
			t.writeTo(ctx, c, a)
		}
	}
	if count <= o.Offset {
		a.printf("No sessions found. A shorter path also finds other checkouts, and search_sessions finds other mentions.")
	}
	return a, nil
}

// mayHaveTouched lists sessions by the paths as they recorded them, which can be relative to their directories.
func (s *server) mayHaveTouched(ctx context.Context, o skein.ListOptions, file string) (*skein.SessionList, error) {
	o.Query = fileFilter(file) + " sort:recent"
	o.Subagents = true
	o.Limit = 0
	o.Offset = 0
	exact, err := s.client.List(ctx, o)
	if err != nil || !isAbsolute(file) {
		return exact, err
	}
	o.Query = fileFilter(path.Base(file)) + " sort:recent"
	byName, err := s.client.WithoutRefresh().List(ctx, o)
	if err != nil {
		return nil, err
	}
	exact.Sessions = slices.DeleteFunc(byName.Sessions, func(found session.Session) bool {
		isExact := slices.ContainsFunc(exact.Sessions, func(e session.Session) bool { return e.ID == found.ID })
		return !strings.HasPrefix(file, slashed(found.Cwd)) && !isExact
	})
	return exact, nil
}

func touchesOf(ctx context.Context, c *skein.Client, s session.Session, file string) (touches, error) {
	t := touches{session: s}
	var writes []session.Message
	for m, err := range c.Messages(ctx, s.ID, skein.ReadOptions{Search: fileFilter(path.Base(file)), Detail: skein.DetailMeta}) {
		if err != nil {
			return t, err
		}
		if m.Kind != session.KindToolCall || m.Tool == nil || m.Inherited {
			continue
		}
		for _, touched := range m.Tool.Files {
			touched = slashed(touched)
			if !isAbsolute(touched) {
				touched = path.Join(slashed(s.Cwd), touched)
			}
			if touched != file && (isAbsolute(file) || !strings.HasSuffix(touched, "/"+file)) {
				continue
			}
			t.path = touched
			if m.Tool.Writes {
				writes = append(writes, m)
			} else {
				t.read = append(t.read, m.Index)
			}
			break
		}
	}
	writes, err := withoutFailed(ctx, c, s.ID, writes)
	for _, m := range writes {
		t.changes = append(t.changes, m.Index)
		t.turn = m.Turn
	}
	return t, err
}

// withoutFailed drops the writes that were refused or went wrong.
func withoutFailed(ctx context.Context, c *skein.Client, id string, writes []session.Message) ([]session.Message, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	open := map[string]int{} // the index of each write that has no result yet
	failed := map[int]bool{}
	next := 0
	o := skein.ReadOptions{After: strconv.Itoa(writes[0].Index), Roles: []session.Role{session.RoleTool}, Detail: skein.DetailMeta}
	for result, err := range c.Messages(ctx, id, o) {
		if err != nil {
			return nil, err
		}
		for ; next < len(writes) && writes[next].Index < result.Index; next++ {
			open[writes[next].Tool.CallID] = writes[next].Index
		}
		if tool := result.Tool; tool != nil {
			failed[open[tool.CallID]] = tool.IsError && !tool.Writes
			delete(open, tool.CallID)
		}
		if next == len(writes) && len(open) == 0 {
			break
		}
	}
	return slices.DeleteFunc(writes, func(m session.Message) bool { return failed[m.Index] }), nil
}

func (t touches) writeTo(ctx context.Context, c *skein.Client, a *answer) {
	a.describe(t.session)
	var did []string
	if len(t.changes) > 0 {
		did = append(did, "changed "+calls(t.changes))
	}
	if len(t.read) > 0 {
		did = append(did, "read "+calls(t.read))
	}
	a.printf("%s: %s", value(t.path), strings.Join(did, "; "))
	if t.turn == 0 {
		return
	}
	turn, err := c.Read(ctx, t.session.ID, skein.ReadOptions{FirstTurn: t.turn, Limit: 1, Redact: true})
	if err == nil && len(turn.Messages) > 0 {
		prompt := turn.Messages[0]
		a.printf("The last change followed %s", heading(prompt))
		a.WriteString(quote(present.ClipBytes(present.Line(prompt.Text), excerptSize)))
	}
}

// calls lists the last few of some message numbers.
func calls(numbers []int) string {
	var shown []string
	for _, number := range numbers[max(0, len(numbers)-mostTouches):] {
		shown = append(shown, "#"+strconv.Itoa(number))
	}
	if len(numbers) > mostTouches {
		return fmt.Sprintf("%d times, last in %s", len(numbers), strings.Join(shown, " "))
	}
	return "in " + strings.Join(shown, " ")
}

func fileFilter(file string) string { return `file:"` + file + `"` }

// slashed spells a path of any system one way, since a session may come from another.
func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

func isAbsolute(file string) bool { return path.IsAbs(file) || strings.Index(file, ":/") == 1 }
