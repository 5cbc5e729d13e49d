package provenance_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// cases start from a file pay.go that a person committed, with the lines load, total and charge.
var cases = map[string]func(s *shop){
	"context claims nothing": func(s *shop) {
		s.session("a").edit("pay.go", text(load, total, charge), text(load, total, tax, charge))
		s.Write("pay.go", text(load, total, tax, charge, notify))
		s.want("pay.go", "- - a - -")
		s.commit("Add tax")
		s.want("pay.go", "- - a - -")
	},
	"a rewrite claims what is new": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, tax))
		s.session("b").rewrite("pay.go", load, total, tax, discount, charge)
		s.Write("pay.go", text(load, total, tax, discount, charge))
		s.want("pay.go", "- - a b -")
	},
	"a rewrite leaves what it had read": func(s *shop) {
		a := s.session("a")
		a.Run("cat pay.go", text(load, total, tax, charge))
		a.rewrite("pay.go", load, total, tax, discount, charge)
		s.Write("pay.go", text(load, total, tax, discount, charge))
		s.want("pay.go", "- - - a -")
	},
	"a denied edit and a read claim nothing": func(s *shop) {
		s.session("a").try("pay.go", total, text(total, tax), "Exit code 1\nThe user doesn't want to proceed")
		s.session("b").Run("cat pay.go", text(load, total, tax, charge))
		s.Write("pay.go", text(load, total, tax, charge))
		s.want("pay.go", "- - - -")
	},
	"a fork's copied history claims nothing": func(s *shop) {
		billed := s.session("a").edit("pay.go", total, text(total, tax)).Reply("Done")
		worker{billed.Fork("b")}.edit("pay.go", charge, text(charge, notify))
		s.session("c").edit("pay.go", tax, text(tax, discount)).Fork("d").Prompt("Go on")
		s.Write("pay.go", text(load, total, tax, discount, charge, notify))
		s.want("pay.go", "- - a c - b")
	},
	"a subagent is named itself": func(s *shop) {
		a := s.session("a")
		helper := a.Subagent("b")
		helper.Cwd = a.Cwd
		helper.Now = a.Now
		worker{helper.Prompt("Add tax")}.edit("pay.go", total, text(total, tax))
		s.Write("pay.go", text(load, total, tax, charge))
		s.want("pay.go", "- - agent-b -")
	},
	"here-documents and sed": func(s *shop) {
		s.session("a").Run("cat >> pay.go <<'EOF'\n"+notify+"\nEOF", "")
		s.session("b").Run("sed -i 's/sumOfPrices/netAmountOf/' pay.go", "")
		s.Write("pay.go", text(load, "total := netAmountOf(cart.Items)", charge, notify))
		s.want("pay.go", "- b - a")
	},
	"an edit within a line": func(s *shop) {
		s.session("a").edit("pay.go", "Charge(total)", "Charge(total, key)")
		s.Write("pay.go", text(load, total, "receipt, err := gateway.Charge(total, key)"))
		s.want("pay.go", "- - a")
	},
	"a line that the person changed afterwards": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, tax, discount))
		s.Write("pay.go", text(load, total, tax+" / 100", discount, charge))
		s.want("pay.go", "- - - a -")
	},
	"an edit after the commit that has the line": func(s *shop) {
		s.session("a").edit("pay.go", load, text(load, total))
		s.want("pay.go", "- - -")
	},
	"time alone claims nothing": func(s *shop) {
		s.session("a").Run("./generate > pay.go && git commit -am 'Add tax'", "")
		s.Write("pay.go", text(load, total, tax, charge))
		s.commit("Add tax")
		s.want("pay.go", "- - - -")
	},
	"reformatting and renames": func(s *shop) {
		s.session("a").edit("pay.go", charge, text(charge, notify))
		s.Write("pay.go", text(load, total, charge, notify))
		s.commit("Notify")
		s.session("b").edit("pay.go", text(charge, notify), text("\t"+charge, "\t"+notify))
		s.Write("pay.go", text(load, total, "\t"+charge, "\t"+notify))
		s.commit("Indent")
		s.Git("mv", "pay.go", "order.go")
		s.commit("Rename")
		s.Write("order.go", text(load, total, charge, "mailer.Send(", "  customer.Address,", "  'thank you for your order',", ")"))
		s.want("order.go", "- - - a a a a")
		s.commit("Format")
		s.Git("mv", "order.go", "buy.go")
		s.want("buy.go", "- - - a a a a")
	},
	"braces and blank lines go with their neighbours": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, "if customer.IsLoyal() {", discount, "", tax, "}"))
		s.Write("pay.go", text(load, total, "if customer.IsLoyal() {", discount, "", tax, "}", charge, "if failed {", "", notify, "}"))
		s.want("pay.go", "- - a a a a a - - - - -")
	},
	"a worktree, a clone and another machine": func(s *shop) {
		worktree, clone := filepath.Join(s.home.Dir, "fix"), filepath.Join(s.home.Dir, "other")
		s.Git("worktree", "add", worktree)
		s.Git("clone", ".", clone)
		s.sessionIn(worktree, "a").edit("pay.go", total, text(total, tax))
		s.sessionIn(clone, "b").edit("pay.go", tax, text(tax, discount))
		s.sessionIn(`C:\Users\dev\shop`, "c").edit("pay.go", charge, text(charge, notify))
		s.Write("pay.go", text(load, total, tax, discount, charge, notify))
		s.want("pay.go", "- - a b - c")
	},
	"of two attempts, the one that was kept": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, tax))
		s.session("b").edit("pay.go", total, text(total, tax, discount))
		s.Write("pay.go", text(load, total, tax, charge))
		s.commit("Squash the first branch")
		s.want("pay.go", "- - a -")
	},
	"attempts in worktrees that share an edit": func(s *shop) {
		for _, a := range [][2]string{{"a", discount}, {"b", notify}, {"c", "log.Print(receipt.Number)"}} {
			dir := filepath.Join(s.home.Dir, a[0])
			s.Git("worktree", "add", dir)
			s.sessionIn(dir, a[0]).edit("pay.go", total, text(total, tax)).edit("pay.go", charge, text(charge, a[1]))
		}
		s.Write("pay.go", text(load, total, tax, charge, notify))
		s.want("pay.go", "- - b - b")
		s.Write("pay.go", text(load, total, tax, charge))
		s.want("pay.go", "- - - -")
	},
	"an edit that was undone and made again": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, tax)).Run("git checkout pay.go", "")
		s.session("b").edit("pay.go", total, text(total, tax))
		s.Write("pay.go", text(load, total, tax, charge))
		s.want("pay.go", "- - b -")
	},
	"a write under a condition": func(s *shop) {
		s.session("a").Run("grep -q mailer pay.go || echo '"+notify+"' >> pay.go", "")
		s.Write("pay.go", text(load, total, charge, notify))
		s.want("pay.go", "- - - -")
	},
	"a write that the shell refused in a script that went on": func(s *shop) {
		s.session("a").Run("echo '"+tax+"' >> pay.go; echo done", "/bin/bash: line 1: pay.go: Permission denied\ndone")
		s.session("b").Run("echo '"+discount+"' >> pay.go; echo done", "(eval):1: permission denied: pay.go\ndone")
		s.session("c").Run("echo '"+notify+"' >> pay.go; ./pay.go; echo done", "bash: ./pay.go: Permission denied\ndone")
		s.Write("pay.go", text(load, total, charge, tax, discount, notify))
		s.want("pay.go", "- - - - - c")
	},
	"a new file in the place of a deleted one": func(s *shop) {
		s.session("a").create("new.go", "package shop", tax, discount)
		s.Write("new.go", text("package shop", tax, discount))
		s.commit("Add tax")
		s.Git("rm", "new.go")
		s.commit("Drop tax")
		s.Write("new.go", text("package shop", notify))
		s.want("new.go", "- -")
	},
	"a partial and a shallow clone": func(s *shop) {
		s.session("a").edit("pay.go", total, text(total, tax))
		s.Write("pay.go", text(load, total, tax, charge))
		s.Write("old.txt", text(discount))
		s.commit("Tax")
		s.session("b").create("mail.go", notify)
		s.Write("mail.go", text(notify))
		s.Write("pay.go", text(load, total, tax, discount, charge))
		s.Git("rm", "old.txt")
		s.commit("Notify")
		s.Git("config", "uploadpack.allowFilter", "true")
		for name, option := range map[string]string{"../partial": "--filter=blob:none", "../shallow": "--depth=1"} {
			s.Git("clone", option, "file://"+s.Dir, name)
			s.Git("remote", "add", "origin", "file://"+s.Dir)
			s.want(name+"/pay.go", "- - a - -")
			s.want(name+"/mail.go", "b")
			s.Git("remote", "remove", "origin")
		}
	},
	"a merged branch": func(s *shop) {
		s.Git("checkout", "-b", "notify")
		s.session("a").edit("pay.go", charge, text(charge, notify))
		s.Write("pay.go", text(load, total, charge, notify))
		s.commit("Notify")
		s.Git("checkout", "main")
		s.session("b").edit("pay.go", load, text(tax, load))
		s.Write("pay.go", text(tax, load, total, charge))
		s.commit("Tax")
		s.Git("merge", "--no-edit", "notify")
		s.want("pay.go", "b - - - a")
	},
	"another project, and another file of the same name": func(s *shop) {
		s.sessionIn(s.home.Repository("src/blog").Dir, "a").edit("pay.go", total, text(total, tax))
		s.session("b").edit("old/pay.go", total, text(total, discount))
		s.Write("pay.go", text(load, total, tax, discount, charge))
		s.want("pay.go", "- - - - -")
	},
	"a file as Windows saves it": func(s *shop) {
		s.session("a").create("new.go", tax, discount)
		s.Write("new.go", "\uFEFF"+tax+"\r\n"+discount+"\r\n"+notify)
		s.want("new.go", "a a -")
		s.Write("new.go", "\xff\xfe"+strings.Join(strings.Split(text(tax, notify), ""), "\x00")+"\x00")
		s.want("new.go", "a -")
	},
	"a folder without git": func(s *shop) {
		file := s.home.Write("notes/plan.txt", text(tax, discount, notify))
		s.sessionIn(filepath.Dir(file), "a").create("plan.txt", tax)
		s.sessionIn(filepath.Dir(file), "b").rewrite("plan.txt", tax, discount)
		s.home.Vars = nil
		s.want(file, "a b -")
	},
}

