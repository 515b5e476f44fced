package inbox

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"usher/internal/sqlite"
	"usher/protocols"
)

// Item is a request, with what has become of it.
type Item struct {
	protocols.InboxItem
	Owner  int    `json:"-"`
	SeatID string `json:"-"`
}

// isTask says that Usher has something to carry out if the item is approved.
func (it Item) isTask() bool { return it.Details != protocols.Details{} }

// Settled says that the item is decided, and not being carried out.
func (it Item) Settled() bool {
	return it.Status != protocols.StatusPending && it.Result.State != protocols.ResultRunning
}

var schema = sqlite.Schema{Name: "inbox", ID: 0x55736849 /* UshI */, Steps: []string{`
CREATE TABLE items (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	owner   INTEGER NOT NULL,
	seat_id TEXT NOT NULL,
	seat    TEXT NOT NULL,
	run     TEXT NOT NULL,
	kind    TEXT NOT NULL,
	text    TEXT NOT NULL,
	created INTEGER NOT NULL,
	status  TEXT NOT NULL DEFAULT 'pending',
	answer  TEXT NOT NULL DEFAULT ''
);
CREATE INDEX items_by_owner ON items (owner, status, seat_id);
CREATE INDEX items_by_seat ON items (seat_id, status);
`, `
ALTER TABLE items ADD COLUMN hosts TEXT NOT NULL DEFAULT '';
`, `
ALTER TABLE items ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE items ADD COLUMN result TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD COLUMN result_text TEXT NOT NULL DEFAULT '';
`, `
CREATE TABLE uncapped AS SELECT ifnull(max(id), 0) AS id FROM items;
`}}

const columns = "id, owner, seat_id, seat, run, kind, text, created, status, answer, hosts, details, result, result_text"

func scanItem(scan func(...any) error) (Item, error) {
	var it Item
	var n, created int64
	var details string
	if err := scan(&n, &it.Owner, &it.SeatID, &it.Seat, &it.Run, &it.For, &it.Text, &created, &it.Status, &it.Answer,
		&it.Hosts, &details, &it.Result.State, &it.Result.Text); err != nil {
		return Item{}, err
	}
	if err := json.Unmarshal([]byte(details), &it.Details); err != nil {
		return Item{}, err
	}
	it.ID, it.Created = formatID(n), time.Unix(0, created).UTC()
	// The hash is not stored, so it always speaks of the words that would be acted on.
	fields := append([]string{"usher-inbox-1", it.ID, strconv.FormatInt(created, 10), it.SeatID, it.Seat, it.Run, it.For, it.Text}, it.Hosts.List()...)
	if it.isTask() {
		fields = append(fields, details)
	}
	h := sha256.New()
	for _, field := range fields {
		_, _ = fmt.Fprintf(h, "%d:%s,", len(field), field)
	}
	it.Hash = hex.EncodeToString(h.Sum(nil))
	return it, nil
}

func formatID(n int64) string { return "q" + strconv.FormatInt(n, 10) }

// parseID returns 0, which no item has, for what is not an id.
func parseID(id string) int64 {
	n, err := strconv.ParseInt(strings.TrimPrefix(id, "q"), 10, 64)
	if err != nil || formatID(n) != id {
		return 0
	}
	return n
}
