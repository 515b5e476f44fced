package protocols

import (
	"encoding/json"
	"time"
)

// Daemon describes a running daemon.
type Daemon struct {
	PID    int    `json:"pid"`
	Socket string `json:"socket"`
	// SharedSocket is where it serves other users, if it does.
	SharedSocket string `json:"shared_socket,omitempty"`
	// Home is the folder that holds all of its state.
	Home    string    `json:"home"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Seats counts the caller's seats.
	Seats int `json:"seats"`
	// Listen is the address on which it serves the holders of tokens, if it does. CA is the
	// file that they trust, unless the certificate is the user's.
	Listen string `json:"listen,omitempty"`
	CA     string `json:"ca,omitempty"`
	// Token is the caller's, who is told neither the process nor any path or address.
	Token *TokenRequest `json:"token,omitempty"`
}

// FileInfo describes a path in a seat.
type FileInfo struct {
	// Dir is false for a file, and for a path that does not exist.
	Dir bool `json:"dir"`
}

// TrailerSkipped follows a tar stream that lacks something, and holds Skipped as JSON.
const TrailerSkipped = "Usher-Skipped"

// Skipped says what a copy out of a seat lacks.
type Skipped struct {
	// Lost counts the files and folders that could not be read whole. Special counts
	// the pipes, sockets and devices, which have no content.
	Lost    int `json:"lost"`
	Special int `json:"special"`
	// Named has as many of them as fit in 3 kB, the lost ones first.
	Named []SkippedFile `json:"named"`
}

// SkippedFile is one thing that a copy lacks.
type SkippedFile struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// LedgerEntry is one row of the ledger.
type LedgerEntry struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	// Seat is the seat's id, which outlasts its name.
	Seat  string `json:"seat"`
	Run   string `json:"run"`
	Call  string `json:"call"`
	Actor string `json:"actor"`
	Kind  string `json:"kind"`
	// Body is an object whose fields depend on Kind.
	Body json.RawMessage `json:"body"`
	Hash string          `json:"hash"`
}

// LedgerReport is the result of checking the ledger's hash chain.
type LedgerReport struct {
	OK      bool  `json:"ok"`
	Entries int64 `json:"entries"`
	// Head is the hash of the last entry.
	Head string `json:"head"`
	// Problem names the first entry that does not check.
	Problem string `json:"problem,omitempty"`
}
