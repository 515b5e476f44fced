package protocols

import "time"

// RunRequest opens a run: one task, done in one seat.
type RunRequest struct {
	// Seat is the seat's name.
	Seat string `json:"seat"`
	Task string `json:"task"`
	// Model is empty for a run of saved calls.
	Model string `json:"model,omitempty"`
	// Server is the scheme and host of the model's server, if that has a URL.
	Server string `json:"server,omitempty"`
	// Resumes is the id of the run that this one continues, and Correction is what
	// the person added to its task.
	Resumes    string `json:"resumes,omitempty"`
	Correction string `json:"correction,omitempty"`
	// Wake is the id of the wake-up that it is a firing of.
	Wake string `json:"wake,omitempty"`
	// Settings are those that the firings of its own wake-ups get.
	Settings RunSettings `json:"settings,omitzero"`
}

// Run describes a run. Its tool calls carry the ID in HeaderRun.
type Run struct {
	ID string `json:"id"`
	// Seat is the name of the seat with that id, which may have been removed.
	Seat   string `json:"seat"`
	SeatID string `json:"seat_id"`
	Task   string `json:"task"`
	Model  string `json:"model,omitempty"`
	// Server, Resumes, Correction and Wake are as in its request.
	Server     string `json:"server,omitempty"`
	Resumes    string `json:"resumes,omitempty"`
	Correction string `json:"correction,omitempty"`
	Wake       string `json:"wake,omitempty"`
	// By is "token:NAME" if a token opened it.
	By string `json:"by,omitempty"`

	Started time.Time  `json:"started"`
	Ended   *time.Time `json:"ended,omitempty"`
	Running bool       `json:"running"`
	// Reason is set once the run is over, with the Answer or the Error of its end.
	Reason string `json:"reason,omitempty"`
	Answer string `json:"answer,omitempty"`
	Error  string `json:"error,omitempty"`
	// Calls counts its tool calls.
	Calls int `json:"calls"`
	// Turns, the tokens and Cost are its totals so far, as in a RunEvent.
	Turns        int      `json:"turns"`
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost,omitempty"`
}

// The reasons that the daemon gives for the end of a run. A loop has more.
const (
	// RunStopped is a run that a person stopped.
	RunStopped = "stopped"
	// RunLost is a run whose loop, or daemon, went away before its end.
	RunLost = "lost"
)

// RunEvent is what a loop tells the ledger about its run.
type RunEvent struct {
	// Kind is "usage" for what a turn cost, or "end" for the run's totals.
	Kind         string `json:"kind"`
	Turns        int    `json:"turns,omitempty"`
	InputTokens  int    `json:"input_tokens,omitempty"`
	OutputTokens int    `json:"output_tokens,omitempty"`
	// CacheReadTokens and CacheWriteTokens are parts of InputTokens.
	CacheReadTokens  int `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// Cost is in US dollars, if it is known.
	Cost *float64 `json:"cost,omitempty"`
	// Model is the id of the model that took a turn, if its server said.
	Model string `json:"model,omitempty"`
	// Reason says why the run ended, and Answer is the model's last word.
	Reason string `json:"reason,omitempty"`
	Answer string `json:"answer,omitempty"`
	// Error says what went wrong, if anything did.
	Error string `json:"error,omitempty"`
}
