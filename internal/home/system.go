package home

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Where deploy/usher.service has its configuration and its own user's socket, and where groups are listed.
var (
	systemConfig = "/etc/usher/config.toml"
	systemSocket = "/var/lib/usher/" + socketName
	groupFile    = "/etc/group"
)

// SharedSocket returns the socket of the daemon that this user has in place of one of their own, or "".
// That is the one of USHER_SOCKET, or without USHER_HOME the system service, if that is for them.
func SharedSocket() string {
	if socket := chosenSocket(); socket != "" || os.Getenv("USHER_HOME") != "" {
		return socket
	}
	return serviceSocket(os.Geteuid())
}

func chosenSocket() string { return strings.TrimSpace(os.Getenv("USHER_SOCKET")) }

// serviceSocket keeps the users of [share] to the service also while it is down, or their seats would seem
// to be gone. Root is not named there, and has the service while it runs.
func serviceSocket(uid int) string {
	if uid == 0 {
		if _, err := os.Stat(systemSocket); err != nil {
			return ""
		}
		return systemSocket
	}
	var config struct{ Share Share }
	if _, err := toml.DecodeFile(systemConfig, &config); err != nil {
		return ""
	}
	members, _ := config.Share.members() // the service says what is wrong with its group
	if !slices.ContainsFunc(append(members, config.Share.Users...), func(u User) bool { return u.is(uid) }) {
		return ""
	}
	return cmp.Or(config.Share.Socket, usualSharedSocket)
}

// members returns the accounts that the group lists. Package os/user cannot list them.
func (s Share) members() (users []User, err error) {
	if s.Group == "" {
		return nil, nil
	}
	groups, err := os.ReadFile(groupFile)
	if err != nil {
		return nil, fmt.Errorf("[share]: %w", err)
	}
	for line := range strings.Lines(string(groups)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 4 && fields[0] == s.Group {
			for name := range strings.SplitSeq(fields[3], ",") {
				if _, err := User(name).uid(); err == nil {
					users = append(users, User(name))
				}
			}
			return users, nil
		}
	}
	return nil, fmt.Errorf("[share]: %s has no group %.64q; make it with groupadd, or leave it out", groupFile, s.Group)
}
