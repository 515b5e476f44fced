package worldline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"usher/protocols"
)

// A history travels as named parts, in this order: each object, each commit from the oldest, and the state.
// They say nothing of snapshots, so either store can give them, and SQLite never opens another's file.
const (
	objectPart = "objects/"
	commitPart = "commits/"
	statePart  = "state"

	// MaxPart is the size of the largest part.
	MaxPart = 4 << 20
)

// Export commits what has changed, and gives put each part of the history.
func (w *Worldline) Export(put func(name string, data []byte) error) error {
	_, err := use(w, func() (any, error) {
		if _, err := w.capture(between, true); err != nil {
			return nil, err
		}
		if err := w.flush(nil); err != nil {
			return nil, err
		}
		if w.state.Last != 0 { // else there may be no file
			if err := w.exportStore(put); err != nil {
				return nil, err
			}
		}
		data, _ := json.Marshal(state{Branch: w.state.Branch, Branches: w.state.Branches, Last: w.state.Last}) // all of it is plain data
		return nil, put(statePart, data)
	})
	return err
}

func (w *Worldline) exportStore(put func(name string, data []byte) error) error {
	for row := int64(0); ; {
		var h []byte
		if err := w.store.row("SELECT hash, rowid FROM objects WHERE rowid > ? ORDER BY rowid LIMIT 1", []any{row}, &h, &row); err != nil {
			return err
		} else if h == nil {
			break
		}
		data, err := w.store.get(hash(h))
		if err == nil {
			err = put(objectPart+hex.EncodeToString(h), data)
		}
		if err != nil {
			return err
		}
	}
	return w.store.each("SELECT body, id FROM commits ORDER BY id", func(body []byte, id uint64) error {
		return put(fmt.Sprint(commitPart, id), body)
	})
}

// Import fills a new history with the parts of another, which next gives until io.EOF. It then makes the
// workspace exactly the current commit: a tar stream of it lacks hard links, pipes and some modes. The parts
// are untrusted: a few of them can name gigabytes, so room is first asked for the bytes by which the workspace
// grows. After a failure the history is fit only to be deleted.
func (w *Worldline) Import(ctx context.Context, next func() (name string, data []byte, err error), room func(bytes int64) error) (commits int, err error) {
	return use(w, func() (int, error) {
		in := importer{vetter: newVetter(ctx, w)}
		for {
			name, data, err := next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil {
				err = in.take(name, data)
			}
			if err != nil {
				return 0, err
			}
		}
		if !in.ended {
			return 0, unsound("it has no state")
		}
		err := w.matchHead(room)
		return w.state.Commits, err
	})
}

type importer struct {
	*vetter
	// newest is the id of the last commit so far.
	newest int64
	ended  bool
}

func (in *importer) take(name string, data []byte) error {
	switch {
	case in.ended:
	case strings.HasPrefix(name, objectPart) && in.newest == 0:
		return in.takeObject(name, data)
	case strings.HasPrefix(name, commitPart):
		return in.takeCommit(name, data)
	case name == statePart:
		in.ended = true
		return in.takeState(data)
	}
	return unsound("%.100q does not belong there", name)
}

func (in *importer) takeObject(name string, data []byte) error {
	const transaction = 32 << 20 // or the WAL would take as much of the disk as the history
	if sum := sha256.Sum256(data); name != objectPart+hex.EncodeToString(sum[:]) || len(data) == 0 || len(data) > chunkSize {
		return unsound("%.100q is not the content that it is named for", name)
	}
	_, err := in.store.put(data)
	if errors.Is(err, errNoRoom) {
		return protocols.Errorf(protocols.Limit, "%v", err)
	}
	if err != nil || in.store.added < transaction {
		return err
	}
	return in.flush(nil)
}

func (in *importer) takeCommit(name string, data []byte) error {
	var c record
	if json.Unmarshal(data, &c) != nil || name != fmt.Sprint(commitPart, c.ID) || c.ID <= in.newest {
		return unsound("%.100q is not the next commit", name)
	}
	if in.state.Commits++; in.state.Commits > 2*in.limits.keepCommits {
		return protocols.Errorf(protocols.Limit, "the archive's history has over %d commits, which is more than any seat keeps", 2*in.limits.keepCommits)
	}
	if err := in.record(&c); err != nil {
		return err
	}
	in.newest = c.ID
	return in.store.addCommit(c)
}

func (in *importer) takeState(data []byte) error {
	var s state
	if json.Unmarshal(data, &s) != nil || s.Last < in.newest || s.Last > maxCommitID || len(s.Branches) > maxBranches+1 {
		return unsound("its state is malformed")
	}
	for _, name := range []string{mainBranch, s.Branch} {
		if _, ok := s.Branches[name]; !ok {
			return unsound("it lacks the branch %.80q", name)
		}
	}
	for name, b := range s.Branches {
		if !branchPattern().MatchString(name) || b.Head.ID > s.Last {
			return unsound("the branch %.80q is malformed", name)
		}
		if b.Head.ID == 0 {
			b.Head = origin
		} else if err := in.record(&b.Head); err != nil {
			return err
		}
		if b.Base != (entry{}) {
			if err := in.tree(b.Base); err != nil {
				return err
			}
		}
		in.state.Branches[name] = b
	}
	in.state.Branch, in.state.Last = s.Branch, s.Last
	return nil
}

// matchHead changes the workspace to the current commit, and commits whatever could not be changed.
func (w *Worldline) matchHead(room func(bytes int64) error) error {
	const block = 4 << 10 // which a folder or a small file takes
	weight := func(tree entry) int64 { return int64(tree.Bytes + tree.Count*block) }
	have, err := w.look(true)
	if want := w.head().Tree; err == nil && have != want && have.Gap == 0 && want.Gap == 0 {
		if err = room(max(weight(want)-weight(have), 0)); err == nil {
			_, err = w.restore(&w.store, have, want)
		}
	}
	if err == nil && have != w.head().Tree {
		_, err = w.capture(between, true)
	}
	return err
}
