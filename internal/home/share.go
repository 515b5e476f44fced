package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"usher/protocols"
)

// usualSharedSocket is under /run, which no seat can mount.
const usualSharedSocket = "/run/usher/usher.sock"

// Share has the other users whom a root daemon serves, and where.
type Share struct {
	Users  []User `toml:"users"`
	Group  string `toml:"group"`
	Socket string `toml:"socket"`
	// InspectUnits takes the place of Config's for their seats.
	InspectUnits []string `toml:"inspect_units"`
}

// User is a login name or a UID.
type User string

// UnmarshalText takes a number too.
func (u *User) UnmarshalText(text []byte) error {
	*u = User(text)
	return nil
}

func (u User) uid() (int, error) {
	number := string(u)
	if account, err := user.Lookup(number); err == nil {
		number = account.Uid
	}
	uid, err := strconv.ParseUint(number, 10, 32)
	return int(uid), err
}

func (u User) is(uid int) bool {
	named, err := u.uid()
	return err == nil && named == uid
}

// LoadConfigFor returns the daemon's configuration as it holds for the seats of a user. Another user than
// the daemon's has only the units and destinations that it gives them, and no error quotes the file to them.
func LoadConfigFor(uid int) (Config, error) {
	config, err := LoadConfig()
	if uid == os.Geteuid() {
		return config, err
	} else if err != nil {
		return Config{}, protocols.Errorf(protocols.Denied, "the daemon's configuration has a fault; ask the administrator to run `usher doctor`")
	}
	config.InspectUnits = config.Share.InspectUnits
	maps.DeleteFunc(config.Destinations, func(_ string, d Destination) bool {
		return !slices.ContainsFunc(d.Users, func(u User) bool { return u.is(uid) })
	})
	return config, nil
}

// Guests returns the UIDs of the users and of the group's members, less root's own. A number needs no account.
func (s Share) Guests() (uids []int, err error) {
	if (len(s.Users) > 0 || s.Group != "") && os.Geteuid() != 0 {
		return nil, errors.New("[share]: only a root daemon can keep users' seats apart; run it as root, or leave the users out")
	}
	members, err := s.members()
	if err != nil {
		return nil, err
	}
	for _, name := range append(members, s.Users...) {
		uid, err := name.uid()
		if err != nil {
			return nil, fmt.Errorf("[share]: /etc/passwd has no user %.64q; write a login name from there, or the number that `id -u NAME` prints", name)
		}
		if uid != 0 && !slices.Contains(uids, uid) {
			uids = append(uids, uid)
		}
	}
	return uids, nil
}

// ListenShared opens a socket to which every user can connect, in place of any that a dead daemon left.
func ListenShared(ctx context.Context, path string) (*net.UnixListener, error) {
	path = cmp.Or(path, usualSharedSocket)
	listener, err := listenForAll(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot serve other users on %s: %w; choose another socket in [share]", path, err)
	}
	return listener, nil
}

func listenForAll(ctx context.Context, path string) (*net.UnixListener, error) {
	if !filepath.IsAbs(path) || len(path) > maxSocketPath {
		return nil, fmt.Errorf("that is no absolute path of up to %d bytes", maxSocketPath)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	// Whoever can write there could have the Chmod below follow a link.
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || owner(dir) != os.Geteuid() || dir.Mode()&0o022 != 0 {
		return nil, cmp.Or(err, errors.New("another user can write to its folder"))
	}
	if Answering(ctx, path) == nil {
		return nil, errors.New("another daemon listens there")
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Answering fails unless a daemon listens on a shared socket. None is ever started there.
func Answering(ctx context.Context, socket string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil && chosenSocket() == "" {
		return fmt.Errorf("the system's daemon does not answer (%w); start it with `sudo systemctl start usher`, or set USHER_HOME to use a daemon of your own", err)
	} else if err != nil {
		return fmt.Errorf("no daemon answers at USHER_SOCKET (%w); ask the administrator to start it, or unset the variable to use a daemon of your own", err)
	}
	return conn.Close()
}
