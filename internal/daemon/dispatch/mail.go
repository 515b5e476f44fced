package dispatch

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"usher/internal/home"
	"usher/protocols"
)

const (
	submissionPort  = 587
	implicitTLSPort = 465
)

func (l letter) mail(ctx context.Context, server home.SMTP, to []string) protocols.Result {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := cmp.Or(message.From(server.From), message.To(to...)); err != nil {
		return failed(err)
	}
	sender := message.GetFrom()[0].Address
	message.SetMessageIDWithValue(l.key + sender[strings.LastIndex(sender, "@"):])
	message.Subject(literal(l.Subject))
	message.SetBodyString(mail.TypeTextPlain, l.text)
	password, passwordErr := server.Password()
	client, err := newClient(ctx, server, password)
	if err = cmp.Or(passwordErr, err); err != nil {
		return failed(fmt.Errorf("[smtp]: %w", err))
	}
	err = client.DialAndSendWithContext(ctx, message)
	if message.IsDelivered() { // whatever became of the farewell
		return sent("the mail server took it")
	}
	// The server takes a mail at the end of its data, and only a reply says that it did not.
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.Reason == mail.ErrSMTPDataClose && refusal.ErrorCode() == 0 {
		return uncertain(broken(ctx, errors.New("the mail server did not answer the end of the mail")))
	}
	return failed(broken(ctx, withoutLogin(err, server.User, password)))
}

// withoutLogin takes the password out of what a server has echoed.
func withoutLogin(err error, user, password string) error {
	if password == "" {
		return err
	}
	coded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const mark = "[hidden]"
	return errors.New(strings.NewReplacer(password, mark, coded(password), mark, coded("\x00"+user+"\x00"+password), mark).Replace(err.Error()))
}

// literal encodes a subject that holds what looks like an encoded word. Left as it
// is, a reader's program would decode it, and show what nobody approved.
func literal(subject string) string {
	if !strings.Contains(subject, "=?") {
		return subject
	}
	var words []string
	for part := range slices.Chunk([]rune(subject), 9) { // so that a word fits on the header's first line
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(part)))+"?=")
	}
	return strings.Join(words, " ")
}

// newClient returns one whose connection ends with ctx.
func newClient(ctx context.Context, server home.SMTP, password string) (*mail.Client, error) {
	trust, err := trusting(server.Host, server.CAFile)
	if err != nil {
		return nil, err
	}
	port, policy, dial := submissionPort, mail.TLSMandatory, new(net.Dialer).DialContext
	if server.TLS == "implicit" || server.TLS == "" && server.Port == implicitTLSPort {
		port, policy, dial = implicitTLSPort, mail.NoTLS, (&tls.Dialer{Config: trust}).DialContext
	} else if server.TLS == "none" {
		policy = mail.NoTLS
	}
	address := net.JoinHostPort(server.Host, strconv.Itoa(cmp.Or(server.Port, port)))
	options := []mail.Option{
		mail.WithTimeout(timeout), mail.WithTLSPolicy(policy), mail.WithTLSConfig(trust),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
			conn, err := dial(ctx, "tcp", address)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if server.User != "" {
		options = append(options, mail.WithUsername(server.User), mail.WithPassword(password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return mail.NewClient(server.Host, options...)
}
