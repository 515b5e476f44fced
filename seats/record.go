package seats

import (
	"context"
	"encoding/json"
	"errors"

	"usher/internal/ledger"
	"usher/protocols"
)

// record returns once an entry is on disk, even if the caller has gone.
func (m *Manager) record(ctx context.Context, e ledger.Entry) error {
	_, err := m.recordSeq(ctx, e)
	return err
}

func (m *Manager) recordSeq(ctx context.Context, e ledger.Entry) (seq int64, err error) {
	if seq, err = m.options.Ledger.AppendSeq(context.WithoutCancel(ctx), e); err != nil {
		return 0, ledgerDown(err)
	}
	return seq, nil
}

// recordWhenAble is record for what a person must be able to do even when nothing
// can be written, such as stopping an agent.
func (m *Manager) recordWhenAble(ctx context.Context, e ledger.Entry) {
	if m.record(ctx, e) != nil {
		m.options.Ledger.Note(e)
	}
}

func ledgerDown(err error) error {
	if api, ok := errors.AsType[*protocols.Error](err); ok {
		return api
	}
	if errors.Is(err, ledger.ErrFull) { // which names the cure
		return protocols.Errorf(protocols.LedgerUnavailable, "nothing was done, as %v", err)
	}
	return protocols.Errorf(protocols.LedgerUnavailable, "nothing was done, as the ledger cannot record it (%v); `usher doctor` says how to mend it", err)
}

func entry(seatID string, c Caller, kind string, content any) ledger.Entry {
	data, _ := json.Marshal(content) // all of it is plain data
	return ledger.Entry{Seat: seatID, Run: c.Run, Call: c.Call, Actor: c.Actor(), Kind: kind, Body: data}
}
