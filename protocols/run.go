package protocols

// RunRequest opens a run: one task, done in one seat.
type RunRequest struct {
	// Seat is the seat's name.
	Seat string `json:"seat"`
	Task string `json:"task"`
	// Model is empty for a run of saved calls.
	Model string `json:"model,omitempty"`
}

// Run is an open run. Its tool calls carry the ID in HeaderRun.
type Run struct {
	ID string `json:"id"`
}

// RunEvent is what a loop tells the ledger about its run.
type RunEvent struct {
	// Kind is "usage" for what a turn cost, or "end" for the run's totals.
	Kind         string `json:"kind"`
	Turns        int    `json:"turns,omitempty"`
	InputTokens  int    `json:"input_tokens,omitempty"`
	OutputTokens int    `json:"output_tokens,omitempty"`
	// Reason says why the run ended, and Answer is the model's last word.
	Reason string `json:"reason,omitempty"`
	Answer string `json:"answer,omitempty"`
}
