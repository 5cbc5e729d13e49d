package refresh

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// setTwinsApart takes the stale twins out of entries, since their calls are counted with the files that are in use.
func setTwinsApart(t *index.Tx, entries map[int64]*index.Entry) error {
	for stale, live := range index.StaleTwins(slices.Collect(maps.Values(entries))) {
		if !strings.HasPrefix(stale.Origin, index.TwinOrigin) {
			t.AddChore(choreShared + stale.Agent) // the two may just have changed places
		}
		if err := compareTwins(t, stale, live); err != nil {
			return err
		}
		delete(entries, stale.Key)
	}
	for key, e := range entries {
		if !strings.HasPrefix(e.Origin, index.TwinOrigin) {
			continue
		}
		alone := *e
		alone.Origin = ""
		alone.Inherited = 0
		entries[key] = &alone
		t.AddChore(choreShared + e.Agent)
		if err := t.Put(index.Write{Entry: &alone, FromPage: -1}); err != nil {
			return err
		}
	}
	return nil
}

// compareTwins counts as inherited the messages of a stale twin that the live one has too, so that the
// catalog can tell whether it has any of its own. Its Origin says for which states of the two that was done.
func compareTwins(t *index.Tx, stale, live *index.Entry) error {
	states := wire.Mix(stale.Digest, uint64(live.Key), uint64(live.Revision), uint64(min(live.Messages, stale.Messages)))
	mark := index.TwinOrigin + strconv.FormatUint(states, 16)
	if stale.Origin == mark || stale.Unfinished || live.Unfinished {
		return nil
	}
	theirs, err := allMessages(t, stale)
	if err != nil {
		return err
	}
	ours, err := allMessages(t, live)
	if err != nil {
		return err
	}
	compared := *stale
	compared.Origin = mark
	compared.Inherited = stale.Messages
	if loss := native.LossOf(theirs, ours, native.Completes); loss.Lacking > 0 {
		compared.Inherited = loss.Common
	}
	return t.Put(index.Write{Entry: &compared, FromPage: -1})
}

func allMessages(t *index.Tx, e *index.Entry) (messages []session.Message, _ error) {
	for m, err := range index.Messages(&t.Reader, e, &index.Detail{}, 1, false) {
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}
