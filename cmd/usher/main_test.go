package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"usher/protocols"
)

// TestMain puts a copy of the test binary on the PATH as usher, so that the
// daemons that the tests start run under the race detector too.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"usher": main})
}

// TestScripts runs the sessions in testdata, each with a state folder of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			u := userAt(env.WorkDir, filepath.Join(env.WorkDir, "state"))
			env.Vars = append(env.Vars, u.env...)
			env.Defer(func() {
				if err := u.leave(); err != nil {
					env.T().Fatal(err)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command `exits STATUS PROGRAM ARG...`.
func exits(script *testscript.TestScript, _ bool, args []string) {
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// user runs usher in a folder and an environment of a test's own.
type user struct {
	dir string
	env []string
}

func userAt(dir, state string) *user {
	return &user{dir: dir, env: []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + dir,
		"USHER_HOME=" + state,
		"USHER_FIREWALL=off",
		"USHER_BROKER=" + filepath.Join(dir, "no-broker.sock"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race"),
	}}
}

// newUser returns a user whose state folder is at that path in their own folder.
func newUser(t *testing.T, state string) *user {
	t.Helper()
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "usher-test-") // t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	u := userAt(dir, state)
	t.Cleanup(func() {
		if err := errors.Join(u.leave(), os.RemoveAll(dir)); err != nil {
			t.Error(err)
		}
	})
	return u
}

// leave stops the user's daemon, and returns any race that it reported.
func (u *user) leave() error {
	err := u.command("stop").Run()
	reports, _ := filepath.Glob(filepath.Join(u.dir, "race.*"))
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		err = errors.Join(err, errors.New(string(report)))
	}
	return err
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.Command("usher", args...)
	command.Dir, command.Env = u.dir, u.env
	return command
}

// run returns the output of a command that must succeed.
func (u *user) run(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := u.command(args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Errorf("usher %q: %v\n%s", args, err, &stderr)
	}
	return string(output)
}

func (u *user) status(t *testing.T) (daemon protocols.Daemon) {
	t.Helper()
	if err := json.Unmarshal([]byte(u.run(t, "status", "--json")), &daemon); err != nil {
		t.Error(err)
	}
	return daemon
}
