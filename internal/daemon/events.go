package daemon

import (
	"reflect"

	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/protocols"
)

// eventPage is how many ledger entries a stream holds at a time.
const eventPage = 32

// ready is a change that has happened already.
var ready = func() <-chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// follower is one reader of the events. It keeps no more than its place in the
// ledger, and reads each list afresh when it has changed. Each signal is taken
// before the state that it covers is read, so no change falls between the two.
type follower struct {
	*server
	r     *request
	send  func(any) error
	after int64
	// A list that is as it was last sent has changed only for another user.
	lastSeats, lastInbox protocols.Event

	seatsChanged, inboxChanged, ledgerChanged <-chan struct{}
}

func (s *server) streamEvents(r *request) (any, error) {
	after, err := r.number("after")
	if err != nil {
		return nil, err
	}
	if !r.query.Has("after") {
		after = s.ledger.Head()
	}
	return s.stream(r, func(send func(any) error) error {
		return (&follower{server: s, r: r, send: send, after: after, ledgerChanged: ready}).follow()
	})
}

func (f *follower) follow() error {
	err := f.sendSeats()
	if err == nil {
		err = f.sendInbox()
	}
	for err == nil {
		select {
		case <-f.seatsChanged:
			err = f.sendSeats()
		case <-f.inboxChanged:
			err = f.sendInbox()
		case <-f.ledgerChanged:
			err = f.sendEntries()
		case <-f.r.Context().Done():
			err = f.r.Context().Err()
		}
	}
	return err
}

func (f *follower) sendSeats() error {
	f.seatsChanged = f.seats.Changed()
	return f.sendIfNew(&f.lastSeats, protocols.Event{Seats: new(list(f.seats.List(f.r.caller)))})
}

func (f *follower) sendInbox() error {
	f.inboxChanged = f.inbox.Changed()
	items, err := f.items(f.r, inbox.Filter{Owner: f.r.caller.UID, Pending: true})
	if err != nil {
		return err
	}
	return f.sendIfNew(&f.lastInbox, protocols.Event{Inbox: &items})
}

func (f *follower) sendIfNew(last *protocols.Event, e protocols.Event) error {
	if reflect.DeepEqual(*last, e) {
		return nil
	}
	*last = e
	return f.send(e)
}

func (f *follower) sendEntries() error {
	f.ledgerChanged = f.ledger.Changed()
	head := f.ledger.Head()
	entries, err := f.ledger.Stored(f.r.Context(), f.own(f.r, ledger.Filter{After: f.after, First: eventPage}))
	if err != nil {
		return ledgerError(f.r, err)
	}
	for _, entry := range entries {
		if entry.Seq > head { // a seat may have been made since the filter was, and the ledger rings again
			break
		}
		if err := f.send(protocols.Event{Entry: new(protocols.LedgerEntry(entry))}); err != nil {
			return err
		}
		f.after = entry.Seq
	}
	if len(entries) == 0 {
		f.after = max(f.after, head) // the rest are other users'
	} else if f.after < f.ledger.Head() {
		f.ledgerChanged = ready
	}
	return nil
}
