package daemon

import (
	"fmt"
	"net"
	"slices"
	"strconv"

	"usher/internal/firewall"
	"usher/protocols"
)

// right is what a caller must have to use a route.
type right string

const (
	// drive is making, using and removing seats, as an agent's loop does.
	drive right = "drive"
	// watch is reading what agents do and ask.
	watch right = "watch"
	// approve is deciding what only a person may.
	approve right = "approve"
	// administer is what touches every user of the daemon, or its machine.
	administer right = "administer"
)

// nobody is the user of a peer whom the kernel would not name.
const nobody = -1

// rightsOf returns what any unconfined process of a user may do, with what is that
// user's. Root gets nothing from another user's daemon.
func (s *server) rightsOf(uid int) []right {
	switch {
	case uid == s.uid:
		return []right{drive, watch, approve, administer}
	case slices.Contains(s.guests, uid):
		return []right{drive, watch, approve}
	}
	return nil
}

func (s *server) admit(uid int, needed right) error {
	switch rights := s.rightsOf(uid); {
	case slices.Contains(rights, needed):
		return nil
	case rights != nil:
		return protocols.Errorf(protocols.Denied, "only the daemon's own user may do that, as it serves others too; ask the administrator")
	}
	return protocols.Errorf(protocols.Denied,
		"user %d has no right to %s here; have root name you in its daemon's [share] and restart that, or use a daemon of your own, with a USHER_HOME of your own", uid, needed)
}

// admitMounts keeps a caller from reading the host with the daemon's access to it.
func (s *server) admitMounts(uid int, mounts []string) error {
	if len(mounts) > 0 && uid != s.uid {
		return protocols.Errorf(protocols.Denied, "only the daemon's own user can mount a path; copy the files in instead")
	}
	return nil
}

// admitNetwork keeps a caller from the host's loopback. Package seats holds their hosts to public ones.
func (s *server) admitNetwork(uid int, wanted protocols.SeatRequest) error {
	if len(wanted.Forward) > 0 && uid != s.uid {
		return protocols.Errorf(protocols.Denied, "only the daemon's own user can forward a port; run the server in the seat instead")
	}
	return nil
}

// admitPorts keeps a guest from listening where only the daemon could.
func (s *server) admitPorts(uid int, wanted protocols.WatchRequest) error {
	const firstUnprivileged = 1024
	isFree := func(port int) bool { return port == 0 || port >= firstUnprivileged }
	_, text, _ := net.SplitHostPort(wanted.VNC)
	port, err := strconv.Atoi(text)
	if uid == s.uid || isFree(wanted.ConsolePort) && (wanted.VNC == "" || err == nil && isFree(port)) {
		return nil
	}
	return protocols.Errorf(protocols.Denied, "only the daemon's own user can watch on a Unix socket or a port under %d; choose a port from there up, or none", firstUnprivileged)
}

// checkGuests refuses a UID that a sandbox could have, as its programs could then approve.
func checkGuests(uids []int) error {
	for _, uid := range uids {
		if uid >= firewall.FirstUID {
			return fmt.Errorf("[share]: the UIDs from %d up are those of seats; leave %d out", firewall.FirstUID, uid)
		}
	}
	return nil
}
