// Package console is the web page on which a person watches seats, takes one
// over, answers an agent and steps through finished runs.
//
// The page, in page/, is plain ES modules. It follows the daemon over one
// WebSocket, and has one more for each screen that it shows, which carries RFB.
// This package reaches the daemon only through its client, and puts the ledger's
// entries into words (steps) before the page gets them.
//
// Every user of the machine and every site in the person's browser can reach
// the port, so everything but the page's own files and a password-checked RFB
// needs the token. It never travels in a cookie, which other ports would get
// too, nor in a URL that is sent.
package console

import (
	"embed"
	"io/fs"
	"net/http"

	"usher/client"
)

//go:embed page
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"frame-ancestors 'none'; " + strictness

// strictness holds for an exported replay too. Without trusted types, the
// browser refuses to make markup of any string.
const strictness = "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

type server struct {
	daemon *client.Client
	token  string
	// Viewers without the token have places of their own, so that they cannot
	// keep the page out.
	pages, strangers places
}

// New returns the page and its API for holders of the token, and /rfb/NAME, on
// which any noVNC can log in with one of the seat's passwords.
func New(c *client.Client, token string) http.Handler {
	s := &server{daemon: c, token: token, pages: make(places, maxPageSockets), strangers: make(places, maxStrangers)}
	page, _ := fs.Sub(files, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /rfb/{seat}", s.serveRFB)
	for pattern, handle := range s.routes() {
		mux.Handle(pattern, s.withToken(handle))
	}
	return guarded(mux)
}

func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !loopback(r.Host) {
			refuse(w, http.StatusForbidden, "the console answers only as localhost, 127.0.0.1 or [::1]; from another machine, use ssh -L")
			return
		}
		next.ServeHTTP(w, r)
	})
}
