//go:build slow

package tests_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/rootfs"
)

// imageFile returns the path of something that scripts/image has made of a tier.
func imageFile(t *testing.T, tier, suffix string) string {
	t.Helper()
	if os.Getenv("USHER_TEST_IMAGES") == "" || os.Geteuid() != 0 {
		t.Fatal("run this as root, through `make test-image` or `make measure-image`")
	}
	return filepath.Join(os.Getenv("USHER_TEST_IMAGES"), "usher-"+tier+"-amd64"+suffix)
}

func megabytes(file string) float64 { return float64(must(os.Stat(file)).Size()) / 1e6 }

func readManifest(t *testing.T, file string) (m rootfs.Manifest) {
	t.Helper()
	check(t, json.Unmarshal(must(os.ReadFile(file)), &m))
	return m
}

// engine is a podman that has one image, and keeps all its state in a folder of the test's own.
type engine struct {
	dir, image string
}

func newEngine(t *testing.T, tier string) engine {
	t.Helper()
	// Podman refuses a long path for its sockets, as t.TempDir gives.
	e := engine{must(os.MkdirTemp("", "podman-")), "localhost/usher:" + tier}
	t.Cleanup(func() {
		_ = unix.Unmount(e.dir+"/root/overlay", unix.MNT_DETACH) // podman may have bound it onto itself
		check(t, os.RemoveAll(e.dir))
	})
	e.podman(t, "load", "--input", imageFile(t, tier, ".oci.tar"))
	return e
}

// command names runc, as crun 1.8 refuses a machine with both versions of cgroups.
func (e engine) command(args ...string) *exec.Cmd {
	command := exec.Command("podman", append([]string{"--root", e.dir + "/root", "--runroot", e.dir + "/run", "--tmpdir", e.dir + "/tmp",
		"--storage-driver", "overlay", "--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none"}, args...)...)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + e.dir}
	return command
}

func (e engine) podman(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := e.command(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("podman %q: %v\n%s%s", args, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// agentOS is a container that runs as docs/image.md says, with no network but its loopback.
type agentOS struct {
	engine
	t      *testing.T
	name   string
	config string // the folder that is its /etc/usher
	pid    int    // of its init
	ready  time.Duration
	stop   func() error
}

func (e engine) start(t *testing.T, flags ...string) *agentOS {
	t.Helper()
	p := &agentOS{engine: e, t: t, name: rand.Text(), config: t.TempDir()}
	check(t, os.Chmod(p.config, 0o755))
	run := e.command(slices.Concat([]string{"run", "--rm", "--name", p.name, "--pull", "never", "--network", "none",
		"--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges", "--security-opt", "unmask=/proc/*", "--security-opt", "seccomp=unconfined",
		"--ulimit", "nofile=4096", "--ulimit", "nproc=4096", "--volume", p.config + ":/etc/usher:ro"}, flags, []string{e.image})...)
	lines := bufio.NewScanner(must(run.StdoutPipe()))
	run.Stderr = os.Stderr
	began := time.Now()
	check(t, run.Start())
	p.stop = sync.OnceValue(func() error {
		_ = run.Process.Signal(syscall.SIGTERM) // podman passes it on; if it has ended, Wait says how
		return run.Wait()
	})
	t.Cleanup(func() { check(t, p.stop()) })
	lines.Scan()
	p.ready = time.Since(began)
	contains(t, lines.Text(), "Listening on /var/lib/usher/state/")
	p.pid = must(strconv.Atoi(e.podman(t, "inspect", "--format", "{{.State.Pid}}", p.name)))
	return p
}

func (p *agentOS) run(argv ...string) string {
	p.t.Helper()
	return p.podman(p.t, append([]string{"exec", p.name}, argv...)...)
}

// sh runs a script in the seat "a", and stops at its first failure.
func (p *agentOS) sh(script string) string {
	p.t.Helper()
	return p.run("usher", "sh", "a", "--timeout", "5m", "set -eo pipefail\n"+script)
}

// join has this goroutine's listeners and child processes in the container's network from now on.
// Its thread stays locked, and so ends with it.
func (p *agentOS) join() {
	p.t.Helper()
	network := must(os.Open(fmt.Sprintf("/proc/%d/ns/net", p.pid)))
	defer network.Close()
	runtime.LockOSThread()
	check(p.t, unix.Setns(int(network.Fd()), unix.CLONE_NEWNET))
}

// surface is what a running system offers an attacker, and what it costs, as the kernel outside it tells.
type surface struct {
	packages, setuid, ports, processes, ofRoot int
	megabytes                                  float64 // the processes' proportional share of resident memory
}

func surfaceOf(t *testing.T, init int) (s surface) {
	t.Helper()
	proc := fmt.Sprint("/proc/", init)
	read := func(file string) string {
		text, _ := os.ReadFile(file) // a process may have ended
		return string(text)
	}
	s.packages = strings.Count(read(proc+"/root/var/lib/dpkg/status"), "\nStatus: install ok installed")
	s.setuid = len(must(exec.Command("find", proc+"/root/", "-xdev", "-type", "f", "-perm", "/6000", "-printf", ".").Output()))
	for table, listening := range map[string]string{"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"} {
		for line := range strings.Lines(read(proc + "/net/" + table)) {
			if strings.Fields(line)[3] == listening {
				s.ports++
			}
		}
	}
	namespace := must(os.Readlink(proc + "/ns/pid"))
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		if its, _ := os.Readlink(process + "/ns/pid"); its != namespace {
			continue
		}
		var kilobytes float64
		_, pss, _ := strings.Cut(read(process+"/smaps_rollup"), "\nPss:")
		_, _ = fmt.Sscan(pss, &kilobytes) // likewise
		s.megabytes += kilobytes * 1024 / 1e6
		s.processes++
		s.ofRoot += strings.Count(read(process+"/status"), "\nUid:\t0\t")
	}
	return s
}
