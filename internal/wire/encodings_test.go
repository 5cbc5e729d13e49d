package wire_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// encodings returns what this package makes of the samples, by name.
// Compressed data stands expanded, since a newer zstd may pack the same bytes otherwise.
func encodings(t *testing.T) map[string]string {
	got := map[string]string{}
	text := func(name string, values ...any) { got[name] = strings.TrimSpace(fmt.Sprintln(values...)) }
	binary := func(name string, data []byte) { got[name] = fmt.Sprintf("%x", data) }
	document := func(name string, value any) { got[name] = string(must(json.Marshal(value))) }

	text("mix", wire.Mix(), wire.Mix(0), wire.Mix(1, 2), wire.Mix(2, 1))
	text("hash", wire.Hash(""), wire.Hash("a", "b"), wire.Hash("ab"))
	text("call-id", wire.CallID(""), wire.CallID("msg_1"), wire.CallID("msg_2"), wire.CallID("msg_3"))
	text("identity", identity, identity.Suffix(), wire.KeyOf(identity), wire.KeyOf(wire.Identity{}))
	text("hub-key", wire.HubKeyOf(identity))
	text("copy-stamp", wire.CopyStamp(1, 2))
	text("folder-time", noon.Add(5).Format(wire.FolderTime))
	text("millis", wire.Millis(noon), wire.Millis(noon.AddDate(-60, 0, 0)), wire.Millis(noon.AddDate(7000, 0, 0)))

	document("manifest", manifest)
	document("empty-manifest", wire.Manifest{})
	document("trash-entry", trashEntry)
	document("empty-trash-entry", wire.TrashEntry{})
	document("labels", labels)
	document("usage-facts", usageFacts)
	document("empty-usage-facts", wire.UsageFacts{})
	binary("roster", wire.EncodeRoster(roster))
	binary("values", wire.AppendValues(nil, append(values, 7)...))
	text("sums", wire.Sum([]byte(" a\n")), wire.PartSum([]byte(" a\n")))
	file := strings.NewReader(strings.Join(corpus(), "\n"))
	for _, size := range []int64{int64(len(corpus()[0]) + 1), 40 << 10} {
		sum, endsLine, err := wire.Edges(file, size)
		text(fmt.Sprint("edges-", size), sum, endsLine, err)
	}

	page := wire.NewBillPage(0, bills)
	binary("bill-ids", page.IDs)
	binary("bill-data", page.Data)
	text("page-bills", wire.PageBills)
	tallier := wire.Tallier{}
	for _, bill := range bills {
		tallier.Add(bill, 1)
	}
	binary("tallies", []byte(tallier.Encode()))

	var digest wire.Digest
	var body pack.Writer
	for i, m := range messages {
		digest.Append(&body, &m)
		text(fmt.Sprint("message-", i+1), digest.Sum, wire.Cursor(m), wire.PartOf(&m))
	}
	binary("body", must(pack.Expand(nil, wire.CompressBody(body))))

	for i, e := range hubEntries() {
		binary(fmt.Sprint("hub-entry-", i), e.Encode())
	}
	text("push-stamp", wire.PushStamp(hubEntries()[0], false), wire.PushStamp(hubEntries()[0], true))
	text("hub-detail", string(must(pack.Expand(nil, must(wire.Document(hubDetail))))))
	binary("docs", wire.EncodeDocs(docs))

	var builder wire.Builder
	builder.AddBody(messages)
	builder.NextDoc()
	builder.Add(wire.FieldReply, awkwardText)
	text("terms", wordsIn(t, builder.Finish()))
	for doc, content := range corpus() {
		builder.NextDoc()
		builder.Add(wire.Field(doc%6), content)
	}
	blocks := builder.Finish()
	hash := sha256.New()
	for _, b := range blocks {
		fmt.Fprintf(hash, "%x %x\n", b.Last, b.Data)
	}
	text("blocks", len(blocks), fmt.Sprintf("%x", hash.Sum(nil)))

	var a wire.Analyser
	for i, row := range [][]string{{"cart", "twice"}, {"id", "field"}, {"testing", "of", "test"}, {"x1", "cart"}, {"数", "据"}} {
		text(fmt.Sprint("pairs-", i), a.Pairs(wire.Row{Words: row}), a.Pairs(wire.Row{Words: row, IsOpenStart: true, IsOpenEnd: true}))
	}
	for i, word := range []string{"z", "ze", "zeb", strings.Repeat("long", 13)} {
		whole, _ := a.Range(word, false)
		first, last := a.Range(word, true)
		text(fmt.Sprint("range-", i), fmt.Sprintf("%q %q %q", whole, first, last))
	}
	return got
}

// wordsIn returns each term that is a word, with its field.
func wordsIn(t *testing.T, blocks []wire.Block) (terms []string) {
	for _, b := range blocks {
		err := wire.Analyser{}.Scan(b.Data, " ", "\xff", func(term []byte, list wire.List) {
			terms = append(terms, fmt.Sprintf("%s:%d", term, list.Field))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return terms
}
