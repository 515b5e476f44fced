package daemon

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats"
)

// request is a request that has been admitted to its route.
type request struct {
	*http.Request
	w      http.ResponseWriter
	caller seats.Caller
	query  url.Values
}

// newRequest checks a request's caller, headers and query against its route.
func (s *server) newRequest(route route, w http.ResponseWriter, raw *http.Request) (r *request, err error) {
	r = &request{Request: raw, w: w, caller: seats.Caller{UID: peerOf(raw.Context())}}
	if token := tokenOf(raw.Context()); token != nil {
		r.caller = seats.Caller{UID: s.uid, Token: token}
	}
	if err := s.admitRoute(r, route); err != nil {
		return nil, err
	}
	if r.caller.Run, err = headerID(raw.Header, protocols.HeaderRun); err != nil {
		return nil, err
	}
	if r.caller.Call, err = headerID(raw.Header, protocols.HeaderCall); err != nil {
		return nil, err
	}
	if err := s.admitRun(r, r.caller.Run); err != nil {
		return nil, err
	}
	r.query, err = parseQuery(raw.URL.RawQuery, route.query)
	return r, err
}

var validID = regexp.MustCompile(`^[!-~]{0,256}$`)

func headerID(header http.Header, name string) (string, error) {
	if len(header.Values(name)) > 1 || !validID.MatchString(header.Get(name)) {
		return "", protocols.Errorf(protocols.BadRequest, "%s must be one id of up to 256 characters of ASCII, with no spaces", name)
	}
	return header.Get(name), nil
}

func parseQuery(text string, known []string) (url.Values, error) {
	query, err := url.ParseQuery(text)
	if err != nil {
		return nil, protocols.Errorf(protocols.BadRequest, "the query is malformed (%.100v); percent-encode its values", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case len(known) == 0:
			return nil, protocols.Errorf(protocols.BadRequest, "this route takes no query; leave %.64q out", name)
		case !slices.Contains(known, name):
			return nil, protocols.Errorf(protocols.BadRequest, "%s", suggest.Unknown("parameter", name, known))
		case len(query[name]) > 1:
			return nil, protocols.Errorf(protocols.BadRequest, "give the parameter %s once", name)
		}
	}
	return query, nil
}

// decode reads the whole body, after which net/http cancels the request's
// context if the caller hangs up.
func (r *request) decode(into any) error {
	data, err := io.ReadAll(io.LimitReader(r.Body, protocols.MaxRequest+1))
	if err != nil {
		return protocols.Errorf(protocols.BadRequest, "the body was cut short (%v); send it again", err)
	}
	return protocols.Decode(data, into)
}

func (r *request) flag(name string) (bool, error) {
	if !r.query.Has(name) {
		return false, nil
	}
	value, err := strconv.ParseBool(r.query.Get(name))
	if err != nil {
		return false, protocols.Errorf(protocols.BadRequest, "%s must be true or false, not %.40q", name, r.query.Get(name))
	}
	return value, nil
}

func (r *request) number(name string) (int64, error) {
	if !r.query.Has(name) {
		return 0, nil
	}
	value, err := strconv.ParseInt(r.query.Get(name), 10, 64)
	if err != nil || value < 0 {
		return 0, protocols.Errorf(protocols.BadRequest, "%s must be a whole number of 0 or more, not %.40q", name, r.query.Get(name))
	}
	return value, nil
}

func (r *request) time(name string) (time.Time, error) {
	if !r.query.Has(name) {
		return time.Time{}, nil
	}
	value, err := time.Parse(time.RFC3339, r.query.Get(name))
	if err != nil {
		return value, protocols.Errorf(protocols.BadRequest, "%s must be a time such as 2026-03-01T14:30:00Z, not %.40q", name, r.query.Get(name))
	}
	return value, nil
}

// actor names the caller in the ledger.
func (r *request) actor() string { return r.caller.Actor() }
