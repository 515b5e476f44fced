package client

import (
	"context"
	"net/http"
)

// Screenshot returns a PNG of the whole screen. It is quicker than See, as it
// reads no tree and decodes no JSON.
func (s *Seat) Screenshot(ctx context.Context) ([]byte, error) {
	body, err := s.client.open(ctx, http.MethodGet, s.path+"/image", nil, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return readAll(ctx, body)
}
