package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

const (
	// rereadCount sessions with the best first score are scored again from their text.
	// A single word or phrase has no closeness to find out, and makes do with fewer.
	rereadCount, rereadForOne = 30, 10
	// closeness weighs a session's best message against its first score.
	closeness = 1.0
	// nearBytes is the stray text between a query's words at which their closeness is halved.
	nearBytes = 40
	// verbatim is the gain, in any field, for words with nothing between them.
	verbatim = 4
	// maxSpans bounds the occurrences of one term that are looked at in one message.
	maxSpans = 12
	// maxMatches is the number of messages shown for one session.
	maxMatches = 3
	// loadCost is what fetching any document costs, in bytes of text.
	loadCost = 8 << 10
	// inheritedShare discounts text that another session said first.
	inheritedShare = 0.5
)

// textReader is the memory that a search reuses while it reads text.
type textReader struct {
	loader index.Loader
	finder words.Finder
	spans  []termSpan
	room   []words.Span

	sieve   words.Sieve
	folded  []byte
	nearest []int
}

type termSpan struct {
	words.Span
	term int
	// share is how much it counts for not being the word as typed. Only a forgiving search sets it.
	share float64
}

// reading is what a candidate's text has shown so far.
type reading struct {
	// unread are the documents that may have a term, best first.
	unread []int32
	// has says which terms were seen, and own whether any wanted one was outside inherited history.
	has  []bool
	own  bool
	best []scoredMatch
	cost int // in bytes of text

	// The rest is for a forgiving search.

	bestGuess float64
	studied   bool
	passages  []passage
	// counts are the weighted messages that have each term, and seen the words that were not as typed.
	counts []float64
	seen   []string
	// cover is the most of the query that one passage holds, and verbatim whether one holds all of it as typed.
	cover    float64
	verbatim bool
}

type scoredMatch struct {
	session.Match
	score float64
}

