package protocols

import "time"

const (
	// HostSystem stands for the host's own system, in the place of an image's name.
	HostSystem = "host"
	// DefaultImage is the image that a change is to if none is named.
	DefaultImage = "default"
)

// SystemImage is a Debian that seats can have in place of the host's system.
type SystemImage struct {
	Name    string `json:"name"`
	Release string `json:"release"`
	// Current is the number of the version that new seats get.
	Current  int            `json:"current"`
	Versions []ImageVersion `json:"versions"`
}

// ImageVersion never changes. It is named as NAME:NUMBER.
type ImageVersion struct {
	Number int `json:"number"`
	// Parent is the number of the one that it was made from, or 0.
	Parent  int       `json:"parent,omitempty"`
	Created time.Time `json:"created"`
	// Sets, Added and Upgraded say how it was made.
	Sets     []string `json:"sets,omitempty"`
	Added    []string `json:"added,omitempty"`
	Upgraded bool     `json:"upgraded,omitempty"`
	// Size counts the bytes that it did not share with its parent.
	Size int64 `json:"size"`
	// Seats are those of the caller's that have it.
	Seats []string `json:"seats,omitempty"`
}

// ImageRequest makes an image.
type ImageRequest struct {
	// Name is DefaultImage if it is empty.
	Name string `json:"name,omitempty"`
	// List is the text of a list of tools, in place of Usher's own. Sets are those of it to install, beside "base".
	List     string   `json:"list,omitempty"`
	Sets     []string `json:"sets,omitempty"`
	Packages []string `json:"packages,omitempty"`
}

// ImageAddition makes a version with more packages.
type ImageAddition struct {
	Packages []string `json:"packages"`
}

// ImageProgress is a line of what the installer prints or, at the end, the image.
type ImageProgress struct {
	Line  string       `json:"line,omitempty"`
	Image *SystemImage `json:"image,omitempty"`
}

// Pruned names the versions that were removed.
type Pruned struct {
	Removed []string `json:"removed"`
}

// Packages are what the approval of a request for "package" installs, as the mirror had them when it was made.
type Packages struct {
	// Names are those that were asked for, with spaces between them.
	Names string `json:"names"`
	// About has the version and summary of each.
	About string `json:"about"`
	// Count and Size, in bytes, include all that they depend on and the seat lacks.
	Count int   `json:"count"`
	Size  int64 `json:"size"`
}
