package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// maxResponse is the size of the largest response, in bytes.
const maxResponse = 16 << 20

var (
	errTooLarge = fmt.Errorf("its reply has over %d MiB", maxResponse>>20)
	errRedirect = errors.New("it redirects to another URL; give that one as the base URL")
)

// patience bounds how long a turn waits for a server.
type patience struct {
	// attempt is the time that one request may take.
	attempt time.Duration
	retries int
	// The pause before a retry doubles from firstPause, unless the server names
	// one. A server that names more than longestPause is not tried again.
	firstPause, longestPause time.Duration
}

var usualPatience = patience{attempt: 10 * time.Minute, retries: 5, firstPause: 500 * time.Millisecond, longestPause: time.Minute}

// sender makes a conversation's requests, one at a time, and repeats those that
// failed for a passing reason. That is safe: a request changes nothing in a seat.
type sender struct {
	*server
	client *retryablehttp.Client
	notify func(string)
	// reached is set once the server has taken a connection. Until then, a failure
	// to connect more likely means a wrong address than a restart.
	reached bool
	// body and trouble are those of the latest attempt.
	body    []byte
	trouble string
}

func newSender(server *server, notify func(string)) *sender {
	s := &sender{server: server, notify: notify}
	s.client = &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     server.transport,
			Timeout:       server.patience.attempt,
			CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect },
		},
		RetryMax:     server.patience.retries,
		RetryWaitMin: server.patience.firstPause,
		RetryWaitMax: server.patience.longestPause,
		CheckRetry:   s.check,
		Backoff:      s.pause,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return s
}

// Do is the SDK's way out.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	request.URL.RawQuery = s.base.RawQuery
	repeatable, err := retryablehttp.FromRequest(request)
	if err != nil {
		return nil, err
	}
	return s.client.Do(repeatable)
}

// check reads the whole response, since a connection can drop in its middle too,
// and says whether to try again.
func (s *sender) check(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err == nil {
		err = s.load(response)
	}
	dial, ok := errors.AsType[*net.OpError](err)
	s.reached = s.reached || !ok || (dial.Op != "dial" && dial.Op != "proxyconnect")
	if err != nil {
		s.trouble = "gave no whole answer"
		if !s.reached || errors.Is(err, errTooLarge) || errors.Is(err, errRedirect) || errors.Is(err, context.DeadlineExceeded) {
			return false, err
		}
		again, _ := retryablehttp.DefaultRetryPolicy(ctx, nil, err)
		return again, err
	}
	s.trouble = "answered " + status(response.StatusCode)
	return s.passing(response), nil
}

func (s *sender) load(response *http.Response) (err error) {
	s.body, err = io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	_ = response.Body.Close()
	if len(s.body) > maxResponse {
		return errTooLarge
	}
	response.Body = io.NopCloser(bytes.NewReader(s.body))
	return err
}

// passing says whether a failure is likely to end soon. A 500 is not: that is
// how llama-server refuses an image for a model that reads only text.
func (s *sender) passing(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		asked := retryablehttp.DefaultBackoff(0, 0, 0, response)
		return asked <= s.patience.longestPause && !bytes.Contains(s.body, []byte("insufficient_quota"))
	}
	return false
}

func (s *sender) pause(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
	pause := min(max(retryablehttp.DefaultBackoff(first, longest, attempt, response), 0), longest)
	s.notify(fmt.Sprintf("the model server %s; trying again in %v (%d of %d)", s.trouble, pause.Round(100*time.Millisecond), attempt+1, s.patience.retries))
	return pause
}

// status words a code. The server's own words for it could be anything.
func status(code int) string {
	return fmt.Sprintf("%d %s", code, http.StatusText(code))
}
