package daemon

import (
	"encoding/json"
	"strconv"

	"usher/protocols"
)

// serveImage answers with a screenshot's own bytes.
func (s *server) serveImage(r *request) (any, error) {
	look := protocols.SeeRequest{Format: r.query.Get("format")}
	if scale := r.query.Get("scale"); scale != "" && json.Unmarshal([]byte(scale), &look.Scale) != nil {
		return nil, protocols.Errorf(protocols.BadRequest, "scale must be a number such as 0.5, not %.40q", scale)
	}
	if region := r.query.Get("region"); region != "" {
		var sides []int
		if json.Unmarshal([]byte("["+region+"]"), &sides) != nil || len(sides) != len(protocols.Box{}) {
			return nil, protocols.Errorf(protocols.BadRequest, "region must be X,Y,W,H in whole pixels, not %.40q", region)
		}
		look.Region = (*protocols.Box)(sides)
	}
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	ctx, done, err := s.beginCall(r)
	if err != nil {
		return nil, err
	}
	defer done()
	shot, err := seat.Screenshot(ctx, r.caller, look)
	if err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", shot.MIME)
	r.w.Header().Set("Content-Length", strconv.Itoa(len(shot.Data)))
	_, _ = r.w.Write(shot.Data) // it fails only when the caller has gone
	return nil, nil
}
