package client

import (
	"context"
	"net/http"

	"usher/protocols"
)

// Contract returns what an agent in the seat may and may not do.
func (c *Client) Contract(ctx context.Context, seat string) (protocols.Contract, error) {
	return exchange[protocols.Contract](ctx, c, http.MethodGet, "/seats"+segment(seat)+"/contract", nil)
}

// PlanSeat returns the contract that a new seat would have. It fails as NewSeat
// would, and makes nothing.
func (c *Client) PlanSeat(ctx context.Context, r protocols.SeatRequest) (protocols.Contract, error) {
	return exchange[protocols.Contract](ctx, c, http.MethodPost, "/contract", r)
}
