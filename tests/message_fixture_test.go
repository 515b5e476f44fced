package tests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"usher/internal/rfbtest"
	"usher/protocols"
)

// takenMail is a mail as Python's parser reads it, with its envelope.
type takenMail struct {
	From, To, Subject, Headers, ID, Body string
	Login                                bool
}

// mailServer is a real SMTP server: testdata/mail_server.py.
type mailServer struct {
	t     *testing.T
	port  int
	pem   string
	mails chan takenMail
}

func newMailServer(t *testing.T, tls string) *mailServer {
	t.Helper()
	s := &mailServer{t: t, pem: filepath.Join(t.TempDir(), "server.pem"), mails: make(chan takenMail, 16)}
	certificate, key, err := rfbtest.Certificate()
	check(t, err)
	check(t, os.WriteFile(s.pem, slices.Concat(certificate, key), 0o600))
	server := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/mail_server.py", tls, s.pem)
	lines := json.NewDecoder(must(server.StdoutPipe()))
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	if err := lines.Decode(&s.port); err != nil {
		t.Fatalf("the mail server did not start (%v); it needs python3-aiosmtpd", err)
	}
	go func() {
		for mail := (takenMail{}); lines.Decode(&mail) == nil; {
			s.mails <- mail
		}
	}()
	return s
}

// config has the destination team. The settings are those of [smtp].
func (s *mailServer) config(settings string) string {
	return fmt.Sprintf(`[destinations.team]
		mail = ["Ana <ana@example.com>", "bo@example.com"]
		[smtp]
		host = "127.0.0.1"
		port = %d
		from = "Usher <usher@example.com>"
		ca_file = %q
		%s
		`, s.port, s.pem, settings)
}

func (s *mailServer) next() takenMail {
	s.t.Helper()
	return received(s.t, s.mails, "a mail")
}

// tookNoOther sends a last mail, which must be the next to arrive.
func (s *mailServer) tookNoOther(a seat) {
	s.t.Helper()
	a.daemon.usher("inbox", "approve", a.askToSend("team", "the last", "Bye"))
	equal(s.t, s.next().Subject, "the last")
}

// withMail returns a seat whose daemon sends its mail to a server, in plain text.
func withMail(t *testing.T) (seat, *mailServer) {
	t.Helper()
	s, server := newSeat(t), newMailServer(t, "none")
	s.daemon.writeConfig(server.config(`tls = "none"`))
	return s, server
}

// askToSend returns the id of a request, which is pending.
func (s seat) askToSend(to, subject, text string) string {
	s.t.Helper()
	reply, err := s.Ask(s.t.Context(), protocols.AskRequest{For: "message", To: to, Subject: subject, Text: text})
	check(s.t, err)
	equal(s.t, reply.Status, protocols.StatusPending)
	return reply.ID
}

// learns checks what the agent hears of a request, once that is settled.
func (s seat) learns(id string, state protocols.ResultState, words ...string) {
	s.t.Helper()
	reply, err := s.Ask(s.t.Context(), protocols.AskRequest{ID: id, WaitS: runPatience.Seconds()})
	if check(s.t, err); reply.Result.State != state {
		s.t.Fatalf("want %q, and the agent hears: %s", state, reply.Text)
	}
	contains(s.t, reply.Text, words...)
}

// atTerminal runs a command on a terminal, types a line, and returns all that was shown.
func (d *daemon) atTerminal(arguments, line string) string {
	d.t.Helper()
	command := exec.CommandContext(d.t.Context(), "script", "-qc", must(binary())+" "+arguments, "/dev/null")
	command.Env = d.env
	_, err := fmt.Fprintln(must(command.StdinPipe()), line)
	check(d.t, err)
	return string(must(command.Output()))
}
