package protocols

import "time"

// TokenRequest makes a token, with which a client on another machine proves what it may do.
type TokenRequest struct {
	// Name stands for it in the ledger, as "token:NAME".
	Name string `json:"name"`
	// Seats has the names of the seats that it covers. In one, * stands for any characters.
	Seats []string `json:"seats,omitempty"`
	// Rights are among "drive", "watch", "approve" and "metrics".
	Rights []string `json:"rights"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}

// Token describes a token.
type Token struct {
	TokenRequest
	// Secret is the token itself. Only the reply that makes it has that.
	Secret string `json:"token,omitempty"`
	// File is set for a token that the configuration provides. Problem says why that file cannot be used now.
	File    string `json:"file,omitempty"`
	Problem string `json:"problem,omitempty"`
}
