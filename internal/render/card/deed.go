package card

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/shell"
	"github.com/skein-cli/skein/session"
)

// Deed is an edit that was carried out, by a tool or by a shell command. It has no lines if the call does not spell them.
type Deed struct {
	Edit
	// Everywhere reports that New took the place of every Old.
	Everywhere bool
	// Created and Replaced report that the result says there was no such file before, or that there was.
	Created, Replaced bool

	// early reports that its script's failure must have come later.
	early bool
}

// outcomes match what results say of a file or a commit.
var outcomes = sync.OnceValue(func() (o struct{ created, replaced, unwritable, shellError, commit *regexp.Regexp }) {
	o.created = regexp.MustCompile(`^(?:File created|Successfully created|Created) `)
	o.replaced = regexp.MustCompile(`^(?:The file .* has been updated|Successfully overwrote)`)
	o.unwritable = regexp.MustCompile(`(?im)^.*(?:no such file|permission denied|not permitted|read-only|is a directory).*$`)
	o.shellError = regexp.MustCompile(`(?m)^(?:(?:/[/\w]*)?(?:ba|da|z)?sh|\(eval\)):.*$`)
	o.commit = regexp.MustCompile(`(?m)^(?:\[[^\]\n]+ ([0-9a-f]{7,64})\]|Commit ([0-9a-f]{7,64})) (.*)$`)
	return o
})

// Deeds returns what a call did to files, given its result. Either is the zero message if the agent recorded only the other.
func Deeds(call, result session.Message) (deeds []Deed) {
	failed := result.Tool != nil && result.Tool.IsError
	if call.Tool == nil {
		call = result
	}
	if call.Tool == nil {
		return nil
	}
	for _, s := range scriptsOf(call) {
		deeds = append(deeds, s.deeds()...)
	}
	isScript := deeds != nil
	deeds = withoutRefused(deeds, result.Text)
	if !isScript || jsonv.Of(call.Tool.Input).IsString() {
		deeds = append(deeds, toolDeeds(call.Tool, result.Text)...)
	}
	if failed {
		deeds = despiteFailure(deeds, result)
	}
	// Some tools name files without saying what they wrote.
	for _, tool := range []*session.Tool{call.Tool, result.Tool} {
		if tool == nil || !tool.Writes || failed && tool == call.Tool {
			continue
		}
		for _, file := range tool.Files {
			if !slices.ContainsFunc(deeds, func(d Deed) bool { return d.concerns(file) }) {
				deeds = append(deeds, Deed{Edit: Edit{File: file}})
			}
		}
	}
	return deeds
}

// concerns allows for one of two paths being relative.
func (d Deed) concerns(file string) bool {
	return slices.ContainsFunc([]string{d.File, d.MovedTo}, func(own string) bool {
		return own != "" && (own == file || strings.HasSuffix(own, "/"+file) || strings.HasSuffix(file, "/"+own))
	})
}

func toolDeeds(tool *session.Tool, result string) (deeds []Deed) {
	if !tool.Writes {
		return nil
	}
	input := jsonv.Of(tool.Input)
	arguments := inputArguments(input)
	everywhere := slices.ContainsFunc(arguments, func(a argument) bool {
		return a.is("replaceall", "allowmultiple") && a.value.Bool() || a.is("expectedreplacements") && a.value.Int() > 1
	})
	appends := slices.ContainsFunc(arguments, func(a argument) bool { return a.is("mode", "command") && a.value.Str() == "append" })
	var c Card
	c.takeEdits(arguments, cmp.Or(tool.Files...))
	said := firstLine(result[:min(len(result), summarySize)])
	for _, e := range c.Edits {
		e.Whole = e.Whole && !appends
		deeds = append(deeds, Deed{
			Edit: e, Everywhere: everywhere, Created: outcomes().created.MatchString(said), Replaced: outcomes().replaced.MatchString(said),
		})
	}
	return deeds
}

// withoutRefused leaves out the files that the shell could not open. A script goes on after that, and can still succeed.
func withoutRefused(deeds []Deed, output string) []Deed {
	if len(deeds) == 0 {
		return deeds
	}
	for _, line := range outcomes().shellError.FindAllString(output, -1) {
		if outcomes().unwritable.MatchString(line) {
			deeds = slices.DeleteFunc(deeds, func(d Deed) bool { return strings.Contains(line+":", ": "+d.File+":") })
		}
	}
	return deeds
}

// despiteFailure keeps what a script did before a later command of it failed, and what the result says was changed.
func despiteFailure(deeds []Deed, result session.Message) []Deed {
	ran := Of(result, "").ExitCode != 0
	complaints := strings.Join(outcomes().unwritable.FindAllString(result.Text, -1), "\n")
	return slices.DeleteFunc(deeds, func(d Deed) bool {
		if result.Tool.Writes && slices.ContainsFunc(result.Tool.Files, d.concerns) {
			return false
		}
		name := d.File[strings.LastIndexByte(d.File, '/')+1:]
		return !ran || !d.early || strings.Contains(complaints, name) || strings.Contains(complaints, "cd:")
	})
}

// Commit is one that a session made. Hash is abbreviated, and empty if git was told to be quiet.
type Commit struct {
	Hash, Subject string
	// Amends reports that it takes the place of the commit before.
	Amends bool
}

// Commits returns those that a call made, given its result. For an agent that commits by itself, the result is its notice.
func Commits(call, result session.Message) (commits []Commit) {
	var messages []string
	amends := false
	for _, s := range scriptsOf(call) {
		effects := shell.Read(s.text)
		amends = amends || messages == nil && effects.Amends
		messages = append(messages, effects.Commits...)
	}
	isNotice := call.Tool == nil && result.Role == session.RoleSystem && result.Kind == session.KindText
	if messages == nil && (!isNotice || !strings.Contains(result.Text, "Commit ")) {
		return nil
	}
	for _, match := range outcomes().commit.FindAllStringSubmatch(result.Text, -1) {
		if isNotice == (match[2] != "") {
			commits = append(commits, Commit{match[1] + match[2], strings.TrimSpace(match[3]), amends && commits == nil})
		}
	}
	if commits != nil || result.Tool == nil || result.Tool.IsError || strings.Contains(result.Text, "nothing to commit") {
		return commits
	}
	for i, message := range messages {
		if message != "" {
			commits = append(commits, Commit{Subject: firstLine(message), Amends: amends && i == 0})
		}
	}
	return commits
}
