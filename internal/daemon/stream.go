package daemon

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"usher/protocols"
)

// farewellTimeout is how long a reader has to take the line that ends its stream.
const farewellTimeout = 200 * time.Millisecond

// stream answers with JSON lines, each sent at once. Nothing is queued: a slow
// reader only makes send wait. An error of produce is the last line.
func (s *server) stream(r *request, produce func(send func(any) error) error) (any, error) {
	control := http.NewResponseController(r.w)
	unblocked := make(chan struct{})
	unhook := context.AfterFunc(r.Context(), func() {
		_ = control.SetWriteDeadline(time.Now().Add(farewellTimeout))
		close(unblocked)
	})
	defer func() {
		if !unhook() {
			<-unblocked // the writer must not be touched after the handler's return
		}
	}()

	r.w.Header().Set("Content-Type", "application/jsonl")
	encoder := json.NewEncoder(r.w)
	encoder.SetEscapeHTML(false)
	started, gone := false, false
	err := produce(func(line any) error {
		err := encoder.Encode(line)
		if err == nil {
			err = control.Flush()
		}
		started, gone = true, err != nil
		return err
	})
	if !started {
		return nil, err
	}
	if err != nil && !gone {
		_ = encoder.Encode(protocols.Failure{Error: s.explain(r.Context(), r.Pattern, err)})
	}
	return nil, nil
}
