package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"usher/internal/sqlite"
)

// The kinds of entry.
const (
	KindIntent  = "intent"  // a call is about to be carried out
	KindResult  = "result"  // how a call ended
	KindSeat    = "seat"    // a seat was made or removed
	KindFiles   = "files"   // files went into or out of a seat
	KindHistory = "history" // a person changed the files through their history
	KindFolder  = "folder"  // whether the folder that a seat is a copy of was untouched during a run
	KindInbox   = "inbox"   // a person decided a request
	KindMemory  = "memory"  // a person added or removed notes
	KindNet     = "net"     // a seat connected to a host, or could not
	KindHold    = "hold"    // a person took a seat, or handed it back
	KindSay     = "say"     // a person's word to an agent
	KindWatch   = "watch"   // a seat or the console was opened to viewers, or closed
	KindSecret  = "secret"  // a person gave a seat a secret, or removed one
	KindToken   = "token"   // a person made a token, or revoked one
	KindRun     = "run"     // a run began
	KindUsage   = "usage"   // what a run has spent
	KindStop    = "stop"    // a person stopped a run
	KindEnd     = "end"     // how a run ended
	KindWake    = "wake"    // a person set or removed a wake-up, or one fired or failed
	KindExpired = "expired" // the ledger's own word of results whose bodies it has purged
	KindLost    = "lost"    // the ledger's own count of notes that it had to drop

	KindUnfinished = "unfinished" // the daemon died in a call
)

const (
	maxBody  = 32 << 20
	maxField = 1 << 10
)

// Entry is one record. Seq, Time and Hash are the ledger's to set.
type Entry struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	// Seat is the seat's id, which unlike its name is never used again.
	Seat  string `json:"seat"`
	Run   string `json:"run"`
	Call  string `json:"call"`
	Actor string `json:"actor"`
	Kind  string `json:"kind"`
	// Body is nil once it has been purged.
	Body json.RawMessage `json:"body"`
	Hash string          `json:"hash"`
}

var schema = sqlite.Schema{Name: "ledger", ID: 0x5573684c /* UshL */, Steps: []string{`
CREATE TABLE entries (
	seq       INTEGER PRIMARY KEY,
	time      INTEGER NOT NULL,
	seat      TEXT NOT NULL,
	run       TEXT NOT NULL,
	call      TEXT NOT NULL,
	actor     TEXT NOT NULL,
	kind      TEXT NOT NULL,
	body_hash TEXT NOT NULL,
	hash      TEXT NOT NULL
);
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, salt TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE head (seq INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO head VALUES (0, '');
CREATE INDEX entries_by_seat ON entries (seat);
CREATE INDEX entries_by_run ON entries (run);
CREATE INDEX entries_by_call ON entries (call, seat);
`, `
CREATE INDEX entries_by_time ON entries (time);
CREATE INDEX runs_in_order ON entries (kind) WHERE kind = 'run';
CREATE INDEX runs_by_seat ON entries (seat, kind) WHERE kind = 'run';
CREATE TABLE expiry (through INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO expiry SELECT seq, 0 FROM head;
CREATE TRIGGER purged AFTER DELETE ON bodies BEGIN
	UPDATE expiry SET bytes = bytes - length(CAST(old.body AS BLOB))
	WHERE old.seq > through AND (SELECT kind FROM entries WHERE seq = old.seq) = 'result';
END;
`}}

// A link is a place in the chain. The zero link comes before the first entry.
type link struct {
	seq  int64
	hash string
}

// A record is an entry as it is stored.
type record struct {
	Entry
	salt     string // lies with the body, so that a purged body cannot be guessed from its hash
	bodyHash string
}

// newRecord checks, copies and stamps an entry.
func newRecord(e Entry) (record, error) {
	if len(e.Body) == 0 {
		e.Body = json.RawMessage("{}")
	}
	switch {
	case len(e.Body) > maxBody:
		return record{}, fmt.Errorf("an entry's body has %d bytes and may have %d", len(e.Body), maxBody)
	case max(len(e.Seat), len(e.Run), len(e.Call), len(e.Actor), len(e.Kind)) > maxField:
		return record{}, fmt.Errorf("an entry's seat, run, call, actor and kind may have %d bytes each", maxField)
	case e.Kind == "" || !json.Valid(e.Body):
		return record{}, errors.New("an entry needs a kind, and a body that is JSON")
	}
	e.Seq, e.Hash, e.Time, e.Body = 0, "", time.Now().UTC(), append(json.RawMessage(nil), e.Body...)
	r := record{Entry: e, salt: rand.Text()}
	r.bodyHash = r.hashBody()
	return r, nil
}

func (r *record) hashBody() string { return digest("usher-body-1", r.salt, string(r.Body)) }

// hashAfter returns the hash that the record has as the successor of prev.
func (r *record) hashAfter(prev link) string {
	return digest("usher-entry-1", prev.hash, strconv.FormatInt(prev.seq+1, 10), strconv.FormatInt(r.Time.UnixNano(), 10),
		r.Seat, r.Run, r.Call, r.Actor, r.Kind, r.bodyHash)
}

// digest hashes the fields as netstrings, so that no byte can pass from one field to the next.
func digest(fields ...string) string {
	h := sha256.New()
	for _, f := range fields {
		_, _ = fmt.Fprintf(h, "%d:%s,", len(f), f)
	}
	return hex.EncodeToString(h.Sum(nil))
}
