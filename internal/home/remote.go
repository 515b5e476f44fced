package home

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Remote returns the daemon on another machine that this user has chosen over one of their own, or "".
func Remote() string { return strings.TrimSpace(os.Getenv("USHER_HOST")) }

var errRemote = errors.New("USHER_HOST is set, so no daemon is started on this machine; unset it to use one")

// Tokens returns the path of the tokens' hashes.
func (f Folder) Tokens() string { return f.file("tokens.json") }

// TLS is the folder of the daemon's own authority.
func (f Folder) TLS() string { return f.file("tls") }

// SentFolders is where a client notes which of its folders it has given to which remote daemon.
func (f Folder) SentFolders() string { return f.file("sent") }

// Listening is the part of [serve] that opens the daemon to other machines.
type Listening struct {
	// Listen is HOST:PORT.
	Listen  string `toml:"listen"`
	TLSCert string `toml:"tls_cert"`
	TLSKey  string `toml:"tls_key"`
	// TLSNames are added to those of the certificate that the daemon makes.
	TLSNames []string `toml:"tls_names"`
}

// ProvidedToken is a [serve.tokens.NAME] table.
type ProvidedToken struct {
	File    string    `toml:"file"`
	Seats   []string  `toml:"seats"`
	Rights  []string  `toml:"rights"`
	Expires time.Time `toml:"expires"`
}

// Override takes what is set in over. A certificate and its key go together.
func (l *Listening) Override(over Listening) {
	l.Listen = cmp.Or(over.Listen, l.Listen)
	if over.TLSCert+over.TLSKey != "" {
		l.TLSCert, l.TLSKey, l.TLSNames = over.TLSCert, over.TLSKey, nil
	}
	if len(over.TLSNames) > 0 {
		l.TLSNames = over.TLSNames
	}
}

// Check finds settings that cannot work.
func (l *Listening) Check() error {
	_, port, _ := net.SplitHostPort(l.Listen)
	_, err := strconv.ParseUint(port, 10, 16)
	switch {
	case l.Listen != "" && err != nil:
		return fmt.Errorf(`the address to listen on is HOST:PORT, such as "127.0.0.1:7443", or ":7443" for all of this machine's, not %.64q`, l.Listen)
	case (l.TLSCert == "") != (l.TLSKey == ""):
		return errors.New("a TLS certificate and its key go together; give both, or neither to have one made")
	case l.TLSCert != "" && len(l.TLSNames) > 0:
		return errors.New("TLS names are for a certificate that the daemon makes, and yours has its own; leave them out")
	}
	return nil
}

func (l *Listening) readVariables() error {
	value := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	for _, name := range []string{"USHER_TLS_CERT", "USHER_TLS_KEY"} {
		if path := value(name); path != "" && !filepath.IsAbs(path) { // the daemon has no working folder
			return fmt.Errorf("%s must be an absolute path, not %.200q", name, path)
		}
	}
	l.Override(Listening{
		Listen: value("USHER_LISTEN"), TLSCert: value("USHER_TLS_CERT"), TLSKey: value("USHER_TLS_KEY"),
		TLSNames: strings.Fields(strings.ReplaceAll(value("USHER_TLS_NAMES"), ",", " ")),
	})
	if err := l.Check(); err != nil {
		return fmt.Errorf("USHER_LISTEN or USHER_TLS_*: %w", err)
	}
	return nil
}
