package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// MaxRules is the most hosts that a seat may be allowed.
const MaxRules = 1000

// ownHosts are what a seat calls its own loopback.
var ownHosts = []host{"localhost", "127.0.0.1", "::1"}

// rule allows a host, all the hosts under a domain, or with a wildcard and no host,
// any. Its port is 0 for any.
type rule struct {
	target
	wildcard bool
	// publicOnly keeps a rule from opening an address by naming it.
	publicOnly bool
}

// Rules say which hosts a seat may reach. They never change.
type Rules []rule

// ParseRules reads hosts as a person writes them, and leaves out repeats.
func ParseRules(texts []string) (Rules, error) {
	var rules Rules
	for _, text := range texts {
		r, err := parseRule(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("%.80q is no host: %w; write one such as example.com, *.example.com, example.com:443, 10.0.0.5 or *", text, err)
		}
		if !slices.Contains(rules, r) {
			rules = append(rules, r)
		}
		if len(rules) > MaxRules {
			return nil, fmt.Errorf("a seat is allowed at most %d hosts; cover several with one such as *.example.com", MaxRules)
		}
	}
	return rules, nil
}

func parseRule(text string) (r rule, err error) {
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		text = strings.TrimSuffix(rest, "/")
	}
	if strings.Contains(text, "/") {
		return r, errors.New("a host is allowed whole, with no path or range")
	}
	if name, port, err := net.SplitHostPort(text); err == nil {
		if r.port, err = parsePort(port); err != nil {
			return r, err
		}
		text = name
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	if text == "*" {
		r.wildcard = true
		return r, nil
	}
	text, r.wildcard = strings.CutPrefix(text, "*.")
	r.host, err = parseHost(text)
	if _, isAddr := r.addr(); strings.Contains(text, "*") || isAddr && r.wildcard {
		err = errors.New("a * stands alone, or before a domain")
	}
	return r, err
}

func (r rule) addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(string(r.host))
	return addr, err == nil
}

func (r rule) String() string {
	if r.wildcard {
		r.host = host(strings.TrimSuffix("*."+string(r.host), "."))
	}
	if r.port == 0 {
		return string(r.host)
	}
	return r.target.String()
}

func (r rule) hasPort(port uint16) bool { return r.port == 0 || r.port == port }

// names reports whether the rule is for that very host. To name localhost is to
// name its two addresses.
func (r rule) names(t target) bool {
	return !r.wildcard && r.hasPort(t.port) && (r.host == t.host || r.host == "localhost" && slices.Contains(ownHosts, t.host))
}

func (r rule) covers(t target) bool {
	return r.names(t) || r.wildcard && r.hasPort(t.port) && (r.host == "" || strings.HasSuffix(string(t.host), "."+string(r.host)))
}

// Strings returns the rules in their one spelling.
func (rs Rules) Strings() (texts []string) {
	for _, r := range rs {
		texts = append(texts, r.String())
	}
	return texts
}

// cover is the first decision, and is taken before a name is looked up: a look-up
// can carry data out too.
func (rs Rules) cover(t target) bool {
	return slices.ContainsFunc(rs, func(r rule) bool { return r.covers(t) })
}

// admit is the second decision, on the address that is about to be dialled. It
// returns the kind of an address that is refused, and else "".
func (rs Rules) admit(to netip.AddrPort, local []netip.Prefix) string {
	if slices.ContainsFunc(rs, func(r rule) bool { return !r.publicOnly && r.names(target{hostAt(to.Addr()), to.Port()}) }) {
		return ""
	}
	return kindOf(to.Addr(), local)
}

// Cautions returns what a person should know before allowing these hosts, a line each.
func (rs Rules) Cautions() (lines []string) {
	local, _ := localNetworks() // without them, there is only less to say
	for _, r := range rs {
		addr, isAddr := r.addr()
		switch {
		case r.wildcard && r.host == "":
			lines = append(lines, fmt.Sprintf("Caution: %s is the whole public internet.", r))
		case r.host == "localhost" || addr.IsLoopback():
			lines = append(lines, fmt.Sprintf("Caution: %s is this machine, outside the seat.", r))
		case isAddr && kindOf(addr, local) != "":
			lines = append(lines, fmt.Sprintf("Caution: %s is a %s address.", r, kindOf(addr, local)))
		}
	}
	return lines
}

// Direct returns the hosts that programs are to reach without the proxy: the seat's
// own loopback, less what a rule has given to the host's.
func (rs Rules) Direct() (hosts []string) {
	for _, h := range ownHosts {
		if !slices.Contains(rs, rule{target: target{host: h}}) {
			hosts = append(hosts, string(h))
		}
	}
	return hosts
}

// loopbackPorts returns the ports of rules such as localhost:3000. Programs reach
// those without the proxy, so they are forwarded.
func (rs Rules) loopbackPorts() (ports []int) {
	for _, r := range rs {
		if !r.wildcard && !r.publicOnly && slices.Contains(ownHosts, r.host) && CheckForward([]int{int(r.port)}) == nil {
			ports = append(ports, int(r.port))
		}
	}
	return ports
}
