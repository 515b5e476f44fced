package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"

	"usher/protocols"
)

// Events follows the seats, the inbox and the ledger. Entries start after that
// sequence number, or from now if it is 0. The stream's last element is always
// an error, since only ctx or the daemon's end ends it.
func (c *Client) Events(ctx context.Context, after int64) iter.Seq2[protocols.Event, error] {
	path := "/events"
	if after > 0 {
		path += "?after=" + strconv.FormatInt(after, 10)
	}
	return func(yield func(protocols.Event, error) bool) {
		for event, err := range lines[protocols.Event](ctx, c, path) {
			if !yield(event, err) || err != nil {
				return
			}
		}
		yield(protocols.Event{}, noAnswer(ctx, io.EOF))
	}
}

// lines reads a stream of JSON values. An error is its last element.
func lines[T any](ctx context.Context, c *Client, path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		body, err := c.open(ctx, http.MethodGet, path, nil, nil)
		if err != nil {
			yield(*new(T), err)
			return
		}
		defer func() { _ = body.Close() }()
		for decoder := json.NewDecoder(body); ; {
			value, err := nextLine[T](ctx, decoder)
			if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
				return
			}
		}
	}
}

// nextLine returns a stream's next value, the failure that ends it, or io.EOF.
func nextLine[T any](ctx context.Context, decoder *json.Decoder) (value T, err error) {
	var line json.RawMessage
	if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
		return value, io.EOF
	} else if err != nil {
		return value, noAnswer(ctx, err)
	}
	var failure struct{ Error *protocols.Error }
	if json.Unmarshal(line, &failure) == nil && failure.Error != nil {
		return value, failure.Error
	}
	err = decode(line, &value)
	return value, err
}
