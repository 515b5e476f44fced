package daemon

import (
	"fmt"
	"maps"
	"slices"

	"usher/internal/home"
	"usher/internal/keyring"
	"usher/internal/ledger"
	"usher/protocols"
)

// tokenEvent is the body of a ledger entry about a token.
type tokenEvent struct {
	Event string `json:"event"`
	protocols.TokenRequest
}

func (s *server) openTokens(tables map[string]home.ProvidedToken) (err error) {
	var files []keyring.File
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		t := tables[name]
		if t.File == "" {
			return fmt.Errorf("[serve.tokens.%s] needs file, the path of the file that holds the token", name)
		}
		files = append(files, keyring.File{
			Token: keyring.Token{Name: name, Seats: t.Seats, Rights: t.Rights, Expires: t.Expires}, Path: home.ConfiguredPath(t.File),
		})
	}
	if s.tokens, err = keyring.Open(s.folder.Tokens(), files); err != nil {
		return err
	}
	for _, token := range s.tokens.List() {
		if token.Problem != "" {
			s.log.Warn("a token is refused until its file is mended", "token", token.Name, "error", token.Problem)
		}
	}
	return nil
}

func (s *server) addToken(r *request) (any, error) {
	var wanted protocols.TokenRequest
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	return s.tokens.Add(wanted, func() error { return s.record(r, ledger.Entry{Kind: ledger.KindToken}, tokenEvent{"new", wanted}) })
}

func (s *server) listTokens(*request) (any, error) { return list(s.tokens.List()), nil }

func (s *server) revokeToken(r *request) (any, error) {
	name := r.PathValue("id")
	return nothing, s.tokens.Revoke(name, func() {
		s.note(r.actor(), ledger.Entry{Kind: ledger.KindToken}, map[string]string{"event": "rm", "name": name})
	})
}
