package protocols

import "time"

// RunSettings are what a person chose for a run, beside its model. A zero field
// leaves the choice to the configuration.
type RunSettings struct {
	// Dir is the folder from which a relative path in the model's spec starts.
	Dir       string  `json:"dir,omitempty"`
	Tools     string  `json:"tools,omitempty"`
	Effort    string  `json:"effort,omitempty"`
	MaxTurns  int     `json:"max_turns,omitempty"`
	MaxCalls  int     `json:"max_calls,omitempty"`
	MaxTokens int     `json:"max_tokens,omitempty"`
	MaxTimeS  float64 `json:"max_time_s,omitempty"`
	MaxCost   float64 `json:"max_cost,omitempty"`
}

// WakeRequest is a person's order to start a task later.
type WakeRequest struct {
	// When is a time, a schedule or an event, such as "in 2h" or "file report.pdf".
	When string `json:"when"`
	Task string `json:"task"`
	// Model and Server are as in a RunRequest. A firing that would reach another
	// server fails.
	Model    string      `json:"model"`
	Server   string      `json:"server,omitempty"`
	Settings RunSettings `json:"settings,omitzero"`
}

// WakeState says where a wake-up stands.
type WakeState string

// The states of a wake-up. One that has done its work is removed.
const (
	WakeWaiting WakeState = "waiting"
	// WakeDue waits for its seat to be free, or for room under the daily limit.
	WakeDue    WakeState = "due"
	WakeFiring WakeState = "firing"
	// WakeFailed waits for a person to decide whether it is tried again.
	WakeFailed WakeState = "failed"
)

// Wake is a wake-up.
type Wake struct {
	ID   string `json:"id"`
	Seat string `json:"seat"`
	// When has its date and time zone spelled out.
	When    string `json:"when"`
	Repeats bool   `json:"repeats"`
	Task    string `json:"task"`
	// Note is what an agent has left itself to read.
	Note string `json:"note,omitempty"`
	// Run is the run that set it, and Resumes the one whose task goes on. Both are
	// empty if a person set it.
	Run      string      `json:"run,omitempty"`
	Resumes  string      `json:"resumes,omitempty"`
	Model    string      `json:"model"`
	Server   string      `json:"server,omitempty"`
	Settings RunSettings `json:"settings,omitzero"`
	Created  time.Time   `json:"created"`

	State WakeState `json:"state"`
	// Next is when a time or a schedule is due.
	Next time.Time `json:"next,omitzero"`
	// Cause says what made it due, and may quote an application.
	Cause string `json:"cause,omitempty"`
	// LastRun and Error are those of its latest firing.
	LastRun string `json:"last_run,omitempty"`
	Error   string `json:"error,omitempty"`
	// Warnings say why it could not fire as things stand, each with its cure.
	Warnings []string `json:"warnings,omitempty"`
}
