package vnc

import (
	"context"
	"crypto/des"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// passwordLength is all that VNC's check reads.
	passwordLength = 8
	// alphabet lacks the characters that are taken for each other.
	alphabet = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"

	// maxHandshakes is how many viewers may be at a lock. One more pushes out the
	// oldest, so that connections that stall keep nobody out.
	maxHandshakes = 16
	// After freeFailures, each wrong password delays the next check by penalty,
	// until there has been none for the time of amnesty.
	freeFailures = 3
	penalty      = time.Second
	amnesty      = time.Minute
)

var errPushedOut = errors.New("too many viewers are connecting")

// Lock has two random passwords, and slows down whoever guesses at them.
type Lock struct {
	watch, control string

	// turn is held for each check, and guards the two fields after it. A right
	// password waits its turn like any other, but is never refused.
	turn     chan struct{}
	failures int
	failed   time.Time

	mu      sync.Mutex
	waiting []*context.CancelCauseFunc // the oldest first
}

// NewLock returns a lock with new passwords.
func NewLock() *Lock {
	return &Lock{watch: newPassword(), control: newPassword(), turn: make(chan struct{}, 1)}
}

// Passwords returns the one that only watches, and the one that gives control.
func (l *Lock) Passwords() (watch, control string) { return l.watch, l.control }

func newPassword() string {
	var password []byte
	for len(password) < passwordLength {
		if b := random(1)[0]; strings.IndexByte(alphabet, b) >= 0 {
			password = append(password, b)
		}
	}
	return string(password)
}

func random(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // it never fails
	return data
}

// approach counts a handshake until done, and may end it early.
func (l *Lock) approach(end context.CancelCauseFunc) (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting = append(l.waiting, &end); len(l.waiting) > maxHandshakes {
		(*l.waiting[0])(errPushedOut)
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(other *context.CancelCauseFunc) bool { return other == &end })
	}
}

// check says whether a response to a challenge is right, and for which password.
func (l *Lock) check(ctx context.Context, challenge, response []byte) (right, control bool) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return false, false
	}
	if time.Since(l.failed) > amnesty {
		l.failures = 0
	}
	if l.failures >= freeFailures {
		select {
		case <-time.After(time.Until(l.failed.Add(penalty))):
		case <-ctx.Done():
			return false, false
		}
	}
	watches := subtle.ConstantTimeCompare(response, respond(challenge, l.watch))
	controls := subtle.ConstantTimeCompare(response, respond(challenge, l.control))
	if watches|controls == 0 {
		l.failures, l.failed = l.failures+1, time.Now()
	}
	return watches|controls == 1, controls == 1
}

// respond encrypts a challenge as VNC does: by DES, with each byte of the key mirrored.
func respond(challenge []byte, password string) []byte {
	key := []byte(password)
	for i, b := range key {
		key[i] = bits.Reverse8(b)
	}
	cipher, _ := des.NewCipher(key) // the length is right
	response := make([]byte, len(challenge))
	for at := 0; at < len(challenge); at += des.BlockSize {
		cipher.Encrypt(response[at:], challenge[at:])
	}
	return response
}
