package inbox

import (
	"fmt"

	"usher/protocols"
)

// Decide settles a pending item. First record, if not nil, gets the item as it will be; if that fails, the
// item stays pending. It may read the inbox, but not decide.
func (b *Inbox) Decide(owner int, id string, d protocols.Decision, record func(Item) error) (Item, error) {
	b.deciding.Lock()
	defer b.deciding.Unlock()
	item, err := b.Get(owner, id)
	if err != nil {
		return Item{}, err
	}
	if err := checkDecision(item, d); err != nil {
		return Item{}, err
	}
	item.Status, item.Answer = d.Status, d.Answer
	if item.Status == protocols.StatusApproved && item.isTask() {
		item.Result.State = protocols.ResultRunning
	}
	if record != nil {
		if err := record(item); err != nil {
			return Item{}, err
		}
	}
	if _, err := b.db.Exec("UPDATE items SET status = ?, answer = ?, result = ? WHERE id = ?",
		string(d.Status), d.Answer, string(item.Result.State), parseID(id)); err != nil {
		return Item{}, fmt.Errorf("storing the decision: %w", err)
	}
	b.changed.Ring()
	return item, nil
}

// Conclude stores what came of carrying out an approved item.
func (b *Inbox) Conclude(id string, r protocols.Result) error {
	if _, err := b.db.Exec("UPDATE items SET result = ?, result_text = ? WHERE id = ?", string(r.State), r.Text, parseID(id)); err != nil {
		return fmt.Errorf("storing the result of %s: %w", id, err)
	}
	b.changed.Ring()
	return nil
}

func checkDecision(item Item, d protocols.Decision) error {
	switch {
	case d.Status != protocols.StatusDone && d.Status != protocols.StatusApproved && d.Status != protocols.StatusDenied:
		return protocols.Errorf(protocols.BadRequest, "a decision's status is done, approved or denied, not %.40q", d.Status)
	case len(d.Answer) > maxText:
		return protocols.Errorf(protocols.Limit, "the answer has %d bytes and may have %d; shorten it", len(d.Answer), maxText)
	case item.Status != protocols.StatusPending:
		return protocols.Errorf(protocols.BadRequest, "%s is already %s, and a request is decided only once", item.ID, item.Status)
	case d.Status == protocols.StatusApproved && d.Hash == "":
		return protocols.Errorf(protocols.BadRequest, "an approval needs the hash of what was shown; `usher inbox show %s` has it", item.ID)
	case d.Hash != "" && d.Hash != item.Hash:
		return wrongHash(item.ID)
	}
	return nil
}

func wrongHash(id string) error {
	return protocols.Errorf(protocols.Denied, "that hash is not the one of %s; read the request again with `usher inbox show %[1]s`", id)
}

// Withdraw denies the pending items of a seat that was removed.
func (b *Inbox) Withdraw(seatID string) error {
	return b.withdraw("The seat was removed.", "seat_id = ?", seatID)
}

// WithdrawRun denies the pending items of a seat's run that was stopped.
func (b *Inbox) WithdrawRun(seatID, run string) error {
	return b.withdraw("The run was stopped.", "seat_id = ? AND run = ?", seatID, run)
}

// WithdrawItem denies an item that there is no more point in, if it is pending.
func (b *Inbox) WithdrawItem(id, why string) error { return b.withdraw(why, "id = ?", parseID(id)) }

func (b *Inbox) withdraw(why, where string, args ...any) error {
	b.deciding.Lock()
	defer b.deciding.Unlock()
	_, err := b.db.Exec("UPDATE items SET status = 'denied', answer = ? WHERE status = 'pending' AND "+where, append([]any{why}, args...)...)
	if err != nil {
		return fmt.Errorf("withdrawing the seat's requests: %w", err)
	}
	b.changed.Ring()
	return nil
}
