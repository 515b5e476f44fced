package seats

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats/internal/store"
)

var errHeld = protocols.Errorf(protocols.SeatHeld, "a person has taken the seat; wait until they hand it back, and look at the screen before you go on")

// stopTime is how long a take-over waits for the running call to end.
const stopTime = 5 * time.Second

var ways = []string{"cli", "console", "vnc"}

// Held reports whether a person has the seat.
func (s *Seat) Held() bool { return s.currentRecord().Hold != nil }

// AsPerson runs f, which sends a person's input, if the seat is held and not paused.
// The seat does not change hands meanwhile.
func (s *Seat) AsPerson(f func()) bool {
	s.control.RLock()
	defer s.control.RUnlock()
	held := s.Held() && !s.paused()
	if held {
		f()
	}
	return held
}

// Take gives the seat to a person, who came by "cli", "console" or "vnc". It stops
// the running call, and returns when that has ended. The seat stays held until
// Release, also over a restart.
func (s *Seat) Take(ctx context.Context, c Caller, via string) error {
	if !slices.Contains(ways, via) {
		return badRequest("%s", suggest.Unknown(`value of "via"`, via, ways))
	}
	_, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	s.control.Lock()
	defer s.control.Unlock()
	if s.paused() {
		err = s.desktop.Resume(context.WithoutCancel(ctx))
	} else if s.Held() {
		return nil
	}
	if err != nil {
		return err
	}
	s.hold(c, via)
	s.manager.recordWhenAble(ctx, s.personEntry(c, ledger.KindHold, map[string]any{"event": "take", "seat": s.name, "via": via}))
	return nil
}

// hold shuts the agent out, even when nothing can be written. It needs s.control.
func (s *Seat) hold(c Caller, via string) {
	hold := &protocols.Hold{By: c.Actor(), Via: via, Since: time.Now().UTC().Truncate(time.Second)}
	if err := s.update(func(r *store.Record) { r.Hold = hold; s.stopAgent(errHeld) }); err != nil {
		s.manager.options.Log.Error("save that a seat is held", "seat", s.name, "error", err)
	}
	select {
	case s.turn <- struct{}{}:
		<-s.turn
	case <-time.After(stopTime): // only an upload can take so long, and it has no part in the screen
	}
	s.desktop.Screen.ReleaseAll(true)
	s.clipboardAtTake, s.sizeAtTake = s.desktop.Screen.ClipboardSerial(), s.desktop.Size()
}

// Release hands the seat back. The agent's next reply says so, with the note if
// there is one, and has a new outline. Its open requests for help count as answered.
func (s *Seat) Release(ctx context.Context, c Caller, note string) error {
	if err := checkWords(note); err != nil {
		return err
	}
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	s.lockAfterTyping()
	defer s.control.Unlock()
	if !s.Held() {
		return badRequest("nobody holds seat %s; `usher say %[1]s TEXT` gives its agent a word", s.name)
	}
	if err := s.manager.record(ctx, s.personEntry(c, ledger.KindHold, map[string]any{"event": "release", "seat": s.name, "note": note})); err != nil {
		return err
	}
	if s.paused() {
		if err := s.desktop.Resume(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	screen := s.desktop.Screen
	screen.ReleaseAll(true)
	if screen.ClipboardSerial() != s.clipboardAtTake { // it may hold a password
		_ = screen.SetClipboard("")
	}
	screen.ClearPrimary() // likewise
	var resized string
	if size := s.desktop.Size(); size != s.sizeAtTake && s.sizeAtTake.X > 0 {
		resized = fmt.Sprintf(" The screen is now %dx%d.", size.X, size.Y)
	}
	s.notices.handBack(resized, note)
	if err := s.update(func(r *store.Record) { r.Hold = nil; s.admitAgent() }); err != nil {
		s.manager.options.Log.Error("save that a seat is released", "seat", s.name, "error", err)
	}
	s.answerHelp(ctx, c, note)
	return nil
}

// lockAfterTyping locks control once the keys that viewers have sent so far are
// delivered, or has waited long enough for a person who keeps typing.
func (s *Seat) lockAfterTyping() {
	const patience = 3 * time.Second
	for deadline := time.Now().Add(patience); ; {
		s.control.Lock()
		left := s.viewers.typing.Remaining()
		if left <= 0 || time.Now().After(deadline) {
			return
		}
		s.control.Unlock()
		<-time.After(left)
	}
}

func (s *Seat) answerHelp(ctx context.Context, c Caller, note string) {
	box := s.manager.options.Inbox
	answer := strings.TrimSpace("A person took the seat and handed it back. " + note)
	items, err := box.List(inbox.Filter{Owner: s.owner, SeatID: s.id, Pending: true})
	for _, item := range items {
		if item.For != "help" {
			continue
		}
		_, err = box.Decide(s.owner, item.ID, protocols.Decision{Status: protocols.StatusDone, Answer: answer}, func(item inbox.Item) error {
			return s.manager.record(ctx, entry(s.id, Caller{UID: c.UID, Token: c.Token, Run: item.Run}, ledger.KindInbox, item.InboxItem))
		})
	}
	if err != nil {
		s.manager.options.Log.Error("answer a request for help", "seat", s.name, "error", err)
	}
}

// Say puts a person's words at the top of the agent's next reply.
func (s *Seat) Say(ctx context.Context, c Caller, text string) error {
	if strings.TrimSpace(text) == "" {
		return badRequest(`there is nothing to say; give "text"`)
	}
	if err := checkWords(text); err != nil {
		return err
	}
	if s.notices.full() {
		return protocols.Errorf(protocols.Limit, "%d messages are waiting for an agent in seat %s already; is one running?", maxNotices, s.name)
	}
	// Whoever sees the entry can count on the words being there.
	s.notices.say(text)
	s.manager.recordWhenAble(ctx, s.personEntry(c, ledger.KindSay, map[string]any{"seat": s.name, "text": text}))
	return nil
}

func checkWords(text string) error {
	const limit = 8 << 10
	if len(text) > limit {
		return protocols.Errorf(protocols.Limit, "a word to an agent has at most %d KiB; copy more into the seat as a file", limit>>10)
	}
	return nil
}

// personEntry returns an entry for something that a person did, which is part
// of no call.
func (s *Seat) personEntry(c Caller, kind string, content any) ledger.Entry {
	return entry(s.id, Caller{UID: c.UID, Token: c.Token}, kind, content)
}

// admitAgent and stopAgent need s.mu.
func (s *Seat) admitAgent() { s.agent, s.stopAgent = context.WithCancelCause(context.Background()) }

// asAgent returns a context that a take-over or a reset cancels, with errHeld or errReset as the cause.
func (s *Seat) asAgent(ctx context.Context) (_ context.Context, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isPause(s.record.Hold) {
		return nil, nil, errPaused
	} else if s.record.Hold != nil {
		return nil, nil, errHeld
	}
	ctx, cancel := context.WithCancelCause(ctx)
	agent := s.agent
	unhook := context.AfterFunc(agent, func() { cancel(context.Cause(agent)) })
	return ctx, func() { unhook(); cancel(nil) }, nil
}

// Actor names the caller in the ledger.
func (c Caller) Actor() string {
	if c.Token != nil {
		return c.Token.Actor()
	}
	return fmt.Sprint("uid:", c.UID)
}
