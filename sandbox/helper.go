package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A helper is the running executable in a short-lived bubblewrap, where it is root of a user namespace
// and so may mount. On the host it is a sandbox's identity, or the caller.
type helper struct {
	path     string // its argv[0]
	args     []string
	identity *Identity
	host     sources
	output   io.Writer
	// layOut names its user namespace, and adds what it sees.
	layOut func(*plan, sources)
}

const (
	alterPath = ownDir + "/alter"
	graftPath = ownDir + "/graft"
)

func init() {
	become := map[string]func([]string) error{alterPath: runAlter, graftPath: runGraft}[os.Args[0]]
	if become == nil || os.Getpid() != 1 {
		return
	}
	// Go runs init on the main thread alone, which matters: namespaces and capabilities are a thread's.
	if err := become(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		unix.Exit(1)
	}
	unix.Exit(0)
}

// run returns when the helper and all that it started have ended.
func (h helper) run(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "bwrap")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", []string{}, h.output, h.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	h.host.self = bindableSelf()
	return h.identity.start(cmd, h.host, func(host sources) error {
		runtime.LockOSThread() // --die-with-parent watches this thread
		defer runtime.UnlockOSThread()
		var p plan
		defer func() { closeAll(p.files...) }()
		p.add("--unshare-pid", "--uid", "0", "--gid", "0", "--cap-add", "ALL", "--as-pid-1", "--die-with-parent", "--chdir", "/")
		p.add("--proc", "/proc")
		h.layOut(&p, host)
		p.executable(host.self, h.path)
		cmd.Args = append([]string{"bwrap", "--args", p.data(strings.Join(p.args, "\x00") + "\x00"), h.path}, h.args...)
		cmd.ExtraFiles = p.files
		if p.err != nil {
			return p.err
		}
		return cmd.Run()
	})
}

// overlayEscapes spells a path as overlayfs wants it among its options.
var overlayEscapes = strings.NewReplacer(`\`, `\\`, `:`, `\:`, `,`, `\,`)

// overlay mounts the folders at path, the first on top. The options may give it a folder to write to.
func overlay(source, path string, flags uintptr, options string, folders ...string) error {
	var escaped []string
	for _, folder := range folders {
		escaped = append(escaped, overlayEscapes.Replace(folder))
	}
	err := mountAt(source, path, "overlay", flags|unix.MS_NOSUID|unix.MS_NODEV, "userxattr,lowerdir="+strings.Join(escaped, ":")+options)
	if err != nil {
		return fmt.Errorf("%w. That takes Linux 5.11 or later, a state folder on a file system such as ext4, and an image if something is mounted inside %s", err, folders[len(folders)-1])
	}
	return nil
}
