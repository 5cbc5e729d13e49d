package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
)

// How much a word counts in a forgiving search by where it stands. They lie closer together than
// [fieldWeights], since all the words in a reply must beat half of them in a prompt.
var looseWeights = [8]float64{
	postings.Title: 1, postings.Prompt: 1, postings.Reply: 0.75, postings.File: 0.7, postings.Place: 0.7,
	postings.Thinking: 0.6, postings.Tool: 0.55, postings.System: 0.25,
}

// The weight of a word.
const (
	// loosePathWeight replaces the weight of a touched file when the term looks like a file's name.
	loosePathWeight = 1.4
	// identifierWeight is for a phrase or a name in code, which nobody half remembers.
	identifierWeight = 2.0
	// leastRarity is the weight of a word that every session has: few of their messages do.
	leastRarity = 1.5
	// toolOnlyShare is what a session adds to a word's commonness if only its tools had it.
	toolOnlyShare = 0.5
)

// The first score.
const (
	// sizeCost is the loss for each doubling of a document beyond smallDoc: large ones have words by chance.
	sizeCost = 0.08
	smallDoc = 1024
	// guessAnywhere weighs a session's words as a whole against its best document, and guessPair two that may be neighbours.
	guessAnywhere = 0.4
	guessPair     = 0.5
)

// Both scores.
const (
	// hintGain is the gain for a session of the time that the query names. All the words in one prompt score about 2.
	hintGain = 0.35
	// timeGain is a further one if the query asks for nothing else.
	timeGain = 2.0
	// familiarShare is how much of [run.familiarity] counts.
	familiarShare = 0.5
	// looseSubagent discounts what was said only inside a subagent.
	looseSubagent = 0.85
)

// guess returns the sessions that may have a wanted word and all that is required, in catalog order, with a first score.
func (r *run) guess() []*candidate {
	admitted := make([]candidate, 0, len(r.catalog.Rows))
	var sessions float64
	for _, row := range r.catalog.Rows {
		if row.Above != nil && !r.Subagents {
			continue
		}
		sessions++
		if ok, doubtful := r.admitLoosely(row); ok && r.isResult(row) {
			admitted = append(admitted, candidate{row: row, doubtful: doubtful || row.Inherited > 0 || row.ForkOf != ""})
		}
	}
	r.weighLoosely(sessions)
	return scoreAll(admitted, func(row *catalog.Row) float64 { return r.withPrior(row, r.guessSession(row)) })
}

// admitLoosely reports whether a session can be a result, and counts it for each term that it may have.
func (r *run) admitLoosely(row *catalog.Row) (ok, doubtful bool) {
	docs := r.docsOf(row)
	ok = true
	hasOne := false
	for _, t := range r.terms {
		var inText postings.Fields
		for _, d := range docs {
			inText |= t.marks[d]
		}
		certain := t.header[row.N] != 0 || inText != 0 && t.exact
		possible := certain || inText != 0
		if (inText|t.header[row.N])&^postings.Tool.Set() != 0 {
			t.having++
		} else if possible {
			t.having += toolOnlyShare
		}
		hasOne = hasOne || possible && !t.Exclude && !t.Filler
		if !t.Optional {
			doubtful = doubtful || possible && !certain
			ok = ok && (t.Exclude && !certain || !t.Exclude && possible)
		}
	}
	when := r.Query.Loose.When
	return ok && (hasOne && (when == nil || !when.Lists) || r.isOfTheTime(row)), doubtful
}

