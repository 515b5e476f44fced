package compositor

import (
	"testing"
	"time"
)

func TestALastingBacklogGetsItsShareOfAProcessor(t *testing.T) {
	budget, now := newWorkBudget(), time.Now()
	work := func(length time.Duration) (rested time.Duration) {
		for range length / timeSlice {
			now = now.Add(timeSlice)
			rest := restAfter(budget, now, timeSlice)
			now, rested = now.Add(rest), rested+rest
		}
		return rested
	}
	equal(t, work(freeWork), time.Duration(0))
	work(freeWork)
	equal(t, work(time.Second).Round(10*time.Millisecond), 3*time.Second)
}
