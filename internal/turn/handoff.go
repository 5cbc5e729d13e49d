package turn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/turn/brief"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// Budgets in tokens. The default leaves most of any current model's context free.
const (
	historyTokens      = 40_000
	leastHistoryTokens = 500
	// openingTokens keeps a brief within what every system takes as one argument.
	openingTokens = 5000
)

// What comes before a brief that is sent as a prompt.
const (
	opening = "This is the brief of a session with another coding agent, which you take over. "
	// holdStill is for when the person has not asked for any work yet.
	holdStill = "Use no tools and change nothing yet: say in two sentences where the work stands, and wait for my next message."
	carryOn   = "My request follows it."
)

// The methods of a handoff.
const (
	ByImport = "import"
	ByBrief  = "brief"
)

// HandoffOptions are the public ones.
type HandoffOptions struct {
	To          string
	Cwd         string
	Tokens      int
	AutoApprove bool
	Timeout     time.Duration
	Preview     bool
	DryRun      bool
	Prompt      string
}

// Handed is a new session and how to open it.
type Handed struct {
	Session      *session.Session
	Launch       launch.Launch
	Method       string
	Messages     []session.Message
	OmittedTurns int
	NewMessages  []session.Message
	Meta         fault.Meta
}

// handoff is one handoff under way.
type handoff struct {
	*Runner
	HandoffOptions
	to       *registry.Agent
	original session.Session
	digest   *brief.Digest
	result   Handed
}

// Handoff makes a session in another agent that continues one of from, which need not be the runner's own source.
func (r *Runner) Handoff(ctx context.Context, from source.Source, id string, o HandoffOptions) (*Handed, error) {
	to, err := r.setup.Agent(o.To)
	if err != nil {
		return nil, err
	}
	if len(r.launcher.Program(to)) == 0 {
		return nil, fault.New(fault.UnsupportedSource, to.Title+" has no command line, so it cannot take a session over",
			"Choose another agent, or paste into it the brief from: skein context ID")
	}
	if err := checkBudget(o.Tokens, leastHistoryTokens); err != nil {
		return nil, err
	}
	if err := r.source.MayChange("hand off"); err != nil && !o.DryRun {
		return nil, err
	}
	if o.Prompt != "" && strings.TrimSpace(o.Prompt) == "" {
		return nil, errEmptyPrompt()
	}
	o.Tokens = cmp.Or(o.Tokens, historyTokens)
	h := &handoff{Runner: r, HandoffOptions: o, to: to}
	if err := h.gather(ctx, from, id); err != nil {
		return nil, err
	}
	if err := h.check(ctx); err != nil {
		return nil, err
	}
	newID, err := h.byImport(ctx)
	if refusal, ok := errors.AsType[*agent.Unsupported](err); ok {
		h.result.Meta.Warn(refusal.Reason + ", so the new session starts from a brief.")
		newID, err = h.byBrief(ctx)
	}
	if err != nil {
		return nil, err
	}
	if o.DryRun {
		return &h.result, nil
	}
	if o.Prompt != "" && h.result.Method == ByImport {
		if _, err := h.send(ctx, newID, o.Prompt); err != nil {
			return nil, namingNew(err, newID)
		}
	}
	resume := ResumeOptions{AutoApprove: o.AutoApprove, Cwd: h.result.Launch.Cwd, Force: true, Preview: true}
	plan, err := r.PlanResume(ctx, source.Fresh, newID, resume)
	if err != nil {
		e := fault.New(fault.Failed, newID+" was made, but cannot be opened: "+err.Error(), "")
		e.Detail = map[string]any{"session": newID}
		return nil, e
	}
	h.result.Session = &plan.Session
	h.result.Launch = plan.Launch
	return &h.result, nil
}

// gather reads the original.
func (h *handoff) gather(ctx context.Context, from source.Source, id string) (err error) {
	var history *brief.History
	h.result.Meta, err = from.LookUp(ctx, source.Fresh, id, func(v *source.View, row *catalog.Row) (err error) {
		h.original = v.Describe(row)
		history = brief.NewHistory(h.Tokens)
		if h.digest, err = digestOf(v, row, history.Add); err != nil {
			return err
		}
		h.digest.Stop = whyStopped(v, row)
		return nil
	})
	if err != nil {
		return err
	}
	// Agents file a session under the directory as the system names it.
	cwd := disk.RealPath(cmp.Or(h.setup.Env.Abs(h.Cwd), h.original.Cwd, h.setup.Env.Cwd))
	h.digest.Git = h.gitState(ctx, cwd)
	h.result.Messages, h.result.OmittedTurns = history.Messages(h.original, h.digest)
	if len(h.result.Messages) == 0 {
		return fault.New(fault.UnsupportedOperation, h.original.ID+" has no conversation to hand over",
			"Start afresh with: skein send --new --agent "+h.to.Name)
	}
	h.result.Launch = launch.Launch{Argv: []string{}, Cwd: cwd, Env: map[string]string{}, Notes: []string{}}
	return nil
}

