package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"usher/protocols"
)

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (protocols.Daemon, error) {
	daemon, err := exchange[protocols.Daemon](ctx, c, http.MethodGet, "/status", nil)
	if err == nil && c.options.Host != "" && daemon.Token == nil {
		err = errors.New("the server does not say whose the token is; reach the address of `usher serve --listen`, and not a proxy to its socket")
	}
	return daemon, err
}

// Stop ends the daemon and every program in its seats, and returns when it is gone.
func (c *Client) Stop(ctx context.Context) error {
	_, err := exchange[struct{}](ctx, c, http.MethodPost, "/stop", nil)
	return err
}

// InboxFilter narrows the inbox. Its zero value is every pending request.
type InboxFilter struct {
	// Seat is a seat's name.
	Seat string
	// All adds the requests that were decided.
	All bool
}

// Inbox lists what agents have asked of a person, oldest first.
func (c *Client) Inbox(ctx context.Context, f InboxFilter) ([]protocols.InboxItem, error) {
	query := url.Values{"seat": {f.Seat}, "all": {strconv.FormatBool(f.All)}}
	return exchange[[]protocols.InboxItem](ctx, c, http.MethodGet, "/inbox?"+query.Encode(), nil)
}

// InboxItem returns one request.
func (c *Client) InboxItem(ctx context.Context, id string) (protocols.InboxItem, error) {
	return exchange[protocols.InboxItem](ctx, c, http.MethodGet, "/inbox"+segment(id), nil)
}

// Decide answers, approves or denies a pending request.
func (c *Client) Decide(ctx context.Context, id string, d protocols.Decision) (protocols.InboxItem, error) {
	return exchange[protocols.InboxItem](ctx, c, http.MethodPost, "/inbox"+segment(id), d)
}

// LedgerFilter narrows the ledger. Its zero value is the last 20 entries.
type LedgerFilter struct {
	// Seat is a seat's name or id, and Run a run's id.
	Seat, Run string
	// Without is a kind to leave out, such as "net", of which a browser makes many.
	Without string
	// After leaves out the entries up to that sequence number.
	After int64
	// Last is how many of the newest matches to return.
	Last int
	// First, in place of Last, is how many of the oldest.
	First int
	// Since and Until leave out the entries before the one, and from the other on.
	Since, Until time.Time
}

// Ledger returns entries of the ledger, oldest first.
func (c *Client) Ledger(ctx context.Context, f LedgerFilter) ([]protocols.LedgerEntry, error) {
	query := url.Values{
		"seat": {f.Seat}, "run": {f.Run},
		"after": {strconv.FormatInt(f.After, 10)}, "last": {strconv.Itoa(f.Last)},
	}
	if f.Without != "" {
		query.Set("without", f.Without)
	}
	if f.First != 0 {
		query.Set("first", strconv.Itoa(f.First))
	}
	for name, t := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !t.IsZero() {
			query.Set(name, t.Format(time.RFC3339Nano))
		}
	}
	return exchange[[]protocols.LedgerEntry](ctx, c, http.MethodGet, "/ledger?"+query.Encode(), nil)
}

// VerifyLedger checks the ledger's hash chain. A broken one is a report, not an error.
func (c *Client) VerifyLedger(ctx context.Context) (protocols.LedgerReport, error) {
	return exchange[protocols.LedgerReport](ctx, c, http.MethodGet, "/ledger/verify", nil)
}

// VerifyLedgerAgainst also checks that the chain still holds the Head of an earlier report.
func (c *Client) VerifyLedgerAgainst(ctx context.Context, head string) (protocols.LedgerReport, error) {
	return exchange[protocols.LedgerReport](ctx, c, http.MethodGet, "/ledger/verify?head="+url.QueryEscape(head), nil)
}
