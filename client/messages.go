package client

import (
	"context"
	"net/http"

	"usher/protocols"
)

// Resend starts another delivery of a message that failed or is uncertain.
func (c *Client) Resend(ctx context.Context, id string, r protocols.Redelivery) (protocols.InboxItem, error) {
	return exchange[protocols.InboxItem](ctx, c, http.MethodPost, "/inbox"+segment(id)+"/resend", r)
}

// Drop gives up a message that failed or is uncertain.
func (c *Client) Drop(ctx context.Context, id string, r protocols.Redelivery) (protocols.InboxItem, error) {
	return exchange[protocols.InboxItem](ctx, c, http.MethodPost, "/inbox"+segment(id)+"/drop", r)
}
