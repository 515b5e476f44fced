// Package compositor is a headless Wayland compositor. A Seat is a whole desktop:
// one screen, one pointer, one keyboard, one clipboard, and the clients of its
// own socket. Seats share nothing that changes.
//
// One task at a time owns a seat's state, and never waits on a client. A task is
// a client's requests, or the body of one of the Seat's methods, and runs on the
// goroutine that has it to do. Methods are safe from any goroutine, and do their
// waiting between tasks. All their coordinates are screen pixels.
//
// Tasks change the model and mark it dirty. The seat then works out the scene
// afresh, compares it with the last one, and tells clients and watchers what
// differs. A client whose socket is full is told nothing new until it reads
// again, so being stopped or busy never gets it disconnected.
//
// A commit copies the client's pixels, notes which of them changed, and releases
// the buffer. Nothing is composed until somebody takes a screenshot.
//
// A client that breaks the protocol or passes a limit gets the protocol's error
// and is disconnected alone, as is one whose request makes this package panic.
package compositor
