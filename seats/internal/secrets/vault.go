// Package secrets keeps a seat's passwords and TOTP keys, and strikes them from text.
//
// A Vault is one seat's file, from which a value is drawn only to be typed. Its
// Striker knows every value that the seat may hold, and puts a mark in its place.
package secrets

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"usher/internal/durable"
	"usher/protocols"
)

// version is that of the file's format.
const version = 1

const (
	maxSecrets = 64
	// A shorter password would be struck from words and numbers everywhere.
	minPassword = 4
	// maxPast is how many typed codes, and how many removed secrets, are still struck.
	maxPast = 64
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,39}$`)

// Secret is a checked secret, as it is stored.
type Secret struct {
	protocols.Secret
	Password string `json:"password,omitempty"`
	Key      key    `json:"key,omitzero"`
}

type file struct {
	Version int      `json:"version"`
	Secrets []Secret `json:"secrets"`
}

// Vault has the secrets of one seat. It is safe for concurrent use.
type Vault struct {
	path    string
	err     error
	striker atomic.Pointer[Striker]

	mu      sync.Mutex
	secrets []Secret // by name
	// The seat's programs may still hold these.
	removed []Secret
	codes   []needle
}

// Open reads the file at path, which need not exist. A failure is kept for Err.
func Open(path string) *Vault {
	v := &Vault{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return v
	}
	var f file
	switch {
	case err != nil:
		v.err = fmt.Errorf("read the seat's secrets: %w", err)
	case json.Unmarshal(data, &f) == nil && f.Version == version && !slices.ContainsFunc(f.Secrets, Secret.damaged):
		v.secrets = f.Secrets
		v.arm()
	case f.Version > version:
		v.err = fmt.Errorf("%s has format %d, and this Usher reads up to %d; use the newer Usher that wrote it", path, f.Version, version)
	default:
		v.err = fmt.Errorf("%s is damaged; restore or delete it, and run `usher stop`", path)
	}
	return v
}

func (s Secret) damaged() bool {
	if s.Kind == protocols.SecretTOTP {
		return s.Key.check() != nil
	}
	return s.Kind != protocols.SecretPassword || checkPassword(s.Password) != nil
}

// Err says why the file could not be read. Nothing can be struck then, so the seat must not be used.
func (v *Vault) Err() error { return v.err }

// Striker returns what strikes the seat's secrets now, or nil if it has had none.
func (v *Vault) Striker() *Striker {
	if v == nil {
		return nil
	}
	return v.striker.Load()
}

// arm needs v.mu.
func (v *Vault) arm() {
	needles := slices.Clone(v.codes)
	for _, s := range slices.Concat(v.secrets, v.removed) {
		needles = append(needles, spellings(s.Name, s.Password+s.Key.Base32)...)
	}
	v.striker.Store(&Striker{needles})
}

// List describes the secrets, by name.
func (v *Vault) List() []protocols.Secret {
	v.mu.Lock()
	defer v.mu.Unlock()
	list := []protocols.Secret{}
	for _, s := range v.secrets {
		list = append(list, s.Secret)
	}
	return list
}

// Parse checks a request. No error quotes its value.
func Parse(r protocols.SecretRequest) (s Secret, err error) {
	s.Secret = protocols.Secret{Name: r.Name, Kind: r.Kind, Added: time.Now().UTC().Truncate(time.Second)}
	switch {
	case !validName.MatchString(r.Name):
		err = errors.New("a secret's name has up to 40 letters, digits, dots, dashes and underscores, and starts with a letter or a digit")
	case len(r.Value) > protocols.MaxSecret:
		return s, protocols.Errorf(protocols.Limit, "a secret has at most %d bytes; give the password or the key alone", protocols.MaxSecret)
	case r.Kind == protocols.SecretTOTP, r.Kind == "" && isURL(r.Value):
		s.Kind = protocols.SecretTOTP
		s.Key, err = parseKey(r.Value)
	case r.Kind != protocols.SecretPassword && r.Kind != "":
		err = errors.New(`"kind" is "password" or "totp"`)
	default:
		s.Kind, s.Password = protocols.SecretPassword, r.Value
		err = checkPassword(r.Value)
	}
	if err == nil && strings.Contains(fold(r.Name), fold(r.Value)) {
		err = errors.New("the name has the secret in it, and the model is told the name; choose another")
	}
	if err != nil {
		return Secret{}, protocols.Errorf(protocols.BadRequest, "%v", err)
	}
	return s, nil
}

func checkPassword(password string) error {
	if utf8.RuneCountInString(strings.TrimSpace(password)) < minPassword {
		return fmt.Errorf("a password needs %d characters or more, as a shorter one cannot be told from other text", minPassword)
	}
	if strings.ContainsFunc(password, unicode.IsControl) {
		return errors.New("a password is one line, with no tab or other control character; give it alone")
	}
	return nil
}

// Add stores a secret, once record has agreed.
func (v *Vault) Add(s Secret, record func() error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	at, taken := v.place(s.Name)
	if taken {
		return protocols.Errorf(protocols.BadRequest, "the seat has a secret %q already; choose another name, or remove it with `usher secret rm`", s.Name)
	}
	if len(v.secrets) >= maxSecrets {
		return protocols.Errorf(protocols.Limit, "a seat has at most %d secrets; remove one with `usher secret rm`", maxSecrets)
	}
	return v.save(slices.Insert(slices.Clone(v.secrets), at, s), v.removed, record)
}

// Remove deletes a secret, once record has agreed. It is still struck for as long as the vault is open.
func (v *Vault) Remove(name string, record func() error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	at, found := v.place(name)
	if !found {
		return v.unknown(name)
	}
	return v.save(slices.Delete(slices.Clone(v.secrets), at, at+1), append(latest(v.removed, maxPast-1), v.secrets[at]), record)
}

func latest[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

func (v *Vault) place(name string) (int, bool) {
	return slices.BinarySearchFunc(v.secrets, name, func(s Secret, name string) int { return strings.Compare(s.Name, name) })
}

func (v *Vault) unknown(name string) error {
	if len(v.secrets) == 0 {
		return protocols.Errorf(protocols.NotFound, "this seat has no secret named %.64q, nor any other; a person can give it one with `usher secret add`", name)
	}
	return protocols.Errorf(protocols.NotFound, "this seat has no secret named %.64q; it has %s", name, v.names())
}

// Names lists the secrets in words, or is empty.
func (v *Vault) Names() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.names()
}

func (v *Vault) names() string {
	names := make([]string, len(v.secrets))
	for i, s := range v.secrets {
		if names[i] = s.Name + " (password)"; s.Kind == protocols.SecretTOTP {
			names[i] = s.Name + " (one-time code)"
		}
	}
	return strings.Join(names, ", ")
}

func (v *Vault) save(secrets, removed []Secret, record func() error) error {
	if v.err != nil {
		return v.err
	}
	if err := record(); err != nil {
		return err
	}
	data, _ := json.Marshal(file{version, secrets}) // all of it is plain data
	if err := durable.WriteFile(v.path, data); err != nil {
		return fmt.Errorf("save the seat's secrets: %w", err)
	}
	v.secrets, v.removed = secrets, removed
	v.arm()
	return nil
}

// Get returns a secret, or an error that lists those that there are.
func (v *Vault) Get(name string) (Secret, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if at, found := v.place(name); found {
		return v.secrets[at], nil
	}
	return Secret{}, v.unknown(name)
}

// Draw returns what to type for a secret: its password, or its code at that time,
// which is struck from then on.
func (v *Vault) Draw(s Secret, now time.Time) (string, error) {
	if s.Kind == protocols.SecretPassword {
		return s.Password, nil
	}
	code, err := s.Key.code(now)
	if err != nil {
		return "", err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	forms := codeSpellings(s.Name, code)
	v.codes = append(latest(v.codes, (maxPast-1)*len(forms)), forms...)
	v.arm()
	return code, nil
}
