// Package protocols has the requests and replies of Usher's API: the four tools
// (see, act, sh and ask), seats and runs. The same JSON serves HTTP, the agent
// loop and saved calls.
//
// The Wayland wire codec and its generated bindings are in the sub-packages.
package protocols

// Limits on requests and replies.
const (
	// MaxRequest is the size of the largest JSON request, in bytes.
	MaxRequest = 8 << 20
	// MaxOutput is how many bytes of a command's output a reply keeps.
	MaxOutput = 64 << 10
)

// Headers that tie a tool call to a run. A call id that the seat has seen
// before gets the stored reply, and does nothing.
const (
	HeaderRun  = "Usher-Run"
	HeaderCall = "Usher-Call"
)
