package protocols

import "time"

// Note is something that a seat remembers.
type Note struct {
	// ID is n1, n2 and so on. A seat's name never uses one again, until it is purged.
	ID   string `json:"id"`
	Seat string `json:"seat"`
	// Run is the run that wrote it, if one did.
	Run     string    `json:"run"`
	Created time.Time `json:"created"`
	Text    string    `json:"text"`
}

// Notes is a page of a seat's notes, or what a search found among them.
type Notes struct {
	Notes []Note `json:"notes"`
	// Total counts all of the seat's notes.
	Total int `json:"total"`
	// More says that there are others, past the limit.
	More bool `json:"more"`
	// Partial says that no note has all the words of the query, and these have some.
	Partial bool `json:"partial"`
}

// NotesRequest adds a note for each text, or removes those with the ids: all of them, or none.
type NotesRequest struct {
	Texts []string `json:"texts,omitempty"`
	IDs   []string `json:"ids,omitempty"`
}

// RunContext is what a new run is told of its seat's past.
type RunContext struct {
	// Text is empty for a seat that has no past.
	Text string `json:"text"`
}
