package keyring

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"usher/protocols"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func noted() error { return nil }

func request(name string, life time.Duration) protocols.TokenRequest {
	return protocols.TokenRequest{Name: name, Seats: []string{"a"}, Rights: []string{Drive}, Expires: time.Now().Add(life)}
}

func bind(t *testing.T, r *Ring, secret string) (context.Context, error) {
	ctx, _, done, err := r.Bind(t.Context(), secret)
	if err == nil {
		t.Cleanup(done)
	}
	return ctx, err
}

func TestATokenEndsWithItsCauseAndStaysEndedAfterARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.json")
	synctest.Test(t, func(t *testing.T) {
		r := must(Open(path, nil))
		short, revoked, good := must(r.Add(request("short", time.Minute), noted)), must(r.Add(request("ci", time.Hour), noted)), must(r.Add(request("good", time.Hour), noted))
		expiring, revoking, lasting := must(bind(t, r, short.Secret)), must(bind(t, r, revoked.Secret)), must(bind(t, r, good.Secret))
		if err := r.Revoke("ci", func() {}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		fails(t, context.Cause(revoking), "ci was revoked at 2000-01-01T00:00:00Z")
		<-expiring.Done()
		fails(t, context.Cause(expiring), "short expired at 2000-01-01T00:01:00Z")
		if lasting.Err() != nil {
			t.Error("another token has ended too")
		}
		again := must(r.Add(request("ci", time.Hour), noted))

		r = must(Open(path, nil))
		for secret, cause := range map[string]string{short.Secret: "expired", revoked.Secret: "revoked", good.Secret + "x": "is wrong", "": "is wrong", hashOf(good.Secret): "is wrong"} {
			_, err := bind(t, r, secret)
			fails(t, err, cause)
		}
		must(bind(t, r, good.Secret))
		must(bind(t, r, again.Secret))
		if file := string(must(os.ReadFile(path))); strings.Contains(file, prefix) || must(os.Stat(path)).Mode().Perm() != 0o600 || len(r.List()) != 3 {
			t.Errorf("the file is %s", file)
		}
	})
}

func TestTheFirstFormatOpensAndANewerOrDamagedOneIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.json")
	open := func(text string) (*Ring, error) {
		must(0, os.WriteFile(path, []byte(text), 0o600))
		return Open(path, nil)
	}
	r := must(open(`{"version": 1, "tokens": [{"name": "ci", "seats": ["ci-*"], "rights": ["approve"],
		"sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}]}`))
	if token := must(r.check(hashOf("abc"))); !token.Covers("ci-1") || token.Covers("ci") || token.Covers("xci-1") || !token.Has(Watch) || token.Has(Drive) {
		t.Errorf("got %+v", token)
	}
	for text, want := range map[string]string{`{"version": 2, "tokens": 1}`: "upgrade Usher", `{"version": 1, "tok`: "damaged", "": "damaged", "{}": "damaged"} {
		_, err := open(text)
		fails(t, err, want)
	}
}

func TestABadTokenIsRefusedAndLeavesNothing(t *testing.T) {
	r := must(Open(filepath.Join(t.TempDir(), "tokens.json"), nil))
	must(r.Add(request("taken", time.Hour), noted))
	for want, change := range map[string]func(*protocols.TokenRequest){
		"a token's name":      func(r *protocols.TokenRequest) { r.Name = "a b" },
		`"taken" already`:     func(r *protocols.TokenRequest) { r.Name = "taken" },
		"needs its seats":     func(r *protocols.TokenRequest) { r.Seats = nil },
		"nor a pattern":       func(r *protocols.TokenRequest) { r.Seats = []string{"[a"} },
		"at most 100":         func(r *protocols.TokenRequest) { r.Seats = make([]string, 101) },
		"one or more":         func(r *protocols.TokenRequest) { r.Rights = nil },
		`right "administer"`:  func(r *protocols.TokenRequest) { r.Rights = []string{"administer"} },
		"would have expired":  func(r *protocols.TokenRequest) { r.Expires = time.Now() },
		"the ledger has died": func(*protocols.TokenRequest) {},
	} {
		wanted := request("new", time.Hour)
		change(&wanted)
		_, err := r.Add(wanted, func() error { return errors.New("the ledger has died") })
		fails(t, err, want)
	}
	fails(t, r.Revoke("new", nil), "there is no token")
	if len(r.List()) != 1 {
		t.Errorf("got %v", r.List())
	}
}

func TestAProvidedTokenFollowsItsFile(t *testing.T) {
	dir := t.TempDir()
	first, second := strings.Repeat("1", 32), strings.Repeat("2", 32)
	file := File{Token{Name: "eval", Seats: []string{"*"}, Rights: []string{Drive}}, filepath.Join(dir, "token")}
	write := func(text string) { must(0, os.WriteFile(file.Path, []byte(text), 0o600)) }
	synctest.Test(t, func(t *testing.T) {
		write("\uFEFF" + first + "\r\n\r\n")
		r := must(Open(filepath.Join(dir, "tokens.json"), []File{file}))
		fails(t, r.Revoke("eval", nil), "change or empty")
		twin := file
		twin.Name = "twin"
		_, err := Open(filepath.Join(dir, "tokens.json"), []File{file, twin})
		fails(t, err, "the same secret")

		ctx := must(bind(t, r, first))
		write(second)
		<-ctx.Done()
		fails(t, context.Cause(ctx), "eval was revoked")
		ctx = must(bind(t, r, second))
		write("short")
		<-ctx.Done()
		for _, secret := range []string{first, second, "short", ""} {
			_, err = bind(t, r, secret)
			fails(t, err, "denied")
		}
		fails(t, errors.New(r.List()[0].Problem), "32 to 512 characters")
	})
}

func FuzzStored(f *testing.F) {
	f.Add(`{"version": 1, "tokens": [{"name": "a", "seats": ["["], "sha256": ""}]}`)
	path := filepath.Join(f.TempDir(), "tokens.json")
	f.Fuzz(func(t *testing.T, text string) {
		must(0, os.WriteFile(path, []byte(text), 0o600))
		if r, err := Open(path, nil); err == nil && !strings.Contains(text, hashOf("")) {
			_, err = r.check(hashOf(""))
			fails(t, err, "is wrong")
		}
	})
}