func TestWhoWroteALine(t *testing.T) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.Write("pay.go", text(load, total, charge))
			s.commit("Take payments")
			test(s)
		})
	}
}

func TestOneLineHasItsStory(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const key = "sk-ant-api03-Zq8xW3vB7nK2mP9tR4yL6cJ1hF5dG0sA"
	a := s.session("a")
	a.Reply("An earlier answer").Prompt("Charge tax, with the key " + key).Reply("Shall I?").Prompt("yes").Reply("Rates differ by region.")
	a.create("pay.go", tax, `key := "`+key+`"`).Reply("Tax is charged.").Prompt("Something else").Reply("A later answer")
	s.Write("pay.go", text(tax, `key := "`+key+`"`))

	blame, err := s.client().Blame(t.Context(), "pay.go", skein.BlameOptions{First: 2, Last: 2, Redact: true})
	testhome.Check(t, err)
	line := blame.Lines[0]
	testhome.Equal(t, "line", []any{len(blame.Lines), line.Line, line.Text, *line.MessageIndex, *line.Prompt, line.Time.Format(time.DateOnly)},
		[]any{1, 2, `key := "[REDACTED]"`, 7, "Charge tax, with the key [REDACTED]", "2026-03-01"})
	var said []string
	for _, m := range blame.Context {
		said = append(said, m.Text)
	}
	testhome.Equal(t, "said", said, []string{"Rates differ by region.", "Tax is charged."})

	blame, err = s.client().Blame(t.Context(), "pay.go", skein.BlameOptions{Agents: []string{"codex"}})
	testhome.Check(t, err)
	testhome.Equal(t, "another agent's lines", authorsOf(blame), "- -")
}

