package settle

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"
)

// Outwait returns when ctx ends, or a process has had limit to itself. The time that
// its main thread queues behind other programs does not count, as that is the
// machine's doing. It returns after most in any case.
func Outwait(ctx context.Context, pid int, limit, most time.Duration) {
	threads := FollowThreads(pid)
	defer threads.Close()
	outwait(ctx, threads.crowdedOut, limit, most)
}

func outwait(ctx context.Context, excused func() time.Duration, limit, most time.Duration) {
	start, before := time.Now(), excused()
	for left := limit; left > sampleGap && pause(ctx, nil, left) == nil; {
		left = min(limit+excused()-before, most) - time.Since(start)
	}
}

// crowdedOut is how long the main thread has queued for a processor in all, less
// the time that the other threads have run: it may have queued behind those.
func (ts *Threads) crowdedOut() time.Duration {
	ts.add(strconv.Itoa(ts.pid))
	main := fmt.Sprintf("/proc/%d/task/%[1]d/", ts.pid)
	var total time.Duration
	for folder, t := range ts.threads {
		line, _ := os.ReadFile(folder + "schedstat")
		_, _ = fmt.Sscan(string(line), &t.ran, &t.queued) // one that has ended keeps its last times
		if folder == main {
			total += t.queued
		} else {
			total -= t.ran
		}
	}
	return total
}
