package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
)

// refusedCalls fail with EPERM. Browsers build their own sandboxes out of user namespaces, so unshare,
// clone and chroot stay, and what a program could do as root of such a namespace is refused here instead.
var refusedCalls = []uint32{
	// The keyrings have no namespace, and the session's is the caller's.
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	// Other processes.
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_SETNS,
	// Mounts. With them, an ordinary user's sandbox could mount its own cgroup and lift its caps.
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR, unix.SYS_MOVE_MOUNT,
	unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT,
	// Large parts of the kernel that applications do without. What io_uring does, no filter sees.
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	// The machine's own business.
	unix.SYS_SYSLOG, unix.SYS_ACCT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_REBOOT,
	unix.SYS_KEXEC_LOAD, unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE,
}

var (
	// refusedIoctls type into a terminal, or reach past a mount of Btrfs.
	refusedIoctls = append([]uint32{unix.TIOCSTI, unix.TIOCLINUX}, btrfs.Unconfined...)
	// Sockets are of these families, or of these kinds of netlink. AF_VSOCK, for one, would reach a
	// virtual machine's host from any network namespace.
	allowedFamilies = []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6}
	allowedNetlinks = []uint32{unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG, unix.NETLINK_KOBJECT_UEVENT}

	// auditArches has the little-endian processors on which a socket is made by socket(2) alone.
	auditArches = map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "arm": unix.AUDIT_ARCH_ARM,
		"riscv64": unix.AUDIT_ARCH_RISCV64, "loong64": unix.AUDIT_ARCH_LOONGARCH64,
	}
)

// x32Calls is the first number of amd64's other ABI, which has the same audit architecture.
const x32Calls = 1 << 30

// filter returns the seccomp program of every sandbox, as the kernel takes it. It is not built with
// elastic/go-seccomp-bpf, whose 1.6.0 gives the calls of a foreign ABI the default action, here "allow".
// The feigned calls succeed without doing anything.
func filter(feigned ...uint32) ([]byte, error) {
	arch, ok := auditArches[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("there is no seccomp filter for %s; use an amd64 or arm64 machine", runtime.GOARCH)
	}
	// The fields of struct seccomp_data. The kernel reads only the low half of these arguments.
	loadCall, loadArch := load(0), load(4)
	loadArg := func(n uint32) []bpf.Instruction { return load(16 + 8*n) }
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	fail := func(errno unix.Errno) []bpf.Instruction { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

	program, err := bpf.Assemble(slices.Concat(
		loadArch, when(bpf.JumpNotEqual, arch, verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		loadCall, when(bpf.JumpGreaterOrEqual, x32Calls, fail(unix.ENOSYS)),
		when(bpf.JumpEqual, unix.SYS_IOCTL, loadArg(1), whenAny(refusedIoctls, fail(unix.EPERM)), allow),
		whenAny([]uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR},
			loadArg(0), whenAny(allowedFamilies, allow),
			when(bpf.JumpEqual, unix.AF_NETLINK, loadArg(2), whenAny(allowedNetlinks, allow), fail(unix.EPROTONOSUPPORT)),
			fail(unix.EAFNOSUPPORT)),
		whenAny(refusedCalls, fail(unix.EPERM)),
		whenAny(feigned, fail(0)),
		allow,
	))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, program)
}

func load(offset uint32) []bpf.Instruction {
	return []bpf.Instruction{bpf.LoadAbsolute{Off: offset, Size: 4}}
}

func verdict(action uint32) []bpf.Instruction { return []bpf.Instruction{bpf.RetConstant{Val: action}} }

// when runs a body, which ends in a verdict, if what was loaded last passes a test.
func when(test bpf.JumpTest, value uint32, body ...[]bpf.Instruction) []bpf.Instruction {
	then := slices.Concat(body...)
	return slices.Insert(then, 0, bpf.Instruction(bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}))
}

func whenAny(values []uint32, body ...[]bpf.Instruction) (program []bpf.Instruction) {
	for _, value := range values {
		program = append(program, when(bpf.JumpEqual, value, body...)...)
	}
	return program
}
