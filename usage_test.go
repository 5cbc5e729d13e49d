package skein_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/opencode"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

// outputs returns each row's output tokens.
func outputs(t *testing.T, c *skein.Client, o skein.UsageOptions) string {
	t.Helper()
	report, err := c.Usage(t.Context(), o)
	testhome.Check(t, err)
	var rows []string
	for _, row := range report.Rows {
		rows = append(rows, fmt.Sprint(row.Key, "=", row.Usage.Output))
	}
	return sorted(strings.Join(rows, " "))
}

func TestCopiedCallsAreCreditedToTheOriginalInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, forkFirst := range []bool{false, true} {
		h := testhome.New(t)
		c := h.Client()
		origin := h.Session("origin").Prompt("a").Reply("b").Reply("c")
		origin.Subagent("sub").Prompt("d").Reply("e")
		fork := origin.Fork("fork").Prompt("f").Reply("g")
		if forkFirst {
			testhome.Check(t, os.Rename(origin.Path, origin.Path+".away"))
			testhome.Found(t, c, "")
			testhome.Check(t, os.Rename(origin.Path+".away", origin.Path))
		}
		const want = "claude:agent-sub=1 claude:fork=1 claude:origin=2"
		testhome.Equal(t, "by session", outputs(t, c, skein.UsageOptions{By: skein.BySession}), want)
		page, err := c.Read(t.Context(), fork.ID, skein.ReadOptions{})
		testhome.Equal(t, "the fork", []any{page.Session.ForkedFrom, page.Messages[2].Inherited, page.Messages[3].Inherited, err},
			"[claude:origin true false <nil>]")
		info, err := c.Get(t.Context(), origin.ID)
		testhome.Equal(t, "own and inclusive", []any{info.Session.Usage.Output, info.Session.InclusiveUsage.Output,
			*info.Session.InclusiveCostUSD, err}, "[2 3 0.000135 <nil>]")
		testhome.Equal(t, "a query counts subagents", outputs(t, c, skein.UsageOptions{By: skein.ByAgent, Query: "b"}), "claude=3")

		testhome.Check(t, os.Remove(origin.Path))
		testhome.Equal(t, "after the original is erased", outputs(t, c, skein.UsageOptions{By: skein.BySession}), want)
	}
}

func TestPastTotalsNeitherShrinkNorDouble(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	l := h.Session("s").Prompt("confidential words").Reply("b")
	check := func(what, want string) {
		t.Helper()
		testhome.Equal(t, what, outputs(t, c, skein.UsageOptions{By: skein.ByProject}), "/home/dev/src/shop="+want)
	}
	check("at first", "1")
	l.Reply("c")
	check("appended", "2")
	text, _ := os.ReadFile(l.Path)
	testhome.Check(t, errors.Join(os.Remove(l.Path), os.RemoveAll(filepath.Join(h.Dir, ".cache"))))
	check("erased, and the index too", "2")
	testhome.Equal(t, "listed", testhome.Found(t, c, ""), "")
	l.Raw(string(text)).Reply("d")
	check("back again", "3")
	testhome.Check(t, os.Remove(l.Path))
	check("erased again", "3")
	if ledger, err := os.ReadFile(filepath.Join(h.Dir, ".local/share/skein/usage.db")); err != nil ||
		strings.Contains(string(ledger), "confidential") {
		t.Errorf("the ledger is missing or holds text: %v", err)
	}
	h.Write(".local/share/skein/usage.db", "damaged")
	h.Session("new").Prompt("x").Reply("y")
	report, err := c.Usage(t.Context(), skein.UsageOptions{})
	testhome.Equal(t, "a damaged ledger is a warning", []any{report.Total.Usage.Output, len(report.Meta.Warnings), err}, "[4 1 <nil>]")
}

// The file was written by the first release, and every later one must read it.
func TestFirstLedgerFormatOpens(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	ledger, err := os.ReadFile("testdata/usage-1.db")
	testhome.Check(t, err)
	h.Write(".local/share/skein/usage.db", string(ledger))
	report, err := h.Client().Usage(t.Context(), skein.UsageOptions{Timezone: "UTC", SplitBy: skein.ByModel})
	testhome.Check(t, err)
	testhome.Equal(t, "totals", []any{report.Rows[0].Key, report.Rows[0].Parts[0].Key, *report.Total.Usage},
		"[2026-12-25 claude-sonnet-4-5 {6357 363 20121 1347}]")
}

