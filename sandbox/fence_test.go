package sandbox

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// hostProcess starts a program that waits, and returns its PID on the host.
func hostProcess(t *testing.T, s *Sandbox) int {
	l := must(s.Listen(RuntimeDir + "/probe"))
	defer func() { _ = l.Close() }()
	spawn(t, s, python(dial, RuntimeDir+"/probe"))
	_, pid := accept(t, l)
	return pid
}

// status returns a field of a process's status on the host.
func status(pid int, name string) string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.Fields(line), " ")
}

func parent(pid int) int { return must(strconv.Atoi(status(pid, "PPid"))) }

func TestNoProcessIsRootOnTheHost(t *testing.T) {
	o := options(t)
	s, id := startWith(t, o), Identity{os.Getuid(), os.Getgid()}
	if o.Identity != nil {
		id = *o.Identity
	}
	program := hostProcess(t, s)
	for _, pid := range []int{program, parent(program), parent(parent(program))} { // and init, and bubblewrap
		got := status(pid, "Uid") + " / " + status(pid, "Gid")
		if want := fmt.Sprintf("%d %[1]d %[1]d %[1]d / %d %[2]d %[2]d %[2]d", id.UID, id.GID); got != want || id.UID == 0 {
			t.Errorf("%s has the ids %s, want %s", status(pid, "Pid"), got, want)
		}
		if groups := status(pid, "Groups"); o.Identity != nil && groups != "" {
			t.Errorf("it keeps the groups %s", groups)
		}
	}
	expect(t, s, bash(`id -u; id -g; id -gn; read _ _ n </proc/self/uid_map; echo $n`), "1000\n1000\nagent\n1")
}

func TestNoProcessHasOrCanGainAPrivilege(t *testing.T) {
	expect(t, startWith(t, options(t)), bash(`grep -hE '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' /proc/{1,self}/status | tr -s '\t0' ' 0' | sort -u
		awk '$6 !~ /nosuid/' /proc/self/mountinfo`), "CapAmb: 0\nCapEff: 0\nCapInh: 0\nCapPrm: 0\nNoNewPrivs: 1")
}

func TestEveryNamespaceIsItsOwn(t *testing.T) {
	a, b := startWith(t, options(t)), startWith(t, options(t))
	for _, kind := range []string{"user", "pid", "net", "ipc", "uts", "cgroup", "mnt"} {
		path := "/proc/self/ns/" + kind
		ours, theirs := output(t, a, bash("readlink "+path)), output(t, b, bash("readlink "+path))
		if ours == theirs || ours == must(os.Readlink(path)) {
			t.Errorf("%s is shared", ours)
		}
	}
	expect(t, a, python(`import os; print(sorted(p for p in os.listdir("/proc") if p.isdigit()) == ["1", str(os.getpid())],
		os.getsid(0) == os.getpid(), os.getsid(1), os.uname().nodename)`), "True True 1 usher")
}

func TestOnlyItsOwnFoldersCanBeWritten(t *testing.T) {
	s := startWith(t, options(t))
	expect(t, s, bash(`awk '$6 ~ /^rw/ && $5 !~ /^\/dev\/(null|zero|full|u?random|tty|pts)$/ {print $5}' /proc/self/mountinfo | sort | xargs`),
		"/dev/shm /home/agent /proc /run/user/1000 /tmp /var/tmp /workspace")
	expect(t, s, bash(`for d in / /usr /usr/bin /etc /dev /run /run/usher /home /var; do touch $d/usher-test 2>&1 | grep -c Read-only; done | sort -u
		for d in /dev/shm ~ $XDG_RUNTIME_DIR /tmp /var/tmp .; do touch $d/usher-test; done`), "1")
}

func TestTemporarySpaceIsBoundedAndPrivate(t *testing.T) {
	expect(t, startWith(t, options(t)), bash(`for d in /tmp /dev/shm /var/tmp $XDG_RUNTIME_DIR; do echo $(($(stat -fc %b*%S $d) >> 20)) $(stat -c '%a %U' $d) $(ls -A $d); done`),
		"1024 1777 agent\n1024 1777 agent\n256 1777 agent\n256 700 agent")
}

