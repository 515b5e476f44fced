// Package keyring has the tokens of a daemon's remote clients.
//
// A token is either made here or provided in a file. Of one that is made, only
// the SHA-256 is stored: it is random, so a slow hash would add nothing. A revoked
// one keeps its hash, so that its holder can be told why they are refused.
package keyring

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"usher/internal/bell"
	"usher/protocols"
)

const (
	// prefix lets people and scanners know a token when they see one.
	prefix = "usher_"
	// So many tokens can be in force, and so many more are remembered as revoked.
	maxTokens = 1000
	// recheck is how soon an expiry or a changed file ends what is under way.
	recheck = time.Second
)

// Ring is safe for concurrent use.
type Ring struct {
	path    string
	changed bell.Bell

	mu       sync.Mutex
	made     []record // the oldest first
	provided []*provided
}

// Open reads the tokens that are stored at path, if there are any, and those that are provided.
func Open(path string, files []File) (r *Ring, err error) {
	r = &Ring{path: path}
	if r.made, err = load(path); err != nil {
		return nil, fmt.Errorf("cannot read the tokens in %s: %w", path, err)
	}
	for _, file := range files {
		if err := r.provide(file); err != nil {
			return nil, fmt.Errorf("[serve.tokens.%s]: %w", file.Name, err)
		}
	}
	return r, nil
}

// Add makes a token, unless note fails. Its reply alone has the secret.
func (r *Ring) Add(wanted protocols.TokenRequest, note func() error) (protocols.Token, error) {
	token := Token(wanted)
	if err := token.check(); err != nil {
		return protocols.Token{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case token.hasExpired():
		return protocols.Token{}, badRequest("the token would have expired at %s; choose a time to come", when(token.Expires))
	case r.find(token.Name) >= 0 || r.fileOf(token.Name) != "":
		return protocols.Token{}, badRequest("there is a token %q already; choose another name, or revoke it with `usher token rm %[1]s`", token.Name)
	case len(r.inForce()) >= maxTokens:
		return protocols.Token{}, protocols.Errorf(protocols.Limit, "there are %d tokens already; revoke some with `usher token rm`", maxTokens)
	}
	if err := note(); err != nil {
		return protocols.Token{}, err
	}
	secret := prefix + rand.Text() + rand.Text()
	made := append(slices.Clone(r.made), record{Token: token, SHA256: hashOf(secret)})
	if err := save(r.path, made); err != nil {
		return protocols.Token{}, fmt.Errorf("store the token: %w", err)
	}
	r.made = made
	return protocols.Token{TokenRequest: wanted, Secret: secret}, nil
}

// Revoke ends a token and all that is bound to it, even if that cannot be stored. It calls note once it has.
func (r *Ring) Revoke(name string, note func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.find(name)
	if file := r.fileOf(name); file != "" {
		return badRequest("the token %s comes from the configuration; to revoke it, change or empty %s", name, file)
	} else if i < 0 {
		return protocols.Errorf(protocols.NotFound, "there is no token %.64q; `usher token ls` lists them", name)
	}
	r.made[i].Revoked = time.Now().UTC().Truncate(time.Second)
	r.changed.Ring()
	note()
	if len(r.made)-len(r.inForce()) > maxTokens {
		oldest := slices.IndexFunc(r.made, record.isRevoked)
		r.made = slices.Delete(r.made, oldest, oldest+1)
	}
	if err := save(r.path, r.made); err != nil {
		return fmt.Errorf("the token is revoked only until the daemon stops, as that cannot be stored: %w", err)
	}
	return nil
}

// List describes the tokens that are not revoked, by name.
func (r *Ring) List() (list []protocols.Token) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, made := range r.inForce() {
		list = append(list, protocols.Token{TokenRequest: protocols.TokenRequest(made.Token)})
	}
	for _, p := range r.provided {
		p.refresh()
		list = append(list, protocols.Token{TokenRequest: protocols.TokenRequest(p.Token), File: p.Path, Problem: p.problem})
	}
	slices.SortFunc(list, func(a, b protocols.Token) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// Bind returns the token with that secret, and a context that ends when the token does, with
// the reason as its cause. The caller calls done.
func (r *Ring) Bind(ctx context.Context, secret string) (_ context.Context, _ *Token, done func(), err error) {
	hash, changed := hashOf(secret), r.changed.Next()
	token, err := r.check(hash)
	if err != nil {
		return nil, nil, nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-changed:
			case <-time.After(recheck):
			case <-ctx.Done():
				return
			}
			changed = r.changed.Next()
			if now, err := r.check(hash); err != nil {
				end(err)
			} else if now.Name != token.Name { // files have swapped their secrets
				end(errReplaced(token.Name))
			}
		}
	}()
	return ctx, &token, func() { end(nil) }, nil
}

// check compares hashes, so its timing tells nothing of a secret.
func (r *Ring) check(hash string) (Token, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, made := range r.made {
		if made.SHA256 == hash && made.isRevoked() {
			return Token{}, denied("the token %s was revoked at %s; %s", made.Name, when(made.Revoked), askForAnother)
		} else if made.SHA256 == hash {
			return made.unlessExpired()
		}
	}
	for _, p := range r.provided {
		if p.refresh(); p.hash == hash {
			return p.unlessExpired()
		}
	}
	for _, p := range r.provided {
		if p.former == hash {
			return Token{}, errReplaced(p.Name)
		}
	}
	return Token{}, denied("the token is wrong: this daemon knows none like it; check that it is whole and is for this host, or %s", askForAnother)
}

const askForAnother = "have a new one made on the daemon's machine, with `usher token new`"

func (t *Token) hasExpired() bool { return !t.Expires.IsZero() && !time.Now().Before(t.Expires) }

func (t *Token) unlessExpired() (Token, error) {
	if t.hasExpired() {
		return Token{}, denied("the token %s expired at %s; %s", t.Name, when(t.Expires), askForAnother)
	}
	return *t, nil
}

func (r *Ring) inForce() []record { return slices.DeleteFunc(slices.Clone(r.made), record.isRevoked) }

// find returns the place of a token that was made and is not revoked, or -1.
func (r *Ring) find(name string) int {
	return slices.IndexFunc(r.made, func(made record) bool { return made.Name == name && !made.isRevoked() })
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func when(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func denied(format string, args ...any) error {
	return protocols.Errorf(protocols.Denied, format, args...)
}
