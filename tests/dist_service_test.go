//go:build slow

package tests_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"usher/internal/chattest"
	"usher/protocols"
)

const aptGet = "DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends -o Dpkg::Use-Pty=0 "

// One machine goes through a package's life, as installing an editor takes a while. Ana uses the service, and Eve does not.
func TestThePackageFromInstallationToRemovalAndThenABuildFromAClone(t *testing.T) {
	c := bootContainer(t, `install -D -m 755 -t "$root/opt/test" ../dist/*_`+runtime.GOARCH+`.deb ../examples/note.jsonl testdata/dist/*`)
	for _, stage := range []struct {
		name string
		run  func(*container)
	}{
		{"apt brings what it needs", (*container).installPackage},
		{"the units verify", (*container).verifyUnits},
		{"an ordinary user has a daemon of their own", (*container).useOwnDaemon},
		{"so they have by the user unit", (*container).useUserUnit},
		{"the group has the system service", (*container).useService},
		{"a run gets its key and reaches its model", (*container).runWithCredential},
		{"and nothing else", (*container).runReachesNothingElse},
		{"the broker starts", (*container).useBroker},
		{"an upgrade closes nothing", (*container).upgradePackage},
		{"removal leaves the state", (*container).removePackage},
		{"a build from a clone takes over", (*container).installClone},
	} {
		passed := t.Run(stage.name, func(stageT *testing.T) {
			c.t = stageT
			stage.run(c)
		})
		if c.t = t; !passed {
			return
		}
	}
}

func (c *container) installPackage() {
	c.fails("command -v bwrap || command -v dbus-daemon || ls /usr/share/X11/xkb /usr/share/fonts")
	c.sh(aptGet + "install /opt/test/*.deb")
	contains(c.t, c.sh("eve usher doctor; eve usher version"), "usher "+distVersion(c.t))
	c.fails("systemctl is-active usher", "inactive")
	c.sh(aptGet + "install dbus mousepad adwaita-icon-theme librsvg2-common shared-mime-info; systemctl start dbus")
}

func (c *container) verifyUnits() {
	equal(c.t, c.sh(`cd /usr/lib/systemd
		systemd-analyze verify --man=no --recursive-errors=no system/usher*
		XDG_RUNTIME_DIR=/tmp systemd-analyze verify --user --man=no --recursive-errors=no user/usher.service`), "")
}

// writesNote has a user do the editor task in a new seat, and checks where its daemon keeps its state.
func (c *container) writesNote(user, seat, home string) protocols.Daemon {
	c.t.Helper()
	c.sh(fmt.Sprintf("%s usher play /opt/test/note.jsonl --seat %s; %[1]s usher cp %[2]s:note.txt %[2]s.txt", user, seat))
	contains(c.t, c.sh(fmt.Sprintf("cat /home/%s/%s.txt", user, seat)), "Dear Ana,\n\n", "Até já!")
	var daemon protocols.Daemon
	check(c.t, json.Unmarshal([]byte(c.sh(user+" usher status --json")), &daemon))
	equal(c.t, daemon.Home, home)
	return daemon
}

const (
	evesHome    = "/home/eve/.local/state/usher"
	serviceHome = "/var/lib/usher"
)

func (c *container) useOwnDaemon() {
	equal(c.t, c.writesNote("eve", "own", evesHome).Version, distVersion(c.t))
	c.sh("eve usher stop")
}

func (c *container) useUserUnit() {
	const systemctl = "eve env XDG_RUNTIME_DIR=/run/user/$(id -u eve) systemctl --user "
	// The small Debian lacks pam_systemd, which sets this on any machine that people log in to.
	c.sh(`mkdir /etc/systemd/system/user@.service.d
		printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%%i\n' >/etc/systemd/system/user@.service.d/runtime.conf
		systemctl daemon-reload; systemctl start user@$(id -u eve)`)
	c.sh(systemctl + "enable --now usher")
	c.await("eve usher status --no-start")
	equal(c.t, fmt.Sprint(c.writesNote("eve", "unit", evesHome).PID), c.sh(systemctl+"show -P MainPID usher"))
	c.sh(systemctl + "disable --now usher")
}

func (c *container) useService() {
	c.sh("usermod -aG usher ana")
	c.fails("ana usher seat ls", "sudo systemctl start usher")
	c.sh("systemctl enable --now usher")
	daemon := c.writesNote("ana", "shared", serviceHome)
	equal(c.t, fmt.Sprint(daemon.PID), c.sh("systemctl show -P MainPID usher"))
	contains(c.t, c.sh(fmt.Sprintf("cat /proc/%d/{status,cgroup}", daemon.PID)), "NoNewPrivs:\t1", "Seccomp:\t2", "/usher.slice/usher.service")
	lacks(c.t, c.sh("systemctl show -P MemoryMax -P TasksMax usher.slice"), "infinity")
	contains(c.t, c.sh("ana usher doctor"), "/run/usher/usher.sock serves you")
	lacks(c.t, c.sh("ana usher seat ls"), "no firewall")
	contains(c.t, c.sh("usher status"), serviceHome)
	c.fails("ana usher stop", "ask the administrator")
	c.fails("eve env USHER_SOCKET=/run/usher/usher.sock usher seat ls", "no right")

	// The daemon applies a proposal as its owner, from within the unit's limits.
	c.sh(`ana sh -ec 'mkdir work; usher seat new w --work work; usher sh w "echo new >file"; usher ask w apply "A new file"'`)
	c.sh(`ana usher inbox approve "$(ana usher inbox ls | grep -o '^q[0-9]*')"`)
	c.await("grep -qx new /home/ana/work/file")

	c.halt()
	c.boot()
	contains(c.t, c.sh("ana usher sh shared 'cat note.txt'"), "Dear Ana")
}

