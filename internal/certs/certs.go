// Package certs gives the daemon's listener its certificate: one from the user's
// files, or one that the daemon's own authority signs.
//
// The authority is made once and kept, so clients trust its file for good. The
// certificate is made at each start, for the names and addresses of that day.
package certs

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// reread is how soon a renewed certificate is served.
const reread = time.Second

// Source is what tls.Config takes as GetCertificate.
type Source func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// FromFiles serves a certificate and its key, which are in PEM. While the files
// do not make a pair, as in the middle of a renewal, it serves the last that did.
func FromFiles(certFile, keyFile string, log *slog.Logger) (Source, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot use the certificate %s with the key %s: %w; give both in PEM, or neither to have one made", certFile, keyFile, err)
	}
	var mu sync.Mutex
	current, read := &pair, time.Now()
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) >= reread {
			read = time.Now()
			if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil {
				current = &renewed
			} else {
				log.Warn("the former certificate is still served", "error", err)
			}
		}
		return current, nil
	}, nil
}
