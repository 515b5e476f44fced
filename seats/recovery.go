package seats

import (
	"context"
	"encoding/json"
	"sync"

	"usher/internal/ledger"
)

// mendCrash deals with what the last daemon died in. Half a fork goes, as one that fails does.
func (m *Manager) mendCrash() {
	for key, r := range m.kept {
		if !r.Forking {
			continue
		}
		if err := m.Remove(context.Background(), Caller{UID: key.owner}, key.name, true); err != nil {
			m.options.Log.Error("delete half a fork", "seat", key.name, "error", err)
		}
	}
	var marking sync.WaitGroup
	for _, s := range m.seats {
		marking.Go(s.markUnfinished)
	}
	marking.Wait()
}

// markUnfinished ends the act or sh that the last daemon died in, if any. What it changed becomes its commit,
// which an undo must find, and the ledger says that no result will come. No call may be running.
func (s *Seat) markUnfinished() {
	intent, ok, err := s.manager.options.Ledger.Unfinished(s.life, s.id)
	if err != nil {
		s.manager.options.Log.Error("look for an unfinished call", "seat", s.name, "error", err)
	}
	if !ok {
		return
	}
	var mark struct {
		Tool   string `json:"tool"`
		Seat   string `json:"seat"`
		Intent int64  `json:"intent"`
		Commit int64  `json:"commit,omitempty"`
	}
	_ = json.Unmarshal(intent.Body, &mark) // the mark stands without the names
	c := Caller{Run: intent.Run, Call: intent.Call}
	mark.Intent = intent.Seq
	new(keeping).record(s, callCommit(intent.Seq, c))
	if last, _ := s.history.Log(1); len(last) == 1 && last[0].Entry == intent.Seq { // perhaps made before the crash
		mark.Commit = last[0].ID
	}
	e := entry(s.id, c, ledger.KindUnfinished, mark)
	e.Actor = intent.Actor
	s.manager.recordWhenAble(s.life, e)
}
