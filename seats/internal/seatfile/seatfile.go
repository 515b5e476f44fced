// Package seatfile writes and reads the archive in which a seat moves to another host.
//
// It is a gzipped tar stream, whose checksum shows damage anywhere in it. It is written and read in one pass,
// in this order:
//
//	seat.json    the Header, first, so that a seat which cannot be made is refused at once
//	notes.jsonl  a memory.Dump
//	home/…, workspace/…
//	history/…    the parts of a worldline
//
// What is read is untrusted. The header has a type of its own, and not that of a request for a seat, so that
// a setting travels only once somebody has decided that an archive may give it.
package seatfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"usher/internal/egress"
	"usher/protocols"
)

const (
	format  = "usher-seat"
	version = 1

	headerName    = "seat.json"
	notesName     = "notes.jsonl"
	homeName      = "home"
	workspaceName = "workspace"
	historyName   = "history"
)

// Header is all of a seat but its files, history and notes.
type Header struct {
	Format   string   `json:"format"`
	Version  int      `json:"version"`
	Name     string   `json:"name"`
	Settings Settings `json:"settings"`
	// Refs is above every ref that the seat has given out, and that its notes may name.
	Refs       uint32               `json:"refs"`
	LeftBehind protocols.LeftBehind `json:"left_behind"`
}

// Settings are those that mean the same on any host.
type Settings struct {
	Size     [2]int            `json:"size"`
	Allow    []string          `json:"allow,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	TimeZone string            `json:"time_zone,omitempty"`
	Locale   string            `json:"locale,omitempty"`
	Replay   *bool             `json:"replay,omitempty"`
	Caps     protocols.Caps    `json:"caps,omitzero"`
	Firewall bool              `json:"firewall,omitempty"`
	// Image has no version, as each host numbers its own.
	Image string `json:"image,omitempty"`
}

// NewHeader returns that of a seat which was made by a request.
func NewHeader(r protocols.SeatRequest) Header {
	h := Header{
		Format: format, Version: version, Name: r.Name,
		Settings:   Settings{Size: r.Size, Allow: r.Allow, Env: r.Env, TimeZone: r.TimeZone, Locale: r.Locale, Replay: r.Replay, Caps: r.Caps, Firewall: r.Firewall},
		LeftBehind: protocols.LeftBehind{Mounts: r.Mounts, Forward: r.Forward},
	}
	h.Settings.Image, _, _ = strings.Cut(r.Image, ":")
	h.leavePrivateHosts()
	return h
}

// leavePrivateHosts is for both ends: an address such as localhost names another machine there.
func (h *Header) leavePrivateHosts() {
	var public []string
	for _, host := range h.Settings.Allow {
		rules, _ := egress.ParseRules([]string{host}) // whoever makes the seat reports that
		if rules.CheckPublic() == nil {
			public = append(public, host)
		} else {
			h.LeftBehind.Allow = append(h.LeftBehind.Allow, host)
		}
	}
	h.Settings.Allow = public
}

// Under returns a request with these settings wherever it has none of its own. Hosts and variables add up.
func (s Settings) Under(r protocols.SeatRequest) protocols.SeatRequest {
	env := map[string]string{}
	maps.Copy(env, s.Env)
	maps.Copy(env, r.Env)
	r.Env, r.Allow, r.Firewall = env, slices.Concat(s.Allow, r.Allow), s.Firewall || r.Firewall
	r.Size, r.TimeZone, r.Locale, r.Replay = cmp.Or(r.Size, s.Size), cmp.Or(r.TimeZone, s.TimeZone), cmp.Or(r.Locale, s.Locale), cmp.Or(r.Replay, s.Replay)
	r.Image = cmp.Or(r.Image, s.Image)
	r.Caps = protocols.Caps{
		Memory: cmp.Or(r.Caps.Memory, s.Caps.Memory), Processes: cmp.Or(r.Caps.Processes, s.Caps.Processes),
		CPUs: cmp.Or(r.Caps.CPUs, s.Caps.CPUs), Tmp: cmp.Or(r.Caps.Tmp, s.Caps.Tmp), Disk: cmp.Or(r.Caps.Disk, s.Caps.Disk),
	}
	return r
}
