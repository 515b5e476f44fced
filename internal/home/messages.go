package home

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"usher/internal/lazy"
)

// SMTP is the [smtp] table: the server that takes approved mail.
type SMTP struct {
	Host string `toml:"host"`
	Port int    `toml:"port"`
	TLS  string `toml:"tls"`
	From string `toml:"from"`

	User               string `toml:"user"`
	PasswordFile       string `toml:"password_file"`
	PasswordCredential string `toml:"password_credential"`
	CAFile             string `toml:"ca_file"`
}

// Destination is a [destinations.NAME] table: where an agent may ask to send a message.
type Destination struct {
	Mail []string `toml:"mail"`

	URL             string `toml:"url"`
	URLFile         string `toml:"url_file"`
	URLCredential   string `toml:"url_credential"`
	TokenFile       string `toml:"token_file"`
	TokenCredential string `toml:"token_credential"`
	CAFile          string `toml:"ca_file"`

	// Users may use it beside the daemon's own.
	Users []User `toml:"users"`
}

var destinationName = lazy.Regexp(`^[\w.-]{1,64}$`)

func (c *Config) checkMessages() error {
	if c.SMTP != (SMTP{}) {
		if err := c.SMTP.check(); err != nil {
			return fmt.Errorf("[smtp]: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Destinations)) {
		if !destinationName().MatchString(name) {
			return fmt.Errorf("a destination's name has up to 64 letters, digits, dots, dashes and underscores, unlike %.80q", name)
		}
		if err := c.Destinations[name].check(c.SMTP); err != nil {
			return fmt.Errorf("[destinations.%s]: %w", name, err)
		}
	}
	return nil
}

func (s SMTP) check() error {
	address, notIP := netip.ParseAddr(s.Host)
	switch passwords := given(s.PasswordFile, s.PasswordCredential); {
	case s.Host == "" || notIP != nil && strings.ContainsAny(s.Host, ":/@ "):
		return errors.New(`host is a name or an address alone, such as "smtp.example.com"; port has a key of its own`)
	case s.Port != 0 && !IsPort(s.Port):
		return fmt.Errorf("port goes from 1 to 65535, not %d", s.Port)
	case s.TLS == "none" && s.Host != "localhost" && !address.IsLoopback():
		return errors.New(`tls = "none" is only for a server on this machine; use "starttls" or "implicit"`)
	case passwords != given(s.User):
		return errors.New("a login needs user, and one of password_file and password_credential")
	}
	return cmp.Or(oneOf("value of tls", s.TLS, "starttls", "implicit", "none"), checkAddress("from", s.From))
}

func (d Destination) check(server SMTP) error {
	switch {
	case given(d.URL, d.URLFile, d.URLCredential)+min(len(d.Mail), 1) != 1:
		return errors.New(`it needs exactly one of mail, as in ["ana@example.com"], url, url_file and url_credential`)
	case given(d.TokenFile, d.TokenCredential) > 1:
		return errors.New("it has both token_file and token_credential; leave one out")
	case len(d.Mail) > 0 && given(d.TokenFile, d.TokenCredential, d.CAFile) > 0:
		return errors.New("a token and ca_file are for a webhook; those of mail belong in [smtp]")
	case len(d.Mail) > 0 && server == SMTP{}:
		return errors.New("mail needs an [smtp] table, with host and from")
	case d.URL != "":
		_, err := d.Endpoint()
		return err
	}
	for _, address := range d.Mail {
		if err := checkAddress("each item of mail", address); err != nil {
			return err
		}
	}
	return nil
}

func checkAddress(key, address string) error {
	if _, err := mail.ParseAddress(address); err != nil {
		return fmt.Errorf(`%s is one address, such as "ana@example.com" or "Ana <ana@example.com>", not %.80q`, key, address)
	}
	return nil
}

func given(values ...string) int {
	return len(slices.DeleteFunc(values, func(value string) bool { return value == "" }))
}

// Password returns "" if there is no login.
func (s SMTP) Password() (string, error) {
	return readSecret("password", s.PasswordFile, s.PasswordCredential)
}

// Token returns a webhook's bearer token, or "" if it has none.
func (d Destination) Token() (string, error) {
	return readSecret("token", d.TokenFile, d.TokenCredential)
}

// Endpoint returns a webhook's URL, which no error shows.
func (d Destination) Endpoint() (*url.URL, error) {
	kept, err := readSecret("url", d.URLFile, d.URLCredential)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(kept, strings.TrimSpace(d.URL)))
	if err != nil || endpoint.Scheme != "https" || endpoint.Hostname() == "" {
		return nil, errors.New("a webhook's URL starts with https:// and a host")
	}
	return endpoint, nil
}

// readSecret reads what the key_file or the key_credential of a table names.
func readSecret(key, file, credential string) (string, error) {
	if credential == "" && file == "" {
		return "", nil
	} else if credential == "" {
		return readKey(key+"_file", file)
	}
	folder := os.Getenv("CREDENTIALS_DIRECTORY")
	if folder == "" {
		return "", fmt.Errorf("it has a %s_credential, and systemd gave this process none; add LoadCredential= to its unit, or use %[1]s_file", key)
	}
	return readKey(key+"_credential", filepath.Join(folder, credential))
}

// ConfiguredPath returns the file that a path in the configuration means.
func ConfiguredPath(path string) string {
	if path = Expand(path); !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(ConfigPath()), path)
	}
	return path
}
