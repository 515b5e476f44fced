// Package firewall keeps the seats of a root daemon off the machine's network, should a
// program ever leave its seat's network namespace.
//
// One nftables rule drops what the seats' UIDs send. Its table belongs to the netlink socket
// that made it: nobody else can change or flush it, each daemon has its own, and the kernel
// removes it when the daemon ends in any way.
package firewall

import (
	"errors"
	"os"

	"github.com/google/nftables"

	"usher/protocols"
)

// Seats of a root daemon get their UIDs from the range that systemd leaves unused, above
// those of users, containers and subordinate ids.
const (
	FirstUID = 1_879_048_192
	LastUID  = 2_147_048_191
)

var (
	errOff     = errors.New("the daemon was started with it off, which lasts until `usher stop`")
	errNotRoot = errors.New("only the seats of a root daemon have UIDs of their own")
)

// Wall is the rule, or the reason that there is none. A nil Wall is one that is turned off.
type Wall struct {
	owner    *nftables.Conn
	missing  error
	required bool
}

// Raise loads the rule in this process's network namespace, if it can. Without a rule that
// is required, Check refuses every seat.
func Raise(required bool) *Wall {
	w := &Wall{missing: errNotRoot, required: required}
	if os.Geteuid() == 0 {
		w.owner, w.missing = load()
	}
	return w
}

// Missing says why the rule is not loaded, or is nil.
func (w *Wall) Missing() error {
	if w == nil {
		return errOff
	}
	return w.missing
}

// Unenforced reports whether seats go without a rule that they would have by default.
func (w *Wall) Unenforced() bool {
	return w != nil && w.missing != nil && !errors.Is(w.missing, errNotRoot)
}

// Check refuses a seat if the rule is missing, and the seat or the daemon has asked for it.
func (w *Wall) Check(asked bool) error {
	if err := w.Missing(); err != nil && (asked || w != nil && w.required) {
		return protocols.Errorf(protocols.Denied,
			"the firewall was asked for, and its rule is not loaded (%v); `usher doctor` has the cure, or make the seat anew without `firewall` and USHER_FIREWALL", err)
	}
	return nil
}

// Close takes the rule away.
func (w *Wall) Close() {
	if w != nil && w.owner != nil {
		_ = w.owner.CloseLasting()
	}
}
