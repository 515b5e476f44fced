package seats

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats/internal/secrets"
)

// Secrets describes the seat's secrets. Nothing returns their values.
func (s *Seat) Secrets() ([]protocols.Secret, error) { return s.vault.List(), s.vault.Err() }

// AddSecret gives the seat a password or a TOTP key.
func (s *Seat) AddSecret(ctx context.Context, c Caller, r protocols.SecretRequest) (protocols.Secret, error) {
	secret, err := secrets.Parse(r)
	if err != nil {
		return protocols.Secret{}, err
	}
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return protocols.Secret{}, err
	}
	defer done()
	event := map[string]any{"event": "add", "seat": s.name, "name": secret.Name, "kind": secret.Kind}
	return secret.Secret, s.vault.Add(secret, func() error { return s.manager.record(ctx, s.personEntry(c, ledger.KindSecret, event)) })
}

// RemoveSecret deletes a secret, even if the ledger cannot say so yet.
func (s *Seat) RemoveSecret(ctx context.Context, c Caller, name string) error {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	return s.vault.Remove(name, func() error {
		s.manager.recordWhenAble(ctx, s.personEntry(c, ledger.KindSecret, map[string]any{"event": "rm", "seat": s.name, "name": name}))
		return nil
	})
}

// vaults has the vault of each seat, by its id, for the records that all seats share.
// The zero value is ready.
type vaults struct{ byID sync.Map }

func (all *vaults) open(id, path string) *secrets.Vault {
	v := secrets.Open(path)
	all.byID.Store(id, v)
	return v
}

// strikeEntry returns the body of a ledger entry without its seat's secrets.
func (all *vaults) strikeEntry(e ledger.Entry) []byte {
	if v, ok := all.byID.Load(e.Seat); ok {
		return v.(*secrets.Vault).Striker().StrikeJSON(e.Body)
	}
	return e.Body
}

// strike returns text without the secrets of any seat.
func (all *vaults) strike(text string) string {
	for _, v := range all.byID.Range {
		text = v.(*secrets.Vault).Striker().Strike(text)
	}
	return text
}

// withoutSecrets strikes every string of a tool's reply, whatever its fields, and its error.
func withoutSecrets[R any](striker *secrets.Striker, reply R, err error) (R, error) {
	if striker == nil {
		return reply, err
	}
	if api, ok := errors.AsType[*protocols.Error](err); ok {
		struck := *api
		struck.Message, err = striker.Strike(api.Message), &struck
	} else if err != nil {
		err = errors.New(striker.Strike(err.Error()))
	}
	whole, _ := json.Marshal(withoutImage(reply)) // all of it is plain data
	if struck := striker.StrikeJSON(whole); !slices.Equal(struck, whole) && json.Unmarshal(struck, &reply) != nil {
		return *new(R), protocols.Errorf(protocols.Denied, "the reply has a secret that cannot be struck from it; ask for less")
	}
	return reply, err
}

// offer is the list of secrets that a run was last told.
type offer struct{ run, names string }

// offerSecrets returns a line with the names of the seat's secrets: for a whole
// outline, and for the first see or act of a run since they changed.
func (s *Seat) offerSecrets(c Caller, tool string, isOutline bool) string {
	if s.vault.Striker() == nil || (tool != "see" && tool != "act") {
		return ""
	}
	now := offer{c.Run, s.vault.Names()}
	if last := s.offered.Swap(&now); now.names == "" || (!isOutline && last != nil && *last == now) {
		return ""
	}
	return "\n" + `Secrets, to type with {"do": "type", "on": FIELD, "secret": NAME}: ` + now.names + ". They read as [secret:NAME], and are black in images."
}
