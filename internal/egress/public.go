package egress

import (
	"fmt"
	"slices"
)

// CheckPublic names a rule for a host that is not on the public internet.
func (rs Rules) CheckPublic() error {
	local, _ := localNetworks() // each connection is checked too
	for _, r := range rs {
		if addr, isAddr := r.addr(); isAddr && kindOf(addr, local) != "" {
			return fmt.Errorf("%s is a %s address", r, kindOf(addr, local))
		} else if r.host == "localhost" {
			return fmt.Errorf("%s is this machine", r)
		}
	}
	return nil
}

// confine returns rules as the network is to follow them.
func (n *Network) confine(rules Rules) Rules {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].publicOnly = n.publicOnly
	}
	return rules
}
