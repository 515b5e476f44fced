package ledger

import "context"

// Unfinished returns the intent of a seat's last act or sh, if neither a result nor a mark follows it.
// Those calls take turns, so a crash leaves no more than one.
func (l *Ledger) Unfinished(ctx context.Context, seat string) (intent Entry, ok bool, err error) {
	records, err := l.store.query(ctx, `seat = ? AND kind IN (?, ?, ?)
		AND iif(json_valid(body), body ->> 'tool' IN ('act', 'sh'), true) ORDER BY seq DESC LIMIT 1`,
		seat, KindIntent, KindResult, KindUnfinished)
	if len(records) == 0 || records[0].Kind != KindIntent || records[0].Body == nil {
		return Entry{}, false, err
	}
	return entries(records)[0], true, nil
}
