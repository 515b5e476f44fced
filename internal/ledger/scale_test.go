package ledger

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func kilobyteResult() Entry {
	return Entry{Seat: "s", Actor: "uid:1000", Kind: KindResult, Body: fmt.Appendf(nil, "%q", strings.Repeat("x", 1000-2))}
}

func TestOnlyTheOldestResultsExpireAndTheLedgerSaysWhich(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	must(outsider(t, path).Exec(string(must(os.ReadFile("testdata/format1.sql")))))
	l := openAt(t, path)
	released := must(l.Tail(t.Context(), Filter{}))
	l.KeepResults(16_000)
	for i := range 50 {
		l.Note(entry(i))
		check(t, l.Append(t.Context(), kilobyteResult()))
	}
	all := must(l.Tail(t.Context(), Filter{}))
	for i, was := range released {
		if string(all[i].Body) != string(was.Body) {
			t.Errorf("entry %d, of format 1, now has %s", was.Seq, all[i].Body)
		}
	}
	var held, gone, owned int
	for _, e := range all[len(released):] {
		switch {
		case e.Body == nil && (e.Kind != KindResult || held > 0):
			t.Errorf("entry %d, a %s, has expired", e.Seq, e.Kind)
		case e.Body == nil:
			gone++
		case e.Kind == KindResult:
			held += len(e.Body)
		case e.Kind == KindExpired:
			var said struct{ Results int }
			check(t, json.Unmarshal(e.Body, &said))
			owned += said.Results
		}
	}
	if held < 14_000 || held > 16_000 || gone != owned {
		t.Errorf("%d bytes are held; %d results have expired, and the ledger tells of %d", held, gone, owned)
	}
	if report := must(l.Verify(t.Context())); !report.OK {
		t.Error(report.Problem)
	}
}

func TestAResultThatAPersonPurgedMakesRoom(t *testing.T) {
	l := filled(t, 0)
	l.KeepResults(2000)
	check(t, l.Append(t.Context(), kilobyteResult()))
	check(t, l.Append(t.Context(), kilobyteResult()))
	must(outsider(t, l.store.path).Exec("DELETE FROM bodies WHERE seq = 2"))
	check(t, l.Append(t.Context(), kilobyteResult()))
	if all := must(l.Tail(t.Context(), Filter{})); len(all) != 3 || all[0].Body == nil {
		t.Errorf("%d entries, the first with %d bytes", len(all), len(all[0].Body))
	}
}

func TestAWritableLedgerDropsNoNote(t *testing.T) {
	l := filled(t, 0)
	lock := must(l.store.writer.Begin()) // the writer waits for its one connection, as for a slow disk
	for i := range maxNotes + 10 {
		if i == maxNotes {
			go func() { _ = lock.Rollback() }()
		}
		l.Note(entry(i))
	}
	check(t, l.await(t.Context(), nil))
	if n := must(l.Count(t.Context(), Filter{Kind: KindIntent})); n != maxNotes+10 {
		t.Errorf("%d notes of %d are stored", n, maxNotes+10)
	}
}

// These are the filters that the routes and the seats use.
func TestEachFilterUsesItsIndex(t *testing.T) {
	l := filled(t, 0)
	for _, c := range []struct {
		filter Filter
		index  string
	}{
		{Filter{After: 7}, "entries USING INTEGER PRIMARY KEY"},
		{Filter{Seat: "s"}, "entries_by_seat"},
		{Filter{Run: "r"}, "entries_by_run"},
		{Filter{Run: "r", Kind: KindRun}, "entries_by_run"},
		{Filter{Seat: "s", Run: "r", Kind: KindEnd}, "entries_by_run"},
		{Filter{Seat: "s", Run: "r", Kind: KindRun}, "entries_by_run"},
		{Filter{Kind: KindRun}, "runs_in_order"},
		{Filter{Kind: KindRun, Owner: "uid:1"}, "runs_in_order"},
		{Filter{Seat: "s", Kind: KindRun}, "runs_by_seat"},
		{Filter{Since: time.Now()}, "entries_by_time"},
		{Filter{Until: time.Now()}, "entries_by_time"},
	} {
		for _, order := range []string{" ORDER BY seq", " ORDER BY seq DESC"} {
			where, args := c.filter.where()
			rows := must(l.store.readers.Query("EXPLAIN QUERY PLAN "+selectRecords+"WHERE "+where+order, args...))
			var plan, step string
			for rows.Next() {
				check(t, rows.Scan(new(int), new(int), new(int), &step))
				plan += step + "; "
			}
			check(t, rows.Err())
			if !strings.Contains(plan, c.index+" (") || strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP") {
				t.Errorf("%+v should use %s: %s", c.filter, c.index, plan)
			}
		}
	}
}
