package client

import (
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"usher/protocols"
)

var hosts = map[string]string{
	"desk": "desk:7443", "desk:1": "desk:1", "https://desk": "desk:443", "https://desk:1/": "desk:1", "[::1]": "[::1]:7443", "[::1]:1": "[::1]:1",
	"http://desk": "", "tcp://desk:1": "", "desk/v1": "", "ana:secret@desk": "", "desk?a": "", "desk#a": "", ":1": "", "desk:port": "", "::1": "",
}

func TestAHostIsANameAndAPortAndNothingElse(t *testing.T) {
	for host, want := range hosts {
		if got, err := addressOf(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", host, got, err, want)
		}
	}
}

func TestARemoteDaemonCannotNameARunAsAPath(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := `{"id": "../../elsewhere"}`
		if r.Method == http.MethodGet && r.URL.Path == "/v1/runs" {
			reply = "[" + reply + "]"
		}
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	c := New(Options{Host: server.URL, Token: "any", RootCAs: roots})
	defer c.Close()
	_, one := c.Run(t.Context(), "a")
	_, all := c.Runs(t.Context(), "")
	_, _, _, led := c.LeadRun(t.Context(), protocols.RunRequest{})
	for _, err := range []error{one, all, led} {
		if err == nil || !strings.Contains(err.Error(), "is not the id of a run") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzAddressOf(f *testing.F) {
	for host := range hosts {
		f.Add(host)
	}
	f.Fuzz(func(t *testing.T, host string) {
		address, err := addressOf(host)
		if name, port, _ := net.SplitHostPort(address); err == nil && (name == "") != (port == "") {
			t.Errorf("%q gives %q", host, address)
		}
	})
}