func wantFailure(t *testing.T, err error, code skein.Code, words string) {
	t.Helper()
	if failure, ok := errors.AsType[*skein.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, words) {
		t.Errorf("got %v, want %s: %s", err, code, words)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write("pay.go", text(load, total))
	s.Write("logo.png", "\x89PNG\x00\x00")
	try := func(name string, o skein.BlameOptions) error {
		_, err := s.client().Blame(t.Context(), name, o)
		return err
	}
	for name, words := range map[string]string{"gone.go": "no such file", "logo.png": "binary", ".": "folder", "": "name the file"} {
		wantFailure(t, try(name, skein.BlameOptions{}), skein.CodeInvalidArgument, words)
	}
	wantFailure(t, try("pay.go", skein.BlameOptions{First: 3}), skein.CodeInvalidArgument, "there is no line 3: pay.go has 2 lines")
	wantFailure(t, try("pay.go", skein.BlameOptions{First: 2, Last: 1}), skein.CodeInvalidArgument, "no range")
	s.Write("empty.go", "")
	s.want("empty.go", "")
	s.home.Vars = nil
	wantFailure(t, try("pay.go", skein.BlameOptions{}), skein.CodeProgramMissing, `"git" is not on PATH`)
}

func TestAServerShowsOnlyTheFilesOfProjects(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	private := s.home.Write("private.txt", text("not for others"))
	s.Write("pay.go", text(load))
	s.Write(".gitignore", text(".env"))
	s.commit("Take payments")
	testhome.Check(t, os.Symlink(private, s.path("link")))
	s.session("a").create("new.go", tax).create(".env", "FEATURE_TAX_BY_REGION=enabled")
	s.Write("new.go", text(tax, notify))
	s.Write(".env", text("FEATURE_TAX_BY_REGION=enabled", "not for others"))
	shown := func(name string) (lines []string, err error) {
		blame, err := s.client().Blame(t.Context(), name, skein.BlameOptions{Confined: true})
		for i := 0; blame != nil && i < len(blame.Lines); i++ {
			lines = append(lines, blame.Lines[i].Text)
		}
		return lines, err
	}
	for name, want := range map[string][]string{"pay.go": {load}, "new.go": {tax, ""}, ".env": {"FEATURE_TAX_BY_REGION=enabled", ""}} {
		lines, err := shown(name)
		testhome.Check(t, err)
		testhome.Equal(t, name, lines, want)
	}
	for _, name := range []string{private, "link", ".git/config", "../../missing.txt"} {
		_, err := shown(name)
		wantFailure(t, err, skein.CodeInvalidArgument, "git does not track it in a project")
	}
}

func TestCommitFilter(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write("pay.go", text(load, total, charge))
	first := s.commit("Take payments")
	s.session("a").edit("pay.go", total, text(total, tax))
	s.Write("pay.go", text(load, total, tax, charge))
	byHand := s.commit("Add tax")
	s.session("b").edit("pay.go", charge, text(charge, notify))
	s.Write("pay.go", text(load, total, tax, charge, notify))
	committer := s.session("c")
	printed := s.commit("Notify")
	committer.Run("git commit -am Notify", "[main "+printed[:7]+"] Notify\n 1 file changed")
	s.session("reader").Run("git log --oneline", printed[:7]+" Notify\n"+byHand[:7]+" Add tax")
	s.session("quiet").Run("git commit -qam 'Say more'", "")
	s.Write("README", "More\n")
	s.Now = s.Now.Add(2 * time.Second)
	quiet := s.Commit("Say more")
	s.session("rebased").Run("git commit -am Old", "[main 0badc0de] Old")

	c := s.client()
	for query, want := range map[string]string{
		"commit:" + first:                      "",
		"commit:" + byHand:                     "a",
		"commit:^" + byHand[:8]:                "a",
		"commit:" + printed[:7]:                "c b",
		"commit:" + quiet:                      "quiet",
		"commit:HEAD~1,HEAD~2":                 "c b a",
		"commit:HEAD~1 gateway":                "b",
		"-commit:HEAD~1 -commit:HEAD -rebased": "reader a",
		"commit:0badc0de":                      "rebased",
	} {
		testhome.Equal(t, query, testhome.Found(t, c, query+" sort:recent"), want)
	}
	_, err := c.List(t.Context(), skein.ListOptions{Query: "commit:deadbeef"})
	wantFailure(t, err, skein.CodeInvalidArgument, "there is no commit deadbeef in "+s.Dir)
	_, err = s.home.Client().List(t.Context(), skein.ListOptions{Query: "commit:" + byHand})
	wantFailure(t, err, skein.CodeInvalidArgument, "needs a git repository")
}

func TestAMergeStandsForWhatItBringsIn(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write("pay.go", text(load))
	s.commit("Take payments")
	s.Git("checkout", "-b", "tax")
	s.session("a").create("tax.go", tax)
	s.Write("tax.go", text(tax))
	s.commit("Add tax")
	s.Git("checkout", "main")
	s.session("b").create("mail.go", notify)
	s.Write("mail.go", text(notify))
	s.commit("Notify")
	s.Git("merge", "--no-edit", "tax")
	testhome.Equal(t, "sessions", testhome.Found(t, s.client(), "commit:HEAD"), "a")
}

func TestAnotherMachinesSessionsAreFoundOnAHub(t *testing.T) {
	t.Parallel()
	hub := testhome.NewHub(t)
	laptop, desk := hub.Machine("laptop"), hub.Machine("desk")
	there := &shop{t, laptop.Repository("code/shop"), laptop}
	there.session("a").create("pay.go", load, total).Run("echo '"+tax+"' >> pay.go", "")
	laptop.Push(skein.HubPushOptions{})
	testhome.Check(t, os.RemoveAll(there.Dir))
	here := &shop{t, desk.Repository("src/shop"), desk}
	here.Now = there.Now
	here.Write("pay.go", text(load, total, tax, charge))
	here.commit("Take payments")

	c := desk.HubClient()
	blame, err := c.Blame(t.Context(), here.path("pay.go"), skein.BlameOptions{})
	testhome.Check(t, err)
	testhome.Equal(t, "lines", authorsOf(blame), "a a a -")
	testhome.Equal(t, "prompt", *blame.Lines[0].Prompt, "The request of a")
	log, err := c.WorkLog(t.Context(), skein.WorkLogOptions{Since: "2026-03"})
	testhome.Check(t, err)
	testhome.Equal(t, "changed", log.Projects[0].Changed[0].Text, "pay.go")
}
