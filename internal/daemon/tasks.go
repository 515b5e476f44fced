package daemon

import (
	"context"
	"encoding/json"
	"sync"

	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/protocols"
)

// carriers carry out approved items, by what those ask for. The context ends
// when the daemon stops, which then waits for them.
var carriers = map[string]func(*server, context.Context, inbox.Item) protocols.Result{
	"apply":     (*server).apply,
	"message":   (*server).sendMessage,
	"package":   (*server).installPackages,
	"candidate": (*server).tryCandidate,
}

// tasks are the approved items that are being carried out.
type tasks struct {
	life    context.Context
	running sync.WaitGroup
}

// carryOut starts on an item that the inbox has marked as running, so that a
// crash leaves it uncertain, and nothing is done twice.
func (s *server) carryOut(item inbox.Item) { s.conclude(item, carriers[item.For]) }

// conclude records what a carrier makes of a running item, in the background.
func (s *server) conclude(item inbox.Item, carry func(*server, context.Context, inbox.Item) protocols.Result) {
	s.tasks.running.Go(func() {
		item.Result = carry(s, s.tasks.life, item)
		body, _ := json.Marshal(item.InboxItem) // it is plain data
		s.ledger.Note(ledger.Entry{Seat: item.SeatID, Run: item.Run, Actor: "usher", Kind: ledger.KindInbox, Body: body})
		if err := s.inbox.Conclude(item.ID, item.Result); err != nil {
			s.log.Error("the item will count as uncertain", "item", item.ID, "error", err)
		}
	})
}
