package settle

import (
	"context"
	"fmt"
	"os"
	"time"
)

// Outwait returns when ctx ends, or a process has had limit to itself. The time that
// its main thread queues for a processor does not count, as that is the machine's
// doing. It returns after most in any case.
func Outwait(ctx context.Context, pid int, limit, most time.Duration) {
	outwait(ctx, func() time.Duration { return queued(pid) }, limit, most)
}

func outwait(ctx context.Context, queued func() time.Duration, limit, most time.Duration) {
	start, before := time.Now(), queued()
	for left := limit; left > sampleGap && pause(ctx, nil, left) == nil; {
		left = min(limit+queued()-before, most) - time.Since(start)
	}
}

// queued is how long a process's main thread has waited for a processor in all, or 0 if it has ended.
func queued(pid int) time.Duration {
	var ran, waited time.Duration
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	_, _ = fmt.Sscan(string(line), &ran, &waited)
	return waited
}
