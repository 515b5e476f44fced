package daemon

import (
	"context"

	"usher/internal/daemon/dispatch"
	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/protocols"
)

func addressMessage(owner int, to, subject string) (protocols.Outgoing, error) {
	book, err := dispatch.Open(owner)
	if err != nil {
		return protocols.Outgoing{}, err
	}
	return book.Address(to, subject)
}

func (*server) sendMessage(ctx context.Context, item inbox.Item) protocols.Result {
	return dispatch.Send(ctx, item.Owner, item.InboxItem)
}

// redelivery is a route that settles a message which failed or is uncertain.
func redelivery(settle func(b *inbox.Inbox, owner int, id, hash string, record func(inbox.Item) error) (inbox.Item, error)) func(*server, *request) (any, error) {
	return func(s *server, r *request) (any, error) {
		var word protocols.Redelivery
		if err := r.decode(&word); err != nil {
			return nil, err
		}
		item, err := settle(s.inbox, r.caller.UID, r.PathValue("id"), word.Hash, func(item inbox.Item) error {
			return s.record(r, ledger.Entry{Seat: item.SeatID, Run: item.Run, Kind: ledger.KindInbox}, item.InboxItem)
		})
		if err == nil && item.Result.State == protocols.ResultRunning {
			s.carryOut(item)
		}
		return item.InboxItem, err
	}
}

var (
	resendMessage = redelivery((*inbox.Inbox).Resend)
	dropMessage   = redelivery((*inbox.Inbox).Drop)
)
