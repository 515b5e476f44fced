package client

import (
	"context"
	"net/http"
	"net/url"

	"usher/protocols"
)

// AddWake has a task started in a seat later, once or on a schedule.
func (c *Client) AddWake(ctx context.Context, seat string, r protocols.WakeRequest) (protocols.Wake, error) {
	return exchange[protocols.Wake](ctx, c, http.MethodPost, "/seats"+segment(seat)+"/wakes", r)
}

// Wakes lists a seat's wake-ups, or all for "", oldest first.
func (c *Client) Wakes(ctx context.Context, seat string) ([]protocols.Wake, error) {
	return exchange[[]protocols.Wake](ctx, c, http.MethodGet, "/wakes?seat="+url.QueryEscape(seat), nil)
}

// Wake describes one wake-up, without its warnings.
func (c *Client) Wake(ctx context.Context, id string) (protocols.Wake, error) {
	return exchange[protocols.Wake](ctx, c, http.MethodGet, "/wakes"+segment(id), nil)
}

// RemoveWake removes a wake-up, and returns it. A firing that is under way goes on.
func (c *Client) RemoveWake(ctx context.Context, id string) (protocols.Wake, error) {
	return exchange[protocols.Wake](ctx, c, http.MethodDelete, "/wakes"+segment(id), nil)
}
