package atspibridge

import (
	"context"
	"errors"

	"github.com/godbus/dbus/v5"
)

// queue pipelines calls to one application: all are sent before the first reply
// is awaited, and what is done with a reply may add more.
type queue struct {
	ctx     context.Context
	conn    *dbus.Conn
	name    string
	pending []func() error
}

// ask calls a method and later hands its result to then. T is a struct if the
// method returns several values. If the application refuses, as it does for an
// element that has just gone, then gets the zero value.
func ask[T any](q *queue, path dbus.ObjectPath, method string, then func(T), args ...any) {
	call := q.conn.Object(q.name, path).GoWithContext(q.ctx, method, dbus.FlagNoAutoStart, nil, args...)
	q.pending = append(q.pending, func() error {
		<-call.Done
		if _, refused := errors.AsType[dbus.Error](call.Err); call.Err != nil && !refused {
			return call.Err
		}
		body := call.Body
		if len(body) > 1 {
			body = []any{body}
		}
		var result, zero T
		if call.Err != nil || dbus.Store(body, &result) != nil {
			result = zero
		}
		then(result)
		return nil
	})
}

// get reads a property in the same way.
func get[T any](q *queue, path dbus.ObjectPath, iface, name string, then func(T)) {
	ask(q, path, properties+".Get", then, iface, name)
}

// into returns a function that stores its argument.
func into[T any](place *T) func(T) {
	return func(value T) { *place = value }
}

// drain handles replies until no call is left.
func (q *queue) drain() error {
	for len(q.pending) > 0 {
		next := q.pending[0]
		q.pending = q.pending[1:]
		if err := next(); err != nil {
			q.pending = nil
			return err
		}
	}
	return nil
}

// dialPeer connects straight to an application, which halves the cost of a call.
func dialPeer(ctx context.Context, address string) (*dbus.Conn, error) {
	conn, err := dbus.Dial(address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := conn.Auth(nil); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
