// Package endpoint is the HTTP between a backend's SDK and its model server: the
// address, the credentials, the retries, and the words for what went wrong.
//
// A response is read whole before the SDK sees any of it, streamed or not. So half
// a reply never becomes a call, and any request can be made again.
package endpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"usher/agent-loop/internal/model"
)

// maxSocketPath is what sun_path holds before its final NUL.
const maxSocketPath = 107

// Maker is what differs between the makers' APIs.
type Maker struct {
	Name string
	// Host and Path make the base URL of the maker's own service, also where a socket relays to that.
	Host, Path string
	// KeyVariable is the variable that usually holds the key.
	KeyVariable string
	// Inspect looks into a response whose status is 200. It returns a *Failure that
	// the body holds, or io.ErrUnexpectedEOF for a body that stops short.
	Inspect func(body []byte) error
}

// Server is a model server that has been named, and not yet reached.
type Server struct {
	// Own says that it is the maker's own service.
	Own bool

	maker  Maker
	base   *url.URL
	socket string
	// place names the server in messages. The base URL would not do: any part of
	// it but the host may be a credential.
	place    string
	secrets  Secrets
	extra    map[string]json.RawMessage
	patience patience
}

// New checks a model's address, key and extra fields. It sends nothing.
func New(maker Maker, c model.Config) (*Server, error) {
	usual := "https://" + maker.Host + maker.Path
	if c.Socket != "" {
		usual = "http://localhost" + maker.Path
	}
	base, err := ParseBase(cmp.Or(strings.TrimSpace(c.BaseURL), usual))
	if err != nil {
		return nil, err
	}
	s := &Server{
		Own:      within(base.Hostname(), maker.Host),
		maker:    maker,
		base:     base,
		socket:   c.Socket,
		place:    cmp.Or(c.Socket, base.Scheme+"://"+base.Host),
		secrets:  FindSecrets(base, c.Key),
		patience: usualPatience,
	}
	s.patience.attempt = cmp.Or(c.Timeout, s.patience.attempt)
	switch {
	case len(c.Socket) > maxSocketPath:
		return nil, fmt.Errorf("a socket's path holds %d bytes, and %q has %d; give a shorter or a relative path", maxSocketPath, c.Socket, len(c.Socket))
	case strings.ContainsFunc(c.Key, unicode.IsControl):
		return nil, fmt.Errorf("the key holds a line break or another control character; set %s to the key alone", maker.KeyVariable)
	case s.Own && c.Key == "":
		return nil, fmt.Errorf("%s needs a key: set %s, or name another server with --base-url", maker.Name, maker.KeyVariable)
	case s.Own && base.Scheme != "https":
		return nil, fmt.Errorf("the key would go to %s unencrypted; start the base URL with https", maker.Name)
	}
	s.extra, err = encodeExtra(c.Extra)
	return s, err
}

// ParseBase reads a base URL. Its error quotes none of it.
func ParseBase(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	if err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("the base URL is not an http or https URL; give one such as http://127.0.0.1:8080/v1")
	}
	return base, nil
}

// within holds for a host and its regional ones.
func within(host, domain string) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), "."+domain)
}

// reserved are the fields of a body on which a conversation rests.
var reserved = []string{"input", "instructions", "messages", "model", "stream", "system", "tools"}

func encodeExtra(extra map[string]any) (map[string]json.RawMessage, error) {
	fields := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if slices.Contains(reserved, name) {
			return nil, fmt.Errorf("the extra field %q is one that Usher sets itself; take it out", name)
		}
		value, err := json.Marshal(extra[name])
		if err != nil {
			return nil, fmt.Errorf("the extra field %q cannot be written as JSON; give it a plain value", name)
		}
		fields[name] = value
	}
	return fields, nil
}

// BaseURL is for an SDK, which appends its route to it as text. The Sender puts the query back.
func (s *Server) BaseURL() string {
	base := *s.base
	base.RawQuery, base.ForceQuery, base.Fragment = "", false, ""
	return strings.TrimRight(base.String(), "/")
}

func (s *Server) newTransport() *http.Transport {
	if s.socket == "" {
		return http.DefaultTransport.(*http.Transport).Clone()
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", s.socket)
	}
	return &http.Transport{DialContext: dial, DisableKeepAlives: true}
}

// withExtra adds the extra fields to a body, in place of any of the same name.
func (s *Server) withExtra(body []byte) ([]byte, error) {
	if len(s.extra) == 0 {
		return body, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil || fields == nil {
		return nil, errors.New("the request is no JSON object")
	}
	maps.Copy(fields, s.extra)
	return json.Marshal(fields)
}
