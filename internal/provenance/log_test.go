package provenance_test

import (
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

func todos(w worker, statusAndTask ...string) {
	var list []map[string]any
	for i := 0; i < len(statusAndTask); i += 2 {
		list = append(list, map[string]any{"status": statusAndTask[i], "content": statusAndTask[i+1]})
	}
	w.Tool("TodoWrite", map[string]any{"todos": list}, "noted")
}

func TestALogHoldsItsPeriodAlone(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const day = 24 * time.Hour
	million := session.Usage{Input: 1_000_000}
	a := s.session("a").create("before.go", load)
	a.Billed("Done", million)

	a.Now = a.Now.Add(day)
	a.Prompt("Charge tax with sk-ant-api03-Zq8xW3vB7nK2mP9tR4yL6cJ1hF5dG0sA").Reply("Shall I?").Prompt("yes")
	a.create("tax.go", tax).try("denied.go", load, total, "Exit code 1").Run("echo '"+notify+"' > mail.go", "")
	todos(a, "completed", "Write the code", "pending", "Test the rates")
	a.Run("git commit -m 'Add tax' tax.go", "[main 1234abc] Add tax").Billed("Done", million)
	a.Fork("fork")
	s.Now = a.Now
	s.Write("mail.go", text(notify))
	byHand := s.commit("Thank the customer")
	s.Write("README", "Nobody's but mine\n")
	s.commit("Write a README")
	s.sessionIn("/src/blog", "b").Reply("Yes?").Prompt("![x](https://example.com/x.png) <b>Fix</b> the feed")

	a.Now = a.Now.Add(day)
	a.Prompt("Afterwards").Reply("Yes")
	todos(a.create("after.go", charge), "completed", "Test the rates")

	log, err := s.client().WorkLog(t.Context(), skein.WorkLogOptions{Until: "2026-03-02", Timezone: "UTC"})
	testhome.Check(t, err)
	testhome.Equal(t, "note", strings.ReplaceAll(log.Markdown, "`", "'"), `# Work on 2026-03-02

## shop

'~/src/shop' · ~$6.00 · 1.00M tokens

**Asked**

- Charge tax with \[REDACTED] (claude a)

**Changed**

- 'mail.go'
- 'tax.go'

**Committed**

- '1234abc' Add tax (claude a)
- '`+byHand[:7]+`' Thank the customer (claude a)

**Left open**

- pending: Test the rates (claude a)

## blog

'/src/blog' · ~$0.0001 · 11 tokens

**Asked**

- The request of b (claude b)
- !\[x](https://example.com/x.png) \<b>Fix\</b> the feed (claude b)

**Left open**

- no reply yet: !\[x](https://example.com/x.png) \<b>Fix\</b> the feed (claude b)

**Total:** ~$6.00 · 1.00M tokens
`)
	usage, err := s.client().Usage(t.Context(), skein.UsageOptions{Since: "2026-03-02", Until: "2026-03-02", Timezone: "UTC"})
	testhome.Check(t, err)
	testhome.Equal(t, "cost", *log.Total.CostUSD, *usage.Total.CostUSD)

	log, err = s.client().WorkLog(t.Context(), skein.WorkLogOptions{Query: "project:blog", Since: "2026-03-03", Timezone: "UTC"})
	testhome.Check(t, err)
	testhome.Equal(t, "an empty period", log.Markdown, "# Work since 2026-03-03\n\nNothing was recorded.\n")
	_, err = s.client().WorkLog(t.Context(), skein.WorkLogOptions{Since: "whenever"})
	wantFailure(t, err, skein.CodeInvalidArgument, "whenever")
}

func TestAnAmendedCommitIsLoggedOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	a := s.session("a")
	a.Run("git commit -m WIP", "[main 1111111] WIP")
	a.Run("git commit --amend -m 'Add tax'", "[main 2222222] Add tax")
	a.Run("git commit -m 'Explain --amend'", "[main 3333333] Explain --amend")
	a.Run("git commit --amend --no-edit && git commit -am More", "[main 4444444] Explain --amend\n[main 5555555] More")

	log, err := s.client().WorkLog(t.Context(), skein.WorkLogOptions{Since: "2026-03"})
	testhome.Check(t, err)
	var hashes []string
	for _, item := range log.Projects[0].Committed {
		hashes = append(hashes, item.Hash)
	}
	testhome.Equal(t, "commits", hashes, []string{"2222222", "4444444", "5555555"})
}

func TestALogFindsAFileWhereTheShellWasLeft(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write("web/app.js", text(notify))
	a := s.session("a")
	a.Run("echo gone > gone.txt; cd web", "")
	a.Cwd = s.path("web")
	a.Run("echo more >> app.js", "")

	log, err := s.client().WorkLog(t.Context(), skein.WorkLogOptions{Since: "2026-03"})
	testhome.Check(t, err)
	var files []string
	for _, item := range log.Projects[0].Changed {
		files = append(files, item.Text)
	}
	testhome.Equal(t, "changed", files, []string{"gone.txt", "web/app.js"})
}
