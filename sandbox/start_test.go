package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestTheStatePathMayBeLongAndOdd(t *testing.T) {
	s := startWith(t, optionsIn(t, privateDir(t)+strings.Repeat("/a long\\ name, é\n"+strings.Repeat("x", 200), 10)))
	hostProcess(t, s)
	expect(t, s, bash("touch a; ls"), "a")
}

func TestTheExecutableMayBePrivateReplacedOrRemoved(t *testing.T) {
	if cmd := child(t); cmd != nil {
		succeed(t, cmd)
		return
	}
	self := must(os.Executable())
	for _, change := range []func() error{
		func() error { return os.Chmod(self, 0o755) },
		func() error { return os.Chmod(self, 0o700) },
		func() error { return errors.Join(os.WriteFile(self+".new", nil, 0o755), os.Rename(self+".new", self)) },
		func() error { return os.Remove(self) },
	} {
		check(t, change())
		expect(t, startWith(t, options(t)), Command{Argv: []string{Self, "-test.list=^" + t.Name()}}, t.Name())
	}
}

func TestASandboxThatLockedItsFoldersStartsAgain(t *testing.T) {
	o := options(t)
	output(t, startWith(t, o), bash("chmod 0 . ~"))
	expect(t, startWith(t, o), bash("touch a ~/a; ls"), "a")
}

func TestBadOptionsAreRefused(t *testing.T) {
	changes := map[string]func(*Options){
		"no such file":   func(o *Options) { o.Home += "/missing" },
		"belongs to UID": func(o *Options) { o.Workspace = "/usr" },
		"NAME=value":     func(o *Options) { o.Env = []string{"=x"} },
		`"/usr/x"`:       func(o *Options) { o.Files = map[string]string{"/usr/x": ""} },
		`"/etc/../x"`:    func(o *Options) { o.Files = map[string]string{"/etc/../x": ""} },
		`"` + Self + `"`: func(o *Options) { o.Files = map[string]string{Self: ""} },
		"root":           func(o *Options) { o.Identity = &Identity{} },
	}
	if os.Geteuid() == 0 {
		changes["other than 0"] = func(o *Options) { o.Identity = nil }
	}
	for words, change := range changes {
		o := options(t)
		change(&o)
		_, err := Start(t.Context(), o)
		wantError(t, err, words)
	}
}

// fakeBwrap puts a script in bubblewrap's place, or with "" nothing.
func fakeBwrap(t *testing.T, script string) {
	dir := must(os.MkdirTemp("/tmp", "bwrap"))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	t.Setenv("PATH", dir)
	if script != "" {
		writeFile(t, dir+"/bwrap", "#!/bin/sh\n"+script)
		check(t, errors.Join(os.Chmod(dir, 0o755), os.Chmod(dir+"/bwrap", 0o755)))
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	for script, words := range map[string]string{
		"": "install the package bubblewrap",
		"echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1": "setting up uid map",
		"exit 3":        "exit status 3",
		"echo junk >&3": "garbled",
	} {
		fakeBwrap(t, script)
		_, err := Start(t.Context(), options(t))
		wantError(t, err, words)
	}
}

func TestAStartThatHangsEndsWithItsContext(t *testing.T) {
	fakeBwrap(t, "exec /bin/sleep 1000")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Start(ctx, options(t)); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}
