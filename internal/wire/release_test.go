package wire_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// released returns what the first release's own code made of the samples. People have
// such bytes on their disks and hubs, so nothing here can write that file again.
func released() map[string]string {
	byName := map[string]string{}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/release-1.txt")))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		byName[name] = value
	}
	return byName
}

func releasedBytes(name string) []byte { return must(hex.DecodeString(released()[name])) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestWritesTheReleasedBytes(t *testing.T) {
	want := released()
	delete(want, "compressed-body")
	delete(want, "compressed-detail")
	equal(t, "encodings", encodings(t), want)
}

func readsAs[T any](t *testing.T, name string, want T) {
	t.Helper()
	var got T
	if err := json.Unmarshal([]byte(released()[name]), &got); err != nil {
		t.Fatal(err)
	}
	equal(t, name, got, want)
}

func TestReadsTheReleasedBytes(t *testing.T) {
	readsAs(t, "manifest", manifest)
	readsAs(t, "trash-entry", trashEntry)
	readsAs(t, "labels", labels)
	readsAs(t, "usage-facts", usageFacts)
	equal(t, "roster", must(wire.DecodeRoster(releasedBytes("roster"))), roster)
	equal(t, "values", must(wire.DecodeValues(releasedBytes("values"))), append(values, int64(7)))
	equal(t, "docs", must(wire.DecodeDocs(releasedBytes("docs"))), docs)
	equal(t, "bills", must(wire.BillPage{IDs: releasedBytes("bill-ids"), Data: releasedBytes("bill-data")}.Bills()), bills)

	tallier := wire.Tallier{}
	for _, bill := range bills {
		tallier.Add(bill, -1)
	}
	equal(t, "tallies less their bills", wire.Tallies(releasedBytes("tallies")).Plus(tallier), "")

	for i, want := range hubEntries() {
		var got wire.HubEntry
		equal(t, "error", got.Decode(releasedBytes(fmt.Sprint("hub-entry-", i))), nil)
		equal(t, "entry", got, want)
	}
	var detail wire.HubDetail
	equal(t, "error", wire.ParseDocument(releasedBytes("compressed-detail"), &detail), nil)
	equal(t, "detail", detail, hubDetail)

	want := slices.Clone(messages)
	want[2].Text = "a.go\nx\ny\n1" // a call's text is derived from its input
	read := must(new(wire.BodyReader).Read(releasedBytes("compressed-body")))
	equal(t, "messages", read, want)
	again, _ := wire.EncodeBody(read)
	equal(t, "encoded again", must(pack.Expand(nil, again)), releasedBytes("body"))
}

func TestADamagedRecordIsRefused(t *testing.T) {
	for name, decode := range map[string]func([]byte) error{
		"roster": func(data []byte) error { return errorOf(wire.DecodeRoster(data)) },
		"docs":   func(data []byte) error { return errorOf(wire.DecodeDocs(data)) },
		"bill-data": func(data []byte) error {
			return errorOf(wire.BillPage{IDs: releasedBytes("bill-ids"), Data: data}.Bills())
		},
		"hub-entry-0":     new(wire.HubEntry).Decode,
		"compressed-body": func(data []byte) error { return errorOf(new(wire.BodyReader).Read(data)) },
	} {
		whole := releasedBytes(name)
		for size := 1; size < len(whole); size++ {
			if decode(whole[:size]) == nil {
				t.Errorf("%s was read from %d of its %d bytes", name, size, len(whole))
			}
		}
		whole[len(whole)/2] ^= 1
		if decode(whole) == nil {
			t.Errorf("%s was read with a wrong bit", name)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
