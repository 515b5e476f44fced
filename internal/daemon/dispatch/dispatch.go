// Package dispatch sends the messages that a person has approved: mail by SMTP,
// and webhooks by HTTPS.
//
// An agent gives a destination's name, a subject and a text. All else comes from
// the configuration, which is read when the agent asks and again when the message
// goes: if the envelope is no longer the one that was shown, nothing is sent.
//
// Send makes one attempt. Its result is failed only if the message is known not to
// have been taken, and uncertain if it may have been.
package dispatch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"os"
	"slices"
	"strings"
	"time"

	"usher/internal/home"
	"usher/protocols"
)

// timeout bounds a whole delivery.
const timeout = 2 * time.Minute

// Book has the destinations of one user.
type Book struct {
	server       home.SMTP
	destinations map[string]home.Destination
}

// Open reads the configuration afresh, so that a change needs no restart.
func Open(uid int) (Book, error) {
	config, err := home.LoadConfigFor(uid)
	if err != nil {
		return Book{}, fmt.Errorf("no destination can be read: %w", err)
	}
	return Book{config.SMTP, config.Destinations}, nil
}

// Choices words each destination for an agent.
func (b Book) Choices() []string {
	var choices []string
	for _, name := range slices.Sorted(maps.Keys(b.destinations)) {
		if addresses := b.destinations[name].Mail; len(addresses) > 0 {
			choices = append(choices, fmt.Sprintf("%s (mail to %s)", name, strings.Join(addresses, ", ")))
		} else {
			choices = append(choices, name+" (a webhook)")
		}
	}
	return choices
}

// Address returns the envelope of a message to a destination.
func (b Book) Address(to, subject string) (protocols.Outgoing, error) {
	name := b.find(to)
	d, found := b.destinations[name]
	switch {
	case len(b.destinations) == 0:
		return protocols.Outgoing{}, protocols.Errorf(protocols.Denied,
			"no message can be sent, as there is no destination; a person can add a [destinations.NAME] table to the daemon's configuration, whose `users` names any user but the daemon's own")
	case !found:
		return protocols.Outgoing{}, protocols.Errorf(protocols.BadRequest,
			`"to" is the name of a destination, not %.80q; the choices are: %s`, to, strings.Join(b.Choices(), "; "))
	case len(d.Mail) > 0 && subject == "":
		return protocols.Outgoing{}, protocols.Errorf(protocols.BadRequest, `a mail needs a "subject"`)
	case len(d.Mail) > 0:
		return protocols.Outgoing{Destination: name, Via: "mail", From: b.server.From, To: strings.Join(d.Mail, ", "), Subject: subject}, nil
	}
	endpoint, err := d.Endpoint()
	if err != nil {
		return protocols.Outgoing{}, fmt.Errorf("[destinations.%s]: %w", name, err)
	}
	digest := sha256.Sum256([]byte(endpoint.String()))
	return protocols.Outgoing{Destination: name, Via: "webhook", To: fmt.Sprintf("https://%s/… (%x)", endpoint.Host, digest[:4]), Subject: subject}, nil
}

// find takes an address for the name of the destination that has no other, since
// that is how a task names it.
func (b Book) find(to string) string {
	for _, name := range slices.Sorted(maps.Keys(b.destinations)) {
		if addresses := b.destinations[name].Mail; len(addresses) == 1 {
			if only, err := mail.ParseAddress(addresses[0]); err == nil && strings.EqualFold(only.Address, to) {
				return name
			}
		}
	}
	return to
}

// letter is a message on its way.
type letter struct {
	protocols.Outgoing
	text string
	// key is the same at each attempt, so that a receiver can tell a repeat.
	key string
}

// Send delivers an approved item of a user.
func Send(ctx context.Context, uid int, item protocols.InboxItem) protocols.Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	l := letter{item.Details.Message, item.Text, item.Hash[:32]}
	b, err := Open(uid)
	if err != nil {
		return failed(err)
	}
	d, found := b.destinations[l.Destination]
	switch now, err := b.Address(l.Destination, l.Subject); {
	case found && err != nil:
		return failed(err)
	case now != l.Outgoing:
		return failed(fmt.Errorf("the destination %s has changed since this was asked", l.Destination))
	case l.Via == "mail":
		return l.mail(ctx, b.server, d.Mail)
	}
	return l.post(ctx, d)
}

func sent(how string) protocols.Result {
	return protocols.Result{State: protocols.ResultDone, Text: "It was sent: " + how + "."}
}

func failed(err error) protocols.Result {
	return protocols.Result{State: protocols.ResultFailed, Text: "It was not sent: " + reason(err) + "."}
}

func uncertain(err error) protocols.Result {
	return protocols.Result{State: protocols.ResultUncertain, Text: "It may or may not have arrived: " + reason(err) + "."}
}

// reason keeps a server's words to one short line.
func reason(err error) string {
	return strings.TrimRight(fmt.Sprintf("%.400s", strings.Join(strings.Fields(err.Error()), " ")), ".")
}

// broken prefers the cause of a closed connection to its effect.
func broken(ctx context.Context, err error) error {
	switch ctx.Err() {
	case context.DeadlineExceeded:
		return fmt.Errorf("the server took over %v", timeout)
	case context.Canceled:
		return errors.New("the daemon was stopped")
	}
	return err
}

// trusting verifies a server against the certificates in a file, or else the system's.
func trusting(host, caFile string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(home.ConfiguredPath(caFile))
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ca_file: %w", cmp.Or(err, fmt.Errorf("%s has no certificate in PEM form", caFile)))
	}
	return config, nil
}
