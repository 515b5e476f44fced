package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// errnoOf makes a system call for each argument, which is a list of numbers, and prints how it fails.
const errnoOf = `import ctypes, errno, sys
libc = ctypes.CDLL(None, use_errno=True)
for call in sys.argv[1:]:
    failed = libc.syscall(*[ctypes.c_long(int(n)) for n in call.split()]) < 0
    print(errno.errorcode[ctypes.get_errno()] if failed else "ok")`

func TestTheFilterRefusesWhatNamespacesDoNotDivide(t *testing.T) {
	// Without the filter, each of these would fail for its arguments or do nothing.
	var calls []string
	var want string
	for _, test := range []struct {
		want string
		call []int64
	}{
		{"EPERM", []int64{unix.SYS_KEYCTL, -1}},
		{"EPERM", []int64{unix.SYS_ADD_KEY, 0, 0, 0, 0, 0}},
		{"EPERM", []int64{unix.SYS_REQUEST_KEY, 0, 0, 0, 0}},
		{"EPERM", []int64{unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, 0, 0, 0}},
		{"EPERM", []int64{unix.SYS_PROCESS_VM_READV, 0, 0, 0, 0, 0, 0}},
		{"EPERM", []int64{unix.SYS_PIDFD_GETFD, -1, -1, 0}},
		{"EPERM", []int64{unix.SYS_SETNS, -1, 0}},
		{"EPERM", []int64{unix.SYS_MOUNT, 0, 0, 0, 0, 0}},
		{"EPERM", []int64{unix.SYS_IO_URING_SETUP, 0, 0}},
		{"EPERM", []int64{unix.SYS_BPF, -1, 0, 0}},
		{"EPERM", []int64{unix.SYS_IOCTL, -1, unix.TIOCSTI, 0}},
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 1<<32 | unix.TIOCSTI, 0}},
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x50009401, 0}}, // BTRFS_IOC_SNAP_CREATE
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x50009417, 0}}, // BTRFS_IOC_SNAP_CREATE_V2
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x5000940e, 0}}, // BTRFS_IOC_SUBVOL_CREATE
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x50009418, 0}}, // BTRFS_IOC_SUBVOL_CREATE_V2
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x5000943f, 0}}, // BTRFS_IOC_SNAP_DESTROY_V2
		{"EPERM", []int64{unix.SYS_IOCTL, -1, 0x4008941a, 0}}, // BTRFS_IOC_SUBVOL_SETFLAGS
		{"EBADF", []int64{unix.SYS_IOCTL, -1, unix.TIOCGWINSZ, 0}},
		{"EAFNOSUPPORT", []int64{unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM, 0}},
		{"EAFNOSUPPORT", []int64{unix.SYS_SOCKET, unix.AF_PACKET, unix.SOCK_RAW, 0}},
		{"EPROTONOSUPPORT", []int64{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_NETFILTER}},
		{"ok", []int64{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE}},
		{"ok", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, 0}},
		{"ENOSYS", []int64{x32Calls | unix.SYS_KEYCTL, -1}},
		{"ok", []int64{unix.SYS_UNSHARE, unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWNS}},
		{"EPERM", []int64{unix.SYS_FSOPEN, 0, 0}}, // though it is root of that namespace now
	} {
		call := fmt.Sprint(test.call)
		calls, want = append(calls, call[1:len(call)-1]), want+"\n"+test.want
	}
	s := startWith(t, options(t))
	expect(t, s, python(errnoOf, calls...), want[1:])
	expect(t, s, bash("grep -h ^Seccomp: /proc/{1,self}/status; cat /proc/keys 2>/dev/null || echo closed"), "Seccomp:\t2\nSeccomp:\t2\nclosed")
}

func TestACallOfAnotherABIEndsItsProgram(t *testing.T) {
	if runtime.GOARCH != "amd64" { // where a program can change its ABI as it runs
		return
	}
	o := options(t)
	writeFile(t, o.Workspace+"/getpid.c", `int main(void) { int call = 20; __asm__ volatile("int $0x80" : "+a"(call)); return 0; }`)
	succeed(t, exec.Command("sh", "-c", `cd "$0" && gcc getpid.c && chmod 755 a.out`, o.Workspace))
	want := "SYS"
	if exec.Command(o.Workspace+"/a.out").Run() != nil { // this kernel has no such ABI
		want = "SEGV"
	}
	expect(t, startWith(t, o), bash("ulimit -c 0; { ./a.out; } 2>/dev/null; kill -l $?"), want)
}