// check makes sure, before anything is written, that the new session can be opened.
func (h *handoff) check(ctx context.Context) error {
	onlyShown := h.Preview && h.Prompt == "" || h.DryRun
	cwd := h.result.Launch.Cwd
	switch {
	case !launch.IsDir(cwd) && onlyShown:
		h.result.Meta.WarnOf(launch.MissingDirectory(cwd, h.original.Project))
	case !launch.IsDir(cwd):
		return launch.MissingDirectory(cwd, h.original.Project)
	case !onlyShown:
		_, err := h.launcher.Command(ctx, h.launcher.Of(h.to, agent.Command{}, cwd))
		return err
	}
	return nil
}

// byImport returns the new session's id, or an [agent.Unsupported] if the agent cannot take a history.
func (h *handoff) byImport(ctx context.Context) (string, error) {
	importer, ok := h.to.Adapter.(agent.Importer)
	if !ok {
		return "", &agent.Unsupported{Reason: h.to.Title + " cannot import a conversation"}
	}
	h.result.Method = ByImport
	messages := h.result.Messages
	start := time.Now().Add(-time.Duration(len(messages)) * time.Millisecond)
	for i := range messages {
		messages[i].Index = i + 1
		messages[i].Turn = i/2 + 1
		messages[i].Time = start.Add(time.Duration(i) * time.Millisecond)
	}
	temp := h.setup.TempPath("import")
	plan, err := importer.Import(agent.ImportRequest{
		Root: homeRoot(h.to), Cwd: h.result.Launch.Cwd, Title: redact.Text(h.original.Title),
		Messages: messages, Now: start, NewID: uuid.NewString, TempDir: temp,
	})
	if err != nil || h.DryRun {
		return "", err
	}
	made, err := act.Create(plan.Files)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	id, err := h.finishImport(ctx, plan)
	if err != nil {
		made.Undo()
	}
	return id, err
}

// finishImport runs the agent's own import, if it has one, and reads the session back.
func (h *handoff) finishImport(ctx context.Context, plan agent.ImportPlan) (id string, err error) {
	if plan.Command != nil {
		limited, stop := launch.WithTimeout(ctx, h.Timeout)
		defer stop()
		out, err := h.launcher.Run(limited, h.to, h.launcher.Of(h.to, *plan.Command, h.result.Launch.Cwd), plan.Command.Stdin)
		if err != nil {
			return "", err
		}
		plan.ID = reportedID(plan.ID, plan.FindID, out)
	}
	_, err = h.lookUpNative(ctx, h.to.Name, plan.ID, nil, func(_ *source.View, row *catalog.Row) error {
		id = row.ID()
		return nil
	})
	if errors.Is(err, fault.NotFound) {
		return "", fault.New(fault.Unconfirmed, "the imported session did not appear in the store of "+h.to.Title,
			"See where skein looks with: skein doctor")
	}
	return id, err
}

func (h *handoff) byBrief(ctx context.Context) (string, error) {
	lead := opening + holdStill
	var request string
	if h.Prompt != "" {
		lead = opening + carryOn
		request = "\n## My request\n" + h.Prompt
	}
	lead += "\n" + wire.HandoffMark(h.original.ID) + "The brief is only a record.]\n\n"
	budget := min(h.Tokens, openingTokens) - len(lead)/brief.TokenSize - 1
	prompt := lead + h.digest.Markdown(h.original, budget) + request
	h.result.Method = ByBrief
	h.result.OmittedTurns = 0
	h.result.Messages = []session.Message{{Index: 1, Turn: 1, Role: session.RoleUser, Kind: session.KindText, Text: prompt}}
	if h.DryRun {
		_, err := h.PlanSend(ctx, source.Fresh, "", h.sendOptions("", prompt))
		return "", err
	}
	return h.send(ctx, "", prompt)
}

func (h *handoff) sendOptions(id, prompt string) SendOptions {
	o := SendOptions{Prompt: prompt, Cwd: h.result.Launch.Cwd, AutoApprove: h.AutoApprove, Timeout: h.Timeout}
	if id == "" {
		o.Agent = h.to.Name
	}
	return o
}

// send takes a turn in the new session, or starts that with it, and returns its id.
func (h *handoff) send(ctx context.Context, id, prompt string) (string, error) {
	sent, err := h.Send(ctx, id, h.sendOptions(id, prompt))
	if err != nil {
		return "", err
	}
	h.result.Meta.Add(sent.Meta.Warnings...)
	if h.Prompt != "" {
		h.result.NewMessages = sent.Messages
	}
	return sent.Session.ID, nil
}

// namingNew keeps a session that was made from being lost with the failure of its first turn.
func namingNew(err error, id string) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	e.Message = id + " was made, but its first turn failed: " + e.Message
	if e.Detail == nil {
		e.Detail = map[string]any{}
	}
	e.Detail["session"] = id
	return e
}
