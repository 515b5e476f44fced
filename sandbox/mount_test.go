package sandbox

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCheckMountRefusesWhatWouldOpenOrBreakTheFence(t *testing.T) {
	dir := t.TempDir()
	state := mkdir(t, dir+"/home/state")
	t.Setenv("XDG_RUNTIME_DIR", mkdir(t, dir+"/session/run"))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:abstract=x;unix:path="+dir+"/a%20bus/bus,guid=1")
	for name, target := range map[string]string{"root": "/", "to-run": "session/run", "to-state": state, "to-home": "home"} {
		check(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	t.Chdir(dir)
	l := must(net.Listen("unix", "s"))
	defer func() { _ = l.Close() }()
	hide := []string{dir + "/to-state"}

	for words, paths := range map[string][]string{
		"would cover": {"/", "/home", "/etc", "/proc", "/sys", "/dev", Workspace, Home, "/usr/..", dir + "/root"},
		"has its own": {"/dev/shm", "/proc/1", Workspace + "/x", Home + "/x", dir + "/root/sys/class"},
		"sockets":     {"/run", "/run/user", "/var/run", "/tmp", "/tmp/", "/tmp/.X11-unix", dir + "/session", dir + "/to-run", dir + "/a bus"},
		"hidden":      {state, mkdir(t, state+"/seats"), dir + "/to-home/state"},
		"absolute":    {"", "home"},
		"is there":    {dir + "/missing"},
		"plain file":  {dir + "/s"},
	} {
		for _, path := range paths {
			wantError(t, CheckMount(path, hide), words)
		}
	}
	for _, path := range []string{dir + "/home", dir + "/to-home", mkdir(t, dir+"/home/state2"), "/usr/share", "/etc/fonts"} {
		check(t, CheckMount(path, hide))
	}
	if err := CheckMount(privateDir(t), nil); (err != nil) != (os.Geteuid() == 0) {
		t.Errorf("a private folder: %v", err)
	}
	o := options(t)
	o.Mounts = []string{dir + "/to-run"}
	_, err := Start(t.Context(), o)
	wantError(t, err, "sockets")
}

func TestAMountIsLiveAndReadOnlyAlsoBeneathAPrivateFolder(t *testing.T) {
	dir, o := privateDir(t), options(t)
	writeFile(t, dir+"/my project/a", "old")
	writeFile(t, dir+"/real/b", "linked")
	writeFile(t, dir+"/file", "single")
	writeFile(t, dir+"/beside", "")
	check(t, os.Chmod(dir+"/my project", 0o777))
	check(t, os.Symlink("real", dir+"/link"))
	o.Mounts = []string{dir + "/my project/", dir + "/link", dir + "/file", dir + "/link", mkdir(t, dir+"/my project/sub")}
	s := startWith(t, o)
	writeFile(t, dir+"/my project/a", "new")
	expect(t, s, bash(`cd "$1"; ls | xargs; cat my*/a link/b file; touch my\ project/x 2>&1 | grep -o Read-only`, dir),
		"file link my project real\nnewlinkedsingleRead-only")
}

// expectHidden keeps state in dir, and checks that none of it shows when dir does.
func expectHidden(t *testing.T, dir string, mounts ...string) {
	state, late := mkdir(t, dir+"/x/state"), mkdir(t, dir+"/shut/state")
	writeFile(t, state+"/ledger.db", "")
	writeFile(t, late+"/ledger.db", "")
	check(t, os.Chmod(dir+"/shut", 0o700))
	check(t, os.Symlink(state, dir+"/link"))
	o := optionsIn(t, state)
	o.Hide, o.Mounts = []string{dir + "/link", o.Home, late, dir + "/missing"}, mounts
	s := startWith(t, o)
	check(t, os.Chmod(dir+"/shut", 0o755))
	expect(t, s, bash(`touch mine; cd "$1"; find . | sort | xargs; touch x/state/y 2>&1 | grep -o Read-only`, dir),
		". ./link ./shut ./shut/state ./x ./x/state\nRead-only")
}

func TestTheStateFolderIsHiddenUnderAMount(t *testing.T) {
	dir := privateDir(t) + "/shown"
	expectHidden(t, dir, dir)
}

func TestTheStateFolderIsHiddenUnderASystemFolder(t *testing.T) {
	dir := must(os.MkdirTemp("/var/tmp", "system"))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	defer func(usual []string) { system = usual }(system)
	system = append(slices.Clone(system), dir)
	expectHidden(t, dir)
}

func TestAFolderUnderVarTmpCanBeMounted(t *testing.T) {
	dir, o := must(os.MkdirTemp("/var/tmp", "mount")), options(t)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	writeFile(t, dir+"/project/a", "there")
	o.Mounts = []string{dir + "/project"}
	expect(t, startWith(t, o), bash(`cat "$1"/project/a`, dir), "there")
}

func TestGivenFilesAreReadOnlyAndJoinTheHosts(t *testing.T) {
	o := options(t)
	o.Files = map[string]string{"/etc/fonts/conf.d/usher-note": "a", "/etc/hosts": "b", "/etc/new/deep/file": "c", ownDir + "/empty": ""}
	s := startWith(t, o)
	expect(t, s, bash(`cat "$@"; chmod +w "$@" 2>&1 | grep -c Read-only; ls /etc/fonts/conf.d | wc -l; fc-match sans | grep -c :`,
		slices.Sorted(maps.Keys(o.Files))...), fmt.Sprintf("abc4\n%d\n1", len(must(os.ReadDir("/etc/fonts/conf.d")))+1))
}
