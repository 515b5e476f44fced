package protocols

import "time"

// SeatRequest makes a seat. Only the name is needed.
type SeatRequest struct {
	Name string `json:"name"`
	// Size is the screen's width and height; 1280 by 800 if zero.
	Size [2]int `json:"size,omitzero"`
	// Image is NAME or NAME:VERSION of a system to have in place of the host's.
	Image string `json:"image,omitempty"`
	// Mounts are absolute paths of the host that the seat sees live and read-only.
	Mounts []string `json:"mounts,omitempty"`
	// Allow lists the hosts that the seat may reach, such as "example.com", "*.example.com:443" and "*".
	Allow []string `json:"allow,omitempty"`
	// Forward lists the ports of the host's loopback that show on the seat's.
	Forward []int `json:"forward,omitempty"`
	// Env is added to the environment of every program in the seat.
	Env map[string]string `json:"env,omitempty"`
	// TimeZone is a value of TZ, such as "Europe/Lisbon".
	TimeZone string `json:"time_zone,omitempty"`
	// Locale is a value of LANG, such as "pt_PT.UTF-8".
	Locale string `json:"locale,omitempty"`
	// Replay, if false, keeps no frames of the seat's runs.
	Replay *bool `json:"replay,omitempty"`
	// Caps that are asked for and cannot be enforced refuse the seat.
	Caps Caps `json:"caps,omitzero"`
	// Firewall refuses the seat, also at a later start, unless the daemon has loaded its nftables rule.
	Firewall bool `json:"firewall,omitempty"`
}

// Seat describes a seat.
type Seat struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Size    [2]int    `json:"size"`
	Mounts  []string  `json:"mounts,omitempty"`
	Created time.Time `json:"created"`
	// Allow has the hosts that it was made with, and those that were approved since.
	Allow   []string `json:"allow,omitempty"`
	Forward []int    `json:"forward,omitempty"`
	// Image is NAME:VERSION, unless it has the host's system. Packages are those that were approved for it.
	Image    string   `json:"image,omitempty"`
	Packages []string `json:"packages,omitempty"`
	// Work is set if its workspace is a copy of a folder.
	Work *Work `json:"work,omitempty"`
	// Running says whether the seat's sandbox has been started.
	Running bool `json:"running"`
	// Windows counts its open windows.
	Windows int `json:"windows"`
	// Held is set while a person has the seat.
	Held *Hold `json:"held,omitempty"`
	// Paused says that the hold is a pause.
	Paused bool `json:"paused,omitempty"`
	// Caps are those in force. Unenforced names the defaults that this machine cannot give it.
	Caps       Caps     `json:"caps,omitzero"`
	Unenforced []string `json:"unenforced,omitempty"`
	// Activity is set once an agent has aimed at something.
	Activity *Activity `json:"activity,omitempty"`
}
