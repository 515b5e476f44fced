// Package model is what the loop knows of a backend.
//
// A backend keeps the history itself, in its API's own form, since each API has
// its own rules on what must be sent back and what may be left out. The loop
// only says what is new.
package model

import (
	"context"

	"usher/protocols"
)

// Model is a backend that is ready for use.
type Model interface {
	Begin(Setup) Conversation
}

// Setup holds for a whole conversation.
type Setup struct {
	System string
	Tools  []protocols.Tool
	// Notify tells the person of a delay, in one line.
	Notify func(line string)
}

// Conversation is one run's exchange with a model. No reply or error holds a
// credential. After an error, the conversation is over.
type Conversation interface {
	Send(context.Context, Message) (Reply, error)
}

// Message is what the model has not seen yet.
type Message struct {
	// Results has one entry for each call of the last reply, in their order.
	Results []Result
	Text    string
}

// Result is what a call gave.
type Result struct {
	Text  string
	Image *protocols.Image
}

// Reply is one turn of the model.
type Reply struct {
	Text string
	// Calls is empty unless Stop is Finished.
	Calls []Call
	Stop  Stop

	InputTokens, OutputTokens int
}

// Call is a tool call as the model wrote it: the tool need not exist, nor the
// arguments be JSON.
type Call struct {
	Tool string
	Args []byte
}

// Stop says why a reply ended.
type Stop int

// The ends of a reply.
const (
	// Finished is a reply that the model ended itself.
	Finished Stop = iota
	// Cut is a reply that reached the limit on its length.
	Cut
	// Refused is a reply that the model or its provider would not give.
	Refused
)
