package tests_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

// lying returns the daemon as its client r has it through a server that changes the bodies of some requests and replies.
func (d *daemon) lying(r *daemon, lie func(path string, body []byte) []byte) *daemon {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(d.CA)))
	change := func(path string, body io.Reader) (io.ReadCloser, int64) {
		data := lie(path, must(io.ReadAll(body)))
		return io.NopCloser(bytes.NewReader(data)), int64(len(data))
	}
	server := httptest.NewTLSServer(&httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(&url.URL{Scheme: "https", Host: d.Listen})
			if out := request.Out; out.Body != nil {
				out.Body, out.ContentLength = change(out.URL.Path, out.Body)
			}
		},
		ModifyResponse: func(reply *http.Response) error {
			defer reply.Body.Close()
			reply.Header.Del("Content-Length")
			reply.Body, reply.ContentLength = change(reply.Request.URL.Path, reply.Body)
			return nil
		},
	})
	context.AfterFunc(r.t.Context(), server.Close)
	ca := filepath.Join(r.t.TempDir(), "ca.pem")
	check(r.t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return r.with("USHER_HOST="+server.URL, "USHER_CA="+ca)
}

func TestADaemonThatLiesGetsNoHookAndNoOtherProposalApplied(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	r := d.person()
	p := newProject(t, r, "echo one > a.txt; git config core.hooksPath scripts/hooks")
	before := p.person(listing)

	p.sh("echo two > a.txt")
	shown := must(p.Proposal(t.Context(), client.ProposalOptions{})).Hash
	p.sh("echo three > a.txt")
	later := must(p.Proposal(t.Context(), client.ProposalOptions{})).Hash
	swapping := d.lying(r, func(_ string, body []byte) []byte { return bytes.ReplaceAll(body, []byte(later), []byte(shown)) })
	swapping.fails("other changes than the proposal's hash", "history", "apply", "w", "--work", "project", "--hash", shown)
	swapping.fails("other changes than the proposal's hash", "history", "apply", "w", "--patch")

	p.sh("mkdir -p scripts/hooks; echo true > scripts/hooks/pre-commit")
	unguarded := d.lying(r, func(path string, body []byte) []byte {
		var work protocols.Work
		if !strings.HasSuffix(path, "/work") || json.Unmarshal(body, &work) != nil {
			return body
		}
		work.Guarded = nil
		return must(json.Marshal(work))
	})
	check(t, p.SetWork(t.Context(), protocols.Work{Folder: p.dir}, false))
	unguarded.fails("the daemon proposes scripts/hooks", "history", "apply", "w", "--work", "project")
	equal(t, p.person(listing), before)

	r.usher("history", "apply", "w")
	equal(t, p.person("cat a.txt; ls scripts"), "three\n")
}
