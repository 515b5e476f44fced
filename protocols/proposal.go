package protocols

// The kinds of commit that a seat has only if it works on a copy of a folder.
const (
	CommitSync    = "sync"    // the folder's changes were brought in
	CommitApply   = "apply"   // the proposal of the commit Of went to the folder
	CommitUnapply = "unapply" // and was taken back from there
)

// Work names the folder that a seat's workspace is a copy of. The daemon never
// opens it. Paths are spelled as in a Commit.
type Work struct {
	// Folder is absolute, and has no links in it.
	Folder string `json:"folder"`
	// Exclude has patterns like those of a .gitignore.
	Exclude []string `json:"exclude,omitempty"`
	// Guarded has the paths in the folder from which git or Usher takes hooks or settings.
	Guarded []string `json:"guarded,omitempty"`
	// By is "token:NAME" if a token named the folder, which then is not on the daemon's machine. The daemon sets it.
	By string `json:"by,omitempty"`
}

// Proposal is what an apply would change in a seat's folder.
type Proposal struct {
	// Folder is empty if the seat has not been told of one.
	Folder string `json:"folder,omitempty"`
	Commit int64  `json:"commit"`
	// Hash covers the folder, and each path's type, mode and content before and after.
	Hash string `json:"hash"`
	// Changes is whole, and has each folder before what is in it.
	Changes []FileChange `json:"changes"`
	// LeftOut names the first 100 paths that have changed, or may have, and that an apply does not touch.
	LeftOut      []SkippedFile `json:"left_out,omitempty"`
	LeftOutCount int           `json:"left_out_count"`
}

// ApplyDetails name the proposal that an inbox item is about.
type ApplyDetails struct {
	Folder string `json:"folder"`
	Commit int64  `json:"commit"`
	Hash   string `json:"hash"`
	// Added, Changed and Removed count its paths.
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
}

// The steps of an apply.
const (
	ApplyBegun  = "applying"
	ApplyDone   = "applied"
	ApplyFailed = "apply failed"
	ApplyUndone = "unapplied"
)

// ApplyEvent is what the program that applies a proposal tells the daemon.
type ApplyEvent struct {
	Event  string `json:"event"`
	Commit int64  `json:"commit"`
	Hash   string `json:"hash"`
	// Verify is the person's check, and Error says why the folder was left as it was.
	Verify string `json:"verify,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Whose version of a file a sync takes, if both have changed it.
const (
	PreferFolder = "folder"
	PreferSeat   = "seat"
)

// Sync says what of a folder's changes has come into its copy. Each list has the first 100 paths.
type Sync struct {
	// Commit is 0 if there was nothing to bring. From has the files as they were.
	Commit       int64    `json:"commit"`
	From         int64    `json:"from"`
	Brought      []string `json:"brought,omitempty"`
	BroughtCount int      `json:"brought_count"`
	// Conflicts were changed on both sides, and stay as the seat has them.
	Conflicts     []string `json:"conflicts,omitempty"`
	ConflictCount int      `json:"conflict_count"`
	// Left could not be brought in.
	Left      []SkippedFile `json:"left,omitempty"`
	LeftCount int           `json:"left_count"`
}

// FolderCheck compares a seat's folder at the end of a run with how it was at the start.
type FolderCheck struct {
	Run       string      `json:"run,omitempty"`
	Folder    string      `json:"folder"`
	Untouched bool        `json:"untouched"`
	Before    FolderState `json:"before"`
	After     FolderState `json:"after"`
	// Differences names the first 100 paths that differ.
	Differences     []Difference `json:"differences,omitempty"`
	DifferenceCount int          `json:"difference_count"`
	// Applied counts the paths that differ because a person applied a proposal meanwhile.
	Applied int `json:"applied,omitempty"`
	// Error says why the folder could not be compared.
	Error string `json:"error,omitempty"`
}

// FolderState sums a folder up. Each hash covers the names, modes and contents of its files.
type FolderState struct {
	// Commit is git's HEAD, if there is one.
	Commit string `json:"commit,omitempty"`
	// Tracked covers the files that git knows, both as they are and as they are staged.
	Tracked   string `json:"tracked"`
	Untracked string `json:"untracked"`
	Paths     int    `json:"paths"`
}

// Difference is a path, and what has happened to it.
type Difference struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// Applied is what `usher history apply` reports.
type Applied struct {
	ApplyDetails
	// Applied is false after --check or a refusal.
	Applied bool `json:"applied"`
	// Conflicts are the paths that keep it from being applied.
	Conflicts []string `json:"conflicts,omitempty"`
	Error     *Error   `json:"error,omitempty"`
}

// Details sums a proposal up.
func (p Proposal) Details() ApplyDetails {
	details := ApplyDetails{Folder: p.Folder, Commit: p.Commit, Hash: p.Hash}
	for _, c := range p.Changes {
		switch {
		case c.Before == nil:
			details.Added++
		case c.After == nil:
			details.Removed++
		default:
			details.Changed++
		}
	}
	return details
}
