package words

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Pattern is one word or phrase of a query.
type Pattern struct {
	// Pieces are its words, which must follow each other. The first may be the end
	// of an identifier and the last the beginning of one.
	Pieces []Piece
	// Prefix lets the last piece end anywhere.
	Prefix bool
	// Symbols must follow the last piece, as in C++. With no pieces it is the whole pattern.
	Symbols string
	// Stem or Hash narrows a prefix of one piece to the forms of a word. See [Forms].
	Stem, Hash string
}

// Piece is one folded word of a pattern.
type Piece struct {
	Text string
	// Parts are set for an identifier of three parts or more. They are its parts two
	// by two, which is all that the index knows it by when it lies inside a longer one.
	Parts []string
}

// Compile makes a pattern. A commit hash is a prefix, so that the short form finds the long.
func Compile(text string, prefix bool) Pattern {
	p := Pattern{Prefix: prefix}
	last := 0
	for start, end := Next(text, 0); start < len(text); start, end = Next(text, end) {
		word := text[start:end]
		piece := Piece{Text: string(Fold(nil, word))}
		if bounds := Parts(nil, word); len(bounds) > 3 {
			for i := range len(bounds) - 2 {
				piece.Parts = append(piece.Parts, string(Fold(nil, word[bounds[i]:bounds[i+2]])))
			}
		}
		last = end
		if piece.Text != "" {
			p.Pieces = append(p.Pieces, piece)
		}
	}
	if len(p.Pieces) == 0 {
		p.Symbols = strings.TrimSpace(text)
	} else {
		rest := text[last:]
		p.Symbols = rest[:len(rest)-len(strings.TrimLeft(rest, "+#"))]
	}
	if len(p.Pieces) == 1 && isCommitHash(p.Pieces[0].Text) {
		p.Prefix = true
	}
	return p
}

func isCommitHash(word string) bool {
	return len(word) >= shortHash && IsHash(word) && !only(word, digits)
}

// Exact reports whether the index alone proves a match, with no need to look at the text.
func (p Pattern) Exact() bool {
	return len(p.Pieces) == 1 && p.Symbols == "" && p.Pieces[0].Parts == nil && len(p.Pieces[0].Text) < MaxTerm
}

// IsPlainPrefix reports whether it finds every word that starts in one way.
func (p Pattern) IsPlainPrefix() bool {
	return p.Prefix && len(p.Pieces) == 1 && p.Symbols == "" && p.Stem == "" && p.Hash == ""
}

// Span is a [start, end) range of bytes.
type Span = [2]int

// Finder finds patterns in one text at a time, reusing its memory.
type Finder struct {
	text  string
	lower []byte
	// wide lists the words that hold a non-ASCII letter, where a byte search could miss a match.
	wide   []Span
	folded []byte
	bounds []int
	sieve  Sieve
}

// The lowest and the highest bit of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// lowerEight puts the ASCII letters among eight bytes in lower case.
func lowerEight(x uint64) uint64 {
	low := x &^ highs
	upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ x & highs
	return x | upper>>2
}

// Reset sets the text to search.
func (f *Finder) Reset(text string) {
	f.text = text
	f.lower = append(f.lower[:0], text...)
	f.wide = f.wide[:0]
	var seen uint64
	rest := f.lower
	for ; len(rest) >= 8; rest = rest[8:] {
		x := binary.LittleEndian.Uint64(rest)
		binary.LittleEndian.PutUint64(rest, lowerEight(x))
		seen |= x
	}
	for i, c := range rest {
		seen |= uint64(c)
		if c-'A' < 26 {
			rest[i] |= 0x20
		}
	}
	if seen&highs != 0 {
		f.findWide()
	}
}

func (f *Finder) findWide() {
	for i := 0; i < len(f.text); i++ {
		for i+8 < len(f.lower) && binary.LittleEndian.Uint64(f.lower[i:])&highs == 0 {
			i += 8
		}
		if f.text[i] < utf8.RuneSelf {
			continue
		}
		start, end := Next(f.text, i)
		if start > i {
			i = start - 1 // it was no letter
			continue
		}
		// The ASCII letters before it are part of the word, unless it is a word by itself.
		if from, to := Next(f.text, f.asciiStart(i)); to > i {
			start, end = from, to
		}
		f.wide = append(f.wide, Span{start, end})
		i = end - 1
	}
}

