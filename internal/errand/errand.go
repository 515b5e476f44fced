// Package errand lets the daemon run usher as a seat's owner, for what takes
// that person's rights: their folders, and their models' keys.
package errand

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"time"
)

// grace is how long an errand has to put things in order once it is cancelled.
const grace = 10 * time.Second

// Self is this program, also where its folder is closed to the user, as root's home is.
const Self = "/proc/self/exe"

// Command prepares `usher ARGS` for the user with that UID. Another user than
// the daemon's gets an environment of their own, whose USHER_SOCKET names the daemon.
func Command(ctx context.Context, owner int, socket string, args ...string) (*exec.Cmd, error) {
	// After an upgrade the daemon's path has another version, or nothing.
	command := exec.CommandContext(ctx, "/proc/self/exe", args...)
	command.Args[0] = os.Args[0]
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = grace
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if owner == os.Geteuid() {
		return command, nil
	}
	account, err := user.LookupId(strconv.Itoa(owner))
	if err == nil {
		command.SysProcAttr.Credential, err = credentialOf(account)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot act as user %d: %w; the administrator can add them to /etc/passwd", owner, err)
	}
	command.Path = Self
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + account.HomeDir, "USER=" + account.Username, "USHER_SOCKET=" + socket,
	}
	return command, nil
}

func credentialOf(account *user.User) (*syscall.Credential, error) {
	groups, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	return &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}, nil
}
