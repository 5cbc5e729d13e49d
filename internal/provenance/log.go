package provenance

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/report"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/turn/brief"
	"github.com/skein-cli/skein/session"
)

// itemSize bounds the text of an item, in bytes.
const itemSize = 300

// Log is what got done in a period.
type Log struct {
	// Until is nil for a period that goes on.
	Since time.Time
	Until *time.Time
	// Projects are in order of cost.
	Projects []*Project
	Total    source.Spending
}

// Project is the part of a log in one project.
type Project struct {
	Project                         string
	Asked, Changed, Committed, Open []Item
	Spending                        source.Spending

	// commits are the steps that made those of Committed, and rows the sessions that changed files.
	commits []card.Step
	rows    []*catalog.Row
}

// Item converts to the public type WorkLogItem.
type Item struct {
	Text         string
	Hash         string
	SessionID    string
	ShortID      string
	Agent        string
	MessageIndex *int
	Time         time.Time
}

// LogOf reads the chosen sessions that were active in a period. All its text is redacted.
func LogOf(ctx context.Context, v *source.View, selection source.Selection, period query.Period) (*Log, error) {
	spent, err := report.Usage(v, report.UsageRequest{Selection: selection, Period: period, By: report.ByProject})
	if err != nil {
		return nil, err
	}
	log := &Log{Since: time.UnixMilli(period.From).In(selection.Location()), Total: spent.Spending()}
	if period.To != math.MaxInt64 {
		log.Until = new(time.UnixMilli(period.To).In(selection.Location()))
	}
	for _, group := range spent.Parts {
		log.project(group.Key).Spending = group.Spending()
	}
	rows, err := v.Billed(selection)
	if err != nil {
		return nil, err
	}
	for _, row := range slices.Backward(rows) {
		if row.Erased || row.IsVersion() || row.Updated < period.From || row.Created >= period.To {
			continue
		}
		r := &logReader{view: v, row: row, period: period, to: log.project(cmp.Or(row.Project, source.UnknownKey))}
		err := r.read()
		if ctx.Err() != nil || index.IsDamaged(err) {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			v.Meta.Add(source.WarningOf(row, "it is left out of the log: "+err.Error()))
		}
	}
	for _, p := range log.Projects {
		if err := p.addGitCommits(ctx, v, period); err != nil {
			v.Meta.Warn("commits made by hand are left out: " + err.Error())
		}
		p.finish()
	}
	log.Projects = slices.DeleteFunc(log.Projects, func(p *Project) bool {
		return len(p.Asked)+len(p.Changed)+len(p.Committed)+len(p.Open) == 0 && p.Spending.Calls == 0
	})
	return log, ctx.Err()
}

func (l *Log) project(name string) *Project {
	if at := slices.IndexFunc(l.Projects, func(p *Project) bool { return p.Project == name }); at >= 0 {
		return l.Projects[at]
	}
	p := &Project{Project: name, Spending: new(source.Account).Spending()}
	l.Projects = append(l.Projects, p)
	return p
}

// finish puts the lists in order, with each file once, by its last change.
func (p *Project) finish() {
	for _, items := range [][]Item{p.Asked, p.Committed, p.Open} {
		slices.SortStableFunc(items, func(a, b Item) int { return a.Time.Compare(b.Time) })
	}
	slices.SortStableFunc(p.Changed, func(a, b Item) int { return cmp.Or(strings.Compare(a.Text, b.Text), b.Time.Compare(a.Time)) })
	p.Changed = slices.CompactFunc(p.Changed, func(a, b Item) bool { return a.Text == b.Text })
	p.Project = redact.Text(p.Project)
}

func itemOf(v *source.View, row *catalog.Row, text string, at time.Time) Item {
	text = present.ClipBytes(present.Line(redact.Text(text)), itemSize)
	return Item{Text: text, SessionID: row.ID(), ShortID: v.Catalog.ShortID(row), Agent: row.Agent, Time: at}
}

// logReader adds one session to its project.
type logReader struct {
	view   *source.View
	row    *catalog.Row
	period query.Period
	to     *Project

	steps  card.Steps
	digest brief.Digest
	// now is the time of the latest message that had one.
	now time.Time
	// planned is the period's last message that changed the to-dos, and unanswered its last prompt while that has no reply.
	planned, unanswered *session.Message
	// tops are the folders that files are named from.
	tops []string
	// dirs are those that the session worked in, its own first.
	dirs []string
}