func (r *run) reading(c *candidate) *reading {
	if c.read == nil {
		c.read = &reading{has: make([]bool, len(r.terms))}
		scoreOf := r.docScore
		if r.Query.Loose != nil {
			c.read.counts = make([]float64, len(r.terms))
			scoreOf = r.guessDoc
		}
		scores := map[int32]float64{}
		for _, d := range r.docsOf(c.row) {
			if slices.ContainsFunc(r.terms, func(t *term) bool { return t.marks[d] != 0 }) {
				c.read.unread = append(c.read.unread, d)
				scores[d] = scoreOf(c.row, d)
				c.read.bestGuess = max(c.read.bestGuess, scores[d])
			}
		}
		slices.SortStableFunc(c.read.unread, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
	}
	return c.read
}

// readUntil reads the documents that useful accepts, best first, until done.
func (r *run) readUntil(c *candidate, useful func(d int32) bool, done func() bool) error {
	read := r.reading(c)
	for i := 0; i < len(read.unread) && !done(); {
		d := read.unread[i]
		if !useful(d) {
			i++
			continue
		}
		read.unread = slices.Delete(read.unread, i, i+1)
		if err := r.readDoc(c, d); err != nil {
			return err
		}
	}
	return nil
}

func anyDoc(int32) bool { return true }

// settleAll is settle for several candidates.
func (r *run) settleAll(doubtful []*candidate) error {
	for _, c := range doubtful {
		c.mustAdd = r.originIsResult(c)
		if err := r.findTail(c); err != nil {
			return err
		}
	}
	return r.each(doubtful, (*run).settle)
}

// settle clears the doubt about a candidate whose text does match.
func (r *run) settle(c *candidate) error {
	read := r.reading(c)
	for i, t := range r.terms {
		if t.exact || t.header[c.row.N] != 0 || t.Optional && !(c.needsAll && t.matters && t.having > 0) {
			continue
		}
		err := r.readUntil(c, func(d int32) bool { return t.marks[d] != 0 }, func() bool { return read.has[i] })
		if err != nil || read.has[i] == t.Exclude {
			return err
		}
	}
	return r.settleFork(c)
}

// rescore reorders the leaders by how close together the words stand in their title or best message.
func (r *run) rescore(leaders []*candidate) error {
	if err := r.each(leaders, (*run).readBest); err != nil {
		return err
	}
	for _, c := range leaders {
		best, _ := r.scoreText(c, func(i int) postings.Fields { return r.terms[i].header[c.row.N] }, postings.Title, r.Facts.Title(c.row))
		if len(c.read.best) > 0 {
			best = max(best, c.read.best[0].score)
		}
		c.score += closeness * best
	}
	slices.SortStableFunc(leaders, byScore)
	return nil
}

// readBest reads the most promising document that has a match, and the next too if that is conversation, which is cheap.
func (r *run) readBest(c *candidate) error {
	read := r.reading(c)
	if len(read.best) > 0 || len(r.Query.Wanted()) == 0 {
		return nil
	}
	if err := r.readUntil(c, anyDoc, func() bool { return len(read.best) > 0 }); err != nil {
		return err
	}
	if len(read.unread) == 0 || r.docs.docs[read.unread[0]].part != index.Talk {
		return nil
	}
	d := read.unread[0]
	read.unread = read.unread[1:]
	return r.readDoc(c, d)
}

func (c *candidate) matches() []session.Match {
	matches := []session.Match{}
	for i := 0; c.read != nil && i < len(c.read.best); i++ {
		matches = append(matches, c.read.best[i].Match)
	}
	return matches
}

func (r *run) readDoc(c *candidate, d int32) error {
	doc := r.docs.docs[d]
	messages, err := r.reader.loader.Load(r.index, doc.body)
	c.read.cost += int(doc.size) + loadCost
	if r.Query.Loose != nil {
		r.readLoosely(c, d, messages)
		return err
	}
	searchable := r.searchableIn(d)
	for i := range messages {
		m := &messages[i]
		share, inherited := r.shareOf(c, d, m, subagentShare)
		searchable(m, func(field postings.Field, text string) {
			score, window := r.scoreText(c, func(i int) postings.Fields { return r.terms[i].marks[d] }, field, text)
			if score > 0 {
				c.read.own = c.read.own || !inherited
				r.offer(c, d, m, score*share, text, window)
			}
		})
	}
	return err
}

// searchableIn spares a document the parsing of its shell commands, unless a term may be among the files that they write.
func (r *run) searchableIn(d int32) func(*session.Message, func(postings.Field, string)) {
	if slices.ContainsFunc(r.terms, func(t *term) bool { return t.marks[d]&postings.File.Set() != 0 }) {
		return index.Searchable
	}
	return wire.Searchable
}

// shareOf says how much a message counts for a candidate, and whether another session had it first.
func (r *run) shareOf(c *candidate, d int32, m *session.Message, ofSubagent float64) (share float64, inherited bool) {
	row := r.docs.docs[d].row
	switch {
	case m.Inherited || m.Index <= row.Inherited:
		return inheritedShare, true
	case row != c.row:
		return ofSubagent, false
	}
	return 1, false
}

// offer proposes a message as one of a candidate's matches, with the spans that the reader holds.
func (r *run) offer(c *candidate, d int32, m *session.Message, score float64, text string, window words.Span) {
	c.read.offer(scoredMatch{session.Match{Index: m.Index, SessionID: r.docs.docs[d].row.ID()}, score}, func(match *session.Match) {
		// The message shares the loader's memory, which the next document overwrites.
		match.Role = session.Role(strings.Clone(string(m.Role)))
		match.Kind = session.Kind(strings.Clone(string(m.Kind)))
		match.Snippet, match.Highlights = snippet(text, r.reader.spans, window)
	})
}

// offer keeps a match if it is among the best, and only then has its snippet made.
func (read *reading) offer(m scoredMatch, fill func(*session.Match)) {
	same := slices.IndexFunc(read.best, func(other scoredMatch) bool { return other.Index == m.Index && other.SessionID == m.SessionID })
	if same >= 0 {
		if read.best[same].score >= m.score {
			return
		}
		read.best = slices.Delete(read.best, same, same+1)
	}
	at := 0
	for at < len(read.best) && read.best[at].score >= m.score {
		at++
	}
	if at < maxMatches {
		fill(&m.Match)
		read.best = slices.Insert(read.best, at, m)
		read.best = read.best[:min(len(read.best), maxMatches)]
	}
}

// termFields says in which fields each of the query's terms may stand.
type termFields func(term int) postings.Fields

// scoreText finds, in one text, the terms that may stand in its field. It leaves their
// spans in r.reader.spans, and returns the score and the tightest stretch that holds them all.
func (r *run) scoreText(c *candidate, may termFields, field postings.Field, text string) (score float64, window words.Span) {
	tr := &r.reader
	tr.spans = tr.spans[:0]
	ready := false
	found := 0
	coverage := 0.0
	for i, t := range r.terms {
		if may(i)&field.Set() == 0 {
			continue
		}
		if !ready {
			tr.finder.Reset(text)
			ready = true
		}
		if tr.room = tr.finder.Find(tr.room[:0], &t.Pattern, maxSpans); len(tr.room) == 0 {
			continue
		}
		c.read.has[i] = true
		if !t.Exclude {
			for _, span := range tr.room {
				tr.spans = append(tr.spans, termSpan{Span: span, term: i})
			}
			found++
			coverage += t.rarity
			score += t.rarity * t.weights[field] * (1 + repetition*log2(len(tr.room)))
		}
	}
	if found == 0 {
		return 0, window
	}
	slices.SortFunc(tr.spans, func(a, b termSpan) int { return a.Span[0] - b.Span[0] })
	window, stray := tightest(tr.spans, found, len(r.terms))
	score *= 1 + 2*nearBytes/float64(nearBytes+stray)
	if found > 1 && stray <= found && field != postings.System {
		score += verbatim
	}
	return score * coverage * coverage, window
}

// tightest returns the shortest stretch that has all of the distinct terms in spans, and the text in it that is none of them.
func tightest(spans []termSpan, distinct, terms int) (best words.Span, stray int) {
	latest := make([]words.Span, terms)
	seen := 0
	stray = -1
	for _, s := range spans {
		if latest[s.term][1] == 0 {
			seen++
		}
		latest[s.term] = s.Span
		if seen < distinct {
			continue
		}
		window, matched := s.Span, -1
		for _, other := range latest {
			if other[1] != 0 {
				window = words.Span{min(window[0], other[0]), max(window[1], other[1])}
				matched = matched + other[1] - other[0] + 1
			}
		}
		if gap := max(0, window[1]-window[0]-matched); stray < 0 || gap < stray {
			best, stray = window, gap
		}
	}
	return best, stray
}
