package inspect

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"usher/protocols"
)

// Unit is the full name of a systemd unit that the configuration allows.
type Unit struct{ name string }

var unitTypes = []string{".service", ".socket", ".timer", ".target", ".mount", ".automount", ".path", ".swap", ".slice", ".scope", ".device"}

// fullName adds what systemctl would.
func fullName(name string) string {
	if slices.Contains(unitTypes, path.Ext(name)) {
		return name
	}
	return name + ".service"
}

// Choose returns the allowed unit that a query names. The name is the list's, so no query reaches a program.
func Choose(allowed []string, query string) (Unit, error) {
	if len(allowed) == 0 {
		return Unit{}, protocols.Errorf(protocols.Denied, `no unit may be inspected; a person allows some with inspect_units = ["nginx.service"] in the daemon's config.toml, under [share] for its other users`)
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		if names[i] = fullName(name); names[i] == fullName(query) {
			return Unit{names[i]}, nil
		}
	}
	choices := strings.Join(names, ", ")
	if query == "" {
		return Unit{}, protocols.Errorf(protocols.BadRequest, `"query" must name a unit, one of: %s`, choices)
	}
	return Unit{}, protocols.Errorf(protocols.Denied, "unknown unit %.64q; the choices are: %s. A person adds others to inspect_units in the daemon's config.toml", query, choices)
}

// properties leaves out a unit's command lines and environment, which often hold keys.
var properties = []string{
	"Id", "Description", "LoadState", "ActiveState", "SubState", "UnitFileState", "StateChangeTimestamp",
	"Result", "MainPID", "ExecMainStatus", "NRestarts", "StatusText", "MemoryCurrent", "TasksCurrent", "NextElapseUSecRealtime",
}

// Status tells how the unit stands, in systemd's own terms.
func (u Unit) Status(ctx context.Context) ([]Fact, error) {
	out, err := run(ctx, "systemctl", "show", "--no-pager", "--no-ask-password", "--property="+strings.Join(properties, ","), "--", u.name)
	if err != nil {
		return nil, err
	}
	values := fields(out.stdout, "=")
	if out.failed || len(values) == 0 { // in a chroot it prints nothing, and succeeds
		return nil, out.failure()
	}
	var facts []Fact
	for _, name := range properties {
		if value := values[name]; value != "" && value != "[not set]" {
			facts = append(facts, Fact{name, value})
		}
	}
	return facts, nil
}

// Entry is one of a journal's.
type Entry struct {
	Time time.Time
	// Priority is syslog's word for it, or empty.
	Priority string
	Message  string
}

var priorities = map[string]string{"0": "emerg", "1": "alert", "2": "crit", "3": "err", "4": "warning", "5": "notice", "6": "info", "7": "debug"}

// Journal returns the unit's last 100 entries, the newest first.
func (u Unit) Journal(ctx context.Context) ([]Entry, error) {
	// Only in JSON can a message not pass for several entries.
	out, err := run(ctx, "journalctl", "--no-pager", "--reverse", "--lines=100", "--all", "--output=json", "--output-fields=MESSAGE,PRIORITY", "--unit="+u.name)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for line := range strings.Lines(out.stdout) {
		var e struct {
			Micros            int64 `json:"__REALTIME_TIMESTAMP,string"`
			Priority, Message json.RawMessage
		}
		if json.Unmarshal([]byte(line), &e) == nil {
			entries = append(entries, Entry{time.UnixMicro(e.Micros).UTC(), priorities[fieldText(e.Priority)], fieldText(e.Message)})
		}
	}
	switch {
	case len(entries) == 0 && (strings.Contains(out.stderr, "not seeing messages") || strings.Contains(out.stderr, "insufficient permissions")):
		return nil, protocols.Errorf(protocols.Denied, "the daemon's user may not read the system's journal; a person adds it to the group systemd-journal, and restarts the daemon")
	case out.failed:
		return nil, out.failure()
	case len(entries) == 0 && out.cut:
		return nil, protocols.Errorf(protocols.Limit, "the unit's last entry has over %d MiB; a person can read it with journalctl", maxOutput>>20)
	}
	return entries, nil
}

// fieldText reads a field, which is a string, or a list of bytes if it is not all printable.
func fieldText(field json.RawMessage) string {
	var text string
	var data []byte
	if json.Unmarshal(field, &text) == nil {
		return text
	} else if json.Unmarshal(field, &data) == nil {
		return string(data)
	}
	return string(field) // the field is missing, or the entry has it twice
}
