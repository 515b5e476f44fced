package seats

import (
	"fmt"
	"time"

	"usher/protocols"
)

// noticeable is a time for commits that a caller is told of.
const noticeable = 2 * time.Second

// keeping commits the workspace before and after one call, and gathers what its
// caller should know. A history that fails stops no call: only a call can free the disk.
type keeping struct {
	took    time.Duration
	leftOut []protocols.SkippedFile
	err     error
}

// catchUp commits what has changed since the last call. It needs the seat's turn.
func (k *keeping) catchUp(s *Seat) { k.record(s, protocols.Commit{Kind: protocols.CommitBetween}) }

func callCommit(intent int64, c Caller) protocols.Commit {
	return protocols.Commit{Kind: protocols.CommitCall, Entry: intent, Run: c.Run, Call: c.Call}
}

// record needs the seat's turn. It returns the commit's number, or 0 if there is none.
func (k *keeping) record(s *Seat, cause protocols.Commit) int64 {
	if k.err != nil && cause.Kind == protocols.CommitCall { // an undo would also take back what came before the call
		cause = protocols.Commit{Kind: protocols.CommitBetween}
	}
	start := time.Now()
	commit, err := s.history.Record(cause)
	took := time.Since(start)
	if k.took += took; took > noticeable {
		s.manager.options.Log.Warn("a commit was slow", "seat", s.name, "commit", commit.ID, "took", took)
	}
	if err != nil {
		k.err = err
		s.manager.options.Log.Error("commit a seat's files", "seat", s.name, "error", err)
		return 0
	}
	k.leftOut = append(k.leftOut, commit.LeftOut...)
	return commit.ID
}

// remarks returns lines for the end of a reply, each after a line break.
func (k *keeping) remarks() (lines string) {
	if k.err != nil {
		lines += "\nHistory: the files could not be recorded, so this call cannot be undone. The disk may be full; daemon.log has the cause."
	}
	for _, file := range k.leftOut {
		lines += fmt.Sprintf("\nHistory: %.200s cannot be restored, as %s.", file.Path, file.Why)
	}
	if k.took > noticeable {
		lines += fmt.Sprintf("\nHistory: recording /workspace took %.0f s. Large files that need no undo are better kept in $HOME.", k.took.Seconds())
	}
	return lines
}
