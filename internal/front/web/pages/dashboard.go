package pages

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/skein-cli/skein"
)

const (
	heatWeeks = 53
	// runningRows are the most urgent sessions. The board has all.
	runningRows = 3
)

// span is a stretch of time up to today, and what one bar of its charts stands for.
type span struct {
	Key, Label string
	days       int
	step       skein.Grouping
}

var spans = []span{
	{"7d", "7 days", 7, skein.ByDay}, {"30d", "30 days", 30, skein.ByDay}, {"90d", "90 days", 90, skein.ByDay},
	{"1y", "Year", 365, skein.ByWeek}, {"all", "All time", 0, skein.ByMonth},
}

type dashboard struct {
	frame
	Spans []span
	Span  span
	By    skein.Grouping
	Meta  skein.Meta
	// asked are the page's parameters, and since is the span's first day, if it has one.
	asked url.Values
	since string

	Total *figure
	// Link leads to the sessions of the span.
	Link     string
	Cached   string
	Step     skein.Grouping
	Charts   []chart
	Legend   []series
	Calendar calendar
	Rankings []ranking
	// Running is nil on the hub.
	Running *board
}

// With returns the page's address with one parameter changed.
func (d *dashboard) With(name, value string) string {
	values := maps.Clone(d.asked)
	values.Set(name, value)
	return withQuery("/dashboard", values)
}

func (p *pages) dashboard(r *request) error {
	d := &dashboard{frame: p.frame(r, "dashboard", "Dashboard"), Spans: spans, asked: r.URL.Query()}
	d.By = skein.Grouping(cmp.Or(d.asked.Get("by"), "agent"))
	at := slices.IndexFunc(spans, func(s span) bool { return s.Key == cmp.Or(d.asked.Get("span"), "30d") })
	if at < 0 || d.By != skein.ByAgent && d.By != skein.ByModel {
		return &skein.Error{Code: skein.CodeInvalidArgument, Message: "span must be 7d, 30d, 90d, 1y or all, and by must be agent or model"}
	}
	d.Span = spans[at]
	usage, err := d.usageOverTime(r)
	if err != nil {
		return err
	}
	d.Step = usage.By
	d.Meta = r.view.Meta(usage.Meta)
	d.Legend = p.legend(usage, d.By)
	for _, m := range []measure{costMeasure, tokenMeasure} {
		d.Charts = append(d.Charts, p.chartOf(d, usage, r.now(), m))
	}
	if err := p.addFigures(r, d); err != nil {
		return err
	}
	if d.HasBoard {
		if d.Running, err = boardOf(r); err != nil {
			return err
		}
		d.Running.Sessions = d.Running.Sessions[:min(len(d.Running.Sessions), runningRows)]
	}
	return p.render(r, "dashboard", d)
}

// addFigures adds all that counts sessions.
func (p *pages) addFigures(r *request, d *dashboard) error {
	c, err := takeCensus(r)
	if err != nil {
		return err
	}
	whole := scope{since: d.since}
	totals, err := c.figures(whole)
	if err != nil {
		return err
	}
	d.Total = totals[""]
	d.Link = whole.link()
	if u := d.Total.Usage; u != nil && u.Prompt() > 0 {
		d.Cached = fmt.Sprintf("%.0f%%", 100*float64(u.CacheRead)/float64(u.Prompt()))
	}
	days, err := c.figures(scope{by: skein.ByDay, since: r.now().AddDate(0, 0, -7*heatWeeks).Format(time.DateOnly)})
	if err != nil {
		return err
	}
	d.Calendar = calendarOf(days, r.now())
	titles := map[skein.Grouping]string{skein.ByProject: "Top projects", skein.ByAgent: "Agents", skein.ByModel: "Top models"}
	for _, by := range []skein.Grouping{skein.ByProject, skein.ByAgent, skein.ByModel} {
		table, err := p.rankingOf(c, d, by, titles[by])
		if err != nil {
			return err
		}
		d.Rankings = append(d.Rankings, table)
	}
	return nil
}

func (d *dashboard) usage(r *request, by skein.Grouping) (*skein.UsageReport, error) {
	return r.view.Usage(r.Context(), skein.UsageOptions{By: by, SplitBy: d.By, Since: d.since})
}

// usageOverTime widens a span that nobody chose and that has nothing to show.
func (d *dashboard) usageOverTime(r *request) (*skein.UsageReport, error) {
	d.since = ""
	if d.Span.days > 0 {
		d.since = r.now().AddDate(0, 0, 1-d.Span.days).Format(time.DateOnly)
	}
	usage, err := d.usage(r, d.Span.step)
	if err != nil {
		return nil, err
	}
	if widest := spans[len(spans)-1]; len(usage.Rows) == 0 && r.FormValue("span") == "" && d.Span != widest {
		d.Span = widest
		return d.usageOverTime(r)
	}
	// A few months make too few bars.
	if usage.By == skein.ByMonth && len(periods(usage, 0, r.now())) <= 12 {
		return d.usage(r, skein.ByWeek)
	}
	return usage, nil
}
