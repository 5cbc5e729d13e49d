package skein

import (
	"context"
	"iter"

	"github.com/skein-cli/skein/internal/transcript"
	"github.com/skein-cli/skein/session"
)

// WatchOptions choose what [Client.Watch] reports.
type WatchOptions struct {
	// ID is the one session to watch; empty means all.
	ID string
	// Agents narrows a watch of all sessions.
	Agents []string
	// Cursor is that of the last event handled; empty starts from now. With an ID
	// it can also be a cursor of [Client.Read] or a message index, such as 0.
	Cursor string
	// NoMessages leaves the messages out of events.
	NoMessages bool
	// Poll does without file notifications, which network drives do not give.
	Poll bool
}

// EventType says what happened. Later releases may add types.
type EventType string

// The types of event.
const (
	EventReady     EventType = transcript.Ready     // the watch has caught up; sent once
	EventCreated   EventType = transcript.Created   // a new session, with its first messages
	EventAppended  EventType = transcript.Appended  // further messages
	EventRewritten EventType = transcript.Rewritten // forget the session's messages; they start again here
	EventGone      EventType = transcript.Gone      // the session no longer exists
	EventReset     EventType = transcript.Reset     // the index was rebuilt or the cursor is too old, so events were missed
	EventState     EventType = transcript.State     // its Status or WaitingFor changed; not replayed from a cursor
)

// Event is one change. Applying events in order gives each session's live
// branch, with every message once. A long run of messages comes as several events.
type Event struct {
	Type EventType `json:"type"`
	// Session is as it is now. It is nil for ready and reset, and has only its ids if it is gone.
	Session  *session.Session  `json:"session"`
	Messages []session.Message `json:"messages"`
	// Cursor continues a later watch after this event.
	Cursor string `json:"cursor"`
	Meta   Meta   `json:"-"`
}

// Watch yields events until the context ends or the caller stops. It keeps the
// index fresh meanwhile, so other goroutines can query [Client.WithoutRefresh].
// A slow caller delays only its own events.
func (c *Client) Watch(ctx context.Context, o WatchOptions) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		options := transcript.WatchOptions(o)
		var err error
		if options.Agents, err = c.setup.Answering(o.Agents); err != nil {
			publish(&err)
			yield(Event{}, err)
			return
		}
		err = transcript.Watch(ctx, c.source, options, func(e transcript.Event) bool {
			return yield(Event{Type: EventType(e.Type), Session: e.Session, Messages: e.Messages, Cursor: e.Cursor, Meta: metaOf(e.Meta)}, nil)
		})
		if err != nil && ctx.Err() == nil {
			publish(&err)
			yield(Event{}, err)
		}
	}
}
