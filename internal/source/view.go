package source

import (
	"context"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/tmux"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/signs"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/source/price"
)

// View is one consistent look at the sessions, for one goroutine. Its rows outlive it; its records do not.
type View struct {
	Setup   *setup.Setup
	Prices  *price.Table
	Catalog *catalog.Catalog
	Records index.Records
	Now     time.Time
	// Meta gathers the warnings of the answer.
	Meta fault.Meta
	// Refreshed is what the refresh before this look did, if there was one.
	Refreshed refresh.Result

	// Labels is empty if there is a LabelsProblem.
	Labels        labels.Set
	LabelsProblem error
	// Roster says which sessions are kept.
	Roster func() *vault.Roster

	// SkipPlaces has Describe leave out where a session is shown, which takes a run of tmux.
	SkipPlaces bool

	ctx    context.Context
	engine *search.Engine
	// open holds the sessions that are running, by agent and native id, for the agents asked about so far.
	open  map[string]map[string]*Holder
	panes func() tmux.Panes
	signs func() signs.Signs
	// lacksOnlyText reports that Meta is partial for no other reason.
	lacksOnlyText bool
	// usedTitles reports that some state was read from a terminal's title, which changes without notice.
	usedTitles bool
	// rates remembers the results of blendedRate.
	rates map[string]float64
}

// NeedsNoText says that the answer is whole without any text that is yet to be stored, unless a selection needs that.
func (v *View) NeedsNoText(s Selection) {
	if v.lacksOnlyText && !s.needsText() {
		v.Meta.Partial = false
	}
}

// Viewer makes the views of one source. Those of one snapshot share a catalog.
type Viewer struct {
	Setup  *setup.Setup
	Prices *price.Table
	// Scope returns the test for the entries that belong in a catalog.
	Scope func() func(*index.Entry) bool

	mutex  sync.Mutex
	latest *derived
}

// derived is what is worked out once from a snapshot.
type derived struct {
	catalog *catalog.Catalog
	engine  *search.Engine
}

// Visit calls fn with a view of a snapshot of records.
func (w *Viewer) Visit(
	ctx context.Context, records index.Records, snapshot *index.Snapshot, meta fault.Meta, fn func(*View) error,
) (fault.Meta, error) {
	d := w.derive(snapshot)
	v := &View{
		Setup: w.Setup, Prices: w.Prices, Catalog: d.catalog, Records: records, Now: time.Now(), Meta: meta,
		Roster: sync.OnceValue(w.Setup.Vault().Roster),
		ctx:    ctx, engine: d.engine, open: map[string]map[string]*Holder{},
		panes: sync.OnceValue(func() tmux.Panes { return w.Setup.Tmux().Panes(ctx) }),
		signs: sync.OnceValue(func() signs.Signs { return signs.Load(w.Setup.Dirs.Cache) }),
	}
	if v.Labels, v.LabelsProblem = labels.Load(w.Setup.Dirs.Data); v.LabelsProblem != nil {
		v.Meta.Warn("names, tags and stars are not shown: " + v.LabelsProblem.Error())
	}
	err := fn(v)
	return v.Meta, err
}

func (w *Viewer) derive(snapshot *index.Snapshot) *derived {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var latest index.Counters
	if w.latest != nil {
		latest = w.latest.catalog.Snapshot.Counters
		if latest == snapshot.Counters {
			return w.latest
		}
	}
	sessions := catalog.New(snapshot, w.Scope())
	d := &derived{sessions, search.NewEngine(sessions)}
	// A slow reader's older snapshot must not push out the one that everyone else wants.
	isOlder := latest.Birth == snapshot.Birth && latest.Removal == snapshot.Removal && latest.Generation > snapshot.Generation
	if !isOlder {
		w.latest = d
	}
	return d
}
