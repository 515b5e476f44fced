package inbox

import (
	"path/filepath"
	"testing"

	"usher/protocols"
)

func TestAnApprovalIsListedWhileItRunsAndCanBeReopenedAfterARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "inbox.db")
	b, r := openAt(t, path), request(ana, "a")
	r.For, r.Details.Candidate.Name = "candidate", "next"
	item := must(b.Add(r))
	must(b.Decide(ana, item.ID, protocols.Decision{Status: protocols.StatusApproved, Hash: item.Hash}, nil))
	r.Details.Candidate.Policy = true
	if byPolicy := must(b.Add(r)); byPolicy.Status != protocols.StatusApproved || byPolicy.Settled() {
		t.Errorf("%+v", byPolicy)
	}
	// Whoever waits for the result sees the list change.
	if listed := must(b.List(Filter{Owner: ana, Pending: true})); len(listed) != 1 || listed[0].ID != item.ID {
		t.Errorf("%+v", listed)
	}

	_ = b.Close()
	b = openAt(t, path)
	if other, reopened := must(b.Reopen("message")), must(b.Reopen("candidate")); len(other) != 0 || len(reopened) != 2 || reopened[0].Settled() {
		t.Errorf("%+v, %+v", other, reopened)
	}
}
