package inbox

import "usher/protocols"

// waits is the condition of the items that a person's list shows: those that are
// pending, those that they approved while those are carried out, and messages until
// they have been sent or dropped.
const waits = `(status = 'pending' OR result = 'running' AND details ->> '$.candidate.policy' IS NULL
	OR kind = 'message' AND result IN ('failed', 'uncertain'))`

// Undelivered says that the item is a message that failed or is uncertain.
func (it Item) Undelivered() bool {
	return it.For == "message" && (it.Result.State == protocols.ResultFailed || it.Result.State == protocols.ResultUncertain)
}

// Resend marks an undelivered message as running again. It is not a second
// approval, so that one which is repeated after a crash cannot send twice.
// record is as for Decide.
func (b *Inbox) Resend(owner int, id, hash string, record func(Item) error) (Item, error) {
	if hash == "" {
		return Item{}, protocols.Errorf(protocols.BadRequest, "sending again needs the hash of what was shown; `usher inbox show` has it")
	}
	return b.reopen(owner, id, hash, record, func(protocols.Result) protocols.Result {
		return protocols.Result{State: protocols.ResultRunning}
	})
}

// Drop gives an undelivered message up, and keeps what is known of it.
func (b *Inbox) Drop(owner int, id, hash string, record func(Item) error) (Item, error) {
	return b.reopen(owner, id, hash, record, func(last protocols.Result) protocols.Result {
		return protocols.Result{State: protocols.ResultDropped, Text: last.Text}
	})
}

func (b *Inbox) reopen(owner int, id, hash string, record func(Item) error, next func(protocols.Result) protocols.Result) (Item, error) {
	b.deciding.Lock()
	defer b.deciding.Unlock()
	item, err := b.Get(owner, id)
	switch {
	case err != nil:
		return Item{}, err
	case !item.Undelivered():
		return Item{}, protocols.Errorf(protocols.BadRequest, "%s is not a message that failed or is uncertain; `usher inbox show %[1]s` says where it stands", id)
	case hash != "" && hash != item.Hash:
		return Item{}, wrongHash(id)
	}
	item.Result = next(item.Result)
	if err := record(item); err != nil {
		return Item{}, err
	}
	return item, b.Conclude(id, item.Result)
}
