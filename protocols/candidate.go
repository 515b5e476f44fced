package protocols

// Candidate is a change to the system, as the broker's file described it when it was asked for.
type Candidate struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
	// System is its store path on NixOS.
	System string `json:"system,omitempty"`
	// Digest covers what the name stood for. The broker refuses it once that has changed.
	Digest string `json:"digest"`
	// Policy says that the file lets it be tried without a person's word.
	Policy bool `json:"policy,omitempty"`
}
