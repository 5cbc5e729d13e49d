package search

import (
	"math"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/catalog"
	"github.com/skein-cli/skein/internal/postings"
	"github.com/skein-cli/skein/internal/project"
	"github.com/skein-cli/skein/internal/query"
	"github.com/skein-cli/skein/internal/words"
)

// How much a word counts by where it stands.
var fieldWeights = [8]float64{
	postings.Title: 3, postings.Prompt: 2.4, postings.Reply: 1.6, postings.File: 1.4, postings.Place: 1.4,
	postings.Thinking: 1.1, postings.Tool: 1, postings.System: 0.4,
}

const (
	// pathWeight replaces the weight of a touched file when the term looks like a file's name.
	pathWeight = 6
	// together weighs the best single document against the session as a whole.
	together = 0.8
	// adjacency is the gain for a document in which every word follows the one before it, as in the query.
	// It counts the same in every field, since error messages are remembered word for word.
	adjacency = 3
	// crowdedSize is the text at which half of a document's pairs of neighbours are chance.
	crowdedSize = 100 << 10
	// repetition is the gain for each doubling of the documents that have a word.
	repetition = 0.05
	// lengthCost is the loss for each doubling of a session's messages: long sessions have every word.
	lengthCost   = 0.08
	shortSession = 8
	// recency is the gain for a session active now, halved after recencyDays.
	recency     = 0.12
	recencyDays = 30
	// sameProject is the gain for the caller's own project.
	sameProject = 0.08
	// subagentShare discounts what was said only inside a subagent.
	subagentShare = 0.7
)

