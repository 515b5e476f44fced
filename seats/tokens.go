package seats

import (
	"reflect"
	"slices"
	"strings"

	"usher/protocols"
)

// What the holder of a token may have a seat do. The rest uses the rights that the daemon's own user
// has over its machine, and so, until it is listed, does whatever is added later.
var (
	tokenAsks   = []string{"help", "host", "apply", "remember", "message", "package"}
	tokenTopics = []string{"log", "inbox", "memory", "system", "npu", "package", "notifications", "wakes"}
	// tokenSettings has fields of protocols.SeatRequest.
	tokenSettings = []string{"name", "size", "image", "allow", "env", "time_zone", "locale", "replay", "caps", "firewall"}
)

// Sees reports whether the caller may know of their user's seat of that name.
func (c Caller) Sees(seat string) bool { return c.Token == nil || c.Token.Covers(seat) }

// MayAsk reports whether the caller may make a request of that kind.
func (c Caller) MayAsk(kind string) bool { return c.Token == nil || slices.Contains(tokenAsks, kind) }

// admitName refuses a name for a new seat that its maker could not see.
func (c Caller) admitName(seat string) error {
	if c.Sees(seat) {
		return nil
	}
	return protocols.Errorf(protocols.Denied, "the token %s covers only the seats %s, and not %.64q; give the seat such a name",
		c.Token.Name, strings.Join(c.Token.Seats, ", "), seat)
}

// admitSpec refuses a seat that its maker may not have.
func admitSpec(c Caller, spec protocols.SeatRequest) error {
	for field, value := range reflect.ValueOf(spec).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		unset := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if c.Token != nil && !unset && !slices.Contains(tokenSettings, name) {
			return protocols.Errorf(protocols.Denied,
				"only the daemon's own user can make a seat with %q, which opens the daemon's machine to it; leave that out, or have the seat made there", name)
		}
	}
	return admitHosts(c, spec.Allow)
}

func admitAsk(c Caller, r protocols.AskRequest) error {
	kind := r.For
	if r.When != "" {
		kind = "wake"
	}
	if r.ID != "" || c.MayAsk(kind) {
		return nil
	}
	return protocols.Errorf(protocols.Denied, "a remote agent cannot ask for %s, which uses the rights of the daemon's own user; it can ask for %s",
		kind, strings.Join(tokenAsks, ", "))
}

func admitTopic(c Caller, topic string) error {
	if c.Token == nil || slices.Contains(tokenTopics, topic) {
		return nil
	}
	return protocols.Errorf(protocols.Denied, "a remote agent cannot see %s, which uses the rights of the daemon's own user", topic)
}

// IDs returns those of the caller's seats, with the removed ones whose files are kept.
func (m *Manager) IDs(c Caller) []string {
	m.changing.Lock() // a seat that is being made has its first entry in the ledger already
	defer m.changing.Unlock()
	ids := []string{}
	for _, s := range m.all() {
		if s.isOf(c) {
			ids = append(ids, s.id)
		}
	}
	for _, r := range m.kept {
		if r.Owner == c.UID && c.Sees(r.Spec.Name) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (s *Seat) isOf(c Caller) bool { return s.owner == c.UID && c.Sees(s.name) }
