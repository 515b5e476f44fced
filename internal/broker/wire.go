package broker

import (
	"fmt"
	"strings"
	"time"

	"usher/internal/suggest"
	"usher/protocols"
)

// A connection carries one request and its reply, each a JSON object.
const (
	wireVersion = 1
	maxRequest  = 8 << 10
	maxReply    = 16 << 20
)

type request struct {
	Version int    `json:"version"`
	Do      string `json:"do"`
	// User is whom the caller speaks for.
	User int `json:"user"`
	Trial
	Commit string `json:"commit,omitempty"`
	Last   int    `json:"last,omitempty"`
}

type reply[T any] struct {
	Value T                `json:"value"`
	Error *protocols.Error `json:"error,omitempty"`
}

// Trial asks that a candidate be tried.
type Trial struct {
	Candidate string `json:"candidate,omitempty"`
	// Digest, if set, is the candidate's when it was decided on. The trial is refused if that has changed.
	Digest string `json:"digest,omitempty"`
	// Approved says that a person has decided. Without it, the file's policy must allow the candidate.
	Approved bool `json:"approved,omitempty"`
	// Key, if set, lets the same user ask for the outcome later. No key is tried twice.
	Key string `json:"key,omitempty"`
	// For tells the ledger who wants it.
	For string `json:"for,omitempty"`
}

// Candidate is what a broker's users may know of one.
type Candidate struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Policy says that it may be tried without a person's word.
	Policy bool `json:"policy"`
	// System is its store path under the NixOS driver, and Commit what that was built from.
	System string `json:"system,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Digest covers the system or the commands that the name stands for.
	Digest string `json:"digest"`
}

// State says what has become of a change.
type State string

// The states.
const (
	Trying   State = "trying"
	Healthy  State = "healthy"
	Restored State = "restored"
	// Stuck is a change whose former system could not be restored.
	Stuck    State = "stuck"
	Promoted State = "promoted"
)

// Change is one trial of a candidate.
type Change struct {
	Candidate string    `json:"candidate"`
	Started   time.Time `json:"started"`
	State     State     `json:"state"`
	// Reason says why it did not stay.
	Reason string `json:"reason,omitempty"`
	// Probe is the end of what the probe printed. What other commands print is for root alone, in the ledger.
	Probe string `json:"probe,omitempty"`
}

// String words a change for a person or an agent.
func (c Change) String() string {
	var text string
	switch c.State {
	case Trying:
		text = "is being tried"
	case Healthy:
		text = "is healthy, and stays until the next reboot unless a person promotes it"
	case Promoted:
		text = "is the boot default"
	case Restored:
		text = fmt.Sprintf("was rolled back, since %s. The former system is restored", c.Reason)
	case Stuck:
		text = fmt.Sprintf("could not be rolled back: %s. A person must look at the machine, and run `usher broker restore`", c.Reason)
	}
	text = fmt.Sprintf("The candidate %s %s.", c.Candidate, text)
	if c.Probe != "" {
		text += fmt.Sprintf(" The probe printed: %q", c.Probe)
	}
	return text
}

// Status is how a broker stands.
type Status struct {
	Candidates []Candidate `json:"candidates"`
	// Active is the healthy candidate that a reboot would end.
	Active *Change `json:"active"`
	// Open is the change that is being tried, or is stuck.
	Open *Change `json:"open"`
}

// Find returns the candidate of that name, or a refusal with the valid choices.
func (s Status) Find(name string) (Candidate, error) {
	var names []string
	for _, c := range s.Candidates {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	if len(names) == 0 {
		return Candidate{}, protocols.Errorf(protocols.NotFound, "there is no candidate %.64q, nor any other; only root can add one, in the broker's file", name)
	}
	choices := "The candidates are: " + strings.Join(names, ", ")
	if name == "" {
		return Candidate{}, protocols.Errorf(protocols.BadRequest, "name a candidate. %s", choices)
	}
	return Candidate{}, protocols.Errorf(protocols.NotFound, "%s %s", suggest.Unknown("candidate", name, names), choices)
}

// Event is the body of an entry in the broker's ledger.
type Event struct {
	Event     string `json:"event"`
	Candidate string `json:"candidate"`
	For       string `json:"for,omitempty"`
	// By is "policy" or "person".
	By       string    `json:"by,omitempty"`
	Commands []command `json:"commands,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Output   string    `json:"output,omitempty"`
}

// Entry is an event as the ledger has it.
type Entry struct {
	Seq   int64     `json:"seq"`
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
	Event
	Hash string `json:"hash"`
}
