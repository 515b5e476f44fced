package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"

	"usher/internal/home"
	"usher/protocols"
)

const maxReplyHeader = 64 << 10

// post tells nothing of a reply but its status, as a server can echo the URL or the token.
func (l letter) post(ctx context.Context, d home.Destination) protocols.Result {
	endpoint, urlErr := d.Endpoint()
	token, tokenErr := d.Token()
	trust, trustErr := trusting("", d.CAFile)
	if err := cmp.Or(urlErr, tokenErr, trustErr); err != nil {
		return failed(fmt.Errorf("[destinations.%s]: %w", l.Destination, err))
	}
	body, _ := json.Marshal(struct { // strings always encode
		Subject string `json:"subject,omitempty"`
		Text    string `json:"text"`
	}{l.Subject, l.text})
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request, _ := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodPost, endpoint.String(), bytes.NewReader(body)) // the URL has parsed
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Usher"}, "Idempotency-Key": {strconv.Quote(l.key)}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if password, ok := endpoint.User.Password(); ok {
		request.SetBasicAuth(endpoint.User.Username(), password)
	}
	// A transport follows no redirect, and repeats a request only on a connection that it has used before.
	transport := &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true, MaxResponseHeaderBytes: maxReplyHeader}
	reply, err := transport.RoundTrip(request)
	if err != nil && connected.Load() {
		return uncertain(broken(ctx, errors.New("the server gave no answer")))
	} else if err != nil {
		return failed(broken(ctx, err))
	}
	_ = reply.Body.Close()
	answer := fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	switch reply.StatusCode / 100 {
	case 2:
		return sent(reason(answer))
	case 4:
		return failed(answer)
	}
	return uncertain(answer) // a redirect, or a gateway's error, can follow the deed
}