// weighLoosely divides the weight of 1 among the wanted terms that some session has, by how rare each is.
func (r *run) weighLoosely(sessions float64) {
	var rarities, known, all, heaviest float64
	for _, t := range r.terms {
		if t.Exclude {
			continue
		}
		t.rarity = t.Weight * (leastRarity + math.Log((sessions+1)/(max(t.having, 1)+0.5)))
		if t.IsIdentifier() {
			t.rarity *= identifierWeight
		}
		all += t.Weight
		heaviest = max(heaviest, t.Weight)
		if t.having > 0 {
			rarities += t.rarity
			known += t.Weight * t.share
		}
	}
	r.known = known / all
	for i, t := range r.terms {
		t.matters = !t.Exclude && !t.Filler && t.Weight > heaviest/2
		switch {
		case t.Exclude:
		case t.having > 0:
			t.weigh(t.rarity / rarities)
		default:
			t.weigh(t.Weight / max(known, 1)) // for its synonyms
		}
		if t.Filler {
			r.fillersLast = append(r.fillersLast, i)
		} else {
			r.fillersLast = slices.Insert(r.fillersLast, 0, i)
		}
	}
}

// withPrior adds to a score what a session gains by its time and place.
func (r *run) withPrior(row *catalog.Row, score float64) float64 {
	score += hintGain * r.fit(row)
	if r.isOfTheTime(row) {
		score += timeGain
	}
	return score * (1 + familiarShare*(r.familiarity(row, r.Now.UnixMilli())-1))
}

// fit is 1 for a session that was active at the time that the query names, and less the further it is from that.
func (r *run) fit(row *catalog.Row) float64 {
	hint := r.Query.Loose.When
	if hint == nil {
		return 0
	}
	began := cmp.Or(row.Began, row.Created)
	fit := max(hint.Fit(began, began), hint.Fit(row.Updated, row.Updated))
	if hint.Fit(began, row.Updated) > fit {
		for tally := range row.Tallies.All() {
			fit = max(fit, hint.Fit(tally.Time, tally.Time))
		}
	}
	return fit
}

// isAboutATime reports whether the query asks for little but a time.
func (r *run) isAboutATime() bool { return r.Query.Loose.When != nil && r.Query.Loose.When.Alone }

// isOfTheTime reports whether the query is about a time, and a session was active then.
func (r *run) isOfTheTime(row *catalog.Row) bool { return r.isAboutATime() && r.fit(row) == 1 }

// worthIn is what a term adds to a document by the postings.
func (t *term) worthIn(d int32) float64 {
	if t.asTyped == nil {
		return t.worth[t.marks[d]]
	}
	return t.share * max(formShare*t.worth[t.marks[d]], t.worth[t.marks[d]&t.asTyped[d]])
}

func (r *run) guessSession(row *catalog.Row) float64 {
	var anywhere, inHeader, bestDoc float64
	docs := r.docsOf(row)
	for _, t := range r.terms {
		fields := t.header[row.N]
		for _, d := range docs {
			fields |= t.marks[d]
		}
		anywhere += t.share * t.worth[fields]
		inHeader += t.share * t.worth[t.header[row.N]]
	}
	for _, d := range docs {
		bestDoc = max(bestDoc, r.guessDoc(row, d))
	}
	return max(bestDoc, inHeader) + guessAnywhere*anywhere/(1+lengthCost*log2(row.Messages/shortSession))
}

// guessDoc says how well one document may match on its own.
func (r *run) guessDoc(row *catalog.Row, d int32) (score float64) {
	doc := &r.docs.docs[d]
	var before, pairs float64
	for _, t := range r.terms {
		if t.marks[d] == 0 || t.Exclude {
			before = 0
			continue
		}
		worth := t.worthIn(d)
		if t.follows != nil && t.follows[d] != 0 {
			pairs += guessPair * min(before, worth)
		}
		score += worth
		before = worth
	}
	if score == 0 {
		return 0
	}
	if r.verbatim != nil && r.verbatim[d]&^postings.System.Set() != 0 {
		pairs += verbatimGain
	}
	score += pairs * crowdedSize / float64(crowdedSize+doc.size)
	if doc.row != row {
		score *= looseSubagent
	}
	return score / (1 + sizeCost*log2(int(doc.size)/smallDoc))
}
