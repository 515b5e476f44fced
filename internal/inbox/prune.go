package inbox

import "database/sql"

// An owner keeps the newest maxKept items, all that still wait for something, and all from before there was a
// cap. The ledger has the others' requests and decisions.
const maxKept, pruneEvery = 10_000, 100

// prune follows the adding of an item.
func prune(tx *sql.Tx, added Item) error {
	if parseID(added.ID)%pruneEvery != 0 {
		return nil
	}
	_, err := tx.Exec(`DELETE FROM items WHERE id IN (SELECT id FROM
			(SELECT id, row_number() OVER (PARTITION BY owner ORDER BY id DESC) AS age FROM items WHERE id > (SELECT id FROM uncapped))
		WHERE age > ?) AND result != 'running' AND NOT `+waits, maxKept)
	return err
}
