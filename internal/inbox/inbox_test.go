package inbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"usher/internal/sqlite"
	"usher/protocols"
)

const ana, ben = 1000, 1001

var answer = protocols.Decision{Status: protocols.StatusDone, Answer: "It is 42."}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openAt(t *testing.T, path string) *Inbox {
	b := must(Open(path))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func open(t *testing.T) *Inbox { return openAt(t, filepath.Join(t.TempDir(), "inbox.db")) }

func request(owner int, seat string) Request {
	return Request{Owner: owner, SeatID: "id-" + seat, Seat: seat, Run: "r1", For: "help", Text: "What is the code? \x00'é"}
}

func wantCode(t *testing.T, err error, code protocols.Code) {
	t.Helper()
	var e *protocols.Error
	if !errors.As(err, &e) || e.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func ids(items []Item) string {
	var s []string
	for _, it := range items {
		s = append(s, it.ID)
	}
	return strings.Join(s, " ")
}

func TestItemsAndTheirAnswersOutliveTheDaemon(t *testing.T) {
	path := filepath.Join(t.TempDir(), "inbox.db")
	b, r := openAt(t, path), request(ana, "a")
	item := must(b.Add(r))
	if got := (Request{item.Owner, item.SeatID, item.Seat, item.Run, item.For, item.Text, item.Hosts, item.Details}); got != r || item.ID != "q1" || item.Status != protocols.StatusPending {
		t.Errorf("%+v", item)
	}
	must(b.Decide(ana, "q1", answer, nil))
	must(b.db.Exec("DELETE FROM items WHERE id = ?", parseID(must(b.Add(r)).ID)))
	_ = b.Close()

	b = openAt(t, path)
	item.Status, item.Answer = answer.Status, answer.Answer
	if got := must(b.Get(ana, "q1")); got != item {
		t.Errorf("got %+v, want %+v", got, item)
	}
	if id := must(b.Add(r)).ID; id != "q3" {
		t.Errorf("the next id is %s", id)
	}
}

func TestAnInboxOfFormat1OpensWholeAndHostsAreHashed(t *testing.T) {
	path, first := filepath.Join(t.TempDir(), "inbox.db"), schema
	first.Steps = first.Steps[:1]
	db := must(sqlite.Open(path, first))
	must(db.Exec("INSERT INTO items (owner, seat_id, seat, run, kind, text, created) VALUES (1000, 'id-a', 'a', 'r1', 'help', 'Who?', 7)"))
	_ = db.Close()

	b := openAt(t, path)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("13:usher-inbox-1,2:q1,1:7,4:id-a,1:a,2:r1,4:help,4:Who?,")))
	if item := must(b.Get(ana, "q1")); item.Hash != hash || item.Hosts != "" {
		t.Errorf("%+v", item)
	}
	must(b.db.Exec("UPDATE items SET hosts = 'example.com'"))
	_, err := b.Decide(ana, "q1", protocols.Decision{Status: protocols.StatusApproved, Hash: hash}, nil)
	wantCode(t, err, protocols.Denied)
}

func TestAnItemExistsOnlyForItsOwnerAndByItsExactID(t *testing.T) {
	b := open(t)
	must(b.Add(request(ana, "a")))
	_, err := b.Decide(ben, "q1", answer, nil)
	wantCode(t, err, protocols.NotFound)
	_, err = b.Wait(t.Context(), ben, "q1")
	wantCode(t, err, protocols.NotFound)
	for _, id := range []string{"", "1", "q01", "q+1", "q2", "q1 OR 1"} {
		_, err = b.Get(ana, id)
		wantCode(t, err, protocols.NotFound)
	}
}

func TestListFilters(t *testing.T) {
	b := open(t)
	for _, r := range []Request{request(ana, "a"), request(ben, "b"), request(ana, "c"), request(ana, "a")} {
		must(b.Add(r))
	}
	must(b.Decide(ana, "q1", answer, nil))
	for f, want := range map[Filter]string{
		{Owner: ana}: "q1 q3 q4", {Owner: ben}: "q2", {Owner: ana, Pending: true}: "q3 q4",
		{Owner: ana, SeatID: "id-a"}: "q1 q4", {Owner: ben, SeatID: "id-a"}: "", {}: "",
	} {
		if got := ids(must(b.List(f))); got != want {
			t.Errorf("%+v gave %q, want %q", f, got, want)
		}
	}
}

