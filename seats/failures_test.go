package seats

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/internal/ledger"
	"usher/protocols"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// idleSeat returns a seat in which nothing runs.
func idleSeat(t *testing.T) *Seat {
	home := t.TempDir()
	book, err := ledger.Open(filepath.Join(home, "ledger.db"))
	check(t, err)
	t.Cleanup(func() { check(t, book.Close()) })
	m, err := Open(Options{Home: home, Ledger: book})
	check(t, err)
	t.Cleanup(m.Close)
	_, err = m.Create(t.Context(), Caller{}, protocols.SeatRequest{Name: "a"})
	check(t, err)
	return m.all()[0]
}

func TestWhatCouldNotBeCommittedBeforeACallIsNotUndoneWithIt(t *testing.T) {
	s := idleSeat(t)
	check(t, os.WriteFile(filepath.Join(s.history.Dir, "mine"), nil, 0o600))
	check(t, os.Mkdir(s.history.File, 0o700))
	var files keeping
	files.catchUp(s)
	check(t, os.Remove(s.history.File))
	files.record(s, callCommit(1, Caller{}))
	status, err := s.History(t.Context())
	check(t, err)
	if status.Head != 1 || status.Undo != 0 || !strings.Contains(files.remarks(), "cannot be undone") {
		t.Errorf("the history is %+v, and the reply says %q", status, files.remarks())
	}
}

func TestConnectionsDoNotHideTheCallThatTheDaemonDiedIn(t *testing.T) {
	s := idleSeat(t)
	book := s.manager.options.Ledger
	seq, err := book.AppendSeq(t.Context(), entry(s.id, Caller{}, ledger.KindIntent, body{Tool: "sh"}))
	check(t, err)
	for range 200 {
		book.Note(entry(s.id, Caller{}, ledger.KindNet, nil))
	}
	book.Note(entry(s.id, Caller{}, ledger.KindResult, body{Tool: "see"}))
	check(t, book.Append(t.Context(), entry(s.id, Caller{}, ledger.KindNet, nil)))
	for _, name := range []string{"the call's", "a person's"} {
		check(t, os.WriteFile(filepath.Join(s.history.Dir, name), nil, 0o600))
		s.markUnfinished()
	}
	marks, err := book.Tail(t.Context(), ledger.Filter{Kind: ledger.KindUnfinished})
	check(t, err)
	if want := fmt.Sprintf(`{"tool":"sh","seat":"","intent":%d,"commit":1}`, seq); len(marks) != 1 || string(marks[0].Body) != want {
		t.Errorf("the marks are %v, not one with %s", marks, want)
	}
	if log, err := s.Commits(t.Context(), 2); err != nil || log[0].Kind != "between" || log[1].Entry != seq {
		t.Errorf("the log is %+v (%v)", log, err)
	}
}

func TestAnApprovalThatCannotBeSavedAllowsNothing(t *testing.T) {
	s := idleSeat(t)
	check(t, os.Mkdir(filepath.Join(s.history.Dir, "../seat.json.new"), 0o700))
	if err := s.Allow([]string{"example.com"}); err == nil || len(s.network.Rules())+len(s.Info().Allow) > 0 {
		t.Errorf("after %v, the seat reaches %v and lists %v", err, s.network.Rules(), s.Info().Allow)
	}
}
