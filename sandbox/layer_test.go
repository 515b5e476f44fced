package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// alteration returns one that runs a script on the host's programs, as the options' identity.
func alteration(t *testing.T, o Options, script string) Alteration {
	folder := privateDir(t)
	for _, dir := range []string{"input", "under/etc", "under/opt", "under/var/lib", "under/usr/bin", "under/usr/share"} {
		mkdir(t, filepath.Join(folder, dir))
	}
	if id := o.Identity; id != nil {
		check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, id.UID, id.GID) }))
	}
	t.Cleanup(func() { // overlayfs leaves folders that nobody may enter
		for _, work := range must(filepath.Glob(folder + "/work/*/work")) {
			check(t, os.Chmod(work, 0o700))
		}
	})
	return Alteration{Folder: folder, Identity: o.Identity, Argv: []string{"/bin/bash", "-ec", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

// alter returns the changes that a script makes, and what it prints.
func alter(t *testing.T, o Options, script string) (changes, printed string) {
	t.Helper()
	var out bytes.Buffer
	a := alteration(t, o, script)
	a.Output = &out
	if err := Alter(t.Context(), a); err != nil {
		t.Fatalf("%v: %s", err, &out)
	}
	return a.Folder + "/changes", strings.TrimSpace(out.String())
}

func TestAnInstallerHasNoPowerOverTheHost(t *testing.T) {
	o := options(t)
	t.Setenv("SECRET", "hush")
	changes, printed := alter(t, o, `
		echo $(id -u) $(grep -E 'Cap(Eff|Bnd)|NoNewPrivs|Seccomp:' /proc/self/status) $SECRET
		echo $(ls -A /etc /home /root /var/lib /run/usher/folder | grep -v :) $(tail -n +3 /proc/net/dev | cut -d: -f1)
		echo new >/usr/bin/usher-test; chown 5:5 /usr/bin/usher-test; rm /usr/bin/tac
		unshare -m true 2>/dev/null || echo no mounts; touch /run/input/x 2>/dev/null || echo no writes`)
	if want := "0 CapEff: 000000000000000a CapBnd: 000000000000000a NoNewPrivs: 1 Seccomp: 2\nlo\nno mounts\nno writes"; printed != want {
		t.Errorf("got\n%s\nwant\n%s", printed, want)
	}
	uid := os.Geteuid()
	if o.Identity != nil {
		uid = o.Identity.UID
	}
	if owner := must(os.Stat(changes + "/usr/bin/usher-test")).Sys().(*syscall.Stat_t).Uid; int(owner) != uid || owner == 0 {
		t.Errorf("its file belongs to UID %d", owner)
	}
	if _, err := os.Stat("/usr/bin/usher-test"); err == nil || must(os.Stat("/usr/bin/tac")).Size() == 0 {
		t.Error("the host has changed")
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestACancelledInstallerEndsWithAllThatItStarted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := alteration(t, options(t), "setsid sleep 1000 & echo begun; wait")
	a.Output = onWrite(cancel)
	wantError(t, Alter(ctx, a), "killed") // it returns only when nothing holds the output any more
}

func TestALayerShowsInARunningSandboxAndWeakensNothing(t *testing.T) {
	o := options(t)
	o.Files = map[string]string{"/etc/xdg/ours": "ours"}
	const script = `echo %s | tee /usr/share/usher-%[1]s /opt/usher-test /var/lib/usher-test /etc/{usher-test,passwd,shadow}
		mkdir /etc/xdg; echo theirs | tee /etc/xdg/{ours,theirs}`
	first, _ := alter(t, o, fmt.Sprintf(script, "first")+"; rm /usr/bin/tac")
	second, _ := alter(t, o, fmt.Sprintf(script, "second"))
	s := startWith(t, o)
	sleeper, _ := spawn(t, s, bash("sleep 1000"))
	const fence = `awk '$6 !~ /nosuid/ || $6 ~ /^rw/ {print $5}' /proc/self/mountinfo | sort -u; cat /etc/passwd; ls /etc/shadow 2>&1; cat /etc/xdg/ours`
	before := output(t, s, bash(fence))
	const added = `echo $(cat /usr/share/usher-{first,second} /opt/usher-test /var/lib/usher-test /etc/usher-test /etc/xdg/theirs 2>/dev/null; command -v tac)`

	check(t, s.SetLayer(t.Context(), first))
	expect(t, s, bash(added), "first first first first theirs")
	expect(t, s, bash(fence), before)
	check(t, s.SetLayer(t.Context(), second))
	expect(t, s, bash(added), "second second second second theirs /usr/bin/tac")
	expect(t, s, bash(fence), before)
	select {
	case <-sleeper.Done():
		t.Error("a program has ended")
	default:
	}
	check(t, s.Close())
	wantError(t, s.SetLayer(t.Context(), first), "adding to the sandbox's system")
}

func TestNoLinkInAnImageLeadsIntoTheHost(t *testing.T) {
	root, private := resolve(t.TempDir()), privateDir(t)
	writeFile(t, private+"/lib/secret", "hush")
	mkdir(t, root+"/usr")
	mkdir(t, root+"/etc")
	for _, link := range []string{"/var", "/opt", "/etc/fonts", "/etc/xdg"} {
		check(t, os.Symlink(private, root+link))
	}
	p := plan{own: map[string]string{"/etc/xdg/ours": ""}}
	p.image(root, nil)
	want := fmt.Sprintf("--dir / --ro-bind %s/usr /usr --dir / --symlink %s /opt --dir /etc --symlink %[2]s /etc/fonts", root, private)
	if got := strings.Join(p.args, " "); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
