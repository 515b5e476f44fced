//go:build slow

package tests_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// containerMark is a file that only a test's container has. No script runs where it is missing.
const containerMark = "/etc/usher-test-container"

// container is a small Debian under its own systemd, with no network but a loopback.
type container struct {
	t    *testing.T
	root string
	// nspawn is nil while the container is off, and init is the PID of its systemd.
	nspawn  *exec.Cmd
	init    int
	cgroups []string
}

// newContainer has usher and the broker's unit as an administrator would install them, and the files of testdata/systemd.
func newContainer(t *testing.T) *container {
	t.Helper()
	c := bootContainer(t, `
		CGO_ENABLED=0 go build -o "$root/usr/local/bin/usher" usher/cmd/usher
		install -m 644 ../deploy/usher-broker.service testdata/systemd/*.service "$root/etc/systemd/system"
		install -D -m 755 -t "$root/opt/test" testdata/systemd/*`)
	c.sh("mkdir /etc/usher; systemctl enable usher-broker web daemon; systemctl start web daemon")
	return c
}

// bootContainer boots a copy of USHER_TEST_ROOT, with the users ana and eve, once a script has added to $root.
func bootContainer(t *testing.T, prepare string) *container {
	t.Helper()
	image := os.Getenv("USHER_TEST_ROOT")
	if image == "" {
		t.Fatal("run this through `make test-systemd` or `make test-dist`")
	}
	c := &container{t: t, root: filepath.Join(t.TempDir(), "root")}
	install := exec.Command("sh", "-ec", `
		root=$2
		cp -a --reflink=auto "$1" "$root"
		touch "$root"`+containerMark+"\n"+prepare, "sh", image, c.root)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Cleanup(func() {
		if t.Failed() && c.nspawn != nil {
			journal, _ := c.try("journalctl -n 60 --no-pager")
			t.Log(journal)
		}
		c.halt()
	})
	c.boot()
	c.sh("useradd -m ana; useradd -m eve")
	return c
}

// boot keeps all that systemd-nspawn leaves in /run and among the cgroups in places of the test's own.
func (c *container) boot() {
	c.t.Helper()
	c.cgroups = ownCgroups(c.t)
	c.nspawn = exec.Command("unshare", append([]string{"--mount", "sh", "-ec", `
		for cgroup; do echo $$ >"$cgroup/cgroup.procs"; done
		mount -t tmpfs tmpfs /run
		exec systemd-nspawn --quiet --register=no --keep-unit --private-network --link-journal=no --console=passive \
			--machine usher-test --directory "$0" --boot`, c.root}, c.cgroups...)...)
	c.nspawn.Stderr, c.nspawn.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	check(c.t, c.nspawn.Start())
	c.until("it has booted", func() bool {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", c.nspawn.Process.Pid))
		c.init, _ = strconv.Atoi(strings.TrimSpace(string(children)))
		state, _ := c.try("systemctl is-system-running")
		return state == "running" || state == "degraded"
	})
}

// halt asks systemd-nspawn for an orderly shutdown.
func (c *container) halt() {
	if c.nspawn == nil {
		return
	}
	_ = c.nspawn.Process.Signal(syscall.SIGTERM)
	_ = c.nspawn.Wait() // systemd bounds a shutdown
	c.nspawn, c.init = nil, 0
	for _, cgroup := range c.cgroups {
		var dirs []string
		err := filepath.WalkDir(cgroup, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		})
		for _, dir := range slices.Backward(dirs) {
			err = errors.Join(err, os.Remove(dir))
		}
		check(c.t, err)
	}
}

// ownCgroups makes a child of this process's cgroup in each hierarchy that systemd uses.
func ownCgroups(t *testing.T) (made []string) {
	name := "systemd-test-" + rand.Text() // the same in all, as systemd-nspawn copies one's path to the other
	mounts := map[string]string{"": "/sys/fs/cgroup"}
	if _, err := os.Stat("/sys/fs/cgroup/unified"); err == nil {
		mounts = map[string]string{"": "/sys/fs/cgroup/unified", "name=systemd": "/sys/fs/cgroup/systemd"}
	}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/cgroup")))) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); mounts[fields[1]] != "" {
			dir := filepath.Join(mounts[fields[1]], fields[2], name)
			check(t, os.Mkdir(dir, 0o755))
			made = append(made, dir)
		}
	}
	return made
}

// try runs a script as the container's root. In it, `ana COMMAND` and `eve COMMAND` run as those users.
func (c *container) try(script string) (string, error) {
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/root%s", c.init, containerMark)); err != nil {
		return "", err
	}
	const preamble = "test -e " + containerMark + `
		as() { setpriv --reuid "$1" --regid "$1" --clear-groups env -C "/home/$1" "HOME=/home/$1" "${@:2}"; }
		ana() { as ana "$@"; }
		eve() { as eve "$@"; }
	`
	command := exec.Command("nsenter", "--all", "--target", strconv.Itoa(c.init), "/bin/bash", "-ec", preamble+script)
	command.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root", "USHER_FIREWALL=off"}
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (c *container) sh(script string) string {
	c.t.Helper()
	output, err := c.try(script)
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// fails runs a script that must fail with those words.
func (c *container) fails(script string, words ...string) {
	c.t.Helper()
	output, err := c.try(script)
	if err == nil {
		c.t.Fatalf("%s did not fail:\n%s", script, output)
	}
	contains(c.t, output, words...)
}

// await waits until a script succeeds.
func (c *container) await(script string) {
	c.t.Helper()
	c.until(script, func() bool {
		_, err := c.try(script)
		return err == nil
	})
}

func (c *container) until(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("waited in vain until: %s", what)
		}
	}
}

func (c *container) reboot() {
	c.t.Helper()
	c.halt()
	c.boot()
	c.await("usher broker status")
}

// startBroker gives the broker a file of testdata/systemd.
func (c *container) startBroker(file string) {
	c.t.Helper()
	c.sh("install -m 644 /opt/test/" + file + " /etc/usher/broker.toml; systemctl start usher-broker")
	c.await("usher broker status")
}

// serves checks what the web server answers.
func (c *container) serves(want string) {
	c.t.Helper()
	equal(c.t, c.sh("/opt/test/probe"), want)
}