func TestCallsFallOnTheirOwnLocalDay(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	l := h.Session("s").Prompt("x")
	// Paris moves its clocks forward on 29 March 2026; Kathmandu is 5:45 ahead.
	times := []string{
		"2026-03-28T22:59:00Z", "2026-03-28T23:01:00Z", "2026-03-29T18:14:00Z", "2026-03-29T18:16:00Z", "2026-03-29T22:01:00Z",
	}
	for _, at := range times {
		l.Now, _ = time.Parse(time.RFC3339, at)
		l.Reply("y")
	}
	c := h.Client()
	for _, test := range []struct {
		o    skein.UsageOptions
		want string
	}{
		{skein.UsageOptions{Timezone: "UTC"}, "2026-03-28=2 2026-03-29=3"},
		{skein.UsageOptions{Timezone: "Europe/Paris"}, "2026-03-28=1 2026-03-29=3 2026-03-30=1"},
		{skein.UsageOptions{Timezone: "Asia/Kathmandu"}, "2026-03-29=3 2026-03-30=2"},
		{skein.UsageOptions{Timezone: "Europe/Paris", By: skein.ByWeek}, "2026-03-23=4 2026-03-30=1"},
		{skein.UsageOptions{Timezone: "Europe/Paris", By: skein.ByMonth, Since: "2026-03-29", Until: "2026-03-29"}, "2026-03=3"},
	} {
		testhome.Equal(t, fmt.Sprintf("%+v", test.o), outputs(t, c, test.o), test.want)
	}
	cases := map[string]skein.UsageOptions{
		"Mars/Base": {Timezone: "Mars/Base"}, "2026-02-30": {Since: "2026-02-30"}, "hour": {By: "hour"},
		"2026-01": {Since: "2026-02", Until: "2026-01"},
	}
	for named, o := range cases {
		if _, err := c.Usage(t.Context(), o); !errors.Is(err, skein.CodeInvalidArgument) || !strings.Contains(err.Error(), named) {
			t.Errorf("%s: %v", named, err)
		}
	}
}

func TestEachCallIsPricedByItsOwnModelAndSize(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	l := h.Session("priced").Prompt("x").Billed("short", session.Usage{Input: 100_000, Output: 10_000}) // 0.30 + 0.15
	c := h.Client()
	testhome.Found(t, c, "")
	l.Billed("long", session.Usage{Input: 100_000, CacheRead: 200_000, Output: 10_000}) // 2 * (0.30 + 0.06) + 1.5 * 0.15
	l.Model = "claude-haiku-4-5"
	l.Billed("cheap", session.Usage{CacheWrite: 100_000}) // 0.125
	unknown := h.Session("unknown")
	unknown.Model = "claude-sonnet-4-5-turbo"
	unknown.Prompt("x").Billed("y", session.Usage{Input: 1e6})
	h.Session("unbilled").Prompt("x")

	report, err := c.Usage(t.Context(), skein.UsageOptions{By: skein.BySession})
	testhome.Check(t, err)
	testhome.Equal(t, "total", []any{*report.Total.CostUSD, report.Total.CostEstimated, report.Total.UnpricedModels, report.Rows[1].CostUSD},
		"[1.52 true [claude-sonnet-4-5-turbo] <nil>]")
	info, _ := c.Get(t.Context(), "unbilled")
	testhome.Equal(t, "not recorded is not zero", []any{info.Session.Usage, info.Session.CostUSD}, "[<nil> <nil>]")

	h.Write(".config/skein/config.toml", "[prices.'claude-sonnet-4.5-turbo']\ninput = 7\noutput = 1\n")
	info, _ = h.Client().Get(t.Context(), "unknown")
	testhome.Equal(t, "an override", *info.Session.CostUSD, 7)
}

