package ledger

import (
	"database/sql"
	"fmt"
)

// Results hold outlines and output, and so most of the ledger's bytes. Past a cap the oldest lose their
// bodies. The table expiry has one row: results up to `through` are passed over, as they have expired or
// were stored in format 1, which promised to keep them; `bytes` sums the bodies of the later ones.

// expiryStep bounds what one commit frees beyond what it adds, so that a lowered cap holds up no call.
const expiryStep = 2 << 20

// KeepResults caps the bytes in the bodies of results. Until it is called, all stay.
func (l *Ledger) KeepResults(bytes int64) { l.store.keep.Store(bytes) }

// expire counts the results among the records that were just inserted, and purges old ones if that passes
// the cap. It returns the entry that owns up to that, or none.
func expire(tx *sql.Tx, inserted []*record, keep int64) ([]*record, error) {
	var added, after, held int64
	for _, r := range inserted {
		if r.Kind == KindResult {
			added += int64(len(r.Body))
		}
	}
	if added == 0 {
		return nil, nil
	}
	err := tx.QueryRow("UPDATE expiry SET bytes = bytes + ? RETURNING through, bytes", added).Scan(&after, &held)
	if err != nil || keep == 0 || held <= keep {
		return nil, err
	}
	through, bodies, err := oldestResults(tx, after, inserted[0].Seq, min(held-keep, added)+min(keep/16, expiryStep))
	if err != nil || bodies == 0 {
		return nil, err
	}
	if _, err := tx.Exec("DELETE FROM bodies WHERE seq IN (SELECT seq FROM entries WHERE seq > ? AND seq <= ? AND kind = 'result')", after, through); err != nil {
		return nil, err
	}
	if _, err := tx.Exec("UPDATE expiry SET through = ?", through); err != nil {
		return nil, err
	}
	r, err := newRecord(Entry{Actor: "usher", Kind: KindExpired, Body: fmt.Appendf(nil, `{"after":%d,"through":%d,"results":%d}`, after, through, bodies)})
	return []*record{&r}, err
}

// oldestResults says how far into the entries between two numbers the results' bodies add up to so many bytes.
func oldestResults(tx *sql.Tx, after, before, bytes int64) (through int64, bodies int, err error) {
	rows, err := tx.Query(`SELECT seq, octet_length(body) FROM entries JOIN bodies USING (seq)
		WHERE seq > ? AND seq < ? AND kind = 'result' ORDER BY seq`, after, before)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = rows.Close() }()
	for size := int64(0); bytes > 0 && rows.Next(); bytes, bodies = bytes-size, bodies+1 {
		if err := rows.Scan(&through, &size); err != nil {
			return 0, 0, err
		}
	}
	return through, bodies, rows.Err()
}