func TestApplicationsFindWhatTheyNeedAndNoMore(t *testing.T) {
	s := startWith(t, options(t))
	expect(t, s, bash(`cut -d: -f1 /etc/passwd | xargs; grep -cE '^[0-9a-f]{32}$' /etc/machine-id; fc-match sans | grep -c :
		shopt -s nullglob; echo /[r]oot /[s]ys /home/* /etc/{[s]hadow,[s]sh,[s]udoers,[r]esolv.conf,ssl/[p]rivate} /dev/{[i]nput,[d]ri,[s]nd,[u]input}`),
		"agent nobody\n1\n1\n/home/agent")
	expect(t, s, python(`import os, pty, subprocess
master, slave = pty.openpty()
subprocess.run(["tty"], stdin=slave, stdout=slave)
print(os.read(master, 99).decode())`), "/dev/pts/0")
}

func TestLoopbackIsTheOnlyNetworkAndNotTheHosts(t *testing.T) {
	decoy := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = decoy.Close() }()
	expect(t, startWith(t, options(t)), python(`import socket, sys
port = int(sys.argv[1])
print(open("/proc/net/route").readlines()[1:], socket.socket().connect_ex(("127.0.0.1", port)) != 0)
server = socket.create_server(("localhost", port))
socket.create_connection(("localhost", port))`, fmt.Sprint(decoy.Addr().(*net.TCPAddr).Port)), "[] True")
}

func TestTheCallersDesktopIsOutOfReach(t *testing.T) {
	dir := t.TempDir()
	sockets := []string{dir + "/w", fmt.Sprint("@usher-test-", os.Getpid())}
	for _, path := range sockets {
		l := must(net.Listen("unix", path))
		defer func() { _ = l.Close() }()
	}
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("WAYLAND_DISPLAY", "w")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:abstract="+sockets[1][1:])
	expect(t, startWith(t, options(t)), python(`import errno, socket, sys
for path in sys.argv[1:]: print(errno.errorcode.get(socket.socket(socket.AF_UNIX).connect_ex(path.replace("@", "\0"))))`, sockets...),
		"ENOENT\nECONNREFUSED")
}

func TestNothingOfTheCallersEnvironmentComesIn(t *testing.T) {
	t.Setenv("USHER_TEST_KEY", "decoy")
	o := options(t)
	o.Env = []string{"A=sandbox", "B=sandbox", "SHELL=/bin/sh"}
	s := startWith(t, o)
	got := strings.Split(output(t, s, Command{Argv: []string{"env"}, Env: []string{"B=command", "C="}}), "\n")
	want := []string{baseEnv[0], "HOME=/home/agent", "USER=agent", "LOGNAME=agent", "SHELL=/bin/sh", "XDG_RUNTIME_DIR=/run/user/1000", "A=sandbox", "B=command", "C="}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	expect(t, s, bash(`tr -d '\0' </proc/1/cmdline`), initPath)
	// Init's cannot be read, but it would come from bubblewrap's.
	if env := must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", parent(parent(hostProcess(t, s)))))); len(env) > 0 {
		t.Errorf("bubblewrap has the environment %q", env)
	}
}

func TestNoDescriptorIsInherited(t *testing.T) {
	dir := must(os.Open(t.TempDir()))
	defer closeAll(dir)
	leaked := must(unix.FcntlInt(dir.Fd(), unix.F_DUPFD, 100)) // as a careless shell leaves one
	defer func() { _ = unix.Close(leaked) }()
	s := startWith(t, options(t))
	hostProcess(t, s)
	expect(t, s, bash(`ls /proc/$$/fd; readlink /proc/$$/fd/0; :`), "0\n1\n2\n/dev/null")
}

func TestSandboxesDoNotSeeEachOtherOrTheStateFolder(t *testing.T) {
	state := privateDir(t)
	writeFile(t, state+"/ledger.db", "")
	first, second := optionsIn(t, state), optionsIn(t, state)
	a, b := startWith(t, first), startWith(t, second)
	_, r := spawn(t, a, bash(`touch {.,~,/tmp,/dev/shm,$XDG_RUNTIME_DIR}/mine; echo; exec sleep 1000`))
	must(bufio.NewReader(r).ReadString('\n'))
	expect(t, b, bash(`find . ~ /tmp /dev/shm /run -name mine; grep -lx sleep /proc/*/comm 2>/dev/null; for p; do [ ! -e "$p" ] || echo "$p"; done`,
		state, first.Workspace, "/workspace/../ledger.db", "/workspace/../"+filepath.Base(filepath.Dir(first.Home))), "")
}
