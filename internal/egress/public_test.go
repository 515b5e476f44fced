package egress

import (
	"net/netip"
	"slices"
	"testing"
)

func TestANetworkForPublicHostsAdmitsNoOtherAddressThoughARuleNamesIt(t *testing.T) {
	local := []netip.Prefix{prefix("203.0.113.9/32")}
	for text, address := range map[string]string{
		"localhost": "127.0.0.1:80", "localhost:3000": "[::1]:3000", "127.0.0.1:3000": "127.0.0.1:3000", "0.0.0.0": "0.0.0.0:80",
		"10.1.2.3": "10.1.2.3:80", "169.254.169.254": "169.254.169.254:80", "[fc00::1]": "[fc00::1]:80", "203.0.113.9": "203.0.113.9:80",
	} {
		rules, err := ParseRules([]string{text, "*"})
		if err != nil {
			t.Fatal(err)
		}
		to := netip.MustParseAddrPort(address)
		if kind := New(Options{Rules: rules}).Rules().admit(to, local); kind != "" {
			t.Errorf("%s is refused to the daemon's own user as %s", text, kind)
		}
		approved := New(Options{PublicOnly: true})
		approved.SetRules(rules)
		for _, n := range []*Network{New(Options{Rules: rules, PublicOnly: true}), approved} {
			got := n.Rules()
			if got.admit(to, local) == "" || len(got.loopbackPorts()) > 0 || !slices.Contains(got.Direct(), "localhost") {
				t.Errorf("%s leads off the public internet", text)
			}
			if got.admit(netip.MustParseAddrPort("203.0.113.10:80"), local) != "" {
				t.Errorf("beside %s, a public address is refused", text)
			}
		}
		if rules.CheckPublic() == nil && text != "203.0.113.9" { // which is local only here
			t.Errorf("%s passes for public", text)
		}
	}
}
