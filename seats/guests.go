package seats

import (
	"context"
	"os"

	"usher/internal/egress"
	"usher/protocols"
)

// isGuest reports whether an owner is another user than the daemon's.
func isGuest(owner int) bool { return owner != os.Geteuid() }

// admitHosts keeps a guest or a token from naming an address that is not public.
// The daemon connects as its own user, whom local services may trust.
func admitHosts(c Caller, hosts []string) error {
	rules, _ := egress.ParseRules(hosts) // whoever keeps them reports that
	if err := rules.CheckPublic(); err != nil && (isGuest(c.UID) || c.Token != nil) {
		return protocols.Errorf(protocols.Denied, "%v, which only the seats of the daemon's own user may reach; name a host on the public internet", err)
	}
	return nil
}

// host asks a person for hosts, if their approval could open them.
func (a asking) host(ctx context.Context) (protocols.AskReply, error) {
	if err := admitHosts(a.caller, a.Hosts.List()); err != nil {
		return protocols.AskReply{}, err
	}
	return a.person(ctx)
}
