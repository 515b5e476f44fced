package protocols

// Event is one line of the stream of events. One of its fields is set.
type Event struct {
	// Seats is the whole list: first, and after each change. Changes that come
	// faster than the reader takes them are told as one.
	Seats *[]Seat `json:"seats,omitempty"`
	// Inbox has the pending requests: second, and after each change.
	Inbox *[]InboxItem `json:"inbox,omitempty"`
	// Entry is the next entry of the ledger. None is left out.
	Entry *LedgerEntry `json:"entry,omitempty"`
}
