package home

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheStateFolderFollowsTheEnvironment(t *testing.T) {
	here := must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(here)
	t.Setenv("HOME", "/none/ana")
	for _, test := range []struct{ usher, xdg, want string }{
		{"", "", "/none/ana/.local/state/usher"},
		{"", "relative", "/none/ana/.local/state/usher"},
		{"", "/none/state", "/none/state/usher"},
		{"mine/", "/none/state", here + "/mine"},
	} {
		t.Setenv("USHER_HOME", test.usher)
		t.Setenv("XDG_STATE_HOME", test.xdg)
		if got, err := Find(); string(got) != test.want {
			t.Errorf("%+v gives %q, %v", test, got, err)
		}
	}
}

func TestOnlyAnEmptyFolderIsMadePrivateAndASharedOneIsRefused(t *testing.T) {
	for _, test := range []struct {
		mode, want   fs.FileMode
		used, refuse bool
	}{
		{mode: 0o777, want: 0o700},
		{mode: 0o755, want: 0o755, used: true},
		{mode: 0o777, want: 0o777, used: true, refuse: true},
		{mode: 0o777 | fs.ModeSticky, want: 0o777, refuse: true},
	} {
		dir := t.TempDir()
		if test.used {
			_ = must(os.MkdirTemp(dir, ""))
		}
		if err := os.Chmod(dir, test.mode); err != nil {
			t.Fatal(err)
		}
		_, err := Folder(dir).Make()
		if got := must(os.Stat(dir)).Mode().Perm(); got != test.want || (err != nil) != test.refuse {
			t.Errorf("%+v gives %v, %v", test, got, err)
		}
	}
}

func TestAShortSocketCountsOnlyInAPrivateFolder(t *testing.T) {
	folder := must(Folder(filepath.Join(t.TempDir(), strings.Repeat("x", 120))).Make())
	claim := must(folder.Claim(t.Context()))
	defer claim.Release()
	listener := must(claim.Listen())
	defer func() { _ = listener.Close() }()
	socket := must(folder.Running(t.Context()))
	if err := os.Chmod(filepath.Dir(socket), 0o770); err != nil {
		t.Fatal(err)
	}
	if _, err := folder.Running(t.Context()); !errors.Is(err, ErrNotRunning) {
		t.Errorf("got %v", err)
	}
}

func TestEveryLengthAroundTheLimitGivesAWorkingSocket(t *testing.T) {
	base := must(os.MkdirTemp("/tmp", "usher-test-"))
	defer func() { _ = os.RemoveAll(base) }()
	for length := maxSocketPath - 1; length <= maxSocketPath+2; length++ {
		folder := must(Folder(base + "/" + strings.Repeat("x", length-len(base+"//"+socketName))).Make())
		claim := must(folder.Claim(t.Context()))
		listener := must(claim.Listen())
		if socket, err := folder.Running(t.Context()); err != nil || len(socket) > maxSocketPath {
			t.Errorf("%d bytes give %q, %v", length, socket, err)
		}
		_ = listener.Close()
		claim.Release()
	}
}

func TestADaemonWaitsForOneThatIsStoppingButNotForEver(t *testing.T) {
	folder := must(Folder(t.TempDir()).Make())
	first := must(folder.Claim(t.Context()))
	listener := must(first.Listen())
	if _, err := folder.Claim(t.Context()); !errors.Is(err, ErrRunning) {
		t.Errorf("beside one that listens: %v", err)
	}
	_ = listener.Close()

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lock(ended, folder.file("daemon.lock")); err == nil || !strings.Contains(err.Error(), "another daemon holds") {
		t.Errorf("beside one that is stuck: %v", err)
	}
	go first.Release()
	must(folder.Claim(t.Context())).Release()
}
