package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"

	"usher/internal/lazy"
	"usher/protocols"
)

// ErrStopped is the cause with which the life of a run ends when a person stops it.
var ErrStopped = errors.New("a person stopped the run")

var plainID = lazy.Regexp(`^[\w-]*$`)

// checkRunIDs keeps another machine's daemon from choosing a path: callers name files after runs.
func checkRunIDs(reply any) error {
	var runs []protocols.Run
	switch reply := reply.(type) {
	case *protocols.Run:
		runs = append(runs, *reply)
	case *[]protocols.Run:
		runs = *reply
	}
	for _, run := range runs {
		if !plainID().MatchString(run.ID) {
			return fmt.Errorf("%.64q is not the id of a run", run.ID)
		}
	}
	return nil
}

// StartRun opens a run in the ledger. It counts as running until its end is
// recorded, it is stopped, or the daemon ends.
func (c *Client) StartRun(ctx context.Context, r protocols.RunRequest) (protocols.Run, error) {
	return exchange[protocols.Run](ctx, c, http.MethodPost, "/runs", r)
}

// LeadRun is StartRun for a caller that stays with its run. The context life
// ends with ctx, when a person stops the run (its cause is then ErrStopped), and
// when the daemon goes. The caller records the run's end, and then calls leave.
// If it leaves or dies without that, the run ends as lost.
func (c *Client) LeadRun(ctx context.Context, r protocols.RunRequest) (run protocols.Run, life context.Context, leave func(), err error) {
	data, err := encode(r)
	if err != nil {
		return run, nil, nil, err
	}
	// The connection outlasts ctx, so that an interrupted caller can still record the end.
	connection, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	body, err := c.open(connection, http.MethodPost, "/runs?lead=true", jsonHeader(), bytes.NewReader(data))
	if err != nil {
		hangUp()
		return run, nil, nil, err
	}
	life, end := context.WithCancelCause(ctx)
	leave = func() {
		end(nil)
		hangUp()
		_ = body.Close()
	}
	decoder := json.NewDecoder(body)
	if run, err = nextLine[protocols.Run](connection, decoder); err != nil {
		leave()
		return run, nil, nil, err
	}
	go func() { end(endOfRun(connection, decoder)) }()
	return run, life, leave, nil
}

// endOfRun waits for the second line that a run's leader gets, which is a stop.
func endOfRun(ctx context.Context, decoder *json.Decoder) error {
	switch _, err := nextLine[protocols.Run](ctx, decoder); {
	case err == nil:
		return ErrStopped
	case errors.Is(err, io.EOF):
		return noAnswer(ctx, err)
	default:
		return err
	}
}

// RecordRun records a run's usage or its end.
func (c *Client) RecordRun(ctx context.Context, id string, event protocols.RunEvent) error {
	_, err := exchange[struct{}](ctx, c, http.MethodPost, "/runs"+segment(id)+"/events", event)
	return err
}

// Runs lists the latest 200 runs and all that are running, oldest first. The
// seat is a name or an id, or empty for all seats.
func (c *Client) Runs(ctx context.Context, seat string) ([]protocols.Run, error) {
	return exchange[[]protocols.Run](ctx, c, http.MethodGet, "/runs?seat="+url.QueryEscape(seat), nil)
}

// Run describes one run.
func (c *Client) Run(ctx context.Context, id string) (protocols.Run, error) {
	return exchange[protocols.Run](ctx, c, http.MethodGet, "/runs"+segment(id), nil)
}

// StopRun ends a run, and returns when it is over. Its further calls are refused.
func (c *Client) StopRun(ctx context.Context, id string) error {
	_, err := exchange[protocols.Run](ctx, c, http.MethodPost, "/runs"+segment(id)+"/stop", nil)
	return err
}

// Frames returns the screen after each of a run's calls, oldest first. An error
// is the last element.
func (c *Client) Frames(ctx context.Context, run string) iter.Seq2[protocols.Frame, error] {
	return lines[protocols.Frame](ctx, c, "/runs"+segment(run)+"/frames")
}
