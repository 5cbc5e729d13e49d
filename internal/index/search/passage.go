package search

import (
	"slices"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/session"
)

const (
	// halfBytes is the distance within a message at which a word's gain for being near is halved, and reachBytes where it ends.
	halfBytes  = 60.0
	reachBytes = 800
	// sameMessage is what a word counts anywhere in a short message, and shortMessage the size at which that is halved.
	sameMessage  = 0.65
	shortMessage = 2000.0
	// allGain is the gain for all the words together, however common. It falls with the square of those that are there.
	allGain = 0.5
	// pairGain is the gain for two words that follow each other as in the query, with at most pairBytes between them.
	pairGain  = 0.2
	pairBytes = 6
	// verbatimGain is the gain for the whole query as it was typed. It is the same in every field, as error messages are.
	verbatimGain = 0.4
)

// passage is the stretch of one text where the query's words stand closest.
type passage struct {
	// near says for each term how much it counts here, and anywhere how much it does for being in the text at all.
	near, anywhere []float64
	// gain is for the number and the order of the words, and score adds their weights.
	gain, score float64
	// window is where a snippet begins, or the whole query if it is there verbatim.
	window   words.Span
	verbatim bool

	// index is that of the message, and order counts the messages of its document.
	doc          int32
	index, order int
	// share discounts what a subagent or another session said.
	share float64
}

// readLoosely gathers the passages of a document.
func (r *run) readLoosely(c *candidate, d int32, messages []session.Message) {
	read := c.read
	searchable := r.searchableIn(d)
	for order := range messages {
		m := &messages[order]
		share, inherited := r.shareOf(c, d, m, looseSubagent)
		searchable(m, func(field postings.Field, text string) {
			p := r.readPassage(c, func(i int) postings.Fields { return r.terms[i].marks[d] }, field, text)
			if p.score == 0 {
				return
			}
			p.doc = d
			p.index = m.Index
			p.order = order
			p.share = share
			read.passages = append(read.passages, p)
			// An agent's own search for these words is no source of them.
			read.verbatim = read.verbatim || p.verbatim && m.Kind != session.KindToolCall
			r.count(read, field, text, share, inherited)
			r.reader.spans = slices.DeleteFunc(r.reader.spans, func(s termSpan) bool {
				isQuoted := p.verbatim && s.Span[0] >= p.window[0] && s.Span[1] <= p.window[1]
				return r.terms[s.term].Filler && !isQuoted
			})
			r.offer(c, d, m, p.score*share, text, p.window)
		})
	}
}

// readPassage returns the best passage of a text, with a score of 0 if there is none. It leaves the spans in r.reader.
func (r *run) readPassage(c *candidate, may termFields, field postings.Field, text string) (p passage) {
	r.findSpans(c, may, field, text)
	spans := r.reader.spans
	if len(spans) == 0 {
		return p
	}
	n := len(r.terms)
	room := make([]float64, 3*n)
	p.near = room[:n]
	p.anywhere = room[n : 2*n]
	counts := room[2*n:]
	spread := shortMessage / (shortMessage + float64(len(text)))
	for _, s := range spans {
		p.anywhere[s.term] = max(p.anywhere[s.term], s.share*spread*r.terms[s.term].weights[field])
	}
	centre := 0
	for at, s := range spans {
		if r.terms[s.term].Filler {
			continue
		}
		r.countAround(counts, p.anywhere, field, at)
		gain := r.gainOf(counts, field)
		if score := gain + r.weighed(counts); score > p.score {
			centre = at
			p.score = score
			p.gain = gain
			copy(p.near, counts)
		}
	}
	p.window = r.shown(centre)
	if span, ok := r.findVerbatim(p.anywhere, field); ok {
		p.verbatim = true
		p.window = span
		p.gain += verbatimGain
		p.score += verbatimGain
	}
	return p
}

func (r *run) weighed(counts []float64) (sum float64) {
	for i, t := range r.terms {
		sum += t.rarity * counts[i]
	}
	return sum
}

// findVerbatim looks for the whole query in the finder's text, if that has all its words.
func (r *run) findVerbatim(counts []float64, field postings.Field) (span words.Span, ok bool) {
	for i, t := range r.terms {
		if t.matters && counts[i] == 0 && t.Fields != postings.File.Set() {
			return span, false
		}
	}
	if field == postings.System {
		return span, false
	}
	found := r.reader.finder.Find(r.reader.room[:0], &r.Query.Loose.Verbatim, 1)
	if len(found) == 0 {
		return span, false
	}
	return found[0], true
}

// countAround sets how much each term counts as seen from one span, and notes in r.reader.nearest by which span.
func (r *run) countAround(counts, anywhere []float64, field postings.Field, centre int) {
	tr := &r.reader
	tr.nearest = slices.Grow(tr.nearest[:0], len(counts))[:len(counts)]
	for i := range counts {
		counts[i] = sameMessage * anywhere[i]
		tr.nearest[i] = -1
	}
	for _, step := range [...]int{-1, 1} {
		stray := 0
		for at := centre; at >= 0 && at < len(tr.spans) && (at-centre)*step <= 2*len(counts); at += step {
			s := tr.spans[at]
			if at != centre {
				last := tr.spans[at-step]
				stray += max(0, s.Span[0]-last.Span[1]-1, last.Span[0]-s.Span[1]-1)
			}
			if stray > reachBytes {
				break
			}
			most := s.share * r.terms[s.term].weights[field]
			least := min(most, sameMessage*anywhere[s.term])
			if count := least + (most-least)*halfBytes/(halfBytes+float64(stray)); count > counts[s.term] {
				counts[s.term] = count
				tr.nearest[s.term] = at
			}
		}
	}
}

// gainOf is what the words that countAround found gain by their number and order.
func (r *run) gainOf(counts []float64, field postings.Field) (gain float64) {
	spans := r.reader.spans
	var have, all float64
	for i, t := range r.terms {
		if t.Exclude {
			continue
		}
		have += t.Weight * counts[i] / t.weights[field]
		all += t.Weight
		if at := r.reader.nearest[i]; at > 0 && spans[at-1].term == i-1 && spans[at].Span[0]-spans[at-1].Span[1] <= pairBytes {
			gain += pairGain * min(t.rarity*counts[i], r.terms[i-1].rarity*counts[i-1])
		}
	}
	return gain + allGain*(have/all)*(have/all)*looseWeights[field]
}

// count notes which terms a text has, and in which other forms.
func (r *run) count(read *reading, field postings.Field, text string, share float64, inherited bool) {
	tr := &r.reader
	for at, s := range tr.spans {
		t := r.terms[s.term]
		if isFirst(tr.spans[:at+1]) {
			read.counts[s.term] += share * s.share * t.weights[field]
			read.own = read.own || !inherited && t.matters
		}
		if s.share == 1 || len(read.seen) == maxSeen {
			continue
		}
		folded := tr.fold(text, s.Span)
		if !slices.ContainsFunc(read.seen, func(word string) bool { return word == string(folded) }) {
			read.seen = append(read.seen, string(folded))
		}
	}
}
