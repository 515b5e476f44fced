package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Alteration is a command that installs something, and whose changes to a system are kept apart from it.
type Alteration struct {
	// System is as in Options. Of the host's, the command sees the programs, but not /etc, /opt and /var.
	System string
	// Folder belongs to the identity, with all in it. What is in its "under" lies over the system, and its
	// "input" shows at /run/input. Its "changes" gets what the command wrote, as overlayfs's upper folder.
	Folder string
	// Identity is as in Options.
	Identity *Identity
	// Argv starts with an absolute path. Env is all the environment.
	Argv, Env []string
	Output    io.Writer
}

const alterFolder = ownDir + "/folder"

// Alter runs the command behind a sandbox's fence, with no network. It seems to be root there, and is told
// that it has changed a file's owner when it tries, but every file stays the identity's.
func Alter(ctx context.Context, a Alteration) error {
	if err := a.Identity.check(); err != nil {
		return err
	}
	host := sources{workspace: resolve(a.Folder), system: resolveAny(a.System), bare: a.System == ""}
	return helper{path: alterPath, args: a.Argv, identity: a.Identity, host: host, output: a.Output, layOut: a.layOut}.run(ctx)
}

func (a Alteration) layOut(p *plan, host sources) {
	p.add("--unshare-user", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup", "--hostname", hostname, "--dev", "/dev")
	p.hideKeys()
	p.tmpfs("/tmp", "1777", tempSize)
	p.tmpfs("/run", "0755", smallSize)
	p.add("--dir", "/root", "--dir", "/home", "--dir", "/srv", "--dir", "/run/lock")
	for _, top := range tops {
		if host.system != "" || !slices.Contains([]string{"/etc", "/opt", "/var"}, top) {
			p.exposeFrom(host.system, top, nil)
		}
	}
	p.add("--bind", host.workspace, alterFolder, "--ro-bind", filepath.Join(host.workspace, "input"), "/run/input")
	for _, v := range a.Env {
		name, value, _ := strings.Cut(v, "=")
		p.add("--setenv", name, value)
	}
}

// runAlter makes the system writable, gives up the means to, and becomes the command.
func runAlter(argv []string) error {
	unix.Umask(0o022)
	for _, top := range tops {
		under, changes, work := alterFolder+"/under"+top, alterFolder+"/changes"+top, alterFolder+"/work"+top
		if !isFolder(top) && !isFolder(under) {
			continue
		}
		for _, dir := range []string{top, under, changes, work} {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
		}
		if err := overlay("overlay", top, 0, ",upperdir="+changes+",workdir="+work, under, top); err != nil {
			return err
		}
	}
	if err := errors.Join(unix.Unmount(alterFolder, unix.MNT_DETACH), closeInherited(), keepFileCapabilities(), loadFilter(feignedCalls())); err != nil {
		return err
	}
	return &os.PathError{Op: "run", Path: argv[0], Err: unix.Exec(argv[0], argv, os.Environ())}
}

// keepFileCapabilities leaves the next program only root's way with the files of its own namespace.
func keepFileCapabilities() error {
	for c := uintptr(0); ; c++ {
		if c == unix.CAP_DAC_OVERRIDE || c == unix.CAP_FOWNER {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // there is no such capability
		} else if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	const kept = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]))
}

// feignedCalls succeed and do nothing: there is no other user to give a file to or to become, and the
// caller flushes the changes once, if it keeps them.
func feignedCalls() []uint32 {
	older := map[string][]uint32{"amd64": {92, 94}, "arm": {198, 207, 212}} // chown and its kin
	return append(older[runtime.GOARCH], unix.SYS_FCHOWN, unix.SYS_FCHOWNAT,
		unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID, unix.SYS_SETRESUID, unix.SYS_SETRESGID, unix.SYS_SETGROUPS,
		unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNC, unix.SYS_SYNCFS)
}

func loadFilter(feigned []uint32) error {
	program, err := filter(feigned...)
	if err != nil {
		return err
	}
	fprog := unix.SockFprog{Len: uint16(len(program) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&fprog))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
