package protocols

import (
	"encoding/json"
	"time"
)

// The kinds of commit.
const (
	CommitCall        = "call"        // an act or sh call changed files
	CommitBetween     = "between"     // files changed while no call ran
	CommitCopy        = "copy"        // files were copied in
	CommitUndo        = "undo"        // the commit Of was taken back
	CommitRollback    = "rollback"    // the workspace went back to the commit Of
	CommitMerge       = "merge"       // a branch with the head Of was committed
	CommitFork        = "fork"        // the seat began as the commit Of of another
	CommitInterrupted = "interrupted" // a checkout was cut short here
)

// Commit is one state of a seat's workspace. Commit 0 is the empty one.
//
// Here and below, a path with a quote, a backslash or anything unprintable is
// in quotes, with Go's escapes.
type Commit struct {
	ID     int64     `json:"id"`
	Parent int64     `json:"parent"`
	Branch string    `json:"branch"`
	Time   time.Time `json:"time"`
	Kind   string    `json:"kind"`
	Of     int64     `json:"of,omitempty"`
	// Entry is the seq of the ledger entry that led to it. Tool and Args come from
	// there, for a call in a log.
	Entry int64           `json:"entry,omitempty"`
	Run   string          `json:"run,omitempty"`
	Call  string          `json:"call,omitempty"`
	Tool  string          `json:"tool,omitempty"`
	Args  json.RawMessage `json:"args,omitempty"`
	// Added, Changed and Removed count paths, and Paths has the first three.
	Added   int      `json:"added"`
	Changed int      `json:"changed"`
	Removed int      `json:"removed"`
	Paths   []string `json:"paths,omitempty"`
	// LeftOut has the first three of them whose content the history lacks.
	LeftOut []SkippedFile `json:"left_out,omitempty"`
}

// History describes a seat's history.
type History struct {
	Branch   string   `json:"branch"`
	Branches []Branch `json:"branches"`
	Head     int64    `json:"head"`
	// Undo is the commit that an undo would take back, or 0.
	Undo int64 `json:"undo"`
	// Entries and Bytes are the workspace's; Commits and StoredBytes the history's.
	Entries     uint64 `json:"entries"`
	Bytes       uint64 `json:"bytes"`
	Commits     int    `json:"commits"`
	StoredBytes uint64 `json:"stored_bytes"`
	// Snapshots counts the Btrfs snapshots that hold content.
	Snapshots int `json:"snapshots,omitempty"`
	// Watched is false if the kernel has refused a watch, so that each call walks the workspace.
	Watched bool `json:"watched"`
	// LeftOut names the first 100 paths whose content the history lacks.
	LeftOut      []SkippedFile `json:"left_out,omitempty"`
	LeftOutCount int           `json:"left_out_count"`
}

// Branch is one line of commits. It is stale once main's files are not those that it began with.
type Branch struct {
	Name  string `json:"name"`
	Head  int64  `json:"head"`
	Stale bool   `json:"stale"`
}

// Diff lists what differs between two commits.
type Diff struct {
	From    int64        `json:"from"`
	To      int64        `json:"to"`
	Changes []FileChange `json:"changes"`
	// More counts the changes past the first 10,000.
	More int `json:"more,omitempty"`
}

// FileChange is one path of a Diff. It has no Before if it was added, and no After if it was removed.
type FileChange struct {
	Path   string     `json:"path"`
	Before *FileState `json:"before,omitempty"`
	After  *FileState `json:"after,omitempty"`
	// Patch has the hunks of a unified diff, or else NoPatch may say why not.
	Patch   string `json:"patch,omitempty"`
	NoPatch string `json:"no_patch,omitempty"`
}

// FileState is what a path is in one commit.
type FileState struct {
	// Type is "file", "folder", "link", "pipe", "socket" or "device".
	Type string `json:"type"`
	// Mode is in octal.
	Mode string `json:"mode,omitempty"`
	Size uint64 `json:"size,omitempty"`
	// Target is that of a link, or the first name of a file that has several.
	Target string `json:"target,omitempty"`
	// Hash is that of a file's content, in a Proposal.
	Hash string `json:"hash,omitempty"`
}

// CheckoutRequest names the commit of a rollback, or a branch.
type CheckoutRequest struct {
	// To is a commit's number or a branch's name.
	To string `json:"to,omitempty"`
	// Branch is the one to go to, commit or discard. The last two default to the current one.
	Branch string `json:"branch,omitempty"`
}

// ForkRequest makes a seat with the settings of another, and the files of one of its commits.
type ForkRequest struct {
	Name string `json:"name"`
	// At is a commit's number or a branch's name; by default, the files as they are.
	At string `json:"at,omitempty"`
}

// Checkout says where a workspace stands after its history has changed it.
type Checkout struct {
	Branch string `json:"branch"`
	Commit Commit `json:"commit"`
	// From is the commit that has the files as they were.
	From int64 `json:"from"`
	// Rewritten is false if the files were already as they were to be.
	Rewritten bool `json:"rewritten"`
	// Left names the first 100 paths that could not be restored, and were not touched.
	Left      []SkippedFile `json:"left,omitempty"`
	LeftCount int           `json:"left_count"`
}
