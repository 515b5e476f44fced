package broker

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"usher/internal/sqlite"
)

// maxEnded is how many outcomes are kept for callers that missed theirs.
const maxEnded = 100

var schema = sqlite.Schema{Name: "broker's state", ID: 0x55736842 /* UshB */, Steps: []string{`
CREATE TABLE state (json TEXT NOT NULL);
INSERT INTO state VALUES ('{}');
`}}

// state is all that outlives a broker. What it points to is replaced, never changed, so a copy is safe to read.
type state struct {
	// Open has changed the system and is not known to be healthy: it is being tried, or is stuck.
	Open *trial
	// Active is healthy, and not promoted.
	Active *trial
	Ended  []receipt
	Built  map[string]build
}

// receipt is a change, with who asked for it.
type receipt struct {
	Change
	UID int
	Key string
}

type trial struct {
	receipt
	Boot string
	Plan plan
}

// standing returns the active trial, unless somebody has switched NixOS to another system since.
func (s state) standing() *trial {
	if s.Active != nil && s.Active.Plan.System != "" {
		if current, _ := filepath.EvalSymlinks(currentSystem); current != s.Active.Plan.System {
			return nil
		}
	}
	return s.Active
}

// find returns the latest word on a user's trial.
func (s state) find(uid int, key string) (Change, bool) {
	receipts := s.Ended
	if s.Open != nil {
		receipts = slices.Concat(receipts, []receipt{s.Open.receipt})
	}
	for _, r := range slices.Backward(receipts) {
		if key != "" && r.Key == key && r.UID == uid {
			return r.Change, true
		}
	}
	return Change{}, false
}

// end closes the open trial with that outcome.
func (s state) end(r receipt) state {
	s.Open, s.Ended = nil, slices.Concat(s.Ended[max(len(s.Ended)+1-maxEnded, 0):], []receipt{r})
	return s
}

func (b *broker) load() (err error) {
	if b.db, err = sqlite.Open(filepath.Join(b.State, "state.db"), schema); err != nil {
		return err
	}
	var data []byte
	if err = b.db.QueryRow("SELECT json FROM state").Scan(&data); err == nil {
		err = json.Unmarshal(data, &b.state)
	}
	if err != nil {
		_ = b.db.Close()
		return fmt.Errorf("cannot read the broker's state in %s: %w", b.State, err)
	}
	return nil
}

// commit takes on a state once it is on disk.
func (b *broker) commit(s state) error {
	data, _ := json.Marshal(s) // all of it is plain data
	if _, err := b.db.Exec("UPDATE state SET json = ?", string(data)); err != nil {
		return fmt.Errorf("cannot store the broker's state in %s: %w", b.State, err)
	}
	b.adopt(s)
	return nil
}

// settle takes on a state that is true whether or not it can be stored. At worst, the next start restores again.
func (b *broker) settle(s state) {
	if err := b.commit(s); err != nil {
		b.Log.Error("cannot store the state", "error", err)
		b.adopt(s)
	}
}

func (b *broker) adopt(s state) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state = s
}