// enterNetworkOf moves this thread to the network namespace of a process.
func enterNetworkOf(pid int) {
	network := must(os.Open(fmt.Sprintf("/proc/%d/ns/net", pid)))
	defer network.Close()
	if err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err != nil {
		panic(err)
	}
}

// serve serves HTTPS on the container's loopback until the stage ends, and returns the certificate.
func (c *container) serve(port string, handler http.Handler) []byte {
	// The thread must go back, and not end: if it started the container, that would get its parent's death signal.
	runtime.LockOSThread()
	enterNetworkOf(c.init)
	listener, err := net.Listen("tcp4", "127.0.0.1:"+port)
	enterNetworkOf(os.Getppid())
	runtime.UnlockOSThread()
	check(c.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.StartTLS()
	c.t.Cleanup(server.Close)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func (c *container) write(path, text string) {
	check(c.t, os.WriteFile(filepath.Join(c.root, path), []byte(text), 0o644))
}

// startRun runs an instance of usher-run@.service to its end, and returns what it has printed.
func (c *container) startRun(name string) string {
	c.t.Helper()
	return c.sh("systemctl start usher-run@" + name + "; journalctl --sync; journalctl -o cat -u usher-run@" + name)
}

func (c *container) runWithCredential() {
	const key, task = "sk-given-by-systemd", "--Count to $HOME, 100% surely"
	model := chattest.Start(c.t, chattest.Call(chattest.Tool("c1", "sh", `{"command": "echo $((6 * 7)); env"}`)), chattest.Say("It is 42."))
	c.write("/opt/test/model.pem", string(c.serve("8443", model)))
	// The example of the shipped file, at a name that the test's certificate has.
	c.sh(`sed -i '/^# .models/,$ { s/^# //; s/api.openai.com/example.com/ }' /etc/usher/config.toml`)
	c.write("/etc/usher/runs/count.key", key+"\n")
	c.write("/etc/usher/runs/count.conf", "TASK="+task+"\nENDPOINT=127.0.0.1:8443\nOPTIONS=--model cloud --max-turns 3\nSSL_CERT_FILE=/opt/test/model.pem\n")

	contains(c.t, c.startRun("count"), "It is 42.")
	requests := model.Requests()
	equal(c.t, len(requests), 2)
	equal(c.t, requests[1].Header.Get("Authorization"), "Bearer "+key)
	contains(c.t, requests[1].Text(), task, "42\n")
	lacks(c.t, requests[1].Text(), key)
	c.fails("journalctl | grep " + key + " || grep -r " + key + " " + serviceHome)
	c.fails("runuser -u usher-run cat /etc/usher/runs/count.key", "Permission denied")
	contains(c.t, c.sh("runuser -u usher-run -- usher runs ls"), "count", "done")
	c.await("! systemctl is-active usher-endpoint@count.service usher-endpoint@count.socket")
}

func (c *container) runReachesNothingElse() {
	c.serve("8080", http.NotFoundHandler())
	c.serve("8443", http.NotFoundHandler())
	contains(c.t, c.sh("runuser -u usher-run /opt/test/reach"), "It reaches 8080 8443 /run/usher/usher.sock /run/systemd/private.")
	c.write("/etc/usher/runs/reach.conf", "TASK=Look\nENDPOINT=127.0.0.1:8443\nOPTIONS=--model exec:/opt/test/reach\n")
	contains(c.t, c.startRun("reach"), "It reaches /run/model.sock /run/usher/usher.sock.")
}

func (c *container) useBroker() {
	c.write("/etc/usher/broker.toml", strings.Join([]string{
		`driver = "commands"`, `users = ["ana"]`, `probe = ["true"]`,
		`[candidates.mark]`, `about = "A mark"`, `activate = ["touch", "/etc/mark"]`, `restore = ["rm", "/etc/mark"]`,
	}, "\n"))
	c.sh("systemctl enable --now usher-broker")
	c.await("ana usher broker status")
	c.sh("ana usher broker try mark; test -e /etc/mark")
}

func (c *container) upgradePackage() {
	c.sh("ana usher act shared open mousepad note.txt")
	c.sh(aptGet + "install --reinstall /opt/test/*.deb; systemctl is-enabled usher; grep -q example.com /etc/usher/config.toml")
	contains(c.t, c.sh("ana usher see shared"), "Dear Ana")
	c.sh("ana usher seat new later")
	equal(c.t, c.sh("ana usher sh later 'echo started'"), "started")
}

func (c *container) removePackage() {
	c.sh(aptGet + "purge usher")
	c.fails("ls /usr/bin/usher || systemctl is-active usher usher-broker || ls /etc/systemd/system/*.wants/usher* || grep -lx 'usher\\|mousepad' /proc/*/comm")
	c.sh("grep -q 'Dear Ana' " + serviceHome + "/seats/*/workspace/note.txt; grep -q 'Dear Ana' " + evesHome + "/seats/*/workspace/note.txt")
}

func (c *container) installClone() {
	inRepository(c.t, `make -C "$1" install install-service PREFIX=/usr/local DESTDIR="$2"`, cloneCheckout(c.t), c.root)
	c.sh("systemd-sysusers usher.conf; systemctl daemon-reload; systemctl enable --now usher")
	c.writesNote("eve", "cloned", evesHome)
	c.writesNote("ana", "cloned", serviceHome)
	contains(c.t, c.sh("ana usher sh shared 'cat note.txt'; ana usher ledger verify"), "Dear Ana")
}
