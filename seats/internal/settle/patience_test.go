package settle

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTimeInTheQueueForAProcessorIsNotHeldAgainstAnApplication(t *testing.T) {
	for share, want := range map[float64]time.Duration{0: 5 * time.Second, 0.5: 10 * time.Second, 0.95: 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			queued := func() time.Duration { return time.Hour + time.Duration(share*float64(time.Since(start))) }
			outwait(t.Context(), queued, 5*time.Second, 30*time.Second)
			if got := time.Since(start).Round(time.Second); got != want {
				t.Errorf("queued for %v of the time: waited %v, want %v", share, got, want)
			}
		})
	}
}
