package compositor

import (
	"time"

	"golang.org/x/time/rate"
)

// No cgroup pays for what the daemon does for a seat. So its clients' backlogs may take a
// processor for freeWork, and from then on a workShare of one.
const freeWork, workShare = 2 * time.Second, 0.25

func newWorkBudget() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(workShare*float64(time.Second/time.Microsecond)), int(freeWork.Microseconds()))
}

// restAfter returns how long a client with a backlog waits after some work was done for it.
func restAfter(budget *rate.Limiter, now time.Time, work time.Duration) time.Duration {
	const most = 100 * time.Millisecond // beyond which the process was more likely stopped than busy
	return budget.ReserveN(now, int(min(work, most).Microseconds())).DelayFrom(now)
}
