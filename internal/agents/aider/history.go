package aider

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	runHeader   = "# aider chat started at "
	promptMark  = "#### "
	noticeMark  = "> "
	lineBreak   = "  " // ends each line that aider writes itself, and so tells it from a reply's headings and quotes
	thinkingTag = "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b"
)

type history struct {
	kit.Emitter
	marked bool // the line breaks have survived any editor
	// private is set from a run's header, and from /settings, to the next prompt.
	// The command line is printed there, and it can hold keys.
	private bool
	echo    string // a prompt that aider may log once more
	reply   []string
	said    string   // the last reply, which spells the edits that are then applied
	notices []string // aider logs one output as a notice for each line
	command string   // the first that was typed
	asked   bool
	// trail hashes the runs and prompts so far. It names a call, whatever path the file has by now.
	trail uint64
	calls int
}

func readHistory(lines []string, sink agent.Sink) {
	h := history{Emitter: kit.Emitter{Sink: sink}}
	h.marked = slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasSuffix(line, lineBreak) && (strings.HasPrefix(line, promptMark) || strings.HasPrefix(line, noticeMark))
	})
	for len(lines) > 0 {
		if kit.HasPrefix(lines[0], runHeader, promptMark) {
			h.trail = wire.Mix(h.trail, wire.Hash(strings.TrimSpace(lines[0])))
		}
		lines = lines[h.next(lines):]
	}
	h.endReply()
	h.endNotices()
	if !h.asked {
		h.Header().AutoTitle = h.command
	}
}

func (h *history) own(line, mark string) bool {
	return strings.HasPrefix(line, mark) && (!h.marked || strings.HasSuffix(line, lineBreak)) || !h.marked && line == strings.TrimSpace(mark)
}

// next reads the block that lines start with, and returns its length.
func (h *history) next(lines []string) int {
	if stamp, ok := strings.CutPrefix(lines[0], runHeader); ok {
		if started, err := time.ParseInLocation(time.DateTime, strings.TrimSpace(stamp), time.Local); err == nil {
			h.endReply()
			h.endNotices()
			h.Time = started.UTC()
			h.private = true
			h.echo = ""
			h.Header().Created = cmp.Or(h.Header().Created, h.Time)
			return 1
		}
	}
	var typed []string
	for _, line := range lines {
		if !h.own(line, promptMark) {
			break
		}
		typed = append(typed, strings.TrimSuffix(line[min(len(line), len(promptMark)):], lineBreak))
	}
	if len(typed) > 0 {
		h.endReply()
		h.endNotices()
		h.prompt(strings.Join(typed, "\n"))
		return len(typed)
	}
	if n := h.noticeLength(lines); n > 0 {
		h.endReply()
		h.notice(strings.TrimSpace(strings.Join(lines[:n], "\n")[1:]))
		return n
	}
	if !h.private {
		h.reply = append(h.reply, lines[0])
	}
	return 1
}

// noticeLength allows for a notice of several lines, which has its mark on the first and its break on the last.
func (h *history) noticeLength(lines []string) int {
	if strings.HasPrefix(lines[0], "> Tokens: ") && len(lines) > 1 && strings.HasPrefix(lines[1], "Cost: ") {
		return 2
	}
	if h.own(lines[0], noticeMark) {
		return 1
	}
	if strings.HasPrefix(lines[0], noticeMark) {
		for i, line := range lines[1:] {
			if line == "" || strings.HasPrefix(line, noticeMark) {
				break
			}
			if strings.HasSuffix(line, lineBreak) {
				return i + 2
			}
		}
	}
	return 0
}

func (h *history) prompt(text string) {
	command, question, _ := strings.Cut(text, " ")
	echo := h.echo
	h.echo = ""
	switch {
	case text == "<blank>" || text == echo:
	case strings.Contains(text, "(Y)es/(N)o"): // an answer given once for a group of questions
		h.System(text)
		return
	case question != "" && slices.Contains([]string{"/ask", "/code", "/architect", "/context"}, command):
		h.Prompt(question)
		h.asked = true
		h.echo = question
	case kit.HasPrefix(text, "/", "!"):
		h.System(text)
		h.command = cmp.Or(h.command, text)
	default:
		h.Prompt(text)
		h.asked = true
	}
	h.private = strings.TrimSpace(command) == "/settings"
}

func (h *history) endReply() {
	text := strings.TrimSpace(strings.Join(h.reply, "\n"))
	h.reply = nil
	if text == "" {
		return
	}
	h.endNotices()
	if rest, ok := strings.CutPrefix(text, "<"+thinkingTag+">"); ok {
		thinking, answer, _ := strings.Cut(rest, "</"+thinkingTag+">")
		h.Thinking(strings.TrimSpace(thinking))
		text = strings.TrimSpace(answer)
	}
	h.Reply(text)
	h.said = text
	h.echo = ""
}

func (h *history) endNotices() {
	h.Output(h.notices...)
	h.notices = nil
}

func (h *history) notice(text string) {
	label, rest, _ := strings.Cut(text, ": ")
	switch file, edited := strings.CutPrefix(text, "Applied edit to "); {
	case label == "Model" || label == "Main model":
		h.Header().Model, _, _ = strings.Cut(rest, " ")
	case h.private || namesKey(text):
	case label == "Tokens":
		h.bill(rest)
	case edited:
		h.endNotices()
		h.Applied(text, file, editsIn(h.said, file))
	default:
		h.notices = append(h.notices, text)
	}
}

// bill reads "12k sent, 1.1k cache write, 2.2k cache hit, 105 received. Cost: $0.03 message, $0.05 session."
func (h *history) bill(report string) {
	figures := map[string]float64{}
	var last float64
	for word := range strings.FieldsSeq(report) {
		word = strings.Trim(word, "$,.")
		digits, thousands := strings.CutSuffix(word, "k")
		n := jsonv.Of(digits)
		if !n.IsNumber() {
			figures[word] = last
			continue
		}
		last = n.Float()
		if thousands {
			last = math.Round(last * 1000)
		}
	}
	usage := kit.CacheInclusive(int64(figures["sent"]), int64(figures["received"]), int64(figures["hit"]), int64(figures["write"]))
	id := strconv.FormatUint(wire.Mix(h.trail, wire.Hash(strings.TrimSpace(report)), uint64(h.calls)), 16)
	h.calls++
	h.Bill(agent.Call{ID: id, Time: h.Time, Model: h.Header().Model, Usage: usage, CostUSD: figures["message"]})
	h.Header().ContextTokens = usage.Prompt()
}

// namesKey reports whether a line of aider's own has an option whose value aider does not mask.
func namesKey(line string) bool {
	signs := []string{"--api-key", "--set-env", "- api_key: ", "- set_env: "}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
}
