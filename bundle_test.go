package skein_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// The first skein that had bundles wrote testdata/bundle-1/bundle.tar in /home/dev, from the stores and the data folder of
// release-1, after one session was rewritten and two were erased. data/ is what a machine without agents had once it had
// imported that and moved the project to /home/box/store. People have such files: if these tests fail, change the code.
const bundleFixture = "testdata/bundle-1"

// wantBundled checks all that the fixture's bundle has.
func wantBundled(t *testing.T, c *skein.Client, cwd string) {
	t.Helper()
	list, err := c.List(t.Context(), skein.ListOptions{Subagents: true})
	testhome.Check(t, err)
	var got []string
	for _, s := range list.Sessions {
		got = append(got, fmt.Sprintf("%s %q %d %v %t", s.ID, s.Title, s.MessageCount, s.Tags, s.Starred))
		testhome.Equal(t, "the directory of "+s.ID, s.Cwd, cwd)
	}
	slices.Sort(got)
	testhome.Equal(t, "sessions", got, []string{
		`claude:agent-helper "Look around" 2 [] false`,
		`claude:family "Slow cart" 4 [cart perf] false`,
		`claude:sent "Start the tapir." 4 [] false`,
		`claude:shrunk "Count the wombats." 3 [] true`,
		`claude:trashed-kept "Feed the axolotl." 2 [] false`,
		keptRollout + ` "Pangolin" 2 [] false`,
		trashedRollout + ` "Marmoset" 2 [] false`,
		`goose:20260302_1 "Capybara" 2 [] false`,
		`goose:20260302_2 "Ocelot" 1 [] false`,
	})
	testhome.Equal(t, "only in a version", testhome.Found(t, c, "okapis"), "shrunk")
	usage, err := c.Usage(t.Context(), skein.UsageOptions{Query: `dir:"` + cwd + `"`})
	testhome.Check(t, err)
	testhome.Equal(t, "calls and tokens", fmt.Sprint(usage.Total.Calls, usage.Total.Usage), "9 &{900 90 45 27}")
}

func TestTheFirstBundleImports(t *testing.T) {
	home := testhome.New(t)
	home.Write(".claude/settings.json", "{}")
	c := home.Client()
	file, err := os.Open(filepath.Join(bundleFixture, "bundle.tar"))
	testhome.Check(t, err)
	defer file.Close()
	_, err = c.Import(t.Context(), file, skein.ImportOptions{Cwd: home.Dir})
	testhome.Check(t, err)
	wantBundled(t, c, home.Dir)
	placed, err := filepath.Glob(filepath.Join(home.Dir, ".claude", "projects", "*", "*.jsonl"))
	testhome.Check(t, err)
	testhome.Equal(t, "placed", len(placed), 4)
}

func TestTheFirstImportedCopiesAndMovesOpen(t *testing.T) {
	home := testhome.New(t)
	home.Vars = []string{"SKEIN_DATA_DIR=" + filepath.Join(home.Dir, "data")}
	for name, content := range filesUnder(t, filepath.Join(bundleFixture, "data")) {
		home.Write("data/"+name, content)
	}
	c := home.Client()
	wantBundled(t, c, "/home/box/store")
	restored, err := c.Restore(t.Context(), "claude:family")
	testhome.Check(t, err)
	testhome.Equal(t, "restored to", restored.Session.Path, filepath.Join(home.Dir, ".claude", "projects", "-home-box-store", "family.jsonl"))
}
