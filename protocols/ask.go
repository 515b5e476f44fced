package protocols

import "time"

// AskRequest makes a request of a person (For and Text), or asks after an
// earlier one (ID).
type AskRequest struct {
	For  string `json:"for,omitempty"`
	Text string `json:"text,omitempty"`
	// Hosts are what a request for "host" wants to reach.
	Hosts Hosts  `json:"hosts,omitempty"`
	ID    string `json:"id,omitempty"`
	// To and Subject are those of a "message". To names a destination.
	To      string `json:"to,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Name is that of a "candidate", or those of a "package" with spaces or commas between them.
	Name string `json:"name,omitempty"`
	// When is that of a "wake". With another kind it is "decided", to sleep until then.
	When string `json:"when,omitempty"`
	// WaitS is how long to wait for a decision, in seconds.
	WaitS float64 `json:"wait_s,omitempty"`
}

// Status says where a request stands.
type Status string

// The statuses.
const (
	StatusPending  Status = "pending"
	StatusApproved Status = "approved"
	StatusDenied   Status = "denied"
	StatusDone     Status = "done"
)

// AskReply is the state of a request.
type AskReply struct {
	Text   string `json:"text"`
	ID     string `json:"id"`
	Status Status `json:"status"`
	Answer string `json:"answer"`
	Result Result `json:"result,omitzero"`
}

// InboxItem is a request as a person sees it.
type InboxItem struct {
	ID      string    `json:"id"`
	Seat    string    `json:"seat"`
	Run     string    `json:"run,omitempty"`
	For     string    `json:"for"`
	Text    string    `json:"text"`
	Status  Status    `json:"status"`
	Answer  string    `json:"answer"`
	Created time.Time `json:"created"`
	// Hosts are what the approval of a request for "host" allows.
	Hosts Hosts `json:"hosts,omitempty"`
	// Details are what the approval of any other request has Usher do.
	Details Details `json:"details,omitzero"`
	// Result says how that went.
	Result Result `json:"result,omitzero"`
	// Hash covers what is asked. An approval names it, so that it holds only for
	// what the person was shown.
	Hash string `json:"hash"`
}

// Details has a field for each kind of request that Usher carries out once it
// is approved. At most one is set.
type Details struct {
	Apply     ApplyDetails `json:"apply,omitzero"`
	Candidate Candidate    `json:"candidate,omitzero"`
	Message   Outgoing     `json:"message,omitzero"`
	Packages  Packages     `json:"packages,omitzero"`
}

// Result is what has come of carrying out an approved request.
type Result struct {
	State ResultState `json:"state"`
	Text  string      `json:"text,omitempty"`
}

// ResultState says how far an approved request has come.
type ResultState string

// The states of a Result. Usher never repeats an uncertain one by itself.
const (
	ResultRunning   ResultState = "running"
	ResultDone      ResultState = "done"
	ResultFailed    ResultState = "failed"
	ResultUncertain ResultState = "uncertain"
)

// Decision is a person's word on an inbox item.
type Decision struct {
	// Status is StatusDone for an answer, or StatusApproved or StatusDenied.
	Status Status `json:"status"`
	Answer string `json:"answer,omitempty"`
	// Hash is the item's. StatusApproved needs it.
	Hash string `json:"hash,omitempty"`
}
