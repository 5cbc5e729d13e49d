package pages

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const (
	// maxBars keeps one session with a wild date from stretching a chart.
	maxBars   = 120
	maxLabels = 5
	maxSeries = 7
	gridLines = 4
	// otherHue is the grey of the series that did not get a colour of their own.
	otherHue = hues - 1
)

// measure is what a chart's height stands for.
type measure struct {
	title string
	of    func(skein.Spending) float64
	// tell writes a sum with the signs of an estimate and of missing prices, and format a mark of the scale.
	tell   func(skein.Spending) string
	format func(float64) string
}

// descending orders sums by the measure, and equal ones by their tokens.
func (m measure) descending(a, b skein.Spending) int {
	return cmp.Or(cmp.Compare(m.of(b), m.of(a)), cmp.Compare(tokenMeasure.of(b), tokenMeasure.of(a)))
}

var (
	costMeasure = measure{
		"Cost", func(s skein.Spending) float64 { return *cmp.Or(s.CostUSD, new(0.0)) }, spent,
		func(usd float64) string {
			if usd == math.Trunc(usd) {
				return "$" + present.Exact(int64(usd))
			}
			return "$" + strconv.FormatFloat(usd, 'f', max(2, 1-int(math.Ceil(math.Log10(usd)))), 64)
		},
	}
	tokenMeasure = measure{
		"Tokens", func(s skein.Spending) float64 { return float64(cmp.Or(s.Usage, &session.Usage{}).Total()) },
		func(s skein.Spending) string { return present.Tokens(s.Usage) },
		func(n float64) string {
			noZeros := strings.NewReplacer(".00k", "k", ".0k", "k", ".00M", "M", ".0M", "M", ".00B", "B", ".0B", "B")
			return noZeros.Replace(present.Count(int64(n)))
		},
	}
)

// series is one colour of the charts.
type series struct {
	key, Label string
	Hue        int
}

// chart is stacked bars. Places and sizes are percentages, so it fits any width without scaling its text.
type chart struct {
	Title  string
	Bars   []bar
	Grid   []tick
	Labels []tick
	// Latest is the last bar with calls, at which the keyboard enters.
	Latest string
	// Nothing says why there are no bars.
	Nothing string
}

type tick struct {
	At   float64
	Text string
}

type bar struct {
	X, Width float64
	// Link is empty for an idle stretch.
	Key, Tip, Link string
	Slices         []slice
}

type slice struct {
	Y, Height float64
	Hue       int
}

// legend gives the largest series a colour each; an agent keeps that of its badge if it is free.
func (p *pages) legend(usage *skein.UsageReport, by skein.Grouping) (legend []series) {
	sizes := map[string]float64{}
	for _, row := range usage.Rows {
		for _, part := range row.Parts {
			sizes[part.Key] += tokenMeasure.of(part.Spending)
		}
	}
	keys := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	for _, key := range keys[:min(len(keys), maxSeries)] {
		s := series{key: key, Label: present.Line(key)}
		if by == skein.ByAgent {
			s.Label = p.badge(key).Title
			s.Hue = p.badge(key).Hue % otherHue
		}
		for slices.ContainsFunc(legend, func(other series) bool { return other.Hue == s.Hue }) {
			s.Hue = (s.Hue + 1) % otherHue
		}
		legend = append(legend, s)
	}
	if len(keys) > maxSeries {
		legend = append(legend, series{Label: "Others", Hue: otherHue})
	}
	return legend
}

func keyLayout(by skein.Grouping) string {
	if by == skein.ByMonth {
		return "2006-01"
	}
	return time.DateOnly
}

// periods returns the start of every bar, idle ones included: those of the
// last days, or with no days, those from the first row to the last.
func periods(usage *skein.UsageReport, days int, now time.Time) (starts []time.Time) {
	for _, row := range usage.Rows {
		if start, err := time.Parse(keyLayout(usage.By), row.Key); err == nil {
			starts = append(starts, start)
		}
	}
	if len(starts) == 0 {
		return nil
	}
	first := starts[0]
	last := starts[len(starts)-1]
	if days > 0 {
		year, month, day := now.Date()
		last = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		first = last.AddDate(0, 0, 1-days)
	}
	months, step := 0, 1
	switch usage.By {
	case skein.ByMonth:
		months, step = 1, 0
	case skein.ByWeek:
		monday := func(t time.Time) time.Time { return t.AddDate(0, 0, -(int(t.Weekday())+6)%7) }
		first = monday(first)
		last = monday(last)
		step = 7
	}
	starts = nil
	for at := last; !at.Before(first) && len(starts) < maxBars; at = at.AddDate(0, -months, -step) {
		starts = append(starts, at)
	}
	slices.Reverse(starts)
	return starts
}

