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
	return s.items(r, filter)
}

func (s *server) items(r *request, filter inbox.Filter) ([]protocols.InboxItem, error) {
	items, err := s.inbox.List(filter)
	shown, covers := make([]protocols.InboxItem, 0, len(items)), s.covering(r)
	for _, item := range items {
		if covers(item) {
			shown = append(shown, item.InboxItem)
		}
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
		if err := admitApproval(r, item); err != nil {
			return err
		}
		if err := s.record(r, ledger.Entry{Seat: item.SeatID, Run: item.Run, Kind: ledger.KindInbox}, item.InboxItem); err != nil {
			return err
		}
		return s.allowHosts(r, item)
	})
	if err == nil && item.Result.State == protocols.ResultRunning {
		s.carryOut(item)
	}
	return item.InboxItem, err
}

// allowHosts carries out an approval, before the agent hears of it.
func (s *server) allowHosts(r *request, item inbox.Item) error {
	if item.Status != protocols.StatusApproved || item.Hosts == "" {
		return nil
	}
	seat, err := s.seats.Get(r.caller, item.Seat)
	if err != nil || seat.Info().ID != item.SeatID {
		return protocols.Errorf(protocols.NoSeat, "the seat that made %s has been removed; deny the request", item.ID)
	}
	return seat.Allow(item.Hosts.List())
}
