//go:build linux

package histories

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

// failure ends a history. Failures of one kind are taken for the same when a history is shortened.
type failure struct{ kind, detail string }

func fail(kind, format string, args ...any) { panic(failure{kind, fmt.Sprintf(format, args...)}) }

func must(err error) {
	if err != nil {
		fail("the test cannot go on", "%v", err)
	}
}

// renamed ends the name of the directory that the project is moved to.
const renamed = "-renamed"

// world is one playing of a history.
type world struct {
	binary, project string
	kind            storeKind
	machines        []*machine
	messages        map[word]message
	// pushed are the words that the hub owes.
	pushed map[word]bool
	// bundled are the words that the latest bundle must have.
	bundled map[word]bool
	script  []string
	tally   map[string]int
}

// machine is a home folder, and what skein owes in it.
type machine struct {
	*world
	name, home, data string
	environ          []string
	store            store
	ledger
}

// outcome is what came of a history.
type outcome struct {
	script []string
	tally  map[string]int
	failure
}

// play plays a history in an empty folder, and with an empty hub if it needs one.
func play(h history, binary, dir string, hub *testhome.Hub) (o outcome) {
	w := &world{
		binary: binary, project: filepath.Join(dir, "shop"), kind: h.store,
		messages: map[word]message{}, pushed: map[word]bool{}, tally: map[string]int{},
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			o.failure = cause
		default:
			panic(cause)
		}
		o.script = w.script
		o.tally = w.tally
	}()
	must(os.MkdirAll(w.project, 0o700))
	w.addMachine("laptop", dir, h.linked)
	must(os.MkdirAll(w.project+renamed, 0o700))
	if h.usesHub() || h.usesBundles() {
		w.addMachine("box", dir, false)
	}
	if h.usesHub() {
		hub.SQL("DROP SCHEMA IF EXISTS skein CASCADE")
		for _, m := range w.machines {
			m.environ = append(m.environ, hub.Vars(m.name)...)
			m.environ = append(m.environ, "PGSSLMODE=disable")
		}
	}
	for _, s := range h.steps {
		w.machines[s.machine%len(w.machines)].take(s)
	}
	for _, m := range w.machines {
		m.collect(int(h.seed))
	}
	w.machines[0].collectFromHub()
	return o
}

func (w *world) addMachine(name, dir string, linked bool) {
	home := filepath.Join(dir, name)
	m := &machine{world: w, name: name, home: home, data: filepath.Join(home, ".local", "share", "skein"), ledger: newLedger()}
	m.environ = []string{"HOME=" + home, "XDG_CACHE_HOME=" + home + "-cache", "TMPDIR=" + dir, "PATH=" + w.project, "TZ=UTC"}
	m.store = newStore(w.kind, home, w)
	w.machines = append(w.machines, m)
	if !linked {
		must(os.MkdirAll(m.store.folder(), 0o700))
		return
	}
	target := filepath.Join(home, "disk")
	must(os.MkdirAll(target, 0o700))
	must(os.MkdirAll(filepath.Dir(m.store.folder()), 0o700))
	must(os.Symlink(target, m.store.folder()))
	m.note("%s is a link to ~/disk", m.store.folder())
}

// note adds a line to the script, and returns its place there.
func (m *machine) note(format string, args ...any) int {
	line := fmt.Sprintf(format, args...)
	if len(m.machines) > 1 {
		line = fmt.Sprintf("%-7s %s", m.name+":", line)
	}
	m.script = append(m.script, line)
	return len(m.script) - 1
}

// readable puts short names in place of the ids and folders of a script.
func readable(text string, kind storeKind, dir string) string {
	pairs := []string{filepath.Join(dir, "laptop"), "~", filepath.Join(dir, "box"), "~"}
	s := newStore(kind, "", nil)
	for _, name := range []session(sessionNames) {
		pairs = append(pairs, s.id(name), name.String(), nativeID(s, name), name.String())
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (m *machine) take(s step) {
	switch {
	case s.command != "":
		m.command(s)
	case s.harm != "":
		m.note("%s", s.harm)
		m.harmCopies(s.harm)
		m.forgetCopies(s.harm)
	default:
		must(m.agentActs(s, ""))
	}
}

func (m *machine) agentActs(s step, indent string) error {
	did, err := m.perform(s)
	if err != nil || did == "" {
		return err
	}
	m.note("%sthe agent %s", indent, did)
	m.held, err = m.store.read()
	return err
}

func (m *machine) harmCopies(h harm) {
	kept := filepath.Join(m.data, "kept")
	_ = filepath.WalkDir(kept, func(path string, d fs.DirEntry, err error) error { // there may be none
		switch {
		case err != nil:
		case h == loseCopies && d.IsDir() && path != kept:
			must(os.RemoveAll(path))
			return filepath.SkipDir
		case h == emptyCopies && filepath.Ext(path) == ".zst":
			must(os.Truncate(path, 0))
		case h == corruptCopies && filepath.Ext(path) == ".zst":
			data, err := os.ReadFile(path)
			must(err)
			if len(data) > 0 {
				data[len(data)/2]++
			}
			must(os.WriteFile(path, data, 0o600))
		}
		return nil
	})
}

// arguments fills in a step's command. It returns nil for a version of a session that has none.
func (m *machine) arguments(s step) []string {
	id := m.store.id(s.session)
	if s.has("VERSION") {
		versions := m.skein("keep", "--list", id).Result.Versions
		if len(versions) == 0 {
			return nil
		}
		id = versions[s.choice%len(versions)].ID
	}
	if s.has("FILE") && !m.other().bundle() {
		return nil
	}
	fill := strings.NewReplacer("ID", id, "VERSION", id, "FILE", m.bundleFile(), "OLD", m.project, "NEW", m.project+renamed)
	return strings.Fields(fill.Replace(s.command))
}

func (m *machine) other() *machine { return m.machines[1-slices.Index(m.machines, m)] }

func (w *world) bundleFile() string { return w.project + ".tar" }

// bundle writes all that the machine has, and reports whether that is anything.
func (m *machine) bundle() bool {
	a := m.skein("bundle", "--all", "--file", m.bundleFile())
	m.note("$ skein bundle --all  # %v", a)
	m.bundled = nil
	if !a.vouches() {
		return a.exit == 0
	}
	m.bundled = shown(m.held)
	for w := range m.kept {
		m.bundled[w] = true
	}
	return true
}
