package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// sources are the paths of the host that a sandbox is made of, with links resolved.
type sources struct {
	workspace, home string
	system          string // "" for the host's
	self            string // "" if the executable cannot be bound
	mounts          []mount
	hide            []string // none lies in another
	// bare takes away what is mounted inside the host's /usr, where root can.
	bare bool
}

type mount struct {
	asked  string // as the caller named it
	target string // where that leads, on the host and inside
	source string // where bubblewrap finds it
}

func findSources(o Options) (sources, error) {
	host := sources{workspace: resolve(o.Workspace), home: resolve(o.Home), system: resolveAny(o.System), self: bindableSelf()}
	for _, path := range o.Mounts {
		target, err := checkMount(path, o.Hide)
		if err != nil {
			return host, err
		}
		host.mounts = append(host.mounts, mount{asked: filepath.Clean(path), target: target, source: target})
	}
	slices.SortFunc(host.mounts, func(a, b mount) int { return strings.Compare(a.target, b.target) })

	var hide []string
	for _, dir := range o.Hide {
		hide = append(hide, resolve(dir))
	}
	slices.Sort(hide)
	for _, dir := range hide {
		if _, err := os.Stat(dir); !os.IsNotExist(err) && !withinAny(dir, host.hide) {
			host.hide = append(host.hide, dir)
		}
	}
	return host, nil
}

// resolveAny is resolve for a path that may be left out.
func resolveAny(path string) string {
	if path == "" {
		return ""
	}
	return resolve(path)
}

// bindableSelf returns the running executable's path, unless the file there has been replaced or removed,
// or a sandbox's own user could not run it.
func bindableSelf() string {
	running, err := os.Stat("/proc/self/exe")
	if err != nil || os.Geteuid() == 0 && running.Mode()&0o005 != 0o005 {
		return ""
	}
	path, _ := os.Readlink("/proc/self/exe")
	if there, err := os.Stat(path); err != nil || !os.SameFile(running, there) {
		return ""
	}
	return path
}

// stageDir is covered, for bubblewrap alone, by the staged sources. Nothing else of it is needed there.
const stageDir = "/dev/shm"

// staged calls run where an unprivileged user can reach the sources, even if they lie beneath a folder
// such as /root. Bubblewrap walks every source's path as that user, also with --bind-fd. So run gets a
// thread with a mount namespace of its own, which a child inherits, and the thread ends with it.
func staged(host sources, run func(sources) error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end, and /proc/self speaks of it. While we hold it, another must serve.
			defer runtime.UnlockOSThread()
			result <- staged(host, run)
			return
		}
		if err := host.stage(); err != nil {
			result <- fmt.Errorf("preparing its mounts, for which root needs CAP_SYS_ADMIN (an ordinary user does not): %w", err)
			return
		}
		result <- run(host)
	}()
	return <-result
}

// stage moves the thread to a new mount namespace, binds the sources under stageDir and points host at them.
func (host *sources) stage() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := mountAt("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	host.mounts = slices.Clone(host.mounts)
	paths := slices.DeleteFunc([]*string{&host.workspace, &host.home, &host.system, &host.self}, func(path *string) bool { return *path == "" })
	for i := range host.mounts {
		paths = append(paths, &host.mounts[i].source)
	}

	// Open first: what follows covers some of these paths.
	files := make([]*os.File, len(paths))
	defer closeAll(files...)
	for i, path := range paths {
		// The path was checked with its links resolved, so a link in it now is a swap.
		fd, err := unix.Openat2(unix.AT_FDCWD, *path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err != nil {
			return &os.PathError{Op: "open", Path: *path, Err: err}
		}
		files[i] = os.NewFile(uintptr(fd), *path)
	}
	// Bubblewrap could not cover a folder that its user cannot reach today but may tomorrow.
	for _, dir := range host.hide {
		if err := mountAt("tmpfs", dir, "tmpfs", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
			return err
		}
	}
	host.hide = nil
	if err := mountAt("tmpfs", stageDir, "tmpfs", 0, "mode=0755"); err != nil {
		return err
	}
	for i, path := range paths {
		*path = filepath.Join(stageDir, strconv.Itoa(i))
		if err := bindFile(files[i], *path); err != nil {
			return err
		}
	}
	if host.bare {
		// Overlayfs refuses a folder with a mount in it, such as systemd's ProtectKernelModules makes.
		inside, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return !beneath(m.Mountpoint, "/usr"), false })
		for _, m := range slices.Backward(inside) {
			_ = unix.Unmount(m.Mountpoint, unix.MNT_DETACH) // if it stays, the overlay's error says so
		}
	}
	return nil
}

// bindFile makes path and binds the open file or folder there, with all that is mounted in it.
func bindFile(f *os.File, path string) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.Mkdir(path, 0o700)
	} else {
		err = os.WriteFile(path, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return mountAt(fmt.Sprintf("/proc/self/fd/%d", f.Fd()), path, "", unix.MS_BIND|unix.MS_REC, "")
}

func mountAt(source, path, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, path, kind, flags, options); err != nil {
		return &os.PathError{Op: "mount", Path: path, Err: err}
	}
	return nil
}
