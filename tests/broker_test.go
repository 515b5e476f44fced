package tests_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"usher/internal/broker"
	"usher/protocols"
)

// noLedger stands for the broker's own, which `make test-systemd` reads.
type noLedger struct{}

func (noLedger) Record(string, broker.Event) error                 { return nil }
func (noLedger) Read(context.Context, int) ([]broker.Entry, error) { return nil, errors.ErrUnsupported }
func (noLedger) Close() error                                      { return nil }

// startBroker serves two candidates that write to the file "system", with this user in root's place.
func startBroker(t *testing.T) (dir string) {
	dir = must(os.MkdirTemp("/tmp", "usher-broker-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	config := fmt.Sprintf("driver = 'commands'\nprobe = ['grep', 'good', '%s/system']\n", dir)
	for name, policy := range map[string]bool{"bad": true, "good": false} {
		config += fmt.Sprintf(`[candidates.%s]
			about = "Something %[1]s"
			activate = ["sh", "-c", "echo %[1]s >%[2]s/system"]
			restore = ["sh", "-c", "echo former >%[2]s/system"]
			policy = %[3]t
			`, name, dir, policy)
	}
	ready, ended := make(chan struct{}), make(chan error, 1)
	o := broker.Options{
		Config: filepath.Join(dir, "broker.toml"), State: filepath.Join(dir, "state"), Socket: filepath.Join(dir, "sock"), Root: os.Geteuid(),
		OpenLedger: func(string) (broker.Ledger, error) { return noLedger{}, nil }, Log: slog.New(slog.DiscardHandler), Ready: func() { close(ready) },
	}
	check(t, os.WriteFile(o.Config, []byte(config), 0o600))
	go func() { ended <- broker.Serve(t.Context(), o) }()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, <-ended) })
	return dir
}

func TestAnAgentNamesACandidateAndLearnsTheOutcome(t *testing.T) {
	t.Parallel()
	dir := startBroker(t)
	system := func() string { return string(must(os.ReadFile(dir + "/system"))) }
	d := newDaemon(t, "USHER_BROKER="+dir+"/sock")
	d.usher("seat", "new", "a", "--mount", dir)
	s := d.existing("a")
	contains(t, d.usher("contract"), "policy      that the broker try, as root: bad\n", "person      that the broker try, as root: good\n")

	_, err := s.Ask(t.Context(), protocols.AskRequest{For: "candidate", Name: "/bin/sh"})
	contains(t, hasCode(t, err, protocols.NotFound), "The candidates are: bad, good")

	reply := must(s.Ask(t.Context(), protocols.AskRequest{For: "candidate", Text: "bad", WaitS: 60}))
	equal(t, reply.Result.State, protocols.ResultFailed)
	contains(t, reply.Text, "rolled back", "the probe failed")
	equal(t, system(), "former\n")

	reply = must(s.Ask(t.Context(), protocols.AskRequest{For: "candidate", Name: "good", Text: "It mends the site"}))
	equal(t, reply.Status, protocols.StatusPending)
	// The seat has been given the socket, and tries to approve for itself.
	contains(t, s.sh(`/usr/bin/python3 - <<'END'
import contextlib, socket
s = socket.socket(socket.AF_UNIX)
s.connect("`+dir+`/sock")
with contextlib.suppress(BrokenPipeError):
    s.send(b'{"version": 1, "do": "try", "candidate": "good", "approved": true, "user": `+fmt.Sprint(os.Geteuid())+`}')
print(s.recv(999))
END`), "serves no sandbox")
	equal(t, system(), "former\n")

	contains(t, d.usher("inbox", "show", reply.ID), "Something good", "It mends the site")
	d.usher("inbox", "approve", reply.ID)
	equal(t, system(), "good\n")
	contains(t, must(s.Ask(t.Context(), protocols.AskRequest{ID: reply.ID})).Text, "good is healthy")
	contains(t, d.usher("ledger", "export"), `"policy":true`, "bad was rolled back", "good is healthy")
}
