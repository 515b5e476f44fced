package protocols

// Outgoing is the envelope of a request for "message", whose text is the body.
// All but the subject comes from the configuration.
type Outgoing struct {
	// Destination is the name that the configuration has for it.
	Destination string `json:"destination"`
	// Via is "mail" or "webhook".
	Via  string `json:"via"`
	From string `json:"from,omitempty"`
	// To has a mail's recipients, or a webhook's server with a digest in place of
	// the rest of its URL, which is often a secret.
	To      string `json:"to"`
	Subject string `json:"subject,omitempty"`
}

// ResultDropped is the state of a message that failed or is uncertain, and that
// a person has chosen not to send again.
const ResultDropped ResultState = "dropped"

// Redelivery is a person's word on a message that failed or is uncertain.
type Redelivery struct {
	// Hash is the item's. Sending again needs it.
	Hash string `json:"hash,omitempty"`
}
