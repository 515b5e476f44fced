package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *Ledger {
	t.Helper()
	l, err := Open(path)
	check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// filled returns a new ledger with entries 1 to n.
func filled(t testing.TB, n int) *Ledger {
	l := openAt(t, filepath.Join(t.TempDir(), "a ledger?#%41.db"))
	for i := range n {
		check(t, l.Append(t.Context(), entry(i+1)))
	}
	return l
}

func entry(n int) Entry {
	return Entry{Seat: fmt.Sprint("s", n%2), Run: fmt.Sprint("r", n%3), Call: fmt.Sprint("c", n), Actor: "uid:1000",
		Kind: KindIntent, Body: fmt.Appendf(nil, `{"n":%d}`, n)}
}

// outsider is another program's connection to a database.
func outsider(t testing.TB, path string) *sql.DB {
	db := must(sql.Open("sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(path)))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func calls(entries []Entry) string {
	var names []string
	for _, e := range entries {
		names = append(names, e.Call)
	}
	return strings.Join(names, " ")
}

// expectChain checks that the ledger verifies and holds exactly these calls.
func expectChain(t testing.TB, l *Ledger, want string) {
	t.Helper()
	all := must(l.Tail(t.Context(), Filter{}))
	if got := calls(all); got != want {
		t.Fatalf("the ledger has %q, want %q", got, want)
	}
	if r := must(l.Verify(t.Context())); r != (Report{OK: true, Entries: int64(len(all)), Head: all[len(all)-1].Hash}) {
		t.Errorf("Verify: %+v", r)
	}
}

func TestAnyEntryComesBackExactly(t *testing.T) {
	l := filled(t, 0)
	text := rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 20), func(b []byte) string { return string(b) })
	field := rapid.OneOf(text, rapid.SampledFrom([]string{"007", "1e3", "a\x00b", "'; --", "2026-01-02 03:04:05"}))
	rapid.Check(t, func(rt *rapid.T) {
		e := Entry{Seat: field.Draw(rt, "seat"), Run: field.Draw(rt, "run"), Call: field.Draw(rt, "call"), Actor: field.Draw(rt, "actor"),
			Kind: "k" + field.Draw(rt, "kind"), Body: append(must(json.Marshal(rapid.String().Draw(rt, "body"))), " \n"...)}
		before := time.Now()
		check(t, l.Append(t.Context(), e))
		got := must(l.Tail(t.Context(), Filter{Last: 1}))[0]
		e.Seq, e.Time, e.Hash = got.Seq, got.Time, got.Hash
		if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", e) || got.Time.Before(before) {
			rt.Fatalf("got %#v, want %#v", got, e)
		}
	})
	if r := must(l.Verify(t.Context())); !r.OK {
		t.Error(r.Problem)
	}
}

func TestTailFilters(t *testing.T) {
	l := filled(t, 7)
	for f, want := range map[Filter]string{
		{Last: 2}: "c6 c7", {After: 5}: "c6 c7", {Seat: "s0"}: "c2 c4 c6", {Run: "r1"}: "c1 c4 c7",
		{Seat: "s1", Run: "r1", Last: 1}: "c7", {Seat: "s1", After: 3, Last: 9}: "c5 c7", {Seat: "none"}: "",
	} {
		if got := calls(must(l.Tail(t.Context(), f))); got != want {
			t.Errorf("%+v gave %q, want %q", f, got, want)
		}
	}
}

func TestNotesKeepTheirPlaceAndSurviveClose(t *testing.T) {
	l := filled(t, 1)
	l.Note(entry(2))
	check(t, l.Append(t.Context(), entry(3)))
	l.Note(entry(4))
	check(t, l.Close())
	l.Note(entry(5))
	if err := l.Append(t.Context(), entry(6)); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
	l = openAt(t, l.store.path)
	check(t, l.Append(t.Context(), entry(7)))
	expectChain(t, l, "c1 c2 c3 c4 c7")
}

func TestCallSeesEachEntryOnceWhileOthersWrite(t *testing.T) {
	l := filled(t, 0)
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			e := entry(i)
			if err := l.Append(t.Context(), e); err != nil {
				t.Error(err)
			}
			e.Kind = KindResult
			l.Note(e)
			got, err := l.Call(t.Context(), e.Seat, e.Call)
			if err != nil || len(got) != 2 || got[0].Kind != KindIntent || got[1].Kind != KindResult {
				t.Errorf("call %d: %v, %v", i, got, err)
			}
		})
	}
	wg.Wait()
	if r := must(l.Verify(t.Context())); !r.OK || r.Entries != 200 {
		t.Errorf("%+v", r)
	}
	if got := must(l.Call(t.Context(), "s0", "c1")); len(got) != 0 {
		t.Errorf("another seat's call: %v", got)
	}
}

func TestCallFindsANoteAllThroughItsCommit(t *testing.T) {
	l := filled(t, 0)
	for n := range 10 {
		e := entry(n)
		l.Note(e)
		for l.nudge(); l.Head() == int64(n); {
			if got := calls(must(l.Call(t.Context(), e.Seat, e.Call))); got != e.Call {
				t.Fatalf("got %q, want %q", got, e.Call)
			}
		}
	}
}

func TestCallUsesItsIndex(t *testing.T) {
	var plan string
	var n int
	row := filled(t, 0).store.readers.QueryRow("EXPLAIN QUERY PLAN "+selectRecords+"WHERE "+ofCall, "c", "s")
	check(t, row.Scan(&n, &n, &n, &plan))
	if !strings.Contains(plan, "entries_by_call") {
		t.Error(plan)
	}
}

func TestABadEntryIsRefusedAlone(t *testing.T) {
	l := filled(t, 1)
	for _, e := range []Entry{
		{}, {Kind: "k", Body: []byte("{")}, {Kind: "k", Body: make([]byte, maxBody+1)}, {Kind: "k", Call: strings.Repeat("c", maxField+1)},
	} {
		if l.Append(t.Context(), e) == nil {
			t.Errorf("took %.80v", e.Call)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := l.Append(ctx, entry(2)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	expectChain(t, l, "c1")
}

func TestEqualBodiesHaveDifferentHashes(t *testing.T) {
	a, b := must(newRecord(entry(1))), must(newRecord(entry(1)))
	if a.bodyHash == b.bodyHash || !slices.Equal(a.Body, b.Body) {
		t.Error("a purged body could be guessed")
	}
}

func BenchmarkAppend(b *testing.B) {
	l := filled(b, 0)
	e := entry(1)
	e.Body = must(json.Marshal(strings.Repeat("x", 1000)))
	for b.Loop() {
		check(b, l.Append(b.Context(), e))
	}
}
