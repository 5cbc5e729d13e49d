package search

import (
	"math"
	"math/bits"
	"strings"

	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/query"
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

func (r *run) weightsFor(t query.Term) [8]float64 {
	weights, ofPath := fieldWeights, float64(pathWeight)
	if r.Query.Loose != nil {
		weights, ofPath = looseWeights, loosePathWeight
		if t.IsIdentifier() {
			weights[postings.Tool] = weights[postings.Reply] // that is where it was seen
		}
	}
	if len(t.Pattern.Pieces) > 1 && !strings.Contains(t.Text, " ") && strings.ContainsAny(t.Text, `./\`) {
		weights[postings.File] = ofPath
	}
	return weights
}

// weigh sets the term's rarity, and from it what the term is worth in the best of any set of fields.
func (t *term) weigh(rarity float64) {
	t.rarity = rarity
	for fields := 1; fields < len(t.worth); fields++ {
		t.worth[fields] = max(t.worth[fields&(fields-1)], rarity*t.weights[bits.TrailingZeros(uint(fields))])
	}
}

// candidate is a session that may match.
type candidate struct {
	row   *catalog.Row
	score float64
	// doubtful reports that only its text can tell whether it matches.
	doubtful bool
	// mustAdd reports that it is a result only for what it did not inherit.
	mustAdd bool
	// tail, unless nil, has all its bodies that hold more than that.
	tail []int64
	// needsAll reports that it is a result only if it has the optional terms too.
	needsAll bool
	// isFavourite reports that it is worth a closer look than others.
	isFavourite bool
	read        *reading
}

// docsOf returns a session's own documents and, unless they are results themselves, its subagents'.
func (r *run) docsOf(row *catalog.Row) []int32 {
	if r.Subagents {
		return r.docs.ofRow[row.N]
	}
	return r.docs.ofFamily[row.N]
}

// gather returns the sessions that the postings do not rule out, in catalog order, with a first score.
func (r *run) gather() []*candidate {
	having := make([]int, len(r.terms))
	var admitted []candidate
	for _, row := range r.catalog.Rows {
		if row.Above != nil && !r.Subagents {
			continue
		}
		if ok, doubtful := r.admit(row, having); ok && r.isResult(row) {
			if admitted == nil {
				admitted = make([]candidate, 0, len(r.catalog.Rows)-row.N)
			}
			admitted = append(admitted, candidate{row: row, doubtful: doubtful || row.Inherited > 0 || row.ForkOf != ""})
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
		t.weigh(t.rarity / max(sum, 1e-9))
	}
	now := r.Now.UnixMilli()
	return scoreAll(admitted, func(row *catalog.Row) float64 { return r.firstScore(row, now) })
}

// admit reports whether a session can match, and counts it for each term that it may have.
func (r *run) admit(row *catalog.Row, having []int) (ok, doubtful bool) {
	docs := r.docsOf(row)
	ok = true
	for i, t := range r.terms {
		var inText postings.Fields
		for _, d := range docs {
			inText |= t.marks[d]
		}
		certain := t.header[row.N] != 0 || inText != 0 && t.exact
		possible := certain || inText != 0
		if possible {
			having[i]++
		}
		doubtful = doubtful || possible && !certain
		ok = ok && (t.Exclude && !certain || !t.Exclude && possible)
	}
	return ok, doubtful
}

// firstScore is from the postings alone.
func (r *run) firstScore(row *catalog.Row, now int64) float64 {
	var anywhere, inHeader, bestDoc float64
	docs := r.docsOf(row)
	for _, t := range r.terms {
		if t.Exclude {
			continue
		}
		fields, count := t.header[row.N], 0
		for _, d := range docs {
			fields = fields | t.marks[d]
			count += int(min(t.marks[d], 1))
		}
		anywhere += t.worth[fields] * (1 + repetition*log2(count))
		inHeader += t.worth[t.header[row.N]]
	}
	for _, d := range docs {
		bestDoc = max(bestDoc, r.docScore(row, d))
	}
	score := (anywhere + together*max(bestDoc, inHeader)) / (1 + lengthCost*log2(row.Messages/shortSession))
	return score * r.familiarity(row, now)
}

// familiarity is the gain of a session for being recent and of the caller's project.
func (r *run) familiarity(row *catalog.Row, now int64) float64 {
	days := max(0, float64(now-row.Updated)/(24*3600*1000))
	gain := 1 + recency*recencyDays/(recencyDays+days)
	if row.Project == r.Project && r.Project != "" {
		gain *= 1 + sameProject
	}
	return gain
}

// log2 is linear between powers of two, and 0 for 0 and 1.
func log2(n int) float64 {
	n = max(n, 1)
	whole := bits.Len(uint(n)) - 1
	return float64(whole-1) + float64(n)/float64(int(1)<<whole)
}

// docScore says how well one document may match on its own.
func (r *run) docScore(row *catalog.Row, d int32) (score float64) {
	var before postings.Fields
	var pairs, following float64
	for _, t := range r.terms {
		if t.Exclude {
			continue
		}
		if t.follows != nil {
			pairs++
			if t.follows[d] != 0 && t.marks[d]&before&^postings.System.Set() != 0 {
				following++
			}
		}
		score += t.worth[t.marks[d]]
		before = t.marks[d]
	}
	if following > 0 {
		score += adjacency * following * following / (pairs * pairs) * crowdedSize / float64(crowdedSize+r.docs.docs[d].size)
	}
	if len(row.Below) > 0 && r.docs.docs[d].row != row {
		score *= subagentShare
	}
	return score
}
