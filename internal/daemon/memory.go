package daemon

import (
	"cmp"

	"usher/protocols"
	"usher/seats"
)

// maxNotesAtOnce bounds what one request reads, adds or removes.
const maxNotesAtOnce = 1000

func (s *server) readNotes(r *request) (any, error) {
	const usual = 20
	limit, err := r.number("limit")
	filter := seats.NoteFilter{Query: r.query.Get("query"), After: r.query.Get("after"), Limit: int(cmp.Or(limit, usual))}
	switch {
	case err != nil:
		return nil, err
	case limit > maxNotesAtOnce:
		return nil, protocols.Errorf(protocols.Limit, "ask for at most %d notes at once, not %d; `usher memory export` gives all", maxNotesAtOnce, limit)
	case filter.Query != "" && filter.After != "":
		return nil, protocols.Errorf(protocols.BadRequest, "give query or after, not both")
	}
	return s.seats.Notes(r.Context(), r.caller, r.PathValue("seat"), filter)
}

func (s *server) addNotes(r *request) (any, error) {
	var wanted protocols.NotesRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	if err := checkNotes("texts", wanted.Texts, wanted.IDs); err != nil {
		return nil, err
	}
	return s.seats.AddNotes(r.Context(), r.caller, r.PathValue("seat"), wanted.Texts)
}

func (s *server) removeNotes(r *request) (any, error) {
	var wanted protocols.NotesRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	if err := checkNotes("ids", wanted.IDs, wanted.Texts); err != nil {
		return nil, err
	}
	return nothing, s.seats.RemoveNotes(r.Context(), r.caller, r.PathValue("seat"), wanted.IDs)
}

func checkNotes(field string, given, other []string) error {
	if len(given) == 0 || len(other) > 0 {
		return protocols.Errorf(protocols.BadRequest, "this route takes %q, a list of one or more, and nothing else", field)
	}
	if len(given) > maxNotesAtOnce {
		return protocols.Errorf(protocols.Limit, "give at most %d %s at once, not %d", maxNotesAtOnce, field, len(given))
	}
	return nil
}

func (s *server) runContext(r *request) (any, error) {
	const usual, most = 1500, 100_000
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	budget, err := r.number("tokens")
	if err != nil {
		return nil, err
	}
	text, err := seat.Past(r.Context(), r.query.Get("run"), int(min(cmp.Or(budget, usual), most)))
	return protocols.RunContext{Text: text}, err
}
