// The tests in this folder drive the real program: a daemon, sandboxes and real
// applications, through the API and the command line.
package tests_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"usher/client"
	"usher/protocols"
)

// noFirewall keeps a root daemon from loading its rule in this machine's own network.
const noFirewall = "USHER_FIREWALL=off"

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "usher-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// binary builds usher, under the race detector if the tests run under it.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(builtVariable); path != "" {
		return path, nil
	}
	path := filepath.Join(binDir, "usher")
	args := []string{"build", "-o", path}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "usher/cmd/usher")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// daemon is a running daemon with a state folder of its own.
type daemon struct {
	protocols.Daemon
	*client.Client
	t   *testing.T
	dir string
	env []string
	// under is a command that runs every usher, and so the daemon.
	under []string
}

func newDaemon(t *testing.T, env ...string) *daemon {
	t.Helper()
	return newDaemonUnder(t, nil, env...)
}

func newDaemonUnder(t *testing.T, under []string, env ...string) *daemon {
	t.Helper()
	d := &daemon{t: t, dir: t.TempDir(), under: under}
	d.env = slices.Concat([]string{noFirewall, "USHER_BROKER=" + filepath.Join(d.dir, "no-broker.sock")}, env, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "USHER_HOME=" + filepath.Join(d.dir, "state"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(d.dir, "race")})
	d.start()
	t.Cleanup(func() {
		d.Close()
		d.usher("stop")
		reports, _ := filepath.Glob(filepath.Join(d.dir, "race.*"))
		for _, path := range reports {
			t.Error(string(must(os.ReadFile(path))))
		}
	})
	return d
}

func (d *daemon) start() {
	d.t.Helper()
	check(d.t, json.Unmarshal([]byte(d.usher("status", "--json")), &d.Daemon))
	d.Client = client.New(client.Options{Socket: d.Socket})
}

// usher runs a command that must succeed, and returns its standard output.
func (d *daemon) usher(args ...string) string {
	d.t.Helper()
	stdout, stderr, err := d.try(args...)
	if err != nil {
		d.t.Fatalf("usher %q: %v\n%s%s", args, err, stdout, stderr)
	}
	return stdout
}

func (d *daemon) try(args ...string) (stdout, stderr string, err error) {
	path, err := binary()
	if err != nil {
		return "", "", err
	}
	var out, errs bytes.Buffer
	argv := slices.Concat(d.under, []string{path}, args)
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = d.dir, d.env, &out, &errs
	err = command.Run()
	return out.String(), errs.String(), err
}

// seat is a seat whose calls end the test if they fail. It keeps every reply.
type seat struct {
	*client.Seat
	t       *testing.T
	daemon  *daemon
	replies *bytes.Buffer
}

func (d *daemon) seat(name string) seat {
	d.t.Helper()
	_, err := d.NewSeat(d.t.Context(), protocols.SeatRequest{Name: name})
	check(d.t, err)
	return d.existing(name)
}

func (d *daemon) existing(name string) seat {
	return seat{Seat: d.Seat(name), t: d.t, daemon: d, replies: &bytes.Buffer{}}
}

func newSeat(t *testing.T) seat {
	t.Helper()
	return newDaemon(t).seat("a")
}

// withPanel runs a test on the panel in each version of GTK.
func withPanel(t *testing.T, test func(t *testing.T, s seat)) { withApp(t, "panel.py", test) }

func withApp(t *testing.T, app string, test func(t *testing.T, s seat)) {
	for _, version := range []string{"3", "4"} {
		t.Run("gtk"+version, func(t *testing.T) { test(t, openApp(t, app, version)) })
	}
}

func openPanel(t *testing.T) seat {
	t.Helper()
	return openApp(t, "panel.py", "3")
}

func openApp(t *testing.T, app, version string) seat {
	t.Helper()
	s := newSeat(t)
	for _, name := range []string{"panel.py", app} {
		s.sh("touch events; cat > " + name + " <<'END'\n" + string(must(os.ReadFile("testdata/"+name))) + "END")
	}
	s.act(open("/usr/bin/python3", app, version))
	return s
}

func (s seat) keep(reply any, err error) {
	_ = json.NewEncoder(s.replies).Encode([]any{reply, err})
}

func (s seat) act(steps ...protocols.Step) protocols.ActReply {
	s.t.Helper()
	reply, err := s.Act(s.t.Context(), protocols.ActRequest{Steps: steps})
	if s.keep(reply, err); err != nil {
		s.t.Fatalf("%v\n%s", err, reply.Text)
	}
	return reply
}

// gives does steps that must have that outcome, and whose reply must hold the words.
func (s seat) gives(outcome protocols.Outcome, step protocols.Step, words ...string) protocols.ActReply {
	s.t.Helper()
	reply := s.act(step)
	if reply.Outcome != outcome {
		s.t.Fatalf("%s %s: got %s, want %s\n%s", step.Do, step.On, reply.Outcome, outcome, reply.Text)
	}
	contains(s.t, reply.Text, words...)
	return reply
}

// refused does steps that must fail with that code.
func (s seat) refused(code protocols.Code, steps ...protocols.Step) (protocols.ActReply, string) {
	s.t.Helper()
	reply, err := s.Act(s.t.Context(), protocols.ActRequest{Steps: steps})
	s.keep(reply, err)
	return reply, hasCode(s.t, err, code)
}

func (s seat) see(r protocols.SeeRequest) protocols.SeeReply {
	s.t.Helper()
	reply, err := s.See(s.t.Context(), r)
	s.keep(reply, err)
	check(s.t, err)
	return reply
}

// node returns the first element that a target finds.
func (s seat) node(target string) protocols.Node {
	s.t.Helper()
	return s.see(protocols.SeeRequest{Find: target}).Nodes[0]
}

func (s seat) sh(command string) string {
	s.t.Helper()
	reply, err := s.Sh(s.t.Context(), protocols.ShRequest{Command: command})
	if check(s.t, err); reply.Exit != 0 {
		s.t.Fatalf("%s: %s", command, reply.Text)
	}
	return reply.Stdout
}

// happened checks what the panel has logged since the last check.
func (s seat) happened(want ...string) {
	s.t.Helper()
	equal(s.t, strings.TrimSpace(s.sh("cat events; : > events")), strings.Join(want, "\n"))
}

func open(argv ...string) protocols.Step { return protocols.Step{Do: "open", Argv: argv} }
func click(on string) protocols.Step     { return protocols.Step{Do: "click", On: on} }
func key(keys string) protocols.Step     { return protocols.Step{Do: "key", Keys: keys} }
func waitFor(on string) protocols.Step   { return protocols.Step{Do: "wait", On: on, TimeoutS: 30} }

func typeText(on, text string) protocols.Step {
	return protocols.Step{Do: "type", On: on, Text: &text}
}

func set(on string, value protocols.Value) protocols.Step {
	return protocols.Step{Do: "set", On: on, Value: &value}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

// sameText shows where two long texts part.
func sameText(t *testing.T, got, want string) {
	t.Helper()
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	if got != want {
		t.Fatalf("from byte %d, got %.60q, want %.60q", i, got[i:], want[i:])
	}
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is not in:\n%s", word, text)
		}
	}
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if i := strings.Index(text, word); i >= 0 {
			t.Fatalf("%q is in: %q", word, text[max(i-300, 0):min(i+300, len(text))])
		}
	}
}

// hasCode returns the message of an error that must have that code.
func hasCode(t *testing.T, err error, code protocols.Code) string {
	t.Helper()
	api, ok := errors.AsType[*protocols.Error](err)
	if !ok || api.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	return api.Message
}
