package tests_test

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/client"
)

// newListening returns a daemon that also serves the holders of tokens, on a port of the loopback.
func newListening(t *testing.T) *daemon {
	t.Helper()
	return newDaemon(t, "USHER_LISTEN=127.0.0.1:0")
}

// remote makes a token with those flags of `usher token new`, and returns the daemon as the token's holder has
// it: from a home of their own, over TLS. No daemon may have been started there by the test's end.
func (d *daemon) remote(name string, flags ...string) *daemon {
	d.t.Helper()
	token := strings.TrimSpace(d.usher(append([]string{"token", "new", name}, flags...)...))
	r := &daemon{t: d.t, dir: d.t.TempDir()}
	state := filepath.Join(r.dir, "state")
	r.env = slices.Concat(d.env, []string{"HOME=" + r.dir, "USHER_HOME=" + state, "USHER_HOST=" + d.Listen, "USHER_TOKEN=" + token, "USHER_CA=" + d.CA})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(d.CA)))
	r.Client = client.New(client.Options{Host: d.Listen, Token: token, RootCAs: roots})
	d.t.Cleanup(func() {
		r.Close()
		if _, err := os.Stat(filepath.Join(state, "daemon.lock")); err == nil {
			d.t.Error("a daemon was started although USHER_HOST is set")
			r.with("USHER_HOST=").usher("stop")
		}
	})
	return r
}

// with returns the daemon as a command has it whose variables differ.
func (d *daemon) with(env ...string) *daemon {
	other := *d
	other.env = slices.Concat(d.env, env)
	return &other
}
