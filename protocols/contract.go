package protocols

// Contract says what an agent in a seat may and may not do, under the policy in force.
type Contract struct {
	// Seat is its name. Exists is false for one that has only been described.
	Seat   string `json:"seat,omitempty"`
	Exists bool   `json:"exists"`
	// KeptFiles says that a removed seat of that name has left it a workspace.
	KeptFiles bool   `json:"kept_files,omitempty"`
	Size      [2]int `json:"size"`
	// Work is the folder that its workspace is a copy of.
	Work    string   `json:"work,omitempty"`
	Mounts  []string `json:"mounts"`
	Allow   []string `json:"allow"`
	Forward []int    `json:"forward"`
	// Image and Packages are as in a Seat.
	Image    string   `json:"image,omitempty"`
	Packages []string `json:"packages,omitempty"`
	// Env and Secrets have names, and no values.
	Env     []string `json:"env"`
	Secrets []string `json:"secrets"`
	// Units are the systemd units that it may inspect.
	Units []string `json:"units"`
	// Caps and Unenforced are as in a Seat.
	Caps       Caps     `json:"caps"`
	Unenforced []string `json:"unenforced"`

	// May and MayNot put that into words, with what holds for every seat.
	May    []string   `json:"may"`
	MayNot []string   `json:"may_not"`
	Asks   []AskTerms `json:"asks"`
}

// AskTerms say what becomes of one kind of request.
type AskTerms struct {
	For string `json:"for"`
	// DecidedBy is "person", "policy", or "nobody" if it is always refused.
	DecidedBy string `json:"decided_by"`
	Text      string `json:"text"`
	// Choices, if there are any, are all that it can name.
	Choices []string `json:"choices,omitempty"`
}
