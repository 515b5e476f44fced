package console

import (
	"io"
	"net/http"

	"usher/protocols"
)

func (s *server) proposalOf(r *http.Request) (any, error) {
	item, err := s.daemon.InboxItem(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return s.daemon.ProposalOf(r.Context(), item)
}

// resultOf returns an approved item once it has been carried out.
func (s *server) resultOf(r *http.Request) (any, error) {
	for event, err := range s.daemon.Events(r.Context(), 0) {
		if err != nil {
			return nil, err
		}
		if event.Inbox == nil {
			continue
		}
		if item, err := s.daemon.InboxItem(r.Context(), r.PathValue("id")); err != nil || item.Result.State != protocols.ResultRunning {
			return item, err
		}
	}
	return nil, io.ErrUnexpectedEOF
}