func TestALongListKeepsWhatIsPending(t *testing.T) {
	b := open(t)
	must(b.Add(request(ana, "a")))
	must(b.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1100)
		INSERT INTO items (owner, seat_id, seat, run, kind, text, created, status) SELECT ?, '', '', '', '', '', 0, 'done' FROM n`, ana))
	if got := must(b.List(Filter{Owner: ana})); len(got) != maxList || got[0].ID != "q1" || got[maxList-1].ID != "q1101" {
		t.Error(ids(got))
	}
}

func TestASeatCannotFloodTheInbox(t *testing.T) {
	b, r := open(t), request(ana, "a")
	for range maxPending {
		must(b.Add(r))
	}
	_, err := b.Add(r)
	wantCode(t, err, protocols.Limit)
	must(b.Add(request(ana, "b")))
	must(b.Decide(ana, "q1", answer, nil))
	for text, code := range map[string]protocols.Code{"": protocols.BadRequest, strings.Repeat("x", maxText+1): protocols.Limit} {
		_, err = b.Add(Request{Text: text})
		wantCode(t, err, code)
	}
	must(b.Add(r))
}

func TestABadDecisionChangesAndRecordsNothing(t *testing.T) {
	b := open(t)
	item, twin := must(b.Add(request(ana, "a"))), must(b.Add(request(ana, "a")))
	for d, code := range map[protocols.Decision]protocols.Code{
		{Status: protocols.StatusPending}:                                      protocols.BadRequest,
		{Status: protocols.StatusApproved}:                                     protocols.BadRequest,
		{Status: protocols.StatusApproved, Hash: twin.Hash}:                    protocols.Denied,
		{Status: protocols.StatusDenied, Hash: "x"}:                            protocols.Denied,
		{Status: protocols.StatusDone, Answer: strings.Repeat("x", maxText+1)}: protocols.Limit,
	} {
		_, err := b.Decide(ana, item.ID, d, func(Item) error { panic("recorded") })
		wantCode(t, err, code)
	}
	must(b.Decide(ana, item.ID, protocols.Decision{Status: protocols.StatusApproved, Hash: item.Hash}, nil))

	must(b.db.Exec("UPDATE items SET text = 'Something else'"))
	_, err := b.Decide(ana, twin.ID, protocols.Decision{Status: protocols.StatusApproved, Hash: twin.Hash}, nil)
	wantCode(t, err, protocols.Denied)
}

func TestADecisionThatCannotBeRecordedIsNotMade(t *testing.T) {
	b, full := open(t), errors.New("full")
	must(b.Add(request(ana, "a")))
	_, err := b.Decide(ana, "q1", answer, func(it Item) error {
		if it.Answer != answer.Answer || must(b.Get(ana, "q1")).Status != protocols.StatusPending {
			t.Errorf("record got %+v, or came too late", it)
		}
		return full
	})
	if !errors.Is(err, full) || must(b.Get(ana, "q1")).Status != protocols.StatusPending {
		t.Errorf("decided, with %v", err)
	}
}

func TestOfManyDecisionsOneIsMadeAndEveryWaiterHearsIt(t *testing.T) {
	b := open(t)
	must(b.Add(request(ana, "a")))
	var recorded atomic.Int32
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			if it, err := b.Wait(t.Context(), ana, "q1"); err != nil || it.Answer != answer.Answer {
				t.Errorf("%+v, %v", it, err)
			}
		})
	}
	for range 10 {
		wg.Go(func() { _, _ = b.Decide(ana, "q1", answer, func(Item) error { recorded.Add(1); return nil }) })
	}
	wg.Wait()
	if recorded.Load() != 1 {
		t.Errorf("%d decisions", recorded.Load())
	}
}

func TestWaitEndsWithItsContextItsSeatOrTheInbox(t *testing.T) {
	b := open(t)
	must(b.Add(request(ana, "a")))
	must(b.Add(request(ana, "b")))
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if it := must(b.Wait(ctx, ana, "q1")); it.Status != protocols.StatusPending {
		t.Errorf("%+v", it)
	}
	go func() { _ = b.Withdraw("id-a") }()
	if it := must(b.Wait(t.Context(), ana, "q1")); it.Status != protocols.StatusDenied {
		t.Errorf("%+v", it)
	}
	go func() { _ = b.Close() }()
	if it, err := b.Wait(t.Context(), ana, "q2"); err == nil {
		t.Errorf("%+v", it)
	}
}

func FuzzAnIDHasOneSpelling(f *testing.F) {
	f.Add("q7")
	f.Add("q07")
	f.Fuzz(func(t *testing.T, id string) {
		if n := parseID(id); n != 0 && formatID(n) != id {
			t.Errorf("%q is %d", id, n)
		}
	})
}
