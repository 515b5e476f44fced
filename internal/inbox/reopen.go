package inbox

import "fmt"

// Reopen marks the uncertain items of a kind as running, for a caller who can find out what came of them.
func (b *Inbox) Reopen(kind string) (items []Item, err error) {
	rows, err := b.db.Query("UPDATE items SET result = 'running', result_text = '' WHERE kind = ? AND result = 'uncertain' RETURNING "+columns, kind)
	if err != nil {
		return nil, fmt.Errorf("reading the inbox: %w", err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		item, err := scanItem(rows.Scan)
		if err != nil {
			return nil, fmt.Errorf("reading the inbox: %w", err)
		}
		items = append(items, item)
	}
	return items, rows.Err()
}
