package inbox

import "testing"

func TestOnlyAnOwnersOldestSettledItemsGo(t *testing.T) {
	b := open(t)
	uncapped, pending, bens := must(b.Add(request(ana, "a"))), must(b.Add(request(ana, "a"))), must(b.Add(request(ben, "b")))
	must(b.Decide(ana, uncapped.ID, answer, nil))
	must(b.Decide(ben, bens.ID, answer, nil))
	must(b.db.Exec("UPDATE uncapped SET id = 1"))
	must(b.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO items (id, owner, seat_id, seat, run, kind, text, created, status) SELECT i, ?, '', '', '', 'help', '', 0, 'done' FROM n`,
		maxKept+pruneEvery-1, ana))
	must(b.Add(request(ana, "a")))
	for _, c := range []struct {
		owner int
		id    string
		kept  bool
	}{{ana, uncapped.ID, true}, {ana, pending.ID, true}, {ben, bens.ID, true}, {ana, "q4", false}, {ana, "q100", false}, {ana, "q101", true}} {
		if _, err := b.Get(c.owner, c.id); (err == nil) != c.kept {
			t.Errorf("%s: %v", c.id, err)
		}
	}
}
