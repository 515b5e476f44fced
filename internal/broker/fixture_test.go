package broker

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"usher/protocols"
)

// rig is a broker on a real socket, whose commands are real scripts. They say what they did in the file "did".
type rig struct {
	Client
	t       *testing.T
	dir     string
	options Options
	ledger  *memoryLedger
	stop    func()
}

// candidates are those of most tests. A step fails while a file fail-STEP is there, and hangs with hang-STEP.
const candidates = `driver = "commands"
[candidates.a]
activate = ["DIR/step", "activate-a"]
probe = ["DIR/step", "probe-a"]
restore = ["DIR/step", "restore-a"]
promote = ["DIR/step", "promote-a"]
policy = true
[candidates.b]
activate = ["DIR/step", "activate-b"]
probe = ["DIR/step", "probe-b"]
restore = ["DIR/step", "restore-b"]
`

const step = `#!/bin/sh
cd "$(dirname "$0")"
echo "$1" | tee -a did
if [ -e "hang-$1" ]; then sleep 1000 >"hang-$1"; fi
[ ! -e "fail-$1" ]
`

func newRig(t *testing.T, config string) *rig {
	t.Helper()
	dir := privateDir(t)
	r := &rig{t: t, dir: dir, ledger: &memoryLedger{}, Client: Client{filepath.Join(dir, "sock"), os.Geteuid()}}
	r.options = Options{
		Config: r.path("broker.toml"), State: r.path("state"), Socket: r.socket, Root: os.Geteuid(), Boot: "first",
		OpenLedger: func(string) (Ledger, error) { return r.ledger, nil }, Log: slog.New(slog.DiscardHandler),
	}
	r.write("step", step)
	r.write("broker.toml", config)
	r.start()
	return r
}

// privateDir has a path short enough for a socket, and a mode that no umask widens.
func privateDir(t *testing.T) string {
	dir := must(os.MkdirTemp("/tmp", "broker-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (r *rig) start() {
	r.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	o := r.options
	o.Ready = func() { close(ready) }
	go func() { ended <- Serve(ctx, o) }()
	select {
	case <-ready:
	case err := <-ended:
		cancel()
		r.t.Fatal(err)
	}
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(r.stop)
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	// A program that this process has open for writing could not be run by a test beside this one.
	r.shell(`rm -f "$1"; printf %s "$2" >"$1"; chmod 700 "$1"`, name, strings.ReplaceAll(text, "DIR", r.dir))
}

func (r *rig) shell(script string, args ...string) {
	r.t.Helper()
	shellIn(r.t, r.dir, script, args...)
}

// did checks the steps since the last check.
func (r *rig) did(want string) {
	r.t.Helper()
	data, _ := os.ReadFile(r.path("did"))
	_ = os.Remove(r.path("did"))
	if got := strings.Join(strings.Fields(string(data)), " "); got != want {
		r.t.Fatalf("did %q, want %q", got, want)
	}
}

// try has a person's approval, and must end in that state, with those words.
func (r *rig) try(name string, want State, words ...string) Change {
	r.t.Helper()
	change, err := r.Try(r.t.Context(), Trial{Candidate: name, Approved: true})
	if err != nil || change.State != want {
		r.t.Fatalf("got %v, %v; want %s", change, err, want)
	}
	contains(r.t, change.String(), words...)
	return change
}

// hanging starts a trial of a, and returns once that step runs. Its pipe ends with the step's last process.
func (r *rig) hanging(step, key string) (pipe *os.File, ended <-chan Change) {
	r.shell("mkfifo hang-" + step)
	result := make(chan Change, 1)
	go func() {
		change, _ := r.Try(r.t.Context(), Trial{Candidate: "a", Key: key})
		result <- change
	}()
	pipe = must(os.Open(r.path("hang-" + step)))
	r.t.Cleanup(func() { _ = pipe.Close() })
	r.shell("rm hang-" + step)
	return pipe, result
}

type memoryLedger struct {
	mu     sync.Mutex
	events []string
	full   bool
}

func (l *memoryLedger) Record(_ string, e Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.full {
		return errors.New("no space left")
	}
	l.events = append(l.events, strings.TrimSpace(e.Event+" "+e.Candidate+" "+e.By))
	return nil
}

func (l *memoryLedger) fill() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.full = true
}

func (l *memoryLedger) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.events, ", ")
}

func (*memoryLedger) Read(context.Context, int) ([]Entry, error) { return nil, errors.ErrUnsupported }
func (*memoryLedger) Close() error                               { return nil }

func shellIn(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	command := exec.Command("sh", append([]string{"-ec", "umask 022; " + script, "sh"}, args...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is not in: %s", word, text)
		}
	}
}

func refused(t *testing.T, err error, code protocols.Code, words ...string) {
	t.Helper()
	refusal, ok := errors.AsType[*protocols.Error](err)
	if !ok || refusal.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	contains(t, refusal.Message, words...)
}
