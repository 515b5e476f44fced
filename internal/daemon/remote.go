package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"usher/internal/certs"
	"usher/internal/home"
	"usher/internal/keyring"
	"usher/protocols"
)

// A call may rightly take an hour, so the time limits are on silence.
const (
	// greetingTimeout is for the TLS handshake, and again for a request's headers.
	greetingTimeout = 10 * time.Second
	// stallTimeout is for an idle connection, a body that pauses, and a peer that takes no data.
	stallTimeout = 2 * time.Minute
	// partingTimeout is how long a caller who is no longer served has to hear why.
	partingTimeout = 2 * time.Second
)

// listen opens the daemon to other machines. It returns nil where that is not asked for.
func (s *server) listen(ctx context.Context, o home.Listening) (net.Listener, error) {
	if o.Listen == "" {
		return nil, nil
	}
	certificate, err := s.certificate(o)
	if err != nil {
		return nil, err
	}
	config := net.ListenConfig{Control: limitStalls}
	config.SetMultipathTCP(false) // which lacks that option
	tcp, err := config.Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot serve other machines: %w; choose another address to listen on", err)
	}
	s.about.Listen = tcp.Addr().String()
	// Not HTTP/2: RFB takes a connection over, and a caller cancels by hanging up.
	return tls.NewListener(&porch{Listener: netutil.LimitListener(tcp, maxVisitors), known: map[string]int{}},
		&tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS13, NextProtos: []string{"http/1.1"}}), nil
}

// limitStalls has the kernel end a connection whose data is not taken. Each inherits that from its listener.
func limitStalls(_, _ string, raw syscall.RawConn) error {
	var optionErr error
	err := raw.Control(func(fd uintptr) {
		optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(stallTimeout.Milliseconds()))
	})
	return errors.Join(err, optionErr)
}

func (s *server) certificate(o home.Listening) (source certs.Source, err error) {
	if o.TLSCert != "" {
		return certs.FromFiles(home.ConfiguredPath(o.TLSCert), home.ConfiguredPath(o.TLSKey), s.log)
	}
	names := o.TLSNames
	if host, _, _ := net.SplitHostPort(o.Listen); host != "" && !net.ParseIP(host).IsUnspecified() {
		names = append([]string{host}, names...)
	}
	source, s.about.CA, err = certs.Own(s.folder.TLS(), names)
	return source, err
}

// remoteServer serves the holders of tokens. Every request's context ends with calls.
func (s *server) remoteServer(calls context.Context) *http.Server {
	return &http.Server{
		Handler:           s.byToken(s.handler()),
		BaseContext:       func(net.Listener) context.Context { return calls },
		ConnContext:       withVisitor,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: greetingTimeout,
		IdleTimeout:       stallTimeout,
		ErrorLog:          slog.NewLogLogger(remoteErrors{s.log.Handler()}, slog.LevelError),
	}
}

// remoteErrors keeps a scan of the port from filling the log.
type remoteErrors struct{ slog.Handler }

func (h remoteErrors) Handle(ctx context.Context, r slog.Record) error {
	if strings.Contains(r.Message, "TLS handshake error") {
		r.Level = slog.LevelDebug
	}
	if !h.Enabled(ctx, r.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

type tokenKey struct{}

// tokenOf returns nil for a request that came by a Unix socket.
func tokenOf(ctx context.Context) *keyring.Token {
	token, _ := ctx.Value(tokenKey{}).(*keyring.Token)
	return token
}

// byToken passes on the requests that bring a good token, for as long as that stays good.
func (s *server) byToken(next http.Handler) http.Handler {
	refusals := rate.NewLimiter(1, 10)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := visitorOf(r.Context())
		if probe := probeOf(r); probe != nil {
			w.Header().Set("Connection", "close")
			probe.answer(r.Context(), s, w)
			part(w, visitor)
			return
		}
		ctx, token, done, err := s.bind(r)
		if err != nil {
			if refusals.Allow() {
				s.log.Warn("refused a remote caller", "from", r.RemoteAddr, "error", err)
			}
			w.Header().Set("WWW-Authenticate", `Bearer realm="usher"`)
			part(w, visitor)
			writeJSON(w, http.StatusUnauthorized, protocols.Failure{Error: s.explain(r.Context(), "", err)})
			return
		}
		defer done()
		if err := visitor.show(token.Name); err != nil {
			part(w, visitor)
			writeJSON(w, statuses[protocols.Limit], protocols.Failure{Error: s.explain(ctx, "", err)})
			return
		}
		// A copy of files heeds no context while it waits for its peer.
		defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTimeout, func() { _ = visitor.Close() }) })()
		r = r.WithContext(context.WithValue(ctx, tokenKey{}, token))
		if r.Body != http.NoBody {
			r.Body = pacedBody{r.Body, visitor}
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) bind(r *http.Request) (_ context.Context, _ *keyring.Token, done func(), err error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return nil, nil, nil, protocols.Errorf(protocols.Denied,
			"the request has no token; send \"Authorization: Bearer TOKEN\", with one from `usher token new` on the daemon's machine")
	}
	return s.tokens.Bind(r.Context(), words[1])
}

// part makes a reply the last of its connection, which waits for no more of the request.
func part(w http.ResponseWriter, conn net.Conn) {
	w.Header().Set("Connection", "close")
	_ = conn.SetDeadline(time.Now().Add(partingTimeout))
}

// pacedBody fails once its sender has stalled.
type pacedBody struct {
	io.ReadCloser
	conn net.Conn
}

func (b pacedBody) Read(data []byte) (int, error) {
	_ = b.conn.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := b.ReadCloser.Read(data)
	if errors.Is(err, os.ErrDeadlineExceeded) { // the deadline stays, so that the server does not wait for the rest
		return n, protocols.Errorf(protocols.Timeout, "no more of the request came for %v; send it again, without such a pause", stallTimeout)
	}
	_ = b.conn.SetReadDeadline(time.Time{})
	return n, err
}
