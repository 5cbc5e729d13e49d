package postings_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/wire"
)

// spelling is a word as a text has it, and the terms that it must be found by.
type spelling struct {
	text  string
	terms []string
}

func vocabulary() []spelling {
	long := strings.Repeat("long", 12)
	all := []spelling{
		{"a", []string{"a"}}, {"of", []string{"of"}}, {"The", []string{"the"}}, {"Straße", []string{"strasse"}}, {"数", []string{"数"}},
		{"userID", []string{"userid", "user", "id"}},
		{"getRefreshToken", []string{"getrefreshtoken", "get", "refresh", "token", "getrefresh", "refreshtoken"}},
		{long + "er", []string{long}},
	}
	for i := range 600 {
		word := strings.Map(func(r rune) rune { return r - '0' + 'k' }, fmt.Sprint(i*i))
		all = append(all, spelling{word, []string{word}})
	}
	return all
}

// lookUp picks blocks by their last terms, as a database does.
func lookUp(t *testing.T, blocks []postings.Block, first, last string, visit func(postings.List)) {
	for _, b := range blocks {
		if string(b.Last) < first {
			continue
		}
		if err := (postings.Analyser{}).Scan(b.Data, first, last, func(_ []byte, l postings.List) { visit(l) }); err != nil {
			t.Fatal(err)
		}
		if string(b.Last) >= last {
			return
		}
	}
}

func TestLookUpsEqualAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	words := vocabulary()
	builder := postings.NewBuilder() // one for all, since it reuses its memory
	for _, count := range []int{300, 1, postings.MaxDocs, 7} {
		model := map[string][]postings.Fields{}
		for doc := range count {
			builder.NextDoc()
			for range random.IntN(12) {
				word := words[random.IntN(1+random.IntN(len(words)))]
				field := postings.Field(random.IntN(int(postings.File) + 1))
				builder.Add(field, "("+word.text+")")
				for _, term := range word.terms {
					if model[term] == nil {
						model[term] = make([]postings.Fields, count)
					}
					model[term][doc] |= field.Set()
				}
			}
		}
		blocks := builder.Finish()
		compare := func(word string, prefix bool) {
			want := make([]postings.Fields, count)
			for term, marks := range model {
				if term == word || prefix && strings.HasPrefix(term, word) {
					for doc := range want {
						want[doc] |= marks[doc]
					}
				}
			}
			got := make([]postings.Fields, count)
			first, last := postings.Analyser{}.Range(word, prefix)
			lookUp(t, blocks, first, last, func(l postings.List) { l.Mark(got) })
			if !slices.Equal(got, want) {
				t.Fatalf("%q (prefix %t) in %d documents:\n got %v\nwant %v", word, prefix, count, got, want)
			}
		}
		for _, word := range words {
			for _, term := range word.terms {
				compare(term, false)
				compare(term[:1+random.IntN(len(term))], true)
			}
		}
		compare("absent", false)
		compare("zz", true)
	}
}

func TestPairsMarkEveryNeighbourAndFewOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	words := append(vocabulary()[8:60], vocabulary()[:3]...)
	builder := postings.NewBuilder()
	docs := make([][]string, 200)
	for doc := range docs {
		for range 20 {
			docs[doc] = append(docs[doc], words[random.IntN(len(words))].terms[0])
		}
		builder.NextDoc()
		builder.Add(postings.Reply, strings.Join(docs[doc], ", "))
	}
	blocks := builder.Finish()
	var marked, asked int
	for doc, text := range docs {
		at := random.IntN(len(text) - 1)
		marks := make([]postings.Fields, len(docs))
		for _, pair := range (postings.Analyser{}).Pairs(wire.Row{Words: text[at : at+2]}) {
			lookUp(t, blocks, pair.Term(), pair.Term(), func(l postings.List) { pair.Mark(marks, l) })
		}
		if marks[doc] == 0 {
			t.Fatalf("document %d is not marked for %q", doc, text[at:at+2])
		}
		asked += len(marks)
		marked += len(slices.DeleteFunc(marks, func(f postings.Fields) bool { return f == 0 }))
	}
	if marked*20 > asked {
		t.Errorf("pairs marked %d of %d documents, and so rule out too little", marked, asked)
	}
}

// A lone accent folds to an empty term. Written after the prefixes, it would hide the block that it ended.
func TestBlocksAreInOrder(t *testing.T) {
	builder := postings.NewBuilder()
	text := "zebra \u0301 " + strings.Repeat("0", 40)
	for i := range 26 * 26 {
		text += " " + string([]byte{byte('a' + i/26), byte('a' + i%26)})
		builder.NextDoc()
		builder.Add(postings.Reply, text)
		isInOrder := slices.IsSortedFunc(builder.Finish(), func(a, b postings.Block) int { return bytes.Compare(a.Last, b.Last) })
		if !isInOrder {
			t.Fatalf("not with %d words", i)
		}
	}
}
