package keyring

import (
	"path"
	"slices"

	"usher/internal/lazy"
	"usher/internal/suggest"
	"usher/protocols"
)

// The rights that a token can have.
const (
	Drive   = "drive"
	Watch   = "watch"
	Approve = "approve"
	Metrics = "metrics"
)

const maxPatterns = 100

var (
	rights = []string{Drive, Watch, Approve, Metrics}

	validName    = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	validPattern = lazy.Regexp(`^[A-Za-z0-9*][A-Za-z0-9._*-]{0,63}$`)
)

// Token is what its holder may do. It never changes.
type Token protocols.TokenRequest

// Actor names it in the ledger.
func (t *Token) Actor() string { return "token:" + t.Name }

// Has reports whether it has a right. Nobody can approve what they cannot see, so that includes watching.
func (t *Token) Has(right string) bool {
	return slices.Contains(t.Rights, right) || right == Watch && slices.Contains(t.Rights, Approve)
}

// Covers reports whether a seat's name is in its scope.
func (t *Token) Covers(seat string) bool {
	return slices.ContainsFunc(t.Seats, func(pattern string) bool {
		matches, _ := path.Match(pattern, seat) // the pattern is valid
		return matches
	})
}

// CoversAll reports whether every seat is.
func (t *Token) CoversAll() bool { return slices.Contains(t.Seats, "*") }

func (t *Token) check() error {
	switch {
	case !validName().MatchString(t.Name):
		return badRequest("a token's name has 1 to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit; %.80q is not one", t.Name)
	case len(t.Seats) > maxPatterns:
		return protocols.Errorf(protocols.Limit, "a token names at most %d seats; cover several with a pattern such as ci-*", maxPatterns)
	case len(t.Rights) == 0 || len(t.Rights) > len(rights):
		return badRequest("a token has one or more of the rights drive, watch, approve and metrics, each once")
	}
	for _, right := range t.Rights {
		if !slices.Contains(rights, right) {
			return badRequest("%s", suggest.Unknown("right", right, rights))
		}
		if right != Metrics && len(t.Seats) == 0 {
			return badRequest("a token that may %s needs its seats: names, patterns such as ci-*, or * for all", right)
		}
	}
	for _, pattern := range t.Seats {
		if !validPattern().MatchString(pattern) {
			return badRequest("%.80q is neither a seat's name nor a pattern such as ci-*, in which * stands for any characters", pattern)
		}
	}
	return nil
}

func badRequest(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, format, args...)
}
