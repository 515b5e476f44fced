package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"usher/internal/firewall"
)

// NewUID returns a number that is free as a user and as a group. It is drawn at
// random, so that two state folders side by side need not know of each other.
func NewUID(taken func(uid int) bool) int {
	for {
		if uid := firewall.FirstUID + rand.IntN(firewall.LastUID-firewall.FirstUID+1); !taken(uid) && !hasAccount(uid) {
			return uid
		}
	}
}

func hasAccount(uid int) bool {
	_, noUser := user.LookupId(strconv.Itoa(uid))
	_, noGroup := user.LookupGroupId(strconv.Itoa(uid))
	return noUser == nil || noGroup == nil
}

// CheckIdentity makes sure that a seat is about to run as the user that it was
// made for, and that this is still nobody else's.
func (s Store) CheckIdentity(r Record) error {
	want := r.UID
	switch isRoot := os.Geteuid() == 0; {
	case isRoot != (r.UID != 0):
		return fmt.Errorf("seat %s was made by a daemon of another user; start Usher as that user, or make a new seat", r.Spec.Name)
	case !isRoot:
		want = os.Geteuid()
	case r.UID < firewall.FirstUID || r.UID > firewall.LastUID || hasAccount(r.UID):
		return fmt.Errorf("the UID %d of seat %s is not its own; copy its files out, and make a new seat", r.UID, r.Spec.Name)
	}
	for _, dir := range []string{s.Workspace(r.ID), s.Home(r.ID)} {
		info, err := os.Lstat(dir)
		if err != nil {
			return err
		}
		if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != want {
			return fmt.Errorf("%s must be a folder of UID %d; give it back with: chown -R %d %q", dir, want, want, dir)
		}
	}
	return nil
}