// scopeOf returns the days of one bar. The first can begin before the span does.
func scopeOf(start time.Time, by skein.Grouping, since string) scope {
	end := start
	switch by {
	case skein.ByWeek:
		end = start.AddDate(0, 0, 6)
	case skein.ByMonth:
		end = start.AddDate(0, 1, -1)
	}
	return scope{since: max(start.Format(time.DateOnly), since), until: end.Format(time.DateOnly)}
}

func (p *pages) chartOf(d *dashboard, usage *skein.UsageReport, now time.Time, m measure) chart {
	c := chart{Title: m.title, Nothing: "Nothing was recorded in this time."}
	starts := periods(usage, d.Span.days, now)
	rows := map[string]skein.UsageRow{}
	most := 0.0
	for _, row := range usage.Rows {
		rows[row.Key] = row
	}
	for _, start := range starts {
		most = max(most, m.of(rows[start.Format(keyLayout(usage.By))].Spending))
	}
	if most == 0 && len(usage.Total.UnpricedModels) > 0 {
		c.Nothing = "The models of this time have no known price."
	}
	if most == 0 {
		return c
	}
	step := roundUp(most / gridLines)
	lines := math.Ceil(most / step)
	for i := 0.0; i <= lines; i++ {
		c.Grid = append(c.Grid, tick{100 - 100*i/lines, m.format(step * i)})
	}
	layout := "Jan 2"
	labels := maxLabels
	if usage.By == skein.ByMonth {
		layout = "Jan 2006"
	} else if starts[0].Year() != now.Year() {
		layout = "Jan 2 ’06"
		labels-- // a phone has no room for as many
	}
	slot := 100 / float64(len(starts))
	every := (len(starts) + labels - 1) / labels
	for i, start := range starts {
		middle := slot * (float64(i) + 0.5)
		row := rows[start.Format(keyLayout(usage.By))]
		if i%every == every/2 {
			c.Labels = append(c.Labels, tick{middle, start.Format(layout)})
		}
		width := min(slot*0.78, 9)
		days := scopeOf(start, usage.By, d.since)
		b := bar{X: middle - width/2, Width: width, Key: days.since, Tip: days.period() + ": nothing"}
		if row.Key != "" {
			b.Tip = days.period() + ": " + m.tell(row.Spending) + p.breakdown(row.Parts, d.By, m)
			b.Link = days.link()
			c.Latest = b.Key
		}
		b.stack(row.Parts, d.Legend, m, step*lines)
		c.Bars = append(c.Bars, b)
	}
	return c
}

// breakdown gives each agent or model of a bar a line, the largest first.
func (p *pages) breakdown(parts []skein.UsagePart, by skein.Grouping, m measure) (lines string) {
	largest := func(a, b skein.UsagePart) int { return m.descending(a.Spending, b.Spending) }
	for _, part := range slices.SortedStableFunc(slices.Values(parts), largest) {
		lines += "\n" + p.nameOf(scope{by: by, key: part.Key}) + ": " + m.tell(part.Spending)
	}
	return lines
}

func (b *bar) stack(parts []skein.UsagePart, legend []series, m measure, top float64) {
	values := make([]float64, len(legend))
	for _, part := range parts {
		at := slices.IndexFunc(legend, func(s series) bool { return s.key == part.Key })
		if at < 0 {
			at = len(legend) - 1
		}
		values[at] += m.of(part.Spending)
	}
	y := 100.0
	for i, value := range values {
		if value > 0 {
			height := 100 * value / top
			y -= height
			b.Slices = append(b.Slices, slice{y, height, legend[i].Hue})
		}
	}
}

// roundUp returns the next number that is 1, 2 or 5 times a power of ten.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	for _, factor := range []float64{1, 2, 5} {
		if n <= factor*unit {
			return factor * unit
		}
	}
	return 10 * unit
}
