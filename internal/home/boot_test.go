package home

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheShippedUnitIsTheOneThatIsInstalled(t *testing.T) {
	shipped, err := os.ReadFile("../../deploy/usher-user.service")
	if want := unitText("/usr/local/bin/usher", nil); err != nil || !strings.HasSuffix(string(shipped), "\n\n"+want) {
		t.Errorf("%v; it should end with:\n%s", err, want)
	}
	if got, want := unitText("/a b/usher", []string{"A=5% \"x\"\\\nB"}), `Environment="A=5%% \"x\"\\\nB"`+"\n"+`ExecStart="/a b/usher" serve`; !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestADaemonStartsAtBootOnlyWithItsOwnUnitAndLingering(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	defer func(was string) { lingering = was }(lingering)
	lingering = dir
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	f := Folder("/srv/one")
	for _, step := range [][2]string{
		{"usher wake enable", "systemd/user/default.target.wants/" + filepath.Base(f.Unit())},
		{"loginctl enable-linger", account.Username},
	} {
		if !strings.Contains(f.BootCure(), step[0]) {
			t.Errorf("got %q, want %q", f.BootCure(), step[0])
		}
		if err := os.MkdirAll(filepath.Join(dir, step[1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if other := Folder("/srv/two"); f.BootCure() != "" || other.BootCure() == "" {
		t.Errorf("got %q and %q", f.BootCure(), other.BootCure())
	}
}

func TestAUnitWhoseProgramIsGoneIsNoWayToStartAtBoot(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	f := Folder("/srv/one")
	if err := f.EnableUnit(); err != nil || strings.Contains(f.BootCure(), "wake enable") {
		t.Fatal(err, f.BootCure())
	}
	if err := os.WriteFile(f.Unit(), []byte(unitText(dir+"/v1/usher", nil)), 0o600); err != nil || !strings.Contains(f.BootCure(), "v1/usher, which is gone") {
		t.Fatal(err, f.BootCure())
	}
}