func TestStatsDescribeTheCourseOfASession(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	l := h.Session("s").Prompt("a").Run("make", "Exit code 2").Edit("/p/a.go").Tool("Read", map[string]any{"file_path": "/p/b.go"}, "text").
		Reply("b")
	l.Raw(`{"type":"system","subtype":"compact_boundary","uuid":"c"}` + "\n").Now = l.Now.Add(time.Hour)
	l.Prompt("c").Billed("d", session.Usage{Input: 5, CacheRead: 20})
	c := h.Client()
	s, err := c.SessionStats(t.Context(), l.ID)
	testhome.Check(t, err)
	testhome.Equal(t, "one", []any{s.Turns, *s.DurationSeconds, *s.ActiveSeconds, s.Tools, s.FilesChanged, s.FilesRead, s.Compactions,
		len(s.Context), s.Context[1].Tokens},
		"[2 3609 8 [{Bash 1 1} {Edit 1 0} {Read 1 0}] [/p/a.go] [/p/b.go] 1 2 25]")
	all, err := c.Stats(t.Context(), skein.ListOptions{})
	testhome.Check(t, err)
	file, _ := os.Stat(l.Path)
	testhome.Equal(t, "all", []any{all.Total.Sessions, all.Total.Bytes == file.Size(), all.Agents[0].Mark, all.Projects[0].Key,
		len(all.Tools)}, "[1 true Ca /home/dev/src/shop 3]")
}

func TestReplayedCountsAreMatchedAgainstTheParentOnly(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	// Each replays the parent's turn at a fresh time, and the siblings' own turns are of equal size.
	rollout := func(hour int, id, relation string, totals ...int) {
		at := fmt.Sprintf(`{"timestamp":"2026-03-02T%d:00:00Z",`, hour)
		text := at + fmt.Sprintf(`"type":"session_meta","payload":{"id":%q%s}}`+"\n", id, relation)
		for _, total := range totals {
			text += at + `"type":"event_msg","payload":{"type":"agent_message","message":"ok"}}` + "\n" +
				at + `"type":"event_msg","payload":{"type":"token_count","info":` +
				fmt.Sprintf(`{"total_token_usage":{"input_tokens":%d,"output_tokens":%[1]d}}}}`+"\n", total)
		}
		h.Write(".codex/sessions/2026/03/02/rollout-2026-03-02T10-00-00-"+id+".jsonl", text)
	}
	rollout(10, "parent", "", 100)
	rollout(11, "left", `,"forked_from_id":"parent"`, 100, 107)
	rollout(12, "right", `,"forked_from_id":"parent"`, 100, 107)
	rollout(13, "spawned", `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"parent"}}}`, 100, 107)
	rollout(14, "mute", "")
	rollout(15, "first", `,"forked_from_id":"mute"`, 3)
	rollout(16, "orphan", `,"forked_from_id":"missing"`, 5)
	testhome.Equal(t, "by session", outputs(t, h.Client(), skein.UsageOptions{By: skein.BySession}),
		"codex:first=3 codex:left=7 codex:orphan=5 codex:parent=100 codex:right=7 codex:spawned=7")
}

func TestAPriceThatChangesBetweenTheTalliesBoundaries(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	list := h.Write("list.json", `{"anthropic":{"models":{"claude-sonnet-4-5":
		{"cost":{"input":1,"output":1,"tiers":[{"tier":{"size":1000},"input":10,"output":10}]}}}}}`)
	log := h.Session("s").Prompt("a").Billed("b", session.Usage{Input: 1000}).Billed("c", session.Usage{Input: 1001})
	c := h.Client()
	_, err := c.UpdatePrices(t.Context(), list)
	testhome.Check(t, err)
	info, err := c.Get(t.Context(), log.ID)
	testhome.Check(t, err)
	testhome.Equal(t, "cost", *info.Session.CostUSD, 0.01101)
}

func TestAForkOfOpenCodeIsBilledOnlyWithoutItsOrigin(t *testing.T) {
	t.Parallel()
	const origin = "ses_d544abe16ffedbvvzFQbr4ZFI7"
	var outputs []int64
	for _, erase := range []string{"", origin} {
		s := agenttest.Load(t, opencode.New, "internal/agents/opencode/testdata/database")
		s.SQL(t, ".local/share/opencode/opencode.db", "DELETE FROM session WHERE id = ?", erase)
		c, err := skein.Open(skein.Options{Environ: []string{"HOME=" + s.Env.Home, "USERPROFILE=" + s.Env.Home}})
		testhome.Check(t, err)
		defer c.Close()
		report, err := c.Usage(t.Context(), skein.UsageOptions{})
		testhome.Check(t, err)
		outputs = append(outputs, report.Total.Usage.Output)
		testhome.Equal(t, "the fork is found by what it copied", strings.Contains(testhome.Found(t, c, "quokka health"), "ses_d5445"), true)
	}
	testhome.Equal(t, "output without the origin", outputs[1], outputs[0])
}