func weightsFor(t query.Term) [8]float64 {
	weights := fieldWeights
	if len(t.Pattern.Pieces) > 1 && !strings.Contains(t.Text, " ") && strings.ContainsAny(t.Text, `./\`) {
		weights[postings.File] = pathWeight
	}
	return weights
}

// weight returns that of the best of some fields.
func (t *term) weight(fields postings.Fields) (best float64) {
	for f := 0; fields != 0; f, fields = f+1, fields>>1 {
		if fields&1 != 0 && t.weights[f] > best {
			best = t.weights[f]
		}
	}
	return best
}

// candidate is a session that may match.
type candidate struct {
	row *catalog.Row
	// docs are its own documents and, unless they are results themselves, its subagents'.
	docs []int32
	// header has, for each term, the fields of the title and place in which it stands.
	header []postings.Fields
	score  float64
	// doubtful reports that only its text can tell whether it matches.
	doubtful bool
	// mustAdd reports that it is a result only for what it did not inherit.
	mustAdd bool
	read    *reading
}

// gather returns the sessions that the postings do not rule out, in catalog order, with a first score.
func (r *run) gather() (candidates []*candidate) {
	having := make([]int, len(r.terms))
	headers := make([]postings.Fields, len(r.catalog.Rows)*len(r.terms))
	all := make([]candidate, len(r.catalog.Rows))
	for _, row := range r.catalog.Rows {
		if row.Above != nil && !r.Subagents {
			continue
		}
		c := &all[row.N]
		*c = candidate{row: row, docs: r.docs.ofRow[row.N], header: headers[row.N*len(r.terms):][:len(r.terms)]}
		if len(row.Below) > 0 && !r.Subagents {
			c.docs = nil
			for _, member := range row.Family() {
				c.docs = append(c.docs, r.docs.ofRow[member.N]...)
			}
		}
		if r.admit(c, having) && r.isResult(row) {
			candidates = append(candidates, c)
		}
	}
	var sum float64
	for i, t := range r.terms {
		if !t.Exclude {
			t.rarity = math.Log(2 + float64(len(r.catalog.Rows))/float64(having[i]+1))
			sum += t.rarity
		}
	}
	for _, t := range r.terms {
		t.rarity /= max(sum, 1e-9)
	}
	for _, c := range candidates {
		c.score = r.firstScore(c)
	}
	return candidates
}

// admit reports whether c can match, and counts it for each term that it may have.
func (r *run) admit(c *candidate, having []int) bool {
	ok := true
	r.matchHeader(c)
	for i, t := range r.terms {
		inText := slices.ContainsFunc(c.docs, func(d int32) bool { return t.marks[d] != 0 })
		certain := c.header[i] != 0 || inText && t.Pattern.Exact()
		if inText || certain {
			having[i]++
		}
		c.doubtful = c.doubtful || inText && !certain
		ok = ok && (t.Exclude && !certain || !t.Exclude && (inText || certain))
	}
	// A fork is no result for what it only copied from a session that is one.
	c.doubtful = c.doubtful || c.row.Inherited > 0 || c.row.ForkOf != ""
	return ok
}

func (r *run) matchHeader(c *candidate) {
	finder := &r.reader.finder
	finder.Reset(r.Facts.Title(c.row))
	for i, t := range r.terms {
		if t.Fields&postings.Title.Set() != 0 && finder.Has(&t.Pattern) {
			c.header[i] = postings.Title.Set()
		}
	}
	for _, text := range [...]string{project.Name(c.row.Project), c.row.Branch} {
		for i, has := range r.placeMatches(finder, text) {
			if has {
				c.header[i] |= postings.Place.Set()
			}
		}
	}
}

// placeMatches says which terms a project or branch name has. Many sessions share one.
func (r *run) placeMatches(finder *words.Finder, text string) []bool {
	has, ok := r.reader.places[text]
	if !ok {
		finder.Reset(text)
		for _, t := range r.terms {
			has = append(has, t.Fields&postings.Place.Set() != 0 && finder.Has(&t.Pattern))
		}
		if r.reader.places == nil {
			r.reader.places = map[string][]bool{}
		}
		r.reader.places[text] = has
	}
	return has
}

// firstScore is from the postings alone.
func (r *run) firstScore(c *candidate) float64 {
	var anywhere, inHeader, bestDoc float64
	for i, t := range r.terms {
		if t.Exclude {
			continue
		}
		fields, count := c.header[i], 0
		for _, d := range c.docs {
			if fields |= t.marks[d]; t.marks[d] != 0 {
				count++
			}
		}
		anywhere += t.rarity * t.weight(fields) * (1 + repetition*log2(count))
		inHeader += t.rarity * t.weight(c.header[i])
	}
	for _, d := range c.docs {
		bestDoc = max(bestDoc, r.docScore(c, d))
	}
	score := (anywhere + together*max(bestDoc, inHeader)) / (1 + lengthCost*log2(c.row.Messages/shortSession))
	days := max(0, float64(r.Now.UnixMilli()-c.row.Updated)/(24*3600*1000))
	score *= 1 + recency*recencyDays/(recencyDays+days)
	if c.row.Project == r.Project && r.Project != "" {
		score *= 1 + sameProject
	}
	return score
}

// log2 is linear between powers of two, and 0 for 0 and 1.
func log2(n int) float64 {
	fraction, exponent := math.Frexp(float64(max(n, 1)))
	return float64(exponent) + 2*fraction - 2
}

// docScore says how well one document may match on its own.
func (r *run) docScore(c *candidate, d int32) (score float64) {
	var before postings.Fields
	var pairs, following float64
	for _, t := range r.terms {
		if t.Exclude {
			continue
		}
		if t.follows != nil {
			if pairs++; t.follows[d] != 0 && t.marks[d]&before&^postings.System.Set() != 0 {
				following++
			}
		}
		score, before = score+t.rarity*t.weight(t.marks[d]), t.marks[d]
	}
	if following > 0 {
		score += adjacency * following * following / (pairs * pairs) * crowdedSize / float64(crowdedSize+r.docs.docs[d].size)
	}
	if r.docs.docs[d].row != c.row {
		score *= subagentShare
	}
	return score
}
