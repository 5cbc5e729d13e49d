package skein_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// manySessions has more than a first list stores the text of. The first is the oldest.
func manySessions(t *testing.T, h *testhome.Home) (logs []*testhome.Log) {
	for i := range 120 {
		log := h.Session(fmt.Sprint("s", i)).Prompt(fmt.Sprint("ask", i)).Run("ls", fmt.Sprint("output", i)).Reply("ok")
		at := log.Now.Add(time.Duration(i) * time.Minute)
		testhome.Check(t, os.Chtimes(log.Path, at, at))
		logs = append(logs, log)
	}
	time.Sleep(2 * disk.ClockTick) // a file that has only just changed is read again, text and all
	return logs
}

func TestAFirstListIsWholeWithoutTheText(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	logs := manySessions(t, h)
	c := h.Client()
	summary := func(c *skein.Client, query string) string {
		list, err := c.List(t.Context(), skein.ListOptions{Query: query})
		testhome.Check(t, err)
		usage, err := c.Usage(t.Context(), skein.UsageOptions{})
		testhome.Check(t, err)
		return fmt.Sprint(list.Total, list.Meta.Partial, usage.Total.Calls, usage.Meta.Partial)
	}
	testhome.Equal(t, "the first", summary(c, ""), "120 false 120 false")
	logs[1].Reply("more")
	testhome.Equal(t, "after an append", summary(c, "agent:claude"), "120 false 121 false")
	for _, reader := range []*skein.Client{c, c.WithoutRefresh()} {
		page, err := reader.Read(t.Context(), "claude:s0", skein.ReadOptions{})
		testhome.Check(t, err)
		testhome.Equal(t, "a read", []any{page.Messages[2].Text, page.Meta.Partial}, "[output0 false]")
	}
	testhome.Equal(t, "words in the index as it is", summary(c.WithoutRefresh(), "output0"), "0 true 121 false")

	testhome.Equal(t, "words", summary(h.Client(), "output0"), "1 false 121 false")
	testhome.Equal(t, "and in the index as it is", summary(c.WithoutRefresh(), "output0"), "1 false 121 false")
	queries := []string{"ask3", "output1", "more"}
	testhome.Equal(t, "all", testhome.Everything(t, c, queries...), testhome.Everything(t, h.Fresh().Client(), queries...))
}

func TestTheCatalogFileIsOnlyACopy(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	logs := manySessions(t, h)
	everything := func() string { return testhome.Everything(t, h.Client(), "ask3") }
	everything()
	files, _ := filepath.Glob(filepath.Join(h.Dir, ".cache/skein/*-catalog"))
	if len(files) != 1 {
		t.Skipf("the cache folder is elsewhere on this system: %v", files)
	}
	first, err := os.ReadFile(files[0])
	testhome.Check(t, err)

	logs[5].Title("renamed")
	changed := everything()
	testhome.Equal(t, "with a change that it lacks", changed, testhome.Everything(t, h.Fresh().Client(), "ask3"))
	c := h.Client()
	plan, err := c.PlanDelete(t.Context(), []string{"claude:s77"}, skein.DeleteOptions{Purge: true})
	testhome.Check(t, err)
	_, err = c.Delete(t.Context(), plan)
	testhome.Check(t, err)
	purged, err := os.ReadFile(files[0])
	testhome.Check(t, err)
	title := []byte("ask77")
	testhome.Equal(t, "a purged title", []bool{bytes.Contains(first, title), bytes.Contains(purged, title)}, "[true false]")

	want := everything()
	for name, content := range map[string][]byte{"an earlier one": first, "half": purged[:len(purged)/2], "none": nil} {
		testhome.Check(t, os.WriteFile(files[0], content, 0o600))
		testhome.Equal(t, name, everything(), want)
	}
}

func TestACallThatAForkAndItsOriginBothGainCountsOnce(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	origin := h.Session("origin").Prompt("x").Reply("y")
	fork := origin.Fork("fork").Prompt("own").Reply("z")
	origin.Reply("later")
	c := h.Client()
	calls := func() int64 {
		usage, err := c.Usage(t.Context(), skein.UsageOptions{})
		testhome.Check(t, err)
		return usage.Total.Calls
	}
	testhome.Equal(t, "at first", calls(), 3)
	fork.Reply("its own again")
	testhome.Equal(t, "after a call of its own", calls(), 4)
	const call = `{"type":"assistant","uuid":"both","timestamp":"2026-03-03T00:00:00Z",` +
		`"message":{"id":"both","role":"assistant","content":[{"type":"text","text":"both"}],"usage":{"output_tokens":1}}}` + "\n"
	fork.Raw(call)
	testhome.Equal(t, "after the fork has it", calls(), 5)
	origin.Raw(call)
	testhome.Equal(t, "after both have", calls(), 5)
	testhome.Equal(t, "all", testhome.Everything(t, c), testhome.Everything(t, h.Fresh().Client()))
}
