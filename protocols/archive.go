package protocols

// Imported is a seat that was made from an archive.
type Imported struct {
	Seat Seat `json:"seat"`
	// Files and Bytes are those of /workspace and $HOME together.
	Files   int   `json:"files"`
	Bytes   int64 `json:"bytes"`
	Commits int   `json:"commits"`
	Notes   int   `json:"notes"`
	// Env names the variables that the seat has.
	Env        []string   `json:"env,omitempty"`
	LeftBehind LeftBehind `json:"left_behind"`
}

// LeftBehind names what a seat had on the host that it was exported from, and no archive gives it.
// It is the archive's word, and so untrusted.
type LeftBehind struct {
	Mounts  []string `json:"mounts,omitempty"`
	Forward []int    `json:"forward,omitempty"`
	// Allow has the hosts that are not public.
	Allow []string `json:"allow,omitempty"`
	// Work is the folder that its workspace was a copy of.
	Work    string   `json:"work,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	Wakes   int      `json:"wakes,omitempty"`
	// Packages were approved for it there.
	Packages []string `json:"packages,omitempty"`
}
