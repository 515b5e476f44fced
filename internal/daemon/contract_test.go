package daemon

import (
	"maps"
	"slices"
	"testing"

	"usher/seats"
)

func TestTheContractHasTermsForEveryKindOfRequest(t *testing.T) {
	if got := slices.Sorted(maps.Keys(askTerms)); !slices.Equal(got, seats.AskKinds()) {
		t.Errorf("it has terms for %q, and ask takes %q", got, seats.AskKinds())
	}
}
