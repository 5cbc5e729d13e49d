package live

import "github.com/skein-cli/skein"

// Changes sums up what happened since a subscriber last looked.
type Changes struct {
	// Followed is what happened to the followed session: nothing, appended, rewritten or gone.
	Followed skein.EventType `json:"followed"`
}

// Subscription gathers changes into one summary, so a slow subscriber costs no memory and delays nobody.
type Subscription struct {
	index    *Index
	followed string
	pending  Changes
	// Ready has a value when any session has changed.
	Ready chan struct{}
}

// Subscribe reports changes until Close, and says more about the session with this full id.
func (x *Index) Subscribe(followed string) *Subscription {
	s := &Subscription{index: x, followed: followed, Ready: make(chan struct{}, 1)}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.subscribers[s] = true
	return s
}

// Take returns the changes since the last call.
func (s *Subscription) Take() Changes {
	s.index.mutex.Lock()
	defer s.index.mutex.Unlock()
	changes := s.pending
	s.pending = Changes{}
	return changes
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.index.mutex.Lock()
	defer s.index.mutex.Unlock()
	delete(s.index.subscribers, s)
}

func (x *Index) publish(e skein.Event) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for s := range x.subscribers {
		concerned := e.Session != nil && e.Session.ID == s.followed
		// A session that waits for a subagent does not grow, but has a link to show.
		below := e.Session != nil && e.Session.ParentID != "" && e.Session.ParentID == s.followed
		switch {
		case concerned && (e.Type == skein.EventRewritten || e.Type == skein.EventGone):
			s.pending.Followed = e.Type
		case (concerned || below || e.Session == nil) && s.pending.Followed == "":
			s.pending.Followed = skein.EventAppended
		}
		select {
		case s.Ready <- struct{}{}:
		default:
		}
	}
}
