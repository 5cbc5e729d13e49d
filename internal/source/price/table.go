package price

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/setup/config"
	"github.com/skein-cli/skein/internal/wire"
)

var (
	//go:embed listed.txt
	listed string
	//go:embed extra.txt
	extra string
)

// Table prices models. It is safe for concurrent use.
type Table struct {
	overrides map[string]config.Price
	// path is that of the list that an update saved.
	path    string
	current atomic.Pointer[func() *edition]
}

// edition is the table as it was read at one time.
type edition struct {
	// models holds each one's prices by [spelling], oldest first.
	models map[string][]*Model
	date   string
	// problem is why the saved list is not used.
	problem error
	// found is by a tally's model. It is replaced whole, so that reading it, once for each tally, takes no lock.
	found atomic.Pointer[map[string]*finding]
}

// finding is what a tally's model stands for.
type finding struct {
	terms   wire.Terms
	periods []*Model
}

// at returns the prices at a time in Unix milliseconds, or nil. 0 means now.
func (f *finding) at(millis int64) (found *Model) {
	for _, m := range f.periods {
		found = m
		if millis != 0 && millis < m.Until.UnixMilli() {
			break
		}
	}
	return found
}

// New returns the built-in prices, under the list saved in dataDir, under the configuration's. It reads them on first use.
func New(c *config.Config, dataDir string) (*Table, error) {
	t := &Table{overrides: c.Prices, path: filepath.Join(dataDir, "prices.txt")}
	t.forget()
	for name, p := range c.Prices {
		rates := map[string]*float64{"input": p.Input, "output": p.Output, "cache_read": p.CacheRead, "cache_write": p.CacheWrite}
		for key, value := range rates {
			if value == nil && (key == "input" || key == "output") {
				return nil, c.Invalid("is required, in dollars per million tokens", "prices", name, key)
			}
			if value != nil && !isRate(*value) {
				return nil, c.Invalid("must be zero or more dollars per million tokens", "prices", name, key)
			}
		}
	}
	return t, nil
}

func isRate(x float64) bool { return x >= 0 && x < 1e6 }

func (t *Table) forget() { t.current.Store(new(sync.OnceValue(t.load))) }

func (t *Table) edition() *edition { return (*t.current.Load())() }

func (t *Table) load() *edition {
	builtIn, _ := parseList(listed) // a test checks both files
	additions, _ := parseList(extra)
	lists := []list{builtIn, additions}
	e := &edition{models: make(map[string][]*Model, 512), date: builtIn.date}
	e.found.Store(&map[string]*finding{})
	switch saved, err := t.saved(); {
	case err != nil:
		e.problem = fmt.Errorf("%s is not used: %w", t.path, err)
	case saved.date >= builtIn.date:
		lists = append(lists, saved)
		e.date = saved.date
	default: // a newer skein has come since
		lists = slices.Insert(lists, 0, saved)
	}
	for _, l := range lists {
		for _, m := range l.models {
			e.add(m)
		}
	}
	return e
}

func (t *Table) saved() (list, error) {
	text, err := disk.ReadFile(t.path)
	if disk.Missing(err) {
		return list{}, nil
	}
	if err != nil {
		return list{}, err
	}
	return parseList(string(text))
}

// add replaces any prices for the same period.
func (e *edition) add(m *Model) {
	key := spelling(m.Name)
	periods := slices.DeleteFunc(e.models[key], func(old *Model) bool { return old.Until.Equal(m.Until) })
	at := slices.IndexFunc(periods, func(later *Model) bool {
		return !m.Until.IsZero() && (later.Until.IsZero() || later.Until.After(m.Until))
	})
	if at < 0 {
		at = len(periods)
	}
	e.models[key] = slices.Insert(periods, at, m)
}

// Date returns the day of the newest list in use, and why a saved one is not, if so.
func (t *Table) Date() (day string, problem error) { return t.edition().date, t.edition().problem }

// Periods returns a model's prices, oldest first; none if it is unknown.
func (t *Table) Periods(name string) []*Model { return t.lookUp(name).periods }

func (t *Table) lookUp(model string) *finding {
	e := t.edition()
	known := *e.found.Load()
	if f := known[model]; f != nil {
		return f
	}
	f := &finding{terms: wire.TermsOf(model)}
	f.periods = t.find(e, f.terms.Model)
	more := maps.Clone(known)
	more[model] = f
	e.found.Store(&more) // one that is lost in a race is found again
	return f
}

// Find returns a model's latest prices, or nil.
func (t *Table) Find(name string) *Model { return t.At(name, 0) }

// At returns a model's prices at a time in Unix milliseconds, or nil. 0 means now.
func (t *Table) At(name string, millis int64) *Model { return t.lookUp(name).at(millis) }

// Key is the same for every spelling of one model.
func (t *Table) Key(name string) string {
	if m := t.Find(name); m != nil {
		return undated(spelling(m.Name))
	}
	return undated(spelling(withoutProvider(name)))
}

func (t *Table) find(e *edition, name string) (periods []*Model) {
	names := candidates(name)
	for _, candidate := range slices.Backward(names) {
		if found := e.models[candidate]; found != nil {
			periods = found
		}
	}
	for _, candidate := range names {
		for key, p := range t.overrides {
			if spelling(key) == candidate {
				return []*Model{overridden(key, p, periods)}
			}
		}
	}
	return periods
}

// overridden prices cached tokens as input where the override leaves them out.
func overridden(name string, p config.Price, listed []*Model) *Model {
	m := &Model{
		Name: name, Source: "config.toml", anyTerms: true,
		Rates: Rates{*p.Input, *p.Output, *cmp.Or(p.CacheRead, p.Input), *cmp.Or(p.CacheWrite, p.Input)},
	}
	if len(listed) > 0 {
		m.Window = listed[len(listed)-1].Window
	}
	return m
}
