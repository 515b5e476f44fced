package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats"
)

const defaultTail, maxTail = 20, 10_000

var validHash = regexp.MustCompile(`^[0-9a-f]{64}$`)

// record stores an entry of the caller's. A caller that hangs up does not cancel
// that, so the error always tells whether the entry is there.
func (s *server) record(r *request, entry ledger.Entry, body any) (err error) {
	entry.Actor = r.actor()
	if entry.Body, err = json.Marshal(body); err != nil {
		return err
	}
	if err := s.ledger.Append(context.WithoutCancel(r.Context()), entry); err != nil {
		return ledgerError(r, err)
	}
	return nil
}

// note is record for what goes ahead even while the ledger cannot be written.
func (s *server) note(actor string, entry ledger.Entry, body any) {
	entry.Actor = actor
	entry.Body, _ = json.Marshal(body) // all of it is plain data
	s.ledger.Note(entry)
}

// own narrows a filter to the caller's entries. Every reading of the ledger for a caller goes through it.
func (s *server) own(r *request, f ledger.Filter) ledger.Filter {
	if len(s.guests) > 0 {
		f.Owner, f.Unowned = seats.Caller{UID: r.caller.UID}.Actor(), r.caller.UID == s.uid
	}
	if token := r.caller.Token; token != nil && !token.CoversAll() {
		f.Among = &ledger.Seats{IDs: s.seats.IDs(r.caller), Names: token.Seats, Maker: token.Actor()}
	}
	return f
}

func ledgerError(r *request, err error) error {
	return cmp.Or(r.Context().Err(), protocols.Errorf(protocols.LedgerUnavailable, "the ledger failed (%v); `usher doctor` checks it", err))
}

func (s *server) tailLedger(r *request) (any, error) {
	after, afterErr := r.number("after")
	last, lastErr := r.number("last")
	first, firstErr := r.number("first")
	since, sinceErr := r.time("since")
	until, untilErr := r.time("until")
	if err := cmp.Or(afterErr, lastErr, firstErr, sinceErr, untilErr); err != nil {
		return nil, err
	}
	if first > 0 && last > 0 {
		return nil, protocols.Errorf(protocols.BadRequest, "give first or last, not both")
	}
	if max(first, last) > maxTail {
		return nil, protocols.Errorf(protocols.Limit, "ask for at most %d entries at once, not %d", maxTail, max(first, last))
	}
	filter := ledger.Filter{Run: r.query.Get("run"), Without: r.query.Get("without"), After: after, First: int(first), Since: since, Until: until}
	if first == 0 {
		filter.Last = cmp.Or(int(last), defaultTail)
	}
	var err error
	if filter.Seat, err = s.seatID(r, r.query.Get("seat")); err != nil {
		return nil, err
	}
	entries, err := s.ledger.Tail(r.Context(), s.own(r, filter))
	if err != nil {
		return nil, ledgerError(r, err)
	}
	shown := make([]protocols.LedgerEntry, len(entries))
	for i, entry := range entries {
		shown[i] = protocols.LedgerEntry(entry)
	}
	return shown, nil
}

// seatID takes a seat's name, or the id of any seat of the caller's that the ledger knows.
func (s *server) seatID(r *request, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	seat, err := s.seats.Get(r.caller, name)
	if err == nil {
		return seat.Info().ID, nil
	}
	if known, _ := s.ledger.Tail(r.Context(), s.own(r, ledger.Filter{Seat: name, Last: 1})); len(known) > 0 {
		return name, nil
	}
	return "", err
}

func (s *server) verifyLedger(r *request) (any, error) {
	kept := r.query.Get("head")
	if r.query.Has("head") && !validHash.MatchString(kept) {
		return nil, protocols.Errorf(protocols.BadRequest, "a head is the 64 hex digits that an earlier verify gave, not %.80q", kept)
	}
	report, err := s.ledger.VerifyAgainst(r.Context(), kept)
	if err != nil {
		return nil, ledgerError(r, err)
	}
	return protocols.LedgerReport(report), nil
}
