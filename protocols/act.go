package protocols

import (
	"encoding/json"
	"reflect"
)

// ActRequest is a batch of steps. Each settles before the next starts, and the
// batch stops at the first that fails.
type ActRequest struct {
	Steps []Step `json:"steps"`
	// Image asks for a screenshot after the last step.
	Image bool `json:"image,omitempty"`
	// Format and Scale are as in a SeeRequest, for any image that the reply has.
	Format string  `json:"format,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
}

// Step is one thing to do. Do decides which of the other fields apply.
type Step struct {
	Do       string   `json:"do"`
	Argv     []string `json:"argv,omitempty"`
	On       string   `json:"on,omitempty"`
	To       string   `json:"to,omitempty"`
	Button   string   `json:"button,omitempty"`
	Count    int      `json:"count,omitempty"`
	Keys     string   `json:"keys,omitempty"`
	Repeat   int      `json:"repeat,omitempty"`
	HoldMS   int      `json:"hold_ms,omitempty"`
	Text     *string  `json:"text,omitempty"`
	Secret   string   `json:"secret,omitempty"`
	Replace  bool     `json:"replace,omitempty"`
	Value    *Value   `json:"value,omitempty"`
	DX       int      `json:"dx,omitempty"`
	DY       int      `json:"dy,omitempty"`
	State    string   `json:"state,omitempty"`
	Box      *Box     `json:"box,omitempty"`
	Gone     bool     `json:"gone,omitempty"`
	TimeoutS float64  `json:"timeout_s,omitempty"`
	MS       int      `json:"ms,omitempty"`
}

// Value is what a set step sets. In JSON it is a string, a number or a boolean.
type Value string

// UnmarshalJSON takes a number or a boolean as the text that it is written with.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(v))
	case '{', '[':
		return &json.UnmarshalTypeError{Value: "a list or an object", Type: reflect.TypeFor[string]()}
	}
	*v = Value(data)
	return nil
}

// Outcome says what a batch of steps did to the screen.
type Outcome string

// The outcomes.
const (
	// Changed is a screen that changed and came to rest.
	Changed Outcome = "changed"
	// NoEffect is input that the application read, and that changed nothing.
	NoEffect Outcome = "no_effect"
	// Busy is a screen that was still changing at the deadline.
	Busy Outcome = "busy"
	// Hung is an application that does not read its input.
	Hung Outcome = "hung"
)

// ActReply says what a batch did.
type ActReply struct {
	Outcome Outcome `json:"outcome,omitempty"`
	// Done counts the steps that were carried out.
	Done    int      `json:"done"`
	Text    string   `json:"text"`
	Windows []Window `json:"windows"`
	// Clipboard is what the last clipboard step without text read.
	Clipboard *string `json:"clipboard,omitempty"`
	Image     *Image  `json:"image,omitempty"`
	// Refused has the hosts that the network refused since the last reply.
	Refused Hosts `json:"refused,omitempty"`
	// Repaired says, in sentences, what has died in the seat since the last reply, and what was lost.
	Repaired string `json:"repaired,omitempty"`
}
