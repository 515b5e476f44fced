package home

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// useFile points one of the system's paths at a file with that text.
func useFile(t *testing.T, path *string, text string) {
	t.Helper()
	was := *path
	t.Cleanup(func() { *path = was })
	*path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(*path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheSystemServiceIsFoundByThoseWhomItServes(t *testing.T) {
	const nobody = 65534
	useFile(t, &groupFile, "ushers:x:7:nobody\nusher:x:8:no-such-user,nobody\r\nempty:x:65534:\n")
	for config, want := range map[string]string{
		"[share]\ngroup = 'usher'":                       usualSharedSocket,
		"\ufeff[share]\r\nusers = ['nobody']\r\n":        usualSharedSocket,
		"[share]\nusers = [65534]\nsocket = '/run/u/s'":  "/run/u/s",
		"[share]\ngroup = 'empty'\nusers = ['root', 12]": "",
		"[share]\ngroup = 'missing'":                     "",
		"":                                               "",
	} {
		useFile(t, &systemConfig, config)
		if got := serviceSocket(nobody); got != want {
			t.Errorf("%q gives %q, want %q", config, got, want)
		}
	}
	if _, err := (Share{Group: "missing"}).members(); err == nil || !strings.Contains(err.Error(), "groupadd") {
		t.Errorf("got %v", err)
	}
}

func TestRootHasTheSystemServiceWhileItRuns(t *testing.T) {
	useFile(t, &systemSocket, "")
	if got := serviceSocket(0); got != systemSocket {
		t.Errorf("got %q", got)
	}
	if err := os.Remove(systemSocket); err != nil || serviceSocket(0) != "" {
		t.Errorf("got %q, %v", serviceSocket(0), err)
	}
}

func TestVariablesBeatTheSystemService(t *testing.T) {
	useFile(t, &systemSocket, "")
	useFile(t, &systemConfig, "[share]\nusers = ["+strconv.Itoa(os.Geteuid())+"]")
	for _, step := range []struct {
		home, socket string
		shared       bool
	}{{"", "", true}, {"/srv/mine", "", false}, {"/srv/mine", "/run/other", true}} {
		t.Setenv("USHER_HOME", step.home)
		t.Setenv("USHER_SOCKET", step.socket)
		if got := SharedSocket(); (got != "") != step.shared || !strings.HasPrefix(got, step.socket) {
			t.Errorf("%+v gives %q", step, got)
		}
	}
}

func TestAModelsKeyMayBeASystemdCredential(t *testing.T) {
	var path string
	useFile(t, &path, "sk-1\n")
	model := Model{KeyCredential: filepath.Base(path)}
	t.Setenv("CREDENTIALS_DIRECTORY", filepath.Dir(path))
	if key, err := model.Key(os.Getenv); key != "sk-1" {
		t.Errorf("got %q, %v", key, err)
	}
	t.Setenv("CREDENTIALS_DIRECTORY", "")
	if _, err := model.Key(os.Getenv); err == nil || !strings.Contains(err.Error(), "LoadCredential=") {
		t.Errorf("got %v", err)
	}
	if _, err := parseConfig("[models.a]\nkey_credential = 'a'\nkey_file = 'b'"); err == nil || !strings.Contains(err.Error(), "leave one out") {
		t.Errorf("got %v", err)
	}
}
