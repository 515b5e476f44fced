package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"usher/client"
)

const token = "SESAME"

// fakeDaemon has one seat, whose RFB server says the access that it was asked
// for and then reads all that comes. The tests in tests/ use the real daemon.
func fakeDaemon(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/v1/runs":
		_, _ = io.WriteString(w, "[]")
	case "/v1/seats/desk/rfb":
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: rfb\r\n\r\n%s\n", r.URL.Query().Get("access"))
		_, _ = io.Copy(io.Discard, conn)
	default:
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, `{"error": {"code": "no_seat", "message": "did you mean desk?"}}`)
	}
}

func newConsole(t *testing.T) http.Handler {
	dir, err := os.MkdirTemp("/tmp", "usher-test-") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	daemon := &http.Server{Handler: http.HandlerFunc(fakeDaemon)}
	go func() { _ = daemon.Serve(listener) }()
	t.Cleanup(func() { _, _ = daemon.Close(), os.RemoveAll(dir) })
	return New(client.New(client.Options{Socket: listener.Addr().String()}), token)
}

// ask hands a request to the console without a network.
func ask(console http.Handler, route, host, origin, token, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Host = host
	if origin != "" {
		r.Header.Set("Origin", origin)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	console.ServeHTTP(w, r)
	return w
}

func TestAWrongTokenHostOrOriginIsRefused(t *testing.T) {
	console := newConsole(t)
	for _, test := range []struct {
		host, origin, token string
		want                int
	}{
		{"127.0.0.1:7000", "", token, 200},
		{"localhost:1", "http://localhost:1", token, 200},
		{"[::1]:9", "http://[::1]:9", token, 200},
		{"LOCALHOST", "", token, 200},
		{"127.0.0.1:7000", "", "", 401},
		{"127.0.0.1:7000", "", token + "X", 401},
		{"127.0.0.1:7000", "", token[:3], 401},
		{"127.0.0.1:7000", "http://127.0.0.1:7001", token, 403},
		{"127.0.0.1:7000", "http://site.example", token, 403},
		{"127.0.0.1:7000", "null", token, 403},
		{"site.example:7000", "http://site.example:7000", token, 403},
		{"localhost.site.example", "", token, 403},
		{"127.0.0.1.site.example", "", token, 403},
		{"192.0.2.1", "", token, 403},
		{"", "", token, 403},
	} {
		if got := ask(console, "GET /api/runs", test.host, test.origin, test.token, ""); got.Code != test.want {
			t.Errorf("%+v: got %d, %s", test, got.Code, got.Body)
		}
	}
}

func TestEveryRouteOfTheAPINeedsTheToken(t *testing.T) {
	console := newConsole(t)
	for route := range new(server).routes() {
		if got := ask(console, route, "localhost", "", "", ""); got.Code != http.StatusUnauthorized {
			t.Errorf("%s: got %d", route, got.Code)
		}
	}
	if got := ask(New(nil, ""), "GET /api/runs", "localhost", "", "", ""); got.Code != http.StatusUnauthorized {
		t.Errorf("an empty token gets %d", got.Code)
	}
}

func TestThePageComesWithAStrictPolicyAndNoCookie(t *testing.T) {
	got := ask(newConsole(t), "GET /", "localhost", "", "", "")
	header := got.Header()
	policy := header.Get("Content-Security-Policy")
	if got.Code != http.StatusOK || !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") ||
		strings.Contains(policy, "unsafe") || header.Get("X-Content-Type-Options") != "nosniff" ||
		header.Get("Referrer-Policy") != "no-referrer" || header.Get("Set-Cookie") != "" {
		t.Errorf("got %d, %v", got.Code, header)
	}
}

func TestABadRequestIsToldWhatIsWrong(t *testing.T) {
	console := newConsole(t)
	for body, want := range map[string]string{
		strings.Repeat(" ", maxBody+1): "over 256 KiB",
		`{"txet": "a"}`:                `unknown field`,
		`{"text": "a"}`:                "did you mean desk?",
	} {
		if got := ask(console, "POST /api/seats/dusk/say", "localhost", "", token, body); got.Code != http.StatusBadRequest || !strings.Contains(got.Body.String(), want) {
			t.Errorf("got %d, %s; want %q", got.Code, got.Body, want)
		}
	}
}

// view connects a viewer, and returns the access that it got or how it was refused.
func view(t *testing.T, url, origin string, protocols ...string) (*websocket.Conn, string) {
	options := &websocket.DialOptions{Subprotocols: append(protocols, "binary"), HTTPHeader: http.Header{}}
	if origin != "" {
		options.HTTPHeader.Set("Origin", origin)
	}
	socket, response, err := websocket.Dial(t.Context(), url, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, response.Status
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	if socket.Subprotocol() != "binary" {
		t.Errorf("the subprotocol is %q", socket.Subprotocol())
	}
	line, _ := bufio.NewReader(websocket.NetConn(context.Background(), socket, websocket.MessageBinary)).ReadString('\n')
	return socket, strings.TrimSpace(line)
}

func TestOnlyTheTokenSparesAViewerThePassword(t *testing.T) {
	console := httptest.NewServer(newConsole(t))
	defer console.Close()
	for _, test := range []struct{ path, origin, protocol, want string }{
		{"desk", console.URL, "token." + token, "watch"},
		{"desk?control", console.URL, "token." + token, "control"},
		{"desk?control", console.URL, "token.wrong", "401 Unauthorized"},
		{"desk?control", "http://localhost:6080", "token." + token, "403 Forbidden"},
		{"desk?control", "http://localhost:6080", "base64", "password"},
		{"desk", "", "base64", "password"},
		{"desk", "http://site.example", "base64", "403 Forbidden"},
		{"desk", "null", "base64", "403 Forbidden"},
		{"dusk", "", "base64", ""},
	} {
		if _, got := view(t, console.URL+"/rfb/"+test.path, test.origin, test.protocol); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestViewersWithoutTheTokenCannotKeepThePageOut(t *testing.T) {
	console := httptest.NewServer(newConsole(t))
	defer console.Close()
	for range maxStrangers {
		if _, got := view(t, console.URL+"/rfb/desk", ""); got != "password" {
			t.Fatalf("got %q", got)
		}
	}
	if _, got := view(t, console.URL+"/rfb/desk", ""); got != "503 Service Unavailable" {
		t.Errorf("one too many gets %q", got)
	}
	if _, got := view(t, console.URL+"/rfb/desk", "", "token."+token); got != "watch" {
		t.Errorf("the page gets %q", got)
	}
}

func TestAnOversizedMessageEndsItsViewer(t *testing.T) {
	console := httptest.NewServer(newConsole(t))
	defer console.Close()
	socket, _ := view(t, console.URL+"/rfb/desk", "")
	_ = socket.Write(t.Context(), websocket.MessageBinary, make([]byte, maxMessage+2))
	if _, _, err := socket.Read(t.Context()); err == nil {
		t.Error("the viewer goes on")
	}
}
