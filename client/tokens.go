package client

import (
	"context"
	"net/http"

	"usher/protocols"
)

// NewToken makes a token for a remote client. Only this reply has its Secret.
// Tokens are managed by the daemon's own user, on its socket.
func (c *Client) NewToken(ctx context.Context, r protocols.TokenRequest) (protocols.Token, error) {
	return exchange[protocols.Token](ctx, c, http.MethodPost, "/tokens", r)
}

// Tokens lists those that are not revoked.
func (c *Client) Tokens(ctx context.Context) ([]protocols.Token, error) {
	return exchange[[]protocols.Token](ctx, c, http.MethodGet, "/tokens", nil)
}

// RevokeToken ends a token, and its calls and streams.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	_, err := exchange[struct{}](ctx, c, http.MethodDelete, "/tokens"+segment(name), nil)
	return err
}
