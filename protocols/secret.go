package protocols

import "time"

// The kinds of secret.
const (
	SecretPassword = "password"
	SecretTOTP     = "totp"
)

// MaxSecret is the most bytes that a secret's value has.
const MaxSecret = 1024

// Secret describes what a type step can name. No reply has its value.
type Secret struct {
	Name  string    `json:"name"`
	Kind  string    `json:"kind"`
	Added time.Time `json:"added"`
}

// SecretRequest gives a seat a secret.
type SecretRequest struct {
	Name string `json:"name"`
	// Kind is by default SecretTOTP for an otpauth:// URL, and otherwise SecretPassword.
	Kind string `json:"kind,omitempty"`
	// Value is the password, or the TOTP key in base32 or as an otpauth:// URL.
	Value string `json:"value"`
}
