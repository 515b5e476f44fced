package client

import "context"

// Reset ends the seat's running call and its programs, and empties its $HOME. Its workspace stays.
func (s *Seat) Reset(ctx context.Context) error { return s.tell(ctx, "/reset", struct{}{}) }