// asciiStart returns where the run of ASCII letters and digits that ends at i begins.
func (f *Finder) asciiStart(i int) int {
	for i > 0 && (f.lower[i-1]-'a' < 26 || f.lower[i-1]-'0' < 10) {
		i--
	}
	return i
}

// Find appends the matches of p, in order, until there are limit of them.
func (f *Finder) Find(spans []Span, p *Pattern, limit int) []Span {
	needle := p.Symbols
	if len(p.Pieces) > 0 {
		needle = p.Pieces[0].Text
	}
	// A phrase often starts with a word that is everywhere, and lacks a later one.
	for i := 1; i < len(p.Pieces) && len(f.wide) == 0; i++ {
		if Index(f.lower, p.Pieces[i].Text) < 0 {
			return spans
		}
	}
	wide := f.wide
	for at, hit := 0, -1; len(spans) < limit && needle != ""; {
		if hit < at {
			if hit = Index(f.lower[at:], needle); hit < 0 {
				hit = len(f.text)
			} else {
				hit += at
			}
		}
		var word Span
		switch {
		case len(p.Pieces) > 0 && len(wide) > 0 && wide[0][0] <= hit:
			word, wide = wide[0], wide[1:]
		case hit == len(f.text):
			return spans
		case len(p.Pieces) == 0:
			at = hit + len(needle)
			spans = append(spans, Span{hit, at})
			continue
		case f.isInsidePart(hit):
			at = hit + 1
			continue
		default:
			word[0], word[1] = Next(f.text, f.asciiStart(hit))
		}
		at = max(word[1], at+1)
		if span, ok := f.matchAt(p, word); ok && (len(spans) == 0 || spans[len(spans)-1][1] <= span[0]) {
			spans = append(spans, span)
		}
		if at >= len(f.text) {
			break
		}
	}
	return spans
}

// isInsidePart reports whether a small letter follows another ASCII letter, where no match can start.
func (f *Finder) isInsidePart(at int) bool {
	return at > 0 && f.text[at]-'a' < 26 && f.lower[at-1]-'a' < 26
}

// Has reports whether p occurs in the text.
func (f *Finder) Has(p *Pattern) bool {
	var room [1]Span
	return len(f.Find(room[:0], p, 1)) > 0
}

// matchAt matches the whole pattern, starting inside word.
func (f *Finder) matchAt(p *Pattern, word Span) (match Span, ok bool) {
	for i := range p.Pieces {
		if i > 0 {
			word[0], word[1] = Next(f.text, word[1])
		}
		from, to, ok := f.stretch(f.text[word[0]:word[1]], p, i)
		if !ok {
			return match, false
		}
		match[1] = word[0] + to
		if i == 0 {
			match[0] = word[0] + from
		}
	}
	return Span{match[0], match[1] + len(p.Symbols)}, strings.HasPrefix(f.text[match[1]:], p.Symbols)
}

// stretch finds the run of word's parts that folds to the pattern's piece number at.
func (f *Finder) stretch(word string, p *Pattern, at int) (from, to int, ok bool) {
	piece := p.Pieces[at].Text
	anyStart := at == 0
	anyEnd := at == len(p.Pieces)-1
	prefix := anyEnd && p.Prefix
	f.bounds = Parts(f.bounds[:0], word)
	for i, from := range f.bounds[:len(f.bounds)-1] {
		if i > 0 && !anyStart {
			break
		}
		f.folded = f.folded[:0]
		for k, to := range f.bounds[i+1:] {
			f.folded = Fold(f.folded, word[f.bounds[i+k]:to])
			n := min(len(f.folded), len(piece))
			if string(f.folded[:n]) != piece[:n] {
				break
			}
			if n < len(piece) {
				continue
			}
			if prefix && f.sieve.Admits(p, f.folded) || !prefix && n == len(f.folded) && (anyEnd || to == len(word)) {
				return from, to, true
			}
		}
	}
	return 0, 0, false
}
