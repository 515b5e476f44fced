package console

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// tokenProtocol starts the subprotocol that carries the token: a browser can
// set no other header of a WebSocket.
const tokenProtocol = "token."

// loopback reports whether a Host header names this machine in a way that no
// DNS server has a say in. Any port will do, for ssh -L.
func loopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || (err == nil && address.IsLoopback())
}

// originHost returns the host of the page that made a request, and "" for a
// page that has none. A request without an Origin counts as the console's own:
// browsers leave it out only of a GET whose reply no other page can read.
func originHost(r *http.Request) string {
	if len(r.Header.Values("Origin")) == 0 {
		return r.Host
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	if err != nil || (origin.Scheme != "http" && origin.Scheme != "https") {
		return ""
	}
	return origin.Host
}

// tokenOf returns the token that a request brings, if it brings one.
func tokenOf(r *http.Request) (token string, given bool) {
	for protocol := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), tokenProtocol); ok {
			return token, true
		}
	}
	return strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// admit refuses a request unless it comes from the console's page, with the token.
func (s *server) admit(w http.ResponseWriter, r *http.Request) bool {
	token, _ := tokenOf(r)
	switch {
	case !strings.EqualFold(originHost(r), r.Host):
		refuse(w, http.StatusForbidden, "only the console's own page may ask this")
	case token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		refuse(w, http.StatusUnauthorized, "the token is missing or wrong; `usher watch` prints the link that holds it")
	default:
		return true
	}
	return false
}

func (s *server) withToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			next(w, r)
		}
	}
}
