package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"usher/protocols"
)

const (
	// redial is the pause between calls to a broker that has died. Nothing tells of its return.
	redial = 250 * time.Millisecond
	// absence is how long it has to restore, and to listen again.
	absence = 15 * time.Minute
	// answerTimeout bounds a request that changes nothing.
	answerTimeout = 10 * time.Second
)

// ErrNoAnswer says that a request was sent, and may have been acted on.
var ErrNoAnswer = errors.New("the broker went away before it answered")

// Socket returns where the machine's broker listens.
func Socket() string { return cmp.Or(os.Getenv("USHER_BROKER"), "/run/usher-broker/broker.sock") }

// Client calls a broker. A refusal is a *protocols.Error.
type Client struct {
	socket string
	user   int
}

// For returns a client that speaks for a user, such as a seat's owner. Both that user and this process's must
// be among the broker's.
func For(uid int) Client { return Client{Socket(), uid} }

// Status returns the candidates, and what is being done with them.
func (c Client) Status(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return call[Status](ctx, c, request{Do: "status"})
}

// Try returns once the candidate is healthy or rolled back. The trial goes on if the caller does not.
func (c Client) Try(ctx context.Context, t Trial) (Change, error) {
	return call[Change](ctx, c, request{Do: "try", Trial: t})
}

// Outcome waits for the end of the trial that had this key. It waits for a broker that is not there, too.
func (c Client) Outcome(ctx context.Context, key string) (Change, error) {
	for left := absence; ; left -= redial {
		change, err := call[Change](ctx, c, request{Do: "outcome", Trial: Trial{Key: key}})
		if refusal, ok := errors.AsType[*protocols.Error](err); err == nil || left <= 0 || ok && refusal.Code != protocols.Disabled {
			return change, err
		}
		select {
		case <-ctx.Done():
			return Change{}, ctx.Err()
		case <-time.After(redial):
		}
	}
}

// Promote makes the active candidate, which has this name, the boot default.
func (c Client) Promote(ctx context.Context, name string) (Change, error) {
	return call[Change](ctx, c, request{Do: "promote", Trial: Trial{Candidate: name}})
}

// Restore takes back the change that is stuck, or else the active one.
func (c Client) Restore(ctx context.Context) (Change, error) {
	return call[Change](ctx, c, request{Do: "restore"})
}

// Forget says that a person has mended what a stuck change left.
func (c Client) Forget(ctx context.Context) (Change, error) {
	return call[Change](ctx, c, request{Do: "forget"})
}

// Build makes a candidate from a commit of the configured flake.
func (c Client) Build(ctx context.Context, name, commit string) (Candidate, error) {
	return call[Candidate](ctx, c, request{Do: "build", Trial: Trial{Candidate: name}, Commit: commit})
}

// Remove drops a candidate that was built.
func (c Client) Remove(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{Do: "rm", Trial: Trial{Candidate: name}})
	return err
}

// Log returns the newest entries of the broker's ledger, if its chain holds.
func (c Client) Log(ctx context.Context, last int) ([]Entry, error) {
	return call[[]Entry](ctx, c, request{Do: "log", Last: last})
}

func call[T any](ctx context.Context, c Client, r request) (value T, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
	if err != nil {
		return value, cmp.Or(ctx.Err(), protocols.Errorf(protocols.Disabled,
			"this machine has no broker running (%v); root can start one with `systemctl start usher-broker`", err))
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	server, err := peerOf(conn.(*net.UnixConn))
	if err != nil {
		return value, err
	}
	if server != 0 && server != os.Geteuid() {
		return value, protocols.Errorf(protocols.Denied, "user %d listens on %s, and is neither root nor you; check USHER_BROKER", server, c.socket)
	}
	r.Version, r.User = wireVersion, c.user
	_ = json.NewEncoder(conn).Encode(r) // a broker that refuses us does not read it, and says why
	var answer reply[T]
	if err := json.NewDecoder(io.LimitReader(conn, maxReply)).Decode(&answer); err != nil {
		return value, cmp.Or(ctx.Err(), fmt.Errorf("%w; it restores at its next start, and `usher broker status` tells how things stand", ErrNoAnswer))
	}
	if answer.Error != nil {
		return value, answer.Error
	}
	return answer.Value, nil
}
