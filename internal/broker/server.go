package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"usher/protocols"
)

const maxEntries = 1000

// listen answers callers until ctx ends, and then waits for those that it has.
func (b *broker) listen(ctx context.Context) error {
	listener, err := b.openSocket()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var calls sync.WaitGroup
	defer calls.Wait()
	b.Ready()
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		// A stranger is sent away before the next is let in, so that strangers cannot use up our descriptors.
		uid, err := b.admit(listener, conn)
		if err != nil {
			b.Log.Warn("refused a caller", "uid", uid, "why", err)
			answer(conn, nil, err)
			continue
		}
		calls.Go(func() {
			value, err := b.serve(ctx, uid, conn)
			answer(conn, value, err)
		})
	}
}

func (b *broker) openSocket() (*net.UnixListener, error) {
	if err := os.MkdirAll(filepath.Dir(b.Socket), 0o755); err != nil {
		return nil, err
	}
	if _, err := b.trusted(filepath.Dir(b.Socket)); err != nil {
		return nil, err
	}
	if conn, err := net.Dial("unix", b.Socket); err == nil {
		_ = conn.Close()
		return nil, fmt.Errorf("another broker listens on %s; stop that one first", b.Socket)
	}
	if info, err := os.Lstat(b.Socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(b.Socket)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: b.Socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(b.Socket, 0o666); err != nil { // admit decides who is served
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func answer(conn net.Conn, value any, err error) {
	r := reply[any]{Value: value}
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		r = reply[any]{Error: refusal}
	} else if err != nil {
		r = reply[any]{Error: &protocols.Error{Code: protocols.Internal, Message: err.Error()}}
	}
	_ = conn.SetWriteDeadline(time.Now().Add(answerTimeout))
	_ = json.NewEncoder(conn).Encode(r) // it fails only when the caller has gone
	_ = conn.Close()
}

func (b *broker) serve(ctx context.Context, uid int, conn net.Conn) (any, error) {
	r, err := readRequest(conn)
	if err != nil {
		return nil, err
	}
	if err := b.allows(r.User); err != nil {
		return nil, err
	}
	switch r.Do {
	case "status":
		return b.status()
	case "try":
		return b.try(ctx, uid, r.Trial)
	case "outcome":
		return b.outcome(uid, r.Key)
	}
	if uid != b.Root || r.User != b.Root {
		return nil, b.refuse(uid, r.Trial, protocols.Errorf(protocols.Denied, "only root can %.16s; run the command again with sudo", r.Do))
	}
	switch r.Do {
	case "promote":
		return b.promote(r.Candidate)
	case "restore":
		return b.takeBack()
	case "forget":
		return b.forget()
	case "build":
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { // Ctrl-C ends a build
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		}()
		return b.build(ctx, r.Candidate, r.Commit)
	case "rm":
		return struct{}{}, b.remove(r.Candidate)
	case "log":
		if r.Last < 1 || r.Last > maxEntries {
			return nil, protocols.Errorf(protocols.BadRequest, "ask for 1 to %d entries, not %d", maxEntries, r.Last)
		}
		return b.ledger.Read(ctx, r.Last)
	}
	return nil, protocols.Errorf(protocols.BadRequest, "the broker cannot %.40q; restart it if Usher was upgraded", r.Do)
}

func readRequest(conn net.Conn) (r request, err error) {
	_ = conn.SetReadDeadline(time.Now().Add(answerTimeout))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	decoder := json.NewDecoder(io.LimitReader(conn, maxRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, protocols.Errorf(protocols.BadRequest, "a request is one JSON object of up to %d bytes (%.100v)", maxRequest, err)
	}
	if r.Version != wireVersion {
		return r, protocols.Errorf(protocols.BadRequest, "the broker speaks version %d, not %d; restart it if Usher was upgraded", wireVersion, r.Version)
	}
	return r, nil
}

func (b *broker) status() (Status, error) {
	c, err := b.readConfig()
	if err != nil {
		return Status{}, err
	}
	b.mu.Lock()
	s := b.state
	b.mu.Unlock()
	status := c.list(s.Built)
	if active := s.standing(); active != nil {
		status.Active = &active.Change
	}
	if s.Open != nil {
		status.Open = &s.Open.Change
	}
	return status, nil
}

// outcome waits until a user's trial has ended.
func (b *broker) outcome(uid int, key string) (Change, error) {
	for {
		b.mu.Lock()
		freed, busy := b.freed.Next(), b.busy != ""
		change, found := b.state.find(uid, key)
		b.mu.Unlock()
		switch {
		case found && change.State != Trying:
			return change, nil
		case !busy: // else it may be about to be stored
			return Change{}, protocols.Errorf(protocols.NotFound, "the broker has no record of that trial")
		}
		<-freed
	}
}
