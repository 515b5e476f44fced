package daemon

import (
	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/protocols"
)

func (s *server) listInbox(r *request) (any, error) {
	all, err := r.flag("all")
	if err != nil {
		return nil, err
	}
	filter := inbox.Filter{Owner: r.caller.UID, Pending: !all}
	if name := r.query.Get("seat"); name != "" {
		seat, err := s.seats.Get(r.caller, name)
		if err != nil {
			return nil, err
		}
		filter.SeatID = seat.Info().ID
	}
	return s.items(filter)
}

func (s *server) items(filter inbox.Filter) ([]protocols.InboxItem, error) {
	items, err := s.inbox.List(filter)
	shown := make([]protocols.InboxItem, len(items))
	for i, item := range items {
		shown[i] = item.InboxItem
	}
	return shown, err
}

func (s *server) showItem(r *request) (any, error) {
	item, err := s.inbox.Get(r.caller.UID, r.PathValue("id"))
	return item.InboxItem, err
}

func (s *server) decideItem(r *request) (any, error) {
	var decision protocols.Decision
	if err := r.decode(&decision); err != nil {
		return nil, err
	}
	item, err := s.inbox.Decide(r.caller.UID, r.PathValue("id"), decision, func(item inbox.Item) error {
		return s.record(r, ledger.Entry{Seat: item.SeatID, Run: item.Run, Kind: ledger.KindInbox}, item.InboxItem)
	})
	return item.InboxItem, err
}
