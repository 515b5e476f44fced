package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"usher/internal/lazy"
)

const (
	usualPort   = "7443"
	dialTimeout = 15 * time.Second
	// idleTimeout is under the daemon's, so that no request meets a connection that is closing.
	idleTimeout = time.Minute
	maxIdle     = 32
	maxFile     = 4 << 20
)

var validToken = lazy.Regexp(`^[!-~]{1,512}$`)

// addressOf returns HOST:PORT for what Options.Host may hold.
func addressOf(host string) (string, error) {
	text, port := host, "443"
	if !strings.Contains(host, "://") {
		text, port = "https://"+host, usualPort
	}
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Hostname() == "" || *u != (url.URL{Scheme: "https", Host: u.Host}) {
		// It is not quoted, as it may hold a password.
		return "", errors.New("a daemon's host is HOST, HOST:PORT or https://HOST:PORT, with nothing more; it speaks only TLS")
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), nil
}

// dialTLS connects, and checks the certificate before anything is sent.
func (c *Client) dialTLS(ctx context.Context) (net.Conn, error) {
	address, err := addressOf(c.options.Host)
	if err != nil {
		return nil, err
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: &tls.Config{RootCAs: c.options.RootCAs, MinVersion: tls.VersionTLS12}}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		return conn, nil
	}
	cure := "check the host and its port, and that `usher serve --listen` runs there"
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		cure = "use a name that the certificate has, or start the daemon with --tls-name"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cure = "set USHER_CA to a copy of the file that `usher status` names on the daemon's machine, or to the authority of its own certificate"
	}
	return nil, fmt.Errorf("%s: %w; %s", address, err, cure)
}

// remoteOptions reads the variables that go with USHER_HOST.
func remoteOptions(host string) (Options, error) {
	o := Options{Host: host, Token: variable("USHER_TOKEN")}
	if _, err := addressOf(host); err != nil {
		return o, fmt.Errorf("USHER_HOST: %w", err)
	}
	source := "USHER_TOKEN"
	switch hasFile := variable("USHER_TOKEN_FILE") != ""; {
	case hasFile && o.Token != "":
		return o, errors.New("both USHER_TOKEN and USHER_TOKEN_FILE are set; unset one")
	case !hasFile && o.Token == "":
		return o, errors.New("USHER_HOST needs a token in USHER_TOKEN, or its file in USHER_TOKEN_FILE; `usher token new` makes one on the daemon's machine")
	case hasFile:
		var err error
		if o.Token, err = fileAt("USHER_TOKEN_FILE"); err != nil {
			return o, err
		}
		source = "the file of USHER_TOKEN_FILE"
	}
	if !validToken().MatchString(o.Token) {
		return o, fmt.Errorf("%s holds no token; it is one word, as `usher token new` prints it", source)
	}
	if variable("USHER_CA") == "" {
		return o, nil
	}
	authorities, err := fileAt("USHER_CA")
	if o.RootCAs = x509.NewCertPool(); err == nil && !o.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
		err = errors.New("the file of USHER_CA holds no certificate in PEM; copy the one that `usher status` names on the daemon's machine")
	}
	return o, err
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// fileAt returns the text of the file that a variable names.
func fileAt(name string) (string, error) {
	file, err := os.Open(variable(name))
	var data []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, maxFile))
	}
	if err != nil {
		// Without the path, in case the token itself was put there.
		return "", fmt.Errorf("cannot read the file of %s: %w; set it to the path of one", name, cmp.Or(errors.Unwrap(err), err))
	}
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF")), nil
}
