//go:build linux

package histories

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// session is a session's name in a script.
type session byte

const sessionNames = "ABC"

func (s session) String() string { return string(rune(s)) }

// history is all that a seed decides.
type history struct {
	seed  uint64
	store storeKind
	// linked puts the store's folder behind a symbolic link.
	linked bool
	steps  []step
}

// step is an act of the agent, a harm to the kept copies, or a command.
type step struct {
	machine int
	session session
	act     act
	harm    harm
	// command has ID in place of the session's id, and VERSION for one of its earlier versions.
	command string
	// upset is what befalls the command. If it is beside it, the agent does act.
	upset upset
	// moment counts the changes that the command makes on disk before the upset.
	moment int
	// number names the step's messages, so that they stay the same when other steps are left out.
	number int
	// choice picks a file, a message or a version among those that there are.
	choice int
}

type upset int

const (
	undisturbed upset = iota
	killed
	interrupted
	twice
	actAtQuestion
	actMeanwhile
)

type harm string

const (
	loseCopies    harm = "the kept copies are lost"
	emptyCopies   harm = "the kept copies are emptied"
	corruptCopies harm = "a byte of each kept copy flips"
)

func (s step) is(prefix string) bool    { return strings.HasPrefix(s.command, prefix) }
func (s step) has(argument string) bool { return slices.Contains(strings.Fields(s.command), argument) }

// asks reports a command that shows a plan and asks.
func (s step) asks() bool { return s.is("delete") || s.is("prune") || s.is("archive") }

// deletes reports a command that sends sessions to the trash with their kept copies.
func (s step) deletes() bool { return s.is("delete") || s.is("prune") }

func (h history) usesHub() bool {
	return slices.ContainsFunc(h.steps, func(s step) bool { return s.is("hub") })
}

func (h history) usesBundles() bool {
	return slices.ContainsFunc(h.steps, func(s step) bool { return s.is("import") })
}

func (h history) withoutHub() history {
	if !h.usesHub() {
		return h
	}
	h.steps = slices.DeleteFunc(slices.Clone(h.steps), func(s step) bool { return s.is("hub") || s.machine > 0 })
	return h
}

// dice draw a history.
type dice struct{ *rand.Rand }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// A theme is the commands of a history, each as often as it should come. Few kinds of command meet more often than all would.
var (
	keeping  = []string{"keep ID", "keep --all", "list", "list", "index", "keep ID --off", "star ID", "restore ID", "restore VERSION"}
	deleting = []string{
		"delete ID", "delete ID", "delete ID", "restore ID", "restore ID", "delete ID --purge", "trash empty --yes",
		"prune --older-than 30d", "prune --older-than 30d --purge", "prune --older-than 30d is:kept",
	}
	checking = []string{"keep --all", "keep --all", "keep --verify", "keep ID", "list", "keep --all --off"}
	syncing  = []string{"hub push", "hub push --native", "hub push --native", "hub push --native", "hub pull ID", "hub pull ID"}
	// FILE is a bundle of all that the other machine has just then. OLD and NEW are the project's two directories.
	carrying = []string{"import FILE", "import FILE", "import FILE", "keep ID", "list", "archive ID", "restore ID", "trash empty --yes"}
	tidying  = []string{
		"archive ID", "archive ID", "archive --older-than 30d", "restore --all", "restore ID", "move OLD NEW --yes", "move OLD NEW --yes",
		"move OLD NEW --undo --yes", "keep ID", "list", "trash empty --yes",
	}
)

func newHistory(seed uint64) history {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	h := history{seed: seed, store: pick(d, logs, logs, sharedFile, database)}
	h.linked = d.oneIn(8)
	commands := pick(d, keeping, deleting, slices.Concat(keeping, deleting), slices.Concat(keeping, deleting, checking))
	machines := 1
	if d.oneIn(5) {
		machines = 2
		commands = slices.Concat(syncing, syncing, []string{"keep ID", "list", "delete ID", "restore ID", "trash empty --yes"})
	}
	if machines == 1 && seed%3 == 0 {
		commands = pick(d, carrying, tidying)
	}
	if slices.Contains(commands, "import FILE") {
		machines = 2
	}
	harmful := slices.Contains(commands, "keep --verify")
	sessions := []session(sessionNames[:1+d.IntN(len(sessionNames))])
	add := func(s step) {
		s.number = len(h.steps) + 1
		s.choice = d.IntN(1000)
		h.steps = append(h.steps, s)
	}
	for _, s := range sessions {
		add(step{session: s, act: pick(d, beginLongAgo, beginLongAgo, goOn)})
		if d.oneIn(3) {
			add(step{session: s, act: startSubagent})
		}
	}
	if !d.oneIn(3) {
		add(step{session: sessions[0], command: pick(d, "keep --all", "keep ID")})
	}
	for range 8 + d.IntN(10) {
		s := step{session: pick(d, sessions[0], pick(d, sessions...))}
		if d.oneIn(3) {
			s.machine = d.IntN(machines)
		}
		switch {
		case harmful && d.oneIn(10):
			s.harm = pick(d, loseCopies, emptyCopies, corruptCopies)
		case d.oneIn(2):
			s.act = pick(d, acts...)
		default:
			s.command = pick(d, commands...)
			d.disturb(&s)
		}
		if s.is("hub pull") || s.is("import") {
			s.machine = pick(d, 0, 1, 1)
		}
		add(s)
	}
	return h
}

func (d dice) disturb(s *step) {
	s.upset = pick(d, undisturbed, undisturbed, undisturbed, undisturbed, undisturbed, killed, killed, interrupted, twice, actMeanwhile)
	if s.asks() && d.oneIn(4) {
		s.upset = pick(d, actAtQuestion, actMeanwhile)
	}
	s.moment = 1 + d.IntN(pick(d, 6, 16, 40))
	if s.upset == actAtQuestion || s.upset == actMeanwhile {
		s.act = pick(d, goOn, pick(d, acts...))
	}
}

// describe returns a command as a script shows it.
func (s step) describe() string {
	line := "skein " + strings.NewReplacer("ID", s.session.String(), "VERSION", s.session.String()+"~VERSION").Replace(s.command)
	switch s.upset {
	case killed:
		return fmt.Sprintf("%s, killed at change %d on disk", line, s.moment)
	case interrupted:
		return fmt.Sprintf("%s, with Ctrl-C at change %d on disk", line, s.moment)
	case twice:
		return line + ", twice at once"
	case actAtQuestion:
		return line + ", and while it asks:"
	case actMeanwhile:
		return fmt.Sprintf("%s, and at change %d on disk:", line, s.moment)
	}
	return line
}
