package wire

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file says where words begin and end, how case and accents fold, and which parts of an identifier count.

// MaxTerm is the length in bytes at which an indexed term is cut.
const MaxTerm = 48

// A word of more than blobParts parts that average under blobPartSize bytes is a blob, and is not indexed by pairs of them.
const blobParts, blobPartSize = 12, 3

// The lowest and the highest bit of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

type class uint8

const (
	separator class = iota
	letter
	solo // a word by itself: scripts written without spaces, and emoji
	wide // in the byte table only: the start or inside of a multi-byte rune
)

var byteClass = func() (table [256]class) {
	for c := range table {
		switch {
		case c >= utf8.RuneSelf:
			table[c] = wide
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9':
			table[c] = letter
		}
	}
	return table
}()

func runeClass(r rune) class {
	switch {
	case r >= 0x2500 && r <= 0x259f, r == utf8.RuneError: // box drawing frames tool output
		return separator
	case r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So)):
		return solo
	case unicode.IsLetter(r), unicode.IsDigit(r), unicode.IsMark(r) && !isVariation(r):
		return letter
	}
	return separator
}

// IsSeparator reports whether a character is part of no word.
func IsSeparator(r rune) bool { return runeClass(r) == separator }

func isVariation(r rune) bool { return r >= 0xfe00 && r <= 0xfe0f }

// NextWord returns the first word at or after i; start is len(text) if there is none.
func NextWord(text string, i int) (start, end int) {
	for i < len(text) && byteClass[text[i]] == separator {
		i++
	}
	start = i
	for i < len(text) && byteClass[text[i]] == letter {
		i++
	}
	if i < len(text) && text[i] >= utf8.RuneSelf {
		return nextWide(text, start)
	}
	return start, i
}

func classAt(text string, i int) (c class, r rune, size int) {
	if c := byteClass[text[i]]; c != wide {
		return c, rune(text[i]), 1
	}
	r, size = utf8.DecodeRuneInString(text[i:])
	return runeClass(r), r, size
}

func nextWide(text string, i int) (start, end int) {
	first, size := separator, 0
	for ; i < len(text) && first == separator; i += size {
		first, _, size = classAt(text, i)
	}
	if first == separator {
		return i, i
	}
	for start = i - size; i < len(text); i += size {
		c, r, n := classAt(text, i)
		size = n
		if c != letter || first == solo && !unicode.IsMark(r) {
			break
		}
	}
	return start, i
}

// Fold appends word in lower case and without accents.
func Fold(dst []byte, word string) []byte {
	for i := 0; i < len(word); {
		if i+8 <= len(word) {
			if x := binary.LittleEndian.Uint64([]byte(word[i : i+8])); x&highs == 0 {
				dst = binary.LittleEndian.AppendUint64(dst, lowerEight(x))
				i += 8
				continue
			}
		}
		if c := word[i]; c < utf8.RuneSelf {
			if c-'A' < 26 {
				c |= 0x20
			}
			dst = append(dst, c)
			i++
			continue
		}
		start := i
		for i < len(word) && word[i] >= utf8.RuneSelf {
			i++
		}
		dst = foldWide(dst, word[start:i])
	}
	return dst
}

// lowerEight puts the ASCII letters among eight bytes in lower case.
func lowerEight(x uint64) uint64 {
	low := x &^ highs
	upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ x & highs
	return x | upper>>2
}

func foldWide(dst []byte, word string) []byte {
	if word == "…" { // it ends every long title
		return append(dst, "..."...)
	}
	for _, r := range norm.NFKD.String(word) {
		r = unicode.ToLower(r)
		if plain := undecomposed(r); plain != "" {
			dst = append(dst, plain...)
		} else if r < 0x300 || r > 0x36f {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// undecomposed folds the letters whose accent Unicode does not take apart.
func undecomposed(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ':
		return "d"
	case 'ı':
		return "i"
	case 'ς':
		return "σ"
	}
	return ""
}

// WordParts appends the offsets that divide an identifier such as parseHTTPHeader, from 0 to len(word).
func WordParts(bounds []int, word string) []int {
	bounds = append(bounds, 0)
	if isPlain(word) {
		return append(bounds, len(word))
	}
	var before, last rune
	lastAt := 0
	for i, r := range word {
		switch {
		case i == 0:
		case unicode.IsUpper(r) && !unicode.IsUpper(last) && !unicode.IsMark(last):
			bounds = append(bounds, i)
		case unicode.IsLower(r) && unicode.IsUpper(last) && unicode.IsUpper(before):
			bounds = append(bounds, lastAt)
		}
		before = last
		last = r
		lastAt = i
	}
	return append(bounds, len(word))
}

// isPlain reports whether a word is ASCII with no capital after its first letter, as most are.
func isPlain(word string) bool {
	for i := range len(word) {
		if c := word[i]; c >= utf8.RuneSelf || c-'A' < 26 && i > 0 {
			return false
		}
	}
	return true
}

// wordTerms calls emit with each stretch of word that the index knows it by: the
// whole, its parts, and pairs of neighbouring parts.
func wordTerms(word string, emit func(stretch string)) {
	emit(word)
	var room [16]int
	bounds := WordParts(room[:0], word)
	parts := len(bounds) - 1
	isBlob := parts > blobParts && len(word) < parts*blobPartSize
	for i := 0; parts > 1 && i < parts; i++ {
		emit(word[bounds[i]:bounds[i+1]])
		if parts > 2 && !isBlob && i+1 < parts {
			emit(word[bounds[i]:bounds[i+2]])
		}
	}
}
