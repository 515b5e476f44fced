package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const patience = time.Minute

var lastUID atomic.Int32

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// privateDir returns a new folder that only the test's own user can enter.
func privateDir(t testing.TB) string {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o700))
	return dir
}

// writeFile makes a file and its folders, readable by all whatever the umask.
func writeFile(t testing.TB, path, content string) {
	t.Helper()
	mkdir(t, filepath.Dir(path))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	check(t, os.Chmod(path, 0o644))
}

func mkdir(t testing.TB, dir string) string {
	t.Helper()
	if _, err := os.Stat(dir); err != nil {
		mkdir(t, filepath.Dir(dir))
		check(t, os.Mkdir(dir, 0o755))
		check(t, os.Chmod(dir, 0o755))
	}
	return dir
}

// optionsIn makes a seat's folders in a state folder, with an identity of their own under root.
func optionsIn(t testing.TB, state string) Options {
	seat := must(os.MkdirTemp(mkdir(t, state), "seat"))
	o := Options{Workspace: mkdir(t, seat+"/workspace"), Home: mkdir(t, seat+"/home"), Hide: []string{state}}
	if os.Geteuid() == 0 {
		id := 61000 + int(lastUID.Add(1))
		o.Identity = &Identity{UID: id, GID: id + 1000}
		check(t, os.Chown(o.Workspace, id, id+1000))
		check(t, os.Chown(o.Home, id, id+1000))
	}
	return o
}

func options(t testing.TB) Options { return optionsIn(t, privateDir(t)) }

func startWith(t testing.TB, o Options) *Sandbox {
	t.Helper()
	s, err := Start(t.Context(), o)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// spawn starts a command and returns the pipe that has its output.
func spawn(t testing.TB, s *Sandbox, c Command) (*Process, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	defer closeAll(w)
	t.Cleanup(func() { closeAll(r) })
	check(t, r.SetReadDeadline(time.Now().Add(patience)))
	c.Files = append([]*os.File{nil, w, w}, c.Files...)
	p, err := s.Run(t.Context(), c)
	check(t, err)
	return p, r
}

// output runs a command to its end, and fails the test unless it succeeds.
func output(t testing.TB, s *Sandbox, c Command) string {
	t.Helper()
	p, r := spawn(t, s, c)
	out, err := io.ReadAll(r)
	check(t, err)
	if p.Exit() != 0 {
		t.Fatalf("%.300q exited with %d: %s", c.Argv, p.Exit(), out)
	}
	return strings.TrimSpace(string(out))
}

func bash(script string, args ...string) Command {
	return Command{Argv: append([]string{"bash", "-c", script, "bash"}, args...)}
}

func python(script string, args ...string) Command {
	return Command{Argv: append([]string{"/usr/bin/python3", "-c", script}, args...)}
}

func expect(t testing.TB, s *Sandbox, c Command, want string) {
	t.Helper()
	if got := output(t, s, c); got != want {
		t.Errorf("%.300q printed\n%s\nwant\n%s", c.Argv, got, want)
	}
}

func wait(t testing.TB, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatal("still waiting")
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}
