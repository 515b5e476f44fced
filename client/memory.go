package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"usher/protocols"
)

// NoteFilter chooses notes. Its zero value chooses the latest 20.
type NoteFilter struct {
	// Query searches them, and gives the best first.
	Query string
	// After gives those that follow the note with this id. All follow "n0".
	After string
	// Limit is at most 1,000.
	Limit int
}

// Notes reads the seat's notes. Without a query, the oldest come first.
func (s *Seat) Notes(ctx context.Context, f NoteFilter) (protocols.Notes, error) {
	query := url.Values{"query": {f.Query}, "after": {f.After}, "limit": {strconv.Itoa(f.Limit)}}
	return exchange[protocols.Notes](ctx, s.client, http.MethodGet, s.path+"/memory?"+query.Encode(), nil)
}

// AddNotes keeps a note for each of up to 1,000 texts, or none.
func (s *Seat) AddNotes(ctx context.Context, texts ...string) ([]protocols.Note, error) {
	return exchange[[]protocols.Note](ctx, s.client, http.MethodPost, s.path+"/memory", protocols.NotesRequest{Texts: texts})
}

// RemoveNotes deletes the notes with up to 1,000 ids, or none.
func (s *Seat) RemoveNotes(ctx context.Context, ids ...string) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodPost, s.path+"/memory/remove", protocols.NotesRequest{IDs: ids})
	return err
}

// Context returns what a run should know of the seat's notes, earlier runs and files, in at
// most so many tokens (1,500 if 0). The run may be empty; its task steers which notes are chosen.
func (s *Seat) Context(ctx context.Context, run string, tokens int) (protocols.RunContext, error) {
	query := url.Values{"run": {run}, "tokens": {strconv.Itoa(tokens)}}
	return exchange[protocols.RunContext](ctx, s.client, http.MethodGet, s.path+"/context?"+query.Encode(), nil)
}