func TestFamiliesTakeInTheirSubagentsCalls(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("top").Prompt("the task").Reply("ok").Subagent("sub").Prompt("a part").Reply("ok")
	usage, err := h.Client().Usage(t.Context(), skein.UsageOptions{By: skein.BySession, Families: true})
	testhome.Check(t, err)
	testhome.Equal(t, "rows", []any{len(usage.Rows), usage.Rows[0].Key, usage.Rows[0].Title, usage.Rows[0].Calls}, "[1 claude:top the task 2]")
}

func TestOfTwoCopiesTheOneThatWentOnLastInherits(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	one, two := twoAlike(t, h)
	now := one.Now
	for _, next := range []*testhome.Log{two, two, one, one, two} {
		testhome.Found(t, c, "")
		now = now.Add(time.Hour)
		next.Now = now
		next.Prompt("more").Reply("again")
		got := outputs(t, c, skein.UsageOptions{By: skein.BySession})
		_, err := c.Refresh(t.Context(), skein.RefreshOptions{Rebuild: true})
		testhome.Check(t, err)
		testhome.Equal(t, "by session", got, outputs(t, c, skein.UsageOptions{By: skein.BySession}))
	}
}

// copyOf writes a session's log, as it is now, to another folder.
func copyOf(t *testing.T, h *testhome.Home, l *testhome.Log, folder string) *testhome.Log {
	text, err := os.ReadFile(l.Path)
	testhome.Check(t, err)
	other := *l
	other.Path = h.Write(folder+"/"+filepath.Base(l.Path), string(text))
	return &other
}

// twoAlike returns a session and a copy under another id, which have the same first time.
func twoAlike(t *testing.T, h *testhome.Home) (one, two *testhome.Log) {
	one = h.Session("one").Prompt("a").Reply("b")
	text, err := os.ReadFile(one.Path)
	testhome.Check(t, err)
	two = h.Session("two").Raw(string(text))
	two.Last = one.Last
	two.Now = one.Now
	return one, two
}

func TestAnOlderCopyInAnotherRootTakesNoCalls(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Write(".config/skein/config.toml", "[agents.claude]\nroots = ['~/backup']\n")
	one, two := twoAlike(t, h)
	copyOf(t, h, two, "backup/projects/p")
	one.Prompt("more").Reply("again")
	two.Now = one.Now.Add(time.Hour)
	two.Prompt("other").Reply("else")
	usage, err := h.Client().Usage(t.Context(), skein.UsageOptions{})
	testhome.Check(t, err)
	testhome.Equal(t, "calls", usage.Total.Calls, 3)
}

func TestATwinThatIsTakenUpAgainInheritsAsItsSessionDid(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	_, two := twoAlike(t, h)
	twin := copyOf(t, h, two, ".claude/projects/other")
	two.Prompt("more")
	time.Sleep(2 * disk.ClockTick) // or the next refresh reads them all again
	testhome.Found(t, c, "more")
	twin.Now = two.Now.Add(time.Hour)
	twin.Prompt("other")
	usage, err := c.Usage(t.Context(), skein.UsageOptions{})
	testhome.Check(t, err)
	testhome.Equal(t, "calls", usage.Total.Calls, 1)
}

func TestAnErasedSessionCountsInFullThoughAnOlderCopyWasInAnotherRoot(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Write(".config/skein/config.toml", "[agents.claude]\nroots = ['~/backup']\n")
	c := h.Client()
	s := h.Session("s").Prompt("a").Reply("b")
	testhome.Found(t, c, "")
	backup := copyOf(t, h, s, "backup/projects/p")
	testhome.Found(t, c, "")
	s.Prompt("more").Reply("again")
	testhome.Check(t, os.Remove(backup.Path))
	testhome.Found(t, c, "")
	testhome.Check(t, os.Remove(s.Path))
	_, err := c.Refresh(t.Context(), skein.RefreshOptions{Rebuild: true})
	testhome.Check(t, err)
	usage, err := c.Usage(t.Context(), skein.UsageOptions{})
	testhome.Check(t, err)
	testhome.Equal(t, "calls", usage.Total.Calls, 2)
}
