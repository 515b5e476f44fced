package compositor

import (
	"strings"
	"testing"

	"usher/compositor/internal/wltest"
)

func TestInACrowdedProcessASeatGetsOnlyAFewPools(t *testing.T) {
	allPools.Add(crowdedPools)
	defer allPools.Add(-crowdedPools)
	offender := offend(t, func(a *app, _ *shellSurface) {
		fd := wltest.FD(a.memory(nil).Fd())
		times(modestPools, func(int) { a.shm.Do("create_pool", fd, 4) })
	})
	if !strings.Contains(offender.Reason, "pools in all seats") {
		t.Errorf("got %s: %s", offender.Failure, offender.Reason)
	}
}
