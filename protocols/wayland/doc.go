// Package wayland is the server side of the Wayland wire protocol, with typed
// bindings for the interfaces that Usher's compositor offers.
//
// A Conn is one client. One goroutine owns it and its objects, and nothing that
// it calls blocks: other goroutines do the waiting, with WaitReadable and
// WaitWritable.
//
// Each interface is a struct with a Send method per event, and a Handler with a
// method per request. Versions, null arguments and the types of objects are
// checked before a handler runs. An object without a handler is inert. An event
// that the client's version lacks, or that names a destroyed object, is not
// sent. Destructors are no part of a handler: however an object ends, by request
// or with its client, its OnDestroy runs once.
//
// Descriptors are only ever lent. One that a handler is given is closed when the
// handler returns, and one that is sent is duplicated.
package wayland

//go:generate go run ./internal/generate
