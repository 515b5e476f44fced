package tests_test

import (
	"fmt"
	"testing"

	"usher/protocols"
)

func TestRemovedSeatsCannotPileUpAndNoneIsDeleted(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.writeConfig("[serve]\nmax_seats = 1")
	d.usher("stop")
	d.start()
	makeAndRemove := func(name string) error {
		if _, err := d.NewSeat(t.Context(), protocols.SeatRequest{Name: name}); err != nil {
			return err
		}
		return d.RemoveSeat(t.Context(), name, false)
	}
	for i := range 10 {
		check(t, makeAndRemove(fmt.Sprint("s", i)))
	}
	contains(t, hasCode(t, makeAndRemove("new"), protocols.Limit), "10 removed seats", "--purge")
	check(t, makeAndRemove("s0"))
	check(t, d.RemoveSeat(t.Context(), "s1", true))
	check(t, makeAndRemove("new"))
}
