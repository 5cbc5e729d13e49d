package export

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestProseIsChangedOnlyWhereItMustBe(t *testing.T) {
	for prose, want := range map[string]string{
		"Return a **new** Vec<String>.":              `Return a **new** Vec\<String>.`,
		"`Vec<String>` and\n\n```rs\nVec<u8>\n```\n": "`Vec<String>` and\n\n```rs\nVec<u8>\n```",
		"<div>\n<b>x</b>\n</div>\n\n*after*":         "\\<div>\n\\<b>x\\</b>\n\\</div>\n\n*after*",
		"a < b, <https://example.org>":               "a < b, <https://example.org>",
		"see ![p](https://example.org/p.png)":        `see \![p](https://example.org/p.png)`,
		"[a](javascript:x) <javascript:x>":           `\[a](javascript:x) \<javascript:x>`,
		"text\n\n````go\nnever closed":               "text\n\n````go\nnever closed\n````",
		"<!-- never closed":                          `\<!-- never closed`,
		"https://example.org/<b>":                    `https://example.org/ \<b>`,
	} {
		if got := contained(prose); got != want {
			t.Errorf("%q became %q, want %q", prose, got, want)
		}
	}
}

func TestPromptIsFencedIfMarkdownWouldChangeIt(t *testing.T) {
	for typed, isFenced := range map[string]bool{
		"Why is `a < b` \"slow\" & wrong?\nSay.\n\nThanks": false,
		"open __init__.py": true, "2*3*4": true, `C:\Users\me\.config`: true, "Traceback:\n  File x": true, "<b>": true, "&amp;": true,
		"# 1": true, "~~a~~": true,
	} {
		if got := literal(typed); (got != typed) != isFenced || !strings.Contains(got, typed) {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestTitleShowsAsItWasWritten(t *testing.T) {
	viewer := goldmark.New(goldmark.WithExtensions(extension.Strikethrough))
	for _, title := range []string{"open __init__.py", "_a_ b_c 2*3*4", `C:\_x_\.y`, "~~a~~ or ~/b~", "é_x_é"} {
		var page strings.Builder
		if err := viewer.Convert([]byte(escape(title)), &page); err != nil || page.String() != "<p>"+title+"</p>\n" {
			t.Errorf("%q shows as %q: %v", title, page.String(), err)
		}
	}
	if plain := "~/src/auth_test.go"; escape(plain) != plain {
		t.Errorf("%q became %q", plain, escape(plain))
	}
}

func FuzzProseIsInert(f *testing.F) {
	for _, seed := range []string{
		"<script>x</script>", "a|b\n-|-\n`x|<img src=x>`", "- ```\n  <img>\n<img>", "![![a](b)](c)", "www.a.org/<img>", "~~~\n", "\\\\<img>",
	} {
		f.Add(seed)
	}
	viewer := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	f.Fuzz(func(t *testing.T, prose string) {
		for _, written := range []string{contained(prose), literal(prose)} {
			var page strings.Builder
			if err := viewer.Convert([]byte(written+sequel), &page); err != nil {
				t.Fatal(err)
			}
			if got := page.String(); strings.Contains(got, "<img") || strings.Contains(got, "<script") || !strings.HasSuffix(got, "next</h1>\n") {
				t.Errorf("%q shows as %q", written, got)
			}
		}
	})
}