func (r *logReader) read() error {
	detail, err := r.view.Records.Detail(r.row.Key)
	if err != nil {
		return err
	}
	r.dirs = append([]string{r.row.Cwd}, detail.Visited...)
	r.tops = []string{git.Top(r.row.Cwd), r.row.Project, r.row.Cwd}
	if err := r.view.EachLive(r.row, 1, r.add); err != nil {
		return err
	}
	r.note(r.steps.End())
	if r.row.Above != nil || r.row.Hidden {
		return nil // its requests and plans are another agent's
	}
	if r.unanswered != nil {
		r.to.Open = append(r.to.Open, r.item(*r.unanswered, "no reply yet: "+r.unanswered.Text))
	}
	if r.planned == nil {
		return nil
	}
	for _, task := range r.digest.Tasks() {
		r.to.Open = append(r.to.Open, r.item(*r.planned, task))
	}
	return nil
}

// counts reports whether a message is the session's own, and of the period.
func (r *logReader) counts(m session.Message) bool {
	return !m.Inherited && r.period.Has(index.Millis(m.Time))
}

func (r *logReader) add(m session.Message) {
	r.now = cmp.Or(m.Time, r.now)
	m.Time = cmp.Or(r.now, index.Time(r.row.Updated))
	r.note(r.steps.Add(m))
	if index.Millis(m.Time) >= r.period.To {
		return
	}
	tasks := r.digest.Tasks()
	r.digest.Add(m)
	if !r.counts(m) {
		return
	}
	switch {
	case m.IsPrompt() && !present.IsSlight(m.Text) && r.row.Above == nil && !r.row.Hidden:
		r.unanswered = &m
		r.to.Asked = append(r.to.Asked, r.item(m, m.Text))
	case m.IsReply():
		r.unanswered = nil
	case m.Tool == nil:
		r.noteCommits(card.Step{Result: m})
	case !slices.Equal(tasks, r.digest.Tasks()):
		r.planned = &m
	}
}

func (r *logReader) item(m session.Message, text string) Item {
	item := itemOf(r.view, r.row, text, m.Time)
	item.MessageIndex = &m.Index
	return item
}

func (r *logReader) note(steps []card.Step) {
	for _, step := range steps {
		if !r.counts(step.At()) {
			continue
		}
		r.noteCommits(step)
		for _, deed := range card.Deeds(step.Call, step.Result) {
			if name := r.nameOf(cmp.Or(deed.MovedTo, deed.File)); name != "" {
				r.to.Changed = append(r.to.Changed, r.item(step.At(), name))
				r.to.rows = append(r.to.rows, r.row)
			}
		}
	}
}

// nameOf returns a file's path within the project. It leaves out scratch files.
func (r *logReader) nameOf(file string) string {
	slashed := func(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }
	if !card.IsRooted(file) && r.row.Cwd != "" {
		// A shell stays where an earlier command left it.
		at := slices.IndexFunc(r.dirs, func(dir string) bool { return disk.Exists(dir + "/" + file) })
		file = r.dirs[max(at, 0)] + "/" + file
	}
	file = slashed(file)
	for _, top := range r.tops {
		if name, ok := strings.CutPrefix(file, slashed(top)+"/"); ok {
			return name
		}
	}
	if strings.HasPrefix(file, "/tmp/") || strings.HasPrefix(file, "/private/tmp/") {
		return ""
	}
	return file
}

// noteCommits lists an amended commit once, as it ended up.
func (r *logReader) noteCommits(step card.Step) {
	for _, commit := range card.Commits(step.Call, step.Result) {
		item := r.item(step.At(), commit.Subject)
		item.Hash = commit.Hash
		if at := len(r.to.Committed) - 1; commit.Amends && at >= 0 && r.to.Committed[at].SessionID == item.SessionID {
			r.to.Committed[at] = item
			r.to.commits[at] = step
			continue
		}
		r.to.Committed = append(r.to.Committed, item)
		r.to.commits = append(r.to.commits, step)
	}
}
